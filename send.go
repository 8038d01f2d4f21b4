package alsp

import (
	"github.com/alsp/alsp/internal/acm/journal"
)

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

// Flush sends what has been batched. That also happens at every wait, and within a few milliseconds without one.
func (s *Simulation) Flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flush()
}
