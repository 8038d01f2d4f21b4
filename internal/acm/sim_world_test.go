package acm

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/alsp/alsp/internal/wire"
)

// world runs real cores over a network that keeps no more than the promises of wire.Receiver. A seed decides
// which link moves next, which member runs, and for how long links and members stall.
type world struct {
	rng    *rand.Rand
	nodes  []*node
	links  []*link
	chores []func() // disk work and the like, done at random moments
	tick   int
	disk   *disk
	trace  func(format string, args ...any)
}

type failure string

func failf(format string, args ...any) { panic(failure(fmt.Sprintf(format, args...))) }

// node is a wire.Sender, and the process around one core or probe.
type node struct {
	w        *world
	id       wire.NodeID
	receiver wire.Receiver
	actor    *actor
	out      []*link // by our peer number; nil where that is free
	roster   int     // earlier nodes whose Up is still to come
	ready    bool
	gone     bool
	stalled  int // the tick until which it does nothing
}

// link is one direction between two nodes.
type link struct {
	from, to  *node
	back      *link
	peer      wire.Peer // from's number at to
	up, down  bool      // what to has been told
	closed    bool      // Down follows the queue
	inRoster  bool
	unflushed [][]byte
	queue     [][]byte
	stalled   int
}

func newWorld(seed uint64) *world {
	return &world{rng: rand.New(rand.NewPCG(seed, 1)), disk: newDisk(), trace: func(string, ...any) {}}
}

func (w *world) attach() *node {
	n := &node{w: w, id: wire.NodeID(w.rng.Uint64() | 1<<20)}
	for _, other := range w.nodes {
		if !other.gone {
			in, out := &link{from: other, to: n, inRoster: true}, &link{from: n, to: other}
			in.back, out.back = out, in
			w.links = append(w.links, in, out)
			n.roster++
		}
	}
	w.nodes = append(w.nodes, n)
	return n
}

func (n *node) Send(to []wire.Peer, record []byte, _ wire.Key) {
	for _, p := range to {
		if n.out[p] == nil {
			failf("a record was sent to a peer that is down")
		}
		n.out[p].unflushed = append(n.out[p].unflushed, slices.Clone(record))
	}
}

func (n *node) Hint(wire.Hint)     {}
func (n *node) Optional(wire.Peer) {}

func (n *node) Drop(p wire.Peer, _ string) {
	in := n.out[p].back
	in.queue, in.closed = nil, true
}

func (n *node) flush() {
	if n.actor != nil {
		n.actor.core.Report()
	}
	for _, l := range n.out {
		if l != nil && !l.closed {
			l.queue, l.unflushed = append(l.queue, l.unflushed...), nil
		}
	}
}

// close ends a node. After a crash each peer gets some prefix of its records.
func (n *node) close(crashed bool) {
	if !crashed {
		n.flush()
	}
	n.gone = true
	for _, l := range n.w.links {
		if l.from == n && !l.closed {
			if l.closed = true; crashed {
				l.queue = l.queue[:n.w.rng.IntN(len(l.queue)+1)]
			}
		}
	}
}

func (l *link) busy() bool {
	return !l.to.gone && !l.down && (!l.up || len(l.queue) > 0 || l.closed)
}

func (l *link) move(rng *rand.Rand) {
	to := l.to
	switch {
	case !l.up:
		free := slices.Index(to.out, nil)
		if free < 0 {
			free, to.out = len(to.out), append(to.out, nil)
		}
		if l.up, l.peer, to.out[free] = true, wire.Peer(free), l.back; l.inRoster {
			to.roster--
		}
		to.receiver.Up(l.peer, l.from.id)
	case len(l.queue) > 0:
		count := 1 + rng.IntN(len(l.queue))
		data := slices.Concat(l.queue[:count]...)
		l.queue = l.queue[count:]
		to.receiver.Data(l.peer, data)
		clear(data) // nothing may be kept without a copy
	default:
		l.down, to.out[l.peer] = true, nil
		to.receiver.Down(l.peer, "it died")
	}
	if to.actor != nil {
		to.actor.blocked = false
	}
	if to.actor == nil || rng.IntN(3) == 0 {
		to.flush()
	}
}

// step does one thing, and reports whether there was anything to do.
func (w *world) step() bool {
	w.tick++
	var now, stalled []func()
	offer := func(until *int, do func()) {
		if *until > w.tick {
			stalled = append(stalled, do)
			return
		}
		now = append(now, func() {
			if w.rng.IntN(40) == 0 {
				*until = w.tick + w.rng.IntN(300)
			} else {
				do()
			}
		})
	}
	w.links = slices.DeleteFunc(w.links, func(l *link) bool { return l.down || l.to.gone })
	for _, l := range w.links {
		if l.busy() {
			offer(&l.stalled, func() { l.move(w.rng) })
		}
	}
	for _, n := range w.nodes {
		switch {
		case n.gone:
		case !n.ready && n.roster == 0:
			offer(&n.stalled, n.becomeReady)
		case n.actor != nil && !n.actor.blocked:
			offer(&n.stalled, n.actor.act)
		}
	}
	if len(w.chores) > 0 {
		now = append(now, func() {
			chore := w.chores[0]
			w.chores = w.chores[1:]
			chore()
		})
	}
	if len(now) == 0 {
		now = stalled
	}
	if len(now) > 0 {
		now[w.rng.IntN(len(now))]()
	}
	return len(now) > 0
}

func (n *node) becomeReady() {
	n.ready = true
	if n.receiver.Ready(); n.actor != nil {
		n.actor.blocked = false
	}
	n.flush()
}

// run goes on until nothing moves, with each mishap at its tick, and fails if a member is left waiting.
func (w *world) run(mishaps map[int]func()) {
	for moving := true; moving; {
		if mishap := mishaps[w.tick]; mishap != nil {
			mishap()
		}
		if moving = w.step(); w.tick > 200_000 {
			break
		}
	}
	hung := ""
	for _, a := range w.actors() {
		if !a.node.gone && a.core.joining.sawAny { // an observer that missed everyone waits for a new member
			hung += fmt.Sprintf("\n%+v, aiming at %v", a.core.Status(), a.core.wait.target)
			for _, l := range a.core.losses.open {
				w.trace("%s has the loss %+v open", a.name, *l)
			}
			for _, m := range a.core.members.list {
				w.trace("%s (%d, bound %v) sees %s: %+v", a.name, a.node.id, a.core.bound(), m.Name, *m.clock)
			}
		}
	}
	if hung != "" {
		failf("the run does not end:%s", hung)
	}
}

func (w *world) actors() (actors []*actor) {
	for _, n := range w.nodes {
		if n.actor != nil {
			actors = append(actors, n.actor)
		}
	}
	return actors
}

func (w *world) running() []*actor {
	return slices.DeleteFunc(w.actors(), func(a *actor) bool { return a.node.gone || a.core.ready() != nil })
}

// disk is the store of saves that all members share.
type disk struct {
	parts     map[uint64]map[string][]byte
	committed []SaveInfo
	states    []mind
}

func newDisk() *disk { return &disk{parts: map[uint64]map[string][]byte{}} }

type simVault struct{ a *actor }

func (v simVault) later(do func(*Core)) {
	a, core := v.a, v.a.core
	a.w.chores = append(a.w.chores, func() {
		if !a.node.gone && a.core == core {
			do(core)
			a.blocked = false
			a.node.flush()
		}
	})
}

func (v simVault) Write(s SaveInfo, part []byte) {
	v.later(func(c *Core) {
		if v.a.w.rng.IntN(30) == 0 {
			c.Stored(s.ID, fmt.Errorf("the disk is full"))
			return
		}
		if v.a.w.disk.parts[s.ID] == nil {
			v.a.w.disk.parts[s.ID] = map[string][]byte{}
		}
		v.a.w.disk.parts[s.ID][v.a.name] = part
		c.Stored(s.ID, nil)
	})
}

func (v simVault) Commit(s SaveInfo) {
	v.later(func(c *Core) {
		v.a.w.disk.committed = append(v.a.w.disk.committed, s)
		c.Committed(s.ID, nil)
	})
}

func (v simVault) Discard(s SaveInfo) {
	v.later(func(*Core) { delete(v.a.w.disk.parts[s.ID], v.a.name) })
}

func (v simVault) Check(string) (SaveInfo, error) { return SaveInfo{}, nil }
