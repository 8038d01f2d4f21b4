package federate

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate/codec"
)

// Object is the part that all generated objects have in common. They come from [Objects], and are not copied.
type Object struct {
	f     *Federate
	class *class
	self  codec.Message
	id    alsp.ObjectID
	age   uint64
	flags []flags    // by slot
	last  []lastSent // by slot, once anything has been sent

	announced         bool // others may know of it
	touched, withheld bool // it is in the federate's list of that name
	gone              bool
	hidden            bool // see Federate.forget
}

type flags uint8

const (
	known   flags = 1 << iota // it has a value
	owned                     // the federate may set it
	changed                   // it has been set since it was last sent
	sent                      // Object.last has it
	lent                      // its slices came from the user, and must not be decoded into
)

type lastSent struct {
	Data []byte
	At   alsp.Time
}

func (o *Object) object() *Object { return o }

// ID returns the name by which every member knows the object.
func (o *Object) ID() alsp.ObjectID { return o.id }

// Class returns the dotted name of the object's class, or of the nearest class above it that has a Go type.
func (o *Object) Class() string { return o.class.Name }

func (o *Object) has(a Attribute, flag flags) bool {
	slot, err := o.class.slotOf(a)
	return err == nil && o.flags[slot]&flag != 0
}

// Has reports whether an attribute has a value yet. Until then its getter returns zero.
func (o *Object) Has(a Attribute) bool { return o.has(a, known) }

// Owns reports whether the federate may set an attribute. With [Identity], it tells its own objects from ghosts.
func (o *Object) Owns(a Attribute) bool { return !o.gone && o.has(a, owned) }

func (o *Object) ownsAny() bool {
	return slices.ContainsFunc(o.flags, func(f flags) bool { return f&owned != 0 })
}

// Updated reports, in a callback, whether the update being handed over has a value for the attribute.
func (o *Object) Updated(a Attribute) bool {
	e := o.f.event
	return e != nil && e.Object == o.id && e.Type <= alsp.Update && o.Has(a) &&
		slices.ContainsFunc(e.Values, func(f alsp.Field) bool { return f.Attribute.Name == a.Describe().Name })
}

// MarkChanged is called by generated setters.
func (o *Object) MarkChanged(slot int) {
	if o.flags[slot] |= known | changed | lent; o.flags[slot]&owned == 0 || !o.touched {
		o.firstChange(slot)
	}
}

func (o *Object) firstChange(slot int) {
	switch name := o.class.names[slot]; {
	case o.gone:
		o.f.must(fmt.Errorf("%w: %s of %v is set, but the object is no more", alsp.ErrUnknown, name, o.id))
	case o.flags[slot]&owned != 0:
		o.touch()
	case o.class.published == nil || !o.class.published[slot]:
		o.f.must(fmt.Errorf("%w: %s of %s is set: add it to publish in the configuration", alsp.ErrNotPublished, name, o.class.Name))
	default:
		o.f.must(fmt.Errorf("%w: %s of %v is set: Acquire it first, and wait for OnGranted", alsp.ErrNotOwner, name, o.id))
	}
}

func (o *Object) touch() {
	if !o.touched {
		o.touched, o.f.touched = true, append(o.f.touched, o)
	}
}

func (o *Object) register() {
	var unowned []string
	for slot, published := range o.class.published {
		if published && o.flags[slot]&owned == 0 {
			unowned = append(unowned, o.class.names[slot])
		}
	}
	if o.f.err == nil {
		o.f.must(o.f.link.Register(o.id.Number, o.class.Name, unowned))
	}
}

// Publish sends the object's changes now, which otherwise happens at the end of the cycle.
func (o *Object) Publish() { o.PublishAt(o.f.Earliest()) }

// PublishAt is Publish with a later time, or with alsp.Untimed for a dispatch.
func (o *Object) PublishAt(at alsp.Time) {
	if o.f.live("Publish") {
		o.publish(at)
	}
}

func (o *Object) publish(at alsp.Time) {
	f := o.f
	if o.gone {
		return
	}
	f.encoder.Reset()
	f.values = f.values[:0]
	for slot, flag := range o.flags {
		if flag&changed == 0 {
			continue
		}
		if data := f.encode(o.class, o.self, slot); o.goesOut(slot, data) {
			o.noteSent(slot, data)
			f.values = append(f.values, Value{o.class.names[slot], data})
		}
	}
	isNew := !o.announced && o.flags[0]&owned != 0 && o.id.Origin == f.config.Name
	if f.err == nil && (len(f.values) > 0 || isNew) {
		o.announced = true
		f.must(f.link.Update(o.id, at, f.values))
	}
}

// goesOut decides on an attribute that has been set. A change that is held back is considered again each cycle.
func (o *Object) goesOut(slot int, data []byte) bool {
	if o.flags[slot]&sent == 0 {
		return true
	}
	same, check := bytes.Equal(data, o.last[slot].Data), o.class.checks[slot]
	switch {
	case check == nil && !same, check != nil && o.f.err == nil && check.passes(data, &o.last[slot]):
		return true
	case same:
		o.flags[slot] &^= changed
	case !o.withheld:
		o.withheld, o.f.withheld = true, append(o.f.withheld, o)
	}
	return false
}

func (o *Object) noteSent(slot int, data []byte) {
	if o.last == nil {
		o.last = make([]lastSent, len(o.flags))
	}
	last := &o.last[slot]
	last.Data, last.At = append(last.Data[:0], data...), o.f.now
	o.flags[slot] = o.flags[slot]&^changed | sent
}

// Delete ends the object, after publishing the changes made so far. The federate must own its [Identity].
func (o *Object) Delete() {
	f := o.f
	if o.gone {
		return
	}
	if f.started {
		if f.publishChanged(); f.err == nil {
			f.must(f.link.Delete(o.id, f.Earliest()))
		}
	}
	f.forget(o, false)
}

// Acquire asks for published attributes. Each later comes to [Objects.OnGranted] or [Objects.OnDenied].
func (o *Object) Acquire(attributes ...Attribute) {
	if names := o.namesOf(attributes); o.f.live("Acquire") {
		o.f.must(o.f.link.Acquire(o.id, o.f.Earliest(), names))
	}
}

// Release gives attributes up, after publishing their latest values. The first to ask gets them.
func (o *Object) Release(attributes ...Attribute) {
	f, names := o.f, o.namesOf(attributes)
	if !f.live("Release") {
		return
	}
	for _, a := range attributes {
		slot := a.Describe().Slot
		if flag := o.flags[slot]; flag&changed != 0 && o.class.checks[slot] != nil {
			o.flags[slot] &^= sent // no check function may keep the last value from the next owner
		}
	}
	f.publishChanged()
	if o.publish(f.Earliest()); f.err == nil && f.must(f.link.Release(o.id, f.Earliest(), names)) {
		o.disown(attributes)
	}
}

func (o *Object) disown(attributes []Attribute) {
	for _, a := range attributes {
		if slot, err := o.class.slotOf(a); o.f.must(err) {
			o.flags[slot] &^= owned | changed | sent
		}
	}
}

func (o *Object) namesOf(attributes []Attribute) (names []string) {
	for _, a := range attributes {
		if slot, err := o.class.slotOf(a); o.f.must(err) {
			names = append(names, o.class.names[slot])
		}
	}
	return names
}
