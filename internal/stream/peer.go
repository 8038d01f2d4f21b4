package stream

import (
	"fmt"
	"time"

	"github.com/alsp/alsp/internal/wire"
)

type peerState byte

const (
	vacant peerState = iota
	live
	// cut peers are still on the path, where they are told that they were dropped.
	cut
)

// peer is both directions of the stream between this node and one other.
type peer struct {
	state     peerState
	optional  bool
	congested bool
	alone     [1]wire.Peer // its number, as a set of destinations
	outbound
	inbound
	id       wire.NodeID
	why      string // why it was cut
	owedDown bool
}

type outbound struct {
	queue        []*batch // not yet acknowledged
	next         int      // queue[:next] is on the path
	transmitted  uint64   // the number that the peer will have reached when it has all that is on the path
	acknowledged uint64   // the number of the last batch that left the queue
	flight       int      // the cost of queue[:next]
	flightLimit  int
	unprobed     int    // the cost transmitted since the last probe
	queued       int    // the cost of queue
	charged      uint64 // the cost of all that was ever queued
	credited     uint64
	attempt      uint64 // counts the resends, so that old news of a gap does not cause another
	probeAt      time.Duration
	silence      int // probes by timer since the last answer
}

type inbound struct {
	received      uint64
	consumed      uint64 // the cost of all that was received
	granted       uint64
	probedAttempt uint64
	missing       bool
	owedStatus    bool
	withheld      bool // the last status granted less than it could have
	partial       []byte
}

// sink keeps the methods that only a Path may call out of the Node's API.
type sink Node

func (s *sink) Reached(id wire.NodeID, route func(wire.Peer)) {
	n := (*Node)(s)
	n.endStreak()
	if p := n.byID[id]; p != nil {
		route(p.alone[0])
		if p.state == cut {
			n.sendDropped(p)
		} else if p.awaited() {
			n.probe(p)
		}
		return
	}
	n.seal() // the open batch may name the number that is about to be reused
	p := n.vacancy()
	p.id, p.flightLimit = id, n.limits.Flight
	n.byID[id] = p
	route(p.alone[0])
	if why, gone := n.departed.Why(id); gone {
		p.state, p.why = cut, why
		n.cuts++
		n.path.Excuse(p.alone[0])
		n.sendDropped(p)
		return
	}
	p.state = live
	n.warn(p)
	n.delivered = true
	n.receiver.Up(p.alone[0], id)
}

func (n *Node) vacancy() *peer {
	for _, p := range n.peers {
		if p.state == vacant {
			return p
		}
	}
	p := &peer{alone: [1]wire.Peer{wire.Peer(len(n.peers))}}
	n.peers = append(n.peers, p)
	return p
}

func (s *sink) Ready() {
	if !s.ready {
		s.ready, s.delivered = true, true
		s.receiver.Ready()
	}
}

func (s *sink) Gone(id wire.NodeID, why string) {
	n := (*Node)(s)
	p := n.byID[id]
	if p == nil {
		return
	}
	if p.state == live {
		n.cutOff(p, why)
	}
	n.announceDown(p)
	n.cuts--
	delete(n.byID, id)
	n.path.Forget(p.alone[0])
	*p = peer{alone: p.alone}
}

// Optional implements wire.Sender.
func (n *Node) Optional(number wire.Peer) {
	if p := n.peers[number]; p.state == live {
		p.optional, n.unflushed = true, true
		n.path.Excuse(number)
		n.weigh(p)
	}
}

// Drop implements wire.Sender.
func (n *Node) Drop(number wire.Peer, why string) {
	n.seal()
	n.drop(n.peers[number], why)
}

func (n *Node) drop(p *peer, why string) {
	if p.state == live && n.err == nil {
		n.cutOff(p, why)
		n.path.Excuse(p.alone[0])
		n.sendDropped(p)
		n.downsOwed = true
		n.path.Wake()
	}
}

func (n *Node) dropLaggard(p *peer) {
	n.drop(p, fmt.Sprintf("it fell more than %d MiB behind", optionalBacklog>>20))
}

func (n *Node) cutOff(p *peer, why string) {
	n.endStreak()
	for _, b := range p.queue {
		n.pool.release(b)
	}
	p.state, p.why, p.owedDown = cut, why, true
	n.cuts++
	p.outbound, p.inbound = outbound{}, inbound{}
	n.weigh(p)
	n.departed.Add(p.id, why)
}

func (n *Node) announceDown(p *peer) {
	if p.owedDown {
		p.owedDown, n.delivered = false, true
		n.receiver.Down(p.alone[0], p.why)
	}
}

// weigh keeps the count of congested peers current.
func (n *Node) weigh(p *peer) {
	congested := !p.optional && p.charged-p.credited > uint64(n.limits.Window)
	if congested == p.congested {
		return
	}
	if p.congested = congested; congested {
		n.congested++
	} else {
		n.congested--
	}
}

// awaited reports whether we need to hear from the peer.
func (p *peer) awaited() bool { return len(p.queue) > 0 || p.congested }
