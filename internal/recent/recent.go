// Package recent remembers the latest of something that keeps happening, so that a long run takes no more memory than a short one.
package recent

import (
	"iter"
	"slices"
)

// Limit is how many entries a Map keeps.
const Limit = 4096

// Map forgets its oldest entry to make room for a new one. It takes all its memory with the first entry.
// A look-up reads every key, which takes a microsecond or two, so it is for rare events. The zero value is empty.
type Map[K comparable, V any] struct {
	keys   []K // a ring, once it is full
	values []V
	oldest int
}

// Add enters a key, unless it is there, and reports whether it was new.
func (m *Map[K, V]) Add(key K, value V) bool {
	if m.Has(key) {
		return false
	}
	if m.keys == nil {
		m.keys, m.values = make([]K, 0, Limit), make([]V, 0, Limit)
	}
	if len(m.keys) < Limit {
		m.keys, m.values = append(m.keys, key), append(m.values, value)
	} else {
		m.keys[m.oldest], m.values[m.oldest], m.oldest = key, value, (m.oldest+1)%Limit
	}
	return true
}

// Get looks a key up.
func (m *Map[K, V]) Get(key K) (value V, ok bool) {
	if i := slices.Index(m.keys, key); i >= 0 {
		return m.values[i], true
	}
	return value, false
}

// Has reports whether a key is there.
func (m *Map[K, V]) Has(key K) bool { return slices.Contains(m.keys, key) }

// All yields the entries, oldest first.
func (m *Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for i := range m.keys {
			if at := (m.oldest + i) % len(m.keys); !yield(m.keys[at], m.values[at]) {
				return
			}
		}
	}
}
