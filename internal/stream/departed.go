package stream

import (
	"iter"
	"unique"

	"github.com/alsp/alsp/internal/recent"
	"github.com/alsp/alsp/internal/wire"
)

// Departed remembers the latest nodes that are gone, and why. The zero value is empty.
type Departed struct {
	why recent.Map[wire.NodeID, unique.Handle[string]] // most go for the same reason
}

// Add records a node and reports whether that is news.
func (d *Departed) Add(id wire.NodeID, why string) bool { return d.why.Add(id, unique.Make(why)) }

// Why looks a node up.
func (d *Departed) Why(id wire.NodeID) (why string, gone bool) {
	if reason, gone := d.why.Get(id); gone {
		return reason.Value(), true
	}
	return "", false
}

// All yields the nodes, oldest first.
func (d *Departed) All() iter.Seq2[wire.NodeID, string] {
	return func(yield func(wire.NodeID, string) bool) {
		for id, reason := range d.why.All() {
			if !yield(id, reason.Value()) {
				return
			}
		}
	}
}
