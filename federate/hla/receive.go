package hla

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/model"
)

type inbox struct {
	ties      []arrival // events of one time, held until there can be no more of them
	event     alsp.Event
	values    []alsp.Field
	copies    []byte // of stored values, which the handler's own updates could change under it
	delivered bool   // an event has been handed over in this wait
}

// The callbacks that carry messages each come with and without a time.
type (
	message interface {
		pb.Message
		GetProducingFederate() *pb.FederateHandle
		GetUserSuppliedTag() []byte
	}
	stamped interface {
		message
		GetTime() *pb.LogicalTime
		GetReceivedOrderType() pb.OrderType
	}
)

type arrival struct {
	message
	at   alsp.Time
	from string
}

// await handles callbacks until done is true.
func (l *Link) await(done func() bool) error {
	for !done() {
		if err := l.handleNext(); err != nil {
			return err
		}
	}
	return nil
}

func (l *Link) handleNext() error {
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

func (l *Link) callback() (pb.Message, error) {
	for {
		if m, err := l.client.Callback(l.ctx); err == nil || except(err, objectGone) != nil {
			return m, err
		}
	}
}

func (l *Link) handle(callback pb.Message) error {
	if !l.started {
		if _, ok := callback.(message); ok {
			l.early = append(l.early, callback)
			return nil
		}
	}
	switch m := callback.(type) {
	case *pb.ReflectAttributeValues:
		l.receiveDispatch(m)
	case *pb.ReflectAttributeValuesWithTime:
		l.receiveStamped(m)
	case *pb.ReceiveInteraction:
		l.receiveDispatch(m)
	case *pb.ReceiveInteractionWithTime:
		l.receiveStamped(m)
	case *pb.RemoveObjectInstance:
		l.receiveDispatch(m)
	case *pb.RemoveObjectInstanceWithTime:
		l.receiveStamped(m)
	case *pb.TimeAdvanceGrant:
		l.grant(m.Time)
		fedpro.Recycle(m)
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

func (l *Link) handleFederation(callback pb.Message) error {
	switch m := callback.(type) {
	case *pb.AnnounceSynchronizationPoint:
		return l.announcedPoint(m.SynchronizationPointLabel)
	case *pb.FederationSynchronized:
		l.point(m.SynchronizationPointLabel).pass()
	case *pb.SynchronizationPointRegistrationFailed:
		if m.Reason == pb.SynchronizationPointFailureReason_SYNCHRONIZATION_SET_MEMBER_NOT_JOINED {
			return fmt.Errorf("one of the expected members %q left before the start", l.config.Expect)
		}
	case *pb.InitiateFederateSave, *pb.InitiateFederateSaveWithTime:
		return l.declineSave()
	case *pb.InitiateFederateRestore:
		return l.client.Send(l.ctx, &pb.FederateRestoreNotCompleteRequest{})
	case *pb.ConnectionLost:
		return fmt.Errorf("%w: %s", alsp.ErrDropped, m.FaultDescription)
	case *pb.FederateResigned:
		return fmt.Errorf("%w: %s", alsp.ErrDropped, m.ReasonForResignDescription)
	}
	return nil
}

// declineSave fails another federate's save, which would otherwise wait for us for good. Until the RTI has
// given the save up, it refuses most calls.
func (l *Link) declineSave() error {
	l.config.Logger.Warn("the federation's save fails, because the HLA link does not save", "member", l.config.Name)
	err := cmp.Or(l.client.Send(l.ctx, &pb.FederateSaveBegunRequest{}), l.client.Send(l.ctx, &pb.FederateSaveNotCompleteRequest{}))
	for err == nil {
		var m pb.Message
		m, err = l.callback()
		if _, over := m.(*pb.FederationNotSaved); over {
			break
		}
		l.stash = append(l.stash, m)
	}
	return err
}

func (l *Link) receiveDispatch(m message) {
	l.apply(arrival{m, alsp.Untimed, l.nameOf(m.GetProducingFederate())})
}

func (l *Link) receiveStamped(m stamped) {
	if m.GetReceivedOrderType() != pb.OrderType_TIMESTAMP {
		l.receiveDispatch(m)
		return
	}
	a := arrival{m, l.decode(m.GetTime()), l.nameOf(m.GetProducingFederate())}
	if len(l.ties) > 0 && l.ties[0].at != a.at {
		l.applyTies()
	}
	l.ties = append(l.ties, a)
}

// applyTies orders by sender what HLA leaves in any order.
func (l *Link) applyTies() {
	slices.SortStableFunc(l.ties, func(a, b arrival) int { return cmp.Compare(a.from, b.from) })
	for _, a := range l.ties {
		l.apply(a)
	}
	clear(l.ties)
	l.ties = l.ties[:0]
}

func (l *Link) apply(a arrival) {
	l.event = alsp.Event{Time: a.at, From: a.from}
	switch m := a.message.(type) {
	case *pb.ReflectAttributeValues:
		l.reflect(m.ObjectInstance, m.AttributeValues, m.UserSuppliedTag)
	case *pb.ReflectAttributeValuesWithTime:
		l.reflect(m.ObjectInstance, m.AttributeValues, m.UserSuppliedTag)
	case *pb.ReceiveInteraction:
		l.interacted(m.InteractionClass, m.ParameterValues)
	case *pb.ReceiveInteractionWithTime:
		l.interacted(m.InteractionClass, m.ParameterValues)
	case *pb.RemoveObjectInstance:
		l.removed(m.ObjectInstance, m.UserSuppliedTag)
	case *pb.RemoveObjectInstanceWithTime:
		l.removed(m.ObjectInstance, m.UserSuppliedTag)
	}
	fedpro.Recycle(a.message)
}

func (l *Link) addValue(c *class, slot int, data []byte) {
	if data == nil {
		data = []byte{}
	}
	l.values = append(l.values, alsp.Field{Attribute: c.Attributes[slot], Slot: slot, Data: data})
}

// deliver hands over the values added so far, with the time and sender that l.event has.
func (l *Link) deliver(t alsp.EventType, c *class, id alsp.ObjectID, reason string) {
	e := &l.event
	e.Type, e.Class, e.Object, e.Values, e.Reason = t, c.Class, id, l.values, reason
	l.values, l.delivered = l.values[:0], l.delivered || e.Time != alsp.Untimed
	if l.handler != nil {
		l.handler(e)
	}
}

func (l *Link) interacted(kind *pb.InteractionClassHandle, parameters *pb.ParameterHandleValueMap) {
	c := l.kinds[string(kind.GetData())]
	if c == nil || !l.subscribed.Passes[c.Index] {
		return
	}
	for _, pair := range parameters.GetParameterHandleValue() {
		if slot, ok := c.slots[string(pair.GetParameterHandle().GetData())]; ok {
			l.addValue(c, slot, pair.Value)
		}
	}
	l.deliver(alsp.Interaction, c, alsp.ObjectID{}, "")
}

// discover notes an object, which is shown once values come. One that is not named NAME:NUMBER is another kind
// of federate's: its name is its origin, and its owner may be waiting to be asked for values.
func (l *Link) discover(m *pb.DiscoverObjectInstance) error {
	c := l.classes[string(m.GetObjectClass().GetData())]
	if c == nil {
		return nil
	}
	id, err := model.ParseObjectID(m.ObjectInstanceName)
	foreign := err != nil || id.String() != m.ObjectInstanceName || id.Origin == l.config.Name
	if foreign {
		id = alsp.ObjectID{Origin: m.ObjectInstanceName}
	}
	o := l.add(id, c)
	o.handle.Data = m.GetObjectInstance().GetData()
	if l.byHandle[string(o.handle.Data)] = o; !foreign {
		return nil
	}
	wanted := c.set(beyond(c.Class, l.subscribed.Wants[c.Index], nil))
	return l.send(&pb.RequestInstanceAttributeValueUpdateRequest{ObjectInstance: &o.handle, Attributes: wanted})
}

func (l *Link) reflect(handle *pb.ObjectInstanceHandle, values *pb.AttributeHandleValueMap, tag []byte) {
	o := l.byHandle[string(handle.GetData())]
	if o == nil || l.subscribed.Wants[o.class.Index] == nil {
		return
	}
	want, repeated := l.subscribed.Wants[o.class.Index], string(tag) == repeatedTag
	for _, pair := range values.GetAttributeHandleValue() {
		slot, ok := o.class.slots[string(pair.GetAttributeHandle().GetData())]
		stale := repeated && o.Slots[slot].Known && bytes.Equal(o.Value(slot), pair.Value)
		if ok && slot > 0 && want.Has(slot) && !o.owns(slot) && !stale {
			l.addValue(o.class, slot, pair.Value)
		}
	}
	keep(o, l.values)
	o.Set(0, 0, nil)
	l.decide(o, want)
}

// decide makes the create, update or delete that an object's values call for.
func (l *Link) decide(o *object, want *interest.Want) {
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

// reconsider goes over the objects whose subscription has changed, and forgets the values that would go stale.
func (l *Link) reconsider(before *interest.Table) error {
	for _, o := range l.inOrder() {
		want := l.subscribed.Wants[o.class.Index]
		if want == before.Wants[o.class.Index] || l.byID[o.id] != o {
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
	return nil
}

func (l *Link) removed(handle *pb.ObjectInstanceHandle, tag []byte) {
	o := l.byHandle[string(handle.GetData())]
	if o == nil {
		return
	}
	l.remove(o)
	if o.Shown && string(tag) == resignedTag {
		l.deliver(alsp.Delete, o.class, o.id, "resigned")
	} else if o.Shown {
		l.deliver(alsp.Delete, o.class, o.id, "deleted")
	}
}
