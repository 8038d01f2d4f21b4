package acm

import (
	"slices"

	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/wire"
)

// route says who wants a class or a kind. The sender addresses, so nothing is sent that nobody wants.
type route struct {
	all     *audience
	members []*member
	wants   []*interest.Want // of each member
	demand  []demand         // for each slot
	subsets []*audience      // the latest few, since a simulation's updates come in a few shapes
	chosen  []wire.Peer
}

const keptSubsets = 4

// demand is a set of bits, so that those of an update's attributes combine by or.
type demand uint8

const (
	byNobody demand = 1 << iota
	bySome
	byAll
)

func (c *Core) classRoute(ci *classInfo) *route {
	if ci.route == nil {
		ci.route = c.newRoute(ci)
	}
	return ci.route
}

func (c *Core) newRoute(ci *classInfo) *route {
	r := &route{all: new(audience), demand: make([]demand, len(ci.slots))}
	for _, m := range c.members.list {
		if m.live() && m.wants.Wants[ci.Index] != nil {
			r.all.add(m)
			r.members, r.wants = append(r.members, m), append(r.wants, m.wants.Wants[ci.Index])
		}
	}
	for slot := range r.demand {
		switch {
		case !slices.ContainsFunc(r.wants, func(w *interest.Want) bool { return w.Has(slot) }):
			r.demand[slot] = byNobody
		case slices.ContainsFunc(r.wants, func(w *interest.Want) bool { return !w.Has(slot) }):
			r.demand[slot] = bySome
		default:
			r.demand[slot] = byAll
		}
	}
	return r
}

func (c *Core) kindAudience(ci *classInfo) *audience {
	if ci.route == nil {
		ci.route = &route{all: c.among(func(m *member) bool { return m.live() && m.wants.Passes[ci.Index] })}
	}
	return ci.route.all
}

// distribute sends a finished record of values, whose entries begin at offset, to those who want any of them,
// and without those that nobody wants.
func (c *Core) distribute(r *route, wanted demand, when tag, b wire.Buffer, offset int, annex []byte) {
	if wanted&(bySome|byAll) == 0 {
		return
	}
	if wanted&byNobody != 0 {
		b = c.trim(b, offset, len(r.demand), func(slot int) bool { return r.demand[slot] != byNobody })
	}
	to := r.all
	if wanted&byAll == 0 {
		to = r.subset(b[offset:])
	}
	c.transmitMessage(to, when, b, annex)
}

// trim returns a copy of a record of ours with only some of its entries.
func (c *Core) trim(b []byte, offset, slots int, keep func(slot int) bool) wire.Buffer {
	c.trimmed = append(c.trimmed[:0], b[:offset]...)
	var e record.Entry
	for rest := b[offset:]; len(rest) > 0; {
		if rest, _ = e.Parse(rest, slots); keep(e.Slot) {
			c.trimmed = e.Append(c.trimmed)
		}
	}
	return record.End(c.trimmed)
}

func (r *route) subset(entries []byte) *audience {
	wantsAny := func(w *interest.Want) bool {
		var e record.Entry
		for rest := entries; len(rest) > 0; {
			if rest, _ = e.Parse(rest, len(r.demand)); w.Has(e.Slot) {
				return true
			}
		}
		return false
	}
	r.chosen = r.chosen[:0]
	for i, m := range r.members {
		if m.connected && wantsAny(r.wants[i]) {
			r.chosen = append(r.chosen, m.peer)
		}
	}
	for _, known := range r.subsets {
		if slices.Equal(known.peers, r.chosen) {
			return known
		}
	}
	some := new(audience)
	for i, m := range r.members {
		if wantsAny(r.wants[i]) {
			some.add(m)
		}
	}
	r.subsets = slices.Insert(r.subsets[:min(len(r.subsets), keptSubsets-1)], 0, some)
	return some
}
