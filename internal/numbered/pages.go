package numbered

import (
	"maps"
	"slices"
)

const pageSize = 32

// Pages maps numbers that come in runs, wherever those begin, to pointers. The zero value is empty.
type Pages[K ~uint64, T any] struct {
	pages map[K]*[pageSize]*T
}

// Get returns an entry, or nil.
func (p *Pages[K, T]) Get(number K) *T {
	if page := p.pages[number/pageSize]; page != nil {
		return page[number%pageSize]
	}
	return nil
}

// Set adds or replaces an entry, or with nil removes it.
func (p *Pages[K, T]) Set(number K, entry *T) {
	page := p.pages[number/pageSize]
	if page == nil {
		if p.pages == nil {
			p.pages = map[K]*[pageSize]*T{}
		}
		page = new([pageSize]*T)
		p.pages[number/pageSize] = page
	}
	if page[number%pageSize] = entry; entry == nil && *page == [pageSize]*T{} {
		delete(p.pages, number/pageSize)
	}
}

// All returns the entries in the order of their numbers.
func (p *Pages[K, T]) All() (all []*T) {
	for _, first := range slices.Sorted(maps.Keys(p.pages)) {
		for _, entry := range p.pages[first] {
			if entry != nil {
				all = append(all, entry)
			}
		}
	}
	return all
}
