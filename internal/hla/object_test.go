package hla

import (
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
)

var receiveOrder, timeOrder = pb.OrderType_RECEIVE, pb.OrderType_TIMESTAMP

// TestBadArguments spoils one argument at a time, in every call that has such an argument.
func TestBadArguments(t *testing.T) {
	a := newWorld(t).join("a").regulate(1)
	a.must("publishInteractionClass", a.kind("Horn"))
	a.must("publishObjectClassDirectedInteractions", a.class("Car"), a.kinds("Horn"))
	x := result[*pb.DimensionHandle](a, "getDimensionHandle", "X")
	area := result[*pb.RegionHandle](a, "createRegion", &pb.DimensionHandleSet{DimensionHandle: []*pb.DimensionHandle{x}})
	areas := &pb.RegionHandleSet{RegionHandle: []*pb.RegionHandle{area}}
	a.must("setRangeBounds", area, x, &pb.RangeBounds{Upper: 1})
	a.must("commitRegionModifications", areas)
	unknown := &pb.AttributeHandleSet{AttributeHandle: []*pb.AttributeHandle{{}}}
	pairs := func(set *pb.AttributeHandleSet) pb.Message {
		return &pb.AttributeSetRegionSetPairList{AttributeSetRegionSetPair: []*pb.AttributeSetRegionSetPair{{AttributeSet: set, RegionSet: areas}}}
	}
	arguments := map[protoreflect.Name]struct {
		good, bad            any
		exception, inSupport string
	}{
		"ObjectClassHandle":             {a.class("Car"), nil, "ObjectClassNotDefined", "InvalidObjectClassHandle"},
		"InteractionClassHandle":        {a.kind("Horn"), nil, "InteractionClassNotDefined", "InvalidInteractionClassHandle"},
		"InteractionClassHandleSet":     {a.kinds("Horn"), &pb.InteractionClassHandleSet{InteractionClassHandle: []*pb.InteractionClassHandle{{}}}, "InteractionClassNotDefined", ""},
		"ObjectInstanceHandle":          {a.car(), nil, "ObjectInstanceNotKnown", "ObjectInstanceNotKnown"},
		"AttributeHandle":               {a.attribute("speed"), nil, "AttributeNotDefined", ""},
		"AttributeHandleSet":            {a.attributes("speed"), unknown, "AttributeNotDefined", ""},
		"AttributeSetRegionSetPairList": {pairs(a.attributes("speed")), pairs(unknown), "AttributeNotDefined", ""},
		"RegionHandleSet":               {areas, nil, "", ""},
		"AttributeHandleValueMap":       {a.values("speed=1"), &pb.AttributeHandleValueMap{AttributeHandleValue: []*pb.AttributeHandleValue{{}}}, "AttributeNotDefined", ""},
		"ParameterHandleValueMap":       {a.parameters(), &pb.ParameterHandleValueMap{ParameterHandleValue: []*pb.ParameterHandleValue{{}}}, "InteractionParameterNotDefined", ""},
		"TransportationTypeHandle":      {transportHandles[0], nil, "InvalidTransportationTypeHandle", "InvalidTransportationTypeHandle"},
		"LogicalTime":                   {5.0, -1.0, "InvalidLogicalTime", ""},
		"DimensionHandle":               {nil, nil, "", "InvalidDimensionHandle"},
	}
	for number, call := range pb.Calls[1:] {
		var names []protoreflect.Name
		fields := call.Request().ProtoReflect().Descriptor().Fields()
		good := make([]any, fields.Len())
		for i := range good {
			if names = append(names, ""); fields.Get(i).Message() != nil {
				names[i] = fields.Get(i).Message().Name()
			}
			good[i] = arguments[names[i]].good
		}
		for i, name := range names {
			exception, args := arguments[name].exception, slices.Clone(good)
			if number+1 >= 124 {
				exception = arguments[name].inSupport
			}
			if call.Name == "normalizeObjectInstanceHandle" {
				exception = "InvalidObjectInstanceHandle"
			}
			if args[i] = arguments[name].bad; exception != "" && !slices.Contains(names, "RegionHandle") {
				a.refuses(exception, call.Name, args...)
			}
		}
	}
}

func TestUnpublishedAndUnowned(t *testing.T) {
	w := newWorld(t)
	a, b := w.join("a"), w.join("b")
	b.follow("Car", "speed")
	car, speed, horn := a.car(), b.attributes("speed"), b.kind("Horn")
	b.gets("discoverObjectInstance")
	for exception, calls := range map[string]map[string][]any{
		"ObjectClassNotPublished": {"registerObjectInstance": {b.class("Car")}, "registerObjectInstanceWithName": {b.class("Car"), "x"}},
		"InteractionClassNotPublished": {"sendInteraction": {horn}, "sendInteractionWithTime": {horn, nil, "", 1.0}, "sendDirectedInteraction": {horn, car},
			"sendDirectedInteractionWithTime": {horn, car, nil, "", 1.0}, "changeInteractionOrderType": {horn}, "requestInteractionTransportationTypeChange": {horn}},
		"AttributeNotOwned": {"updateAttributeValues": {car, b.values("speed=1")}, "updateAttributeValuesWithTime": {car, b.values("speed=1"), "", 1.0},
			"changeAttributeOrderType": {car, speed}, "requestAttributeTransportationTypeChange": {car, speed}},
		"DeletePrivilegeNotHeld": {"deleteObjectInstance": {car}, "deleteObjectInstanceWithTime": {car, "", 1.0}},
	} {
		for call, args := range calls {
			b.refuses(exception, call, args...)
		}
	}
	a.refuses("FederateOwnsAttributes", "localDeleteObjectInstance", car)
	a.must("unpublishObjectClassAttributes", a.class("Car"), speed)
	a.refuses("AttributeNotOwned", "updateAttributeValues", car, a.values("speed=1"))
	a.must("unpublishObjectClass", a.class("Car"))
	a.refuses("DeletePrivilegeNotHeld", "deleteObjectInstance", car)
	a.must("publishObjectClassAttributes", a.class("Vehicle"), speed)
	a.refuses("ObjectClassNotPublished", "registerObjectInstance", a.class("Car"))
}

func TestObjectLife(t *testing.T) {
	w := newWorld(t)
	a, b := w.join("a"), w.join("b")
	b.follow("Vehicle", "speed", "noise")
	car := a.car()
	b.gets("discoverObjectInstance", car, b.class("Vehicle"), "a:1", a.handle)
	b.returns(b.class("Vehicle"), "getKnownObjectClassHandle", car)
	a.must("updateAttributeValues", car, a.values("seats=4", "speed=any bytes", "place=here", "noise=low"), "tag")
	b.gets("reflectAttributeValues", car, b.values("speed=any bytes"), "tag", transportHandles[reliable], a.handle)
	b.gets("reflectAttributeValues", car, b.values("noise=low"), "tag", transportHandles[bestEffort])

	late := w.join("late")
	late.follow("Car", "seats")
	late.gets("discoverObjectInstance", car, late.class("Car"))
	late.quiet()

	b.must("localDeleteObjectInstance", car)
	b.refuses("ObjectInstanceNotKnown", "getObjectInstanceHandle", "a:1")
	a.must("updateAttributeValuesWithTime", car, a.values("speed="), "", 0.1)
	b.gets("discoverObjectInstance", car)
	b.gets("reflectAttributeValuesWithTime", car, b.values("speed="), nil, nil, nil, nil, 0.1, receiveOrder, receiveOrder)

	b.must("unsubscribeObjectClassAttributes", b.class("Vehicle"), b.attributes("speed"))
	a.must("updateAttributeValues", car, a.values("speed=2"))
	b.must("unsubscribeObjectClass", b.class("Vehicle"))
	a.must("updateAttributeValues", car, a.values("noise=high"))
	a.must("deleteObjectInstance", car, "scrapped")
	b.gets("removeObjectInstance", car, "scrapped", a.handle)
	a.refuses("ObjectInstanceNotKnown", "updateAttributeValues", car)
}

func TestAnObjectDiscoveredAgainAsAnotherClassStartsAfresh(t *testing.T) {
	w := newWorld(t)
	a, b := w.join("a"), w.join("b")
	car := a.car()
	for _, class := range []string{"Car", "Vehicle"} {
		b.follow(class, "speed")
		b.gets("discoverObjectInstance", car, b.class(class))
		b.must("changeDefaultAttributeOrderType", b.class(class), b.attributes("speed"), receiveOrder)
		b.must("unsubscribeObjectClass", b.class(class))
		b.must("localDeleteObjectInstance", car)
	}
}

func TestAnObjectNamedLikeAnIDKeepsItsName(t *testing.T) {
	w := newWorld(t)
	a, b := w.join("a"), w.another().join("b")
	a.car()
	b.follow("Car", "speed")
	b.gets("discoverObjectInstance", nil, nil, "a:1")
	names := []string{"a:0", "a:2", "a:02", "a:4", "b:1", "a:4611686018427387904"} // the last is the id of its MOM object
	a.must("reserveMultipleObjectInstanceNames", names)
	a.gets("multipleObjectInstanceNameReservationSucceeded", names)
	for _, name := range names {
		car := result[*pb.ObjectInstanceHandle](a, "registerObjectInstanceWithName", a.class("Car"), name)
		a.refuses("ObjectInstanceNameInUse", "registerObjectInstanceWithName", a.class("Car"), name)
		b.gets("discoverObjectInstance", car, nil, name)
		b.returns(car, "getObjectInstanceHandle", name)
		a.must("deleteObjectInstance", car)
		b.gets("removeObjectInstance", car)
		again := result[*pb.ObjectInstanceHandle](a, "registerObjectInstanceWithName", a.class("Car"), name)
		b.gets("discoverObjectInstance", again, nil, name)
	}
}

func TestInstanceNames(t *testing.T) {
	w := newWorld(t)
	a, b := w.join("a"), w.another().join("b")
	a.car()
	a.refuses("IllegalName", "reserveObjectInstanceName", "HLAcar")
	a.refuses("IllegalName", "reserveMultipleObjectInstanceNames", []string{"x", ""})
	a.refuses("NameSetWasEmpty", "reserveMultipleObjectInstanceNames")
	a.refuses("ObjectInstanceNameNotReserved", "registerObjectInstanceWithName", a.class("Car"), "taxi")
	a.must("reserveMultipleObjectInstanceNames", []string{"taxi", "van"})
	a.gets("multipleObjectInstanceNameReservationSucceeded", []string{"taxi", "van"})
	b.must("reserveMultipleObjectInstanceNames", []string{"bus", "van"})
	b.gets("multipleObjectInstanceNameReservationFailed", []string{"bus", "van"})
	b.refuses("ObjectInstanceNameNotReserved", "releaseObjectInstanceName", "bus")
	b.refuses("ObjectInstanceNameNotReserved", "releaseMultipleObjectInstanceNames", []string{"van"})

	taxi := result[*pb.ObjectInstanceHandle](a, "registerObjectInstanceWithName", a.class("Car"), "taxi")
	a.refuses("ObjectInstanceNameInUse", "registerObjectInstanceWithName", a.class("Car"), "taxi")
	a.must("releaseMultipleObjectInstanceNames", []string{"taxi", "van"})
	b.must("reserveObjectInstanceName", "taxi")
	b.gets("objectInstanceNameReservationFailed", "taxi")
	b.must("reserveObjectInstanceName", "van")
	b.gets("objectInstanceNameReservationSucceeded", "van")
	b.must("releaseObjectInstanceName", "van")
	b.follow("Car", "speed")
	b.gets("discoverObjectInstance", nil, nil, "a:1")
	b.gets("discoverObjectInstance", taxi, nil, "taxi")
	b.returns(taxi, "getObjectInstanceHandle", "taxi")
	b.returns("taxi", "getObjectInstanceName", taxi)
}

func TestOneOfManyWinsAName(t *testing.T) {
	w := newWorld(t)
	users := []*user{w.join("a"), w.another().join("b"), w.another().join("c")}
	for round := range 20 {
		request, winners := &pb.ReserveObjectInstanceNameRequest{ObjectInstanceName: strings.Repeat("x", round+1)}, 0
		for _, u := range users {
			if err := u.client.Send(w.ctx, request); err != nil {
				t.Fatal(err)
			}
			u.client.Flush()
		}
		for _, u := range users {
			if _, won := u.next().(*pb.ObjectInstanceNameReservationSucceeded); won {
				winners++
			}
		}
		if winners != 1 {
			t.Fatalf("%d federates won the name", winners)
		}
	}
}

func TestInteractions(t *testing.T) {
	w := newWorld(t)
	a, b := w.join("a"), w.join("b")
	horn, signal := a.kind("Horn"), a.kind("Signal")
	a.must("publishInteractionClass", horn)
	b.must("subscribeInteractionClass", signal)
	a.must("sendInteraction", horn, a.parameters("pitch=high", "text=move"), "tag")
	b.gets("receiveInteraction", signal, b.parameters("text=move"), "tag", transportHandles[reliable], a.handle)
	b.must("subscribeInteractionClassPassively", horn)
	a.must("sendInteractionWithTime", horn, a.parameters("pitch=low"), "", 2.0)
	b.gets("receiveInteractionWithTime", horn, b.parameters("pitch=low"), nil, nil, nil, nil, 2.0)
	b.must("unsubscribeInteractionClass", horn)
	b.must("unsubscribeInteractionClass", signal)
	a.must("sendInteraction", horn)
	b.quiet()
	a.must("unpublishInteractionClass", horn)
	a.refuses("InteractionClassNotPublished", "sendInteraction", horn)
}

func TestDirectedInteractions(t *testing.T) {
	w := newWorld(t)
	sender, owner, other := w.join("sender"), w.join("owner"), w.join("other")
	car, class, horn, horns := owner.car(), owner.class("Car"), owner.kind("Horn"), owner.kinds("Horn")
	for _, u := range []*user{sender, other} {
		u.follow("Car", "speed")
		u.gets("discoverObjectInstance")
	}
	sender.must("publishObjectClassDirectedInteractions", class, horns)
	owner.must("subscribeObjectClassDirectedInteractions", owner.class("Vehicle"), horns)
	other.must("subscribeObjectClassDirectedInteractions", class, horns)
	other.must("subscribeInteractionClass", horn)
	sender.must("sendDirectedInteraction", horn, car, sender.parameters("text=you"), "tag")
	owner.gets("receiveDirectedInteraction", horn, car, owner.parameters("text=you"), "tag", nil, sender.handle)
	other.quiet()

	other.must("subscribeObjectClassDirectedInteractionsUniversally", class, horns)
	owner.must("unsubscribeObjectClassDirectedInteractions", owner.class("Vehicle"))
	sender.must("sendDirectedInteractionWithTime", horn, car, nil, "", 3.0)
	other.gets("receiveDirectedInteractionWithTime", horn, car, nil, nil, nil, nil, 3.0)
	owner.quiet()
	other.must("unsubscribeObjectClassDirectedInteractionsWithSet", class, horns)
	sender.must("sendDirectedInteraction", horn, car)
	other.quiet()
	for call, args := range map[string][]any{"unpublishObjectClassDirectedInteractions": {class}, "unpublishObjectClassDirectedInteractionsWithSet": {class, horns}} {
		sender.must("publishObjectClassDirectedInteractions", class, horns)
		sender.must(call, args...)
		sender.refuses("InteractionClassNotPublished", "sendDirectedInteraction", horn, car)
	}
}

func TestRequestUpdates(t *testing.T) {
	w := newWorld(t)
	a, b := w.join("a"), w.join("b")
	b.follow("Vehicle", "speed")
	car := a.car()
	b.gets("discoverObjectInstance")
	a.must("unpublishObjectClassAttributes", a.class("Car"), a.attributes("place"))
	b.must("requestInstanceAttributeValueUpdate", car, b.attributes("speed", "place"), "one")
	a.gets("provideAttributeValueUpdate", car, a.attributes("speed"), "one")
	b.must("requestClassAttributeValueUpdate", b.class("Vehicle"), b.attributes("noise"), "all")
	a.gets("provideAttributeValueUpdate", car, a.attributes("noise"), "all")

	w.connect().must("createFederationExecution", "Auto", module(strings.Replace(trafficXML, "conveyRegionDesignatorSets", "autoProvide", 1)))
	for _, u := range []*user{a, b} {
		u.resign()
		u.must("joinFederationExecution", "test", "Auto")
	}
	car = a.car()
	b.returns(true, "getAutoProvideSwitch")
	b.follow("Car", "seats")
	a.gets("provideAttributeValueUpdate", car, a.attributes("seats"))
}

func TestTransportation(t *testing.T) {
	w := newWorld(t)
	a, b := w.join("a"), w.join("b")
	b.follow("Car", "speed")
	horn, speed, lossy := a.kind("Horn"), a.attribute("speed"), transportHandles[bestEffort]
	first := a.car()
	a.must("changeDefaultAttributeTransportationType", a.class("Car"), a.attributes("speed"), lossy)
	second := a.car()
	b.gets("discoverObjectInstance")
	b.gets("discoverObjectInstance")
	for car, want := range map[*pb.ObjectInstanceHandle]transport{first: reliable, second: bestEffort} {
		b.must("queryAttributeTransportationType", car, speed)
		b.gets("reportAttributeTransportationType", car, speed, transportHandles[want])
	}
	a.must("requestAttributeTransportationTypeChange", first, a.attributes("speed"), lossy)
	a.gets("confirmAttributeTransportationTypeChange", first, a.attributes("speed"), lossy)
	a.must("updateAttributeValues", first, a.values("speed=1"))
	b.gets("reflectAttributeValues", first, nil, nil, lossy)

	a.must("publishInteractionClass", horn)
	a.must("requestInteractionTransportationTypeChange", horn, lossy)
	a.gets("confirmInteractionTransportationTypeChange", horn, lossy)
	b.must("queryInteractionTransportationType", a.handle, horn)
	b.gets("reportInteractionTransportationType", a.handle, horn, lossy)
}

func TestClassAdvisories(t *testing.T) {
	w := newWorld(t)
	a, b := w.join("a"), w.join("b")
	a.must("setObjectClassRelevanceAdvisorySwitch", true)
	a.must("setInteractionRelevanceAdvisorySwitch", true)
	a.must("publishObjectClassAttributes", a.class("Car"), a.attributes("speed"))
	a.must("publishInteractionClass", a.kind("Horn"))
	b.must("subscribeObjectClassAttributesPassively", b.class("Car"), b.attributes("speed"))
	b.follow("Vehicle", "place")
	a.quiet()
	b.follow("Vehicle", "speed")
	a.gets("startRegistrationForObjectClass", a.class("Car"))
	b.must("subscribeInteractionClass", b.kind("Signal"))
	a.gets("turnInteractionsOn", a.kind("Horn"))
	b.resign()
	a.gets("stopRegistrationForObjectClass", a.class("Car"))
	a.gets("turnInteractionsOff", a.kind("Horn"))
}

func TestAttributeAdvisoriesAndRates(t *testing.T) {
	w := newWorld(t)
	a, b := w.join("a"), w.join("b")
	a.must("setAttributeRelevanceAdvisorySwitch", true)
	b.must("setAttributeScopeAdvisorySwitch", true)
	car, class, noise := a.car(), a.class("Car"), a.attributes("noise")
	b.follow("Car", "noise")
	a.gets("turnUpdatesOnForObjectInstance", car, noise)
	b.gets("discoverObjectInstance")
	b.gets("attributesInScope", car, noise)
	for _, call := range []string{"subscribeObjectClassAttributesWithRate", "subscribeObjectClassAttributesPassivelyWithRate"} {
		b.refuses("InvalidUpdateRateDesignator", call, class, noise, "Daily")
		b.must(call, class, noise, "Hourly")
	}
	a.gets("turnUpdatesOnForObjectInstanceWithRate", car, noise, "Hourly")
	a.gets("turnUpdatesOffForObjectInstance", car, noise)
	b.returns(0.00025, "getUpdateRateValueForAttribute", car, b.attribute("noise"))
	a.must("updateAttributeValues", car, a.values("noise=1"))
	a.must("updateAttributeValues", car, a.values("noise=2"))
	b.gets("reflectAttributeValues", car, b.values("noise=1"))
	b.must("unsubscribeObjectClass", class)
	b.gets("attributesOutOfScope", car, noise)
}

func TestAFederateThatStopsAnsweringIsExpelled(t *testing.T) {
	w := emptyWorld(t, func(o *Options) { o.Sessions.MaxUnanswered = 100 })
	w.connect().must("createFederationExecution", "Traffic", module(trafficXML))
	a, deaf := w.join("a"), w.join("deaf")
	a.follow("Car", "speed")
	deaf.car()
	a.gets("discoverObjectInstance")
	horn := a.kind("Horn")
	deaf.must("subscribeInteractionClass", horn)
	a.must("publishInteractionClass", horn)
	for range 200 {
		a.must("sendInteraction", horn)
	}
	a.gets("removeObjectInstance")
	if _, err := deaf.try("queryGALT"); err == nil || fedpro.ExceptionName(err) != "" {
		t.Errorf("the session lives on: %v", err)
	}
}
