package acm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/model"
)

// Two models that number the same classes differently once they are merged.
var simModels = []*model.Model{
	model.MustParse(`
name: sim
objects:
  Unit: {a: int64, b: int64, d: int64}
  Unit.Ground: {c: int64}
interactions:
  Fire: {n: int64}
  Fire.Big: {}
  Radio: {n: int64}`),
	model.MustParse(`
name: sim
objects:
  Depot: {stock: int64}
  Unit: {fuel: int64, d: int64, b: int64, a: int64}
  Unit.Ground: {c: int64}
interactions:
  Alarm: {}
  Radio: {n: int64}
  Fire: {range: int64, n: int64}
  Fire.Big: {}`),
}

// script is what a simulation is allowed to do.
type script struct {
	changes     bool // subscriptions that change, filters, refresh, locks
	untimed     bool
	noObjects   bool // it only sends and takes interactions
	steps       int
	firstNumber uint64
	quits       bool // it resigns after its steps instead of staying to the end
}

// lastStep is the time after which nobody acts, so that all can settle.
const lastStep = 200

// mind is all of a simulation's state. Its choices depend on its seed and on what it has been handed.
type mind struct {
	rng        rand.PCG
	step       int
	stage      int
	pending    func(*Core) error // the wait under way
	registered uint64
	serial     int64
	ghosts     map[model.ObjectID]*ghost
	subscribed map[string]subscription
	everHeld   map[stampKey]bool
	unanswered int
	transcript []string // the timed deliveries and the grants
}

type ghost struct {
	class   string
	values  map[string]int64
	deleted bool // by us, so that we hear nothing of it
}

type subscription struct {
	create, interest []string
	below            int64 // a filter on attribute a, if positive
}

func (m mind) clone() mind {
	m.ghosts, m.subscribed, m.transcript = maps.Clone(m.ghosts), maps.Clone(m.subscribed), slices.Clone(m.transcript)
	m.everHeld = maps.Clone(m.everHeld)
	for id, g := range m.ghosts {
		m.ghosts[id] = &ghost{g.class, maps.Clone(g.values), g.deleted}
	}
	return m
}

// conduct decides what an actor does, and checks what it is handed.
type conduct interface {
	think(*actor)
	take(*actor, *Event)
}

// actor is a simulation and its driver.
type actor struct {
	mind
	script
	w          *world
	node       *node
	core       *Core
	config     Config
	name       string
	blocked    bool
	waiting    bool
	resume     *mind
	last       simtime.Time // of the latest delivery or grant
	audit      *audit
	log        *history
	federation conduct // in place of the usual script
}

func (w *world) launch(config Config, seed uint64, s script, audit *audit, from *SaveInfo) *actor {
	n := w.attach()
	config.ID = n.id
	a := &actor{script: s, w: w, node: n, name: config.Name, waiting: true, audit: audit, log: &history{name: config.Name, founder: slices.Contains(config.Expect, config.Name)}}
	a.mind = mind{rng: *rand.NewPCG(seed, 2), ghosts: map[model.ObjectID]*ghost{}, subscribed: map[string]subscription{}, everHeld: map[stampKey]bool{}}
	if config.Vault != nil {
		config.Vault = simVault{a}
	}
	a.config, n.actor = config, a
	a.use(a.newCore(from))
	return a
}

func (a *actor) newCore(from *SaveInfo) *Core {
	if from == nil {
		return New(a.config, a.node)
	}
	core, state, err := Restore(a.config, a.node, *from, a.w.disk.parts[from.ID][a.name])
	if err != nil {
		failf("%s: %v", a.name, err)
	}
	saved := a.w.disk.states[binary.BigEndian.Uint32(state)].clone()
	a.resume = &saved
	return core
}

func (a *actor) use(core *Core) { a.core, a.node.receiver = core, core }

func (a *actor) roll(n int) int { return int(a.rng.Uint64() % uint64(n)) }

// act takes one step of the wait under way, or acts and begins the next wait.
func (a *actor) act() {
	if !a.waiting && a.federation != nil {
		a.federation.think(a)
		a.waiting = true
		return
	}
	if !a.waiting {
		a.think()
		if a.waiting = true; a.w.rng.IntN(2) == 0 {
			a.node.flush()
		}
		return
	}
	switch a.core.Step() {
	case Delivered:
		if a.federation != nil {
			a.federation.take(a, a.core.Event())
		} else {
			a.take(a.core.Event())
		}
	case Blocked:
		a.blocked = true
		a.node.flush()
	case Done:
		a.waiting = false
		a.finish()
	case NeedState:
		a.w.disk.states = append(a.w.disk.states, a.clone())
		a.core.Cut(a.core.DueSave().ID, binary.BigEndian.AppendUint32(nil, uint32(len(a.w.disk.states)-1)), nil)
	case Restarting:
		i := slices.IndexFunc(a.w.disk.committed, func(s SaveInfo) bool { return s.Label == a.core.RestartLabel() })
		next := a.newCore(&a.w.disk.committed[i])
		a.core.Successor(next)
		a.use(next)
		a.stage, a.pending, a.last = joined, nil, 0
	case Failed:
		if err := a.core.Err(); a.stage != joined || !errors.Is(err, refusal.Duplicate) {
			failf("%s failed: %v", a.name, err)
		}
		a.node.close(false)
	}
}

// The stages of a simulation's life.
const (
	joined = iota
	starting
	acting
	settling
	quiet   = settling + 8
	checked = quiet + 3
	leaving = checked + 1
)

func (a *actor) finish() {
	switch {
	case a.stage == starting:
		if a.stage = acting; a.resume != nil {
			a.mind, a.resume = *a.resume, nil
			a.must(a.pending(a.core))
			a.waiting = true
		}
		a.last = a.core.Now()
		a.log.started(a.core.now, a.w.tick)
	case a.stage == leaving:
		a.node.close(false)
	case a.core.wait.stepping:
		a.note(a.core.Now(), fmt.Sprint("grant ", a.core.Now()))
		a.log.granted(a.core.Now())
	case a.stage == quiet+2 && len(a.core.Faults()) > 0:
		failf("%s: verify found %v", a.name, a.core.Faults())
	}
}

func (a *actor) note(t simtime.Time, line string) {
	if t < a.last {
		failf("%s is handed %q after %v", a.name, line, a.last)
	}
	a.w.trace("%s < %s", a.name, line)
	a.last, a.transcript = t, append(a.transcript, line)
}

func (a *actor) must(err error) {
	if err != nil {
		failf("%s: %v", a.name, err)
	}
}

// try reports whether a call that may rightly be refused was accepted.
func (a *actor) try(what string, err error) bool {
	a.w.trace("%s > %s: %v", a.name, what, err)
	if err != nil && refusal.CodeOf(err) == "" {
		failf("%s: %s: %v", a.name, what, err)
	}
	a.transcript = append(a.transcript, what+" "+string(refusal.CodeOf(err)))
	return err == nil
}

func (a *actor) await(what string, wait func(*Core) error) {
	a.w.trace("%s > %s", a.name, what)
	a.pending = wait
	a.must(wait(a.core))
}

func (a *actor) advance(mode Mode, t simtime.Time) {
	a.log.waited(mode, t)
	a.await(fmt.Sprint(mode, t), func(c *Core) error { return c.Advance(mode, t) })
}

func (a *actor) think() {
	now := a.core.Now()
	if a.stage == acting && now > 2*lastStep { // it joined when the others were settling
		a.audit.disturbed, a.quits, a.step = true, true, a.steps
	} else if a.stage == acting && (a.step >= a.steps && !a.quits || now >= lastStep) {
		a.stage = settling
	}
	switch {
	case a.stage == joined:
		a.declare()
		a.stage, a.log.saidStart = starting, a.w.tick
		a.await("start", (*Core).Start)
	case a.stage == acting && a.step < a.steps:
		a.step++
		for range a.roll(5) {
			a.doSomething()
		}
		a.waitSomehow(now)
	case a.stage == acting || a.stage == checked:
		a.resign()
	default:
		a.settle(now)
	}
}

func (a *actor) resign() {
	keep := a.changes && a.roll(2) == 0
	a.stage = leaving
	a.log.resigned(a.w.tick)
	a.await(fmt.Sprint("resign ", keep), func(c *Core) error { return c.Resign(keep) })
}

// settle lets every request be answered and every answer arrive, and then has the ghosts checked.
func (a *actor) settle(now simtime.Time) {
	target := simtime.Time(3*lastStep + 50*(a.stage-settling))
	switch {
	case a.stage < quiet && now < target:
		a.advance([]Mode{Advancing, NextEvent}[a.roll(2)], target)
	case a.stage < quiet:
		a.stage++
		a.think()
	case a.stage == quiet+1:
		a.stage++
		a.await("verify", (*Core).Verify)
	default:
		if a.stage == quiet+2 {
			a.audit.checkGhosts(a)
		}
		a.stage++
		label := fmt.Sprint("stage ", a.stage)
		a.await(label, func(c *Core) error { return c.Sync(label) })
	}
}

func (a *actor) waitSomehow(now simtime.Time) {
	switch choice := a.roll(10); {
	case choice == 0 && a.untimed:
		a.await("poll", (*Core).Poll)
	case choice < 4:
		a.advance(Advancing, now+simtime.Time(a.roll(6)))
	case choice < 7:
		a.advance(NextEvent, now+simtime.Time(a.roll(8)))
	default:
		a.advance(NextEvent, max(now, lastStep/2)+simtime.Time(a.roll(3)))
	}
}

func (a *actor) take(e *Event) {
	values := map[string]int64{}
	for _, f := range e.Values {
		values[f.Attribute.Name], _ = f.Attribute.Type.Int(f.Data)
	}
	class := ""
	if e.Class != nil {
		class = e.Class.Name
	}
	line := describeEvent(e.Type, e.Time, e.From, e.Object, class, values, e.Reason)
	if e.Time != simtime.Untimed && e.Type < Joined {
		a.note(e.Time, line)
		a.log.delivered(line)
	} else {
		a.w.trace("%s < %s", a.name, line)
	}
	if e.From == "" && e.Type < Committed {
		failf("%s is handed %q, from nobody", a.name, line)
	}
	g := a.ghosts[e.Object]
	if e.Type <= Delete && (g == nil) != (e.Type == Create) {
		failf("%s is handed %q, and has the ghost %v", a.name, line, g)
	}
	switch e.Type {
	case Create:
		a.ghosts[e.Object] = &ghost{class, values, false}
	case Update:
		maps.Copy(g.values, values)
	case Delete:
		delete(a.ghosts, e.Object)
	case Granted:
		a.unanswered -= len(values)
		for name := range values {
			a.everHeld[stampKey{e.Object, name}] = true
		}
		a.audit.checkOneOwner(a.w, e.Object)
	case Denied:
		a.unanswered -= len(values)
	case Lost:
		a.audit.checkLossTime(a, e)
	}
}

func describeEvent(t EventType, at simtime.Time, from string, id model.ObjectID, class string, values map[string]int64, why string) string {
	return fmt.Sprint(t, " ", int64(at), " from ", from, " ", id, " ", class, " ", values, " ", why)
}
