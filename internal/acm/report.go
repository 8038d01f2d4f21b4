package acm

import (
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// bound returns the earliest tag at which we will send anything, unless an event wakes us.
func (c *Core) bound() tag {
	if w := &c.wait; w.mode == NextEvent && (w.run == nil || w.run.Tag.Time < 0) {
		return simtime.Max(c.promise, c.beyond(simtime.Min(c.goal(), c.saves.earliestHeld())))
	}
	return c.promise
}

// Report tells the others how we stand in time, if they need to know, and the paths what we wait for.
// The driver calls it before every flush.
func (c *Core) Report() {
	if c.restart != nil {
		return
	}
	c.report()
	hint := wire.Hint{Bound: wire.Never}
	if c.regulating() && c.self.phase == started {
		bound := c.clock.Reported()
		hint.Bound = wire.Key(bound.Time) + wire.Key(min(bound.Round, 1))
	}
	if w := &c.wait; w.blocked && w.stepping {
		hint.Need, hint.NextEvent = wire.Key(w.need.Time), w.mode == NextEvent
		if w.reach == Available {
			hint.Need, hint.NextEvent = wire.Urgent, false // it can act sooner than a path would think
		}
	} else if w.stepping {
		hint.Need, hint.NextEvent = c.hint.Need, c.hint.NextEvent
	}
	if hint != c.hint {
		c.hint = hint
		c.net.Hint(hint)
	}
}

func (c *Core) report() {
	c.FlushJournal()
	if !c.regulating() || c.wait.mode == Regulating || !c.joining.running || c.self.phase != started {
		return
	}
	bound := c.bound()
	if c.promise.Before(bound) {
		if !c.clock.WantsNotes() {
			c.clock.WantNotes()
			c.tell(c.toEveryone(), c.control(record.WantNotes))
		}
		bound = simtime.Max(c.promise, simtime.Min(bound, c.clock.Unnoted()))
	}
	if c.clock.Due(c.promise, bound) {
		c.buf = record.End(c.clock.AppendReport(c.control(record.Report), c.now.Time, c.promise, bound))
		c.members.notes++
		if to := c.toStarted(); len(to.peers) > 0 {
			c.net.Send(to.peers, c.buf, wire.Never)
		}
	}
}

func (c *Core) onWantNotes(m *member, _ *wire.Reader) {
	m.clock.NoteFromNow()
	c.members.notes++ // what an audience has accounted for left this member out
	c.tell(c.to(m), c.control(record.WillNote))
}

func (c *Core) onWillNote(m *member, _ *wire.Reader) { m.clock.Assured() }
