package stream

import (
	"fmt"

	"github.com/alsp/alsp/internal/wire"
)

func (s *sink) Packet(from wire.Peer, packet []byte) {
	n := (*Node)(s)
	p, r := n.peers[from], wire.NewReader(packet)
	kind := r.Byte()
	if p.state != live || n.err != nil {
		if p.state == cut && (kind == packetProbe || kind == packetStatus) {
			n.sendDropped(p)
		}
		return
	}
	switch kind {
	case packetData, packetPart:
		if number, back := r.Uint(), r.Uint(); r.Err() == nil {
			n.onData(p, kind, number-back, number, r.Rest())
		}
	case packetProbe:
		if transmitted, attempt := r.Uint(), r.Uint(); r.Err() == nil {
			p.probedAttempt, p.missing = attempt, transmitted > p.received
			n.oweStatus(p)
		}
	case packetStatus:
		if received, credited, attempt, missing := r.Uint(), r.Uint(), r.Uint(), r.Bool(); r.Err() == nil {
			n.onStatus(p, received, credited, attempt, missing)
		}
	case packetDropped:
		n.err = Dropped(r.Text())
	case packetWarning:
		if id, why := wire.NodeID(r.Fixed()), r.Text(); r.Err() == nil {
			n.onWarning(id, why)
		}
	default:
		r.Fail()
	}
	if r.Err() != nil {
		n.drop(p, "it sent a malformed packet")
	}
}

// onWarning leaves it to the core to give up on a node that has spoken to us.
func (n *Node) onWarning(id wire.NodeID, why string) {
	if p := n.byID[id]; p == nil {
		n.departed.Add(id, why)
	} else if p.received == 0 {
		n.Drop(p.alone[0], why)
	}
}

func (n *Node) onData(p *peer, kind byte, previous, number uint64, records []byte) {
	if number <= p.received {
		return
	}
	if previous > p.received {
		if !p.missing {
			p.missing = true
			n.oweStatus(p)
		}
		return
	}
	p.received = number
	if len(records) == 0 {
		return
	}
	p.consumed += uint64(cost(records))
	if kind == packetPart || p.partial != nil {
		if p.partial = append(p.partial, records...); len(p.partial) > maxRecord {
			n.drop(p, fmt.Sprintf("it sent a record of more than %d MiB", maxRecord>>20))
			return
		}
		if kind == packetPart {
			return
		}
		records, p.partial = p.partial, nil
	}
	n.delivered = true
	n.receiver.Data(p.alone[0], records)
}

func (s *sink) Missed(from wire.Peer) {
	if p := s.peers[from]; p.state == live {
		p.missing = true
		(*Node)(s).oweStatus(p)
	}
}

// oweStatus puts the answer off to the end of the Poll, when it can cover more.
func (n *Node) oweStatus(p *peer) {
	if !p.owedStatus {
		p.owedStatus = true
		n.statusOwed = append(n.statusOwed, p)
	}
}

func (n *Node) payStatuses() {
	for _, p := range n.statusOwed {
		if p.owedStatus {
			p.owedStatus = false
			n.sendStatus(p)
		}
	}
	n.statusOwed = n.statusOwed[:0]
}

// Hold stops or resumes the granting of credit. Reading goes on either way.
func (n *Node) Hold(hold bool) {
	resumed := n.holding && !hold
	n.holding = hold
	if !resumed || n.err != nil {
		return
	}
	for _, p := range n.peers {
		if p.withheld {
			n.sendStatus(p)
		}
	}
	n.flushPath()
}
