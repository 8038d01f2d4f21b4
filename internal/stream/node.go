// Package stream turns a path that may lose packets into the reliable, ordered network that the core expects.
//
// A sender numbers its batches in one sequence and keeps each until all its receivers have acknowledged it.
// Every packet names the receiver's previous number, which tells a gap from traffic that was meant for others.
// Receivers speak only when probed or when they see a gap, so acknowledgements cost almost nothing.
// All of this is end to end: whatever lies between two nodes may forget everything at any moment.
//
// The package starts no goroutine and reads only the clock that it is given.
package stream

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/alsp/alsp/internal/wire"
)

var (
	// ErrDropped is the error of a node that the others have given up on.
	ErrDropped = errors.New("dropped from the confederation")
	// ErrClosed is the error of a node after Close.
	ErrClosed = errors.New("the connection to the confederation is closed")
)

// Dropped returns ErrDropped with a reason.
func Dropped(why string) error { return fmt.Errorf("%w: %s", ErrDropped, why) }

const (
	tickInterval = 50 * time.Millisecond
	// idleWait is how often a path gets to look around when nothing is outstanding.
	idleWait      = 400 * time.Millisecond
	probeInterval = 100 * time.Millisecond
	maxBackoff    = 3 // doublings of probeInterval
)

// Node is one attachment to a confederation. Only Wait and Wake may be called concurrently with other methods.
type Node struct {
	open      batch // the records that are not yet sealed
	to        []wire.Peer
	congested int
	cuts      int // the peers in that state
	streak    streak

	id       wire.NodeID
	path     Path
	limits   Limits
	clock    func() time.Duration
	peers    []*peer
	byID     map[wire.NodeID]*peer
	departed Departed
	pool     pool
	number   uint64
	hint     wire.Hint
	tickAt   time.Duration
	err      error

	hinted, unflushed, holding, ready, downsOwed bool

	drainedAt    uint64 // the number at the last call of Drained
	drainedPeers int

	receiver   wire.Receiver // during Poll
	delivered  bool
	statusOwed []*peer

	head           wire.Buffer // scratch space
	direct, behind []wire.Peer

	inUse  sync.RWMutex // keeps Close from taking the path from under Wait and Wake
	closed atomic.Bool
	pace   atomic.Int64 // the time between two ticks
	idle   atomic.Bool  // no timer is running
}

// NewID draws a name for a node.
func NewID() wire.NodeID { return wire.NodeID(rand.Uint64() | 1) }

// New runs a node over a path that is attached under id. The clock is monotonic.
func New(id wire.NodeID, path Path, clock func() time.Duration) *Node {
	n := &Node{id: id, path: path, limits: path.Limits(), clock: clock, byID: map[wire.NodeID]*peer{}}
	n.open = batch{records: n.pool.get(maxBatch).records, stamp: wire.Never, kind: packetData}
	return n
}

// ID returns the name that the other nodes know this one by.
func (n *Node) ID() wire.NodeID { return n.id }

// Peers returns the number of other nodes.
func (n *Node) Peers() int { return len(n.byID) }

// Hint implements wire.Sender.
func (n *Node) Hint(h wire.Hint) { n.hint, n.hinted = h, true }

// Flush hands the batched records and the hint to the path. It never blocks.
func (n *Node) Flush() {
	n.seal()
	if n.hinted && n.err == nil {
		n.path.Hint(n.hint)
		n.hinted, n.unflushed = false, true
	}
	n.flushPath()
}

func (n *Node) flushPath() {
	if n.unflushed && !n.closed.Load() {
		n.unflushed = false
		n.path.Flush()
		if n.idle.Load() {
			n.idle.Store(false)
		}
	}
}

// Poll hands r a bounded amount of what has come, runs the timers, and reports whether r got anything.
// It never blocks. An error is final.
func (n *Node) Poll(r wire.Receiver) (bool, error) {
	if n.err != nil {
		return false, n.err
	}
	n.receiver, n.delivered = r, false
	now := n.clock()
	if err := n.path.Poll((*sink)(n), now); err != nil && n.err == nil {
		n.err = err
	}
	if n.err != nil {
		return n.delivered, n.err
	}
	for n.downsOwed {
		n.downsOwed = false
		for _, p := range n.peers {
			n.announceDown(p)
		}
	}
	n.payStatuses()
	if now >= n.tickAt {
		n.tick(now)
	}
	n.flushPath()
	return n.delivered, nil
}

// tick probes the peers that have been quiet, which is what recovers a lost last packet.
// Everybody may probe everybody, so the pace slows as the confederation grows.
func (n *Node) tick(now time.Duration) {
	n.endStreak()
	pace := tickInterval * time.Duration(1+len(n.byID)/64)
	n.tickAt = now + pace
	n.pace.Store(int64(pace))
	interval := probeInterval * time.Duration(1+len(n.byID)/16)
	idle := true
	for _, p := range n.peers {
		switch {
		case p.state != cut && !p.awaited():
			p.probeAt = 0
			continue
		case p.probeAt == 0:
			p.probeAt = now + interval
		case now >= p.probeAt:
			p.silence = min(p.silence+1, maxBackoff)
			p.probeAt = now + interval<<p.silence
			if p.state == cut {
				n.sendDropped(p)
			} else {
				n.probe(p)
			}
		}
		idle = false
	}
	n.idle.Store(idle)
}

// Wait returns when Poll may have something, after a Wake, when a timer is due, or after limit.
// One goroutine at a time may call it.
func (n *Node) Wait(limit time.Duration) {
	if limit = min(limit, max(idleWait, n.limits.Idle)); !n.idle.Load() {
		limit = min(limit, max(tickInterval, time.Duration(n.pace.Load())))
	}
	n.inUse.RLock()
	if !n.closed.Load() {
		n.path.Wait(limit)
	}
	n.inUse.RUnlock()
}

// Wake ends the current or the next Wait.
func (n *Node) Wake() {
	n.inUse.RLock()
	if !n.closed.Load() {
		n.path.Wake()
	}
	n.inUse.RUnlock()
}

// Congested reports whether a peer that is not optional lacks credit for more than a window of our bytes.
func (n *Node) Congested() bool { return n.congested > 0 }

// Congestion lists the peers that make the node congested.
func (n *Node) Congestion() []wire.Peer {
	var peers []wire.Peer
	for _, p := range n.peers {
		if p.congested {
			peers = append(peers, p.alone[0])
		}
	}
	return peers
}

// Drained reports whether every peer that is not optional has acknowledged all that was sent.
// It asks those that have not, so a later Poll can change the answer.
func (n *Node) Drained() bool {
	n.seal()
	n.endStreak()
	owes := func(p *peer) bool { return len(p.queue) > 0 && !p.optional }
	if n.drainedAt != n.number { // otherwise all were asked, and those before drainedPeers have answered
		n.drainedAt, n.drainedPeers = n.number, 0
		for _, p := range n.peers {
			if owes(p) && p.unprobed > 0 && n.err == nil {
				n.probe(p)
			}
		}
		n.flushPath()
	}
	for n.drainedPeers < len(n.peers) && !owes(n.peers[n.drainedPeers]) {
		n.drainedPeers++
	}
	return n.drainedPeers == len(n.peers)
}

// Health is empty, or says what keeps the path from working.
func (n *Node) Health() string { return n.path.Health() }

// Close leaves the confederation at once. Peers are sure to have every record only if the node was Drained.
func (n *Node) Close() error {
	if n.closed.Load() {
		return nil
	}
	n.Flush()
	if n.err == nil {
		n.err = ErrClosed
	}
	n.closed.Store(true)
	n.path.Wake()
	n.inUse.Lock()
	defer n.inUse.Unlock()
	return n.path.Close()
}
