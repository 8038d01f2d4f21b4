package hla

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/simtime"
)

// mostHeld limits the bytes of receive-order messages that wait for a constrained federate to ask for time.
const mostHeld = 256 << 20

type inbox struct {
	held      []heldMessage
	heldBytes int

	// The rest is scratch space, so that a callback allocates nothing.
	arrival
	attributes []*pb.AttributeHandleValue
	parameters []*pb.ParameterHandleValue

	object           pb.ObjectInstanceHandle
	kind             pb.InteractionClassHandle
	stamp            pb.LogicalTime
	retractable      pb.MessageRetractionHandle
	attributeMap     pb.AttributeHandleValueMap
	parameterMap     pb.ParameterHandleValueMap
	reflect          pb.ReflectAttributeValues
	reflectTimed     pb.ReflectAttributeValuesWithTime
	interaction      pb.ReceiveInteraction
	interactionTimed pb.ReceiveInteractionWithTime
}

type heldMessage struct {
	event  *acm.Event
	extras acm.Extras
}

// arrival is the message that is being delivered.
type arrival struct {
	annex
	from           *peer
	sent, received pb.OrderType
}

// deliver handles one of the core's deliveries.
func (f *federate) deliver(e *acm.Event, x *acm.Extras) {
	switch e.Type {
	case acm.Create:
		if f.create(e); len(e.Values) > 0 {
			f.offer(e, x)
		}
	case acm.Update, acm.Delete, acm.Interaction:
		f.offer(e, x)
	case acm.Signal:
		f.hear(f.peerNamed(e.From), x.Annex)
	case acm.Retracted:
		f.onRetracted(federateHandle(e.From) + handle(x.Retraction))
	case acm.Lost:
		f.tellLoss(f.peerNamed(e.From)) // ahead of the grant that the loss makes possible
		f.onLockEvent(e)
	case acm.Granted, acm.Denied, acm.Wanted, acm.Vacated, acm.Taken, acm.Surveyed, acm.Resigned:
		f.onLockEvent(e)
	}
}

func (f *federate) create(e *acm.Event) {
	o := &instance{id: e.Object, name: f.core.NameOf(e.Object), class: f.classes[e.Class.Index]}
	o.handle = f.peerNamed(e.Object.Origin).handle + handle(e.Object.Number)
	f.addInstance(o)
	f.discover(o)
}

// discover shows an object as the nearest class that has a subscribed attribute in reach, if there is one.
func (f *federate) discover(o *instance) {
	for c := o.class; c != nil && o.known == nil; c = c.parent {
		if slices.ContainsFunc(c.attributes, func(a *attribute) bool { return a.plain.on || a.regional.on && f.inRegions(o, a) }) {
			o.known = c
		}
	}
	if o.known == nil {
		return
	}
	o.known.tally[objectsDiscovered]++
	f.push(&pb.DiscoverObjectInstance{ObjectInstance: o.wire(), ObjectClass: &pb.ObjectClassHandle{Data: o.known.data},
		ObjectInstanceName: o.String(), ProducingFederate: f.peerNamed(o.id.Origin).wire})
	f.adviseOn(o)
	f.tellKnownClass(o)
	f.passOffersOn(o)
	f.tellReach(o)
	f.watchManaged(o)
	if f.switches.on(autoProvide) {
		f.broadcast(provideSignal(o.handle, those(o.known.attributes, (*attribute).subscribed), nil))
	}
}

// offer passes a message on, or holds it if it is in receive order and the federate takes none now.
func (f *federate) offer(e *acm.Event, x *acm.Extras) {
	// HLA reflects what is updated. Native members leave it to their ACM to answer for them.
	if e.Type != acm.Delete && x.Recalled && f.peerNamed(e.From).federate {
		return
	}
	if e.Time != simtime.Untimed || !f.withholds() {
		f.pass(e, x)
		return
	}
	in := &f.inbox
	held := heldMessage{e.Clone(), *x}
	held.extras.Annex = bytes.Clone(x.Annex)
	in.held, in.heldBytes = append(in.held, held), in.heldBytes+256+len(x.Annex)
	for i := range e.Values {
		in.heldBytes += 64 + len(e.Values[i].Data)
	}
	if in.heldBytes > mostHeld {
		f.core.Fail(fmt.Errorf("%w: %d MiB of messages wait for it to advance time or enable asynchronous delivery", fedpro.ErrTooSlow, mostHeld>>20))
	}
}

func (f *federate) withholds() bool {
	return f.time.constrained && !f.time.asynchronous && !f.time.advancing() || f.suspended()
}

// releaseHeld passes the held messages on, if the federate takes them now.
func (f *federate) releaseHeld() {
	if in := &f.inbox; len(in.held) > 0 && !f.withholds() {
		held := in.held
		in.held, in.heldBytes = nil, 0
		for i := range held {
			f.pass(held[i].event, &held[i].extras)
		}
	}
}

func (f *federate) pass(e *acm.Event, x *acm.Extras) {
	in := &f.inbox
	in.read(x.Annex)
	in.from, in.sent, in.received = f.peerNamed(e.From), pb.OrderType_RECEIVE, pb.OrderType_RECEIVE
	if x.Stamp != simtime.Untimed && (e.Type != acm.Delete || e.Reason == "deleted") {
		if in.sent = pb.OrderType_TIMESTAMP; in.time == untimed {
			in.time = f.clock.logical(x.Stamp)
		}
		// What was stamped before a late joiner's time is not in order for it.
		if f.time.constrained && (e.Time == x.Stamp && in.time >= f.time.now || f.time.flushing()) {
			in.received = pb.OrderType_TIMESTAMP
		}
	}
	in.stamp.Data = in.time.append(in.stamp.Data[:0])
	var retraction *pb.MessageRetractionHandle
	if x.Retraction != 0 {
		retraction = &in.retractable
		retraction.Data = (in.from.handle + handle(x.Retraction)).append(retraction.Data[:0])
	}
	var callback pb.Message
	switch e.Type {
	case acm.Interaction:
		callback = f.receive(e, retraction)
	case acm.Delete:
		callback = f.remove(e, retraction)
	default:
		callback = f.reflect(e, retraction)
	}
	if callback == nil {
		return
	}
	if f.push(callback); in.received == pb.OrderType_TIMESTAMP {
		f.time.latest = max(f.time.latest, in.time)
	}
	if retraction != nil && e.Time == simtime.Untimed {
		f.noteEarly(handleOf(retraction), x.Stamp)
	}
}

func (f *federate) instanceOf(e *acm.Event) *instance {
	if from := f.inbox.from; e.Object.Origin == from.name {
		return f.byHandle.Get(from.handle + handle(e.Object.Number))
	}
	return f.byHandle.Get(objectHandle(e.Object))
}

func (f *federate) reflect(e *acm.Event, retraction *pb.MessageRetractionHandle) pb.Message {
	in, o := &f.inbox, f.instanceOf(e)
	if o == nil {
		return nil
	}
	if o.known == nil {
		if f.discover(o); o.known == nil {
			return nil
		}
	}
	count := 0
	for i := range e.Values {
		a := o.class.attributes[e.Values[i].Slot]
		if o.known != o.class {
			a = o.known.find(a.handle, a.slot)
		}
		if a == nil || !f.takes(o, a) {
			continue
		}
		if count == len(in.attributes) {
			in.attributes = append(in.attributes, new(pb.AttributeHandleValue))
		}
		in.attributes[count].AttributeHandle, in.attributes[count].Value = a.wire, e.Values[i].Data
		if f.backlog.bytes += len(e.Values[i].Data); a.slot == 0 {
			in.attributes[count].Value = nil
		}
		count++
	}
	if count == 0 {
		return nil
	}
	o.countReflection(in.transport)
	in.object.Data, in.attributeMap.AttributeHandleValue = o.handle.append(in.object.Data[:0]), in.attributes[:count]
	if in.time == untimed {
		r := &in.reflect
		r.ObjectInstance, r.AttributeValues, r.UserSuppliedTag, r.OptionalSentRegions = &in.object, &in.attributeMap, in.tag, f.conveyed(in.regions)
		r.TransportationType, r.ProducingFederate = transportHandles[in.transport], in.from.wire
		return r
	}
	r := &in.reflectTimed
	r.ObjectInstance, r.AttributeValues, r.UserSuppliedTag, r.OptionalSentRegions = &in.object, &in.attributeMap, in.tag, f.conveyed(in.regions)
	r.TransportationType, r.ProducingFederate = transportHandles[in.transport], in.from.wire
	r.Time, r.SentOrderType, r.ReceivedOrderType, r.OptionalRetraction = &in.stamp, in.sent, in.received, retraction
	return r
}

// takes reports whether the update that is being delivered is to show an attribute.
func (f *federate) takes(o *instance, a *attribute) bool {
	in := &f.inbox
	if !a.plain.on && (!a.regional.on || !f.overlaps(&a.declaration, in.regions)) {
		return false
	}
	if in.transport == reliable {
		return true
	}
	hertz := f.rateOf(a)
	if hertz == 0 {
		return true
	}
	o.reflected = fit(o.reflected, len(o.known.attributes))
	now := time.Now()
	due := now.Sub(o.reflected[a.slot]).Seconds()*hertz >= 1
	if due {
		o.reflected[a.slot] = now
	}
	return due
}

func (f *federate) remove(e *acm.Event, retraction *pb.MessageRetractionHandle) pb.Message {
	in, o := &f.inbox, f.instanceOf(e)
	if o == nil {
		return nil
	}
	if f.removeInstance(o); o.known == nil {
		return nil
	}
	if o.known.tally[objectsRemoved]++; in.time == untimed {
		return &pb.RemoveObjectInstance{ObjectInstance: o.wire(), UserSuppliedTag: in.tag, ProducingFederate: in.from.wire}
	}
	return &pb.RemoveObjectInstanceWithTime{ObjectInstance: o.wire(), UserSuppliedTag: in.tag, ProducingFederate: in.from.wire,
		Time: &in.stamp, SentOrderType: in.sent, ReceivedOrderType: in.received, OptionalRetraction: retraction}
}

// receivedAs returns the class that the interaction being delivered is to be shown as, or nil.
func (f *federate) receivedAs(kind *class) *class {
	in := &f.inbox
	for c := kind; c != nil; c = c.parent {
		if in.target == 0 && (c.plain.on || c.regional.on && f.overlaps(&c.declaration, in.regions)) {
			return c
		}
		if o := f.byHandle.Get(in.target); in.target != 0 && o != nil && o.known != nil && !f.evolved {
			if d := o.known.directedAt(c); d.subscribed && (d.universally || len(f.owned(o)) > 0) {
				return c
			}
		}
	}
	return nil
}

func (f *federate) receive(e *acm.Event, retraction *pb.MessageRetractionHandle) pb.Message {
	in, sent := &f.inbox, f.kinds[e.Class.Index]
	kind := f.receivedAs(sent)
	if kind == nil {
		return nil
	}
	count := 0
	for i := range e.Values {
		p := sent.attributes[e.Values[i].Slot]
		if kind != sent && kind.find(p.handle, p.slot) == nil {
			continue
		}
		if count == len(in.parameters) {
			in.parameters = append(in.parameters, &pb.ParameterHandleValue{ParameterHandle: new(pb.ParameterHandle)})
		}
		in.parameters[count].ParameterHandle.Data, in.parameters[count].Value = p.wire.Data, f.toEdition(sent, p, e.Values[i].Data)
		f.backlog.bytes += len(e.Values[i].Data)
		count++
	}
	kind.countInteraction(received, &in.annex)
	in.kind.Data, in.parameterMap.ParameterHandleValue = kind.data, in.parameters[:count]
	how := transportHandles[in.transport]
	switch {
	case in.target != 0 && in.time == untimed:
		return &pb.ReceiveDirectedInteraction{InteractionClass: &in.kind, ObjectInstance: f.byHandle.Get(in.target).wire(),
			ParameterValues: &in.parameterMap, UserSuppliedTag: in.tag, TransportationType: how, ProducingFederate: in.from.wire}
	case in.target != 0:
		return &pb.ReceiveDirectedInteractionWithTime{InteractionClass: &in.kind, ObjectInstance: f.byHandle.Get(in.target).wire(),
			ParameterValues: &in.parameterMap, UserSuppliedTag: in.tag, TransportationType: how, ProducingFederate: in.from.wire,
			Time: &in.stamp, SentOrderType: in.sent, ReceivedOrderType: in.received, OptionalRetraction: retraction}
	case in.time == untimed:
		r := &in.interaction
		r.InteractionClass, r.ParameterValues, r.UserSuppliedTag, r.OptionalSentRegions = &in.kind, &in.parameterMap, in.tag, f.conveyed(in.regions)
		r.TransportationType, r.ProducingFederate = how, in.from.wire
		return r
	}
	r := &in.interactionTimed
	r.InteractionClass, r.ParameterValues, r.UserSuppliedTag, r.OptionalSentRegions = &in.kind, &in.parameterMap, in.tag, f.conveyed(in.regions)
	r.TransportationType, r.ProducingFederate = how, in.from.wire
	r.Time, r.SentOrderType, r.ReceivedOrderType, r.OptionalRetraction = &in.stamp, in.sent, in.received, retraction
	return r
}
