package federate

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/wire"
)

// Code cannot be saved, but a restored program runs its set-up again, and so makes the same callbacks, tasks and
// first objects in the same order. A save therefore refers to those by number, and refuses to leave out any other.

type saving struct {
	kept         map[string]any
	setUpObjects map[alsp.ObjectID]*Object // the program may hold pointers to these, so restoring reuses them
	restored     bool                      // the next wait is the one that the save interrupted

	open    []*Mark       // made during this wait, and so collecting the rest of its messages
	replays []*alsp.Event // to hand over again after a return
}

// Save asks for a confederation save at the earliest time. [Federate.OnNotice] hears how it went.
// A refusal, such as while another save is under way, does not end the run.
func (f *Federate) Save(label string) error {
	if !f.live("Save") {
		return f.err
	}
	return f.link.Save(label, max(f.promised, f.target).Plus(f.config.Lookahead))
}

func (f *Federate) endSetUp() {
	f.setUpObjects = map[alsp.ObjectID]*Object{}
	for o := range f.everyObject() {
		f.setUpObjects[o.id] = o
	}
}

type snapshot struct {
	Program       program
	Target        alsp.Time
	Stopping      bool
	Created       uint64
	Objects       []savedObject // only in the first format
	Touched       []alsp.ObjectID
	Withheld      []alsp.ObjectID
	Subscriptions []subscription
	Callbacks     []int
	Sequence      uint64
	Entries       []savedEntry
	Agendas       map[int][]byte
	Kept          map[string][]byte
}

// program is what must be the same for a save's numbers to mean the same.
type program struct{ Classes, Attributes, Callbacks, Tasks int }

func (f *Federate) program() program {
	p := program{Classes: len(f.classes), Callbacks: len(f.setUp), Tasks: len(f.setUpTasks)}
	for _, c := range f.classes {
		p.Attributes += len(c.Attributes)
	}
	return p
}

type savedEntry struct {
	At         alsp.Time
	Task, Item int
	Sequence   uint64
}

// confederationState is the federate's part in confederation saves.
type confederationState struct{ *Federate }

func (f confederationState) Save(string, alsp.Time) (data []byte, err error) {
	s := snapshot{Program: f.program(), Target: f.target, Stopping: f.stopping, Created: f.created, Sequence: f.sequence}
	s.Touched, s.Withheld = idsOf(f.touched), idsOf(f.withheld)
	for _, c := range f.classes {
		s.Subscriptions = append(s.Subscriptions, c.subscription)
	}
	if s.Kept, err = f.packKept(); err != nil {
		return nil, err
	}
	if err := errors.Join(f.saveCallbacks(&s), f.saveSchedule(&s)); err != nil {
		return nil, err
	}
	return f.packState(&s)
}

func idsOf(objects []*Object) (ids []alsp.ObjectID) {
	for _, o := range objects {
		if !o.gone {
			ids = append(ids, o.id)
		}
	}
	return ids
}

func (f *Federate) saveCallbacks(s *snapshot) error {
	if len(f.syncs) > 0 {
		return fmt.Errorf("the federate has yet to reach the synchronisation point %q", f.syncs[0].label)
	}
	for _, c := range f.active {
		if c.order >= len(f.setUp) {
			return fmt.Errorf("%s was registered during the run, so no restored program would have it: register it before Run, and use Remove and Restore", c.name())
		}
		s.Callbacks = append(s.Callbacks, c.order)
	}
	return nil
}

func (f *Federate) saveSchedule(s *snapshot) (err error) {
	for _, e := range f.queue {
		if e.void() {
			continue
		}
		if e.task.order >= len(f.setUpTasks) {
			return fmt.Errorf("%s was made a task during the run, so no restored program would have it: call NewTask or NewAgenda before Run", e.task.name())
		}
		s.Entries = append(s.Entries, savedEntry{e.at, e.task.order, e.item, e.sequence})
	}
	s.Agendas = map[int][]byte{}
	for _, t := range f.setUpTasks {
		if t.items == nil {
			continue
		}
		if err = t.items.storable(); err == nil {
			s.Agendas[t.order], err = pack(t.items.stored()...)
		}
		if err != nil {
			return fmt.Errorf("the agenda of %s: %w", t.name(), err)
		}
	}
	return nil
}

func (f confederationState) Restore(label string, at alsp.Time, data []byte) error {
	var s snapshot
	objects, err := unpackState(data, &s)
	if err != nil {
		return fmt.Errorf("%s holds no federate's state: %w", label, err)
	}
	if s.Program != f.program() {
		return fmt.Errorf("%s was made by a program with the set-up %+v, but this one has %+v", label, s.Program, f.program())
	}
	if !s.fitsProgram() {
		return fmt.Errorf("%s is damaged: it names what its program did not have", label)
	}
	f.restored, f.now, f.target, f.stopping, f.created = true, at, s.Target, s.Stopping, s.Created
	f.syncs, f.replays, f.open = nil, nil, nil
	var callbacks []*Callback
	for _, order := range s.Callbacks {
		callbacks = append(callbacks, f.setUp[order])
	}
	f.activateOnly(callbacks)
	for i, c := range f.classes {
		c.subscription = s.Subscriptions[i]
	}
	return errors.Join(f.restoreObjects(&s, objects), f.restoreSchedule(&s), f.unpackKept(s.Kept))
}

func (s *snapshot) fitsProgram() bool {
	return len(s.Subscriptions) == s.Program.Classes &&
		!slices.ContainsFunc(s.Callbacks, func(order int) bool { return order < 0 || order >= s.Program.Callbacks }) &&
		!slices.ContainsFunc(s.Entries, func(e savedEntry) bool { return e.Task < 0 || e.Task >= s.Program.Tasks })
}

func (f *Federate) restoreObjects(s *snapshot, objects []byte) error {
	before := map[alsp.ObjectID]*Object{}
	for o := range f.everyObject() {
		before[o.id] = o
		f.forget(o, false)
	}
	maps.Copy(before, f.setUpObjects)
	for _, o := range slices.Concat(f.touched, f.withheld) {
		o.touched, o.withheld = false, false
	}
	f.touched, f.withheld = nil, nil
	for _, c := range f.classes {
		c.sweep()
	}
	var saved heading
	for r := wire.NewReader(objects); r.More(); {
		if f.readHeading(&r, &saved); r.Err() != nil || f.classes[saved.class].Interaction || f.find(saved.id) != nil {
			return fmt.Errorf("the saved objects are damaged at %v", saved.id)
		}
		o := before[saved.id]
		if o != nil && o.class.Index == saved.class && o.gone {
			f.add(o, saved.id)
		} else {
			o = f.newObject(f.classes[saved.class], saved.id)
		}
		o.announced, o.hidden = saved.announced, saved.hidden
		if err := o.readState(&r); err != nil {
			return err
		}
	}
	for _, id := range slices.Concat(s.Touched, s.Withheld) {
		if f.find(id) == nil {
			return fmt.Errorf("the saved objects lack %v", id)
		}
	}
	for _, id := range s.Touched {
		f.find(id).touch()
	}
	for _, id := range s.Withheld {
		o := f.find(id)
		o.withheld, f.withheld = true, append(f.withheld, o)
	}
	return nil
}

func (f *Federate) restoreSchedule(s *snapshot) error {
	f.queue, f.sequence = nil, s.Sequence
	for _, e := range s.Entries {
		t := f.setUpTasks[e.Task]
		f.queue.add(entry{e.At, t, e.Sequence, t.generation, e.Item})
	}
	for _, t := range f.setUpTasks {
		if t.items == nil {
			continue
		}
		if err := unpack(s.Agendas[t.order], t.items.stored()...); err != nil {
			return fmt.Errorf("the agenda of %s: %w", t.name(), err)
		}
	}
	return nil
}

// afterRestore goes on after the running confederation has returned to a save. An observer has no part in saves:
// it loses its objects, and discovers the others' again.
func (f *Federate) afterRestore() {
	f.pacer.begin(&f.config, f.now)
	if f.restored {
		return
	}
	for o := range f.everyObject() {
		f.forget(o, false)
		f.notify(o, removed, nil)
	}
	f.catchUp(f.now, true)
}
