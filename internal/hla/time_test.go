package hla

import (
	"math"
	"slices"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/model"
)

var advances = []string{"timeAdvanceRequest", "timeAdvanceRequestAvailable", "nextMessageRequest", "nextMessageRequestAvailable", "flushQueueRequest"}

// timedPair returns a regulating sender of Horn, and a constrained receiver.
func timedPair(w *world, lookahead float64) (sender, receiver *user, horn *pb.InteractionClassHandle) {
	sender, receiver = w.join("sender").regulate(lookahead), w.join("receiver").constrain()
	horn = sender.kind("Horn")
	sender.must("publishInteractionClass", horn)
	receiver.must("subscribeInteractionClass", horn)
	receiver.quiet()
	return sender, receiver, horn
}

func (u *user) sendAt(horn *pb.InteractionClassHandle, at float64) *pb.MessageRetractionHandle {
	u.t.Helper()
	return result[*pb.MessageRetractionReturn](u, "sendInteractionWithTime", horn, nil, "", at).GetMessageRetractionHandle()
}

func (u *user) getsAt(at float64, order pb.OrderType) {
	u.t.Helper()
	u.gets("receiveInteractionWithTime", nil, nil, nil, nil, nil, nil, at, timeOrder, order)
}

func (u *user) advance(to float64) {
	u.t.Helper()
	u.must("timeAdvanceRequest", to)
	u.gets("timeAdvanceGrant", to)
}

func bound(at float64) pb.Message { return fill(new(pb.TimeQueryReturn), true, at) }

func TestTimeStates(t *testing.T) {
	w := newWorld(t)
	a, b := w.join("a"), w.join("b")
	for _, call := range []string{"disableTimeRegulation", "modifyLookahead", "queryLookahead", "retract"} {
		a.refuses("TimeRegulationIsNotEnabled", call)
	}
	a.refuses("TimeConstrainedIsNotEnabled", "disableTimeConstrained")
	a.refuses("InvalidLookahead", "enableTimeRegulation", -1.0)
	a.advance(5)
	b.regulate(1).refuses("TimeRegulationAlreadyEnabled", "enableTimeRegulation", 1.0)
	b.refuses("InvalidLookahead", "modifyLookahead", math.NaN())
	for _, call := range advances {
		a.refuses("LogicalTimeAlreadyPassed", call, 4.0)
	}
	a.must("enableTimeConstrained") // b could still send into a's past
	a.refuses("RequestForTimeConstrainedPending", "enableTimeConstrained")
	for _, call := range advances {
		a.refuses("RequestForTimeConstrainedPending", call, 6.0)
	}
	a.must("enableTimeRegulation", 1.0)
	a.refuses("RequestForTimeRegulationPending", "enableTimeRegulation", 1.0)
	for _, call := range advances {
		a.refuses("RequestForTimeRegulationPending", call, 6.0)
	}
	b.advance(4)
	a.gets("timeConstrainedEnabled", 5.0)
	a.gets("timeRegulationEnabled", 5.0)
	a.refuses("TimeConstrainedAlreadyEnabled", "enableTimeConstrained")
	a.must("timeAdvanceRequest", 9.0)
	for _, call := range append(advances, "modifyLookahead") {
		a.refuses("InTimeAdvancingState", call, 10.0)
	}
	a.must("disableTimeRegulation")
	a.refuses("InTimeAdvancingState", "enableTimeRegulation", 1.0)
	a.must("disableTimeConstrained")
	a.gets("timeAdvanceGrant", 9.0)
	a.returns(9.0, "queryLogicalTime")

	// Without a constraint, a request stays open only for the call that comes in the same write.
	for to := 10.0; ; to++ {
		if err := a.client.Send(w.ctx, newMessage(pb.Calls[:], "timeAdvanceRequest", to)); err != nil {
			t.Fatal(err)
		}
		_, err := a.try("enableTimeConstrained")
		if a.gets("timeAdvanceGrant", to); fedpro.ExceptionName(err) == "InTimeAdvancingState" {
			break
		}
		b.advance(to)
		a.gets("timeConstrainedEnabled")
		a.must("disableTimeConstrained")
	}
}

func TestAFederateAloneHasNoBoundAndIsGrantedWhateverItAsks(t *testing.T) {
	only := newWorld(t).join("only").regulate(1).constrain()
	for _, query := range []string{"queryGALT", "queryLITS"} {
		if result[interface{ GetLogicalTimeIsValid() bool }](only, query).GetLogicalTimeIsValid() {
			t.Errorf("%s gives a time", query)
		}
	}
	only.advance(1e6)
}

func TestTimeAdvance(t *testing.T) {
	sender, receiver, horn := timedPair(newWorld(t), 1)
	sender.refuses("InvalidLogicalTime", "sendInteractionWithTime", horn, nil, "", 0.5)
	third := 1 + 1.0/3 // finer than a nanosecond
	sender.sendAt(horn, 2)
	sender.sendAt(horn, third)
	receiver.returns(bound(1), "queryGALT")
	receiver.must("timeAdvanceRequest", 2.0)
	sender.advance(1)
	receiver.getsAt(third, timeOrder)
	receiver.quiet() // the sender may still send at 2
	sender.advance(1.5)
	receiver.getsAt(2, timeOrder)
	receiver.gets("timeAdvanceGrant", 2.0)
	receiver.must("timeAdvanceRequestAvailable", 2.5)
	receiver.gets("timeAdvanceGrant", 2.5)

	late := receiver.join("late")
	late.must("enableTimeRegulation", 0.5)
	late.gets("timeRegulationEnabled", 2.5)
	late.resign()
	sender.advance(math.MaxFloat64)
	receiver.advance(math.MaxFloat64)
	receiver.quiet()
}

func TestNextMessage(t *testing.T) {
	sender, receiver, horn := timedPair(newWorld(t), 1)
	for _, at := range []float64{math.Pi, math.Pi, 7} {
		sender.sendAt(horn, at)
	}
	sender.advance(6)
	receiver.returns(bound(3.141592654), "queryLITS")
	receiver.must("nextMessageRequest", 10.0)
	receiver.getsAt(math.Pi, timeOrder)
	receiver.getsAt(math.Pi, timeOrder)
	receiver.gets("timeAdvanceGrant", math.Pi)
	receiver.must("nextMessageRequestAvailable", 10.0)
	receiver.getsAt(7, timeOrder)
	receiver.gets("timeAdvanceGrant", 7.0)
	receiver.must("nextMessageRequest", 10.0)
	sender.resign()
	receiver.gets("timeAdvanceGrant", 10.0)
}

func TestResigningWhileAdvancing(t *testing.T) {
	_, receiver, _ := timedPair(newWorld(t), 1)
	receiver.send(newMessage(pb.Calls[:], "timeAdvanceRequest", 5.0))
	receiver.resign()
	if err := receiver.client.Sync(receiver.ctx); err != nil {
		t.Errorf("the request for time was not answered: %v", err)
	}
}

func TestLookahead(t *testing.T) {
	sender, receiver, horn := timedPair(newWorld(t), 5)
	sender.must("modifyLookahead", 0.0)
	sender.advance(2)
	sender.returns(3.0, "queryLookahead")
	sender.refuses("InvalidLogicalTime", "sendInteractionWithTime", horn, nil, "", 4.0)
	sender.must("timeAdvanceRequestAvailable", 6.0)
	sender.gets("timeAdvanceGrant", 6.0)
	sender.returns(0.0, "queryLookahead")
	sender.sendAt(horn, 6)
	receiver.must("timeAdvanceRequest", 6.0)
	sender.advance(6)
	receiver.getsAt(6, timeOrder)
	receiver.gets("timeAdvanceGrant", 6.0)
	sender.refuses("InvalidLogicalTime", "sendInteractionWithTime", horn, nil, "", 6.0)
}

func TestRetraction(t *testing.T) {
	sender, receiver, horn := timedPair(newWorld(t), 1)
	soon, queued, flushed := sender.sendAt(horn, 1), sender.sendAt(horn, 5), sender.sendAt(horn, 6)
	sender.refuses("InvalidMessageRetractionHandle", "retract")
	sender.refuses("MessageCanNoLongerBeRetracted", "retract", soon)
	sender.must("retract", queued)
	sender.refuses("MessageCanNoLongerBeRetracted", "retract", queued)
	receiver.must("timeAdvanceRequestAvailable", 1.0)
	receiver.getsAt(1, timeOrder)
	receiver.gets("timeAdvanceGrant")
	receiver.must("flushQueueRequest", 4.0)
	receiver.getsAt(6, timeOrder)
	receiver.gets("flushQueueGrant", 1.0, 4.0)
	sender.must("retract", flushed)
	receiver.gets("requestRetraction", flushed)
}

func TestTimedObjects(t *testing.T) {
	sender, receiver, _ := timedPair(newWorld(t), 1)
	receiver.follow("Car", "speed", "noise")
	car := sender.car()
	receiver.gets("discoverObjectInstance")
	sender.must("retract", result[*pb.MessageRetractionReturn](sender, "deleteObjectInstanceWithTime", car, "", 2.0).GetMessageRetractionHandle())
	sender.must("updateAttributeValuesWithTime", car, sender.values("speed=1", "noise=2"), "", 3.0)
	sender.must("deleteObjectInstanceWithTime", car, "tag", 4.0)
	sender.advance(4)
	receiver.must("timeAdvanceRequest", 4.0)
	receiver.gets("reflectAttributeValuesWithTime", car, receiver.values("noise=2"), nil, nil, nil, nil, 3.0, receiveOrder, receiveOrder)
	receiver.gets("reflectAttributeValuesWithTime", car, receiver.values("speed=1"), nil, nil, nil, nil, 3.0, timeOrder, timeOrder)
	receiver.gets("removeObjectInstanceWithTime", car, "tag", sender.handle, 4.0, timeOrder, timeOrder)
	receiver.gets("timeAdvanceGrant", 4.0)
}

func TestADeletionHasTheOrderOfThePrivilege(t *testing.T) {
	a := newWorld(t).join("a").regulate(1)
	privilege, first := a.attributes(model.PrivilegeToDelete), a.car()
	a.must("changeDefaultAttributeOrderType", a.class("Car"), privilege, receiveOrder)
	for car, inTimeOrder := range map[*pb.ObjectInstanceHandle]bool{first: true, a.car(): false} {
		if got := result[*pb.MessageRetractionReturn](a, "deleteObjectInstanceWithTime", car, "", 2.0); got.GetRetractionHandleIsValid() != inTimeOrder {
			t.Errorf("got %v, want it valid: %t", got, inTimeOrder)
		}
	}
}

func TestAnObjectWhoseRemovalIsHeldIsStillAnothers(t *testing.T) {
	sender, receiver, _ := timedPair(newWorld(t), 1)
	receiver.follow("Car", "speed")
	car := sender.car()
	receiver.gets("discoverObjectInstance")
	sender.must("deleteObjectInstance", car)
	receiver.quiet()
	receiver.refuses("DeletePrivilegeNotHeld", "deleteObjectInstance", car)
}

func TestReceiveOrder(t *testing.T) {
	sender, receiver, horn := timedPair(newWorld(t), 1)
	receiver.refuses("AsynchronousDeliveryAlreadyDisabled", "disableAsynchronousDelivery")
	sender.must("changeInteractionOrderType", horn, receiveOrder)
	sender.sendAt(horn, 0)
	receiver.quiet()
	receiver.must("enableAsynchronousDelivery")
	receiver.gets("receiveInteractionWithTime", nil, nil, nil, nil, nil, nil, 0.0, receiveOrder, receiveOrder)
	receiver.refuses("AsynchronousDeliveryAlreadyEnabled", "enableAsynchronousDelivery")

	receiver.follow("Car", "speed", "place")
	sender.must("changeDefaultAttributeOrderType", sender.class("Car"), sender.attributes("speed"), receiveOrder)
	car := sender.car()
	receiver.gets("discoverObjectInstance")
	sender.must("changeAttributeOrderType", car, sender.attributes("place"), receiveOrder)
	sender.must("updateAttributeValuesWithTime", car, sender.values("speed=1", "place=2"), "", 9.0)
	receiver.gets("reflectAttributeValuesWithTime", car, receiver.values("speed=1", "place=2"), nil, nil, nil, nil, 9.0, receiveOrder)
	receiver.must("disableAsynchronousDelivery")
}

func TestSharingWithANativeMember(t *testing.T) {
	w := emptyWorld(t)
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	native, err := alsp.Join(w.ctx, alsp.Config{Name: "native", Connect: w.options.Network.URLs, Lookahead: alsp.Second, Model: model.MustParse(trafficXML)})
	check(nil, err)
	defer native.Close()
	check(nil, native.Publish("Car"))
	check(nil, native.SubscribeInteraction("Horn"))
	check(native.Start(w.ctx))
	u := w.connect()
	u.refuses("FederationExecutionAlreadyExists", "createFederationExecution", "Traffic", module(trafficXML))
	u.enter("federate").regulate(1).constrain().follow("Car", "place")
	u.must("publishInteractionClass", u.kind("Horn"))
	u.must("sendInteraction", u.kind("Horn"))
	u.sendAt(u.kind("Horn"), 1.5)
	u.must("timeAdvanceRequest", 2.0)

	var heard []alsp.Time
	listen := func(e *alsp.Event) {
		if e.Type == alsp.Interaction {
			heard = append(heard, e.Time)
		}
	}
	for len(heard) == 0 { // the dispatch comes behind the subscription
		check(nil, native.Poll(w.ctx, patience, listen))
	}
	id, err := native.Register(7, "Car")
	check(nil, err)
	check(nil, native.Update(id, 2*alsp.Second, alsp.Bytes("place", []byte("here"))))
	check(native.Advance(w.ctx, 2*alsp.Second, listen))
	u.gets("discoverObjectInstance", nil, u.class("Car"), "native:7")
	u.gets("reflectAttributeValuesWithTime", nil, u.values("place=here"), nil, nil, nil, nil, 2.0, timeOrder, timeOrder)
	u.gets("timeAdvanceGrant", 2.0)
	check(nil, native.Sync(w.ctx, "alone", nil))
	if len(heard) != 2 || heard[1] != 3*alsp.Second/2 {
		t.Errorf("the native member heard interactions at %v", heard)
	}
}

func TestANativeMemberWaitsUntilAnExpectedFederateRegulates(t *testing.T) {
	a := newWorld(t).join("a")
	sim, started := a.joinNative(alsp.Config{Name: "native", Expect: []string{"native", "a"}}), make(chan error, 1)
	go func() {
		_, err := sim.Start(a.ctx)
		started <- err
	}()
	a.awaitMissing("a")
	a.constrain().must("enableTimeRegulation", 1.0)
	a.gets("timeRegulationEnabled", 0.0)
	sim.ok(<-started)
}

// awaitMissing waits until native members that have said start expect just that one.
func (w *world) awaitMissing(name string) {
	inspector := w.inspect()
	defer inspector.Close()
	for held := false; !held; {
		status, err := inspector.Status(w.ctx)
		if err != nil {
			w.t.Fatal(err)
		}
		held = slices.Equal(status.Missing, []string{name})
	}
}
