package acm

import (
	"fmt"
	"slices"
	"time"

	"github.com/alsp/alsp/internal/acm/clock"
	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// phase is how far a member has come, by what has reached us. Its departure takes effect later, in event order.
type phase uint8

const (
	unmet    phase = iota // attached, but it has not said hello
	met                   // it has said who it is
	admitted              // nobody has refused it
	started               // it has said start, so it gets events and counts for time
	left                  // it has resigned, is lost, or was refused
	probing               // no member at all: a Probe
)

type member struct {
	store.Holder
	id        wire.NodeID
	peer      wire.Peer
	connected bool
	phase     phase
	alone     *audience

	lookahead  simtime.Time
	optional   bool // an observer that nobody waits for
	federate   bool
	card       []byte
	dormant    bool // a federate that does not regulate
	recorder   bool // it gets our journal, and has no part in syncs or saves
	keepOnLoss bool
	model      *model.Model // in its numbering; nil if that is ours
	numbering  *numbering   // nil if its records need no renumbering

	handshake
	clock  *clock.Peer
	origin *store.Origin // of its own objects; nil until it is needed
	wants  *interest.Table
	epoch  uint32        // the version of our subscriptions that it goes by
	heard  uint64        // counts what has come from it, to tell silence
	cost   time.Duration // how long we have waited for it

	departure tag    // when its departure takes effect
	departing bool   // that is queued
	claiming  bool   // it has an untimed lock request open
	tookAt    tag    // its latest timed Took that has reached us
	annex     []byte // waits for its message, to be queued in one piece with it
	syncs     map[string]uint64

	marked  *save  // it has cut for a save that we have not
	held    []byte // what it has sent since, or since it began to restart
	parting bool   // that ends with its goodbye
	stale   bool   // it has yet to restart as we have
	jointState
}

func (m *member) SenderName() string { return m.Name }

func (m *member) String() string {
	if m.Name == "" {
		return fmt.Sprintf("node %016x", m.id)
	}
	return m.Name
}

// live reports whether the member has started and is still with us.
func (m *member) live() bool { return m.phase == started && m.connected }

// active reports whether the member is live and no observer.
func (m *member) active() bool { return m.live() && !m.Observer }

// accepted reports whether the member has been admitted, started or not, and is still with us.
func (m *member) accepted() bool { return m.connected && (m.phase == admitted || m.phase == started) }

// greeted reports whether the member has said who it is, and has not left.
func (m *member) greeted() bool { return m.phase > unmet && m.phase < left }

// regulates reports whether the member holds our time back.
func (m *member) regulates() bool { return m.active() && !m.dormant }

// audience is a set of destinations. It does not change once it is made.
type audience struct {
	peers  []wire.Peer
	clocks []*clock.Peer // of those who regulate
	self   bool
	// noted is a stamp that the clock has accounted for while the roster's notes stood at notedAt; later ones change nothing.
	noted   tag
	notedAt uint64
}

func (a *audience) add(m *member) *audience {
	if m.connected {
		a.peers = append(a.peers, m.peer)
		if m.regulates() {
			a.clocks = append(a.clocks, m.clock)
		}
	}
	return a
}

type roster struct {
	// list holds the members that are connected or present, in the order we met them.
	list   []*member
	byPeer []*member
	byID   map[wire.NodeID]*member
	// These spare a look at every member for each one that comes or goes, which in a crowd would take minutes.
	byName     map[string][]*member
	bystanders []*member // optional observers and probes
	departing  []*member
	unanswered []*member // whose hello we have yet to accept

	everyone, started *audience // nil until they are needed
	notes             uint64    // changes whenever events must be noted afresh
	version           uint64    // counts the changes of audiences
}

func (c *Core) enrol(m *member) {
	c.members.list, c.members.byID[m.id] = append(c.members.list, m), m
	if m.Name != "" {
		c.members.name(m, m.Name)
	}
	if m.departing {
		c.members.departing = append(c.members.departing, m)
	}
}

func (r *roster) name(m *member, name string) {
	r.unname(m)
	m.Name, r.byName[name] = name, append(r.byName[name], m)
}

func (r *roster) unname(m *member) {
	if r.byName[m.Name] = without(r.byName[m.Name], m); len(r.byName[m.Name]) == 0 {
		delete(r.byName, m.Name)
	}
}

// hasNamesake reports whether another member of m's name matches.
func (r *roster) hasNamesake(m *member, match func(*member) bool) bool {
	return slices.ContainsFunc(r.byName[m.Name], func(o *member) bool { return o != m && match(o) })
}

// depart notes that a member's departure is queued.
func (r *roster) depart(m *member, when tag) {
	m.departing, m.departure, r.departing = true, when, append(without(r.departing, m), m)
}

func (r *roster) strike(m *member) {
	r.list, r.bystanders, r.departing = without(r.list, m), without(r.bystanders, m), without(r.departing, m)
	r.unname(m)
	delete(r.byID, m.id)
}

func without[T comparable](list []T, item T) []T {
	if i := slices.Index(list, item); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}

// tidy forgets a member that is neither connected nor present.
func (c *Core) tidy(m *member) {
	if !m.connected && !m.Present {
		c.members.strike(m)
	}
}

// regroup notes that the audiences have changed.
func (c *Core) regroup() {
	c.members.everyone, c.members.started = nil, nil
	c.members.version++
	for _, infos := range [][]classInfo{c.classes, c.kinds} {
		for i := range infos {
			infos[i].route = nil
		}
	}
}

func (c *Core) find(match func(*member) bool) *member {
	if i := slices.IndexFunc(c.members.list, match); i >= 0 {
		return c.members.list[i]
	}
	return nil
}

func (c *Core) filter(match func(*member) bool) (found []*member) {
	for _, m := range c.members.list {
		if match(m) {
			found = append(found, m)
		}
	}
	return found
}

func (c *Core) among(match func(*member) bool) *audience {
	a := new(audience)
	for _, m := range c.members.list {
		if match(m) {
			a.add(m)
		}
	}
	return a
}

// toEveryone addresses every node that is, or may become, a member.
func (c *Core) toEveryone() *audience {
	if c.members.everyone == nil {
		c.members.everyone = c.among(func(m *member) bool { return m.phase < left })
	}
	return c.members.everyone
}

func (c *Core) toStarted() *audience {
	if c.members.started == nil {
		c.members.started = c.among((*member).live)
	}
	return c.members.started
}

// to addresses one member, which may be ourselves.
func (c *Core) to(m *member) *audience {
	if m.alone == nil {
		if m.alone = (&audience{self: m == c.self}); m.phase != left {
			m.alone.add(m)
		}
	}
	return m.alone
}

func (c *Core) setPhase(m *member, p phase) {
	if m.phase, m.alone = p, nil; m.recorder && p == left {
		c.dropRecorder()
	}
	c.regroup()
}

// heir returns the member that looks after what nobody holds: the first by name of the regulating members
// that are present. Everyone at the same place in the event order finds the same one.
func (c *Core) heir() *member {
	var heir *member
	if c.locking() {
		heir = c.self
	}
	for _, m := range c.members.list {
		if m.Present && !m.Observer && (heir == nil || m.Name < heir.Name) {
			heir = m
		}
	}
	return heir
}

func names(members []*member) []string {
	list := make([]string, len(members))
	for i, m := range members {
		list[i] = m.String()
	}
	slices.Sort(list)
	return slices.Compact(list)
}

func ids(members []*member) []wire.NodeID {
	list := make([]wire.NodeID, len(members))
	for i, m := range members {
		list[i] = m.id
	}
	return list
}
