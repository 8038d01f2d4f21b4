package alsp

import (
	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/journal"
)

// Publish declares the update set of a class and its subclasses: the named attributes, or all.
func (s *Simulation) Publish(class string, attributes ...string) error {
	if len(attributes) == 0 {
		attributes = nil
	}
	return s.noted(journal.Call{Op: journal.Publish, Name: class, Attributes: attributes}, func() error { return s.core.Publish(class, attributes) })
}

// Unpublish withdraws a Publish. Locks stay where they are.
func (s *Simulation) Unpublish(class string) error {
	return s.noted(journal.Call{Op: journal.Unpublish, Name: class}, func() error { return s.core.Unpublish(class) })
}

// PublishInteraction declares that the simulation sends a kind of interaction and those below it.
func (s *Simulation) PublishInteraction(kind string) error {
	return s.noted(journal.Call{Op: journal.PublishInteraction, Name: kind}, func() error { return s.core.PublishKind(kind, true) })
}

// UnpublishInteraction withdraws a PublishInteraction.
func (s *Simulation) UnpublishInteraction(kind string) error {
	return s.noted(journal.Call{Op: journal.UnpublishInteraction, Name: kind}, func() error { return s.core.PublishKind(kind, false) })
}

// SubscribeOption narrows a subscription.
type SubscribeOption func(*interest.Subscription)

// CreateSet names the attributes that must be known before a ghost is created. By default there are none.
func CreateSet(attributes ...string) SubscribeOption {
	return func(s *interest.Subscription) { s.Create = attributes }
}

// InterestSet names the attributes that are wanted besides the create set. By default it is all those of the class.
func InterestSet(attributes ...string) SubscribeOption {
	return func(s *interest.Subscription) { s.Interest = append([]string{}, attributes...) }
}

// Where keeps only the objects whose current values pass a filter, such as
// `side = "red" and position within circle(50, 8, 20000)`. Its attributes count as part of the create set.
func Where(filter string) SubscribeOption {
	return func(s *interest.Subscription) { s.Filter = filter }
}

// Subscribe asks for the objects of a class and its subclasses, and replaces any earlier subscription to that class.
// For each object, the nearest subscription decides. After Start, the change takes effect at the current time plus
// lookahead, and brings the objects that exist.
func (s *Simulation) Subscribe(class string, options ...SubscribeOption) error {
	var subscription interest.Subscription
	for _, option := range options {
		option(&subscription)
	}
	call := journal.Call{Op: journal.Subscribe, Name: class, Create: subscription.Create, Attributes: subscription.Interest, Filter: subscription.Filter}
	return s.noted(call, func() error { return s.core.Subscribe(class, subscription) })
}

// Unsubscribe withdraws a Subscribe. The ghosts go as filtered.
func (s *Simulation) Unsubscribe(class string) error {
	return s.noted(journal.Call{Op: journal.Unsubscribe, Name: class}, func() error { return s.core.Unsubscribe(class) })
}

// SubscribeInteraction asks for a kind of interaction and those below it.
func (s *Simulation) SubscribeInteraction(kind string) error {
	return s.noted(journal.Call{Op: journal.SubscribeInteraction, Name: kind}, func() error { return s.core.SubscribeKind(kind, acm.Pass) })
}

// IgnoreInteraction leaves out a branch below a subscribed kind. The nearest declaration above a kind decides.
func (s *Simulation) IgnoreInteraction(kind string) error {
	return s.noted(journal.Call{Op: journal.IgnoreInteraction, Name: kind}, func() error { return s.core.SubscribeKind(kind, acm.Ignore) })
}

// UnsubscribeInteraction withdraws a SubscribeInteraction or an IgnoreInteraction.
func (s *Simulation) UnsubscribeInteraction(kind string) error {
	return s.noted(journal.Call{Op: journal.UnsubscribeInteraction, Name: kind}, func() error { return s.core.SubscribeKind(kind, acm.Inherit) })
}
