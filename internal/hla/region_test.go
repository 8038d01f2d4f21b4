package hla

import (
	"math/rand/v2"
	"testing"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/hla/region"
)

func (u *user) axis(name string) *pb.DimensionHandle {
	return result[*pb.DimensionHandle](u, "getDimensionHandle", name)
}

func (u *user) axes(name string) *pb.DimensionHandleSet {
	return &pb.DimensionHandleSet{DimensionHandle: []*pb.DimensionHandle{u.axis(name)}}
}

func bounds(lower, upper uint32) *pb.RangeBounds { return &pb.RangeBounds{Lower: lower, Upper: upper} }

func regionSet(all ...*pb.RegionHandle) *pb.RegionHandleSet {
	return &pb.RegionHandleSet{RegionHandle: all}
}

// strip returns a committed region on one dimension.
func (u *user) strip(dimension string, lower, upper uint32) *pb.RegionHandle {
	r := result[*pb.RegionHandle](u, "createRegion", u.axes(dimension))
	u.must("setRangeBounds", r, u.axis(dimension), bounds(lower, upper))
	u.must("commitRegionModifications", regionSet(r))
	return r
}

func (u *user) move(r *pb.RegionHandle, lower, upper uint32) {
	u.must("setRangeBounds", r, u.axis("X"), bounds(lower, upper))
	u.must("commitRegionModifications", regionSet(r))
}

func (u *user) within(r *pb.RegionHandle, attributes ...string) *pb.AttributeSetRegionSetPairList {
	return &pb.AttributeSetRegionSetPairList{AttributeSetRegionSetPair: []*pb.AttributeSetRegionSetPair{{AttributeSet: u.attributes(attributes...), RegionSet: regionSet(r)}}}
}

func (u *user) carWithin(r *pb.RegionHandle, attributes ...string) *pb.ObjectInstanceHandle {
	u.must("publishObjectClassAttributes", u.class("Car"), u.attributes("speed", "place"))
	return result[*pb.ObjectInstanceHandle](u, "registerObjectInstanceWithRegions", u.class("Car"), u.within(r, attributes...))
}

func TestARegionsLife(t *testing.T) {
	a, b := twoServers(t)
	x, theirs := a.axis("X"), b.strip("X", 0, 1)
	a.refuses("InvalidDimensionHandle", "createRegion", &pb.DimensionHandleSet{DimensionHandle: []*pb.DimensionHandle{{}}})
	r := result[*pb.RegionHandle](a, "createRegion", a.axes("X"))
	a.returns(a.axes("X"), "getDimensionHandleSet", r)
	a.refuses("InvalidRegion", "commitRegionModifications", regionSet(r))
	a.refuses("InvalidRegion", "subscribeInteractionClassWithRegions", a.kind("Horn"), true, regionSet(r))
	a.refuses("InvalidRangeBound", "setRangeBounds", r, x, bounds(5, 5))
	a.refuses("InvalidRangeBound", "setRangeBounds", r, x, bounds(5, 1001))
	a.refuses("RegionDoesNotContainSpecifiedDimension", "setRangeBounds", r, a.axis("Y"), bounds(1, 2))
	a.refuses("RegionDoesNotContainSpecifiedDimension", "getRangeBounds", r, a.axis("Y"))
	a.move(r, 5, 1000)
	a.returns(bounds(5, 1000), "getRangeBounds", r, x)
	a.must("subscribeInteractionClassWithRegions", a.kind("Horn"), true, regionSet(r))
	a.refuses("RegionInUseForUpdateOrSubscription", "deleteRegion", r)
	a.must("unsubscribeInteractionClassWithRegions", a.kind("Horn"), regionSet(r))
	car := a.carWithin(r, "speed")
	a.refuses("RegionInUseForUpdateOrSubscription", "deleteRegion", r)
	a.must("deleteObjectInstance", car)
	a.must("deleteRegion", r)
	a.refuses("InvalidRegion", "getDimensionHandleSet", r)
	a.refuses("InvalidRegion", "getRangeBounds", r, x)
	for exception, bad := range map[string]*pb.RegionHandle{"InvalidRegion": r, notOurs: theirs} {
		a.refuses(exception, "deleteRegion", bad)
		a.refuses(exception, "setRangeBounds", bad, x, bounds(1, 2))
		a.refuses(exception, "commitRegionModifications", regionSet(bad))
	}
}

func TestRegionsMustBeOursAndFitTheClass(t *testing.T) {
	a, b := twoServers(t)
	good := a.strip("X", 0, 1)
	car, class, horn := a.carWithin(good, "speed"), a.class("Car"), a.kind("Horn")
	a.must("publishInteractionClass", horn)
	for exception, r := range map[string]*pb.RegionHandle{"InvalidRegion": {}, notOurs: b.strip("X", 0, 1), "InvalidRegionContext": a.strip("Z", 0, 1)} {
		list, set := a.within(r, "speed"), regionSet(r)
		a.refuses(exception, "registerObjectInstanceWithRegions", class, list)
		a.refuses(exception, "registerObjectInstanceWithNameAndRegions", class, list, "x")
		a.refuses(exception, "associateRegionsForUpdates", car, list)
		a.refuses(exception, "subscribeObjectClassAttributesWithRegions", class, list)
		a.refuses(exception, "subscribeObjectClassAttributesWithRegionsAndRate", class, list)
		a.refuses(exception, "requestAttributeValueUpdateWithRegions", class, list)
		a.refuses(exception, "subscribeInteractionClassWithRegions", horn, true, set)
		a.refuses(exception, "sendInteractionWithRegions", horn, nil, set)
		a.refuses(exception, "sendInteractionWithRegionsAndTime", horn, nil, set, nil, 1.0)
		if exception != "InvalidRegionContext" {
			a.refuses(exception, "unassociateRegionsForUpdates", car, list)
			a.refuses(exception, "unsubscribeObjectClassAttributesWithRegions", class, list)
			a.refuses(exception, "unsubscribeInteractionClassWithRegions", horn, set)
		}
	}
	list := a.within(good, "speed")
	for call, name := range map[string][]any{"registerObjectInstanceWithRegions": nil, "registerObjectInstanceWithNameAndRegions": {"x"}} {
		a.refuses("AttributeNotPublished", call, append([]any{class, a.within(good, "seats")}, name...)...)
		a.refuses("ObjectClassNotPublished", call, append([]any{a.class("Vehicle"), list}, name...)...)
		a.refuses("AttributeNotDefined", call, append([]any{a.class("Vehicle"), a.within(good, "seats")}, name...)...)
	}
	a.refuses("ObjectInstanceNameNotReserved", "registerObjectInstanceWithNameAndRegions", class, list, "taxi")
	a.must("reserveObjectInstanceName", "taxi")
	a.gets("objectInstanceNameReservationSucceeded")
	a.must("registerObjectInstanceWithNameAndRegions", class, list, "taxi")
	a.refuses("ObjectInstanceNameInUse", "registerObjectInstanceWithNameAndRegions", class, list, "taxi")
	a.refuses("InvalidUpdateRateDesignator", "subscribeObjectClassAttributesWithRegionsAndRate", class, list, true, "Never")
	a.refuses("InteractionClassNotPublished", "sendInteractionWithRegions", a.kind("Signal"), nil, regionSet(good))
	a.refuses("InteractionClassNotPublished", "sendInteractionWithRegionsAndTime", a.kind("Signal"), nil, regionSet(good), nil, 1.0)
	unknown := &pb.ParameterHandleValueMap{ParameterHandleValue: []*pb.ParameterHandleValue{{}}}
	a.refuses("InteractionParameterNotDefined", "sendInteractionWithRegions", horn, unknown, regionSet(good))
	a.refuses("InteractionParameterNotDefined", "sendInteractionWithRegionsAndTime", horn, unknown, regionSet(good), nil, 1.0)
	a.regulate(2).refuses("InvalidLogicalTime", "sendInteractionWithRegionsAndTime", horn, nil, regionSet(good), nil, 1.0)
}

func TestObjectsComeAndGoWithTheirRegions(t *testing.T) {
	a, b := twoServers(t)
	where, view := a.strip("X", 0, 10), b.strip("X", 10, 20)
	speed := a.attributes("speed")
	b.must("setAttributeScopeAdvisorySwitch", true)
	b.must("subscribeObjectClassAttributesWithRegions", b.class("Car"), b.within(view, "speed"), true)
	car := a.carWithin(where, "speed", "place")
	a.must("updateAttributeValues", car, a.values("speed=unseen"))
	b.quiet()

	a.move(where, 5, 11)
	b.gets("discoverObjectInstance", car)
	b.gets("attributesInScope", car, speed)
	a.must("updateAttributeValues", car, a.values("speed=1", "place=2"))
	b.gets("reflectAttributeValues", car, a.values("speed=1"), nil, nil, nil, &pb.ConveyedRegionSet{ConveyedRegions: []*pb.ConveyedRegion{
		{DimensionAndRange: []*pb.DimensionAndRange{{DimensionHandle: a.axis("X"), RangeBounds: bounds(5, 11)}}}}})

	b.move(view, 11, 20)
	b.gets("attributesOutOfScope", car, speed)
	a.must("updateAttributeValues", car, a.values("speed=unseen"))
	a.must("unassociateRegionsForUpdates", car, a.within(where, "speed"))
	b.gets("attributesInScope", car, speed)
	a.must("associateRegionsForUpdates", car, a.within(where, "speed"))
	b.gets("attributesOutOfScope", car, speed)
	a.must("associateRegionsForUpdates", car, a.within(a.strip("X", 19, 30), "speed"))
	b.gets("attributesInScope", car, speed)
	b.must("unsubscribeObjectClassAttributesWithRegions", b.class("Car"), b.within(view, "speed"))
	b.gets("attributesOutOfScope", car, speed)
}

func TestALateJoinerDiscoversOnlyWhatIsInItsRegions(t *testing.T) {
	w := newWorld(t)
	a := w.join("a")
	far, near := a.carWithin(a.strip("X", 500, 600), "speed"), a.carWithin(a.strip("X", 0, 10), "speed")
	b := w.another().join("b")
	view := b.strip("X", 0, 100)
	b.must("subscribeObjectClassAttributesWithRegionsAndRate", b.class("Vehicle"), b.within(view, "speed"), true, "Hourly")
	b.gets("discoverObjectInstance", near, b.class("Vehicle"))
	b.quiet()
	b.move(view, 0, 501)
	b.gets("discoverObjectInstance", far)
}

func TestAnOwnerIsAdvisedWhenItsRegionsMeetASubscribers(t *testing.T) {
	a, b := twoServers(t)
	a.must("setAttributeRelevanceAdvisorySwitch", true)
	where := a.strip("X", 0, 10)
	car := a.carWithin(where, "speed")
	b.must("subscribeObjectClassAttributesWithRegions", b.class("Car"), b.within(b.strip("X", 50, 60), "speed"), true)
	a.quiet()
	a.move(where, 40, 51)
	a.gets("turnUpdatesOnForObjectInstance", car, a.attributes("speed"))
	a.move(where, 40, 50)
	a.gets("turnUpdatesOffForObjectInstance", car, a.attributes("speed"))
}

func TestAnAssociationEndsWithOwnership(t *testing.T) {
	a, _ := twoServers(t)
	where := a.strip("X", 0, 10)
	a.must("unconditionalAttributeOwnershipDivestiture", a.carWithin(where, "speed"), a.attributes("speed"))
	a.must("deleteRegion", where)
}

func TestInteractionsReachOverlappingRegions(t *testing.T) {
	a, b := twoServers(t)
	horn, near, far := a.kind("Horn"), a.strip("X", 0, 10), a.strip("X", 90, 99)
	a.must("publishInteractionClass", horn)
	b.must("subscribeInteractionClassWithRegions", b.kind("Signal"), true, regionSet(b.strip("X", 9, 20)))
	b.quiet()
	a.must("sendInteractionWithRegions", horn, a.parameters("text=far"), regionSet(far))
	a.must("sendInteractionWithRegions", horn, a.parameters("text=nowhere"), regionSet())
	a.must("sendInteractionWithRegions", horn, a.parameters("text=both"), regionSet(far, near))
	a.must("sendInteraction", horn, a.parameters("text=everywhere"))
	a.regulate(1).must("sendInteractionWithRegionsAndTime", horn, a.parameters("text=later"), regionSet(near), nil, 3.0)
	b.gets("receiveInteraction", b.kind("Signal"), a.parameters("text=both"))
	b.gets("receiveInteraction", nil, a.parameters("text=everywhere"))
	b.gets("receiveInteractionWithTime", nil, a.parameters("text=later"), nil, nil, nil, nil, 3.0)
}

func TestARequestWithRegionsReachesTheOwnersInThem(t *testing.T) {
	a, b := twoServers(t)
	a.carWithin(a.strip("X", 500, 600), "speed")
	near := a.carWithin(a.strip("X", 0, 10), "speed")
	b.must("requestAttributeValueUpdateWithRegions", b.class("Vehicle"), b.within(b.strip("X", 0, 100), "speed"), "now")
	a.gets("provideAttributeValueUpdate", near, a.attributes("speed"), "now")
	a.quiet()
}

// BenchmarkMatchAnUpdate matches updates of eight attributes, each from another place, with 10,000 regions.
func BenchmarkMatchAnUpdate(b *testing.B) {
	rng, f, attributes := rand.New(rand.NewPCG(1, 1)), new(federate), make([]declaration, 8)
	somewhere := func(widest uint32) region.Region {
		x, y := rng.Uint32N(100_000), rng.Uint32N(100_000)
		return region.Region{{Dimension: axis("X"), Lower: x, Upper: x + 1 + rng.Uint32N(widest)}, {Dimension: axis("Y"), Lower: y, Upper: y + 1 + rng.Uint32N(widest)}}
	}
	areas, sent := areaSet{}, make([][]byte, 4096)
	for i := range 10_000 {
		areas[&area{committed: somewhere(1000)}], sent[i%len(sent)] = true, somewhere(100).Append(nil)
	}
	for i := range attributes {
		f.setRegions(&attributes[i], areas, subscription{on: true})
	}
	for i := 0; b.Loop(); i++ {
		for a := range attributes {
			f.overlaps(&attributes[a], sent[i%len(sent)])
		}
	}
}
