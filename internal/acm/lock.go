package acm

import (
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// A lock request goes to every regulating member, ourselves included, and each of them replies.
//
// The holder's word settles a timed request: it grants what is unlocked and denies the rest. Otherwise the request
// succeeds once all have replied or departed and nobody has objected, as in Ricart and Agrawala's mutual
// exclusion: an owner objects, and so does a member whose own request came first. That second rule needs no holder,
// so a lock that was in flight to a member that resigned or died is simply free, and every request is answered.
//
// An untimed request has no place in the event order, so it always waits for every reply, and so does a timed
// one that may have crossed it.

type verdict uint32

const (
	indifferent verdict = iota
	contested           // an earlier request of the replier's is open
	refused             // the holder says no
	yielded             // the holder says yes
	verdictBits = 2
	verdictMask = 1<<verdictBits - 1
)

// valuesAhead is set in the number of a reply that only carries a value for which the true reply has no room.
const valuesAhead = 1 << 63

type lockRequest struct {
	number  uint64 // from a Lamport clock, which orders untimed requests
	object  model.ObjectID
	class   int
	when    tag
	careful bool      // only the last reply decides
	asked   []*member // shared with other requests
	waiting []*member
	parts   []lockPart   // the attributes that have no answer yet
	earlier *lockRequest // about the same object
}

type lockPart struct {
	slot       int
	opposed    bool
	generation uint32 // the highest that a reply named
	value      record.Entry
}

type locks struct {
	clock   uint64
	open    requests
	untimed int

	// Those whom the last request went to, as of a version of the roster.
	asked    []*member
	audience *audience
	version  uint64
}

func (l *locks) add(q *lockRequest) {
	if l.open.add(q); q.when.Time < 0 {
		l.untimed++
	}
}

func (c *Core) lockTarget(id model.ObjectID, at simtime.Time, attributes []string) (*store.Object, tag, []int, error) {
	o, when, err := c.address(id, at)
	switch {
	case err != nil:
		return nil, when, nil, err
	case !c.locking():
		return nil, when, nil, refusal.New(refusal.State, "an observer neither takes locks nor gives them up")
	case len(attributes) == 0:
		return nil, when, nil, refusal.New(refusal.Syntax, "name at least one attribute")
	}
	slots, err := c.classes[o.Class].slotsOf(attributes)
	return o, when, slots, err
}

// Lock asks for attributes of the update set. Each of them is later delivered as Granted or Denied.
func (c *Core) Lock(id model.ObjectID, at simtime.Time, attributes []string) error {
	o, when, slots, err := c.lockTarget(id, at, attributes)
	for i := 0; err == nil && i < len(slots); i++ {
		err = mustPublish(&c.classes[o.Class], slots[i])
	}
	if err != nil {
		return err
	}
	c.locks.clock++
	q := &lockRequest{number: c.locks.clock, object: id, class: int(o.Class), when: when, careful: when.Time < 0}
	asked, to := c.lockKeepers()
	q.asked, q.waiting = asked, slices.Clone(asked)
	q.careful = q.careful || slices.ContainsFunc(asked, func(m *member) bool { return m.claiming })
	b := c.about(record.LockRequest, when, o, q.number)
	for _, slot := range slots {
		q.parts, b = append(q.parts, lockPart{slot: slot}), record.Entry{Slot: slot}.Append(b)
	}
	c.locks.add(q)
	c.sent++
	c.send(to, when, b)
	for _, m := range q.asked {
		if m.phase == left {
			c.replyFor(m, q)
		}
	}
	return nil
}

// lockKeepers returns the members that a request must ask, which seldom change, and the way to them.
func (c *Core) lockKeepers() ([]*member, *audience) {
	l, asked := &c.locks, make([]*member, 0, 16)
	for _, m := range c.members.list {
		if m.Present && !m.Observer {
			asked = append(asked, m)
		}
	}
	if asked = append(asked, c.self); l.version != c.members.version || !slices.Equal(asked, l.asked) {
		l.asked, l.audience, l.version = slices.Clone(asked), &audience{self: true}, c.members.version
		for _, m := range asked {
			if m.live() {
				l.audience.add(m)
			}
		}
	}
	return l.asked, l.audience
}

// replyFor stands in for the reply to an untimed request that a member will never give. What it holds is
// its own until its departure takes effect. A timed request just waits for that.
func (c *Core) replyFor(m *member, q *lockRequest) {
	o := c.known(q.object)
	if q.when.Time >= 0 || !slices.Contains(q.waiting, m) {
		return
	}
	origin := q.object.Origin
	b := record.AppendSubject(c.control(record.LockReply), origin, q.object.Number, q.class, q.number)
	for _, part := range q.parts {
		if o == nil || o.Tenure(part.slot).Holder == &m.Holder || c.horizon.Before(m.tookAt) {
			b = record.Entry{Slot: part.slot, Generation: uint32(refused)}.Append(b)
		}
	}
	c.enqueue(m, record.Dispatch, b)
}

func (c *Core) onLockRequest(in *incoming) {
	timed, when := in.record.Timed(), c.answerAt(&in.record)
	ordered := when.Time >= 0
	if c.locks.clock = max(c.locks.clock, min(in.Aux, valuesAhead/2)); !timed && in.from != c.self { // so that it stays below that bit
		in.from.claiming = true
	}
	origin := c.originOf(in.from, in.Origin)
	id, o := model.ObjectID{Origin: origin.Name, Number: in.Number}, c.subject(in, false)
	replies := make([]record.Entry, len(in.entries))
	var wanted, leaving []int
	for i, asked := range in.entries {
		slot, v := asked.Slot, indifferent
		reply := record.Entry{Slot: slot}
		if o != nil {
			reply.Generation = max(o.Tenure(slot).Generation, o.Slots[slot].Generation)
		}
		c.giveWayToNewcomer(id, slot, in)
		switch lock := lockOf(o, slot); {
		case o == nil && origin.Deleted.Has(in.Number), lock == store.Leaving, o != nil && o.Tenure(slot).Holder.Observer,
			c.transfers.withholds(o, slot, in.from):
			v = refused
		case lock.Owned():
			v, wanted = refused, append(wanted, slot)
		case lock == store.Unlocked && ordered:
			v, leaving, o.Slots[slot].Lock = yielded, append(leaving, slot), store.Leaving
		case c.contests(id, slot, in):
			v = contested
		case lock == store.Unlocked:
			o.Slots[slot].Lock = store.Passed
		}
		if (v == yielded || v == indifferent) && o != nil && (o.Slots[slot].Lock != store.Gone || orphaned(o, slot)) {
			reply.Value = o.Value(slot)
		}
		reply.Generation = reply.Generation<<verdictBits | uint32(v)
		replies[i] = reply
	}
	c.sendReply(in, id, when, replies)
	c.repeatDelete(o)
	if len(leaving) > 0 {
		c.remember(when, c.aboutSlots(record.Handover, when, o, leaving))
	}
	if len(wanted) > 0 && in.from != c.self {
		c.tellWanted(in.from, o, wanted, ordered)
	}
}

func (c *Core) sendReply(in *incoming, id model.ObjectID, when tag, replies []record.Entry) {
	send := func(number uint64, entries ...record.Entry) {
		b := record.AppendSubject(c.begin(record.LockReply, when), id.Origin, id.Number, in.Class, number)
		for _, e := range entries {
			b = e.Append(b)
		}
		c.send(c.to(in.from), when, b)
	}
	size := 0
	for i, reply := range replies {
		if size += len(reply.Value); size > record.MaxSize && reply.Value != nil {
			reply.Generation &^= verdictMask
			send(in.Aux|valuesAhead, reply)
			replies[i].Value = nil
		}
	}
	send(in.Aux, replies...)
}

func lockOf(o *store.Object, slot int) store.Lock {
	if o == nil {
		return store.Gone
	}
	return o.Slots[slot].Lock
}

func (c *Core) aboutSlots(kind record.Kind, when tag, o *store.Object, slots []int) wire.Buffer {
	b := c.about(kind, when, o, 0)
	for _, slot := range slots {
		b = record.Entry{Slot: slot, Generation: o.Tenure(slot).Generation}.Append(b)
	}
	return b
}

// contests reports whether an open request of ours goes before another member's.
func (c *Core) contests(id model.ObjectID, slot int, in *incoming) bool {
	for q := range c.locks.open.about(id) {
		if in.from != c.self && slices.ContainsFunc(q.parts, func(p lockPart) bool { return p.slot == slot }) && c.goesBefore(q, in) {
			return true
		}
	}
	return false
}

// giveWayToNewcomer gives up our open requests for an attribute that a member whom they did not ask may get first.
// The holder can yield to it over our objection, and it would then have no chance to object to us.
func (c *Core) giveWayToNewcomer(id model.ObjectID, slot int, in *incoming) {
	for q := range c.locks.open.about(id) {
		ahead := q.when.Time >= 0 && q.when.Before(in.record.When)
		if in.record.Timed() && !ahead && !slices.Contains(q.asked, in.from) {
			q.oppose(slot)
		}
	}
}

func (q *lockRequest) oppose(slot int) {
	if i := slices.IndexFunc(q.parts, func(p lockPart) bool { return p.slot == slot }); i >= 0 {
		q.parts[i].opposed = true
	}
}

func (c *Core) goesBefore(q *lockRequest, in *incoming) bool {
	switch theirs := in.record.When; {
	case (q.when.Time < 0) != (theirs.Time < 0) || !slices.Contains(q.asked, in.from):
		return true
	case q.when != theirs:
		return q.when.Before(theirs)
	case theirs.Time < 0 && q.number != in.Aux:
		return q.number < in.Aux
	}
	return c.self.Name < in.from.Name
}

func (c *Core) tellWanted(by *member, o *store.Object, slots []int, timed bool) {
	if timed {
		c.deliverSlots(Wanted, c.horizon, &by.Holder, o, slots)
		return
	}
	b := record.AppendSubject(c.control(record.Wanted), o.Origin.Name, o.Number, int(o.Class), 0)
	for _, slot := range slots {
		b = record.Entry{Slot: slot}.Append(b)
	}
	c.enqueue(by, record.Dispatch, b)
}

func (c *Core) onWanted(in *incoming) {
	if o := c.subject(in, false); o != nil {
		for _, e := range in.entries {
			c.addField(in.class, e.Slot, nil)
		}
		c.deliver(Wanted, in.record.When, &in.from.Holder, in.class, o, 0)
	}
}

func (c *Core) deliverSlots(t EventType, when tag, from *store.Holder, o *store.Object, slots []int) {
	if len(slots) == 0 {
		return
	}
	c.postpone()
	ci := &c.classes[o.Class]
	for _, slot := range slots {
		c.addField(ci, slot, nil)
	}
	c.deliver(t, when, from, ci, o, 0)
}
