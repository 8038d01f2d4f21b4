package acm

import (
	"slices"

	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/filter"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/wire"
)

// publications are nobody else's business: they only decide what we refuse.
type publications struct {
	classes map[string][]string // nil for every attribute, those of subclasses too
	kinds   map[string]bool
}

func (c *Core) declarable() error {
	if c.err != nil || c.self.phase == left {
		return c.ready()
	}
	if c.wait.mode == Starting {
		return refusal.New(refusal.State, "start is under way: declare before it or after it")
	}
	return nil
}

// superseded reports whether declarations are only checked, because those of a restored save stand.
func (c *Core) superseded() bool { return c.saves.restoredID != 0 && !c.joining.running }

// lookup finds a class or a kind for a declaration.
func (c *Core) lookup(find func(string) (*classInfo, error), name string) (*classInfo, error) {
	if err := c.declarable(); err != nil {
		return nil, err
	}
	return find(name)
}

// Publish declares the update set of a class and its subclasses; nil means every attribute.
func (c *Core) Publish(class string, attributes []string) error {
	ci, err := c.lookup(c.class, class)
	if err == nil && attributes != nil {
		attributes, err = ci.namesOf(attributes)
	}
	if err == nil && !c.superseded() {
		c.published.classes[ci.Name] = attributes
		c.applyPublications()
	}
	return err
}

// Unpublish withdraws the declaration for a class. Locks stay where they are.
func (c *Core) Unpublish(class string) error {
	ci, err := c.lookup(c.class, class)
	if err == nil && !c.superseded() {
		delete(c.published.classes, ci.Name)
		c.applyPublications()
	}
	return err
}

// PublishKind declares, or withdraws, that we send a kind and those below it.
func (c *Core) PublishKind(kind string, publish bool) error {
	ci, err := c.lookup(c.kind, kind)
	if err == nil && !c.superseded() {
		if c.published.kinds[ci.Name] = true; !publish {
			delete(c.published.kinds, ci.Name)
		}
		c.applyPublications()
	}
	return err
}

// applyPublications gives each class the update sets of itself and all above it.
func (c *Core) applyPublications() {
	for i := range c.kinds {
		c.kinds[i].published, _ = interest.Nearest(c.published.kinds, c.kinds[i].Class)
	}
	for i := range c.classes {
		ci := &c.classes[i]
		all, named := false, []int{0}
		ci.published = false
		for class := ci.Class; class != nil; class = class.Parent {
			if attributes, ok := c.published.classes[class.Name]; ok {
				ci.published, all, named = true, all || attributes == nil, append(named, interest.Slots(ci.Class, attributes)...)
			}
		}
		for slot := range ci.slots {
			ci.slots[slot].published = ci.published && (all || slices.Contains(named, slot))
		}
	}
}

// Subscribe replaces the subscription to a class. A nil interest set means every attribute of the class.
func (c *Core) Subscribe(class string, s interest.Subscription) error {
	ci, err := c.lookup(c.class, class)
	if err != nil {
		return err
	}
	if s.Interest, err = ci.namesOf(s.Interest); err != nil {
		return err
	}
	if s.Create, err = ci.namesOf(append([]string{}, s.Create...)); err != nil {
		return err
	}
	if s.Filter != "" {
		compiled, err := filter.Compile(s.Filter, ci.Class)
		if err != nil {
			return err
		}
		for _, slot := range compiled.Slots() {
			s.Create = append(s.Create, ci.slots[slot].Name)
		}
	}
	return c.redeclare(func(d interest.Declarations) { d.Classes[ci.Name] = &s })
}

// Unsubscribe withdraws the subscription to a class.
func (c *Core) Unsubscribe(class string) error {
	ci, err := c.lookup(c.class, class)
	if err != nil {
		return err
	}
	return c.redeclare(func(d interest.Declarations) { delete(d.Classes, ci.Name) })
}

// Branch is a declaration about an interaction kind and those below it.
type Branch uint8

// The declarations for a Branch.
const (
	Inherit Branch = iota // as the kind above it
	Pass
	Ignore
)

// SubscribeKind passes or fails a branch of the interactions, or withdraws the declaration for it.
func (c *Core) SubscribeKind(kind string, branch Branch) error {
	ci, err := c.lookup(c.kind, kind)
	if err != nil {
		return err
	}
	return c.redeclare(func(d interest.Declarations) {
		if d.Kinds[ci.Name] = branch == Pass; branch == Inherit {
			delete(d.Kinds, ci.Name)
		}
	})
}

// declared returns the latest subscriptions, which may not be in force yet.
func (c *Core) declared() *interest.Table {
	if n := len(c.coming); n > 0 {
		return c.coming[n-1]
	}
	return c.subscribed
}

// redeclare changes the subscriptions: at once before the start, and after it as a request in the event order.
func (c *Core) redeclare(change func(interest.Declarations)) error {
	before := c.declared()
	d := before.Clone()
	change(d)
	if !c.joining.running {
		if !c.superseded() {
			c.subscribed = interest.Compile(d, c.model, nil, true)
		}
		return nil
	}
	d.Epoch++
	table := interest.Compile(d, c.model, before, true)
	c.coming = append(c.coming, table)
	when := record.Dispatch
	if c.regulating() && !c.config.Federate {
		when = c.floor()
	}
	if !table.SameTraffic(before) { // a filter that moves concerns nobody else
		c.send(c.toStarted(), when, d.Append(c.begin(record.Interest, when)))
		c.tell(c.among(func(m *member) bool { return m.phase < started }), d.Append(c.control(record.Interest)))
	}
	c.enqueue(c.self, when, c.begin(record.Interest, when))
	return nil
}

func (c *Core) onInterest(from *member, r *record.Record, body *wire.Reader) {
	if from == c.self {
		before := c.subscribed
		c.subscribed = c.coming[0]
		c.coming = slices.Delete(c.coming, 0, 1)
		c.reconsider(before, r.When)
	} else if d := interest.Read(body); body.Err() == nil && from.wants != nil && from.wants.Epoch < d.Epoch {
		c.serve(from, d, c.answerAt(r))
	}
}

func (c *Core) onEpoch(m *member, r *wire.Reader) { m.epoch = uint32(r.Uint()) }
