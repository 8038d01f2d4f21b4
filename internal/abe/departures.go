package abe

import (
	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/wire"
)

// shareDepartures makes up for the news that passed a link by while it was down. An ABE is told all, since it cannot
// know whom the members that come to it will remember. A member's own ABE does know, and asks for those alone:
// otherwise every join on NATS would copy the whole past from every site.
func (h *hub) shareDepartures(p *port) {
	if !p.own {
		for id := range h.departed.All() {
			h.tellIfGone(p, id)
		}
	}
	if h.own {
		for id := range h.strays {
			h.send(p, link.AppendID(h.frame[:0], link.Ask, id))
		}
		for _, m := range h.meshes {
			for _, site := range m.view.Missing {
				h.send(p, link.AppendID(h.frame[:0], link.Ask, site.ID))
			}
		}
	}
}

// noteStray remembers a node that went out of sight, until it is back or known to have ended.
func (h *hub) noteStray(id wire.NodeID) {
	if h.own && len(h.strays) < link.MaxIndex {
		h.strays[id] = true
	}
}

func (h *hub) tellIfGone(p *port, id wire.NodeID) bool {
	why, gone := h.departed.Why(id)
	if gone {
		h.send(p, link.AppendGone(h.frame[:0], id, why))
	}
	return gone
}

// bury tells everybody that a node has ended.
func (h *hub) bury(id wire.NodeID, why string, source *port) {
	if !h.departed.Add(id, why) {
		return
	}
	delete(h.unseen, id)
	delete(h.strays, id)
	frame := link.AppendGone(h.frame[:0], id, why)
	if n := h.nodes[id]; n != nil {
		h.spread(n, source, frame)
		h.forget(n)
		return
	}
	for _, p := range h.ports { // its confederation is not known here
		if source.feeds(p) && (p.member != nil || p.isTrunk()) {
			h.send(p, frame)
		}
	}
}
