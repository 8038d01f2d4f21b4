package acm

import (
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
)

// Mode says what the simulation is waiting in.
type Mode uint8

// The modes, which print as the statements of the text protocol.
const (
	Busy Mode = iota
	Joining
	Starting
	Advancing
	NextEvent
	Polling
	Syncing
	Verifying
	Regulating
	Resigning
)

func (m Mode) String() string {
	return [...]string{"busy", "join", "start", "advance", "next", "poll", "sync", "verify", "regulate", "resign"}[m]
}

// Step is what a call of Core.Step came to.
type Step uint8

// The results of Core.Step.
const (
	// Delivered means that Core.Event holds a delivery.
	Delivered Step = iota
	// Blocked means that the wait needs more from the network. Call Report before sleeping.
	Blocked
	// Done means that the wait is over.
	Done
	// NeedState means that the simulation must give its state to Core.Cut.
	NeedState
	// Restarting means that the confederation returns to a save: see Core.Successor.
	Restarting
	// Failed means that Core.Err says why the run is over.
	Failed
	// again means that Step has got somewhere, but has nothing to show yet.
	again
)

type wait struct {
	mode   Mode
	target tag
	reach  Reach
	label  string
	// woken says that an event at the horizon has been delivered, so that a wait for the next event ends there.
	woken    bool
	blocked  bool
	stepping bool // the latest wait was for time
	need     tag  // what must be safe for a blocked wait to go on

	// A wait goes in passes: the dispatches that were queued when the pass began, then the events that were safe
	// by then. So a dispatch precedes what its sender promised after it, and a flood of them cannot stall time.
	dispatches int
	safe       tag

	run  *run // being handled
	rest []byte
}

func (c *Core) beginWait(mode Mode) {
	w := &c.wait
	w.mode, w.woken, w.stepping = mode, false, mode == Advancing || mode == NextEvent
	c.beginPass()
}

func (c *Core) beginPass() {
	c.wait.blocked, c.wait.dispatches, c.wait.safe = false, c.dispatches.Len(), c.safe()
}

// free refuses a new wait while an interrupted one still binds us.
func (c *Core) free() error {
	if err := c.ready(); err != nil {
		return err
	}
	switch w := &c.wait; w.mode {
	case Advancing, NextEvent:
		return refusal.New(refusal.State, "the interrupted wait for %v has promised already: repeat %v %v, or resign", w.target.Time, w.mode, w.target.Time)
	case Regulating:
		return refusal.New(refusal.State, "%s has yet to become regulating", c.self.Name)
	case Syncing:
		return refusal.New(refusal.State, "the interrupted sync %q has been announced: repeat it, or resign", w.label)
	}
	if c.ended() {
		return errEnded
	}
	return nil
}

// freeFor is free for a wait that aims at t.
func (c *Core) freeFor(t simtime.Time) error {
	err := c.free()
	if err == nil && t < c.now.Time {
		return refusal.New(refusal.TooEarly, "%v is before the current time %v", t, c.now.Time)
	}
	return err
}

// Advance begins a wait for every event up to t, or with NextEvent for those of the earliest tag up to t.
// It resumes an interrupted wait for the same.
func (c *Core) Advance(mode Mode, t simtime.Time) error {
	if c.wait.mode == mode && c.wait.target.Time == t {
		return c.err
	}
	if err := c.freeFor(t); err != nil {
		return err
	}
	c.wait.target = simtime.Max(c.wait.cover(simtime.Max(tag{Time: t}, c.now.After(0))), c.horizon)
	if mode == Advancing {
		c.promise = simtime.Max(c.promise, c.beyond(c.wait.target))
	}
	c.beginWait(mode)
	return nil
}

// Poll begins a wait for the dispatches that have come.
func (c *Core) Poll() error {
	err := c.free()
	if err == nil {
		c.beginWait(Polling)
	}
	return err
}

// Interrupt notes that nobody drives the wait any more.
func (c *Core) Interrupt() { c.wait.blocked = false }

// Step carries the wait forward until it has something to report.
func (c *Core) Step() Step {
	w := &c.wait
	if w.blocked {
		c.beginPass()
	}
	for {
		switch {
		case c.err != nil:
			return Failed
		case c.restart != nil && c.self.phase == started:
			return Restarting
		case len(c.out.notices) > 0 && c.joining.running:
			c.out.popNotice()
			if e := &c.out.event; e.Type >= Joined && e.Type <= Aborted && e.Time == simtime.Untimed {
				c.uncounted++
			} else {
				c.received++
			}
			return Delivered
		case w.run != nil:
			if c.stepRun() {
				c.received++
				return Delivered
			}
		case w.dispatches > 0 && w.mode >= Advancing && w.mode != Resigning:
			w.dispatches--
			c.open(c.dispatches.Pop())
		default:
			if step := c.stepMode(); step != again {
				return step
			}
		}
	}
}

func (c *Core) stepMode() Step {
	w, step := &c.wait, Blocked
	switch w.mode {
	case Advancing, NextEvent:
		step = c.stepTime()
	case Joining:
		step = doneIf(c.self.phase >= admitted)
	case Starting:
		step = c.stepStart()
	case Syncing:
		step = c.stepSync()
	case Verifying:
		step = c.stepVerify()
	case Regulating:
		step = c.stepRegulate()
	case Resigning:
		step = doneIf(len(c.saves.list) == 0)
	case Polling, Busy:
		step = Done
	}
	if step == Blocked && (w.mode == Starting || w.mode == Syncing) { // it may never end, and a joint save must then fail
		c.standAt(simtime.Untimed)
	}
	if w.mode >= Polling && w.mode != Resigning && c.abortStalledSave() {
		return again
	}
	switch {
	case step == Done:
		w.mode, w.reach = Busy, OneRound
	case step != Blocked:
	case w.mode >= Advancing && w.mode != Resigning && (c.dispatches.Len() > 0 || w.safe.Before(c.safe())):
		c.beginPass()
		return again
	default:
		w.blocked = true
	}
	return step
}

func doneIf(done bool) Step {
	if done {
		return Done
	}
	return Blocked
}

func (c *Core) open(r *run) {
	c.wait.run, c.wait.rest = r, r.Data
	if !r.From.Present { // what a lost member had stamped beyond its loss
		c.wait.rest = nil
	}
}

// stepRun handles records of the open run until one makes a delivery, and reports whether one did.
func (c *Core) stepRun() bool {
	w := &c.wait
	var r record.Record
	for r.Parse(w.rest) {
		w.rest = w.rest[len(r.Whole):]
		if c.config.Federate && !c.noteExtras(&r) {
			continue
		}
		c.handle(w.run.From, &r, w.run.Epoch)
		if c.out.ready {
			c.out.ready = false
			return true
		}
		if len(c.out.notices) > 0 {
			return false
		}
	}
	c.pool.Release(w.run)
	w.run = nil
	return false
}

// safe returns the earliest tag at which an event may still come.
func (c *Core) safe() tag {
	if c.unconstrained {
		return simtime.Never
	}
	if !c.joining.sawAny {
		return tag{} // an observer that came first has no time to follow yet
	}
	return c.losses.limit(c.clock.Safe())
}

// goal returns the tag that the wait for time would be granted if no earlier event came.
func (c *Core) goal() tag {
	w := &c.wait
	if w.mode == Advancing {
		return w.target
	}
	if w.woken {
		return simtime.Max(w.cover(c.horizon), c.horizon)
	}
	if head := c.events.Head(); head != nil && head.Tag.Before(w.target) {
		return simtime.Max(w.cover(simtime.Max(head.Tag, c.horizon)), c.horizon)
	}
	return w.target
}

func (c *Core) stepTime() Step {
	w, goal := &c.wait, c.goal()
	if len(c.saves.list) > 0 {
		if step, due := c.stepSave(goal); due {
			return step
		}
	}
	if len(c.saves.holders) > 0 && c.heldByFederates(goal) {
		return Blocked
	}
	if c.fence.up && c.fenced(goal) {
		w.need = tag{Time: max(c.fence.at, 0)}
		return Blocked
	}
	head, reach := c.events.Head(), goal
	if head != nil && goal.Before(head.Tag) && (w.reach != Available || goal.Time < head.Tag.Time) {
		head = nil
	}
	// A member that saves takes nothing before the whole step is safe, since a save would have to come first.
	if head != nil && c.config.Vault == nil {
		reach = simtime.Max(head.Tag, c.horizon)
	}
	if !w.woken || w.mode == Advancing || w.reach == WholeInstant {
		if w.need = goal; !w.reachable(reach, simtime.Min(w.safe, c.safe())) {
			return Blocked
		}
	}
	if head != nil {
		reach = head.Tag
	}
	if reach.Time > c.steering.ceiling && c.held(reach.Time) {
		return Blocked
	}
	if head == nil {
		c.reach(goal, nil)
		if c.now = c.horizon; c.journal.to != nil {
			c.noteGrant()
		}
		return Done
	}
	if c.reach(head.Tag, head); w.reach == WholeInstant { // as our bound has said
		c.promise = simtime.Max(c.promise, c.beyond(w.cover(c.horizon)))
	}
	c.open(c.events.Pop())
	return again
}

// reach moves the horizon to t, and carries out our own records that come before next, or up to t without one.
func (c *Core) reach(t tag, next *run) {
	if c.horizon.Before(t) {
		c.horizon, c.promise = t, simtime.Max(c.promise, c.beyond(t))
	}
	for own := c.own.Head(); own != nil && !t.Before(own.Tag) && (next == nil || own.Before(next)); own = c.own.Head() {
		c.carryOut(c.own.Pop())
	}
}
