package hla

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/wire"
)

// An interaction that asks something of the RTI goes by signal to the federate that it names, whose server carries
// it out. Whatever goes wrong with it is reported as HLAreportMOMexception.

type command func(*federate, *order) error

// commands are by the interaction's name below HLAmanager.
var commands = map[string]command{}

func init() {
	onSignal[topicManage] = (*federate).onManage
	add := func(branch string, some map[string]command) {
		for name, run := range some {
			commands[branch+".HLA"+name] = run
		}
	}
	add("HLAfederate.HLAadjust", map[string]command{
		"setTiming": (*federate).setTiming, "modifyAttributeState": (*federate).modifyAttributeState,
		"setServiceReporting": setReporting(serviceReporting), "setExceptionReporting": setReporting(exceptionReporting),
		"setSwitches": (*federate).setOwnSwitches,
	})
	add("HLAfederate.HLArequest", map[string]command{
		"requestPublications": (*federate).reportPublications, "requestSubscriptions": (*federate).reportSubscriptions,
		"requestObjectInstancesThatCanBeDeleted": (*federate).reportDeletable,
		"requestObjectInstancesUpdated":          reportObjects("HLAreportObjectInstancesUpdated", objectsUpdated),
		"requestObjectInstancesReflected":        reportObjects("HLAreportObjectInstancesReflected", objectsReflected),
		"requestUpdatesSent":                     reportMessages("HLAreportUpdatesSent", "HLAupdateCounts", sent),
		"requestReflectionsReceived":             reportMessages("HLAreportReflectionsReceived", "HLAreflectCounts", received),
		"requestInteractionsSent":                reportMessages("HLAreportInteractionsSent", interactionCounts, sent),
		"requestInteractionsReceived":            reportMessages("HLAreportInteractionsReceived", interactionCounts, received),
		"requestDirectedInteractionsSent":        reportMessages("HLAreportDirectedInteractionsSent", interactionCounts, directedSent),
		"requestDirectedInteractionsReceived":    reportMessages("HLAreportDirectedInteractionsReceived", interactionCounts, directedReceived),
		"requestObjectInstanceInformation":       (*federate).reportInstance,
		"requestFOMmoduleData":                   reportModule(aboutFederate),
	})
	add("HLAfederation.HLAadjust", map[string]command{"setSwitches": func(f *federate, in *order) error { return f.setSwitches(in, federationSwitches) }})
	add("HLAfederation.HLArequest", map[string]command{
		"requestSynchronizationPoints": (*federate).reportSyncPoints, "requestSynchronizationPointStatus": (*federate).reportSyncStatus,
		"requestFOMmoduleData": reportModule(aboutFederation), "requestMIMdata": (*federate).reportMIM,
	})
	add("HLAfederate.HLAservice", map[string]command{"resignFederationExecution": (*federate).resignOnOrder})
	for name, request := range serviceCalls {
		commands["HLAfederate.HLAservice.HLA"+name] = func(f *federate, in *order) error { return f.callOnOrder(request(in), in) }
	}
}

// serviceCalls make the call that each service interaction stands for.
var serviceCalls = map[string]func(*order) pb.Message{
	"synchronizationPointAchieved": func(in *order) pb.Message {
		return &pb.SynchronizationPointAchievedRequest{SynchronizationPointLabel: parameter[string](in, "HLAlabel"), Successfully: true}
	},
	"federateSaveBegun": func(*order) pb.Message { return &pb.FederateSaveBegunRequest{} },
	"federateSaveComplete": func(in *order) pb.Message {
		return in.choose("HLAsuccessIndicator", &pb.FederateSaveCompleteRequest{}, &pb.FederateSaveNotCompleteRequest{})
	},
	"federateRestoreComplete": func(in *order) pb.Message {
		return in.choose("HLAsuccessIndicator", &pb.FederateRestoreCompleteRequest{}, &pb.FederateRestoreNotCompleteRequest{})
	},
	"publishObjectClassAttributes": func(in *order) pb.Message {
		return &pb.PublishObjectClassAttributesRequest{ObjectClass: in.class(), Attributes: in.attributes()}
	},
	"unpublishObjectClassAttributes": func(in *order) pb.Message {
		return &pb.UnpublishObjectClassAttributesRequest{ObjectClass: in.class(), Attributes: in.attributes()}
	},
	"publishInteractionClass": func(in *order) pb.Message {
		return &pb.PublishInteractionClassRequest{InteractionClass: in.interaction()}
	},
	"unpublishInteractionClass": func(in *order) pb.Message {
		return &pb.UnpublishInteractionClassRequest{InteractionClass: in.interaction()}
	},
	"subscribeObjectClassAttributes": func(in *order) pb.Message {
		return in.choose("HLAactive", &pb.SubscribeObjectClassAttributesRequest{ObjectClass: in.class(), Attributes: in.attributes()},
			&pb.SubscribeObjectClassAttributesPassivelyRequest{ObjectClass: in.class(), Attributes: in.attributes()})
	},
	"unsubscribeObjectClassAttributes": func(in *order) pb.Message {
		return &pb.UnsubscribeObjectClassAttributesRequest{ObjectClass: in.class(), Attributes: in.attributes()}
	},
	"subscribeInteractionClass": func(in *order) pb.Message {
		return in.choose("HLAactive", &pb.SubscribeInteractionClassRequest{InteractionClass: in.interaction()},
			&pb.SubscribeInteractionClassPassivelyRequest{InteractionClass: in.interaction()})
	},
	"unsubscribeInteractionClass": func(in *order) pb.Message {
		return &pb.UnsubscribeInteractionClassRequest{InteractionClass: in.interaction()}
	},
	"publishObjectClassDirectedInteractions": func(in *order) pb.Message {
		return &pb.PublishObjectClassDirectedInteractionsRequest{ObjectClass: in.class(), InteractionClasses: in.interactions()}
	},
	"unpublishObjectClassDirectedInteractions": func(in *order) pb.Message {
		return &pb.UnpublishObjectClassDirectedInteractionsWithSetRequest{ObjectClass: in.class(), InteractionClasses: in.interactions()}
	},
	"subscribeObjectClassDirectedInteractions": func(in *order) pb.Message {
		return &pb.SubscribeObjectClassDirectedInteractionsRequest{ObjectClass: in.class(), InteractionClasses: in.interactions()}
	},
	"unsubscribeObjectClassDirectedInteractions": func(in *order) pb.Message {
		return &pb.UnsubscribeObjectClassDirectedInteractionsWithSetRequest{ObjectClass: in.class(), InteractionClasses: in.interactions()}
	},
	"deleteObjectInstance": func(in *order) pb.Message {
		tag := parameter[[]byte](in, "HLAtag")
		if in.parameters["HLAtimeStamp"] == nil || len(in.time().GetData()) == 0 {
			return &pb.DeleteObjectInstanceRequest{ObjectInstance: in.object(), UserSuppliedTag: tag}
		}
		return &pb.DeleteObjectInstanceWithTimeRequest{ObjectInstance: in.object(), UserSuppliedTag: tag, Time: in.time()}
	},
	"localDeleteObjectInstance": func(in *order) pb.Message { return &pb.LocalDeleteObjectInstanceRequest{ObjectInstance: in.object()} },
	"requestAttributeTransportationTypeChange": func(in *order) pb.Message {
		return &pb.RequestAttributeTransportationTypeChangeRequest{ObjectInstance: in.object(), Attributes: in.attributes(), TransportationType: in.transport()}
	},
	"requestInteractionTransportationTypeChange": func(in *order) pb.Message {
		return &pb.RequestInteractionTransportationTypeChangeRequest{InteractionClass: in.interaction(), TransportationType: in.transport()}
	},
	"unconditionalAttributeOwnershipDivestiture": func(in *order) pb.Message {
		return &pb.UnconditionalAttributeOwnershipDivestitureRequest{ObjectInstance: in.object(), Attributes: in.attributes()}
	},
	"enableTimeRegulation":        func(in *order) pb.Message { return &pb.EnableTimeRegulationRequest{Lookahead: in.lookahead()} },
	"disableTimeRegulation":       func(*order) pb.Message { return &pb.DisableTimeRegulationRequest{} },
	"enableTimeConstrained":       func(*order) pb.Message { return &pb.EnableTimeConstrainedRequest{} },
	"disableTimeConstrained":      func(*order) pb.Message { return &pb.DisableTimeConstrainedRequest{} },
	"timeAdvanceRequest":          func(in *order) pb.Message { return &pb.TimeAdvanceRequestRequest{Time: in.time()} },
	"timeAdvanceRequestAvailable": func(in *order) pb.Message { return &pb.TimeAdvanceRequestAvailableRequest{Time: in.time()} },
	"nextMessageRequest":          func(in *order) pb.Message { return &pb.NextMessageRequestRequest{Time: in.time()} },
	"nextMessageRequestAvailable": func(in *order) pb.Message { return &pb.NextMessageRequestAvailableRequest{Time: in.time()} },
	"flushQueueRequest":           func(in *order) pb.Message { return &pb.FlushQueueRequestRequest{Time: in.time()} },
	"enableAsynchronousDelivery":  func(*order) pb.Message { return &pb.EnableAsynchronousDeliveryRequest{} },
	"disableAsynchronousDelivery": func(*order) pb.Message { return &pb.DisableAsynchronousDeliveryRequest{} },
	"modifyLookahead":             func(in *order) pb.Message { return &pb.ModifyLookaheadRequest{Lookahead: in.lookahead()} },
	"changeAttributeOrderType": func(in *order) pb.Message {
		return &pb.ChangeAttributeOrderTypeRequest{ObjectInstance: in.object(), Attributes: in.attributes(), OrderType: pb.OrderType(in.enumerator("HLAsendOrder", 0, 1))}
	},
	"changeInteractionOrderType": func(in *order) pb.Message {
		return &pb.ChangeInteractionOrderTypeRequest{InteractionClass: in.interaction(), OrderType: pb.OrderType(in.enumerator("HLAsendOrder", 0, 1))}
	},
}

// commandFor finds what an interaction asks for. A FOM may have put classes of its own below the standard's.
func commandFor(kind *class) command {
	for ; kind != nil; kind = kind.parent {
		if run := commands[strings.TrimPrefix(kind.Name, "HLAmanager.")]; run != nil {
			return run
		}
	}
	return nil
}

// manage sees every interaction that is about to be sent. Subscribers get those for the RTI too.
func (f *federate) manage(kind *class, parameters *pb.ParameterHandleValueMap) {
	if !kind.managing || commandFor(kind) == nil {
		return
	}
	in, b := &order{kind: kind, parameters: map[string][]byte{}}, topicManage.begin().Fixed(uint64(kind.handle))
	for _, v := range parameters.GetParameterHandleValue() {
		name := kind.byHandle[handleOf(v.GetParameterHandle())].name
		in.parameters[name], b = v.GetValue(), b.Text(name).Bytes(v.GetValue())
	}
	target := f.self
	if kind.is(f.managerKind("HLAfederation.HLAadjust")) {
		f.broadcast(b)
	} else if kind.is(f.managerKind("HLAfederate")) {
		target = f.peerByHandle[handleOf(&pb.FederateHandle{Data: parameter[[]byte](in, "HLAfederate")})]
	}
	if target == nil || !target.present || !target.federate {
		in.err = cmp.Or(in.err, errors.New("the parameter HLAfederate names no joined federate"))
		f.reportFault(in, in.err)
		return
	}
	f.signal(target, b)
}

func (f *federate) onManage(_ *peer, r *wire.Reader) {
	in := &order{kind: f.kindByHandle[handle(r.Fixed())], parameters: map[string][]byte{}}
	for r.More() {
		name := r.Text()
		in.parameters[name] = r.Bytes()
	}
	if run := commandFor(in.kind); run != nil {
		f.touched = true
		f.reportFault(in, run(f, in))
	}
}

func (f *federate) reportFault(in *order, err error) {
	if err != nil {
		f.report(aboutFederate+"HLAreportMOMexception",
			values{"HLAservice": in.kind.QualifiedName(), "HLAexception": describeException(err), "HLAparameterError": in.err != nil})
	}
}

func (f *federate) callOnOrder(request pb.Message, in *order) error {
	s := &services[fedpro.CallNumber(request)]
	err := cmp.Or(in.err, f.mayCall(s.needs))
	if err == nil {
		_, err = s.joined(f, request)
	}
	return err
}

func (f *federate) resignOnOrder(in *order) error {
	action := in.resignAction("HLAresignAction")
	err := cmp.Or(in.err, f.mayResign(action))
	if err == nil {
		f.resignByForce(action, "another federate has resigned it through the MOM")
	}
	return err
}

func (f *federate) setTiming(in *order) error {
	if seconds := in.enumerator("HLAreportPeriod", 0, math.MaxInt32); in.err == nil {
		f.reportEvery(time.Duration(seconds) * time.Second)
	}
	return in.err
}

func setReporting(o option) command {
	return func(f *federate, in *order) error {
		if on := in.on("HLAreportingState"); in.err == nil {
			return f.setSwitch(o, on)
		}
		return in.err
	}
}

// setSwitches sets those that are given, as far as it can.
func (f *federate) setSwitches(in *order, names map[string]option) (err error) {
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !in.has(name) {
			continue
		}
		if on := in.on(name); in.err == nil {
			err = cmp.Or(err, f.setSwitch(names[name], on))
		}
	}
	return cmp.Or(in.err, err)
}

func (f *federate) setOwnSwitches(in *order) error {
	if name := "HLAautomaticResignAction"; in.has(name) {
		if action := in.resignAction(name); in.err == nil {
			f.switches.automaticResign = action
		}
	}
	return f.setSwitches(in, federateSwitches)
}

func (f *federate) modifyAttributeState(in *order) error {
	h, owned := in.object(), in.on("HLAattributeState")
	set := &pb.AttributeHandleSet{AttributeHandle: []*pb.AttributeHandle{{Data: parameter[[]byte](in, "HLAattribute")}}}
	if !owned {
		return f.callOnOrder(&pb.UnconditionalAttributeOwnershipDivestitureRequest{ObjectInstance: h, Attributes: set}, in)
	}
	if err := cmp.Or(in.err, f.mayCall(running)); err != nil {
		return err
	}
	return f.acquire(h, set, nil, imposed)
}
