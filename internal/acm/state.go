package acm

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// This file lays out a core's state in a save, each writer beside its reader. Users keep saves, so a change here,
// or to a record that can be queued, needs a new format version and a reader for the old one.

// cast numbers the members in a saved state: 0 is nobody, 1 is ourselves.
type cast []*member

func (members cast) appendHolder(b wire.Buffer, h *store.Holder) wire.Buffer {
	return b.Int(1 + slices.IndexFunc(members, func(m *member) bool { return &m.Holder == h }))
}

func (c *Core) readHolder(r *wire.Reader, members cast) *store.Holder {
	if i := r.Below(len(members) + 1); i > 0 {
		return &members[i-1].Holder
	}
	return &c.nobody
}

func (members cast) appendSome(b wire.Buffer, some []*member) wire.Buffer {
	some = slices.DeleteFunc(slices.Clone(some), func(m *member) bool { return !slices.Contains(members, m) })
	b = b.Int(len(some))
	for _, m := range some {
		b = b.Int(slices.Index(members, m))
	}
	return b
}

func (members cast) readSome(r *wire.Reader) (some []*member) {
	for range r.Count() {
		some = append(some, members[r.Below(len(members))])
	}
	return some
}

func (c *Core) appendState(b wire.Buffer) wire.Buffer {
	b = b.Bytes(c.modelBytes()).Fixed(uint64(c.self.lookahead)).Bool(c.self.dormant).Bool(c.unconstrained)
	for _, t := range []tag{c.now, c.horizon, c.promise, c.latest, c.joining.startedAt} {
		b = record.AppendTag(b, t)
	}
	b = b.Fixed(c.out.digest).Uint(c.sent).Uint(c.received)
	members := append(cast{c.self}, c.filter(func(m *member) bool { return m.Present })...)
	b = appendMembers(c.appendDeclarations(b), members[1:])
	b = c.appendLocks(c.appendObjects(b, members), members)
	return c.appendQueues(b, members)
}

func (c *Core) readState(r *wire.Reader) error {
	saved, err := model.Unmarshal(r.Bytes())
	if err != nil {
		return err
	}
	c.subscribed = interest.Compile(interest.Declarations{}, saved, nil, true)
	c.adopt(saved)
	c.self.lookahead, c.self.dormant, c.unconstrained = record.ReadTime(r), r.Bool(), r.Bool()
	for _, t := range []*tag{&c.now, &c.horizon, &c.promise, &c.latest, &c.joining.startedAt} {
		*t = record.ReadTag(r)
	}
	c.out.digest, c.sent, c.received = r.Fixed(), r.Uint(), r.Uint()
	c.readDeclarations(r)
	members := append(cast{c.self}, c.readMembers(r)...)
	c.readObjects(r, members)
	c.readLocks(r, members)
	c.readQueues(r, members)
	c.saves.absent = members[1:]
	return r.Err()
}

func (c *Core) appendDeclarations(b wire.Buffer) wire.Buffer {
	b = b.Int(len(c.published.classes))
	for _, class := range slices.Sorted(maps.Keys(c.published.classes)) {
		b = record.AppendNames(b.Text(class).Bool(c.published.classes[class] == nil), c.published.classes[class])
	}
	b = record.AppendNames(b, slices.Sorted(maps.Keys(c.published.kinds)))
	b = c.subscribed.Append(b).Int(len(c.coming))
	for _, t := range c.coming {
		b = t.Append(b)
	}
	return record.AppendNames(c.syncs.appendPassed(b), slices.Sorted(maps.Keys(c.syncs.missed)))
}

func (c *Core) readDeclarations(r *wire.Reader) {
	for range r.Count() {
		class, all := r.Text(), r.Bool()
		if c.published.classes[class] = append([]string{}, record.ReadNames(r)...); all {
			c.published.classes[class] = nil
		}
	}
	for _, kind := range record.ReadNames(r) {
		c.published.kinds[kind] = true
	}
	c.applyPublications()
	c.subscribed = interest.ReadTable(r, c.model)
	for range r.Count() {
		c.coming = append(c.coming, interest.ReadTable(r, c.model))
	}
	c.syncs.passed = readCounts(r)
	for _, label := range record.ReadNames(r) {
		c.syncs.missed[label] = true
	}
}

func appendMembers(b wire.Buffer, members []*member) wire.Buffer {
	b = b.Int(len(members))
	for _, m := range members {
		b = b.Text(m.Name).Bool(m.Observer).Bool(m.keepOnLoss).Bool(m.departing).Bool(m.claiming).Uint(uint64(m.epoch))
		b = appendCounts(m.wants.Declarations.Append(record.AppendTag(b, m.tookAt)), m.syncs)
	}
	return b
}

func (c *Core) readMembers(r *wire.Reader) (members []*member) {
	for range r.Count() {
		m := &member{phase: started}
		m.Name, m.Observer, m.keepOnLoss, m.departing, m.claiming, m.epoch = r.Text(), r.Bool(), r.Bool(), r.Bool(), r.Bool(), uint32(r.Uint())
		m.tookAt, m.wants, m.syncs = record.ReadTag(r), interest.Compile(interest.Read(r), c.model, nil, false), readCounts(r)
		m.Present, m.Key = true, xxhash.Sum64String(m.Name)
		members = append(members, m)
	}
	return members
}

func (c *Core) appendObjects(b wire.Buffer, members cast) wire.Buffer {
	b = b.Int(len(c.objects))
	for _, origin := range c.objects.Origins() {
		objects := origin.AppendObjects(nil)
		b = members.appendHolder(b.Text(origin.Name), origin.Registrant).Bool(origin.Shared)
		b = origin.Former.Append(origin.Deleted.Append(b)).Int(len(objects))
		for _, o := range objects {
			b = c.appendObject(b.Roomy(), o, members)
		}
	}
	return b
}

func (c *Core) readObjects(r *wire.Reader, members cast) {
	for range r.Count() {
		origin := c.objects.Origin(r.Text())
		origin.Registrant, origin.Shared = c.readHolder(r, members), r.Bool()
		origin.Deleted.Read(r)
		origin.Former.Read(r)
		for range r.Count() {
			c.readObject(r, origin, members)
		}
	}
}

func (c *Core) appendObject(b wire.Buffer, o *store.Object, members cast) wire.Buffer {
	b = b.Uint(o.Number).Int(int(o.Class)).Bool(o.Shown).Bool(o.Asked).Bool(o.Doomed).Bool(o.Shared())
	if b = record.AppendTag(members.appendHolder(b, o.Registrant), o.Latest); o.Doomed {
		b = record.AppendTag(b, c.doomed[o])
	}
	for slot := range o.Slots {
		b = record.Entry{Slot: int(o.Slots[slot].Lock), Generation: o.Slots[slot].Generation, Value: o.Value(slot)}.Append(b)
		if o.Slots[slot].Lock == store.Releasing {
			b = record.AppendTag(b, o.ReleasedAt(slot))
		}
		if o.Shared() {
			b = members.appendHolder(b, o.Tenure(slot).Holder).Uint(uint64(o.Tenure(slot).Generation))
		}
	}
	return b
}

func (c *Core) readObject(r *wire.Reader, origin *store.Origin, members cast) {
	number, class := r.Uint(), r.Below(len(c.classes))
	o := origin.Add(number, class, len(c.classes[class].slots))
	o.Shown, o.Asked, o.Doomed = r.Bool(), r.Bool(), r.Bool()
	shared := r.Bool()
	if o.Registrant, o.Latest = c.readHolder(r, members), record.ReadTag(r); o.Doomed {
		c.doomed[o] = record.ReadTag(r)
	}
	values, size := make([]record.Entry, 0, 16), 0
	for slot := range o.Slots {
		e := record.ReadEntry(r, int(store.Passed)+1)
		if o.Slots[slot].Lock, o.Slots[slot].Generation = store.Lock(e.Slot), e.Generation; e.Value != nil {
			values, size = append(values, record.Entry{Slot: slot, Generation: e.Generation, Value: e.Value}), size+len(e.Value)
		}
		if o.Slots[slot].Lock == store.Releasing {
			o.Release(slot, record.ReadTag(r))
		}
		if shared {
			o.Assign(slot, store.Tenure{Holder: c.readHolder(r, members), Generation: uint32(r.Uint())})
		}
	}
	if size > 0 {
		o.Reserve(size)
	}
	for _, e := range values {
		o.Set(e.Slot, e.Generation, e.Value)
	}
}

// appendWhen appends a tag that may be record.Dispatch.
func appendWhen(b wire.Buffer, when tag) wire.Buffer {
	if when.Time < 0 {
		return b.Bool(false)
	}
	return record.AppendTag(b.Bool(true), when)
}

func readWhen(r *wire.Reader) tag {
	if r.Bool() {
		return record.ReadTag(r)
	}
	return record.Dispatch
}

func (c *Core) appendLocks(b wire.Buffer, members cast) wire.Buffer {
	b = b.Uint(c.locks.clock).Int(c.locks.open.count)
	for _, q := range c.locks.open.inOrder() {
		b = appendWhen(b.Uint(q.number).Text(q.object.Origin).Uint(q.object.Number).Int(q.class), q.when).Bool(q.careful)
		b = members.appendSome(members.appendSome(b, q.asked), q.waiting).Int(len(q.parts))
		for _, part := range q.parts {
			b = part.value.Append(b.Int(part.slot).Bool(part.opposed).Uint(uint64(part.generation)))
		}
	}
	return b
}

func (c *Core) readLocks(r *wire.Reader, members cast) {
	c.locks.clock = r.Uint()
	for range r.Count() {
		q := &lockRequest{number: r.Uint(), object: model.ObjectID{Origin: r.Text(), Number: r.Uint()}, class: r.Below(len(c.classes))}
		q.when, q.careful, q.asked, q.waiting = readWhen(r), r.Bool(), members.readSome(r), members.readSome(r)
		for range r.Count() {
			q.parts = append(q.parts, lockPart{r.Below(len(c.classes[q.class].slots)), r.Bool(), uint32(r.Uint()), record.ReadEntry(r, 1)})
		}
		c.locks.add(q)
	}
}

// appendQueues lists all runs in one order, since that of our own between two queues matters too.
func (c *Core) appendQueues(b wire.Buffer, members cast) wire.Buffer {
	runs, own := slices.Concat(c.events.Runs(), c.own.Runs()), map[*run]bool{}
	slices.SortFunc(runs, (*run).Compare)
	for _, q := range c.own.Runs() {
		own[q] = true
	}
	for _, q := range slices.Concat(c.dispatches.Runs(), runs) {
		var data []byte
		record.Each(q.Data, func(r *record.Record) {
			if r.Kind != record.SaveDue && r.Kind != record.Claim && r.Kind != record.ClaimsEnd {
				data = append(data, r.Whole...)
			}
		})
		if from := slices.Index(members, q.From); from >= 0 && len(data) > 0 {
			b = appendWhen(b.Bytes(data).Int(from), q.Tag).Uint(uint64(q.Epoch)).Bool(own[q])
		}
	}
	return b.Bytes(nil)
}

func (c *Core) readQueues(r *wire.Reader, members cast) {
	for data := r.Bytes(); len(data) > 0; data = r.Bytes() {
		switch from, when, epoch, own := members[r.Below(len(members))], readWhen(r), uint32(r.Uint()), r.Bool(); {
		case when.Time < 0:
			c.dispatches.Push(from, epoch, data)
		case own:
			c.own.Push(from, when, epoch, data)
		default:
			c.events.Push(from, when, epoch, data)
		}
	}
}

func appendInFlight(b wire.Buffer, inFlight map[*member][]byte) wire.Buffer {
	b = b.Int(len(inFlight))
	for _, m := range slices.SortedFunc(maps.Keys(inFlight), func(a, b *member) int { return cmp.Compare(a.Name, b.Name) }) {
		b = b.Text(m.Name).Bytes(inFlight[m])
	}
	return b
}

func readInFlight(r *wire.Reader) map[string][]byte {
	inFlight := map[string][]byte{}
	for range r.Count() {
		name := r.Text()
		inFlight[name] = r.Bytes()
	}
	return inFlight
}
