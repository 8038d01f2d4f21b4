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
	some    *audience        // the last proper subset, which the next update is likely to need again
}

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
	count, same := 0, r.some != nil
	for i, w := range r.wants {
		if same && wantsAny(w) {
			same = count < len(r.some.peers) && r.some.peers[count] == r.members[i].peer
			count++
		}
	}
	if same && count == len(r.some.peers) {
		return r.some
	}
	r.some = new(audience)
	for i, w := range r.wants {
		if wantsAny(w) {
			r.some.add(r.members[i])
		}
	}
	return r.some
}
