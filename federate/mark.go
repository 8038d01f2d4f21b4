package federate

import (
	"errors"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/wire"
)

// Mark is a point that one federate can return to by itself. It lives in memory.
type Mark struct {
	f         *Federate
	created   uint64
	objects   []markedObject
	callbacks []*Callback
	kept      map[string][]byte
	pending   []*alsp.Event // received in the cycle of the mark, but handed over after it
}

type markedObject struct {
	*Object
	flags  []flags
	values []byte
}

// Mark saves the attributes that the federate owns, the set of its callbacks and components, the state named with
// [Federate.Keep] and, in a callback, the cycle's messages that have not been handed over yet.
func (f *Federate) Mark() *Mark {
	m := &Mark{f: f, created: f.created, callbacks: slices.Clone(f.active), pending: slices.Clone(f.replays)}
	var err error
	m.kept, err = f.packKept()
	f.must(err)
	for o := range f.everyObject() {
		if o.ownsAny() {
			values, err := o.appendValues(nil)
			f.must(err)
			m.objects = append(m.objects, markedObject{o, slices.Clone(o.flags), values})
		}
	}
	if f.event != nil {
		f.open = append(f.open, m)
	}
	return m
}

// Return goes back to a mark, at any moment and as often as needed. Time, ownership, scheduled work and ghosts stay
// as they are. Marked attributes that the federate still owns get their old values and are published again.
// Objects that it has created since are deleted, and those that it has deleted come back under new IDs.
// The mark's messages are handed over again as soon as the calling code has finished.
func (f *Federate) Return(m *Mark) {
	if m.f != f {
		f.must(errors.New("the mark is another federate's"))
		return
	}
	marked := map[*Object]bool{}
	for _, was := range m.objects {
		marked[was.Object] = true
	}
	for o := range f.everyObject() {
		if !marked[o] && o.id.Origin == f.config.Name && o.Owns(Identity) && o.id.Number > m.created {
			o.Delete()
		}
	}
	for _, was := range m.objects {
		f.putBack(was)
	}
	f.activateOnly(m.callbacks)
	f.must(f.unpackKept(m.kept))
	f.replays, f.open = slices.Clone(m.pending), slices.DeleteFunc(f.open, func(open *Mark) bool { return open == m })
}

func (f *Federate) putBack(was markedObject) {
	o := was.Object
	if o.gone && o.flags[0]&was.flags[0]&owned != 0 {
		f.revive(o, was.flags)
	}
	values := wire.NewReader(was.values)
	for slot := 1; slot < len(o.flags) && !o.gone; slot++ {
		value := readValue(&values, was.flags[slot])
		if o.flags[slot]&was.flags[slot]&owned == 0 {
			continue
		}
		f.must(o.setValue(slot, value))
		if o.flags[slot] = owned; was.flags[slot]&known != 0 {
			o.MarkChanged(slot)
		}
	}
}

// revive registers a deleted object again. The confederation never uses a number twice.
func (f *Federate) revive(o *Object, flags []flags) {
	for c := o.class; c != nil; c = c.parent {
		c.sweep()
	}
	copy(o.flags, flags)
	f.add(o, f.nextID())
	o.announced = false
	if o.touch(); f.started {
		o.register()
	}
}

func (f *Federate) replay() {
	for len(f.replays) > 0 && f.err == nil {
		e := f.replays[0]
		f.replays = f.replays[1:]
		f.handOver(e, true)
	}
}
