package alsp

import (
	"context"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/acm/journal"
)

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

// Holders names the member that holds each attribute of a known object, in the order of its class's Attributes
// and as far as the simulation has heard. A member that unlocks an attribute holds it until another takes it.
// The name is "" where the holder has left.
func (s *Simulation) Holders(id ObjectID) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.core.LockHolders(id)
}

// Inconsistency is a fault in the distributed object database: its Object, its Attribute, and Why it is one.
type Inconsistency = acm.Inconsistency

// Verify compares what every member holds. It finds attributes with two owners, objects whose class is in dispute,
// and attributes that their holder does not have.
func (s *Simulation) Verify(ctx context.Context, h Handler) (faults []Inconsistency, err error) {
	err = s.wait(func() error {
		err := s.core.Verify()
		if err == nil {
			err = s.drive(ctx, h)
		}
		if err == nil {
			faults = s.core.Faults()
		}
		return err
	})
	return faults, err
}
