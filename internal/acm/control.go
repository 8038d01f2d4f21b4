package acm

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// Pausing, stepping and pacing are one mechanism: a ceiling on the times that a member delivers and grants.
// Promises and bounds ignore it, so it decides when things happen and never what happens.

// Freeze is the At of an Order that stops each member where it is.
const Freeze = simtime.Untimed

// Order is an operator's word on how time may pass. Members pass it on, so one that reaches any reaches all.
type Order struct {
	// Of two orders the one with the higher Version stands, and then that of the higher node.
	Version uint64
	By      wire.NodeID
	// Paused says that nothing later than At happens.
	Paused bool
	At     int64 // a simtime.Time, or Freeze
	// Pace is simulated seconds per second, counted from Origin, or 0 for no limit.
	Pace   float64
	Origin simtime.Time
}

// Compare says which of two orders stands.
func (o Order) Compare(p Order) int {
	return cmp.Or(cmp.Compare(o.Version, p.Version), cmp.Compare(o.By, p.By))
}

type steering struct {
	Order
	// Up to ceiling, a wait need not look at the order.
	ceiling simtime.Time
	// began is the stopwatch's reading at the origin. A pace that is set before the start counts from the start.
	began    time.Duration
	anchored bool
	holding  bool // the pace alone keeps the wait from due
	due      simtime.Time
	lag      time.Duration
}

func newSteering(pace float64) steering {
	if pace == 0 {
		return steering{ceiling: simtime.End}
	}
	return steering{Version: 1, Pace: pace, ceiling: -1}
}

// after returns the steering for a core that has gone back to t.
func (s steering) after(t simtime.Time) steering {
	s.At, s.Origin, s.anchored, s.holding, s.ceiling = min(s.At, int64(t)), 0, false, false, -1
	return s
}

// held reports whether the order keeps us from a time that is safe.
func (c *Core) held(t simtime.Time) bool {
	s := &c.steering
	s.holding = false
	switch {
	case !s.Paused && s.Pace == 0:
		s.ceiling = simtime.End
		return false
	case !c.regulating() && len(c.clock.Peers()) == 0: // the run is over, and nobody is left to resume
		return false
	case c.self.Observer && t <= c.horizon.Time: // it joined at that time, and has yet to see how things stood
		return false
	case s.Paused && int64(t) > s.At:
		return true
	case s.Pace > 0 && t != simtime.End:
		c.anchorPace()
		if s.lag = c.behind(t); s.lag < 0 {
			s.holding, s.due, s.lag = true, t, 0
			return true
		}
	}
	s.ceiling = t
	return false
}

// anchorPace gives a pace that has no origin yet one here and now. Observers would rather have a regulating member's.
func (c *Core) anchorPace() {
	if s := &c.steering; s.Pace > 0 && !s.anchored {
		s.Origin, s.began, s.anchored = max(s.Origin, c.now.Time), c.config.Stopwatch(), true
		if c.regulating() {
			c.passOn(c.toStarted())
		}
	}
}

// behind returns how long ago the pace called for t.
func (c *Core) behind(t simtime.Time) time.Duration {
	s := &c.steering
	return c.config.Stopwatch() - s.began - time.Duration(min(float64(max(t-s.Origin, 0))/s.Pace, 1<<62))
}

// Patience returns how long a blocked wait may sleep if nothing comes.
func (c *Core) Patience() time.Duration {
	if c.steering.holding {
		return max(-c.behind(c.steering.due), time.Microsecond)
	}
	return time.Hour
}

// Steered returns "paused" or "paced" if an operator's order is all that holds the wait, and otherwise "".
func (c *Core) Steered() string {
	s, w := &c.steering, &c.wait
	switch {
	case !w.blocked || !w.stepping:
	case s.Paused && int64(c.goal().Time) > s.At && int64(c.safe().Time) > s.At:
		return "paused"
	case s.Pace > 0 && s.anchored && c.goal().Time != simtime.End && c.behind(min(c.goal().Time, c.safe().Time)) < 0, s.holding:
		return "paced"
	}
	return ""
}

// lag returns how far we are behind the pace.
func (c *Core) lag() time.Duration {
	s, w := &c.steering, &c.wait
	switch {
	case s.Pace == 0 || !s.anchored || c.Steered() != "":
		return 0
	case w.blocked && w.stepping && c.safe().Time != simtime.End:
		return max(0, c.behind(min(c.goal().Time, c.safe().Time)))
	}
	return s.lag
}

// position returns how far the run has come here, which under a pace may be between two events.
func (c *Core) position() simtime.Time {
	s, t := &c.steering, c.horizon.Time
	switch c.Steered() {
	case "paused":
		return max(t, simtime.Time(s.At))
	case "paced":
		return max(t, s.Origin.Plus(simtime.FromSeconds((c.config.Stopwatch()-s.began).Seconds()*s.Pace)))
	}
	return t
}

// steer is an Order on its way from member to member.
type steer struct {
	Order
	Anchored bool
	Elapsed  time.Duration
}

func (c *Core) follow(o steer) {
	s := &c.steering
	if order := o.Compare(s.Order); order < 0 || order == 0 && (s.anchored || !o.Anchored) || o.Pace > 0 && c.config.Stopwatch == nil {
		return
	}
	*s = steering{Order: o.Order, ceiling: -1, anchored: o.Anchored && o.Pace > 0}
	if s.anchored {
		s.began = c.config.Stopwatch() - o.Elapsed
	}
	if s.At == int64(Freeze) {
		s.At = int64(c.horizon.Time)
		return // the order that agrees on a time follows
	}
	c.passOn(c.toStarted())
}

func (c *Core) passOn(to *audience) {
	s := &c.steering
	if s.Version == 0 {
		return
	}
	o := steer{Order: s.Order, Anchored: s.anchored}
	if s.anchored {
		o.Elapsed = c.config.Stopwatch() - s.began
	}
	text, _ := json.Marshal(o) // the pace is finite, since it came as JSON or was checked
	c.tell(to, c.control(record.Steer).Bytes(text))
}

func (c *Core) onSteer(_ *member, r *wire.Reader) {
	var o steer
	if json.Unmarshal(r.Bytes(), &o) != nil {
		r.Fail()
		return
	}
	c.follow(o)
}

// Charge puts a sleep down to the members that are furthest behind, in equal shares.
func (c *Core) Charge(slept time.Duration) {
	// Looking at every member after each of many short sleeps would cost more than they do, so those are sampled.
	if c.uncharged += slept; c.uncharged < time.Duration(len(c.members.list))*250*time.Microsecond {
		return
	}
	slept, c.uncharged = c.uncharged, 0
	if w := &c.wait; !w.blocked || !w.stepping || !c.regulating() || c.steering.ceiling != simtime.End && c.Steered() != "" {
		return
	}
	if c.steering.Pace > 0 { // a member that keeps the pace is not late
		slept = min(slept, c.lag())
	}
	least, last := c.clock.Safe(), c.laggards[:0]
	for _, m := range c.members.list {
		if m.regulates() && m.clock.Bound() == least {
			last = append(last, m)
		}
	}
	for _, m := range last {
		m.cost += slept / time.Duration(len(last))
	}
	c.laggards = last
}
