package hla

import (
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/model"
)

// buyer joins on a server of its own, publishes speed and place, and discovers the one car that there is.
func (w *world) buyer(name string) *user {
	u := w.another().join(name)
	u.must("publishObjectClassAttributes", u.class("Car"), u.attributes("speed", "place"))
	u.follow("Car", "speed", "place")
	u.gets("discoverObjectInstance")
	return u
}

func showroom(t *testing.T) (a, b *user, car *pb.ObjectInstanceHandle, speed *pb.AttributeHandleSet) {
	w := newWorld(t)
	a = w.join("a")
	car = a.car()
	return a, w.buyer("b"), car, a.attributes("speed")
}

func (u *user) owns(want bool, car *pb.ObjectInstanceHandle, name string) {
	u.t.Helper()
	u.returns(want, "isAttributeOwnedByFederate", car, u.attribute(name))
}

func TestUnconditionalDivestitureOffersToPublishers(t *testing.T) {
	a, b, car, speed := showroom(t)
	a.follow("Car", "speed")
	b.refuses("AttributeNotOwned", "unconditionalAttributeOwnershipDivestiture", car, speed)
	a.must("unconditionalAttributeOwnershipDivestiture", car, speed, "free")
	a.refuses("AttributeNotOwned", "updateAttributeValues", car, a.values("speed=1"))
	b.gets("requestAttributeOwnershipAssumption", car, speed, "free")
	b.must("queryAttributeOwnership", car, speed)
	b.gets("attributeIsNotOwned", car, speed)
	b.must("attributeOwnershipAcquisitionIfAvailable", car, speed)
	b.gets("attributeOwnershipAcquisitionNotification", car, speed, "free")
	b.owns(true, car, "speed")
	b.must("updateAttributeValues", car, b.values("speed=2"))
	a.gets("reflectAttributeValues", car, a.values("speed=2"))
	a.must("queryAttributeOwnership", car, a.attributes("speed", "place", "seats"))
	a.gets("informAttributeOwnership", car, speed, b.handle)
	a.gets("informAttributeOwnership", car, a.attributes("place", "seats"), a.handle)
}

func TestALatePublisherIsOfferedWhatIsUnowned(t *testing.T) {
	a, b, car, _ := showroom(t)
	seats := a.attributes("seats")
	a.must("unconditionalAttributeOwnershipDivestiture", car, seats)
	b.quiet()
	b.must("publishObjectClassAttributes", b.class("Car"), seats)
	b.gets("requestAttributeOwnershipAssumption", car, seats)
}

func TestNegotiatedDivestiture(t *testing.T) {
	for _, call := range []string{"attributeOwnershipAcquisition", "attributeOwnershipAcquisitionIfAvailable"} {
		a, b, car, speed := showroom(t)
		a.refuses("AttributeDivestitureWasNotRequested", "confirmDivestiture", car, speed)
		a.refuses("AttributeDivestitureWasNotRequested", "cancelNegotiatedAttributeOwnershipDivestiture", car, speed)
		for _, owners := range []string{"negotiatedAttributeOwnershipDivestiture", "confirmDivestiture", "attributeOwnershipReleaseDenied",
			"cancelNegotiatedAttributeOwnershipDivestiture", "attributeOwnershipDivestitureIfWanted"} {
			b.refuses("AttributeNotOwned", owners, car, speed)
		}
		a.must("negotiatedAttributeOwnershipDivestiture", car, speed, "for sale")
		a.refuses("AttributeAlreadyBeingDivested", "negotiatedAttributeOwnershipDivestiture", car, speed)
		b.gets("requestAttributeOwnershipAssumption", car, speed, "for sale")
		b.must(call, car, speed, "mine")
		a.gets("requestDivestitureConfirmation", car, speed, "mine")
		a.owns(true, car, "speed")
		a.must("confirmDivestiture", car, speed, "sold")
		b.gets("attributeOwnershipAcquisitionNotification", car, speed, "sold")
		a.owns(false, car, "speed")
	}
}

func TestCancellingADivestitureTurnsBidsIntoRequests(t *testing.T) {
	a, b, car, speed := showroom(t)
	c := a.buyer("c")
	a.must("negotiatedAttributeOwnershipDivestiture", car, speed)
	b.gets("requestAttributeOwnershipAssumption")
	c.gets("requestAttributeOwnershipAssumption")
	b.must("attributeOwnershipAcquisitionIfAvailable", car, speed)
	a.gets("requestDivestitureConfirmation")
	c.must("attributeOwnershipAcquisition", car, speed, "please")
	a.must("cancelNegotiatedAttributeOwnershipDivestiture", car, speed)
	b.gets("attributeOwnershipUnavailable", car, speed)
	a.gets("requestAttributeOwnershipRelease", car, speed, "please")
}

func TestAcquisitionWaitsForTheOwner(t *testing.T) {
	a, b, car, speed := showroom(t)
	b.must("attributeOwnershipAcquisitionIfAvailable", car, speed)
	b.gets("attributeOwnershipUnavailable", car, speed)
	b.must("attributeOwnershipAcquisition", car, speed, "first")
	a.gets("requestAttributeOwnershipRelease", car, speed, "first")
	b.refuses("AttributeAlreadyBeingAcquired", "attributeOwnershipAcquisitionIfAvailable", car, speed)
	b.refuses("OwnershipAcquisitionPending", "unpublishObjectClass", b.class("Car"))
	b.refuses("OwnershipAcquisitionPending", "unpublishObjectClassAttributes", b.class("Car"), speed)
	b.refuses("OwnershipAcquisitionPending", "localDeleteObjectInstance", car)
	b.refuses("OwnershipAcquisitionPending", "resignFederationExecution", pb.ResignAction_NO_ACTION)
	a.must("attributeOwnershipReleaseDenied", car, speed, "no")
	b.gets("attributeOwnershipUnavailable", car, speed, "no")

	b.must("attributeOwnershipAcquisition", car, speed, "second")
	a.gets("requestAttributeOwnershipRelease", car, speed, "second")
	a.returns(speed, "attributeOwnershipDivestitureIfWanted", car, a.attributes("speed", "place"), "yes")
	b.gets("attributeOwnershipAcquisitionNotification", car, speed, "yes")
	a.owns(true, car, "place")
}

func TestAcquisitionNeedsAPublication(t *testing.T) {
	a, b, car, speed := showroom(t)
	c := a.join("c")
	c.follow("Car", "speed")
	c.gets("discoverObjectInstance")
	for _, call := range []string{"attributeOwnershipAcquisition", "attributeOwnershipAcquisitionIfAvailable"} {
		a.refuses("FederateOwnsAttributes", call, car, speed)
		b.refuses("AttributeNotPublished", call, car, b.attributes("seats"))
		c.refuses("ObjectClassNotPublished", call, car, speed)
	}
}

func TestCancellingAnAcquisition(t *testing.T) {
	a, b, car, speed := showroom(t)
	a.refuses("AttributeAlreadyOwned", "cancelAttributeOwnershipAcquisition", car, speed)
	b.refuses("AttributeAcquisitionWasNotRequested", "cancelAttributeOwnershipAcquisition", car, speed)
	b.must("attributeOwnershipAcquisition", car, speed)
	a.gets("requestAttributeOwnershipRelease")
	a.must("negotiatedAttributeOwnershipDivestiture", car, speed)
	a.gets("requestDivestitureConfirmation")
	b.must("cancelAttributeOwnershipAcquisition", car, speed)
	b.gets("confirmAttributeOwnershipAcquisitionCancellation", car, speed)
	a.refuses("NoAcquisitionPending", "confirmDivestiture", car, speed)
	a.owns(true, car, "speed")
}

func TestACancellationThatCrossesTheOwnersConsentLosesNoAttribute(t *testing.T) {
	for range 20 {
		a, b, car, speed := showroom(t)
		b.must("attributeOwnershipAcquisition", car, speed)
		a.gets("requestAttributeOwnershipRelease")
		cancelled := make(chan struct{})
		go func() {
			defer close(cancelled)
			_, _ = b.try("cancelAttributeOwnershipAcquisition", car, speed) // it may own the attribute by then
		}()
		given := len(result[*pb.AttributeHandleSet](a, "attributeOwnershipDivestitureIfWanted", car, speed).GetAttributeHandle()) > 0
		<-cancelled
		b.gets(map[bool]string{true: "attributeOwnershipAcquisitionNotification", false: "confirmAttributeOwnershipAcquisitionCancellation"}[given])
		b.owns(given, car, "speed")
	}
}

func TestBidsFollowTheAttributeFromOwnerToOwner(t *testing.T) {
	a, b, car, speed := showroom(t)
	c := a.buyer("c")
	for _, u := range []*user{c, b} {
		u.must("attributeOwnershipAcquisition", car, speed, u.name)
		a.gets("requestAttributeOwnershipRelease", car, speed, u.name)
	}
	a.must("unconditionalAttributeOwnershipDivestiture", car, speed)
	c.gets("attributeOwnershipAcquisitionNotification")
	c.gets("requestAttributeOwnershipRelease", car, speed, "b")
	c.must("unpublishObjectClassAttributes", c.class("Car"), speed)
	b.gets("attributeOwnershipAcquisitionNotification", car, speed)
}

func TestAResignerLeavesItsAttributesToOthers(t *testing.T) {
	a, b, car, speed := showroom(t)
	b.must("attributeOwnershipAcquisition", car, speed)
	a.gets("requestAttributeOwnershipRelease")
	a.must("resignFederationExecution", pb.ResignAction_UNCONDITIONALLY_DIVEST_ATTRIBUTES)
	left := b.attributes("HLAprivilegeToDeleteObject", "place")
	b.gets("requestAttributeOwnershipAssumption", car, left)
	b.gets("attributeOwnershipAcquisitionNotification", car, speed)
	b.must("attributeOwnershipAcquisitionIfAvailable", car, left)
	b.gets("attributeOwnershipAcquisitionNotification", car, left)
	b.must("deleteObjectInstance", car)
}

func TestAResignersBidIsForgotten(t *testing.T) {
	a, b, car, speed := showroom(t)
	b.must("attributeOwnershipAcquisition", car, speed)
	a.gets("requestAttributeOwnershipRelease")
	b.must("resignFederationExecution", pb.ResignAction_CANCEL_PENDING_OWNERSHIP_ACQUISITIONS)
	a.quiet()
	a.returns(new(pb.AttributeHandleSet), "attributeOwnershipDivestitureIfWanted", car, speed)
}

func TestAnEvolvedFederateHearsOfOneOwnerAtATime(t *testing.T) {
	u := newWorld(t).joinEvolved("old")
	car := u.car()
	u.must("queryAttributeOwnership", car, u.attributes("speed", "place"))
	u.gets("informAttributeOwnership", car, u.attributes("speed"), u.handle)
	u.gets("informAttributeOwnership", car, u.attributes("place"), u.handle)
}

// nativeSeller starts a native member with a car, whose speed the federate a has asked for.
func nativeSeller(t *testing.T) (a *user, sim *native, id alsp.ObjectID, car *pb.ObjectInstanceHandle) {
	a = newWorld(t).join("a")
	a.must("publishObjectClassAttributes", a.class("Car"), a.attributes("speed"))
	a.follow("Car", "speed")
	sim = a.joinNative(alsp.Config{Name: "native"})
	sim.ok(sim.Publish("Car"))
	_, err := sim.Start(a.ctx)
	sim.ok(err)
	id, err = sim.Register(1, "Car")
	sim.ok(err)
	sim.ok(sim.Update(id, alsp.Untimed))
	car, speed := a.gets("discoverObjectInstance").(*pb.DiscoverObjectInstance).GetObjectInstance(), a.attributes("speed")
	a.must("queryAttributeOwnership", car, speed)
	a.gets("informAttributeOwnership", car, speed, result[*pb.FederateHandle](a, "getFederateHandle", "native"))
	a.must("attributeOwnershipAcquisition", car, speed)
	sim.await(alsp.Wanted)
	return a, sim, id, car
}

type native struct {
	*alsp.Simulation
	w *world
}

func (w *world) joinNative(config alsp.Config) *native {
	config.Confederation, config.Connect, config.Model = "Traffic", w.options.Network.URLs, model.MustParse(trafficXML)
	n := &native{w: w}
	var err error
	n.Simulation, err = alsp.Join(w.ctx, config)
	n.ok(err)
	w.t.Cleanup(func() { _ = n.Close() })
	return n
}

func (n *native) ok(err error) {
	n.w.t.Helper()
	if err != nil {
		n.w.t.Fatal(err)
	}
}

func (n *native) await(want alsp.EventType) {
	n.w.t.Helper()
	for seen := false; !seen; {
		n.ok(n.Poll(n.w.ctx, time.Millisecond, func(e *alsp.Event) { seen = seen || e.Type == want }))
	}
}

func TestOwnershipPassesBetweenAFederateAndANativeMember(t *testing.T) {
	a, sim, id, car := nativeSeller(t)
	speed := a.attributes("speed")
	sim.ok(sim.Unlock(id, alsp.Untimed, "speed"))
	a.gets("attributeOwnershipAcquisitionNotification", car, speed)

	sim.ok(sim.Lock(id, alsp.Untimed, "speed"))
	sim.await(alsp.Denied)
	a.gets("requestAttributeOwnershipRelease", car, speed)
	a.returns(speed, "attributeOwnershipDivestitureIfWanted", car, speed)
	sim.ok(sim.Lock(id, alsp.Untimed, "speed"))
	sim.await(alsp.Granted)
}

func TestAStampedUnlockPassesWhenItsOwnersStepIsGranted(t *testing.T) {
	a, sim, id, car := nativeSeller(t)
	a.regulate(1)
	sim.ok(sim.Unlock(id, 5*alsp.Second, "speed"))
	a.must("timeAdvanceRequest", 20.0)
	a.gets("timeAdvanceGrant")
	a.quiet()
	_, err := sim.Advance(a.ctx, 20*alsp.Second, nil)
	sim.ok(err)
	a.gets("attributeOwnershipAcquisitionNotification", car, a.attributes("speed"))
}
