package acm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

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

// Question is what a Probe asks of a member.
type Question struct {
	// Filters asks for the member's filters.
	Filters bool `json:",omitempty"`
	// About lists nodes that do not answer for themselves.
	About []wire.NodeID `json:",omitempty"`
	// Evict names a member to declare lost.
	Evict string `json:",omitempty"`
	// Save is the label of a save to ask for, at the earliest time that the member can, unless that is after SaveBy.
	Save   string       `json:",omitempty"`
	SaveBy simtime.Time `json:",omitempty"`
	// Outcome is the label of the latest save that was asked for. If that was aborted, the answer is an error.
	Outcome string `json:",omitempty"`
	// Check is the label of a save that the member should be able to restore.
	Check string `json:",omitempty"`
	// Restore is the label of a save to return to.
	Restore string `json:",omitempty"`
	// Order replaces the order in force, if it is the later one.
	Order *Order `json:",omitempty"`
}

// Answer is a member's reply to any Question.
type Answer struct {
	// Host says that this is no simulation, but the observer that an HLA server keeps in a federation.
	Host    bool
	Filters map[string]string `json:",omitempty"`
	Status  MemberStatus
	Missing []string                     `json:",omitempty"`
	About   map[wire.NodeID]MemberStatus `json:",omitempty"`
	// Earliest is the earliest time for which the member could ask for a save.
	Earliest simtime.Time
	// Late says that it did not ask for the save, since it has moved past SaveBy.
	Late bool `json:",omitempty"`
	// Saving says that the save whose Outcome was asked for is under way.
	Saving bool `json:",omitempty"`
	// Saved names the members of the save that was checked.
	Saved []string `json:",omitempty"`
	Error string   `json:",omitempty"`

	Order Order
	// Horizon is how far the member has handled events, Position how far the order has let time run on, and Goal what it waits for.
	Horizon, Position, Goal simtime.Time
	// Costs says how long the member has waited for each of the others.
	Costs map[string]time.Duration
}

func (c *Core) onAsk(m *member, r *wire.Reader) {
	number, text := r.Uint(), r.Bytes()
	var q Question
	if json.Unmarshal(text, &q) != nil {
		r.Fail()
		return
	}
	a := Answer{About: map[wire.NodeID]MemberStatus{}, Costs: map[string]time.Duration{}}
	if err := c.obey(q, &a); err != nil {
		a.Error = err.Error()
	}
	a.Host = c.self.Observer && len(c.config.Card) > 0
	a.Status, a.Missing, a.Earliest = c.Status(), c.missing(), c.bound().Time
	a.Order, a.Horizon, a.Position, a.Goal = c.steering.Order, c.horizon.Time, c.position(), c.goal().Time
	for _, o := range c.members.list {
		a.Costs[o.Name] += o.cost
	}
	a.Saving = slices.ContainsFunc(c.saves.list, func(s *save) bool { return s.Label == q.Outcome })
	if last := c.saves.last; !a.Saving && a.Error == "" && last != nil && last.Label == q.Outcome && last.why != "" {
		a.Error = fmt.Sprintf("the save %q was aborted: %s", last.Label, last.why)
	}
	for _, id := range q.About {
		if o := c.members.byID[id]; o != nil && o.phase > unmet && o.phase < left {
			a.About[id] = o.status()
		}
	}
	text, _ = json.Marshal(a) // it holds nothing that could fail
	c.tell(c.to(m), c.control(record.Answer).Uint(number).Bytes(text))
	if q.Restore != "" {
		c.beginRestart(q.Restore, uint64(m.id)+number)
	}
}

func (c *Core) obey(q Question, a *Answer) (err error) {
	switch {
	case q.Filters:
		a.Filters = c.filters()
	case q.Order != nil:
		c.follow(steer{Order: *q.Order, Anchored: c.joining.running && c.regulating()})
	case q.Evict != "":
		err = c.Evict(q.Evict, "evicted by an operator")
	case q.Save != "":
		if a.Late = c.bound().Time > q.SaveBy; a.Late {
			break
		}
		if err = c.maySave(q.Save); err == nil {
			err = c.requestSave(q.Save, c.bound().Time, false)
		}
	case q.Check != "" && (c.regulating() || c.config.Federate):
		var info SaveInfo
		info, err = c.check(q.Check)
		a.Saved = info.Members
	}
	return err
}
