// Package region holds the regions of HLA's data distribution management, and finds those that overlap.
//
// A sender's regions travel with its messages and are matched at the receiver, against an Index of the regions
// that it subscribes with. So a subscriber's region that moves concerns nobody else.
package region

import (
	"cmp"
	"slices"

	"github.com/alsp/alsp/internal/wire"
)

// Range covers the values from Lower up to, and not including, Upper on one dimension.
type Range struct {
	Dimension    uint32
	Lower, Upper uint32
}

// Region is a range on each of some dimensions, in the order of the dimensions.
type Region []Range

// Find returns the position of a dimension in the region, or where it would go.
func (r Region) Find(dimension uint32) (int, bool) {
	return slices.BinarySearchFunc(r, dimension, func(x Range, d uint32) int { return cmp.Compare(x.Dimension, d) })
}

// Overlaps reports whether two regions share a dimension, and meet on every one that they share.
func (r Region) Overlaps(other Region) (shared bool) {
	for _, a := range r {
		for _, b := range other {
			if a.Dimension != b.Dimension {
				continue
			}
			if shared = true; a.Lower >= b.Upper || b.Lower >= a.Upper {
				return false
			}
		}
	}
	return shared
}

// Append appends the region for Read.
func (r Region) Append(b wire.Buffer) wire.Buffer {
	b = b.Int(len(r))
	for _, x := range r {
		b = b.Uint(uint64(x.Dimension)).Uint(uint64(x.Lower)).Uint(uint64(x.Upper))
	}
	return b
}

// Read reads a region into the memory of an old one.
func Read(r *wire.Reader, reuse Region) Region {
	reuse = reuse[:0]
	for range r.Count() {
		reuse = append(reuse, Range{uint32(r.Uint()), uint32(r.Uint()), uint32(r.Uint())})
	}
	return reuse
}
