package connect_test

import (
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/wire"
)

// brokenTree has one member at the root, and one at a leaf whose link to the root is unplugged.
func brokenTree(t *testing.T) (g group, root string, c *cable) {
	server := startABE(t, anyPort)
	c, url := newCable(t, server.URL())
	g = assemble(t, 2, []string{server.URL()}, []string{startABE(t, anyPort, url).URL()})
	c.unplugged.Lock()
	_ = (<-c.conns).Close()
	g.until("broken", func() bool { return len(server.Links()) == 1 })
	return g, server.URL(), c
}

func (g group) heldBack(t *testing.T, url string) *member {
	m := open(t, "test", url)
	append(g, m).until("held back", func() bool {
		return m.ready || strings.Contains(m.Health(), "has lost sight of members at the ABE tcp://")
	})
	if m.ready {
		t.Fatal("ready without the member beyond the break")
	}
	return m
}

func TestNewcomerWaitsForMembersBeyondABreak(t *testing.T) {
	t.Parallel()
	g, root, c := brokenTree(t)
	newcomer := g.heldBack(t, root)
	other := open(t, "another", root)
	visitor := visit(t, "test", root)
	group{other, visitor}.each("ready in spite of the break", func(m *member) bool { return m.ready })
	visitor.Optional(visitor.peers[g[1].ID()]) // as it does with everybody, which must not let a newcomer through
	visitor.send(1, wire.Urgent, g[0])
	group{visitor, g[0]}.until("heard", func() bool { return len(g[0].got) > 0 })
	g.heldBack(t, root)
	c.unplugged.Unlock()
	append(g, newcomer).until("ready", func() bool { return newcomer.ready })
	if _, known := newcomer.peers[g[1].ID()]; !known {
		t.Error("ready without the member that was beyond the break")
	}
}

func TestNewcomerDoesNotWaitForTheEvictedOrOptional(t *testing.T) {
	t.Parallel()
	for _, giveUp := range []func(*member, wire.Peer){(*member).Optional, func(m *member, p wire.Peer) { m.Drop(p, "evicted") }} {
		g, root, c := brokenTree(t)
		newcomer := g.heldBack(t, root)
		giveUp(g[0], g[0].peers[g[1].ID()])
		append(g, newcomer).until("ready", func() bool { return newcomer.ready })
		c.unplugged.Unlock()
	}
}

func TestNewcomerHearsOfADroppedMemberThatIsStillStopped(t *testing.T) {
	onEveryPath(t, func(t *testing.T, places [][]string) {
		g := assemble(t, 2, places...)
		g[0].Drop(g[0].peers[g[1].ID()], "evicted")
		newcomer := open(t, "test", places[0]...)
		group{g[0], newcomer}.until("alone with the survivor", func() bool { return newcomer.ready && len(newcomer.peers) == 1 })
	})
}
