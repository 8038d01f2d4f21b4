package stream

import (
	"iter"

	"github.com/alsp/alsp/internal/wire"
)

const maxDeparted = 4096

// Departed remembers the latest nodes that are gone, and why. The zero value is empty.
type Departed struct {
	why   map[wire.NodeID]string
	order []wire.NodeID
}

// Add records a node and reports whether that is news.
func (d *Departed) Add(id wire.NodeID, why string) bool {
	if _, known := d.why[id]; known {
		return false
	}
	if d.why == nil {
		d.why = map[wire.NodeID]string{}
	}
	if len(d.order) == maxDeparted {
		delete(d.why, d.order[0])
		d.order = d.order[1:]
	}
	d.why[id], d.order = why, append(d.order, id)
	return true
}

// Why looks a node up.
func (d *Departed) Why(id wire.NodeID) (why string, gone bool) {
	why, gone = d.why[id]
	return why, gone
}

// All yields the nodes, oldest first.
func (d *Departed) All() iter.Seq2[wire.NodeID, string] {
	return func(yield func(wire.NodeID, string) bool) {
		for _, id := range d.order {
			if !yield(id, d.why[id]) {
				return
			}
		}
	}
}
