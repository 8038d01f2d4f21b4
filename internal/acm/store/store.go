// Package store is an ACM's object database: values as bytes, lock states, and which objects are deleted.
// It decides nothing.
package store

import (
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/alsp/alsp/internal/wire"
)

// Origin holds the objects that were registered under one member name.
type Origin struct {
	Name string
	Key  uint64 // stands for the name in digests
	// Registrant is the member of that name whose numbers count. A member that rejoins numbers afresh.
	Registrant *Holder
	// Shared says that an attribute of one of its objects has changed hands.
	Shared bool

	objects map[uint64]*Object
	last    *Object
	deleted map[uint64]uint64 // a bit for each number, 64 numbers to an entry
}

// Store holds every object that we know.
type Store map[string]*Origin

// Origin returns the origin of that name, which it adds if need be.
func (s Store) Origin(name string) *Origin {
	o := s[name]
	if o == nil {
		o = &Origin{Name: name, Key: xxhash.Sum64String(name), objects: map[uint64]*Object{}, deleted: map[uint64]uint64{}}
		s[name] = o
	}
	return o
}

// Origins returns the origins by name.
func (s Store) Origins() []*Origin {
	origins := make([]*Origin, 0, len(s))
	for _, name := range slices.Sorted(maps.Keys(s)) {
		origins = append(origins, s[name])
	}
	return origins
}

// All returns the objects by origin and number. The caller may remove objects as it goes through them.
func (s Store) All() (all []*Object) {
	for _, origin := range s.Origins() {
		all = origin.AppendObjects(all)
	}
	return all
}

// AppendObjects appends the origin's objects by number.
func (o *Origin) AppendObjects(list []*Object) []*Object {
	numbers := slices.AppendSeq(make([]uint64, 0, len(o.objects)), maps.Keys(o.objects))
	slices.Sort(numbers)
	list = slices.Grow(list, len(numbers))
	for _, number := range numbers {
		list = append(list, o.objects[number])
	}
	return list
}

// Get returns an object, or nil.
func (o *Origin) Get(number uint64) *Object {
	if o.last == nil || o.last.Number != number {
		o.last = o.objects[number]
	}
	return o.last
}

// Add makes an object with no values and no locks.
func (o *Origin) Add(number uint64, class, slots int) *Object {
	o.last = &Object{Origin: o, Number: number, Class: int32(class), Registrant: o.Registrant, Slots: make([]Slot, slots)}
	o.objects[number] = o.last
	return o.last
}

// Remove takes an object out. It may come back.
func (o *Origin) Remove(number uint64) {
	delete(o.objects, number)
	o.last = nil
}

// Bury marks a number as deleted, so that a late update cannot bring its object back.
func (o *Origin) Bury(number uint64) { o.deleted[number/64] |= 1 << (number % 64) }

// Buried reports whether a number is marked as deleted.
func (o *Origin) Buried(number uint64) bool { return o.deleted[number/64]>>(number%64)&1 != 0 }

// Renew hands the origin to another member of its name.
func (o *Origin) Renew(registrant *Holder) {
	if o.Registrant != nil {
		clear(o.deleted)
	}
	o.Registrant = registrant
}

// Empty reports whether the origin has no objects.
func (o *Origin) Empty() bool { return len(o.objects) == 0 }

// AppendBuried appends the deleted numbers, for a save.
func (o *Origin) AppendBuried(b wire.Buffer) wire.Buffer {
	b = b.Int(len(o.deleted))
	for _, page := range slices.Sorted(maps.Keys(o.deleted)) {
		b = b.Uint(page).Fixed(o.deleted[page])
	}
	return b
}

// ReadBuried reads what AppendBuried wrote.
func (o *Origin) ReadBuried(r *wire.Reader) {
	for range r.Count() {
		page := r.Uint()
		o.deleted[page] = r.Fixed()
	}
}
