package record

import (
	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/journal"
	"github.com/alsp/alsp/model"
)

// objects are those that exist as of a Reader's latest event, and those that are registered by then or soon after.
type objects map[alsp.ObjectID]*object

type object struct {
	class *model.Class // nil until the first update
	// Members, not names: one that rejoins does not own what it left behind. Either may be nil.
	registrant, owner *sender
	generation        uint32
	// next has the same id. A member that rejoined has registered it, before this one's end had its turn.
	next *object
}

func (all objects) add(id alsp.ObjectID) *object {
	if all[id] == nil {
		all[id] = new(object)
	}
	return all[id]
}

// register notes a Register. In mid-run, every member that holds part of an object makes one.
func (all objects) register(id alsp.ObjectID, by *sender) {
	o := all.add(id)
	if id.Origin != by.Name {
		return
	}
	for ; o.registrant != nil && o.registrant != by; o = o.next {
		if o.next == nil {
			o.next = new(object)
		}
	}
	if o.registrant = by; o.generation == 0 {
		o.owner = by
	}
}

// disown takes back what a Register implied, if the member only holds part of the object.
func (all objects) disown(id alsp.ObjectID, by *sender) {
	switch o := all[id]; {
	case o == nil:
	case o.owner == by:
		o.owner = nil
	case o.next != nil && o.next.registrant == by:
		o.next = nil
	}
}

func (all objects) assign(t *journal.Tenure, to *sender) {
	if o := all[t.Object]; o != nil && t.Generation > o.generation {
		o.owner, o.generation = to, t.Generation
	}
}

func (all objects) erase(id alsp.ObjectID) {
	if next := all[id].next; next != nil {
		all[id] = next
	} else {
		delete(all, id)
	}
}

// apply makes an object's first update its Create, and reports whether an update or a delete is one to show.
func (all objects) apply(e *alsp.Event, from *sender) bool {
	o := all[e.Object]
	if o != nil && o.next != nil && o.next.registrant == from { // it has used the number of a kept object, and so taken its place
		o.next.class, o = o.class, o.next
		all.erase(e.Object)
	}
	switch {
	case e.Type == alsp.Delete:
		shown := o != nil && o.class != nil
		if shown || o != nil && o.owner == from {
			all.erase(e.Object)
		}
		return shown
	case o != nil && o.class == nil:
		o.class, e.Type = e.Class, alsp.Create
	}
	return true
}
