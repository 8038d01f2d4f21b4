package hla

import (
	"bytes"
	"fmt"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/wire"
)

// There may be millions of objects, so they are packed by hand. A change needs another field in saved.

func (l *link) packObjects() (b wire.Buffer) {
	for _, o := range l.byID.All() {
		b = b.Roomy().Text(o.id.Origin).Uint(o.id.Number).Text(o.class.Name).Bytes(o.handle.Data).Bool(o.Shown).Bool(o.announced)
		b = appendSlots(appendSlots(b.Fixed(uint64(o.Latest.Time)), o.asking), l.acquiring[o].slots).Uint(uint64(l.acquiring[o].at))
		b = b.Int(len(o.Slots))
		for slot := range o.Slots {
			b = record.Entry{Slot: int(o.Slots[slot].Lock), Value: o.Value(slot)}.Append(b)
		}
	}
	return b
}

func appendSlots(b wire.Buffer, slots []int) wire.Buffer {
	b = b.Int(len(slots))
	for _, slot := range slots {
		b = b.Int(slot)
	}
	return b
}

func readSlots(r *wire.Reader) (slots []int) {
	for range r.Count() {
		slots = append(slots, r.Int())
	}
	return slots
}

// savedObject is how the first saves held an object, and what a packed one is read into.
type savedObject struct {
	ID                  alsp.ObjectID
	Class               string
	Handle              []byte
	Shown, Announced    bool
	Latest, AcquiringAt alsp.Time
	Asking, Acquiring   []int
	Locks               []store.Lock
	Values              map[int][]byte
}

// read overwrites the last object, whose names and lists it uses again.
func (s *savedObject) read(r *wire.Reader) {
	readName(r, &s.ID.Origin)
	s.ID.Number = r.Uint()
	readName(r, &s.Class)
	s.Handle, s.Shown, s.Announced, s.Latest = bytes.Clone(r.Bytes()), r.Bool(), r.Bool(), alsp.Time(r.Fixed())
	s.Asking, s.Acquiring, s.AcquiringAt, s.Locks = readSlots(r), readSlots(r), alsp.Time(r.Uint()), s.Locks[:0]
	clear(s.Values)
	for slot := range r.Count() {
		e := record.ReadEntry(r, int(store.Passed)+1)
		if s.Locks = append(s.Locks, store.Lock(e.Slot)); e.Value != nil {
			s.Values[slot] = e.Value
		}
	}
}

func readName(r *wire.Reader, name *string) {
	if text := r.Bytes(); string(text) != *name {
		*name = string(text)
	}
}

func (l *link) installObjects(s *saved) (err error) {
	for i := 0; i < len(s.Objects) && err == nil; i++ {
		err = l.installObject(&s.Objects[i])
	}
	kept := savedObject{Values: map[int][]byte{}}
	for r := wire.NewReader(s.Packed); r.More() && err == nil; {
		if kept.read(&r); r.Err() != nil {
			return r.Err()
		}
		err = l.installObject(&kept)
	}
	return err
}

func (l *link) installObject(kept *savedObject) error {
	c, err := l.classNamed(kept.Class, false)
	if err != nil {
		return err
	}
	if len(kept.Locks) != len(c.Attributes) || !c.has(kept.Asking) || !c.has(kept.Acquiring) {
		return fmt.Errorf("%w: %s had other attributes", alsp.ErrConflict, c.Name)
	}
	if l.byID.Get(kept.ID) != nil {
		return fmt.Errorf("%w: %v was saved twice", wire.ErrMalformed, kept.ID)
	}
	o := l.add(kept.ID, c)
	o.handle.Data, o.Shown, o.announced, o.Latest.Time, o.asking = kept.Handle, kept.Shown, kept.Announced, kept.Latest, kept.Asking
	l.fields = l.fields[:0]
	for slot, lock := range kept.Locks {
		o.Slots[slot].Lock = lock
		if value, known := kept.Values[slot]; known {
			l.fields = append(l.fields, alsp.Field{Slot: slot, Data: value})
		}
	}
	if len(l.fields) > 0 {
		keep(o, l.fields)
	}
	if l.byHandle.set(kept.Handle, o); len(kept.Acquiring) > 0 {
		l.acquiring[o] = acquisition{kept.Acquiring, kept.AcquiringAt}
	}
	return nil
}
