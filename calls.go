package alsp

import (
	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/journal"
)

// call makes a call that does not wait.
func (s *Simulation) call(do func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := do(); err != nil {
		return err
	}
	return s.sent()
}

// noted makes a call that a recorder is to hear of.
func (s *Simulation) noted(call journal.Call, do func() error) error {
	return s.call(func() error {
		err := do()
		if err == nil {
			s.core.Note(call)
		}
		return err
	})
}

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

// Register makes an object with a number that the simulation has not used before. Its identifying attribute and
// the update set are locked, except those named. Others discover it by its first update.
func (s *Simulation) Register(number uint64, class string, unlocked ...string) (ObjectID, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, err := s.core.Register(number, class, unlocked)
	if err == nil {
		s.core.Note(journal.Call{Op: journal.Register, Object: id, Name: class, Attributes: unlocked})
	}
	return id, err
}

// Update sends values of attributes that the simulation has locked, at a time or Untimed.
// Like every send, it blocks while a receiver is far behind; Close ends that.
func (s *Simulation) Update(id ObjectID, at Time, values ...Value) error {
	return s.call(func() error { return s.core.Update(id, at, values) })
}

// Interact sends an interaction, at a time or Untimed.
func (s *Simulation) Interact(kind string, at Time, values ...Value) error {
	return s.call(func() error { return s.core.Interact(kind, at, values) })
}

// Delete ends an object whose attribute "id" the simulation has locked.
func (s *Simulation) Delete(id ObjectID, at Time) error {
	return s.call(func() error { return s.core.Delete(id, at) })
}

// Refresh asks for an object's subscribed attributes again: those named, or all. They come as an Update.
func (s *Simulation) Refresh(id ObjectID, at Time, attributes ...string) error {
	return s.noted(journal.Call{Op: journal.Refresh, Object: id, At: at, Attributes: attributes}, func() error { return s.core.Refresh(id, at, attributes) })
}

// RefreshClass is Refresh for every object of a class and its subclasses.
func (s *Simulation) RefreshClass(class string, at Time, attributes ...string) error {
	return s.noted(journal.Call{Op: journal.RefreshClass, Name: class, At: at, Attributes: attributes}, func() error { return s.core.RefreshClass(class, at, attributes) })
}

// Lock asks for attributes of the update set. Each is later delivered as Granted or Denied.
// Whoever locks "id" owns the object.
func (s *Simulation) Lock(id ObjectID, at Time, attributes ...string) error {
	return s.noted(journal.Call{Op: journal.Lock, Object: id, At: at, Attributes: attributes}, func() error { return s.core.Lock(id, at, attributes) })
}

// Unlock gives attributes up, no earlier than the simulation's latest update of them. The first to ask gets them.
func (s *Simulation) Unlock(id ObjectID, at Time, attributes ...string) error {
	return s.noted(journal.Call{Op: journal.Unlock, Object: id, At: at, Attributes: attributes}, func() error { return s.core.Unlock(id, at, attributes) })
}

// LockState is how an attribute stands with one simulation. It prints as "gone", "unlocked" or "locked".
type LockState = acm.LockState

// The states of an attribute.
const (
	Gone     = acm.Gone     // another member holds it
	Unlocked = acm.Unlocked // nobody owns it, and this member looks after it
	Locked   = acm.Locked   // this member owns it
)

// Lock is the state of one attribute.
type Lock struct {
	Attribute string
	State     LockState
}

// Locks returns the state of each attribute of an object, as of the current time.
func (s *Simulation) Locks(id ObjectID) ([]Lock, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	class, states, err := s.core.Locks(id)
	var locks []Lock
	for slot, state := range states {
		locks = append(locks, Lock{class.Attributes[slot].Name, state})
	}
	return locks, err
}

// Save asks for a confederation save at a time. Every regulating member later gets Committed or Aborted.
func (s *Simulation) Save(label string, at Time) error {
	return s.noted(journal.Call{Op: journal.Save, Name: label, At: at}, func() error { return s.core.Save(label, at) })
}

// Flush sends what has been batched. That also happens at every wait, and within a few milliseconds without one.
func (s *Simulation) Flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flush()
}
