package acm

import (
	"cmp"
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// MemberStatus is how one member stands.
type MemberStatus struct {
	Name      string       `json:"name"`
	Time      simtime.Time `json:"time"`
	Lookahead simtime.Time `json:"lookahead"`
	Observer  bool         `json:"observer"`
	// Mode is the wait that the member is in, or "busy", "paused" or "paced", or "silent" if it does not answer.
	// An HLA federate whose connection is broken is "disconnected", and has ResumeWithin seconds left to resume.
	Mode         string  `json:"mode"`
	ResumeWithin float64 `json:"resume_within,omitempty"`
	// Label is that of the synchronisation point, in the mode "sync".
	Label string `json:"label,omitempty"`
	// WaitingFor names the members that hold its wait.
	WaitingFor []string `json:"waiting_for"`
	// Silent says that the member did not answer, so that this is what the others know of it.
	Silent      bool   `json:"silent"`
	Sent        uint64 `json:"sent"`
	Received    uint64 `json:"received"`
	QueuedBytes int    `json:"queued_bytes"`
	// Lag is how far the member is behind the pace, and Cost how long it has kept another waiting, in seconds.
	Lag  float64 `json:"lag"`
	Cost float64 `json:"cost"`
}

// Status returns how we stand.
func (c *Core) Status() MemberStatus {
	holders, missing := c.Holders()
	s := MemberStatus{
		Name: c.self.Name, Time: c.now.Time, Lookahead: c.self.lookahead, Observer: c.self.Observer, Mode: cmp.Or(c.Steered(), c.wait.mode.String()),
		WaitingFor: []string{}, Sent: c.sent, Received: c.received, QueuedBytes: c.queued(), Lag: c.lag().Seconds(),
	}
	if c.config.Journal != nil && c.joining.running { // a recorder is never granted a time, and waits for nobody
		s.Time, s.Mode = max(s.Time, c.Reached()), "recording"
		return s
	}
	if c.wait.mode == Syncing {
		s.Label = c.wait.label
	}
	for _, h := range holders {
		s.WaitingFor = append(s.WaitingFor, h.Name)
	}
	s.WaitingFor = append(s.WaitingFor, missing...)
	slices.Sort(s.WaitingFor)
	s.WaitingFor = slices.Compact(s.WaitingFor)
	if c.config.Amend != nil {
		c.config.Amend(&s)
	}
	return s
}

func (m *member) status() MemberStatus {
	return MemberStatus{Name: m.String(), Time: m.clock.Now, Lookahead: m.lookahead, Observer: m.Observer, WaitingFor: []string{}}
}

// Holders returns the members that hold our wait, and the expected ones that have not said start.
func (c *Core) Holders() (holders []MemberStatus, missing []string) {
	if !c.wait.blocked || c.Steered() != "" {
		return nil, nil
	}
	for _, m := range c.filter(c.holds) {
		holders = append(holders, m.status())
	}
	if c.wait.mode == Starting {
		missing = c.missing()
	}
	return holders, missing
}

func (c *Core) holds(m *member) bool {
	switch c.wait.mode {
	case Joining:
		return m.awaited
	case Starting, Regulating:
		return c.owesWelcome(m)
	case Syncing:
		return c.owesSync(m)
	case Verifying:
		return c.owesClaims(m)
	case Resigning:
		return c.saves.awaits(m)
	}
	return m.regulates() && !c.wait.need.Before(m.clock.Bound()) || c.saves.cut != nil && c.wait.need == (tag{}) && c.saves.awaits(m) ||
		m.federate && m.live() && m.hold.up && m.stands || slices.ContainsFunc(c.losses.open, func(l *loss) bool { return l.awaits(m) })
}

// PeerStatus returns what we know of the member behind a peer.
func (c *Core) PeerStatus(p wire.Peer) MemberStatus {
	if int(p) < len(c.members.byPeer) && c.members.byPeer[p] != nil {
		return c.members.byPeer[p].status()
	}
	return MemberStatus{}
}

// Ping asks every member for a sign of life, and returns for each a count that grows whenever we hear from it.
func (c *Core) Ping() map[string]uint64 {
	heard := map[string]uint64{}
	if c.self.phase == left || c.restart != nil {
		return heard
	}
	c.tell(c.toEveryone(), c.control(record.Ping).Fixed(0))
	for _, m := range c.members.list {
		if m.connected && m.phase < left {
			heard[m.String()] = m.heard
		}
	}
	return heard
}

func (c *Core) onPing(m *member, r *wire.Reader) {
	c.tell(c.to(m), c.control(record.Pong).Fixed(r.Fixed()))
}
func (c *Core) onPong(m *member, r *wire.Reader) { c.accountFor(m, r.Fixed()) }
