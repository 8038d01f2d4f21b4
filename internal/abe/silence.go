package abe

import (
	"slices"
	"time"

	"github.com/alsp/alsp/internal/path/link"
)

// watchLinks shows the members and linked ABEs that this one runs, and returns when it is next due. It closes a silent link,
// which is no evidence against any member, so that the tree can mend around it. Links on NATS have a watch of their own.
func (h *hub) watchLinks() time.Duration {
	if len(h.ports) == 0 {
		return h.never()
	}
	if h.now < h.beatAt {
		return h.beatAt
	}
	h.beatAt = h.now + link.Beat
	own := h.ownTroubles()
	h.updateSites(own)
	var silent []*port
	for _, p := range h.ports {
		linked := p.introduced && p.mesh == nil
		if (linked || p.member != nil) && !p.blocked {
			h.pong(p, own)
		}
		if !linked || p.pulse.Heard(p.conn.Received) {
			continue
		}
		h.send(p, h.frame[:0].Byte(link.Ping))
		if p.pulse.Miss(); p.pulse.Silent() {
			silent = append(silent, p)
		}
	}
	for _, p := range silent {
		h.close(p, link.ErrSilent)
	}
	return h.beatAt
}

// updateSites tells the sites on NATS, which get no Pong at a beat, when the troubles change.
// A member's own ABE only corrects what it has said, or a crowd of them would all tell each other of one break.
func (h *hub) updateSites(own []link.Trouble) {
	for _, m := range h.meshes {
		troubles := h.troublesFor(&port{mesh: m}, own)
		for _, p := range h.trunks {
			if p.mesh == m && !slices.Equal(p.told, troubles) && (!h.own || len(p.told) > 0) {
				h.pong(p, own)
			}
		}
	}
}

func (h *hub) pong(to *port, own []link.Trouble) {
	to.told = h.troublesFor(to, own)
	h.send(to, link.AppendPong(h.frame[:0], to.told))
}

// troublesFor gives a member what concerns its confederation, and an ABE all that is wrong on this side of their link.
func (h *hub) troublesFor(to *port, own []link.Trouble) []link.Trouble {
	troubles := slices.Clone(own)
	for _, trunk := range h.trunks {
		if trunk.feeds(to) {
			troubles = append(troubles, trunk.troubles...)
		}
	}
	if to.member != nil {
		troubles = slices.DeleteFunc(troubles, func(t link.Trouble) bool {
			return t.Confederation != "" && t.Confederation != to.member.Confederation
		})
	}
	return troubles
}
