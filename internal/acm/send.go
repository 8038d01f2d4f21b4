package acm

import (
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// begin starts a record in the scratch buffer. Nothing else may be sent until it is.
func (c *Core) begin(kind record.Kind, when tag) wire.Buffer { return record.Begin(c.buf, kind, when) }

// control starts a record that has no place in simulation time.
func (c *Core) control(kind record.Kind) wire.Buffer { return c.begin(kind, record.Dispatch) }

// about starts a record about an object.
func (c *Core) about(kind record.Kind, when tag, o *store.Object, aux uint64) wire.Buffer {
	origin := o.Origin.Name
	if origin == c.self.Name {
		origin = ""
	}
	if kind.Introduces() && (!o.Registrant.Present || origin != "" && c.departsBefore(o.Registrant, when)) {
		aux |= record.Inherited
	}
	return record.AppendSubject(c.begin(kind, when), origin, o.Number, int(o.Class), aux)
}

func (c *Core) departsBefore(h *store.Holder, when tag) bool {
	return slices.ContainsFunc(c.members.departing, func(m *member) bool { return &m.Holder == h && m.departure.Before(when) })
}

// tell sends a control record.
func (c *Core) tell(to *audience, b wire.Buffer) { c.send(to, record.Dispatch, b) }

// send completes a record that was begun with the same when, and sends it.
func (c *Core) send(to *audience, when tag, b wire.Buffer) {
	c.buf = record.End(b)
	c.transmit(to, when, b)
	if to.self {
		var r record.Record
		r.Parse(b)
		c.take(c.self, &r)
	}
}

func (c *Core) transmit(to *audience, when tag, b []byte) {
	key := wire.Urgent
	if when.Time >= 0 {
		key, c.latest = max(wire.Key(when.Time), 1), simtime.Max(c.latest, when)
		if to.notedAt != c.members.notes+1 || when.Before(to.noted) {
			to.noted, to.notedAt = when, c.members.notes+1
			for _, p := range to.clocks {
				c.clock.Sent(p, when)
			}
		}
	}
	if len(to.peers) > 0 {
		c.transmitted++
		c.net.Send(to.peers, b, key)
	}
}

// enqueue completes a record and queues it as if it had come from that member.
func (c *Core) enqueue(from *member, when tag, b wire.Buffer) {
	c.buf = record.End(b)
	c.queue(from, when, b)
}

// remember completes a timed record of ours and keeps it until it is due.
func (c *Core) remember(when tag, b wire.Buffer) {
	c.buf = record.End(b)
	c.latest = simtime.Max(c.latest, when)
	c.own.Push(c.self, when, 0, b)
}

// floor returns the earliest tag that the simulation may put on an event. While it waits for its next event
// and has not got it, the others count on our bound, which may be as late as the wait's target allows.
func (c *Core) floor() tag {
	if c.wait.mode == NextEvent && !c.wait.woken {
		return simtime.Max(c.promise, c.beyond(c.wait.target))
	}
	return c.promise
}

// answerAt returns the stamp for our answer to a record that we are handling.
func (c *Core) answerAt(r *record.Record) tag {
	if r.Timed() && c.inOrder() {
		return c.promise
	}
	return record.Dispatch
}

// inOrder reports whether we handle timed requests at their place in the order, and answer with a stamp.
func (c *Core) inOrder() bool { return c.regulating() && !c.unconstrained && c.wait.mode != Regulating }

// ready refuses a call unless the simulation is running.
func (c *Core) ready() error {
	switch {
	case c.err != nil:
		return c.err
	case c.joining.running && c.self.phase == started:
		return nil
	case c.self.phase == left:
		return refusal.New(refusal.State, "%s has resigned", c.self.Name)
	}
	return refusal.New(refusal.State, "%s has not started: say start first", c.self.Name)
}

// stamp checks the time of a message, and returns its tag.
func (c *Core) stamp(at simtime.Time) (tag, error) {
	if c.err != nil || !c.joining.running || c.self.phase != started {
		return tag{}, c.ready()
	}
	if at == simtime.Untimed && !c.ended() {
		return record.Dispatch, nil
	}
	if floor := c.floor(); at >= floor.Time && at != simtime.End && c.regulating() && c.wait.mode != Regulating {
		return simtime.Max(floor, tag{Time: at}), nil
	}
	return tag{}, c.badStamp(at)
}

func (c *Core) badStamp(at simtime.Time) error {
	floor, lookahead := c.floor().Time, c.self.lookahead
	switch {
	case c.now.Time == simtime.End:
		return errEnded
	case c.self.dormant:
		return refusal.New(refusal.State, "%s does not regulate, so it sends only dispatches", c.self.Name)
	case !c.regulating():
		return refusal.New(refusal.State, "an observer sends only dispatches: leave the time out")
	case at == simtime.End:
		return refusal.New(refusal.Type, "an event cannot be stamped end: give a time in seconds")
	case floor == c.now.Time.Plus(lookahead):
		return refusal.New(refusal.TooEarly, "%v is before %v, the current time %v plus lookahead %v", at, floor, c.now.Time, lookahead)
	}
	return refusal.New(refusal.TooEarly, "%v is before %v, which the wait under way has promised with lookahead %v", at, floor, lookahead)
}

// ended reports whether only resigning remains. HLA's services without a time go on.
func (c *Core) ended() bool { return c.now.Time == simtime.End && !c.config.Federate }

var errEnded = refusal.New(refusal.State, "time has ended: only resign remains")

func checkSize(b wire.Buffer) error {
	if len(b) > record.MaxSize {
		return refusal.New(refusal.Limit, "the message takes %d bytes, and the limit is %d: send the values in parts", len(b), record.MaxSize)
	}
	return nil
}
