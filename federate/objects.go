package federate

import (
	"iter"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate/codec"
)

// Instance is met by a pointer to a generated object. Go infers it.
type Instance interface {
	codec.Message
	object() *Object
}

// Objects manages the objects of a class and its subclasses: the federate's own, and the ghosts of others'.
type Objects[P Instance] struct {
	f     *Federate
	class *class
}

// ObjectsOf returns the manager for a class, as in ObjectsOf[Vessel](f).
func ObjectsOf[T any, P interface {
	*T
	Instance
}](f *Federate) Objects[P] {
	return Objects[P]{f, f.lookUp(P(nil).Describe())}
}

// Create makes an object. The federate owns its published attributes, except those named, which the first to ask
// gets. Others discover it when it is first published. Objects are numbered from 1 in the order of their creation.
// A federate that has rejoined goes on above the numbers of those of its earlier objects that it has discovered.
func (s Objects[P]) Create(unowned ...Attribute) P {
	s.f.publishes(s.class)
	o := s.f.newObject(s.class, s.f.nextID())
	for slot, published := range s.class.published {
		if published {
			o.flags[slot] = owned
		}
	}
	o.disown(unowned)
	if o.touch(); s.f.started {
		o.register()
	}
	return o.self.(P)
}

// as returns the part of an object that is of the manager's class.
func (s Objects[P]) as(o *Object) (part P, ok bool) {
	if o == nil || o.gone || o.hidden || !o.class.is(s.class) {
		return part, false
	}
	m := o.self
	for c := o.class; c != s.class; c = c.parent {
		m = c.Up(m)
	}
	return m.(P), true
}

// Get finds an object, or returns nil.
func (s Objects[P]) Get(id alsp.ObjectID) P {
	part, _ := s.as(s.f.find(id))
	return part
}

// All yields the objects in the order in which they were created or discovered. The loop may create and delete.
func (s Objects[P]) All() iter.Seq[P] {
	return func(yield func(P) bool) {
		for _, o := range s.class.objects {
			if part, ok := s.as(o); ok && !yield(part) {
				return
			}
		}
	}
}

// Where subscribes with a filter, such as `flag = "navy" and speed > 10`, in place of the configuration's.
// Ghosts are discovered as they come to pass it and removed as they fail. An empty filter undoes the call.
func (s Objects[P]) Where(filter string) {
	if s.f.must(s.class.checkFilter(filter)) {
		s.class.Where, s.f.redeclare = filter, true
	}
}

func (s Objects[P]) listen(kind int, callback func(P)) *Callback {
	return s.f.register(&s.class.callbacks[kind], &function{callback, func(m codec.Message, _ Attribute) { callback(m.(P)) }})
}

// OnDiscover registers a callback for each new ghost, and so subscribes.
func (s Objects[P]) OnDiscover(callback func(P)) *Callback { return s.listen(discovered, callback) }

// OnUpdate registers a callback for the values that others send, a new ghost's first ones too, and so subscribes.
func (s Objects[P]) OnUpdate(callback func(P)) *Callback { return s.listen(updated, callback) }

// OnRemove registers a callback for each ghost that goes, and so subscribes. [Federate.Delivery] has the reason.
func (s Objects[P]) OnRemove(callback func(P)) *Callback { return s.listen(removed, callback) }

func (s Objects[P]) listenForAttribute(kind int, callback func(P, Attribute)) *Callback {
	return s.f.register(&s.class.callbacks[kind], &function{callback, func(m codec.Message, a Attribute) { callback(m.(P), a) }})
}

// OnGranted registers a callback for each attribute that [Object.Acquire] has won.
func (s Objects[P]) OnGranted(callback func(P, Attribute)) *Callback {
	return s.listenForAttribute(granted, callback)
}

// OnDenied registers a callback for each attribute that [Object.Acquire] has not won.
func (s Objects[P]) OnDenied(callback func(P, Attribute)) *Callback {
	return s.listenForAttribute(denied, callback)
}

// OnWanted registers a callback for each attribute of ours that another member has asked for in vain.
func (s Objects[P]) OnWanted(callback func(P, Attribute)) *Callback {
	return s.listenForAttribute(wanted, callback)
}
