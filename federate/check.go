package federate

import (
	"math"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate/codec"
)

// Change is what a check function decides on. The federate remembers what was sent, and saves it,
// so the function needs no state of its own.
type Change[V any] struct {
	// Value is the one that has been set, and Sent the last that went out.
	Value, Sent V
	// Differs says whether the two have different encodings.
	Differs bool
	// Elapsed is the simulation time since Sent went out.
	Elapsed alsp.Time
}

type check struct {
	class  *class // for which it was given
	passes func(data []byte, last *lastSent) bool
}

// Check has a function decide whether an attribute that has been set goes out, for a class and those below it that
// have no check of their own. A first value always does. A value that is held back is offered again every cycle.
func Check[P Instance, V any](objects Objects[P], attribute *codec.Typed[V], goesOut func(Change[V]) bool) {
	f := objects.f
	slot, err := objects.class.slotOf(attribute)
	if !f.must(err) {
		return
	}
	var change Change[V]
	var d codec.Decoder
	name := &function{original: goesOut}
	given := &check{objects.class, func(data []byte, last *lastSent) bool {
		d.Begin(data)
		attribute.Decode(&d, &change.Value)
		d.Begin(last.Data)
		attribute.Decode(&d, &change.Sent)
		change.Differs, change.Elapsed = !last.equals(data), f.now-last.At
		outer := f.running
		f.running = name
		passes := goesOut(change)
		f.running = outer
		return passes
	}}
	for _, c := range f.classes {
		if c.is(given.class) && (c.checks[slot] == nil || given.class.is(c.checks[slot].class)) {
			c.checks[slot] = given
		}
	}
}

// OnChange is the default check: a value goes out if it differs from the last that did.
func OnChange[V any](c Change[V]) bool { return c.Differs }

// Always is the check that sends a value each time that it is set.
func Always[V any](Change[V]) bool { return true }

// Number is met by the integers and floats of generated code, and by its enumerations.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// DeadBand returns the check that sends a number once it is more than width away from the last that went out.
func DeadBand[V Number](width V) func(Change[V]) bool {
	return func(c Change[V]) bool {
		return c.Differs && !(math.Abs(float64(c.Value)-float64(c.Sent)) <= float64(width)) // so that NaN goes out
	}
}

// AtMostEvery returns the check that sends changes no more often than once in a period.
func AtMostEvery[V any](period alsp.Time) func(Change[V]) bool {
	return func(c Change[V]) bool { return c.Differs && c.Elapsed >= period }
}
