package stream

import "github.com/alsp/alsp/internal/wire"

// streak holds batches that went, one after the other, to the same peers, and that are not yet in those peers' queues.
// Members that step together send one report to everybody at each step. Booking it for each peer at once would touch
// as many pages of memory as there are peers, which on a crowded computer costs more than all the rest.
type streak struct {
	to      []wire.Peer
	batches []*batch
	last    uint64 // the number at which all those peers stand
	room    int    // the cost that may follow before any of them needs attention
}

// extendStreak transmits a batch if it continues the streak, and reports whether it did.
func (n *Node) extendStreak(b *batch) bool {
	s := &n.streak
	if len(s.to) != len(n.to) || &s.to[0] != &n.to[0] || cost(b.records) >= s.room || n.err != nil {
		return false
	}
	n.transmit(n.to, b.kind, s.last, b.number, b.stamp, b.records)
	s.batches, s.last, s.room = append(s.batches, b), b.number, s.room-cost(b.records)
	return true
}

// roomFor returns the cost that can be sent to a peer before a limit is reached or a probe is due.
func (n *Node) roomFor(p *peer) int {
	return min(p.flightLimit-p.flight, n.probeAfter(p)-p.unprobed, n.limits.Window-int(p.charged-p.credited))
}

// endStreak books the streak's batches. It comes before any other look at what a peer has been sent.
func (n *Node) endStreak() {
	s := &n.streak
	if len(s.batches) > 0 {
		for _, number := range s.to {
			p := n.peers[number]
			for _, b := range s.batches {
				p.enqueue(b)
			}
			p.transmitted = s.last
		}
		for _, b := range s.batches {
			n.pool.release(b)
		}
		clear(s.batches)
	}
	s.to, s.batches = nil, s.batches[:0]
}
