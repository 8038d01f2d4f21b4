package hla

import "iter"

// those returns the items that match.
func those[T any](items []T, match func(T) bool) (found []T) {
	for _, item := range items {
		if match(item) {
			found = append(found, item)
		}
	}
	return found
}

// grouped yields the items that share a key together, in the order of their first.
func grouped[T any, K comparable](items []T, key func(T) K) iter.Seq2[K, []T] {
	return func(yield func(K, []T) bool) {
		if len(items) == 1 { // as most are, and worth no map
			yield(key(items[0]), items)
			return
		}
		var keys []K
		groups := map[K][]T{}
		for _, item := range items {
			k := key(item)
			if groups[k] == nil {
				keys = append(keys, k)
			}
			groups[k] = append(groups[k], item)
		}
		for _, k := range keys {
			if !yield(k, groups[k]) {
				return
			}
		}
	}
}

// fit makes a slice at least that long.
func fit[T any](s []T, length int) []T { return append(s, make([]T, max(length-len(s), 0))...) }

// made returns a map that can be written to.
func made[M ~map[K]V, K comparable, V any](m M) M {
	if m == nil {
		return M{}
	}
	return m
}
