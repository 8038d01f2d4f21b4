package hla

import (
	"cmp"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/refusal"
)

// User tags, which tell other links what HLA has no word for. Any other federate may ignore them.
const (
	repeatedTag = "repeated" // on values that are sent again on request
	resignedTag = "resigned" // on a removal because the owner leaves
)

// outbox holds the requests of the hot paths, which are reused.
type outbox struct {
	fields      []alsp.Field
	attributes  pb.AttributeHandleValueMap
	parameters  pb.ParameterHandleValueMap
	update      pb.UpdateAttributeValuesRequest
	timedUpdate pb.UpdateAttributeValuesWithTimeRequest
	kind        pb.InteractionClassHandle
	dispatch    pb.SendInteractionRequest
	timed       pb.SendInteractionWithTimeRequest
}

type update struct {
	object *object
	at     alsp.Time
	fields []alsp.Field
	tag    []byte
}

func (l *link) publishedClass(name string, interaction bool) (*class, error) {
	found, err := l.find(name, interaction)
	if err != nil {
		return nil, err
	}
	if c := l.classOf[found]; c != nil && c.published != nil {
		return c, nil
	}
	return nil, refusal.New(refusal.NotPublished, "%s does not publish %s", l.config.Name, found.Name)
}

// checkStamp refuses what the RTI would, or would silently send as a dispatch.
func (l *link) checkStamp(at alsp.Time) error {
	switch {
	case !l.started || l.resigned:
		return refusal.New(refusal.State, "%s can send only between Start and Resign", l.config.Name)
	case at == alsp.Untimed:
	case l.config.Observer:
		return refusal.New(refusal.State, "%s is an observer, and sends only dispatches", l.config.Name)
	case at < l.earliest() || at == alsp.End:
		return refusal.New(refusal.TooEarly, "%v is no time to send at: the earliest is %v", at, l.earliest())
	}
	return nil
}

func (l *link) checkOwned(o *object, slot int) error {
	if !o.owns(slot) {
		return refusal.New(refusal.NotOwner, "%s does not own %s of %v", l.config.Name, o.class.Attributes[slot].Name, o.id)
	}
	return nil
}

// subject returns the object of a call.
func (l *link) subject(id alsp.ObjectID, at alsp.Time) (*object, error) {
	if err := l.checkStamp(at); err != nil {
		return nil, err
	}
	return l.known(id)
}

func (l *link) readValues(c *class, values []federate.Value) error {
	l.fields = l.fields[:0]
	for i := range values {
		slot, err := slotOf(c.Class, values[i].Name)
		if err != nil {
			return err
		}
		l.fields = append(l.fields, alsp.Field{Slot: slot, Data: values[i].Data})
	}
	return nil
}

// Update sends values. The first update of an object carries its identifying attribute, to which every link
// subscribes, so that they all hear of the object at that time.
func (l *link) Update(id alsp.ObjectID, at alsp.Time, values []federate.Value) error {
	o, err := l.subject(id, at)
	if err == nil {
		err = l.readValues(o.class, values)
	}
	for i := 0; i < len(l.fields) && err == nil; i++ {
		err = l.checkOwned(o, l.fields[i].Slot)
	}
	if err != nil {
		return err
	}
	if !o.announced && o.owns(0) {
		l.fields = append(l.fields, alsp.Field{})
	}
	if len(l.fields) == 0 {
		return nil
	}
	o.announced, o.Latest.Time = true, max(o.Latest.Time, at)
	keep(o, l.fields)
	if len(l.unregistered) == 0 {
		return l.sendUpdate(&update{object: o, at: at, fields: l.fields})
	}
	l.postponed = append(l.postponed, update{object: o, at: at, fields: (&alsp.Event{Values: l.fields}).Clone().Values})
	return l.limitPending()
}

func keep(o *object, fields []alsp.Field) {
	if o.Blank() {
		size := 0
		for i := range fields {
			size += len(fields[i].Data)
		}
		o.Reserve(size)
	}
	for i := range fields {
		o.Set(fields[i].Slot, 0, fields[i].Data)
	}
}

// resize sets the length of a list, whose elements are kept for the next time.
func resize[T any](list []*T, n int, fresh func() *T) []*T {
	list = slices.Grow(list[:cap(list)], max(0, n-cap(list)))[:n]
	for i := range list {
		if list[i] == nil {
			list[i] = fresh()
		}
	}
	return list
}

func (l *link) sendUpdate(u *update) error {
	pairs := resize(l.attributes.AttributeHandleValue, len(u.fields), func() *pb.AttributeHandleValue {
		return &pb.AttributeHandleValue{AttributeHandle: new(pb.AttributeHandle)}
	})
	for i, pair := range pairs {
		pair.AttributeHandle.Data, pair.Value = u.object.class.members[u.fields[i].Slot], u.fields[i].Data
	}
	l.attributes.AttributeHandleValue = pairs
	if r := &l.update; u.at == alsp.Untimed {
		r.ObjectInstance, r.AttributeValues, r.UserSuppliedTag = &u.object.handle, &l.attributes, u.tag
		return l.send(r)
	}
	r := &l.timedUpdate
	r.ObjectInstance, r.AttributeValues, r.UserSuppliedTag, r.Time = &u.object.handle, &l.attributes, u.tag, l.encode(u.at)
	return l.send(r)
}

// Interact sends an interaction.
func (l *link) Interact(kind string, at alsp.Time, values []federate.Value) error {
	c, err := l.publishedClass(kind, true)
	if err != nil {
		return err
	}
	if err := cmp.Or(l.checkStamp(at), l.registerPending(), l.readValues(c, values)); err != nil {
		return err
	}
	pairs := resize(l.parameters.ParameterHandleValue, len(l.fields), func() *pb.ParameterHandleValue {
		return &pb.ParameterHandleValue{ParameterHandle: new(pb.ParameterHandle)}
	})
	for i, pair := range pairs {
		pair.ParameterHandle.Data, pair.Value = c.members[l.fields[i].Slot], l.fields[i].Data
	}
	l.parameters.ParameterHandleValue, l.kind.Data = pairs, c.handle
	if r := &l.dispatch; at == alsp.Untimed {
		r.InteractionClass, r.ParameterValues = &l.kind, &l.parameters
		return l.send(r)
	}
	r := &l.timed
	r.InteractionClass, r.ParameterValues, r.Time = &l.kind, &l.parameters, l.encode(at)
	return l.send(r)
}

// Delete ends an object.
func (l *link) Delete(id alsp.ObjectID, at alsp.Time) error {
	o, err := l.subject(id, at)
	if err != nil {
		return err
	}
	if err := cmp.Or(l.checkOwned(o, 0), l.registerPending()); err != nil {
		return err
	}
	return l.sendDelete(o, at, nil)
}

func (l *link) sendDelete(o *object, at alsp.Time, tag []byte) error {
	if l.remove(o); at == alsp.Untimed {
		return l.send(&pb.DeleteObjectInstanceRequest{ObjectInstance: &o.handle, UserSuppliedTag: tag})
	}
	return l.send(&pb.DeleteObjectInstanceWithTimeRequest{ObjectInstance: &o.handle, UserSuppliedTag: tag, Time: l.encode(at)})
}

// deleteAll stamps the removals that a resignation would make at once, overtaking our last updates.
func (l *link) deleteAll() error {
	err := l.registerPending()
	for _, o := range l.byID.All() {
		if err == nil && o.owns(0) {
			err = l.sendDelete(o, l.afterUpdates(o), []byte(resignedTag))
		}
	}
	return err
}

// afterUpdates returns a stamp that puts a message behind our updates of an object. A wait for the next event
// has no stamp to offer that is sure to be soon.
func (l *link) afterUpdates(o *object) alsp.Time {
	at := max(o.Latest.Time, l.earliest())
	if o.Latest.Time == alsp.Untimed || at == alsp.End || l.advancing && l.byEvent && at > o.Latest.Time {
		return alsp.Untimed
	}
	return at
}

// provide answers a request for values with those last sent.
func (l *link) provide(m *pb.ProvideAttributeValueUpdate) error {
	o := l.byHandle.get(m.GetObjectInstance().GetData())
	if o == nil || !o.announced {
		return nil
	}
	l.fields = l.fields[:0]
	for _, slot := range o.class.slotsIn(m.Attributes) {
		if o.owns(slot) && o.Slots[slot].Known {
			l.fields = append(l.fields, alsp.Field{Slot: slot, Data: o.Value(slot)})
		}
	}
	if len(l.fields) == 0 {
		return nil
	}
	return l.sendUpdate(&update{o, l.afterUpdates(o), l.fields, []byte(repeatedTag)})
}
