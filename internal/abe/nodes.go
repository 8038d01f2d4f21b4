package abe

import (
	"errors"
	"fmt"
	"time"

	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

var (
	errFull  = fmt.Errorf("a tree of ABEs has room for %d members", link.MaxIndex)
	errMoved = errors.New("the member has a newer connection")
)

// node is a member, here or elsewhere in the tree.
type node struct {
	link.Announcement
	home      *confederation
	via       *port // nil during the grace time, and once the node is forgotten
	bound     wire.Key
	graceEnds time.Duration
}

type confederation struct {
	nodes  []*node
	bounds stream.Bounds
	stale  bool // bounds must be worked out again
}

// local returns the node's own connection, if it has one to this ABE.
func (n *node) local() *port {
	if n.via != nil && n.via.member == n {
		return n.via
	}
	return nil
}

func (h *hub) onMembership(p *port, kind byte, r *wire.Reader) error {
	switch kind {
	case link.Up:
		if a := link.ReadAnnouncement(r); r.Err() == nil && p.member == nil {
			return h.onUp(p, a)
		}
		r.Fail()
	case link.Bind:
		if index, id := r.Below(link.MaxIndex), link.ReadID(r); r.Err() == nil {
			p.table.Set(index, h.nodes[id])
		}
	case link.Away:
		if n := h.nodes[link.ReadID(r)]; n != nil && n.via == p {
			h.withdraw(n)
		}
	case link.Gone:
		if id, why := link.ReadID(r), link.ReadText(r); r.Err() == nil {
			h.bury(id, why, p)
		}
	case link.Excuse:
		if id := link.ReadID(r); r.Err() == nil {
			h.excuse(id, p)
		}
	case link.Ask:
		h.tellIfGone(p, link.ReadID(r))
	default:
		r.Fail()
	}
	return r.Err()
}

func (h *hub) onUp(p *port, a link.Announcement) error {
	if h.tellIfGone(p, a.ID) {
		if !p.isTrunk() { // stay connected, so that it can read the news
			p.member = &node{Announcement: a, home: &confederation{}}
		}
		return nil
	}
	n := h.nodes[a.ID]
	switch {
	case n == nil && len(h.nodes) == link.MaxIndex:
		return errFull
	case n == nil:
		n = h.create(a)
	case a.Epoch > n.Epoch:
	case p.isTrunk():
		return nil
	default:
		return errMoved
	}
	if p.isTrunk() && !n.home.reaches(p) { // bounds have not been going that way
		for _, other := range n.home.nodes {
			if other.via.feeds(p) {
				h.sendBound(p, other)
			}
		}
	}
	old := n.local()
	n.via, n.Epoch = p, a.Epoch
	delete(h.unseen, n.ID)
	delete(h.strays, n.ID)
	h.absent = remove(h.absent, n)
	if old != nil {
		h.close(old, errMoved)
	}
	if p.isTrunk() {
		p.table.Set(a.Index, n)
		h.send(p, link.AppendBind(h.frame[:0], n.Index, n.ID))
	} else {
		h.welcome(p, n)
	}
	h.spread(n, p, n.Append(h.frame[:0]))
	return nil
}

func (h *hub) welcome(p *port, n *node) {
	p.member = n
	for _, other := range n.home.nodes {
		if other != n {
			h.send(p, other.Append(h.frame[:0]))
		}
	}
	h.log.Debug("a member connected", "from", p.name, "confederation", n.Confederation)
}

// spread tells the tree, and the members here of the node's confederation.
func (h *hub) spread(n *node, except *port, frame wire.Buffer) {
	h.flood(except, frame)
	for _, other := range n.home.nodes {
		if p := other.local(); p != nil && p != except {
			h.send(p, frame)
		}
	}
}

func (h *hub) create(a link.Announcement) *node {
	a.Index = len(h.nodes)
	if last := len(h.freeIndexes) - 1; last >= 0 {
		a.Index, h.freeIndexes = h.freeIndexes[last], h.freeIndexes[:last]
	}
	home := h.confederations[a.Confederation]
	if home == nil {
		home = &confederation{stale: true}
		h.confederations[a.Confederation] = home
	}
	n := &node{Announcement: a, home: home, bound: wire.Never}
	h.nodes[n.ID], home.nodes = n, append(home.nodes, n)
	return n
}

func (h *hub) forget(n *node) {
	delete(h.nodes, n.ID)
	h.freeIndexes = append(h.freeIndexes, n.Index)
	h.absent = remove(h.absent, n)
	n.via, n.home.nodes, n.home.stale = nil, remove(n.home.nodes, n), true
	if len(n.home.nodes) == 0 {
		delete(h.confederations, n.Confederation)
	}
}

// withdraw forgets a node that can no longer be reached. The members are not told: they wait for it.
func (h *hub) withdraw(n *node) {
	h.flood(n.via, link.AppendID(h.frame[:0], link.Away, n.ID))
	h.noteStray(n.ID)
	h.forget(n)
}
