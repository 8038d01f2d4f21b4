// Package recent remembers the latest of something that keeps happening, so that a long run takes no more memory than a short one.
package recent

import "iter"

// Limit is how many entries a Map keeps.
const Limit = 4096

// Map forgets its oldest entry to make room for a new one. The zero value is empty.
type Map[K comparable, V any] struct {
	values map[K]V
	order  []K // a ring, once it is full
	oldest int
}

// Add enters a key, unless it is there, and reports whether it was new.
func (m *Map[K, V]) Add(key K, value V) bool {
	if m.Has(key) {
		return false
	}
	if m.values == nil {
		m.values = map[K]V{}
	}
	if len(m.order) < Limit {
		m.order = append(m.order, key)
	} else {
		delete(m.values, m.order[m.oldest])
		m.order[m.oldest], m.oldest = key, (m.oldest+1)%Limit
	}
	m.values[key] = value
	return true
}

// Get looks a key up.
func (m *Map[K, V]) Get(key K) (value V, ok bool) {
	value, ok = m.values[key]
	return value, ok
}

// Has reports whether a key is there.
func (m *Map[K, V]) Has(key K) bool {
	_, ok := m.values[key]
	return ok
}

// All yields the entries, oldest first.
func (m *Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for i := range m.order {
			if key := m.order[(m.oldest+i)%len(m.order)]; !yield(key, m.values[key]) {
				return
			}
		}
	}
}
