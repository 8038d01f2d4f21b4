package acm

import (
	"slices"

	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// A member that says start asks every other for a welcome. From then on the other sends it what it has
// subscribed to and lets it hold time back. The welcome names how far the other has come, and the member starts
// at the latest of those times, so it can send nothing into anyone's past.

// Start ends set-up, and begins the wait for the others.
func (c *Core) Start() error {
	switch {
	case c.err != nil:
		return c.err
	case c.wait.mode == Starting:
		return nil
	case c.self.phase != admitted:
		return refusal.New(refusal.State, "%s has started already", c.self.Name)
	}
	c.self.phase = started
	c.noteStarted(c.self)
	c.beginWait(Starting)
	c.askForWelcomes()
	return nil
}

func (c *Core) askForWelcomes() {
	c.joining.attempt++
	c.sayStart(c.toEveryone())
}

func (c *Core) sayStart(to *audience) {
	attempt := c.joining.attempt
	if c.joining.running && c.wait.mode != Regulating {
		attempt = 0 // no welcome is needed
	}
	c.tell(to, c.declared().Declarations.Append(c.control(record.Start).Uint(attempt).Bool(c.self.dormant).Fixed(uint64(c.self.lookahead))))
}

func (c *Core) noteStarted(m *member) {
	c.joining.sawAny = c.joining.sawAny || !m.Observer
	if !m.dormant || m.restored || c.config.Federate { // a native member would run away from a federate that does not regulate yet
		c.noteExpected(m.Name)
	}
}

func (c *Core) noteExpected(name string) {
	if started, expected := c.joining.expected[name]; expected && !started {
		c.joining.expected[name] = true
		c.joining.unstarted--
	}
}

func (c *Core) onStart(m *member, r *wire.Reader) {
	attempt, dormant, lookahead, declared := r.Uint(), r.Bool(), record.ReadTime(r), interest.Read(r)
	if r.Err() != nil || m.phase < admitted {
		r.Fail()
		return
	}
	if woken := c.heed(m, dormant, lookahead); m.phase == admitted {
		c.countIn(m, declared)
	} else if woken {
		m.late, m.startsAt = c.joining.running, c.earliestStart(m)
	} else if m.late && !m.Observer && attempt != 0 { // a member may have left since, without welcoming it
		m.startsAt = simtime.Max(m.startsAt, c.earliestStart(m))
	}
	if attempt == 0 {
		return
	}
	b := record.AppendTag(c.control(record.Welcome).Uint(attempt).Bool(m.late), m.startsAt)
	var counted []*member
	if m.late {
		counted = c.filter(func(o *member) bool { return o != m && o.regulates() && !o.parting })
	}
	b = c.appendExpected(record.AppendIDs(b, ids(counted)), m)
	c.tell(c.to(m), c.appendLeavers(c.syncs.appendPassed(b), m))
}

// appendExpected tells a late joiner who has started with us, or it would wait for those that have left since.
func (c *Core) appendExpected(b wire.Buffer, joiner *member) wire.Buffer {
	var names []string
	if joiner.late {
		names = c.config.Expect
	}
	return record.AppendNames(b, names)
}

func (c *Core) countIn(m *member, declared interest.Declarations) {
	c.setPhase(m, started)
	c.noteStarted(m)
	m.Present, m.late = true, c.joining.running && !m.restored
	c.retellLosses(m)
	c.passOn(c.to(m))
	c.countTime(m)
	if m.restored {
		c.replay(m)
		return
	}
	if cut := c.saves.cut; cut != nil && slices.Contains(cut.others, m) {
		c.abort(cut, m.Name+" started in the middle of it")
	}
	if origin := c.objects[m.Name]; origin != nil {
		origin.Renew(&m.Holder)
	}
	m.startsAt = c.earliestStart(m)
	c.serve(m, declared, record.Dispatch)
	c.retellSync(m)
}

// earliestStart is as far as we have come. A joiner also starts after the saves that it has no part in,
// and after the departure of the member that had its name.
func (c *Core) earliestStart(m *member) tag {
	if c.self.Observer || c.self.dormant && c.unconstrained || m.dormant {
		return tag{}
	}
	start := c.horizon
	for _, s := range c.saves.list {
		if !m.Observer && !slices.Contains(s.others, m) {
			start = simtime.Max(start, tag{Time: s.At})
		}
	}
	for _, o := range c.members.departing {
		if o != m && o.Name == m.Name {
			start = simtime.Max(start, o.departure)
		} else if !m.Observer {
			start = simtime.Max(start, tag{Time: o.clock.Now})
		}
	}
	return start
}

func (c *Core) onWelcome(m *member, r *wire.Reader) {
	attempt, late, start, counted := r.Uint(), r.Bool(), record.ReadTag(r), record.ReadIDs(r)
	if c.joining.running && c.wait.mode != Regulating || attempt != c.joining.attempt {
		return
	}
	for _, name := range record.ReadNames(r) {
		c.noteExpected(name)
	}
	if c.joining.from = simtime.Max(c.joining.from, start); c.saves.restoredID == 0 && !c.joining.running {
		c.syncs.readPassed(r)
		c.readLeavers(r)
		c.horizon = simtime.Max(c.horizon, start)
	}
	m.findsUs = late
	// The sender may yet be woken by a member that we have never counted or no longer count. We would
	// not see that coming, so we ask again until the two of us agree on who is there.
	if slices.ContainsFunc(counted, c.overlooks) {
		c.sayStart(c.to(m))
		return
	}
	m.welcomed = attempt
}

func (c *Core) overlooks(id wire.NodeID) bool {
	m := c.members.byID[id]
	return !c.losses.pending(id) && (m == nil || m.phase != started && (m.phase != left || m.welcomed == 0))
}

// owesWelcome reports whether our start waits for m. A node that has not said hello waits for us instead.
func (c *Core) owesWelcome(m *member) bool {
	return m.connected && m.greeted() && !m.optional && m.welcomed != c.joining.attempt
}

// missing returns the expected members that have not said start.
func (c *Core) missing() []string {
	if c.joining.running {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.config.Expect), func(name string) bool { return c.joining.expected[name] })
}

func (c *Core) stepStart() Step {
	if c.joining.unstarted > 0 && !c.joining.running || c.find(c.owesWelcome) != nil {
		return Blocked
	}
	c.joining.running = true
	if c.saves.restoredID == 0 {
		c.now, c.joining.startedAt = c.horizon, c.horizon
	}
	c.promise = simtime.Max(c.promise, c.beyond(c.horizon))
	when := record.Dispatch
	if c.regulating() {
		when = c.promise
	}
	if running := c.among(func(m *member) bool { return m.live() && m.findsUs }); len(running.peers) > 0 {
		c.send(running, when, c.begin(record.Joined, when))
	}
	c.openJournal(c.recorders(), c.saves.restoredID == 0)
	if c.regulating() {
		c.anchorPace()
	}
	c.catchUpWithSyncs()
	c.scheduleSave(c.horizon.Time)
	c.clock.Recap()
	return Done
}
