package stream

import "github.com/alsp/alsp/internal/wire"

// Bounds holds the two lowest Bounds among the nodes of a confederation.
// That is enough to tell each node the lowest among the others.
type Bounds struct{ lowest, second wire.Key }

// NoBounds is the Bounds of no nodes.
var NoBounds = Bounds{wire.Never, wire.Never}

// Add counts one node's Bound in.
func (b *Bounds) Add(bound wire.Key) {
	b.lowest, b.second = min(b.lowest, bound), min(b.second, max(b.lowest, bound))
}

// Release reports whether a node with the given Bound and Need could act on its timed traffic.
func (b Bounds) Release(own, need wire.Key) bool {
	others := b.lowest
	if own == b.lowest {
		others = b.second
	}
	return need == wire.Urgent || others > need
}
