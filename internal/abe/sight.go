package abe

import (
	"fmt"
	"maps"
	"slices"

	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/wire"
)

const lostSight = "has lost sight of members at "

// unseen is a node that was behind a link or connection that broke, with no evidence that it has ended.
type unseen struct{ confederation, behind string }

func (h *hub) loseSight(n *node, behind string) {
	if !h.isExcused(n.ID) && len(h.unseen) < link.MaxIndex {
		h.unseen[n.ID] = unseen{n.Confederation, behind}
	}
	h.withdraw(n)
}

// regainSight leaves it to an ABE that is back to say who is behind it.
func (h *hub) regainSight(of string) {
	maps.DeleteFunc(h.unseen, func(_ wire.NodeID, u unseen) bool { return u.behind == of })
}

func (h *hub) isExcused(id wire.NodeID) bool {
	_, excused := h.excused.Why(id)
	_, gone := h.departed.Why(id)
	return excused || gone
}

func (h *hub) excuse(id wire.NodeID, source *port) {
	if delete(h.unseen, id); h.excused.Add(id, "") {
		h.flood(source, link.AppendID(h.frame[:0], link.Excuse, id))
	}
}

// outOfReach returns the nodes of a confederation that somebody may be waiting for, and where they were.
func (h *hub) outOfReach(confederation string) map[wire.NodeID]string {
	nodes := map[wire.NodeID]string{}
	for _, m := range h.meshes {
		for _, site := range m.view.Missing {
			if site.IsMember() && site.Serves(confederation) && !h.isExcused(site.ID) {
				nodes[site.ID] = fmt.Sprintf("node %016x on NATS", site.ID)
			}
		}
	}
	for id, u := range h.unseen {
		if u.confederation == confederation {
			nodes[id] = u.behind
		}
	}
	return nodes
}

// brokenLink is empty, or names a link that should be up.
func (h *hub) brokenLink() string {
	for _, u := range h.uplinks {
		if u.missing() {
			return "cannot reach " + u.dialer.String()
		}
	}
	for _, m := range h.meshes {
		if m.view.Problem != nil {
			return "cannot reach " + m.String()
		}
		if len(m.silent) > 0 {
			return "has no answer from " + slices.Max(slices.Collect(maps.Values(m.silent))) + " through " + m.String()
		}
	}
	return ""
}

// ownTroubles walks all the nodes that are out of sight, so one result serves every port at a beat.
func (h *hub) ownTroubles() (troubles []link.Trouble) {
	if broken := h.brokenLink(); broken != "" {
		return []link.Trouble{{Text: h.self.name + " " + broken}}
	}
	if len(h.unseen) == 0 {
		return nil
	}
	places := map[string]string{}
	for _, u := range h.unseen {
		places[u.confederation] = max(places[u.confederation], u.behind)
	}
	for _, name := range slices.Sorted(maps.Keys(places)) {
		troubles = append(troubles, link.Trouble{Confederation: name, Text: h.self.name + " " + lostSight + places[name]})
	}
	return troubles
}
