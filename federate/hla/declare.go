package hla

import (
	"cmp"
	"slices"

	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/filter"
	"github.com/alsp/alsp/model"
)

// Publish declares a class or a kind. Whatever order the model gives it, a stamp makes it an event.
func (l *link) Publish(d federate.Declaration) error {
	c, err := l.classNamed(d.Class, d.Interaction)
	if err != nil {
		return err
	}
	named, err := slotsOf(c.Class, d.Attributes)
	if err != nil {
		return err
	}
	if c.published = make([]bool, len(c.Attributes)); d.Interaction {
		return l.publishKind(c)
	}
	for slot := range c.published {
		c.published[slot] = slot == 0 || d.Attributes == nil || slices.Contains(named, slot)
	}
	return l.publishClass(c)
}

func (l *link) publishKind(c *class) error {
	err := l.send(&pb.PublishInteractionClassRequest{InteractionClass: c.asKind()})
	if err != nil || c.Order == model.TimeStamp {
		return err
	}
	return l.send(&pb.ChangeInteractionOrderTypeRequest{InteractionClass: c.asKind(), OrderType: pb.OrderType_TIMESTAMP})
}

func (l *link) publishClass(c *class) error {
	slots := slotsWhere(c.Class, func(slot int) bool { return c.published[slot] })
	err := l.send(&pb.PublishObjectClassAttributesRequest{ObjectClass: c.asObjectClass(), Attributes: c.set(slots)})
	if slots = slices.DeleteFunc(slots, func(slot int) bool { return c.Attributes[slot].Order == model.TimeStamp }); err != nil || len(slots) == 0 {
		return err
	}
	return l.send(&pb.ChangeDefaultAttributeOrderTypeRequest{TheObjectClass: c.asObjectClass(), Attributes: c.set(slots), OrderType: pb.OrderType_TIMESTAMP})
}

// Subscribe subscribes to each class of the branch, so that the RTI shows every object as its own class.
func (l *link) Subscribe(d federate.Declaration) error { return l.setSubscribed(d, true) }

// Unsubscribe withdraws a Subscribe.
func (l *link) Unsubscribe(d federate.Declaration) error { return l.setSubscribed(d, false) }

func (l *link) setSubscribed(d federate.Declaration, on bool) error {
	c, err := l.find(d.Class, d.Interaction)
	if err != nil {
		return err
	}
	declared := l.subscribed.Clone()
	switch {
	case on && d.Interaction:
		declared.Kinds[c.Name] = true
	case on:
		if declared.Classes[c.Name], err = subscription(c, d); err != nil {
			return err
		}
	case d.Interaction:
		delete(declared.Kinds, c.Name)
	default:
		delete(declared.Classes, c.Name)
	}
	return l.redeclare(declared)
}

func subscription(c *model.Class, d federate.Declaration) (*interest.Subscription, error) {
	if _, err := slotsOf(c, slices.Concat(d.Attributes, d.Create)); err != nil {
		return nil, err
	}
	s := &interest.Subscription{Create: slices.Clone(d.Create), Interest: slices.Clone(d.Attributes), Filter: d.Where}
	for i := 0; i < len(c.Attributes) && d.Attributes == nil; i++ {
		s.Interest = append(s.Interest, c.Attributes[i].Name)
	}
	if d.Where != "" {
		compiled, err := filter.Compile(d.Where, c)
		if err != nil {
			return nil, err
		}
		for _, slot := range compiled.Slots() {
			s.Create = append(s.Create, c.Attributes[slot].Name)
		}
	}
	return s, nil
}

// redeclare tells the RTI what has changed.
func (l *link) redeclare(declared interest.Declarations) (err error) {
	m, before := l.config.Model, l.subscribed
	l.subscribed = interest.Compile(declared, m, before, true)
	for i, passes := range l.subscribed.Passes {
		if passes != before.Passes[i] {
			err = cmp.Or(err, l.resubscribeKind(m.Kinds[i], passes))
		}
	}
	for i, want := range l.subscribed.Wants {
		if want != before.Wants[i] {
			err = cmp.Or(err, l.resubscribe(m.Classes[i], before.Wants[i], want))
		}
	}
	if l.started && err == nil && !slices.Equal(before.Wants, l.subscribed.Wants) {
		l.plan(task{At: l.now, Job: reconsidering, before: before})
		err = l.requestValues(before.Wants)
	}
	return err
}

func (l *link) resubscribeKind(kind *model.Class, passes bool) error {
	c, err := l.resolve(kind, true)
	switch {
	case err != nil:
		return err
	case passes:
		return l.send(&pb.SubscribeInteractionClassRequest{InteractionClass: c.asKind()})
	}
	return l.send(&pb.UnsubscribeInteractionClassRequest{InteractionClass: c.asKind()})
}

func (l *link) resubscribe(of *model.Class, before, want *interest.Want) error {
	c, err := l.resolve(of, false)
	if more := beyond(of, want, before); err == nil && len(more) > 0 {
		err = l.send(&pb.SubscribeObjectClassAttributesRequest{ObjectClass: c.asObjectClass(), Attributes: c.set(more)})
	}
	if fewer := beyond(of, before, want); err == nil && len(fewer) > 0 {
		err = l.send(&pb.UnsubscribeObjectClassAttributesRequest{ObjectClass: c.asObjectClass(), Attributes: c.set(fewer)})
	}
	return err
}

// beyond returns the slots that a has and b lacks.
func beyond(c *model.Class, a, b *interest.Want) []int {
	return slotsWhere(c, func(slot int) bool { return a.Has(slot) && !b.Has(slot) })
}

// requestValues asks the owners for what is wanted now and was not before. A request covers the subclasses.
func (l *link) requestValues(before []*interest.Want) (err error) {
	for i, c := range l.config.Model.Classes {
		slots := beyond(c, l.subscribed.Wants[i], before[i])
		if p := c.Parent; p != nil {
			slots = slices.DeleteFunc(slots, func(slot int) bool {
				above, lacking := p.Slot(c.Attributes[slot].Name)
				return lacking == nil && l.subscribed.Wants[p.Index].Has(above) && !before[p.Index].Has(above)
			})
		}
		if err == nil && len(slots) > 0 {
			err = l.send(&pb.RequestClassAttributeValueUpdateRequest{ObjectClass: l.classOf[c].asObjectClass(), Attributes: l.classOf[c].set(slots)})
		}
	}
	return err
}
