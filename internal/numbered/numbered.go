// Package numbered finds things by the number of an object.
//
// Most simulations number their objects from near zero and go through them in order. With a million of them a map
// misses the cache at every step, so such numbers index a slice, and only the others go into a map.
package numbered

import (
	"maps"
	"slices"
)

// Table maps numbers to pointers. The zero value is empty.
type Table[T any] struct {
	dense  []*T
	sparse map[uint64]*T
	count  int
}

// Len returns the number of entries.
func (t *Table[T]) Len() int { return t.count }

// Get returns an entry, or nil.
func (t *Table[T]) Get(number uint64) *T {
	if number < uint64(len(t.dense)) {
		return t.dense[number]
	}
	return t.sparse[number]
}

// Set adds or replaces an entry, or with nil removes it.
func (t *Table[T]) Set(number uint64, entry *T) {
	if t.Get(number) != nil {
		t.count--
	}
	if entry != nil {
		if t.count++; number >= uint64(len(t.dense)) && number < uint64(4*t.count+256) {
			t.widen(2*int(number) + 16)
		}
	}
	switch {
	case number < uint64(len(t.dense)):
		t.dense[number] = entry
	case entry == nil:
		delete(t.sparse, number)
	case t.sparse == nil:
		t.sparse = map[uint64]*T{number: entry}
	default:
		t.sparse[number] = entry
	}
}

func (t *Table[T]) widen(size int) {
	t.dense = append(make([]*T, 0, size), t.dense...)[:size]
	maps.DeleteFunc(t.sparse, func(number uint64, entry *T) bool {
		if number < uint64(size) {
			t.dense[number] = entry
		}
		return number < uint64(size)
	})
}

// AppendTo appends the entries in the order of their numbers.
func (t *Table[T]) AppendTo(list []*T) []*T {
	list = slices.Grow(list, t.count)
	for _, entry := range t.dense {
		if entry != nil {
			list = append(list, entry)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(t.sparse)) {
		list = append(list, t.sparse[number])
	}
	return list
}
