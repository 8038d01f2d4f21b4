package federate

import (
	"bytes"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate/codec"
	"github.com/alsp/alsp/internal/refusal"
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

// word is the size of most values, which equals and set then handle without a call.
const word = 8

func (l *lastSent) equals(data []byte) bool {
	if len(data) == word && len(l.Data) == word {
		return *(*[word]byte)(data) == *(*[word]byte)(l.Data)
	}
	return bytes.Equal(data, l.Data)
}

func (l *lastSent) set(data []byte, at alsp.Time) {
	if l.At = at; len(data) == word && len(l.Data) == word {
		*(*[word]byte)(l.Data) = [word]byte(data)
	} else {
		l.Data = append(l.Data[:0], data...)
	}
}

func (o *Object) object() *Object { return o } //nolint:unused // generated types meet Instance by embedding it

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
func (o *Object) Owns(a Attribute) bool { return !o.isGone() && o.has(a, owned) }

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
		o.f.must(refusal.New(refusal.Unknown, "%s of %v is set, but the object is no more", name, o.id))
	case o.flags[slot]&owned != 0:
		o.touch()
	case o.class.published == nil || !o.class.published[slot]:
		o.f.must(refusal.New(refusal.NotPublished, "%s of %s is set but not published: add it to publish in the configuration", name, o.class.Name))
	default:
		o.f.must(refusal.New(refusal.NotOwner, "%s of %v is set but not owned: Acquire it, and wait for OnGranted", name, o.id))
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
	if o.gone || o.hidden && o.isGone() {
		return
	}
	if o.last == nil {
		o.last = make([]lastSent, len(o.flags))
	}
	f.encoder.Reset()
	n := 0
	for slot, flag := range o.flags {
		if flag&changed == 0 {
			continue
		}
		data, err := f.encoder.Value(o.self, slot)
		if err != nil {
			f.cannotEncode(o.class, slot, err)
			return
		}
		last := &o.last[slot]
		if flag&sent != 0 && (o.class.checks[slot] != nil || last.equals(data)) && o.holdsBack(slot, data) {
			continue
		}
		last.set(data, f.now)
		o.flags[slot] = flag&^changed | sent
		f.values[n].Name, f.values[n].Data = o.class.names[slot], data
		n++
	}
	if f.err == nil && (n > 0 || !o.announced && o.flags[0]&owned != 0 && o.id.Origin == f.config.Name) {
		o.announced = true
		f.must(f.link.Update(o.id, at, f.values[:n]))
	}
}

// holdsBack decides on a value that is unchanged or has a check function. A change is considered again each cycle.
func (o *Object) holdsBack(slot int, data []byte) bool {
	switch last, check := &o.last[slot], o.class.checks[slot]; {
	case check != nil && check.passes(data, last):
		return false
	case last.equals(data):
		o.flags[slot] &^= changed
	case !o.withheld:
		o.withheld, o.f.withheld = true, append(o.f.withheld, o)
	}
	return true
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
		if o.disown(attributes); o.hidden {
			f.forget(o, true)
		}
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
