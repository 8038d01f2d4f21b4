package acm

import (
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// This file holds what federates need to come to rest for Freeze. HLA saves with every federate standing still,
// where native members each cut as they pass.

type fence struct {
	up bool
	at simtime.Time
}

// Fence stops every wait for time once it has delivered the events up to t, unless it can end before the last of
// them could come. simtime.Untimed stops it where it is, and simtime.End takes the fence away.
func (c *Core) Fence(t simtime.Time) { c.fence = fence{t != simtime.End, t} }

// fenced reports whether the fence is all that a wait has before it, as far as events have come.
func (c *Core) fenced(goal tag) bool {
	head, at := c.events.Head(), c.fence.at
	return (goal.Time > at || goal.Time == at && c.wait.reach == WholeInstant) && (head == nil || head.Tag.Time > at)
}

// AtFence reports whether the fence has stopped a wait, and no event up to it can come any more.
func (c *Core) AtFence() bool {
	return c.fence.up && (c.wait.mode == Advancing || c.wait.mode == NextEvent) && c.fenced(c.goal()) && c.safe().Time > c.fence.at
}

// Transmitted counts the records sent, except the reports on time.
func (c *Core) Transmitted() uint64 { return c.transmitted }

// QueuedMessages counts the updates, deletes and interactions that wait for their time.
func (c *Core) QueuedMessages() (count int) {
	for _, queued := range c.events.Runs() {
		count += messagesIn(queued)
	}
	return count
}

func messagesIn(queued *run) (count int) {
	record.Each(queued.Data, func(r *record.Record) {
		if r.Kind <= record.Delete {
			count++
		}
	})
	return count
}

// Freeze returns our part of a save for Restore, at a moment when the federates have agreed that nothing is in flight.
func (c *Core) Freeze(state []byte) []byte {
	return appendInFlight(c.appendState(wire.Buffer(nil).Bytes(state)), nil)
}
