// Package store is an ACM's object database: values as bytes, lock states, and which objects are deleted.
// It decides nothing.
package store

import (
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/alsp/alsp/internal/numbered"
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

	objects numbered.Table[Object]
	// Deleted holds the numbers that a late update must not bring back, and Former those of earlier members of the name.
	Deleted, Former Numbers
}

// Store holds every object that we know.
type Store map[string]*Origin

// Origin returns the origin of that name, which it adds if need be.
func (s Store) Origin(name string) *Origin {
	o := s[name]
	if o == nil {
		o = &Origin{Name: name, Key: xxhash.Sum64String(name), Deleted: Numbers{}, Former: Numbers{}}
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
func (o *Origin) AppendObjects(list []*Object) []*Object { return o.objects.AppendTo(list) }

// Get returns an object, or nil.
func (o *Origin) Get(number uint64) *Object { return o.objects.Get(number) }

// Add makes an object with no values and no locks.
func (o *Origin) Add(number uint64, class, slots int) *Object {
	object := &Object{Origin: o, Number: number, Class: int32(class), Registrant: o.Registrant, Slots: make([]Slot, slots)}
	o.objects.Set(number, object)
	return object
}

// Remove takes an object out. It may come back.
func (o *Origin) Remove(number uint64) { o.objects.Set(number, nil) }

// Graves returns the deleted numbers of one member of the origin's name.
func (o *Origin) Graves(registrant *Holder) Numbers {
	if registrant == o.Registrant {
		return o.Deleted
	}
	return o.Former
}

// Renew hands the origin to another member of its name.
func (o *Origin) Renew(registrant *Holder) {
	for page, bits := range o.Deleted {
		o.Former[page] |= bits
	}
	clear(o.Deleted)
	o.Registrant = registrant
}

// Empty reports whether the origin has no objects.
func (o *Origin) Empty() bool { return o.objects.Len() == 0 }

// Numbers is a set with a bit for each number, 64 numbers to an entry.
type Numbers map[uint64]uint64

// Add puts a number in.
func (n Numbers) Add(number uint64) { n[number/64] |= 1 << (number % 64) }

// Has reports whether a number is in.
func (n Numbers) Has(number uint64) bool { return n[number/64]>>(number%64)&1 != 0 }

// Append appends the set, for a save.
func (n Numbers) Append(b wire.Buffer) wire.Buffer {
	b = b.Int(len(n))
	for _, page := range slices.Sorted(maps.Keys(n)) {
		b = b.Uint(page).Fixed(n[page])
	}
	return b
}

// Read adds what Append wrote.
func (n Numbers) Read(r *wire.Reader) {
	for range r.Count() {
		page := r.Uint()
		n[page] = r.Fixed()
	}
}
