// Package acm is the ALSP Common Module: every rule of membership, time, objects, locks and saves.
//
// A Core is a state machine. Calls and records go in; deliveries and records come out. It has no goroutine,
// socket or wall clock, and nothing it does depends on the order of a map, so a seeded simulator can run it
// under any delay or fault. It is not safe for concurrent use.
//
// A wait is begun by a call such as Advance and carried forward by Step, which yields one delivery at a time.
// Whatever needs agreement between regulating members is an event, handled at its place in the total order.
package acm

import (
	"errors"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/alsp/alsp/internal/acm/clock"
	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/queue"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// Errors that end a member's run.
var (
	ErrConflict = errors.New("conflict with the confederation")
	ErrLost     = errors.New("a member was lost")
	ErrDropped  = errors.New("dropped from the confederation")
)

type (
	tag = simtime.Tag
	run = queue.Run[*member]
)

// Config describes a member.
type Config struct {
	ID        wire.NodeID
	Name      string
	Lookahead simtime.Time
	Observer  bool
	Expect    []string
	Model     *model.Model

	// KeepOnLoss asks the others to keep our objects, unlocked, if we are lost.
	KeepOnLoss bool
	// HaltOnLoss makes the loss of a regulating member end our run.
	HaltOnLoss bool

	// Federate makes the core that of an HLA federate, which starts neither regulating nor constrained.
	Federate bool
	// Card is what the front end wants the others to know of this member. The core only passes it on.
	Card []byte
	// Amend, if set, adds to the member's status what only the front end knows.
	Amend func(*MemberStatus)

	// Vault stores saves. Without one, we make every save fail.
	Vault     Vault
	SaveEvery simtime.Time

	// Pace is the first limit on simulated seconds a second. Stopwatch is read only while there is one.
	Pace      float64
	Stopwatch func() time.Duration

	// Journal makes the member a recorder, and takes the packed entries of the others' journals, valid during the call.
	Journal func(from wire.NodeID, entries []byte)
}

// Core is one member's ACM. It is the wire.Receiver of its network.
type Core struct {
	config Config
	net    wire.Sender
	err    error

	self    *member
	members roster
	joining joining
	losses  losses

	clock *clock.Clock
	// now is the last grant. horizon is how far events have been handled, which in a wait may be further.
	now, horizon tag
	promise      tag // we stamp nothing earlier
	latest       tag // we have stamped nothing later
	wait         wait
	hint         wire.Hint
	steering     steering

	pool       queue.Pool[*member]
	events     queue.Events[*member]
	dispatches queue.Dispatches[*member]
	// own holds our timed updates, deletes and releases until they are due. They deliver nothing and cause
	// nothing, so they take no part in deciding when we must act.
	own queue.Events[*member]

	model     *model.Model
	classes   []classInfo
	kinds     []classInfo
	published publications
	// subscribed is in force. coming are the changes that wait for their stamps; the last is the latest.
	subscribed *interest.Table
	coming     []*interest.Table

	objects store.Store
	origin  *store.Origin // the last one looked up
	nobody  store.Holder
	doomed  map[*store.Object]tag
	outlook *outlook
	locks   locks

	transfers transfers
	fence     fence

	syncs  syncs
	verify *verification
	saves  saves

	restart   *restart
	restarted uint64 // the nonce of the restart that made this core

	out     output
	journal journaling

	unconstrained bool
	annotation    annotation
	announcing    []byte

	// Scratch space, reused so that a message costs no allocation.
	buf, trimmed, renumbered, annexed wire.Buffer
	entries                           []record.Entry
	calls                             uint64
	laggards                          []*member
	uncharged                         time.Duration

	sent, received, transmitted uint64
	uncounted                   uint64 // news of saves and observers, so that neither changes a count
}

// New returns the core of a member that is about to join. Its first wait, for admission, has begun.
func New(config Config, net wire.Sender) *Core {
	c := &Core{
		config:  config,
		net:     net,
		clock:   clock.New(config.ID, config.Lookahead),
		objects: store.Store{},
		doomed:  map[*store.Object]tag{},
		members: roster{byID: map[wire.NodeID]*member{}, byName: map[string][]*member{}},
		joining: newJoining(config.Expect),
		wait:    wait{mode: Joining},
		hint:    wire.Hint{Bound: wire.Never},

		published: publications{map[string][]string{}, map[string]bool{}},
		transfers: transfers{reserved: map[slotRef]*member{}},
		syncs:     syncs{map[string]uint64{}, map[string]bool{}},
		saves:     saves{byID: map[uint64]*save{}, leavers: map[string]Leaver{}},
	}
	c.steering = newSteering(config.Pace)
	c.self = &member{id: config.ID, phase: met, lookahead: config.Lookahead, keepOnLoss: config.KeepOnLoss}
	c.self.Holder = store.Holder{Name: config.Name, Present: true, Observer: config.Observer, Key: xxhash.Sum64String(config.Name)}
	c.self.optional = config.Observer && !c.expects(config.Name)
	c.self.federate, c.self.dormant, c.unconstrained = config.Federate, config.Federate, config.Federate
	c.announcing = []byte{}
	c.events.Pool, c.dispatches.Pool, c.own.Pool = &c.pool, &c.pool, &c.pool
	c.origin = c.objects.Origin(config.Name)
	c.origin.Renew(&c.self.Holder)
	c.subscribed = interest.Compile(interest.Declarations{}, config.Model, nil, true)
	c.adopt(config.Model)
	return c
}

// Err returns the error that ended the member's run, if any.
func (c *Core) Err() error { return c.err }

// Fail ends the member's run. The first error stands.
func (c *Core) Fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// Model returns the model, merged with those of all the members met so far.
func (c *Core) Model() *model.Model { return c.model }

// Now returns the time last granted.
func (c *Core) Now() simtime.Time { return c.now.Time }

// Earliest returns the earliest stamp that an event may carry now.
func (c *Core) Earliest() simtime.Time { return c.floor().Time }

// Resigned reports whether the member has left in good order.
func (c *Core) Resigned() bool { return c.self.phase == left }

// Counts returns how many messages the simulation has sent, and how many deliveries it has had.
func (c *Core) Counts() (sent, received uint64) { return c.sent, c.received }

// Handed counts all deliveries.
func (c *Core) Handed() uint64 { return c.received + c.uncounted }

func (c *Core) regulating() bool { return !c.self.Observer && !c.self.dormant }

// locking reports whether we take part in lock requests, and so may inherit.
func (c *Core) locking() bool { return !c.self.Observer }
