package acm

import (
	"math"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// This file holds what HLA adds to time. A federate starts dormant and unconstrained: it owns and locks like any
// member, but holds nobody back and takes events as they come. Becoming regulating repeats the handshake of a
// start: everyone stops for it and says how far they have come.

// Reach says how much of its last instant a wait for time covers.
type Reach uint8

const (
	// OneRound is the native wait.
	OneRound Reach = iota
	// WholeInstant covers every round, so that no event with the granted time can follow, or be sent.
	WholeInstant
	// Available ends once no earlier event can come, with those of the granted time that are there.
	Available
)

const lastRound = math.MaxUint64 - 1<<32 // leaves room for After at the end of time

func (w *wait) cover(t tag) tag {
	if w.reach == WholeInstant {
		return tag{Time: t.Time, Round: lastRound}
	}
	return t
}

// reachable reports whether the wait may hand over what lies at t.
func (w *wait) reachable(t, safe tag) bool {
	return t.Before(safe) || w.reach == Available && t.Time <= safe.Time && safe != tag{}
}

// beyond returns the earliest tag at which a member can cause something once it has been granted t.
func (c *Core) beyond(t tag) tag {
	if t.Round >= lastRound && c.self.lookahead == 0 {
		return t.After(1)
	}
	return t.After(c.self.lookahead)
}

// Request is Advance with another Reach.
func (c *Core) Request(mode Mode, reach Reach, t simtime.Time) error {
	if err := c.free(); err != nil {
		return err
	}
	c.wait.reach = reach
	return c.Advance(mode, t)
}

// Regulate begins the wait that makes us regulating. When it is done, Now is late enough for all the others.
func (c *Core) Regulate(lookahead simtime.Time) error {
	if err := c.free(); err != nil {
		return err
	}
	if !c.self.dormant {
		return refusal.New(refusal.State, "%s is regulating already", c.self.Name)
	}
	c.self.dormant, c.self.lookahead, c.promise = false, lookahead, tag{}
	c.clock.SetLookahead(nil, lookahead)
	c.beginWait(Regulating)
	c.askForWelcomes()
	return nil
}

// heed follows a member's switch, and reports whether that has made it regulating.
func (c *Core) heed(m *member, dormant bool, lookahead simtime.Time) (woken bool) {
	m.lookahead = lookahead
	if c.clock.SetLookahead(m.clock, lookahead); m.dormant == dormant {
		return false
	}
	if m.dormant = dormant; m.phase == started {
		c.setPhase(m, started)
		c.noteStarted(m)
		c.countTime(m)
		c.settleLosses()
	}
	return !dormant
}

// countTime lets a started member hold our time back, or stops that.
func (c *Core) countTime(m *member) {
	if m.regulates() {
		c.clock.Add(m.clock, m.lookahead)
	} else {
		c.clock.Pass(m.clock)
	}
	if c.joining.running {
		c.clock.Recap()
		c.report()
	}
}

func (c *Core) stepRegulate() Step {
	if c.find(c.owesWelcome) != nil {
		return Blocked
	}
	c.clock.Recap()
	if c.promise = c.beyond(c.horizon); c.joining.from.Before(c.promise) {
		return Done
	}
	// The others are too far ahead for our lookahead, so we go to where they are, with the events on the way.
	c.wait.target, c.promise = c.joining.from, c.beyond(c.joining.from)
	c.beginWait(Advancing)
	c.wait.reach = Available
	return again
}

// Deregulate stops holding the others' time back.
func (c *Core) Deregulate() {
	if c.regulating() {
		c.clock.Insist() // for the notes of our last events
		c.report()
		c.self.dormant = true
		c.saySwitches()
	}
}

// SetLookahead changes the lookahead. What has been promised stands, so a shorter one takes effect as time goes on.
func (c *Core) SetLookahead(lookahead simtime.Time) {
	c.self.lookahead = lookahead
	c.clock.SetLookahead(nil, lookahead)
	c.promise = simtime.Max(c.promise, c.beyond(c.horizon))
	c.report() // first, or the others would judge what we have sent so far by the new lookahead
	c.saySwitches()
}

func (c *Core) saySwitches() {
	c.tell(c.toEveryone(), c.control(record.Switches).Bool(c.self.dormant).Fixed(uint64(c.self.lookahead)))
}

func (c *Core) onSwitches(m *member, r *wire.Reader) { c.heed(m, r.Bool(), record.ReadTime(r)) }

// Constrain says whether events wait for their turn. Those that no longer have to are released in order.
func (c *Core) Constrain(constrained bool) {
	if c.unconstrained = !constrained; c.unconstrained {
		c.releaseEvents()
	}
}

func (c *Core) releaseEvents() {
	for c.events.Head() != nil {
		queued := c.events.Pop()
		c.dispatches.Push(queued.From, queued.Epoch, queued.Data)
		c.pool.Release(queued)
	}
	c.wait.blocked = true // so that the next Step begins a pass
}

// FlushQueue begins a wait that hands over every queued event, and grants as much of t as is certain.
// It also returns the time up to which the federate could go if it took those events as they are.
func (c *Core) FlushQueue(t simtime.Time) (optimistic simtime.Time, err error) {
	if err := c.freeFor(t); err != nil {
		return 0, err
	}
	optimistic = t
	if head := c.events.Head(); head != nil {
		optimistic = max(min(t, head.Tag.Time), c.now.Time)
	}
	grant := optimistic
	if galt, defined := c.GALT(); defined && !c.unconstrained {
		grant = min(grant, galt)
	}
	c.releaseEvents()
	c.now = simtime.Max(c.now, tag{Time: grant})
	c.reach(c.now, nil)
	c.beginWait(Polling)
	return optimistic, nil
}

// GALT returns the time before which no event can come any more, if any other member regulates.
func (c *Core) GALT() (_ simtime.Time, defined bool) {
	ours := simtime.Never
	if c.regulating() {
		ours = c.bound()
	}
	galt := c.losses.limit(c.clock.Certain(ours))
	return max(galt.Time, c.horizon.Time), galt != simtime.Never
}

// LITS returns the earliest time that an event yet to be delivered can have, if there can be any.
func (c *Core) LITS() (simtime.Time, bool) {
	lits, defined := c.GALT()
	for _, queued := range c.events.Runs() {
		if messagesIn(queued) > 0 {
			return min(lits, queued.Tag.Time), true
		}
	}
	return lits, defined
}
