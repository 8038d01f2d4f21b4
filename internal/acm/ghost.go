package acm

import (
	"bytes"
	"math"

	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/acm/store"
)

// silently is the epoch of a record that is to be stored and not shown.
const silently = math.MaxUint32 - 1

// originOf returns the origin that a record from m names.
func (c *Core) originOf(m *member, name []byte) *store.Origin {
	if len(name) == 0 {
		if m.origin == nil {
			m.origin = c.objects.Origin(m.Name)
		}
		if known := m.origin.Registrant; known != &m.Holder && (known == nil || !known.Present || m.phase != left) {
			m.origin.Renew(&m.Holder)
		}
		return m.origin
	}
	origin := c.objects[string(name)]
	if origin == nil {
		origin = c.objects.Origin(string(name))
		origin.Renew(&c.nobody)
		if registrant := c.find(func(o *member) bool { return o.Present && o.Name == origin.Name }); registrant != nil {
			origin.Renew(&registrant.Holder)
		}
	}
	return origin
}

// subject returns the object that a record is about. If we do not know it, it is added if add says so
// and it has not been deleted.
func (c *Core) subject(in *incoming, add bool) *store.Object {
	origin := in.from.origin
	if len(in.Origin) > 0 || origin == nil || origin.Registrant != &in.from.Holder {
		origin = c.originOf(in.from, in.Origin)
	}
	o := origin.Get(in.Number)
	if o == nil && add {
		registrant := c.registrant(in, origin)
		if origin.Graves(registrant).Has(in.Number) || registrant == &c.nobody && origin.Deleted.Has(in.Number) {
			return nil
		}
		// A holder may have stamped this before an earlier member of the name left. A new object would be known by now.
		if len(in.Origin) > 0 && in.record.Kind == record.Update && in.record.Timed() && origin.Former.Has(in.Number) {
			return nil
		}
		o = origin.Add(in.Number, in.Class, len(in.class.slots))
		o.Registrant = registrant
	}
	if o != nil && int(o.Class) != in.Class { // a member that rejoined has used the number of a kept object
		return nil
	}
	return o
}

// registrant returns which member of the origin's name a record's object comes from.
func (c *Core) registrant(in *incoming, origin *store.Origin) *store.Holder {
	switch {
	case in.record.Kind.Introduces() && in.Aux&record.Inherited != 0:
		return &c.nobody
	case len(in.Origin) == 0:
		return &in.from.Holder
	}
	return origin.Registrant
}

// onUpdate stores an update's values, and decides what the simulation sees. Most of all the work of a
// confederation is here, so it reads the entries as it goes.
func (c *Core) onUpdate(in *incoming) {
	want := c.subscribed.Wants[in.Class]
	coming := want // an owner can act on a subscription before it is in force here; such values are kept unseen
	if len(c.coming) > 0 {
		coming = c.declared().Wants[in.Class]
	}
	o := c.subject(in, want.Accepts(0, in.epoch) || coming.Accepts(0, in.epoch))
	if o == nil {
		return
	}
	if o.Blank() {
		o.Reserve(len(in.rest))
	}
	var e record.Entry
	slots, fields, touched := in.class.slots, c.out.fields, false
	for rest := in.rest; len(rest) > 0; {
		var ok bool
		if rest, ok = e.Parse(rest, len(slots)); !ok || e.Value == nil {
			c.malformed(in.from)
			return
		}
		if e.Generation > 0 || o.Registrant != &in.from.Holder {
			c.noteHolder(o, &e, in)
		}
		shown, slot := want.Accepts(e.Slot, in.epoch), &o.Slots[e.Slot]
		if !shown && !coming.Accepts(e.Slot, in.epoch) || e.Generation < slot.Generation { // the next holder's has overtaken it
			continue
		}
		o.Set(e.Slot, e.Generation, e.Value)
		if slot.Source = store.Updated; coming != want && in.epoch > c.subscribed.Epoch && coming.Accepts(e.Slot, in.epoch) {
			slot.Source = store.Early
		}
		if touched = touched || shown; shown && (e.Slot != 0 || c.config.Federate) {
			fields = appendField(fields, slots[e.Slot].Attribute, e.Slot, e.Value)
		}
	}
	if c.out.fields = fields; touched {
		c.decide(o, want, &in.from.Holder, in.record.When)
	}
	c.out.fields = c.out.fields[:0]
}

// noteHolder concludes from a value that its sender holds the attribute.
func (c *Core) noteHolder(o *store.Object, e *record.Entry, in *incoming) {
	if e.Generation > 0 {
		c.assign(o, e, &in.from.Holder)
	} else if len(in.Origin) == 0 {
		o.Registrant = &in.from.Holder
	}
}

// onSnapshot fills gaps from a snapshot or a bequest. Any member that locks keeps all of a bequest, since it may
// become the heir.
func (c *Core) onSnapshot(in *incoming) {
	want, coming := c.subscribed.Wants[in.Class], c.declared().Wants[in.Class]
	bequest, epoch := in.record.Kind == record.Bequest, in.epoch
	if bequest {
		epoch = interest.AnyEpoch
	}
	inherit := bequest && c.locking()
	o := c.subject(in, want.Accepts(0, epoch) || coming.Accepts(0, epoch) || inherit)
	if o == nil {
		return
	}
	if o.Blank() {
		o.Reserve(len(in.rest))
	}
	touched := false
	for i := range in.entries {
		e := &in.entries[i]
		if bequest {
			c.assign(o, e, &c.nobody)
		} else {
			c.noteHolder(o, e, in)
		}
		shown := want.Accepts(e.Slot, epoch)
		if e.Value == nil || !shown && !inherit && !coming.Accepts(e.Slot, epoch) {
			continue
		}
		if news := fill(o, e, &in.record) || in.Aux&record.Asked != 0; news && shown && e.Slot != 0 {
			c.addStoredField(in.class, o, e.Slot)
		}
		touched = touched || shown
	}
	if touched && in.epoch != silently {
		c.decide(o, want, &in.from.Holder, in.record.When)
	}
	c.out.fields = c.out.fields[:0]
}

// fill stores a value from a snapshot, and reports whether it is news. A value that we have from the same holder
// is at least as recent, since we have had every update from then on; except for a glimpse, which the holder's
// timed answer to our subscription may be ahead of.
func fill(o *store.Object, e *record.Entry, r *record.Record) bool {
	slot := &o.Slots[e.Slot]
	ahead := slot.Source == store.Glimpsed && r.Kind == record.Snapshot && r.Timed()
	if slot.Known && (slot.Generation > e.Generation || slot.Generation == e.Generation && !ahead) {
		return false
	}
	if slot.Source = store.Updated; !r.Timed() {
		slot.Source = store.Glimpsed
	}
	news := !slot.Known || !bytes.Equal(o.Value(e.Slot), e.Value)
	o.Set(e.Slot, e.Generation, e.Value)
	return news
}

// decide makes the create, update or delete that an object's current values call for.
// The fields added so far are those that an update would show.
func (c *Core) decide(o *store.Object, want *interest.Want, from *store.Holder, when tag) {
	ci, complete := &c.classes[o.Class], true
	for _, slot := range want.Create {
		complete = complete && o.Slots[slot].Known
	}
	passes := !complete || want.Filter == nil || o.Slots[0].Lock != store.Gone || want.Filter.Match(o)
	switch {
	case o.Shown && !passes:
		o.Shown, c.out.fields = false, c.out.fields[:0]
		c.deliver(Delete, when, from, ci, o, filtered)
	case o.Shown && len(c.out.fields) > 0:
		c.deliver(Update, when, from, ci, o, 0)
	case o.Shown:
	case !complete:
		c.askForMissing(o, want, from, when)
	case passes:
		o.Shown, c.out.fields = true, c.out.fields[:0]
		for slot := 1; slot < len(o.Slots); slot++ {
			if o.Slots[slot].Known && want.Has(slot) {
				c.addStoredField(ci, o, slot)
			}
		}
		c.deliver(Create, when, from, ci, o, 0)
	}
}

// askForMissing asks, once, for the part of the create set that others than the sender hold.
func (c *Core) askForMissing(o *store.Object, want *interest.Want, from *store.Holder, when tag) {
	if o.Asked {
		return
	}
	when = c.answerAt(&record.Record{When: when})
	b := c.about(record.Refresh, when, o, refreshGaps)
	for _, slot := range want.Create {
		if !o.Slots[slot].Known && o.Tenure(slot).Holder != from {
			b, o.Asked = record.Entry{Slot: slot}.Append(b), true
		}
	}
	if o.Asked {
		c.send(c.toStarted(), when, b)
	}
}

// reconsider goes over the objects whose subscription has just changed.
func (c *Core) reconsider(before *interest.Table, when tag) {
	for _, o := range c.objects.All() {
		want := c.subscribed.Wants[o.Class]
		if want.Same(before.Wants[o.Class]) {
			continue
		}
		from := o.Owner()
		if !from.Present {
			from = &store.Holder{Name: o.Origin.Name, Key: o.Origin.Key}
		}
		if want == nil && o.Shown && o.Slots[0].Lock == store.Gone {
			o.Shown = false
			c.deliver(Delete, when, from, &c.classes[o.Class], o, filtered)
		}
		c.prune(o, before.Wants[o.Class].Has)
		if want != nil && (o.Shown || knowsAny(o, want)) {
			for slot := 1; slot < len(o.Slots); slot++ { // what we had kept unseen is news now
				if o.Slots[slot].Known && o.Slots[slot].Lock == store.Gone && want.Has(slot) && !before.Wants[o.Class].Has(slot) {
					c.addStoredField(&c.classes[o.Class], o, slot)
				}
			}
			o.Asked = true // the subscription brings whatever there is
			c.decide(o, want, from, when)
			c.out.fields = c.out.fields[:0]
		}
		c.postpone()
	}
}

func knowsAny(o *store.Object, want *interest.Want) bool {
	for slot := range o.Slots {
		if o.Slots[slot].Known && want.Has(slot) {
			return true
		}
	}
	return false
}

// prune forgets those of the affected values that would go stale because their updates no longer come,
// and the object if nothing is left.
func (c *Core) prune(o *store.Object, affected func(slot int) bool) {
	want, needed := c.subscribed.Wants[o.Class], o.Shown || o.Shared() && c.locking()
	for slot := range o.Slots {
		if want.Has(slot) || o.Slots[slot].Lock != store.Gone || c.locking() && !o.Tenure(slot).Holder.Present {
			needed = true
		} else if o.Slots[slot].Known && o.Slots[slot].Source == store.Early && c.declared().Wants[o.Class].Has(slot) {
			needed = true
		} else if affected(slot) {
			o.Forget(slot)
		} else {
			needed = needed || o.Slots[slot].Known && c.declared().Wants[o.Class].Has(slot)
		}
	}
	if !needed {
		o.Origin.Remove(o.Number)
	}
}

func (c *Core) onInteraction(in *incoming) {
	when := in.record.When
	if when.Time < 0 && !c.declared().Passes[in.Class] {
		return
	}
	if when.Time >= 0 && (!c.subscribed.Passes[in.Class] || when.Before(c.joining.startedAt)) {
		return
	}
	var e record.Entry
	for rest := in.rest; len(rest) > 0; {
		var ok bool
		if rest, ok = e.Parse(rest, len(in.class.slots)); !ok || e.Value == nil {
			c.out.fields = c.out.fields[:0]
			c.malformed(in.from)
			return
		}
		c.addField(in.class, e.Slot, e.Value)
	}
	c.deliver(Interaction, when, &in.from.Holder, in.class, nil, 0)
}

func (c *Core) onDelete(in *incoming) {
	o, origin, why := c.subject(in, false), c.originOf(in.from, in.Origin), reason(in.Aux%uint64(len(reasons)))
	switch {
	case len(in.Origin) > 0 && (why == lost || why == resigned) && reused(origin, in.Number, o):
		// A holder repeats what the departure of an earlier member of the name has done here already.
	case o != nil:
		c.remove(o, &in.from.Holder, &in.record, why)
	default:
		origin.Graves(c.registrant(in, origin)).Add(in.Number)
	}
}

// reused reports whether an earlier member of the origin's name had a number, and its object now, if there is one,
// has only ever belonged to a successor that is still here. No departure can have ended that object.
func reused(origin *store.Origin, number uint64, o *store.Object) bool {
	successor := origin.Registrant
	return origin.Former.Has(number) && successor != nil && successor.Present &&
		(o == nil || o.Registrant == successor && o.Tenure(0).Generation == 0)
}

// remove carries out another member's delete or departure.
func (c *Core) remove(o *store.Object, by *store.Holder, r *record.Record, why reason) {
	shown := o.Holds()
	for slot := 0; slot < len(o.Slots) && o.Shared() && c.locking(); slot++ {
		shown = shown || orphaned(o, slot)
	}
	if shown { // we may have shown our part, or a bequest, to a newcomer that the deleter never knew of
		c.announceDelete(o, c.answerAt(r), why, annotation{})
	}
	c.erase(o)
	if o.Shown {
		c.deliver(Delete, r.When, by, &c.classes[o.Class], o, why)
	}
}
