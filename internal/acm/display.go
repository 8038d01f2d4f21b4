package acm

import (
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/model"
)

// This file holds what a simulation or a display can ask without changing anything.

// Optional reports whether we are an observer that nobody waits for.
func (c *Core) Optional() bool { return c.self.optional }

// Reachable returns the latest time that a wait would be granted by what has come so far.
func (c *Core) Reachable() simtime.Time {
	safe := c.safe().Time
	if safe != simtime.End {
		safe--
	}
	return max(safe, c.now.Time)
}

// Reached is the latest time that a regulating member has reported.
func (c *Core) Reached() (t simtime.Time) {
	for _, m := range c.members.list {
		if m.regulates() {
			t = max(t, m.clock.Now)
		}
	}
	return t
}

// LockHolders names the holder of each attribute of an object, as far as we have heard, or "" where it has left.
func (c *Core) LockHolders(id model.ObjectID) ([]string, error) {
	o, err := c.object(id)
	if err != nil {
		return nil, err
	}
	holders := make([]string, len(o.Slots))
	for slot := range holders {
		holders[slot] = holderName(o, slot)
	}
	return holders, nil
}

func holderName(o *store.Object, slot int) string {
	if holder := o.Tenure(slot).Holder; holder.Present {
		return holder.Name
	}
	return ""
}

// LockState is how an attribute stands with one member.
type LockState uint8

// The states of an attribute.
const (
	Gone LockState = iota
	Unlocked
	Locked
)

func (s LockState) String() string { return [...]string{"gone", "unlocked", "locked"}[s] }

// Locks returns the class of an object and the state of each of its slots, as of the current time.
func (c *Core) Locks(id model.ObjectID) (*model.Class, []LockState, error) {
	if err := c.ready(); err != nil {
		return nil, nil, err
	}
	o, err := c.object(id)
	if err != nil {
		return nil, nil, err
	}
	states, heir := make([]LockState, len(o.Slots)), c.heir() == c.self
	for slot := range states {
		switch lock := o.Slots[slot].Lock; {
		case lock.Owned():
			states[slot] = Locked
		case lock == store.Unlocked || lock == store.Leaving || heir && orphaned(o, slot):
			states[slot] = Unlocked
		}
	}
	return c.classes[o.Class].Class, states, nil
}
