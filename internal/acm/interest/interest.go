// Package interest holds what a member has subscribed to, and works out what that means for each class and kind.
//
// Declarations go by name, so they mean the same in every member's model and outlast a model's growth.
// A Table is their compiled form for one model.
package interest

import (
	"maps"
	"math"
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/filter"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// Subscription is the declaration for one class. It does not change once it is made.
type Subscription struct {
	Create   []string // the filter's attributes included
	Interest []string
	Filter   string
}

// Declarations are all of a member's subscriptions at one moment. They do not change once they are shared.
type Declarations struct {
	// Epoch counts the changes since the member started.
	Epoch   uint32
	Classes map[string]*Subscription
	Kinds   map[string]bool // whether the branch passes
}

// Clone returns a copy to change.
func (d Declarations) Clone() Declarations {
	c := Declarations{d.Epoch, map[string]*Subscription{}, map[string]bool{}}
	maps.Copy(c.Classes, d.Classes)
	maps.Copy(c.Kinds, d.Kinds)
	return c
}

// Append appends the declarations.
func (d Declarations) Append(b wire.Buffer) wire.Buffer {
	b = b.Uint(uint64(d.Epoch)).Int(len(d.Classes))
	for _, class := range slices.Sorted(maps.Keys(d.Classes)) {
		s := d.Classes[class]
		b = record.AppendNames(record.AppendNames(b.Text(class), s.Create), s.Interest).Text(s.Filter)
	}
	b = b.Int(len(d.Kinds))
	for _, kind := range slices.Sorted(maps.Keys(d.Kinds)) {
		b = b.Text(kind).Bool(d.Kinds[kind])
	}
	return b
}

// Read reads what Append wrote.
func Read(r *wire.Reader) Declarations {
	d := Declarations{Epoch: uint32(r.Uint())}.Clone()
	for range r.Count() {
		class := r.Text()
		d.Classes[class] = &Subscription{record.ReadNames(r), record.ReadNames(r), r.Text()}
	}
	for range r.Count() {
		kind := r.Text()
		d.Kinds[kind] = r.Bool()
	}
	return d
}

// Nearest returns the declaration for a class or the nearest class above it.
func Nearest[V any](declared map[string]V, class *model.Class) (v V, ok bool) {
	for ; class != nil && !ok; class = class.Parent {
		v, ok = declared[class.Name]
	}
	return v, ok
}

// Unwanted is the Since of a slot that is not subscribed.
const Unwanted = math.MaxUint32

// Want is what a member wants of one class.
type Want struct {
	// Since holds for each slot the epoch from which it has been wanted without a break. A value that was sent
	// under an earlier epoch may be followed by a gap, and is replaced by the owner's answer to the subscription.
	Since  []uint32
	Create []int
	Filter *filter.Filter
	from   *Subscription
}

// Has reports whether a slot is wanted. A nil Want has none.
func (w *Want) Has(slot int) bool {
	return w != nil && slot < len(w.Since) && w.Since[slot] != Unwanted
}

// Same reports whether two wants, which may be nil, select alike. Their identity would not outlast a save.
func (w *Want) Same(o *Want) bool {
	return w == o || w != nil && o != nil && slices.Equal(w.Since, o.Since) && slices.Equal(w.Create, o.Create) && w.from.Filter == o.from.Filter
}

// AnyEpoch is later than every epoch.
const AnyEpoch = Unwanted - 1

// Accepts reports whether a slot is wanted of a sender that went by that epoch.
func (w *Want) Accepts(slot int, epoch uint32) bool { return w != nil && w.Since[slot] <= epoch }

// Table is Declarations compiled for a model, by the index of class and kind.
type Table struct {
	Declarations
	Wants  []*Want // nil where the class is not subscribed
	Passes []bool
}

// Compile works out the declarations that follow those of before, which may be nil. Filters run at the
// subscriber, so others leave them out. Names that the model lacks select nothing.
func Compile(d Declarations, m *model.Model, before *Table, filters bool) *Table {
	t := &Table{d, make([]*Want, len(m.Classes)), make([]bool, len(m.Kinds))}
	for i, kind := range m.Kinds {
		t.Passes[i], _ = Nearest(d.Kinds, kind)
	}
	for i, class := range m.Classes {
		s, ok := Nearest(d.Classes, class)
		if !ok {
			continue
		}
		since, old := d.Epoch, (*Want)(nil)
		if before == nil || i >= len(before.Wants) {
			since = 0
		} else {
			old = before.Wants[i]
		}
		t.Wants[i] = compile(s, class, old, since, filters)
	}
	return t
}

func compile(s *Subscription, class *model.Class, old *Want, since uint32, filters bool) *Want {
	if old != nil && old.from == s && len(old.Since) == len(class.Attributes) {
		return old
	}
	w := &Want{Since: slices.Repeat([]uint32{Unwanted}, len(class.Attributes)), Create: Slots(class, s.Create), from: s}
	for _, slot := range slices.Concat([]int{0}, w.Create, Slots(class, s.Interest)) {
		if w.Since[slot] = since; old.Has(slot) {
			w.Since[slot] = old.Since[slot]
		}
	}
	w.Create = slices.DeleteFunc(w.Create, func(slot int) bool { return slot == 0 })
	if filters && s.Filter != "" {
		// It compiled for the subscribed class, and a subclass has all of that one's attributes.
		w.Filter, _ = filter.Compile(s.Filter, class)
	}
	return w
}

// Slots returns the slots of those names that the class has.
func Slots(class *model.Class, names []string) (slots []int) {
	for _, name := range names {
		if slot, err := class.Slot(name); err == nil {
			slots = append(slots, slot)
		}
	}
	return slots
}

// SameTraffic reports whether senders would treat the two tables alike.
func (t *Table) SameTraffic(o *Table) bool {
	return slices.Equal(t.Passes, o.Passes) && slices.EqualFunc(t.Wants, o.Wants, func(a, b *Want) bool {
		return a == b || a != nil && b != nil && slices.Equal(a.Since, b.Since)
	})
}

// Append appends the table, for a save.
func (t *Table) Append(b wire.Buffer) wire.Buffer {
	b = t.Declarations.Append(b)
	for _, w := range t.Wants {
		if w != nil {
			for _, since := range w.Since {
				b = b.Uint(uint64(since))
			}
		}
	}
	return b
}

// ReadTable reads what Table.Append wrote under the same model.
func ReadTable(r *wire.Reader, m *model.Model) *Table {
	t := Compile(Read(r), m, nil, true)
	for _, w := range t.Wants {
		if w != nil {
			for slot := range w.Since {
				w.Since[slot] = uint32(r.Uint())
			}
		}
	}
	return t
}
