package numbered

import (
	"maps"
	"slices"

	"github.com/alsp/alsp/model"
)

// Index maps object ids to pointers. The zero value is empty.
type Index[T any] struct {
	origins map[string]*Table[T]
	// Ids come in runs from one origin, which spares hashing its name.
	lastName string
	last     *Table[T]
}

// Get returns an entry, or nil.
func (x *Index[T]) Get(id model.ObjectID) *T {
	if x.last == nil || x.lastName != id.Origin {
		if x.lastName, x.last = id.Origin, x.origins[id.Origin]; x.last == nil {
			return nil
		}
	}
	return x.last.Get(id.Number)
}

// Set adds or replaces an entry, or with nil removes it.
func (x *Index[T]) Set(id model.ObjectID, entry *T) {
	if x.Get(id) == entry {
		return
	}
	if x.origins == nil {
		x.origins = map[string]*Table[T]{}
	}
	if x.last == nil {
		x.last = new(Table[T])
		x.origins[id.Origin] = x.last
	}
	if x.last.Set(id.Number, entry); x.last.Len() == 0 {
		delete(x.origins, id.Origin)
		x.last = nil
	}
}

// All returns the entries by origin and number.
func (x *Index[T]) All() (all []*T) {
	for _, name := range slices.Sorted(maps.Keys(x.origins)) {
		all = x.origins[name].AppendTo(all)
	}
	return all
}
