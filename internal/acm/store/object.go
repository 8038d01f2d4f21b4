package store

import (
	"math"

	"github.com/alsp/alsp/internal/simtime"
)

// Holder is a member, as far as objects care.
type Holder struct {
	Name string
	// Present turns false at the member's departure, in event order. What it held is then nobody's.
	Present bool
	// Observer holders take no part in lock requests.
	Observer bool
	// Key stands for the name in digests.
	Key uint64
}

// Lock is how an attribute stands with us.
type Lock uint8

// The states of a Lock, in the order in which an attribute that we give away goes through them, from Locked on.
const (
	Gone      Lock = iota
	Locked         // ours
	Releasing      // ours until a timed unlock
	Unlocked       // nobody's, and ours to grant
	Leaving        // granted, but requests ordered before the grant are still ours to deny
	Passed         // no longer ours to grant; we keep the value until someone has taken it
)

// Owned reports whether the simulation may update the attribute.
func (l Lock) Owned() bool { return l == Locked || l == Releasing }

// Source says how a value came, where that bears on how long it holds.
type Source uint8

// The sources of a value.
const (
	Updated  Source = iota
	Early           // by dispatch, under a subscription that is not in force yet
	Glimpsed        // by an untimed snapshot
)

// Slot is one attribute of an object.
type Slot struct {
	offset, size uint32
	// Generation is that of the value.
	Generation uint32
	Known      bool
	Lock       Lock
	Source     Source
	slack      uint8 // free bytes behind the value, so that one whose size goes up and down stays in place
}

// Object is an object of ours, a ghost, or what we keep of one that the simulation has not been shown.
type Object struct {
	Origin *Origin
	Number uint64
	Class  int32
	// Shown says that the simulation knows the object.
	Shown bool
	// Asked says that we have asked the confederation for missing values.
	Asked bool
	// Doomed says that a timed delete of ours is under way.
	Doomed bool
	// Registrant holds every attribute that has never changed hands.
	Registrant *Holder
	// Latest is the latest stamp that we have put on an update of it.
	Latest simtime.Tag
	Slots  []Slot

	data     []byte
	tenures  *[]Tenure // nil until an attribute changes hands, which most never do
	releases *release
}

// release is when a slot that is Releasing is unlocked.
type release struct {
	slot int
	when simtime.Tag
	next *release
}

// Release makes a slot Releasing.
func (o *Object) Release(slot int, when simtime.Tag) {
	o.SetLock(slot, Releasing)
	o.releases = &release{slot, when, o.releases}
}

// ReleasedAt returns when a slot that is Releasing is unlocked.
func (o *Object) ReleasedAt(slot int) simtime.Tag {
	for r := o.releases; r != nil; r = r.next {
		if r.slot == slot {
			return r.when
		}
	}
	return simtime.Tag{}
}

// SetLock changes the state of a slot that may have been Releasing.
func (o *Object) SetLock(slot int, to Lock) {
	o.Slots[slot].Lock = to
	for link := &o.releases; *link != nil; link = &(*link).next {
		if (*link).slot == slot {
			*link = (*link).next
			return
		}
	}
}

// Tenure says who holds an attribute, and how often it had changed hands by then.
type Tenure struct {
	Holder     *Holder
	Generation uint32
}

// Fit gives the object that many slots, if the model has grown since it was made.
func (o *Object) Fit(slots int) {
	if len(o.Slots) < slots {
		o.Slots = append(o.Slots, make([]Slot, slots-len(o.Slots))...)
	}
}

// Value returns the bytes in a slot, or nil if they are unknown. They change with the next Set.
func (o *Object) Value(slot int) []byte {
	s := &o.Slots[slot]
	switch {
	case !s.Known:
		return nil
	case s.size == 0:
		return []byte{}
	}
	return o.data[s.offset : s.offset+s.size : s.offset+s.size]
}

// Reserve makes room for the first values, so that they take one allocation.
func (o *Object) Reserve(bytes int) { o.data = make([]byte, 0, bytes) }

// Blank reports whether the object has never had room for values.
func (o *Object) Blank() bool { return o.data == nil }

// Set copies a value into a slot.
func (o *Object) Set(slot int, generation uint32, value []byte) {
	s := &o.Slots[slot]
	if len(value) == 8 && s.size == 8 { // one number, as most are
		s.Generation, s.Known, *(*[8]byte)(o.data[s.offset:]) = generation, true, [8]byte(value)
		return
	}
	if room := int(s.size) + int(s.slack); len(value) <= room {
		s.slack = uint8(min(room-len(value), math.MaxUint8))
	} else {
		s.size, s.slack = 0, 0
		if len(o.data)+len(value) > cap(o.data) {
			o.repack(len(value))
		}
		s.offset, o.data = uint32(len(o.data)), o.data[:len(o.data)+len(value)]
	}
	s.size, s.Generation, s.Known = uint32(len(value)), generation, true
	copy(o.data[s.offset:], value)
}

// repack moves the live values together, with room for more, so that values of changing size leave no holes for good.
func (o *Object) repack(more int) {
	live := 0
	for i := range o.Slots {
		live += int(o.Slots[i].size)
	}
	data := make([]byte, 0, (live+more)*3/2)
	for i := range o.Slots {
		s := &o.Slots[i]
		value := o.data[s.offset:][:s.size]
		s.offset, s.slack, data = uint32(len(data)), 0, append(data, value...)
	}
	o.data = data
}

// Forget makes a slot's value unknown.
func (o *Object) Forget(slot int) { o.Slots[slot].Known = false }

// Shared reports whether any attribute has changed hands.
func (o *Object) Shared() bool { return o.tenures != nil }

// Tenure returns who holds a slot, as far as we have heard.
func (o *Object) Tenure(slot int) Tenure {
	if o.tenures != nil && slot < len(*o.tenures) && (*o.tenures)[slot].Holder != nil {
		return (*o.tenures)[slot]
	}
	return Tenure{Holder: o.Registrant}
}

// Owner returns the holder of the identifying attribute.
func (o *Object) Owner() *Holder { return o.Tenure(0).Holder }

// Assign records a slot's holder, unless we know of a later one.
func (o *Object) Assign(slot int, t Tenure) {
	if t.Generation < o.Tenure(slot).Generation {
		return
	}
	if o.tenures == nil {
		o.tenures, o.Origin.Shared = new([]Tenure), true
	}
	if missing := len(o.Slots) - len(*o.tenures); missing > 0 {
		*o.tenures = append(*o.tenures, make([]Tenure, missing)...)
	}
	(*o.tenures)[slot] = t
}

// Holds reports whether any attribute is other than Gone.
func (o *Object) Holds() bool {
	for i := range o.Slots {
		if o.Slots[i].Lock != Gone {
			return true
		}
	}
	return false
}
