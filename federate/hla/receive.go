package hla

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/model"
)

type inbox struct {
	arrivals
	event     alsp.Event
	values    []alsp.Field
	copies    []byte // of stored values, which the handler's own updates could change under it
	delivered bool   // an event has been handed over in this wait
}

// await handles callbacks until done is true.
func (l *link) await(done func() bool) error {
	for !done() {
		if err := l.handleNext(); err != nil {
			return err
		}
	}
	return nil
}

func (l *link) handleNext() error {
	if err := l.registerPending(); err != nil {
		return err
	}
	if len(l.stash) > 0 {
		m := l.stash[0]
		l.stash = l.stash[1:]
		return l.handle(m)
	}
	m, err := l.callback()
	if err != nil {
		return err
	}
	return l.handle(m)
}

func (l *link) callback() (pb.Message, error) {
	for {
		if m, err := l.client.Callback(l.ctx); err == nil || except(err, objectGone) != nil {
			return m, err
		}
	}
}

func (l *link) handle(callback pb.Message) error {
	if m, ok := callback.(*pb.ReceiveInteraction); ok && l.hearLoss(m) {
		return nil
	}
	if !l.started {
		if _, ok := callback.(message); ok {
			l.early = append(l.early, callback)
			return nil
		}
	}
	switch m := callback.(type) {
	case *pb.ReflectAttributeValues:
		l.receive(m, l.reflection(m.ObjectInstance, m.AttributeValues), alsp.Untimed)
	case *pb.ReflectAttributeValuesWithTime:
		l.receive(m, l.reflection(m.ObjectInstance, m.AttributeValues), l.stamp(m.Time, m.ReceivedOrderType))
	case *pb.ReceiveInteraction:
		l.receive(m, l.interaction(m.InteractionClass, m.ParameterValues), alsp.Untimed)
	case *pb.ReceiveInteractionWithTime:
		l.receive(m, l.interaction(m.InteractionClass, m.ParameterValues), l.stamp(m.Time, m.ReceivedOrderType))
	case *pb.RemoveObjectInstance:
		l.receive(m, l.removal(m.ObjectInstance), alsp.Untimed)
	case *pb.RemoveObjectInstanceWithTime:
		l.receive(m, l.removal(m.ObjectInstance), l.stamp(m.Time, m.ReceivedOrderType))
	case *pb.TimeAdvanceGrant:
		l.grant(m.Time)
		pb.Recycle(m)
	case *pb.TimeRegulationEnabled:
		l.grant(m.Time)
	case *pb.TimeConstrainedEnabled:
		l.grant(m.Time)
	case *pb.DiscoverObjectInstance:
		return l.discover(m)
	case *pb.ProvideAttributeValueUpdate:
		return l.provide(m)
	case *pb.AttributeOwnershipAcquisitionNotification:
		return l.answered(m.ObjectInstance, m.SecuredAttributes, alsp.Granted)
	case *pb.AttributeOwnershipUnavailable:
		return l.answered(m.ObjectInstance, m.Attributes, alsp.Denied)
	case *pb.RequestAttributeOwnershipRelease:
		return l.deny(m)
	default:
		return l.handleFederation(callback)
	}
	return nil
}

func (l *link) handleFederation(callback pb.Message) error {
	switch m := callback.(type) {
	case *pb.AnnounceSynchronizationPoint:
		return l.announcedPoint(m.SynchronizationPointLabel)
	case *pb.FederationSynchronized:
		l.point(m.SynchronizationPointLabel).pass()
	case *pb.SynchronizationPointRegistrationFailed:
		if m.Reason == pb.SynchronizationPointFailureReason_SYNCHRONIZATION_SET_MEMBER_NOT_JOINED && !l.started {
			return errLeft
		}
	case *pb.InitiateFederateSave:
		return l.save(m.Label)
	case *pb.InitiateFederateSaveWithTime:
		return l.save(m.Label)
	case *pb.InitiateFederateRestore:
		return l.restore(m)
	case *pb.RequestFederationRestoreFailed:
		return fmt.Errorf("the RTI cannot restore %q: it lacks that save, or the federates that have joined are not those of the save", m.Label)
	case *pb.FederationNotSaved, *pb.FederationNotRestored:
		return l.resend()
	case *pb.ConnectionLost:
		return fmt.Errorf("%w: %s", alsp.ErrDropped, m.FaultDescription)
	case *pb.FederateResigned:
		return fmt.Errorf("%w: %s", alsp.ErrDropped, m.ReasonForResignDescription)
	}
	return nil
}

func (l *link) addValue(c *class, slot int, data []byte) {
	if data == nil {
		data = []byte{}
	}
	l.values = append(l.values, alsp.Field{Attribute: c.Attributes[slot], Slot: slot, Data: data})
}

// deliver hands over the values added so far, with the time and sender that l.event has.
func (l *link) deliver(t alsp.EventType, c *class, id alsp.ObjectID, reason string) {
	e := &l.event
	e.Type, e.Class, e.Object, e.Values, e.Reason = t, c.Class, id, l.values, reason
	l.values, l.delivered = l.values[:0], l.delivered || e.Time != alsp.Untimed
	if l.handler != nil {
		l.handler(e)
	}
}

func (l *link) interacted(a *arrival) {
	if !l.subscribed.Passes[a.class.Index] {
		return
	}
	for _, v := range a.values {
		l.addValue(a.class, v.slot, v.data)
	}
	l.deliver(alsp.Interaction, a.class, alsp.ObjectID{}, "")
}

// discover notes an object, which is shown once values come. One that is not named NAME:NUMBER is another kind
// of federate's: its name is its origin, and its owner may be waiting to be asked for values.
func (l *link) discover(m *pb.DiscoverObjectInstance) error {
	c := l.classes[string(m.GetObjectClass().GetData())]
	if c == nil {
		return nil
	}
	id, err := model.ParseObjectID(m.ObjectInstanceName)
	foreign := err != nil || id.String() != m.ObjectInstanceName || id.Origin == l.config.Name && l.numbers.Has(id.Number)
	if foreign {
		id = alsp.ObjectID{Origin: m.ObjectInstanceName}
	}
	o := l.add(id, c)
	o.handle.Data = m.GetObjectInstance().GetData()
	if l.byHandle.set(o.handle.Data, o); !foreign {
		return nil
	}
	wanted := c.set(beyond(c.Class, l.subscribed.Wants[c.Index], nil))
	return l.send(&pb.RequestInstanceAttributeValueUpdateRequest{ObjectInstance: &o.handle, Attributes: wanted})
}

func (l *link) reflect(a *arrival) {
	o, want := a.object, l.subscribed.Wants[a.class.Index]
	if want == nil {
		return
	}
	for _, v := range a.values {
		stale := a.tagged && o.Slots[v.slot].Known && bytes.Equal(o.Value(v.slot), v.data)
		if v.slot > 0 && want.Has(v.slot) && !o.owns(v.slot) && !stale {
			l.addValue(o.class, v.slot, v.data)
		}
	}
	keep(o, l.values)
	o.Set(0, 0, nil)
	l.decide(o, want)
}

// decide makes the create, update or delete that an object's values call for.
func (l *link) decide(o *object, want *interest.Want) {
	complete := o.Slots[0].Known && want != nil && !slices.ContainsFunc(want.Create, func(slot int) bool { return !o.Slots[slot].Known })
	passes := o.owns(0) || want != nil && (!complete || want.Filter == nil || want.Filter.Match(&o.Object))
	switch {
	case o.Shown && !passes:
		o.Shown, l.values = false, l.values[:0]
		l.deliver(alsp.Delete, o.class, o.id, "filtered")
	case o.Shown && len(l.values) > 0:
		l.deliver(alsp.Update, o.class, o.id, "")
	case !o.Shown && complete && passes:
		o.Shown, l.values, l.copies = true, l.values[:0], l.copies[:0]
		for slot := 1; slot < len(o.Slots); slot++ {
			if start := len(l.copies); o.Slots[slot].Known && want.Has(slot) {
				l.copies = append(l.copies, o.Value(slot)...)
				l.addValue(o.class, slot, slices.Clip(l.copies[start:]))
			}
		}
		l.deliver(alsp.Create, o.class, o.id, "")
	}
	l.values = l.values[:0]
}

// reconsider goes over the objects whose subscription has changed, or with nil over all, and forgets the values that
// would go stale.
func (l *link) reconsider(before *interest.Table) {
	for _, o := range l.byID.All() {
		want := l.subscribed.Wants[o.class.Index]
		if before != nil && want == before.Wants[o.class.Index] || l.byID.Get(o.id) != o {
			continue
		}
		for slot := range o.Slots {
			if !want.Has(slot) && !o.owns(slot) {
				o.Forget(slot)
			}
		}
		l.event = alsp.Event{Time: l.now, From: o.id.Origin}
		l.decide(o, want)
	}
}

func (l *link) removed(a *arrival) {
	o := a.object
	if l.remove(o); o.Shown && a.tagged {
		l.deliver(alsp.Delete, o.class, o.id, "resigned")
	} else if o.Shown {
		l.deliver(alsp.Delete, o.class, o.id, "deleted")
	}
}
