package abe

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/wire"
)

const (
	// settleTime is enough for the members and links that are dialling again to get through.
	settleTime = 700 * time.Millisecond
	maxRelays  = 4096
	maxEchoes  = link.MaxIndex
)

// relay names an ABE.
type relay struct {
	id   uint64
	name string
}

// ourSide returns the ABEs that can be reached without a port.
func (h *hub) ourSide(p *port) []relay {
	relays := []relay{h.self}
	for _, trunk := range h.trunks {
		if trunk != p {
			relays = append(relays, trunk.behind...)
		}
	}
	return relays
}

func (h *hub) introduce(p *port) {
	p.introduced = true
	relays := h.ourSide(p)
	frame := h.frame[:0].Byte(link.Relays).Int(len(relays))
	for _, r := range relays {
		frame = frame.Fixed(r.id).Text(r.name)
	}
	h.send(p, frame)
}

// reintroduce tells every other neighbour that what lies behind one port has changed.
func (h *hub) reintroduce(changed *port) {
	for _, p := range h.ports {
		if p.introduced && p != changed {
			h.introduce(p)
		}
	}
}

// onTopology keeps the tree a tree: a link is refused as soon as some ABE lies on both its sides.
func (h *hub) onTopology(p *port, kind byte, r *wire.Reader) error {
	if kind == link.Loop {
		return fmt.Errorf("%w: %q", errLoop, link.ReadText(r))
	}
	theirs := make([]relay, r.Below(maxRelays))
	for i := range theirs {
		theirs[i] = relay{id: r.Fixed(), name: link.ReadText(r)}
	}
	if r.Err() != nil || len(theirs) == 0 {
		return wire.ErrMalformed
	}
	ours := h.ourSide(p)
	if i := slices.IndexFunc(theirs, func(r relay) bool { return slices.Contains(ours, r) }); i >= 0 {
		why := fmt.Sprintf("%.400s and %.400s are already connected", theirs[0].name, h.self.name)
		h.send(p, h.frame[:0].Byte(link.Loop).Text(why))
		return fmt.Errorf("%w: %q", errLoop, why)
	}
	fresh := !p.isTrunk()
	if p.behind = theirs; fresh {
		h.graft(p)
	}
	h.reintroduce(p)
	return nil
}

// graft makes a port a link of the tree, and tells the other side all that we know.
func (h *hub) graft(p *port) {
	if !p.introduced {
		h.introduce(p)
	}
	p.name, h.trunks = p.behind[0].name, append(h.trunks, p)
	if p.uplink != nil {
		p.uplink.problem = nil
	}
	for id := range h.departed.All() {
		h.tellIfGone(p, id)
	}
	for _, n := range h.nodes {
		h.send(p, n.Append(h.frame[:0]))
		h.sendBound(p, n)
	}
	h.log.Info("linked", "with", p.name)
}

// prune forgets what lay behind a broken link.
func (h *hub) prune(p *port) {
	h.trunks = remove(h.trunks, p)
	for _, n := range slices.Collect(maps.Values(h.nodes)) {
		if n.via == p {
			h.withdraw(n)
			h.unsettle()
		}
	}
	h.reintroduce(p)
	for _, e := range h.echoes {
		if slices.Contains(e.awaited, p) {
			e.token, e.awaited = 0, nil
		}
	}
}

// echo is a wave through the tree. Links keep their order, so when it is back, every node that was attached
// anywhere when it set out has been announced here.
type echo struct {
	origin      *port
	originToken uint64
	token       uint64 // zero until it has set out
	awaited     []*port
}

func (h *hub) onEcho(p *port, kind byte, token uint64) {
	if kind == link.Echo && len(h.echoes) < maxEchoes {
		h.echoes = append(h.echoes, &echo{origin: p, originToken: token})
	}
	for _, e := range h.echoes {
		if kind == link.Answer && e.token == token {
			e.awaited = remove(e.awaited, p)
		}
	}
}

// unsettle holds newcomers back for a moment, because members that they must know of may be out of sight.
func (h *hub) unsettle() { h.settledAt = h.now + settleTime }

// advanceEchoes returns when it is next due.
func (h *hub) advanceEchoes() time.Duration {
	if len(h.echoes) == 0 {
		return h.never()
	}
	whole := h.now >= h.settledAt && !slices.ContainsFunc(h.uplinks, (*uplink).missing)
	h.echoes = slices.DeleteFunc(h.echoes, func(e *echo) bool { return e.origin.closed || whole && h.advance(e) })
	if h.now < h.settledAt {
		return h.settledAt
	}
	return h.never()
}

// advance reports whether the echo is done.
func (h *hub) advance(e *echo) bool {
	if e.token == 0 {
		h.lastToken++
		e.token, e.awaited = h.lastToken, remove(slices.Clone(h.trunks), e.origin)
		h.flood(e.origin, h.frame[:0].Byte(link.Echo).Uint(e.token))
	}
	if len(e.awaited) == 0 {
		h.send(e.origin, h.frame[:0].Byte(link.Answer).Uint(e.originToken))
	}
	return len(e.awaited) == 0
}
