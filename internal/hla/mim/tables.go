package mim

// The names and types of the management object model of IEEE 1516.1-2010, with what HLA 4 has added, one declaration
// a line, without the prefix HLA. The additions are reprinted with permission from IEEE 1516.2(TM)-2025.
// A class is indented below its parent and lists its members as name:type, and its dimensions as @name.
// A backslash continues a line.

const objects = `
manager
 federate federateHandle:handle federateName:unicodeString federateType:unicodeString federateHost:unicodeString \
        RTIversion:unicodeString FOMmoduleDesignatorList:moduleDesignatorList timeConstrained:boolean timeRegulating:boolean \
        asynchronousDelivery:boolean federateState:federateState timeManagerState:timeState logicalTime:logicalTime \
        lookahead:timeInterval GALT:logicalTime LITS:logicalTime ROlength:count TSOlength:count reflectionsReceived:count \
        updatesSent:count interactionsReceived:count interactionsSent:count objectInstancesThatCanBeDeleted:count \
        objectInstancesUpdated:count objectInstancesReflected:count objectInstancesDeleted:count \
        objectInstancesRemoved:count objectInstancesRegistered:count objectInstancesDiscovered:count timeGrantedTime:msec \
        timeAdvancingTime:msec conveyRegionDesignatorSets:switch conveyProducingFederate:switch \
        objectClassRelevanceAdvisory:switch attributeRelevanceAdvisory:switch \
        attributeScopeAdvisory:switch interactionRelevanceAdvisory:switch automaticResignAction:resignAction \
        serviceReporting:switch exceptionReporting:switch sendServiceReportsToFile:switch \
        reportServiceFile:unicodeString directedInteractionsReceived:count directedInteractionsSent:count
 federation federationName:unicodeString federatesInFederation:handleList RTIversion:unicodeString \
        MIMdesignator:unicodeString FOMmoduleDesignatorList:moduleDesignatorList currentFDD:unicodeString \
        timeImplementationName:unicodeString lastSaveName:unicodeString lastSaveTime:logicalTime nextSaveName:unicodeString \
        nextSaveTime:logicalTime autoProvide:switch advisoriesUseKnownClass:switch delaySubscriptionEvaluation:switch \
        nonRegulatedGrant:switch allowRelaxedDDM:switch`

const interactions = `
manager
 federate federate:handle
  adjust
   setTiming reportPeriod:seconds
   modifyAttributeState objectInstance:handle attribute:handle attributeState:ownership
   setServiceReporting reportingState:boolean
   setExceptionReporting reportingState:boolean
   setSwitches conveyRegionDesignatorSets:switch conveyProducingFederate:switch \
        objectClassRelevanceAdvisory:switch attributeRelevanceAdvisory:switch \
        attributeScopeAdvisory:switch interactionRelevanceAdvisory:switch automaticResignAction:resignAction \
        serviceReporting:switch exceptionReporting:switch sendServiceReportsToFile:switch
  request
   requestPublications
   requestSubscriptions
   requestObjectInstancesThatCanBeDeleted
   requestObjectInstancesUpdated
   requestObjectInstancesReflected
   requestUpdatesSent
   requestInteractionsSent
   requestReflectionsReceived
   requestInteractionsReceived
   requestDirectedInteractionsSent
   requestDirectedInteractionsReceived
   requestObjectInstanceInformation objectInstance:handle
   requestFOMmoduleData FOMmoduleIndicator:index
  report
   reportObjectClassPublication numberOfClasses:count objectClass:handle attributeList:handleList @federate
   reportInteractionPublication interactionClassList:handleList @federate
   reportObjectClassSubscription numberOfClasses:count objectClass:handle active:boolean \
        maxUpdateRate:updateRateName attributeList:handleList @federate
   reportInteractionSubscription interactionClassList:interactionSubList @federate
   reportObjectInstancesThatCanBeDeleted objectInstanceCounts:objectClassBasedCounts @federate
   reportObjectInstancesUpdated objectInstanceCounts:objectClassBasedCounts @federate
   reportObjectInstancesReflected objectInstanceCounts:objectClassBasedCounts @federate
   reportUpdatesSent transportation:transportationName updateCounts:objectClassBasedCounts @federate
   reportReflectionsReceived transportation:transportationName reflectCounts:objectClassBasedCounts @federate
   reportInteractionsSent transportation:transportationName interactionCounts:interactionCounts @federate
   reportInteractionsReceived transportation:transportationName interactionCounts:interactionCounts @federate
   reportDirectedInteractionsSent transportation:transportationName interactionCounts:interactionCounts @federate
   reportDirectedInteractionsReceived transportation:transportationName interactionCounts:interactionCounts @federate
   reportDirectedInteractionPublication numberOfClasses:count objectClass:handle interactionClassList:handleList @federate
   reportDirectedInteractionSubscription numberOfClasses:count objectClass:handle interactionClassList:handleList @federate
   reportObjectInstanceInformation objectInstance:handle ownedInstanceAttributeList:handleList \
        registeredClass:handle knownClass:handle @federate
   reportException service:unicodeString exception:unicodeString @federate
   reportServiceInvocation service:unicodeString successIndicator:boolean suppliedArguments:argumentList \
        returnedArguments:argumentList exception:unicodeString serialNumber:count \
        serviceType:integer16BE returnedArgument:argument @federate @serviceGroup
   reportMOMexception service:unicodeString exception:unicodeString parameterError:boolean @federate
   reportFederateLost federateName:unicodeString timeStamp:logicalTime faultDescription:unicodeString @federate
   reportFOMmoduleData FOMmoduleIndicator:index FOMmoduleData:unicodeString @federate
  service
   resignFederationExecution resignAction:resignAction
   synchronizationPointAchieved label:unicodeString
   federateSaveBegun
   federateSaveComplete successIndicator:boolean
   federateRestoreComplete successIndicator:boolean
   publishObjectClassAttributes objectClass:handle attributeList:handleList
   unpublishObjectClassAttributes objectClass:handle attributeList:handleList
   publishInteractionClass interactionClass:handle
   unpublishInteractionClass interactionClass:handle
   subscribeObjectClassAttributes objectClass:handle attributeList:handleList active:boolean
   unsubscribeObjectClassAttributes objectClass:handle attributeList:handleList
   subscribeInteractionClass interactionClass:handle active:boolean
   unsubscribeInteractionClass interactionClass:handle
   publishObjectClassDirectedInteractions objectClass:handle interactionClassList:handleList
   unpublishObjectClassDirectedInteractions objectClass:handle interactionClassList:handleList
   subscribeObjectClassDirectedInteractions objectClass:handle interactionClassList:handleList
   unsubscribeObjectClassDirectedInteractions objectClass:handle interactionClassList:handleList
   deleteObjectInstance objectInstance:handle tag:opaqueData timeStamp:logicalTime
   localDeleteObjectInstance objectInstance:handle
   requestAttributeTransportationTypeChange objectInstance:handle attributeList:handleList \
        transportation:transportationName
   requestInteractionTransportationTypeChange interactionClass:handle transportation:transportationName
   unconditionalAttributeOwnershipDivestiture objectInstance:handle attributeList:handleList
   enableTimeRegulation lookahead:timeInterval
   disableTimeRegulation
   enableTimeConstrained
   disableTimeConstrained
   timeAdvanceRequest timeStamp:logicalTime
   timeAdvanceRequestAvailable timeStamp:logicalTime
   nextMessageRequest timeStamp:logicalTime
   nextMessageRequestAvailable timeStamp:logicalTime
   flushQueueRequest timeStamp:logicalTime
   enableAsynchronousDelivery
   disableAsynchronousDelivery
   modifyLookahead lookahead:timeInterval
   changeAttributeOrderType objectInstance:handle attributeList:handleList sendOrder:orderType
   changeInteractionOrderType interactionClass:handle sendOrder:orderType
 federation
  adjust
   setSwitches autoProvide:switch
  request
   requestSynchronizationPoints
   requestSynchronizationPointStatus syncPointName:unicodeString
   requestFOMmoduleData FOMmoduleIndicator:index
   requestMIMdata
  report
   reportSynchronizationPoints syncPoints:synchPointList
   reportSynchronizationPointStatus syncPointName:unicodeString syncPointFederates:synchPointFederateList
   reportFOMmoduleData FOMmoduleIndicator:index FOMmoduleData:unicodeString
   reportMIMdata MIMdata:unicodeString`

const enumerations = `
federateState ActiveFederate:1 FederateSaveInProgress:3 FederateRestoreInProgress:5
timeState TimeGranted:0 TimeAdvancing:1
ownership Unowned:0 Owned:1
resignAction DivestOwnership:1 DeleteObjectInstances:2 CancelPendingAcquisitions:3 \
        DeleteObjectInstancesThenDivestOwnership:4 CancelPendingAcquisitionsThenDeleteObjectInstancesThenDivestOwnership:5 \
        NoAction:6
orderType Receive:0 TimeStamp:1
switch Enabled:1 Disabled:0
synchPointStatus NoActivity:0 AttemptingToRegisterSynchPoint:1 MovingToSynchPoint:2 WaitingForRestOfFederation:3
normalizedServiceGroup FederationManagement:0 DeclarationManagement:1 ObjectManagement:2 OwnershipManagement:3 \
        TimeManagement:4 DataDistributionManagement:5 SupportServices:6`

const arrays = `
handleList handle
interactionSubList interactionSubscription
argumentList unicodeString
objectClassBasedCounts objectClassBasedCount
interactionCounts interactionCount
synchPointList unicodeString
synchPointFederateList synchPointFederate
moduleDesignatorList unicodeString`

const records = `
argument argumentType:integer32BE argumentName:unicodeString argumentValue:unicodeString
interactionSubscription interactionClass:handle active:boolean
objectClassBasedCount objectClass:handle count:count
interactionCount interactionClass:handle interactionCount:count
synchPointFederate federate:handle federateSynchStatus:synchPointStatus`
