package federate

import (
	"cmp"
	"iter"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/numbered"
)

// objectTable holds the objects that a federate knows.
type objectTable struct {
	byID    numbered.Index[Object]
	created uint64 // the highest number used under our name
	seen    uint64 // objects so far, ghosts too
	hidings int    // how many more objects may be hidden before all are looked over

	touched  []*Object // changed since they were last published
	withheld []*Object // with changes that a check function has held back
}

func (f *Federate) nextID() alsp.ObjectID {
	return alsp.ObjectID{Origin: f.config.Name, Number: f.created + 1}
}

func (f *Federate) find(id alsp.ObjectID) *Object { return f.byID.Get(id) }

func (f *Federate) newObject(c *class, id alsp.ObjectID) *Object {
	instance := c.New().(Instance)
	o := instance.object()
	o.f, o.class, o.self, o.flags = f, c, instance, make([]flags, len(c.names))
	f.add(o, id)
	return o
}

func (f *Federate) add(o *Object, id alsp.ObjectID) {
	if id.Origin == f.config.Name { // ours, or one that has outlived an earlier member of our name
		f.created = max(f.created, id.Number)
	}
	f.seen++
	f.byID.Set(id, o)
	o.id, o.age, o.gone = id, f.seen, false
	for c := o.class; c != nil; c = c.parent {
		c.objects = append(c.objects, o)
	}
}

// forget drops an object. One that only fails a filter is kept out of sight while we own part of it.
func (f *Federate) forget(o *Object, filtered bool) {
	if o.hidden = filtered && o.ownsAny(); o.hidden {
		if f.hidings--; f.hidings < 0 {
			f.hidings = len(slices.DeleteFunc(f.byID.All(), (*Object).isGone))
		}
		return
	}
	f.byID.Set(o.id, nil)
	o.gone = true
	for c := o.class; c != nil; c = c.parent {
		if c.removed++; c.removed > len(c.objects)/2 {
			c.sweep()
		}
	}
}

// isGone finds out whether a hidden object has been deleted, since no link delivers that, and if so forgets it.
func (o *Object) isGone() bool {
	if o.hidden {
		if link, ok := o.f.link.(partOwner); ok && !link.OwnsPart(o.id) {
			o.f.forget(o, false)
		}
	}
	return o.gone
}

// sweep drops the removed objects from a copy of the list, since a loop may be going over it.
func (c *class) sweep() {
	c.objects, c.removed = slices.DeleteFunc(slices.Clone(c.objects), func(o *Object) bool { return o.gone }), 0
}

// everyObject yields the objects, oldest first.
func (f *Federate) everyObject() iter.Seq[*Object] {
	all := f.byID.All()
	slices.SortFunc(all, func(a, b *Object) int { return cmp.Compare(a.age, b.age) })
	return slices.Values(all)
}

// publishChanged publishes the objects that have changed, in the order of their first changes.
func (f *Federate) publishChanged() {
	if len(f.touched) == 0 || f.interrupted() {
		return
	}
	at := f.Earliest()
	for i := 0; i < len(f.touched); i++ {
		o := f.touched[i]
		o.touched = false
		o.publish(at)
	}
	f.touched = f.touched[:0]
}

// publishAll also asks the check functions again about what they have held back.
func (f *Federate) publishAll() {
	for _, o := range f.withheld {
		o.withheld = false
		o.touch()
	}
	f.withheld = f.withheld[:0]
	f.publishChanged()
}
