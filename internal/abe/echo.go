package abe

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/wire"
)

const (
	// settleTime is enough for the members and links that are dialling again to get through.
	settleTime = 700 * time.Millisecond
	maxEchoes  = link.MaxIndex
)

// echo is a newcomer's wave through the tree. Links keep their order, so when it is back, every node that was attached
// anywhere when it set out has been announced here. An ABE that knows of nodes out of reach holds the wave up:
// a newcomer that went ahead without them would found a second confederation.
type echo struct {
	link.Wave
	origin  *port
	token   uint64 // ours, and zero until it has set out
	awaited []*port
	told    string // the obstacle that the origin has last heard of
}

func (h *hub) onEcho(p *port, kind byte, r *wire.Reader) {
	if kind == link.Echo {
		if wave := link.ReadWave(r); r.Err() == nil && len(h.echoes) < maxEchoes {
			h.echoes = append(h.echoes, &echo{Wave: wave, origin: p})
		}
		return
	}
	token, obstacle := r.Uint(), link.ReadText(r)
	for _, e := range h.echoes {
		switch {
		case e.token != token || r.Err() != nil:
		case obstacle == "":
			e.awaited = remove(e.awaited, p)
		default:
			h.answer(e, obstacle)
		}
	}
}

// answer ends an echo, or with an obstacle says what holds it up.
func (h *hub) answer(e *echo, obstacle string) {
	if obstacle == "" || obstacle != e.told {
		e.told = obstacle
		h.send(e.origin, h.frame[:0].Byte(link.Answer).Uint(e.Token).Text(obstacle[:min(len(obstacle), link.MaxText)]))
	}
}

// unsettle holds newcomers back for a moment, because members that they must know of may be out of sight.
func (h *hub) unsettle() { h.settledAt = h.now + settleTime }

// advanceEchoes returns when it is next due.
func (h *hub) advanceEchoes() time.Duration {
	switch {
	case len(h.echoes) == 0:
	case h.now < h.settledAt:
		return h.settledAt
	case slices.ContainsFunc(h.meshes, func(m *mesh) bool { return m.view.Searching }):
	case slices.ContainsFunc(h.ports, func(p *port) bool { return p.mesh != nil && !p.isTrunk() }):
	default:
		h.echoes = slices.DeleteFunc(h.echoes, func(e *echo) bool { return e.origin.closed || h.advance(e) })
	}
	return h.never()
}

// advance reports whether the echo is done.
func (h *hub) advance(e *echo) bool {
	if obstacle := h.obstacle(e); obstacle != "" {
		e.token, e.awaited = 0, nil // it must also reach those who come back
		h.answer(e, h.self.name+" "+obstacle)
		return false
	}
	if e.token == 0 {
		h.lastToken++
		e.token = h.lastToken
		e.awaited = slices.DeleteFunc(slices.Clone(h.trunks), func(p *port) bool { return !e.origin.feeds(p) })
		h.flood(e.origin, link.Wave{Token: e.token, Confederation: e.Confederation, Visitor: e.Visitor}.Append(h.frame[:0]))
	}
	if len(e.awaited) > 0 {
		return false
	}
	if e.Visitor && e.origin.member != nil {
		for id := range h.outOfReach(e.Confederation) { // so that it can say who does not answer
			spare := min(len(h.nodes)+len(h.freeIndexes), link.MaxIndex-1)
			h.send(e.origin, link.Announcement{Index: spare, ID: id}.Append(h.frame[:0]))
		}
	}
	h.pong(e.origin, h.ownTroubles()) // a visitor goes ahead in spite of any trouble, and must know of it
	h.answer(e, "")
	return true
}

// obstacle is empty, or says which part of a confederation may be out of reach.
func (h *hub) obstacle(e *echo) string {
	if e.Visitor {
		if slices.ContainsFunc(h.meshes, func(m *mesh) bool { return errors.Is(m.view.Problem, errNotYet) }) {
			return "is connecting to NATS"
		}
		return ""
	}
	if broken := h.brokenLink(); broken != "" {
		return broken
	}
	if places := slices.Collect(maps.Values(h.outOfReach(e.Confederation))); len(places) > 0 {
		return lostSight + slices.Min(places) + ", and waits until they return or are evicted"
	}
	return ""
}
