package abe

import (
	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// source returns the node that a frame is from, or nil if that node has since moved or gone.
func (p *port) source(index int) *node {
	n := p.member
	if n == nil {
		n = p.table.Get(index)
	}
	if n == nil || n.via != p {
		return nil
	}
	return n
}

func (h *hub) route(p *port, r *wire.Reader) {
	from, stamp, count := p.source(r.Int()), wire.Key(r.Fixed()), r.Count()
	list := *r
	for range count {
		r.Uint()
	}
	if r.Err() != nil || len(r.Rest()) > stream.MaxPacket || count > link.MaxIndex {
		r.Fail()
		return
	}
	if from == nil {
		return
	}
	packet := r.Rest()
	h.frame = h.frame[:0].Byte(link.Deliver).Int(from.Index)
	for range count {
		to := p.table.Get(list.Int())
		switch {
		case to == nil || to.via == nil || !p.feeds(to.via) || to.home != from.home || to.via.conn.Backlog() > link.MaxBacklog:
		case to.via.member != nil:
			to.via.conn.Queue(h.frame, packet)
			h.pend(to.via, stamp)
			if to.via.eager() {
				to.via.mob.add(from.Index, h.now)
			}
		default:
			if to.via.count++; to.via.count == 1 {
				h.onward = append(h.onward, to.via)
			}
			to.via.destinations = to.via.destinations.Int(to.Index)
		}
	}
	for _, trunk := range h.onward {
		h.frame = h.frame[:0].Byte(link.Route).Int(from.Index).Fixed(uint64(stamp)).Int(trunk.count)
		trunk.conn.Queue(h.frame, trunk.destinations, packet)
		trunk.destinations, trunk.count = trunk.destinations[:0], 0
		h.pend(trunk, wire.Urgent)
	}
	clear(h.onward)
	h.onward = h.onward[:0]
}

func (h *hub) onHint(p *port, r *wire.Reader) {
	n := p.source(r.Int())
	hint := wire.Hint{Bound: wire.Key(r.Fixed()), Need: wire.Key(r.Fixed()), NextEvent: r.Bool()}
	if n == nil || r.Err() != nil {
		return
	}
	p.hint, p.served, p.repeated = hint, false, hint.Need == p.hint.Need
	if hint.Bound == n.bound {
		return
	}
	n.bound, n.home.stale = hint.Bound, true
	for _, trunk := range h.trunks {
		if p.feeds(trunk) && n.home.reaches(trunk) && trunk.conn.Backlog() <= link.MaxBacklog {
			h.sendBound(trunk, n)
		}
	}
}

func (h *hub) sendBound(trunk *port, n *node) {
	h.send(trunk, link.AppendHint(h.frame[:0], n.Index, wire.Hint{Bound: n.bound}))
}

func (c *confederation) reaches(trunk *port) bool {
	for _, n := range c.nodes {
		if n.via == trunk {
			return true
		}
	}
	return false
}
