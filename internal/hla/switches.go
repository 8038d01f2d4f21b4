package hla

import (
	"strings"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/wire"
)

// option is one of HLA's switches.
type option uint8

const (
	objectClassRelevance option = iota
	attributeRelevance
	attributeScope
	interactionRelevance
	conveyRegions
	serviceReporting
	exceptionReporting
	reportsToFile
	autoProvide
	delaySubscriptions
	advisoriesUseKnownClass
	relaxedDDM
	nonRegulatedGrant
	// grantsNeedRegulator is no switch of the standard's: a FOM has turned nonRegulatedGrant off in so many words.
	grantsNeedRegulator
)

// optionNames are those of the FOM's table of switches.
var optionNames = [...]string{
	"objectClassRelevanceAdvisory", "attributeRelevanceAdvisory", "attributeScopeAdvisory", "interactionRelevanceAdvisory",
	"conveyRegionDesignatorSets", "serviceReporting", "exceptionReporting", "sendServiceReportsToFile", "autoProvide",
	"delaySubscriptionEvaluation", "advisoriesUseKnownClass", "allowRelaxedDDM", "nonRegulatedGrant",
}

var resignActions = map[string]pb.ResignAction{
	"UnconditionallyDivestAttributes":    pb.ResignAction_UNCONDITIONALLY_DIVEST_ATTRIBUTES,
	"DeleteObjects":                      pb.ResignAction_DELETE_OBJECTS,
	"CancelPendingOwnershipAcquisitions": pb.ResignAction_CANCEL_PENDING_OWNERSHIP_ACQUISITIONS,
	"DeleteObjectsThenDivest":            pb.ResignAction_DELETE_OBJECTS_THEN_DIVEST,
	"NoAction":                           pb.ResignAction_NO_ACTION,
}

type switches struct {
	enabled         uint64
	automaticResign pb.ResignAction
}

func switchesOf(table map[string]string) switches {
	s := switches{automaticResign: pb.ResignAction_CANCEL_THEN_DELETE_THEN_DIVEST}
	for o, name := range optionNames {
		value := strings.ToLower(table[name])
		s.set(option(o), value == "true" || value == "1" || value == "enabled")
	}
	_, named := table[optionNames[nonRegulatedGrant]]
	s.set(grantsNeedRegulator, named && !s.on(nonRegulatedGrant))
	if action, ok := resignActions[table["automaticResignAction"]]; ok {
		s.automaticResign = action
	}
	return s
}

func (s switches) on(o option) bool { return s.enabled&(1<<o) != 0 }

func (s *switches) set(o option, on bool) {
	if s.enabled &^= 1 << o; on {
		s.enabled |= 1 << o
	}
}

func (s switches) append(b wire.Buffer) wire.Buffer {
	return b.Uint(s.enabled).Int(int(s.automaticResign))
}

func readSwitches(r *wire.Reader) switches {
	return switches{r.Uint(), pb.ResignAction(r.Below(len(pb.ResignAction_name)))}
}

// setSwitch is for the calls and for the MOM.
func (f *federate) setSwitch(o option, on bool) error {
	if o == serviceReporting && on && f.subscribesToServiceReports() {
		return throw("ReportServiceInvocationsAreSubscribed", "reports of its own calls would make the federate loop: unsubscribe from HLAreportServiceInvocation first")
	}
	f.switches.set(o, on)
	f.advisories.stale, f.touched = true, true
	return nil
}

// getSwitch registers a call that reads a switch.
func getSwitch[R pb.Message](o option, response func(bool) pb.Message) {
	answer(running, func(f *federate, _ R) (pb.Message, error) { return response(f.switches.on(o)), nil })
}

// changeSwitch registers a call that sets a switch.
func changeSwitch[R interface {
	pb.Message
	GetValue() bool
}](o option) {
	do(running, func(f *federate, r R) error { return f.setSwitch(o, r.GetValue()) })
}

func init() {
	getSwitch[*pb.GetObjectClassRelevanceAdvisorySwitchRequest](objectClassRelevance, func(on bool) pb.Message {
		return &pb.GetObjectClassRelevanceAdvisorySwitchResponse{Result: on}
	})
	getSwitch[*pb.GetAttributeRelevanceAdvisorySwitchRequest](attributeRelevance, func(on bool) pb.Message {
		return &pb.GetAttributeRelevanceAdvisorySwitchResponse{Result: on}
	})
	getSwitch[*pb.GetAttributeScopeAdvisorySwitchRequest](attributeScope, func(on bool) pb.Message {
		return &pb.GetAttributeScopeAdvisorySwitchResponse{Result: on}
	})
	getSwitch[*pb.GetInteractionRelevanceAdvisorySwitchRequest](interactionRelevance, func(on bool) pb.Message {
		return &pb.GetInteractionRelevanceAdvisorySwitchResponse{Result: on}
	})
	getSwitch[*pb.GetConveyRegionDesignatorSetsSwitchRequest](conveyRegions, func(on bool) pb.Message {
		return &pb.GetConveyRegionDesignatorSetsSwitchResponse{Result: on}
	})
	getSwitch[*pb.GetServiceReportingSwitchRequest](serviceReporting, func(on bool) pb.Message {
		return &pb.GetServiceReportingSwitchResponse{Result: on}
	})
	getSwitch[*pb.GetExceptionReportingSwitchRequest](exceptionReporting, func(on bool) pb.Message {
		return &pb.GetExceptionReportingSwitchResponse{Result: on}
	})
	getSwitch[*pb.GetSendServiceReportsToFileSwitchRequest](reportsToFile, func(on bool) pb.Message {
		return &pb.GetSendServiceReportsToFileSwitchResponse{Result: on}
	})
	getSwitch[*pb.GetAutoProvideSwitchRequest](autoProvide, func(on bool) pb.Message {
		return &pb.GetAutoProvideSwitchResponse{Result: on}
	})
	getSwitch[*pb.GetDelaySubscriptionEvaluationSwitchRequest](delaySubscriptions, func(on bool) pb.Message {
		return &pb.GetDelaySubscriptionEvaluationSwitchResponse{Result: on}
	})
	getSwitch[*pb.GetAdvisoriesUseKnownClassSwitchRequest](advisoriesUseKnownClass, func(on bool) pb.Message {
		return &pb.GetAdvisoriesUseKnownClassSwitchResponse{Result: on}
	})
	getSwitch[*pb.GetAllowRelaxedDDMSwitchRequest](relaxedDDM, func(on bool) pb.Message {
		return &pb.GetAllowRelaxedDDMSwitchResponse{Result: on}
	})
	getSwitch[*pb.GetNonRegulatedGrantSwitchRequest](nonRegulatedGrant, func(on bool) pb.Message {
		return &pb.GetNonRegulatedGrantSwitchResponse{Result: on}
	})
	changeSwitch[*pb.SetObjectClassRelevanceAdvisorySwitchRequest](objectClassRelevance)
	changeSwitch[*pb.SetAttributeRelevanceAdvisorySwitchRequest](attributeRelevance)
	changeSwitch[*pb.SetAttributeScopeAdvisorySwitchRequest](attributeScope)
	changeSwitch[*pb.SetInteractionRelevanceAdvisorySwitchRequest](interactionRelevance)
	changeSwitch[*pb.SetConveyRegionDesignatorSetsSwitchRequest](conveyRegions)
	changeSwitch[*pb.SetServiceReportingSwitchRequest](serviceReporting)
	changeSwitch[*pb.SetExceptionReportingSwitchRequest](exceptionReporting)
	changeSwitch[*pb.SetSendServiceReportsToFileSwitchRequest](reportsToFile)
	answer(running, func(f *federate, _ *pb.GetAutomaticResignDirectiveRequest) (pb.Message, error) {
		return &pb.GetAutomaticResignDirectiveResponse{Result: f.switches.automaticResign}, nil
	})
	do(running, func(f *federate, r *pb.SetAutomaticResignDirectiveRequest) error {
		err := checkResignAction(r.GetValue())
		if err == nil {
			f.switches.automaticResign = r.GetValue()
		}
		return err
	})
}
