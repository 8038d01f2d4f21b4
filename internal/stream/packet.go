package stream

import "github.com/alsp/alsp/internal/wire"

// A packet is one of these bytes and the fields named beside it.
const (
	// number, distance back to the receiver's previous number, records.
	// Without records it only says that the numbers in between were for others.
	packetData byte = iota + 1
	// Like packetData, but the record goes on in the next packet.
	packetPart
	// last number transmitted to the receiver, attempt. Asks for a packetStatus.
	packetProbe
	// last number received, bytes credited, attempt of the latest probe, whether something is missing.
	packetStatus
	// reason.
	packetDropped
	// id, reason. Tells a newcomer of a dropped node that is still on the path, which it would otherwise wait for.
	packetWarning
)

const (
	maxBatch = 60 << 10
	// maxRecord bounds what a peer can make us reassemble.
	maxRecord = 32 << 20
	// batchOverhead is charged for each batch, so that a window also bounds the memory that tiny ones take.
	batchOverhead = 256
)

func cost(records []byte) int { return len(records) + batchOverhead }

func (n *Node) transmit(to []wire.Peer, kind byte, previous, number uint64, stamp wire.Key, records []byte) {
	n.head = n.head[:0].Byte(kind).Uint(number).Uint(number - previous)
	n.path.Send(to, stamp, n.head, records)
	n.unflushed = true
}

func (n *Node) control(p *peer, packet wire.Buffer) {
	n.head = packet
	n.path.Send(p.alone[:], wire.Urgent, packet, nil)
	n.unflushed = true
}

func (n *Node) probe(p *peer) {
	if p.unprobed = 0; p.acknowledged == 0 {
		n.warn(p)
	}
	n.control(p, n.head[:0].Byte(packetProbe).Uint(p.transmitted).Uint(p.attempt))
}

func (n *Node) sendStatus(p *peer) {
	if p.withheld = n.holding; !n.holding {
		p.granted = p.consumed
	}
	n.control(p, n.head[:0].Byte(packetStatus).Uint(p.received).Uint(p.granted).Uint(p.probedAttempt).Bool(p.missing))
}

func (n *Node) sendDropped(p *peer) {
	n.control(p, n.head[:0].Byte(packetDropped).Text(p.reason()))
}

func (n *Node) warn(newcomer *peer) {
	if n.cuts == 0 {
		return
	}
	for _, p := range n.peers {
		if p.state == cut {
			n.control(newcomer, n.head[:0].Byte(packetWarning).Fixed(uint64(p.id)).Text(p.reason()))
		}
	}
}

func (p *peer) reason() string { return p.why[:min(len(p.why), 4096)] }
