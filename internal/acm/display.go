package acm

import (
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/model"
)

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
		if holder := o.Tenure(slot).Holder; holder != nil && holder.Present {
			holders[slot] = holder.Name
		}
	}
	return holders, nil
}

// filters returns the text of each of our filters, by class.
func (c *Core) filters() map[string]string {
	texts := map[string]string{}
	for class, s := range c.declared().Classes {
		if s.Filter != "" {
			texts[class] = s.Filter
		}
	}
	return texts
}
