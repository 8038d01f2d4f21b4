package acm

import (
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

func idOf(o *store.Object) model.ObjectID {
	return model.ObjectID{Origin: o.Origin.Name, Number: o.Number}
}

// known returns an object, or nil.
func (c *Core) known(id model.ObjectID) *store.Object {
	if id.Origin != c.origin.Name {
		origin := c.objects[id.Origin]
		if origin == nil {
			return nil
		}
		c.origin = origin
	}
	return c.origin.Get(id.Number)
}

func (c *Core) object(id model.ObjectID) (*store.Object, error) {
	if o := c.known(id); o != nil {
		return o, nil
	}
	if origin := c.objects[id.Origin]; origin != nil && origin.Deleted.Has(id.Number) {
		return nil, refusal.New(refusal.Unknown, "%v has been deleted", id)
	}
	return nil, refusal.New(refusal.Unknown, "no object %v is known: register it, or subscribe to its class and wait for its create", id)
}

// address checks the stamp and the object of a message.
func (c *Core) address(id model.ObjectID, at simtime.Time) (*store.Object, tag, error) {
	when, err := c.stamp(at)
	if err != nil {
		return nil, when, err
	}
	o, err := c.object(id)
	if err == nil && o.Doomed && c.doomed[o].Before(when.After(0)) {
		err = refusal.New(refusal.Unknown, "%v is deleted at %v", id, c.doomed[o].Time)
	}
	return o, when, err
}

// Register makes a new object. Nobody hears of it before its first update.
func (c *Core) Register(number uint64, class string, unlocked []string) (model.ObjectID, error) {
	id := model.ObjectID{Origin: c.self.Name, Number: number}
	if _, err := c.stamp(simtime.Untimed); err != nil {
		return id, err
	}
	ci, err := c.class(class)
	if err != nil {
		return id, err
	}
	free, err := ci.slotsOf(unlocked)
	origin := c.objects[id.Origin]
	switch taken := origin.Get(number); {
	case err != nil:
		return id, err
	case !ci.published:
		return id, refusal.New(refusal.NotPublished, "%s is not published: publish it first", ci.Name)
	case taken != nil && taken.Registrant != &c.self.Holder:
		return id, refusal.New(refusal.Duplicate, "%v has outlived an earlier member of this name: use another number, or restore from a save", id)
	case taken != nil || origin.Deleted.Has(number):
		return id, refusal.New(refusal.Duplicate, "%v has been registered before: each number is used once", id)
	}
	o := origin.Add(number, ci.Index, len(ci.slots))
	o.Shown, o.Registrant = true, &c.self.Holder
	for slot := range o.Slots {
		if o.Slots[slot].Lock = store.Unlocked; ci.slots[slot].published {
			o.Slots[slot].Lock = store.Locked
		}
	}
	for _, slot := range free {
		o.Slots[slot].Lock = store.Unlocked
	}
	return id, nil
}

// Update sends values of attributes that we own. With no values it only announces the object.
func (c *Core) Update(id model.ObjectID, at simtime.Time, values []Value) error {
	note := c.takeAnnotation()
	o, when, err := c.address(id, at)
	if err != nil {
		return err
	}
	ci := &c.classes[o.Class]
	route, b := c.classRoute(ci), c.about(record.Update, when, o, note.aux)
	offset, slot, wanted := len(b), 0, demand(0)
	c.calls++
	for i := range values {
		if slot, err = c.slotOnce(ci, values[i].name, slot+1); err != nil {
			return err
		}
		if slot == 0 || o.Slots[slot].Lock != store.Locked || !ci.slots[slot].published {
			if err = c.mayUpdate(o, slot, when); err != nil {
				return err
			}
		}
		if b, err = appendValue(b, ci, slot, o.Tenure(slot).Generation, &values[i]); err != nil {
			return err
		}
		wanted |= route.demand[slot]
	}
	if len(values) == 0 {
		if err = c.mustOwn(o, 0, when); err != nil {
			return err
		}
		b, wanted = record.Entry{Generation: o.Tenure(0).Generation, Value: c.announcing}.Append(b), route.demand[0]
	}
	if err = checkSize(b); err != nil {
		return err
	}
	if when.Time < 0 {
		c.buf = record.End(b)
		keep(o, b[offset:])
	} else {
		c.remember(when, b)
		o.Latest = simtime.Max(o.Latest, when)
	}
	c.outlook = nil
	if c.sent++; c.journal.to != nil {
		c.note(b)
	}
	c.distribute(route, wanted, when, b, offset, note.annex)
	return nil
}

func (c *Core) slotOnce(ci *classInfo, name string, guess int) (int, error) {
	slot, err := ci.slot(name, guess)
	if err != nil {
		return 0, err
	}
	if ci.slots[slot].usedIn == c.calls {
		return 0, refusal.New(refusal.Duplicate, "%s is given twice", ci.slots[slot].Name)
	}
	ci.slots[slot].usedIn = c.calls
	return slot, nil
}

func appendValue(b wire.Buffer, ci *classInfo, slot int, generation uint32, v *Value) (wire.Buffer, error) {
	b = record.OpenValue(b, slot, generation)
	encoded, err := v.append(b, ci.slots[slot].Type)
	if err != nil {
		code := refusal.Type
		if known := refusal.CodeOf(err); known != "" {
			code = known
		}
		return b, refusal.New(code, "%s of %s: %w", ci.slots[slot].Name, ci.Name, err)
	}
	return record.CloseValue(encoded, len(b)), nil
}

func (c *Core) mayUpdate(o *store.Object, slot int, when tag) error {
	ci := &c.classes[o.Class]
	if slot == 0 && !c.config.Federate { // HLA updates the privilege to delete like any attribute
		return refusal.New(refusal.Type, "%s identifies the object and takes no value", ci.slots[0].Name)
	}
	if err := mustPublish(ci, slot); err != nil {
		return err
	}
	return c.mustOwn(o, slot, when)
}

func mustPublish(ci *classInfo, slot int) error {
	if !ci.slots[slot].published {
		return refusal.New(refusal.NotPublished, "%s is not in the update set of %s: publish it first", ci.slots[slot].Name, ci.Name)
	}
	return nil
}

func (c *Core) mustOwn(o *store.Object, slot int, when tag) error {
	name := c.classes[o.Class].slots[slot].Name
	switch o.Slots[slot].Lock {
	case store.Locked:
		return nil
	case store.Releasing:
		if until := o.ReleasedAt(slot); until.Before(when) {
			return refusal.New(refusal.NotOwner, "%s of %v is unlocked at %v", name, idOf(o), until.Time)
		}
		return nil
	}
	return refusal.New(refusal.NotOwner, "%s of %v is not locked by %s: lock it first", name, idOf(o), c.self.Name)
}

// keep stores the entries of an update of ours.
func keep(o *store.Object, entries []byte) {
	if o.Blank() {
		o.Reserve(len(entries))
	}
	var e record.Entry
	for len(entries) > 0 {
		entries, _ = e.Parse(entries, len(o.Slots))
		o.Set(e.Slot, e.Generation, e.Value)
	}
}

// Interact sends an interaction.
func (c *Core) Interact(kind string, at simtime.Time, values []Value) error {
	note := c.takeAnnotation()
	when, err := c.stamp(at)
	if err != nil {
		return err
	}
	ci, err := c.kind(kind)
	if err != nil {
		return err
	}
	if !ci.published {
		return refusal.New(refusal.NotPublished, "interaction %s is not published: publish it first", ci.Name)
	}
	b, slot := record.AppendSubject(c.begin(record.Interaction, when), "", 0, ci.Index, note.aux), -1
	c.calls++
	for i := range values {
		if slot, err = c.slotOnce(ci, values[i].name, slot+1); err != nil {
			return err
		}
		if b, err = appendValue(b, ci, slot, 0, &values[i]); err != nil {
			return err
		}
	}
	if err = checkSize(b); err != nil {
		return err
	}
	c.buf = record.End(b)
	if c.sent++; c.journal.to != nil {
		c.note(b)
	}
	c.transmitMessage(c.kindAudience(ci), when, b, note.annex)
	return nil
}

// Delete ends an object whose identifying attribute we own.
func (c *Core) Delete(id model.ObjectID, at simtime.Time) error {
	note := c.takeAnnotation()
	o, when, err := c.address(id, at)
	if err == nil {
		err = c.mustOwn(o, 0, when)
	}
	if err != nil {
		return err
	}
	c.outlook = nil
	if c.sent++; c.journal.to != nil {
		c.note(record.End(c.about(record.Delete, when, o, uint64(deleted))))
	}
	c.announceDelete(o, when, deleted, note)
	if when.Time < 0 {
		c.erase(o)
	} else {
		o.Doomed, c.doomed[o] = true, when
		c.remember(when, c.about(record.Delete, when, o, note.aux))
	}
	return nil
}

// announceDelete tells the subscribers, and everyone if others may hold or be asking for parts of the object.
func (c *Core) announceDelete(o *store.Object, when tag, why reason, note annotation) {
	to := c.classRoute(&c.classes[o.Class]).all
	for slot := range o.Slots {
		if lock := o.Slots[slot].Lock; o.Shared() || lock == store.Releasing || lock > store.Unlocked {
			to = c.toStarted()
		}
	}
	c.buf = record.End(c.about(record.Delete, when, o, uint64(why)|note.aux))
	c.transmitMessage(to, when, c.buf, note.annex)
}

func (c *Core) erase(o *store.Object) {
	o.Origin.Remove(o.Number)
	if o.Origin.Graves(o.Registrant).Add(o.Number); o.Registrant == &c.nobody {
		o.Origin.Deleted.Add(o.Number)
	}
	if o.Doomed {
		delete(c.doomed, o)
	}
	for slot := range o.Slots {
		if o.Slots[slot].Lock >= store.Unlocked {
			delete(c.transfers.reserved, slotRef{o, slot})
		}
	}
}

// eachOwn calls visit for those records of a run of ours whose objects still exist.
func (c *Core) eachOwn(from *run, visit func(r record.Record, o *store.Object, entries []byte)) {
	var r record.Record
	var s record.Subject
	for data := from.Data; r.Parse(data); data = data[len(r.Whole):] {
		entries, _ := s.Parse(r.Body)
		if o := c.originOf(c.self, s.Origin).Get(s.Number); o != nil {
			visit(r, o, entries)
		}
	}
}

// carryOut applies a run of our own timed records, now that it is due.
func (c *Core) carryOut(own *run) {
	c.outlook = nil
	c.eachOwn(own, func(r record.Record, o *store.Object, entries []byte) {
		switch r.Kind {
		case record.Update:
			keep(o, entries)
		case record.Delete:
			c.erase(o)
		case record.Unlock:
			c.sayVacated(o, c.moveLocks(o, entries, store.Releasing, store.Unlocked), "", nil)
		case record.Handover:
			c.moveLocks(o, entries, store.Leaving, store.Passed)
		}
	})
	c.pool.Release(own)
}
