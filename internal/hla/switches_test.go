package hla

import (
	"fmt"
	"testing"
)

// switched returns a world whose federation has one switch set.
func switched(t *testing.T, name string, on bool) *world {
	w := emptyWorld(t)
	setting := fmt.Sprintf(`<objectModel><switches><%s isEnabled="%t"/></switches></objectModel>`, name, on)
	w.connect().must("createFederationExecutionWithModules", "Traffic", modules(trafficXML, setting))
	return w
}

func TestDelayedSubscriptionsCatchMessagesThatWereSentBefore(t *testing.T) {
	for _, delayed := range []bool{false, true} {
		w := switched(t, "delaySubscriptionEvaluation", delayed)
		a, b := w.join("a").regulate(1), w.another().join("b").constrain()
		b.quiet()
		car, horn := a.car(), a.kind("Horn")
		a.must("publishInteractionClass", horn)
		if delayed { // otherwise it may or may not arrive
			a.must("updateAttributeValuesWithTime", car, a.values("speed=1", "place=2"), nil, 2.0)
		}
		a.must("sendInteractionWithTime", horn, a.parameters("pitch=3"), nil, 3.0)
		a.quiet()
		b.quiet()
		b.must("subscribeInteractionClass", horn)
		b.follow("Car", "speed")
		b.gets("discoverObjectInstance", car)
		a.advance(5)
		b.must("timeAdvanceRequest", 5.0)
		if delayed {
			b.gets("reflectAttributeValuesWithTime", car, a.values("speed=1"))
			b.gets("receiveInteractionWithTime", horn)
		}
		b.gets("timeAdvanceGrant", 5.0)
	}
}

func TestAdvisoriesMayGoByTheKnownClass(t *testing.T) {
	for _, byKnown := range []bool{false, true} {
		w := switched(t, "advisoriesUseKnownClass", byKnown)
		a, b := w.join("a"), w.another().join("b")
		a.must("setObjectClassRelevanceAdvisorySwitch", false)
		a.must("setAttributeRelevanceAdvisorySwitch", true)
		car := a.car()
		b.follow("Vehicle", "speed")
		b.gets("discoverObjectInstance", car, b.class("Vehicle"))
		a.gets("turnUpdatesOnForObjectInstance", car, a.attributes("speed"))
		b.follow("Car", "seats") // which b cannot be shown of a Vehicle
		if b.quiet(); byKnown {
			a.quiet()
			b.must("localDeleteObjectInstance", car)
			a.gets("turnUpdatesOffForObjectInstance", car, a.attributes("speed"))
			b.follow("Car", "seats")
			b.gets("discoverObjectInstance", car, b.class("Car"))
		}
		a.gets("turnUpdatesOnForObjectInstance", car, a.attributes("seats"))
	}
}

func TestWithoutNonRegulatedGrantsAFederateWaitsForARegulator(t *testing.T) {
	switched(t, "nonRegulatedGrant", true).join("a").constrain().advance(5)

	w := switched(t, "nonRegulatedGrant", false)
	a := w.join("a").constrain()
	a.must("timeAdvanceRequest", 5.0)
	a.quiet()
	b := w.join("b").regulate(1)
	b.returns(0.0, "queryLogicalTime")
	a.quiet()
	b.advance(5)
	a.gets("timeAdvanceGrant", 5.0)
}
