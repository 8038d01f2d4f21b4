package acm

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/model"
)

// classInfo is what we keep about an object class or an interaction kind.
type classInfo struct {
	*model.Class
	key   uint64 // stands for the name in digests
	slots []slotInfo
	// published says that we may register or send it.
	published bool
	route     *route // nil until it is needed
}

type slotInfo struct {
	*model.Attribute
	key       uint64
	published bool
	usedIn    uint64 // the call that last named it
}

// adopt switches to a model that extends the one before.
func (c *Core) adopt(m *model.Model) {
	c.model, c.classes, c.kinds = m, describe(m.Classes), describe(m.Kinds)
	c.applyPublications()
	recompile := func(t *interest.Table, filters bool) *interest.Table {
		return interest.Compile(t.Declarations, m, t, filters)
	}
	c.subscribed = recompile(c.subscribed, true)
	for i, t := range c.coming {
		c.coming[i] = recompile(t, true)
	}
	for _, o := range c.members.list {
		if o.wants != nil {
			o.wants = recompile(o.wants, false)
		}
	}
	for _, o := range c.objects.All() {
		had := len(o.Slots)
		o.Fit(len(c.classes[o.Class].slots))
		for slot := had; slot < len(o.Slots) && o.Registrant == &c.self.Holder; slot++ {
			o.Slots[slot].Lock = store.Unlocked
		}
	}
}

func describe(classes []*model.Class) []classInfo {
	infos := make([]classInfo, len(classes))
	for i, class := range classes {
		infos[i] = classInfo{Class: class, key: xxhash.Sum64String(class.Name), slots: make([]slotInfo, len(class.Attributes))}
		for slot, a := range class.Attributes {
			infos[i].slots[slot] = slotInfo{Attribute: a, key: xxhash.Sum64String(a.Name)}
		}
	}
	return infos
}

func (c *Core) class(name string) (*classInfo, error) {
	class, err := c.model.Class(name)
	if err != nil {
		return nil, refusal.New(refusal.Unknown, "%w", err)
	}
	return &c.classes[class.Index], nil
}

func (c *Core) kind(name string) (*classInfo, error) {
	kind, err := c.model.Kind(name)
	if err != nil {
		return nil, refusal.New(refusal.Unknown, "%w", err)
	}
	return &c.kinds[kind.Index], nil
}

// slot finds an attribute. Callers mostly name them in the model's order, so the guess saves the lookup.
func (ci *classInfo) slot(name string, guess int) (int, error) {
	if guess < len(ci.slots) && ci.slots[guess].Name == name {
		return guess, nil
	}
	slot, err := ci.Slot(name)
	if err != nil {
		return 0, refusal.New(refusal.Unknown, "%w", err)
	}
	return slot, nil
}

// slotsOf finds attributes, each once, in the order named.
func (ci *classInfo) slotsOf(names []string) ([]int, error) {
	slots := make([]int, 0, len(names))
	for _, name := range names {
		slot, err := ci.slot(name, 0)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(slots, slot) {
			slots = append(slots, slot)
		}
	}
	return slots, nil
}

// namesOf checks attribute names and returns them as the model spells them. For nil it returns them all.
func (ci *classInfo) namesOf(names []string) ([]string, error) {
	slots, err := ci.slotsOf(names)
	if names == nil {
		for slot := range ci.slots {
			slots = append(slots, slot)
		}
	}
	spelled := make([]string, len(slots))
	for i, slot := range slots {
		spelled[i] = ci.slots[slot].Name
	}
	return spelled, err
}

// numbering translates a member's class and slot numbers into ours. Every member numbers by its own model,
// which only ever grows at the end, so no two have to agree on numbers.
type numbering struct{ classes, kinds []classNumbers }

type classNumbers struct {
	index int
	slots []int
}

// newNumbering returns nil if theirs is numbered as ours, which holds all of it.
func newNumbering(theirs, ours *model.Model) *numbering {
	same := true
	match := func(from, to []*model.Class) []classNumbers {
		byName := make(map[string]*model.Class, len(to))
		for _, class := range to {
			byName[class.Name] = class
		}
		numbers := make([]classNumbers, len(from))
		for i, class := range from {
			mine := byName[class.Name]
			numbers[i].index, same = mine.Index, same && mine.Index == i
			for slot, a := range class.Attributes {
				mySlot, _ := mine.Slot(a.Name)
				numbers[i].slots, same = append(numbers[i].slots, mySlot), same && mySlot == slot
			}
		}
		return numbers
	}
	if n := (&numbering{match(theirs.Classes, ours.Classes), match(theirs.Kinds, ours.Kinds)}); !same {
		return n
	}
	return nil
}

// renumber points r at a copy in our numbering, and reports whether it was well formed.
func (c *Core) renumber(m *member, r *record.Record) bool {
	numbers := m.numbering.classes
	if r.Kind == record.Interaction {
		numbers = m.numbering.kinds
	}
	var s record.Subject
	rest, ok := s.Parse(r.Body)
	if !ok || s.Class >= len(numbers) {
		return false
	}
	class := numbers[s.Class]
	b := record.AppendSubject(record.Begin(c.renumbered, r.Kind, r.When), string(s.Origin), s.Number, class.index, s.Aux)
	for len(rest) > 0 {
		var e record.Entry
		if rest, ok = e.Parse(rest, len(class.slots)); !ok {
			return false
		}
		e.Slot = class.slots[e.Slot]
		b = e.Append(b)
	}
	c.renumbered = record.End(b)
	return r.Parse(b)
}

// Extend adds to the model, here and at every other member.
func (c *Core) Extend(more *model.Model) error {
	merged, err := c.model.Extend(more)
	if err == nil {
		c.grow(merged)
	}
	return err
}
