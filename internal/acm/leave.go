package acm

import (
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// Leaving has two moments. A member has left once its goodbye, or word of its loss, gets here: it sends nothing
// more and holds nobody back. Its departure is an event: only there do its objects go and its locks come free.

// Resign leaves the confederation, and begins the wait for the outcome of any save under way.
// With keep, our objects stay behind, unlocked.
func (c *Core) Resign(keep bool) error {
	switch {
	case c.err != nil || c.wait.mode == Resigning:
		return c.err
	case c.self.phase == left:
		return refusal.New(refusal.State, "%s has resigned", c.self.Name)
	case c.self.phase == started:
		c.handOver(keep)
	}
	c.tell(c.among(func(m *member) bool { return m.phase != probing }), c.goodbye())
	c.self.phase = left
	c.out.notices = slices.DeleteFunc(c.out.notices, func(e *Event) bool { return e.Type < Committed })
	c.wait.run = nil
	c.beginWait(Resigning)
	c.leaveSaves()
	return nil
}

func (c *Core) handOver(keep bool) {
	when := record.Dispatch
	if c.regulating() && c.joining.running {
		when = simtime.Max(c.bound(), c.latest)
	}
	c.noteResignation(when, keep)
	c.outlook = nil
	bequeathed := false
	for _, o := range c.objects.All() {
		if passed := o.Tenure(0).Generation; passed > 0 && o.Slots[0].Lock == store.Gone && !c.outlookFor(when).deleted[o] {
			// Some may not have heard yet that it is no longer ours, and would delete it with us.
			c.send(c.toStarted(), when, record.Entry{Generation: passed - 1}.Append(c.about(record.Bequest, when, o, 0)))
		}
		if keep || o.Slots[0].Lock != store.Locked {
			bequeathed = bequeathed || o.Holds() || o.Shared()
			c.sendValues(c.toStarted(), record.Bequest, when, o, 0, func(slot int) bool { return o.Slots[slot].Lock != store.Gone })
		}
	}
	informed := c.filter(func(m *member) bool { return bequeathed && m.live() })
	c.send(c.toStarted(), when, record.AppendNames(c.begin(record.Resign, when).Bool(bequeathed), names(informed)))
	c.clock.Insist() // for the notes of these last events
	c.report()
}

func (c *Core) onGoodbye(m *member, r *wire.Reader) {
	if r.More() {
		c.noteLeaver(readLeaver(r))
	}
	if !m.departing {
		m.Present = false // it never knew that we had started, so we have nothing of its
	}
	c.leave(m)
	c.excuse(m)
}

// leave stops counting on a member.
func (c *Core) leave(m *member) {
	if m.phase >= left {
		return
	}
	unwelcoming := c.wait.mode == Starting && m.phase == started && !m.Observer && !m.dormant && m.welcomed == 0
	c.setPhase(m, left)
	c.members.unanswered, m.claiming = without(c.members.unanswered, m), false
	if m.clock != nil {
		c.clock.Remove(m.clock)
	}
	if !m.refused {
		c.stopAwaiting(m)
	}
	if c.self.phase == left {
		return
	}
	if unwelcoming { // we lack its notes, and the welcomes so far counted on them
		c.askForWelcomes()
	}
	for _, q := range c.locks.open.inOrder() {
		c.replyFor(m, q)
	}
	c.dropFromTransfers(m)
	c.settleLosses()
	c.acceptWaiting()
}

func (c *Core) acceptWaiting() {
	for _, m := range slices.Clone(c.members.unanswered) {
		c.accept(m)
	}
}

// onDeparture carries out a resignation or a loss at its place in the order.
func (c *Core) onDeparture(m *member, r *record.Record, body *wire.Reader) {
	notice, why, orphans, knew := Lost, lost, true, []string(nil)
	if r.Kind == record.Resign {
		notice, why, orphans, knew = Resigned, resigned, body.Bool(), record.ReadNames(body)
	}
	m.Present, m.departing, c.members.departing = false, false, without(c.members.departing, m)
	// Bequests reached only those whom the resigner knew, and after a loss there are none.
	// And one whose subscriptions are untimed may have asked for the values when neither their holder nor we answered.
	uninformed := new(audience)
	if orphans {
		heir := c.heir() == c.self
		uninformed = c.among(func(o *member) bool {
			return o.live() && (!slices.Contains(knew, o.Name) || heir && (o.Observer || o.federate))
		})
	}
	for _, o := range c.objects.All() {
		if o.Owner() == &m.Holder && (why == resigned || !m.keepOnLoss) {
			c.remove(o, &m.Holder, r, why)
			c.postpone()
		} else if c.locking() && len(uninformed.peers) > 0 {
			c.sendValues(uninformed, record.Bequest, c.answerAt(r), o, 0, func(slot int) bool { return orphaned(o, slot) })
		}
	}
	for _, q := range c.locks.open.inOrder() {
		if slices.Contains(q.waiting, m) {
			c.conclude(q, m, nil, r)
			c.postpone()
		}
	}
	c.notify(notice, m, r.When)
	c.retire(m)
	c.tidy(m)
	c.acceptWaiting()
}

// sharesDoomedObjects reports whether m's departure has yet to remove objects that have other holders too. Those
// would show their part to a new member of m's name, for which the objects' numbers should be free.
func (c *Core) sharesDoomedObjects(m *member) bool {
	origin := c.objects[m.Name]
	if !m.departing || origin == nil || !origin.Shared || m.keepOnLoss && c.losses.includes(m.id) {
		return false
	}
	return slices.ContainsFunc(origin.AppendObjects(nil), func(o *store.Object) bool { return o.Shared() && o.Owner() == &m.Holder })
}

// retire frees the numbers of a departed member, except those that a late update from another holder could use.
func (c *Core) retire(m *member) {
	namesake := c.members.hasNamesake(m, func(*member) bool { return true })
	if origin := c.objects[m.Name]; origin != nil && !namesake && m.Name != c.self.Name && origin.Empty() && !origin.Shared {
		delete(c.objects, m.Name)
		c.origin = c.objects[c.self.Name]
	}
}
