package stream

import (
	"slices"

	"github.com/alsp/alsp/internal/wire"
)

const (
	// optionalBacklog is how far an optional peer may fall behind.
	optionalBacklog = 64 << 20
	// restartFlight is the flight limit after a loss. It doubles with each acknowledgement,
	// so that resending does not overrun the path again.
	restartFlight = 64 << 10
)

// Send implements wire.Sender.
func (n *Node) Send(to []wire.Peer, record []byte, stamp wire.Key) {
	if len(to) == 0 {
		return
	}
	if len(to) != len(n.to) || (&to[0] != &n.to[0] && !slices.Equal(to, n.to)) {
		n.seal()
		n.to = to
	}
	if len(n.open.records)+len(record) > maxBatch {
		n.overflow(record, stamp)
		return
	}
	n.open.records = append(n.open.records, record...)
	n.open.stamp = min(n.open.stamp, stamp)
}

// overflow sends the full batch on its way, and a record that is larger than any batch in parts.
func (n *Node) overflow(record []byte, stamp wire.Key) {
	n.seal()
	for len(record) > maxBatch {
		n.open.records, n.open.stamp, n.open.kind = append(n.open.records, record[:maxBatch]...), stamp, packetPart
		n.seal()
		record = record[maxBatch:]
	}
	n.open.records, n.open.stamp = append(n.open.records, record...), stamp
	n.flushPath()
}

// seal numbers the open batch, queues it for each of its peers and transmits it to those that have room.
func (n *Node) seal() {
	if len(n.open.records) == 0 {
		return
	}
	b := n.takeOpen()
	if n.extendStreak(b) {
		return
	}
	n.endStreak()
	direct, attention, room := n.direct[:0], false, n.limits.Window
	for _, number := range n.to {
		p := n.peers[number]
		if p.state != live || n.err != nil {
			continue
		}
		if p.enqueue(b) {
			direct = append(direct, number)
		}
		n.weigh(p)
		attention, room = attention || n.probeDue(p) || p.queued > optionalBacklog, min(room, n.roomFor(p))
	}
	if n.direct = direct; len(direct) > 0 {
		n.multicast(direct, b)
	}
	if attention {
		n.attend(n.to)
	} else if len(direct) == len(n.to) {
		n.streak.to, n.streak.last, n.streak.room = n.to, b.number, room
	}
	n.pool.release(b)
}

// takeOpen returns the open batch, with the caller as its one holder, and opens another.
func (n *Node) takeOpen() *batch {
	b := n.pool.get(len(n.open.records))
	if cap(b.records) == cap(n.open.records) {
		b.records, n.open.records = n.open.records, b.records
	} else {
		b.records = append(b.records, n.open.records...)
	}
	n.number++
	b.number, b.stamp, b.kind, b.holders = n.number, n.open.stamp, n.open.kind, 1
	n.open.records, n.open.stamp, n.open.kind = n.open.records[:0], wire.Never, packetData
	return b
}

// enqueue reports whether the batch is to be transmitted now.
func (p *peer) enqueue(b *batch) bool {
	b.holders++
	p.queue = append(p.queue, b)
	p.queued += cost(b.records)
	p.charged += uint64(cost(b.records))
	if p.next < len(p.queue)-1 || p.flight >= p.flightLimit {
		return false
	}
	p.launch(b)
	return true
}

func (p *peer) launch(b *batch) {
	p.next++
	p.flight += cost(b.records)
	p.unprobed += cost(b.records)
}

// multicast transmits one packet to all. The packet can name only one previous number,
// so the peers that stand at an earlier one are first moved up to it.
func (n *Node) multicast(to []wire.Peer, b *batch) {
	previous := uint64(0)
	for _, number := range to {
		previous = max(previous, n.peers[number].transmitted)
	}
	for i, number := range to {
		p := n.peers[number]
		if p.transmitted != previous {
			n.skip(to[i:], p.transmitted, previous)
		}
		p.transmitted = b.number
	}
	n.transmit(to, b.kind, previous, b.number, b.stamp, b.records)
}

func (n *Node) skip(among []wire.Peer, from, to uint64) {
	n.behind = n.behind[:0]
	for _, number := range among {
		if p := n.peers[number]; p.transmitted == from {
			p.transmitted = to
			n.behind = append(n.behind, number)
		}
	}
	n.transmit(n.behind, packetData, from, to, wire.Never, nil)
}

// probeDue asks early enough that the answer comes before either limit is reached.
func (n *Node) probeDue(p *peer) bool { return p.unprobed >= n.probeAfter(p) }

func (n *Node) probeAfter(p *peer) int { return min(n.limits.Window, p.flightLimit) / 4 }

func (n *Node) attend(peers []wire.Peer) {
	for _, number := range peers {
		switch p := n.peers[number]; {
		case p.state != live:
		case p.optional && p.queued > optionalBacklog:
			n.dropLaggard(p)
		case n.probeDue(p):
			n.probe(p)
		}
	}
}

// onStatus frees what the peer has, and transmits what it lacks.
func (n *Node) onStatus(p *peer, received, credited, attempt uint64, missing bool) {
	n.endStreak()
	p.silence, p.probeAt = 0, 0
	p.credited = min(max(p.credited, credited), p.charged)
	n.weigh(p)
	n.acknowledge(p, received)
	switch {
	case !missing || len(p.queue) == 0:
	case attempt != p.attempt:
		n.probe(p)
	default:
		p.attempt++
		p.next, p.flight, p.flightLimit = 0, 0, restartFlight
		p.transmitted = p.acknowledged
	}
	n.catchUp(p)
}

func (n *Node) acknowledge(p *peer, received uint64) {
	done := 0
	for ; done < len(p.queue) && p.queue[done].number <= received; done++ {
		b := p.queue[done]
		p.queued -= cost(b.records)
		if done < p.next {
			p.flight -= cost(b.records)
		}
		p.acknowledged = b.number
		n.pool.release(b)
	}
	if done > 0 {
		p.queue, p.next = slices.Delete(p.queue, 0, done), max(p.next-done, 0)
		p.flightLimit = min(2*p.flightLimit, n.limits.Flight)
		p.transmitted = max(p.transmitted, p.acknowledged)
	}
}

// catchUp transmits to one peer what had to wait, or has to go again.
func (n *Node) catchUp(p *peer) {
	start := p.next
	for p.next < len(p.queue) && p.flight < p.flightLimit {
		b := p.queue[p.next]
		p.launch(b)
		n.transmit(p.alone[:], b.kind, p.transmitted, b.number, b.stamp, b.records)
		p.transmitted = b.number
	}
	if p.next > start {
		n.probe(p)
	}
}
