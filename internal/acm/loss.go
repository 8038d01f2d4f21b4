package acm

import (
	"fmt"
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/recent"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// The survivors of a loss agree on its time by flooding. Each cuts the lost member off, stops its own time, and
// names the latest promise that it had from the member, or a later time that someone else names. When all the
// regulating survivors name the same times for all open losses, nobody can name a later one, even if more die.
// Each then queues the departure, reports with it in mind, and says so. Time goes on when all have.

type loss struct {
	id      wire.NodeID
	at      tag // the latest time named so far
	hold    tag // we go no further meanwhile
	why     string
	decided bool
	named   map[*member]tag
	settled map[*member]bool
}

type losses struct {
	open   []*loss
	closed recent.Map[wire.NodeID, tag] // for members that hear of a loss late
	names  recent.Map[string, struct{}]
}

func (l *losses) find(id wire.NodeID) *loss {
	if i := slices.IndexFunc(l.open, func(o *loss) bool { return o.id == id }); i >= 0 {
		return l.open[i]
	}
	return nil
}

func (l *losses) pending(id wire.NodeID) bool { return l.find(id) != nil }

func (l *losses) includes(id wire.NodeID) bool { return l.closed.Has(id) || l.pending(id) }

// limit returns t, or an earlier tag at which an open loss holds us.
func (l *losses) limit(t tag) tag {
	for _, o := range l.open {
		t = simtime.Min(t, o.hold)
	}
	return t
}

// Lost returns the names of the regulating members that were lost while we ran.
func (c *Core) Lost() (names []string) {
	for name := range c.losses.names.All() {
		names = append(names, name)
	}
	return names
}

// WasLost reports whether a member that has gone did so without resigning.
func (c *Core) WasLost(id wire.NodeID) bool { return c.losses.includes(id) }

// Down notes that a node is gone.
func (c *Core) Down(peer wire.Peer, why string) {
	m := c.members.byPeer[peer]
	m.connected, m.alone, c.members.byPeer[peer] = false, nil, nil
	if c.regroup(); m.marked != nil {
		c.abort(m.marked, m.Name+" was lost")
	}
	if c.restart == nil {
		c.lose(m, why)
		c.stopAwaiting(m)
	}
	c.tidy(m)
}

// Evict declares a member lost.
func (c *Core) Evict(name, why string) error {
	m := c.find(func(m *member) bool { return m.connected && m.phase < left && m.String() == name })
	if m == nil {
		return refusal.New(refusal.Unknown, "no member is called %q", name)
	}
	c.expel(m, why)
	return nil
}

func (c *Core) expel(m *member, why string) {
	if m.connected {
		c.net.Drop(m.peer, why)
	}
	c.lose(m, why)
}

func (c *Core) lose(m *member, why string) {
	if m.phase == started && c.self.phase != left {
		c.openLoss(m.id, why)
	} else if m.phase < left {
		c.abortSavesOf(m)
		c.leave(m)
	} else if m.clock != nil {
		c.clock.Remove(m.clock)
		c.abortSavesOf(m)
	}
}

func (c *Core) openLoss(id wire.NodeID, why string) *loss {
	l := &loss{id: id, why: why, named: map[*member]tag{}, settled: map[*member]bool{}}
	m := c.members.byID[id]
	if l.hold = c.horizon.After(0); m != nil && m.phase == started && !m.Observer && !m.dormant {
		l.hold = simtime.Max(l.hold, m.clock.Promise())
	}
	if c.regulating() && c.joining.running {
		l.at = l.hold
	}
	c.losses.open = append(c.losses.open, l)
	c.sayLost(c.toEveryone(), l)
	if m == nil || m.phase >= left {
		return l
	}
	if m.connected {
		c.net.Drop(m.peer, why)
	}
	if c.abortSavesOf(m); m.phase == started {
		c.noteLeaver(Leaver{Name: m.Name})
	}
	if m.phase == started && !m.Observer && !m.departing && c.self.phase == started && c.err == nil { // those who halt with us are no further loss
		if c.losses.names.Add(m.Name, struct{}{}); c.config.HaltOnLoss {
			c.Fail(fmt.Errorf("%w: %s: %s", ErrLost, m.Name, why))
		}
	}
	c.leave(m)
	return l
}

func (c *Core) sayLost(to *audience, l *loss) {
	kind := record.Lost
	if l.decided {
		kind = record.Settled
	}
	c.tell(to, record.AppendTag(c.control(kind).Fixed(uint64(l.id)), l.at).Text(l.why).Bool(l.named == nil))
}

func (c *Core) retellLosses(to *member) {
	for _, l := range c.losses.open {
		c.sayLost(c.to(to), l)
	}
}

func (c *Core) onLost(m *member, r *wire.Reader)    { c.hearLoss(m, r, false) }
func (c *Core) onSettled(m *member, r *wire.Reader) { c.hearLoss(m, r, true) }

func (c *Core) hearLoss(from *member, r *wire.Reader, settled bool) {
	id, at, why, reply := wire.NodeID(r.Fixed()), record.ReadTag(r), r.Text(), r.Bool()
	if r.Err() != nil {
		return
	}
	if id == c.self.id {
		c.Fail(fmt.Errorf("%w: %s", ErrDropped, why))
		return
	}
	if final, ok := c.losses.closed.Get(id); ok {
		if !reply { // to a closed loss, which needs no reply in turn
			c.sayLost(c.to(from), &loss{id: id, at: final, why: why, decided: true})
		}
		return
	}
	l := c.losses.find(id)
	if l == nil {
		if l = c.openLoss(id, why); !c.losses.pending(id) {
			return
		}
	}
	l.named[from], l.settled[from] = at, settled
	if l.decided && !settled {
		c.sayLost(c.to(from), l)
	} else if l.at.Before(at) && !l.decided {
		l.at = at
		c.sayLost(c.toEveryone(), l)
	}
	c.settleLosses()
}

// awaits leaves out a member whose goodbye is held behind a save's marker. It will not answer, and the save needs time to go on.
func (l *loss) awaits(m *member) bool { return m.active() && !m.parting && !l.settled[m] }

func (c *Core) settleLosses() {
	disputed := slices.ContainsFunc(c.losses.open, func(l *loss) bool {
		return !l.decided && c.find(func(m *member) bool {
			at, named := l.named[m]
			return l.awaits(m) && (!named || at != l.at)
		}) != nil
	})
	for _, l := range slices.Clone(c.losses.open) {
		if !l.decided && !disputed {
			c.decideLoss(l)
		}
		if l.decided && c.find(l.awaits) == nil {
			c.closeLoss(l)
		}
	}
}

func (c *Core) decideLoss(l *loss) {
	l.decided = true
	if m := c.members.byID[l.id]; m != nil && m.Present && !m.departing {
		when := l.at
		if m.Observer || m.dormant {
			when = record.Dispatch
		}
		if c.members.depart(m, when); c.self.phase == started {
			c.enqueue(m, when, c.begin(record.Loss, when))
		} else {
			m.Present = false
			c.tidy(m)
		}
	}
	c.clock.Insist()
	c.report()
	c.sayLost(c.toEveryone(), l)
}

func (c *Core) closeLoss(l *loss) {
	c.losses.open = without(c.losses.open, l)
	c.losses.closed.Add(l.id, l.at)
	c.clock.DropNotes(l.id)
	c.acceptWaiting()
}
