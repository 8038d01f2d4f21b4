package hla

import (
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/fedpro/pb"
)

func TestNamesAndHandles(t *testing.T) {
	a := newWorld(t).join("a")
	car, horn := a.class("Car"), a.kind("Horn")
	for _, c := range []struct {
		toHandle, toName, name, exception string
		within                            []any
	}{
		{"getFederateHandle", "getFederateName", "a", "NameNotFound", nil},
		{"getObjectClassHandle", "getObjectClassName", "HLAobjectRoot.Vehicle.Car", "NameNotFound", nil},
		{"getAttributeHandle", "getAttributeName", "HLAprivilegeToDeleteObject", "NameNotFound", []any{car}},
		{"getInteractionClassHandle", "getInteractionClassName", "HLAinteractionRoot.Signal.Horn", "NameNotFound", nil},
		{"getParameterHandle", "getParameterName", "text", "NameNotFound", []any{horn}},
		{"getDimensionHandle", "getDimensionName", "Y", "NameNotFound", nil},
		{"getOrderType", "getOrderName", "TimeStamp", "InvalidOrderName", nil},
		{"getTransportationTypeHandle", "getTransportationTypeName", "HLAbestEffort", "InvalidTransportationName", nil},
	} {
		a.returns(c.name, c.toName, append(c.within, result[any](a, c.toHandle, append(c.within, c.name)...))...)
		a.refuses(c.exception, c.toHandle, append(c.within, "nonesuch")...)
	}
	a.refuses("InvalidFederateHandle", "getFederateName")
	a.refuses("InvalidAttributeHandle", "getAttributeName", car)
	a.refuses("AttributeNotDefined", "getAttributeName", a.class("Vehicle"), a.attribute("seats"))
	a.refuses("InvalidParameterHandle", "getParameterName", horn)
	a.refuses("InteractionParameterNotDefined", "getParameterName", a.kind("Signal"), result[any](a, "getParameterHandle", horn, "pitch"))
	a.refuses("InvalidOrderType", "getOrderName", pb.OrderType(7))
	a.returns(0.00025, "getUpdateRateValue", "Hourly")
	a.refuses("InvalidUpdateRateDesignator", "getUpdateRateValue", "Daily")
	a.refuses("AttributeNotDefined", "getUpdateRateValueForAttribute", a.car())
}

func TestDimensionsAndNormalizing(t *testing.T) {
	w := newWorld(t)
	a, b := w.join("a"), w.join("b")
	x, y := result[*pb.DimensionHandle](a, "getDimensionHandle", "X"), result[*pb.DimensionHandle](a, "getDimensionHandle", "Y")
	a.returns(uint32(1000), "getDimensionUpperBound", x)
	a.returns(&pb.DimensionHandleSet{DimensionHandle: []*pb.DimensionHandle{x, y}}, "getAvailableDimensionsForObjectClass", a.class("Car"))
	a.returns(&pb.DimensionHandleSet{DimensionHandle: []*pb.DimensionHandle{x}}, "getAvailableDimensionsForInteractionClass", a.kind("Horn"))
	b.follow("Car", "speed")
	for call, h := range map[string]any{"normalizeFederateHandle": a.handle, "normalizeObjectClassHandle": a.class("Car"),
		"normalizeInteractionClassHandle": a.kind("Horn"), "normalizeObjectInstanceHandle": a.car(), "normalizeServiceGroup": pb.ServiceGroup_TIME_MANAGEMENT} {
		b.returns(result[uint32](a, call, h), call, h)
	}
	a.refuses("InvalidFederateHandle", "normalizeFederateHandle")
	a.refuses("InvalidServiceGroup", "normalizeServiceGroup", pb.ServiceGroup(9))
}

func TestSwitches(t *testing.T) {
	a := newWorld(t).join("a")
	for _, call := range pb.Calls[156:] {
		if !strings.HasSuffix(call.Name, "Switch") {
			continue
		}
		if name, ok := strings.CutPrefix(call.Name, "set"); ok {
			for _, on := range []bool{true, false} {
				a.must(call.Name, on)
				a.returns(on, "get"+name)
			}
		} else {
			a.returns(call.Name == "getConveyRegionDesignatorSetsSwitch", call.Name) // as the FOM says
		}
	}
	a.returns(pb.ResignAction_CANCEL_THEN_DELETE_THEN_DIVEST, "getAutomaticResignDirective")
	a.refuses("InvalidResignAction", "setAutomaticResignDirective", pb.ResignAction(9))
	a.must("setAutomaticResignDirective", pb.ResignAction_NO_ACTION)
	a.returns(pb.ResignAction_NO_ACTION, "getAutomaticResignDirective")
}
