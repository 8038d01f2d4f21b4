package abe

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/wire"
)

const maxRelays = 4096

// relay names an ABE.
type relay struct {
	id   uint64
	name string
}

// relays returns this ABE and those behind some of its links.
func (h *hub) relays(chosen func(trunk *port) bool) []relay {
	relays := []relay{h.self}
	for _, trunk := range h.trunks {
		if chosen(trunk) {
			relays = append(relays, trunk.behind...)
		}
	}
	return relays
}

func (h *hub) introduce(p *port) {
	p.introduced = true
	relays := h.relays(func(trunk *port) bool { return trunk.feeds(p) })
	frame := h.frame[:0].Byte(link.Relays).Bool(h.own).Int(len(relays))
	for _, r := range relays {
		frame = frame.Fixed(r.id).Text(r.name)
	}
	h.send(p, frame)
}

// reintroduce tells every other neighbour that what lies behind one port has changed.
func (h *hub) reintroduce(changed *port) {
	for _, p := range h.ports {
		if p.introduced && changed.feeds(p) {
			h.introduce(p)
		}
	}
}

// onTopology keeps the tree a tree: a link is refused as soon as some ABE lies on both its sides.
func (h *hub) onTopology(p *port, kind byte, r *wire.Reader) error {
	if kind == link.Loop {
		return fmt.Errorf("%w: %q", errLoop, link.ReadText(r))
	}
	p.own = r.Bool()
	theirs := make([]relay, r.Below(maxRelays))
	for i := range theirs {
		theirs[i] = relay{id: r.Fixed(), name: link.ReadText(r)}
	}
	if r.Err() != nil || len(theirs) == 0 {
		return wire.ErrMalformed
	}
	ours := h.relays(func(trunk *port) bool { return trunk != p })
	if i := slices.IndexFunc(theirs, func(r relay) bool { return slices.Contains(ours, r) }); i >= 0 {
		h.doubt(theirs[i], p)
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

// doubt pings the link that an ABE is said to be behind, now that it has turned up on another. If it has moved
// because its way died, this brings that to light: NATS tells of a death only those who send to the dead.
func (h *hub) doubt(moved relay, seenOn *port) {
	for _, trunk := range h.trunks {
		if trunk != seenOn && slices.Contains(trunk.behind, moved) {
			h.send(trunk, h.frame[:0].Byte(link.Ping))
		}
	}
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
	h.shareDepartures(p)
	for id := range h.excused.All() {
		if _, gone := h.departed.Why(id); !gone {
			h.send(p, link.AppendID(h.frame[:0], link.Excuse, id))
		}
	}
	h.regainSight(p.name)
	for _, n := range h.nodes {
		if n.via.feeds(p) {
			h.send(p, n.Append(h.frame[:0]))
			h.sendBound(p, n)
		}
	}
	h.log.Log(context.Background(), p.level(), "linked", "with", p.name)
}

// prune forgets what lay behind a broken link.
func (h *hub) prune(p *port) {
	h.trunks = remove(h.trunks, p)
	for _, n := range slices.Collect(maps.Values(h.nodes)) {
		if n.via == p {
			h.loseSight(n, p.name)
		}
	}
	h.reintroduce(p)
	for _, e := range h.echoes {
		if slices.Contains(e.awaited, p) {
			e.token, e.awaited = 0, nil
		}
	}
}
