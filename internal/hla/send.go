package hla

import (
	"bytes"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// outbox is scratch space, so that sending allocates nothing.
type outbox struct {
	parts  []part
	values []acm.Value
	annex  wire.Buffer

	retraction pb.MessageRetractionReturn
	updated    pb.UpdateAttributeValuesWithTimeResponse
	interacted pb.SendInteractionWithTimeResponse
}

// part is one attribute of an update. Those that are sent alike share a message.
type part struct {
	attribute *attribute
	value     []byte
	delivery
	regions []byte
	sent    bool
}

// message is a call that sends, on its way to the core.
type message struct {
	annex
	given   logical      // the federate's time stamp, or untimed
	stamp   simtime.Time // the core's, once a part is known to go in time order
	ordered bool
}

func init() {
	do(running, func(f *federate, r *pb.UpdateAttributeValuesRequest) error {
		return f.update(r.GetObjectInstance(), r.GetAttributeValues(), &message{tag: r.GetUserSuppliedTag(), given: untimed})
	})
	answer(running, func(f *federate, r *pb.UpdateAttributeValuesWithTimeRequest) (pb.Message, error) {
		m, err := f.timed(r.GetTime(), r.GetUserSuppliedTag())
		if err == nil {
			err = f.update(r.GetObjectInstance(), r.GetAttributeValues(), &m)
		}
		f.outbox.updated.Result = f.retractionOf(&m, err)
		return &f.outbox.updated, err
	})
	do(running, func(f *federate, r *pb.SendInteractionRequest) error {
		return f.interact(r.GetInteractionClass(), r.GetParameterValues(), &message{tag: r.GetUserSuppliedTag(), given: untimed})
	})
	answer(running, func(f *federate, r *pb.SendInteractionWithTimeRequest) (pb.Message, error) {
		m, err := f.timed(r.GetTime(), r.GetUserSuppliedTag())
		if err == nil {
			err = f.interact(r.GetInteractionClass(), r.GetParameterValues(), &m)
		}
		f.outbox.interacted.Result = f.retractionOf(&m, err)
		return &f.outbox.interacted, err
	})
	do(running, func(f *federate, r *pb.SendDirectedInteractionRequest) error {
		m := message{tag: r.GetUserSuppliedTag(), given: untimed}
		return f.direct(r.GetInteractionClass(), r.GetObjectInstance(), r.GetParameterValues(), &m)
	})
	answer(running, func(f *federate, r *pb.SendDirectedInteractionWithTimeRequest) (pb.Message, error) {
		m, err := f.timed(r.GetTime(), r.GetUserSuppliedTag())
		if err == nil {
			err = f.direct(r.GetInteractionClass(), r.GetObjectInstance(), r.GetParameterValues(), &m)
		}
		return &pb.SendDirectedInteractionWithTimeResponse{Result: f.retractionOf(&m, err)}, err
	})
	do(running, func(f *federate, r *pb.DeleteObjectInstanceRequest) error {
		return f.delete(r.GetObjectInstance(), &message{tag: r.GetUserSuppliedTag(), given: untimed})
	})
	answer(running, func(f *federate, r *pb.DeleteObjectInstanceWithTimeRequest) (pb.Message, error) {
		m, err := f.timed(r.GetTime(), r.GetUserSuppliedTag())
		if err == nil {
			err = f.delete(r.GetObjectInstance(), &m)
		}
		return &pb.DeleteObjectInstanceWithTimeResponse{Result: f.retractionOf(&m, err)}, err
	})
}

// timed begins a message that has a time stamp.
func (f *federate) timed(t *pb.LogicalTime, tag []byte) (message, error) {
	given, err := f.clock.time(t)
	return message{tag: tag, given: given}, err
}

// retractionOf ends a message that has a time stamp. The result is valid until the next.
func (f *federate) retractionOf(m *message, err error) *pb.MessageRetractionReturn {
	r := &f.outbox.retraction
	if r.RetractionHandleIsValid = m.ordered && err == nil; r.RetractionHandleIsValid {
		f.noteSent(m.stamp)
	}
	if r.MessageRetractionHandle == nil { // the Java client reads it even when it is not valid
		r.MessageRetractionHandle = new(pb.MessageRetractionHandle)
	}
	h := f.self.handle + handle(f.time.retractions.count)
	r.MessageRetractionHandle.Data = h.append(r.MessageRetractionHandle.Data[:0])
	return r
}

func (f *federate) inTimeOrder(m *message, d delivery) bool {
	return m.given != untimed && d.order == pb.OrderType_TIMESTAMP && f.time.regulating
}

// checkStamp refuses a stamp that is too early both as the federate counts and as the core does.
func (f *federate) checkStamp(m *message, d delivery) error {
	if m.ordered || !f.inTimeOrder(m, d) {
		return nil
	}
	native, floor := f.clock.native(m.given), f.core.Earliest()
	if m.given < f.earliest() && (native < floor || f.time.advancing()) {
		return throw("InvalidLogicalTime", "%s is before %s, the earliest time that the federate's time and lookahead allow",
			f.clock.text(m.given), f.clock.text(f.earliest()))
	}
	if m.stamp, m.ordered = max(native, floor), true; m.stamp == simtime.End {
		return throw("InvalidLogicalTime", "%s is too late for a message: the limit is about 292 years", f.clock.text(m.given))
	}
	return nil
}

// annotate prepares the core for one piece of a message, and returns its stamp.
func (f *federate) annotate(m *message, d delivery) simtime.Time {
	at, retraction := simtime.Untimed, uint64(0)
	if m.time, m.transport = m.given, d.transport; f.inTimeOrder(m, d) {
		if at, retraction = m.stamp, f.time.retractions.count+1; f.clock.logical(at) == m.given {
			m.time = untimed
		}
	}
	f.outbox.annex = m.append(f.outbox.annex[:0])
	f.core.Annotate(f.outbox.annex, retraction)
	return at
}

// deliveryOf returns how the federate sends an attribute of an object's known class.
func (o *instance) deliveryOf(a *attribute) delivery {
	if a.slot < len(o.deliveries) {
		return o.deliveries[a.slot]
	}
	return a.delivery
}

func (f *federate) update(h *pb.ObjectInstanceHandle, values *pb.AttributeHandleValueMap, m *message) error {
	o, err := f.instance(h)
	if err != nil {
		return err
	}
	parts, guess := f.outbox.parts[:0], 1
	for _, v := range values.GetAttributeHandleValue() {
		a := o.known.find(handleOf(v.GetAttributeHandle()), guess)
		if a == nil {
			return o.known.errNoAttribute(handleOf(v.GetAttributeHandle()))
		}
		if guess = a.slot + 1; !f.owns(o, a) {
			return f.mustOwn(o, a)
		}
		p := part{attribute: a, value: v.GetValue(), delivery: o.deliveryOf(a), regions: o.updateRegions(a)}
		if err = f.checkStamp(m, p.delivery); err != nil {
			return err
		}
		if a.slot == 0 { // the privilege to delete has no value, and the core keeps the name in its place
			p.value = []byte(o.name)
		}
		parts = append(parts, p)
	}
	f.outbox.parts = parts
	for i := 0; i < len(parts) && err == nil; i++ {
		if !parts[i].sent {
			err = f.sendAlike(o, m, parts[i:])
		}
	}
	return err
}

// sendAlike sends the first part, and those that go with it.
func (f *federate) sendAlike(o *instance, m *message, parts []part) error {
	first, values := &parts[0], f.outbox.values[:0]
	for i := range parts {
		p := &parts[i]
		if p.transport == first.transport && (p.order == first.order || !m.ordered) && bytes.Equal(p.regions, first.regions) {
			p.sent, values = true, append(values, acm.Opaque(p.attribute.name, p.value))
		}
	}
	f.outbox.values, m.regions = values, first.regions
	o.countUpdate(first.transport)
	return f.core.Update(o.id, f.annotate(m, first.delivery), values)
}

func (f *federate) publishedKind(h *pb.InteractionClassHandle) (*class, error) {
	kind, err := f.kind(h)
	if err == nil && !kind.published {
		err = throw("InteractionClassNotPublished", "%s is not published: call publishInteractionClass first", kind.QualifiedName())
	}
	return kind, err
}

func (f *federate) interact(h *pb.InteractionClassHandle, values *pb.ParameterHandleValueMap, m *message) error {
	kind, err := f.publishedKind(h)
	if err != nil {
		return err
	}
	return f.sendInteraction(kind, values, m)
}

func (f *federate) direct(h *pb.InteractionClassHandle, target *pb.ObjectInstanceHandle, values *pb.ParameterHandleValueMap, m *message) error {
	kind, err := f.kind(h)
	if err != nil {
		return err
	}
	o, err := f.instance(target)
	if err != nil {
		return err
	}
	if !o.known.directedAt(kind).published {
		return throw("InteractionClassNotPublished", "%s is not published for %s: call publishObjectClassDirectedInteractions first",
			kind.QualifiedName(), o.known.QualifiedName())
	}
	m.target = o.handle
	return f.sendInteraction(kind, values, m)
}

func (f *federate) sendInteraction(kind *class, parameters *pb.ParameterHandleValueMap, m *message) error {
	values, guess := f.outbox.values[:0], 0
	for _, v := range parameters.GetParameterHandleValue() {
		p := kind.find(handleOf(v.GetParameterHandle()), guess)
		if p == nil {
			return kind.errNoParameter(handleOf(v.GetParameterHandle()))
		}
		v.Value = f.fromEdition(kind, p, v.GetValue())
		values, guess = append(values, acm.Opaque(p.name, v.GetValue())), p.slot+1
	}
	if err := f.checkStamp(m, kind.delivery); err != nil {
		return err
	}
	f.outbox.values = values
	m.transport = kind.transport
	kind.countInteraction(sent, &m.annex)
	f.manage(kind, parameters)
	return f.core.Interact(kind.Name, f.annotate(m, kind.delivery), values)
}

func (c *class) errNoParameter(h handle) error {
	return throw("InteractionParameterNotDefined", "%s has no parameter with the handle %v: use one from getParameterHandle", c.QualifiedName(), h)
}

func (f *federate) delete(h *pb.ObjectInstanceHandle, m *message) error {
	o, err := f.instance(h)
	if err != nil {
		return err
	}
	privilege := o.known.attributes[0]
	if !f.owns(o, privilege) {
		return throw("DeletePrivilegeNotHeld", "%s does not own %v of %v: acquire it first", f.name, privilege, o)
	}
	d := delivery{order: o.deliveryOf(privilege).order}
	if err = f.checkStamp(m, d); err == nil {
		err = f.core.Delete(o.id, f.annotate(m, d))
	}
	if err != nil {
		return err
	}
	o.class.tally[objectsDeleted]++
	if f.removeInstance(o); m.ordered {
		f.time.retractions.deleted[f.time.retractions.count+1] = o
	}
	return nil
}
