package acm

import (
	"bytes"
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

func (c *Core) onLockReply(in *incoming) {
	q := c.locks.open.get(in.Aux &^ valuesAhead)
	if q == nil || !slices.Contains(q.waiting, in.from) {
		return
	}
	var settled []int
	for _, e := range in.entries {
		i := slices.IndexFunc(q.parts, func(p lockPart) bool { return p.slot == e.Slot })
		if i < 0 {
			continue
		}
		part, v, generation := &q.parts[i], verdict(e.Generation&verdictMask), e.Generation>>verdictBits
		part.generation = max(part.generation, generation)
		if e.Value != nil && (part.value.Value == nil || part.value.Generation < generation) {
			part.value = record.Entry{Generation: generation, Value: bytes.Clone(e.Value)}
		}
		part.opposed = part.opposed || v == contested || v == refused
		if !q.careful && v >= refused {
			part.opposed, settled = v == refused, append(settled, e.Slot)
		}
	}
	if in.Aux&valuesAhead == 0 {
		c.conclude(q, in.from, settled, &in.record)
	}
}

// conclude counts a member's reply or departure, and answers for the settled slots, or for all after the last.
func (c *Core) conclude(q *lockRequest, from *member, settled []int, r *record.Record) {
	q.waiting = without(q.waiting, from)
	o := c.known(q.object)
	if o != nil && int(o.Class) != q.class { // a member that rejoined has used the number again
		o = nil
	}
	var granted, denied, taken []int
	q.parts = slices.DeleteFunc(q.parts, func(part lockPart) bool {
		switch {
		case len(q.waiting) > 0 && !slices.Contains(settled, part.slot):
			return false
		case lockOf(o, part.slot) == store.Locked:
			granted = append(granted, part.slot)
		case o == nil || part.opposed || lockOf(o, part.slot) == store.Releasing || !q.hasAsked(o.Tenure(part.slot).Holder):
			denied = append(denied, part.slot)
		default:
			c.takeOver(o, &part)
			c.supersede(q, part.slot)
			granted, taken = append(granted, part.slot), append(taken, part.slot)
		}
		return true
	})
	when := r.When
	if q.when.Time < 0 {
		when = record.Dispatch
	}
	if len(taken) > 0 {
		c.announceTaken(o, taken, when)
	}
	if len(q.parts) == 0 {
		c.closeRequest(q)
	}
	if o == nil {
		o = &store.Object{Origin: c.originOf(c.self, []byte(q.object.Origin)), Number: q.object.Number, Class: int32(q.class)}
	}
	c.deliverSlots(Granted, when, &c.self.Holder, o, granted)
	c.deliverSlots(Denied, when, &c.self.Holder, o, denied)
}

// hasAsked reports whether a holder has had its say, or has left. One that came after the request has not.
func (q *lockRequest) hasAsked(holder *store.Holder) bool {
	return !holder.Present || slices.ContainsFunc(q.asked, func(m *member) bool { return &m.Holder == holder })
}

func (c *Core) takeOver(o *store.Object, part *lockPart) {
	slot := &o.Slots[part.slot]
	generation := max(part.generation, slot.Generation, o.Tenure(part.slot).Generation) + 1
	if part.value.Value != nil && (!slot.Known || slot.Generation <= part.value.Generation) {
		o.Set(part.slot, generation, part.value.Value)
	}
	slot.Lock, slot.Generation = store.Locked, generation
	delete(c.transfers.reserved, slotRef{o, part.slot})
	o.Assign(part.slot, store.Tenure{Holder: &c.self.Holder, Generation: generation})
}

// supersede keeps our other requests for an attribute from taking it again after we have given it away.
func (c *Core) supersede(by *lockRequest, slot int) {
	for q := range c.locks.open.about(by.object) {
		if q != by {
			q.oppose(slot)
		}
	}
}

// repeatDelete tells everyone of a delete that is under way and went only to the object's subscribers.
func (c *Core) repeatDelete(o *store.Object) {
	if o != nil && o.Doomed && c.regulating() {
		at := simtime.Max(c.doomed[o], c.bound())
		c.send(c.toStarted(), at, c.about(record.Delete, at, o, uint64(deleted)))
	}
}

func (c *Core) announceTaken(o *store.Object, slots []int, answered tag) {
	when, valuesAt := record.Dispatch, c.floor()
	if !c.regulating() {
		valuesAt = record.Dispatch
	} else if answered.Time >= 0 {
		when, valuesAt = c.promise, c.promise
	}
	c.send(c.toStarted(), when, c.aboutSlots(record.Took, when, o, slots))
	if slices.Contains(slots, 0) {
		c.noteTenure(o, when)
	}
	c.repeatDelete(o)
	// A subscription can reach us before we hold the values, and the last holder after it has let them go.
	route := c.classRoute(&c.classes[o.Class])
	c.sendValues(route.all, record.Snapshot, valuesAt, o, 0, func(slot int) bool {
		return slices.Contains(slots, slot) && o.Slots[slot].Known && route.demand[slot] != byNobody
	})
}

// sayTaken tells a joiner which parts of an object have passed to us.
func (c *Core) sayTaken(to *member, o *store.Object) {
	var slots []int
	for slot := range o.Slots {
		if o.Slots[slot].Lock != store.Gone && o.Tenure(slot).Generation > 0 {
			slots = append(slots, slot)
		}
	}
	if len(slots) > 0 && !to.Observer && !c.outlookFor(record.Dispatch).deleted[o] {
		c.tell(c.to(to), c.aboutSlots(record.Took, record.Dispatch, o, slots))
	}
}

func (c *Core) closeRequest(q *lockRequest) {
	l := &c.locks
	if l.open.remove(q); q.when.Time < 0 {
		if l.untimed--; l.untimed == 0 {
			c.tell(c.toStarted(), c.control(record.LocksSettled))
		}
	}
}

func (c *Core) onLocksSettled(m *member, _ *wire.Reader) { m.claiming = false }

func (c *Core) onTook(in *incoming) {
	// Every regulating member follows who holds the parts of a shared object, since it may inherit some.
	o := c.subject(in, c.locking() || c.subscribed.Wants[in.Class] != nil || c.declared().Wants[in.Class] != nil)
	if o == nil {
		return
	}
	for i := range in.entries {
		c.assign(o, &in.entries[i], &in.from.Holder)
	}
	c.noteTaken(in.from, o, in.entries)
	c.prune(o, func(slot int) bool {
		return slices.ContainsFunc(in.entries, func(e record.Entry) bool { return e.Slot == slot })
	})
}

// assign notes who holds an attribute, and lets go of it if that was us.
func (c *Core) assign(o *store.Object, e *record.Entry, holder *store.Holder) {
	slot, tenure := &o.Slots[e.Slot], o.Tenure(e.Slot)
	if e.Generation > tenure.Generation || e.Generation == tenure.Generation && holder == &c.nobody && slot.Lock == store.Gone {
		if !slot.Lock.Owned() {
			slot.Lock = store.Gone
			delete(c.transfers.reserved, slotRef{o, e.Slot})
			o.Assign(e.Slot, store.Tenure{Holder: holder, Generation: e.Generation})
		}
	}
}

// Unlock gives attributes up. They stay in our care until someone locks them.
func (c *Core) Unlock(id model.ObjectID, at simtime.Time, attributes []string) error {
	o, slots, err := c.unlock(id, at, attributes)
	if err == nil && at == simtime.Untimed {
		c.sayVacated(o, slots, "", nil)
	}
	return err
}

func (c *Core) unlock(id model.ObjectID, at simtime.Time, attributes []string) (*store.Object, []int, error) {
	o, when, slots, err := c.lockTarget(id, at, attributes)
	for i := 0; err == nil && i < len(slots); i++ {
		if err = c.mustOwn(o, slots[i], simtime.Never); err == nil && !c.config.Federate { // HLA divests at once
			err = c.mustBeDoneWith(o, slots[i], when)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	for _, slot := range slots {
		if o.Slots[slot].Lock = store.Unlocked; when.Time >= 0 {
			o.Release(slot, when)
		}
	}
	if when.Time >= 0 {
		c.remember(when, c.aboutSlots(record.Unlock, when, o, slots))
	}
	return o, slots, nil
}

// mustBeDoneWith refuses to let a lock pass before our last update of the attribute, or our delete of the object.
func (c *Core) mustBeDoneWith(o *store.Object, slot int, when tag) error {
	until, last := simtime.Max(when, c.horizon), tag{}
	if slot == 0 && o.Doomed {
		last = c.doomed[o]
	}
	if until.Before(o.Latest) {
		for _, own := range c.own.Runs() {
			c.eachOwn(own, func(r record.Record, updated *store.Object, entries []byte) {
				var e record.Entry
				for updated == o && r.Kind == record.Update && len(entries) > 0 {
					if entries, _ = e.Parse(entries, len(o.Slots)); e.Slot == slot {
						last = simtime.Max(last, own.Tag)
					}
				}
			})
		}
	}
	if until.Before(last) {
		name := c.classes[o.Class].slots[slot].Name
		return refusal.New(refusal.TooEarly, "%s of %v is in use until %v: unlock it at that time or later", name, idOf(o), last.Time)
	}
	return nil
}

// moveLocks changes the state of those of the named slots that are still in the state from, and returns them.
func (c *Core) moveLocks(o *store.Object, entries []byte, from, to store.Lock) (moved []int) {
	var e record.Entry
	for len(entries) > 0 {
		if entries, _ = e.Parse(entries, len(o.Slots)); o.Slots[e.Slot].Lock == from {
			o.SetLock(e.Slot, to)
			moved = append(moved, e.Slot)
		}
	}
	return moved
}
