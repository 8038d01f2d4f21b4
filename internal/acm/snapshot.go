package acm

import (
	"bytes"
	"slices"

	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/model"
)

// What a Refresh record asks for.
const (
	refreshGaps = iota // values that the asker lacks
	refreshObject
	refreshClass
)

// outlook is how our objects will stand at a coming tag, by the updates and deletes that we have stamped so far.
// An answer carries the values as of its own stamp, so it does not depend on when it was made.
type outlook struct {
	at      tag
	values  map[slotRef][]byte
	deleted map[*store.Object]bool
}

type slotRef struct {
	object *store.Object
	slot   int
}

// outlookFor returns the outlook for an answer with that stamp. A dispatch shows the present.
func (c *Core) outlookFor(when tag) *outlook {
	at := simtime.Max(when, c.horizon)
	if c.outlook != nil && c.outlook.at == at {
		return c.outlook
	}
	view := &outlook{at, map[slotRef][]byte{}, map[*store.Object]bool{}}
	for _, own := range c.own.Runs() {
		if at.Before(own.Tag) {
			break
		}
		c.eachOwn(own, func(r record.Record, o *store.Object, entries []byte) {
			if r.Kind == record.Delete {
				view.deleted[o] = true
			}
			var e record.Entry
			for r.Kind == record.Update && len(entries) > 0 {
				entries, _ = e.Parse(entries, len(o.Slots))
				view.values[slotRef{o, e.Slot}] = bytes.Clone(e.Value)
			}
		})
	}
	c.outlook = view
	return view
}

func (view *outlook) value(o *store.Object, slot int) []byte {
	if value, ok := view.values[slotRef{o, slot}]; ok {
		return value
	}
	return o.Value(slot)
}

// sendValues sends the chosen slots of an object as of when, in as many records as their size takes.
// A slot with no value is named all the same if the receiver could not guess who holds it.
func (c *Core) sendValues(to *audience, kind record.Kind, when tag, o *store.Object, aux uint64, choose func(slot int) bool) {
	view := c.outlookFor(when)
	if view.deleted[o] {
		return
	}
	b := c.about(kind, when, o, aux)
	empty := len(b)
	for slot := range o.Slots {
		if !choose(slot) {
			continue
		}
		e := record.Entry{Slot: slot, Generation: o.Tenure(slot).Generation, Value: view.value(o, slot)}
		if o.Slots[slot].Lock == store.Gone && e.Value != nil {
			e.Generation = o.Slots[slot].Generation // we only heard of it, perhaps from an earlier holder
		}
		if len(b) > empty && len(b)+len(e.Value) > record.MaxSize {
			c.send(to, when, b)
			b = c.about(kind, when, o, aux)
		}
		if e.Value != nil || e.Generation > 0 || kind == record.Bequest {
			b = e.Append(b)
		}
	}
	if len(b) > empty {
		c.send(to, when, b)
	}
}

func orphaned(o *store.Object, slot int) bool {
	return o.Slots[slot].Lock == store.Gone && !o.Tenure(slot).Holder.Present
}

// answer sends the wanted slots that we hold, and as the heir those that nobody holds.
func (c *Core) answer(m *member, when tag, o *store.Object, aux uint64, heir bool, wanted func(slot int) bool) {
	c.sendValues(c.to(m), record.Snapshot, when, o, aux, func(slot int) bool { return o.Slots[slot].Lock != store.Gone && wanted(slot) })
	if heir {
		c.sendValues(c.to(m), record.Bequest, when, o, aux, func(slot int) bool { return orphaned(o, slot) && wanted(slot) })
	}
}

// serve puts a member's subscriptions into force here. It sends what the member did not want before: the current
// values, and the updates and deletes that are already stamped for later.
func (c *Core) serve(m *member, declared interest.Declarations, when tag) {
	before := m.wants
	m.wants = interest.Compile(declared, c.model, nil, false)
	c.regroup()
	if declared.Epoch > 0 {
		c.tell(c.to(m), c.control(record.Epoch).Uint(uint64(declared.Epoch)))
	}
	fresh := func(o *store.Object, slot int) bool {
		return m.wants.Wants[o.Class].Has(slot) && (before == nil || !before.Wants[o.Class].Has(slot))
	}
	objects := c.objects.All()
	heir := len(objects) > 0 && c.heir() == c.self
	for _, o := range objects {
		at := when
		if at.Time < 0 && o.Shared() && c.regulating() {
			at = c.horizon // only the event order sorts out the parts of several holders
		}
		if m.wants.Wants[o.Class] != nil {
			c.answer(m, at, o, 0, heir, func(slot int) bool { return fresh(o, slot) })
		}
		if before == nil && c.locking() { // a joiner may become the heir
			c.sayTaken(m, o)
			c.sendValues(c.to(m), record.Bequest, when, o, 0, func(slot int) bool {
				return orphaned(o, slot) && (!m.Observer || fresh(o, slot))
			})
		}
	}
	c.resendLater(m, simtime.Max(when, c.horizon), fresh)
}

func (c *Core) resendLater(m *member, asOf tag, fresh func(*store.Object, int) bool) {
	view := c.outlookFor(asOf)
	for _, own := range c.own.Runs() {
		c.eachOwn(own, func(r record.Record, o *store.Object, entries []byte) {
			switch offset := len(r.Whole) - len(entries); {
			case view.deleted[o] && r.Kind == record.Delete && fresh(o, 0): // until then, a dispatch can still show it
				c.send(c.to(m), asOf, c.about(record.Delete, asOf, o, uint64(deleted)))
			case view.deleted[o]:
			case r.Kind == record.Delete && (fresh(o, 0) || o.Shared()) && asOf.Before(own.Tag):
				c.transmit(c.to(m), own.Tag, r.Whole)
			case r.Kind == record.Update && asOf.Before(own.Tag):
				if b := c.trim(r.Whole, offset, len(o.Slots), func(slot int) bool { return fresh(o, slot) }); len(b) > offset {
					c.transmit(c.to(m), own.Tag, b)
				}
			}
		})
	}
}

// Refresh asks the owners for an object's subscribed attributes: those named, or all.
func (c *Core) Refresh(id model.ObjectID, at simtime.Time, attributes []string) error {
	o, when, err := c.address(id, at)
	if err != nil {
		return err
	}
	return c.refresh(&c.classes[o.Class], o, when, attributes)
}

// RefreshClass is Refresh for every object of a class and its subclasses.
func (c *Core) RefreshClass(class string, at simtime.Time, attributes []string) error {
	when, err := c.stamp(at)
	if err != nil {
		return err
	}
	ci, err := c.class(class)
	if err != nil {
		return err
	}
	return c.refresh(ci, nil, when, attributes)
}

func (c *Core) refresh(ci *classInfo, o *store.Object, when tag, attributes []string) error {
	slots, err := ci.slotsOf(attributes)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(c.classes, func(sub classInfo) bool { return c.declared().Wants[sub.Index] != nil && sub.Is(ci.Class) }) {
		return refusal.New(refusal.State, "a refresh brings only what is subscribed: subscribe to %s first", ci.Name)
	}
	b := record.AppendSubject(c.begin(record.Refresh, when), "", 0, ci.Index, refreshClass)
	if o != nil {
		b = c.about(record.Refresh, when, o, refreshObject)
	}
	for _, slot := range slots {
		b = record.Entry{Slot: slot}.Append(b)
	}
	c.sent++
	c.send(c.toStarted(), when, b)
	return nil
}

func (c *Core) onRefresh(in *incoming) {
	if in.from.wants == nil || in.from.federate && c.config.Federate && in.Aux != refreshGaps { // federates answer for themselves
		return
	}
	var objects []*store.Object
	if in.Aux == refreshClass {
		objects = c.objects.All()
	} else if o := c.subject(in, false); o != nil {
		objects = append(objects, o)
	}
	named := make([]string, len(in.entries)) // by name, since a subclass may number them differently
	for i, e := range in.entries {
		named[i] = in.class.slots[e.Slot].Name
	}
	heir, when := c.heir() == c.self, c.answerAt(&in.record)
	for _, o := range objects {
		ci, want := &c.classes[o.Class], in.from.wants.Wants[o.Class]
		if want != nil && ci.Is(in.class.Class) {
			c.answer(in.from, when, o, min(in.Aux, record.Asked), heir, func(slot int) bool {
				return want.Has(slot) && (len(named) == 0 || slices.Contains(named, ci.slots[slot].Name))
			})
		}
	}
}
