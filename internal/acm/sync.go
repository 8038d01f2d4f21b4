package acm

import (
	"maps"
	"slices"

	"github.com/alsp/alsp/internal/acm/journal"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/wire"
)

// syncs counts how often each synchronisation point has been passed, so that a label can be used again.
type syncs struct {
	passed map[string]uint64
	// missed holds the points that were passed before we came. We pass each at once, the first time.
	missed map[string]bool
}

func (s *syncs) pass(label string, count uint64) {
	s.passed[label] = max(s.passed[label], count)
}

func appendCounts(b wire.Buffer, counts map[string]uint64) wire.Buffer {
	b = b.Int(len(counts))
	for _, label := range slices.Sorted(maps.Keys(counts)) {
		b = b.Text(label).Uint(counts[label])
	}
	return b
}

func readCounts(r *wire.Reader) map[string]uint64 {
	counts := map[string]uint64{}
	for range r.Count() {
		label := r.Text()
		counts[label] = r.Uint()
	}
	return counts
}

func (s *syncs) appendPassed(b wire.Buffer) wire.Buffer { return appendCounts(b, s.passed) }

func (s *syncs) readPassed(r *wire.Reader) {
	for label, count := range readCounts(r) {
		s.pass(label, count)
		s.missed[label] = true
	}
}

// Sync begins the wait at a synchronisation point, or resumes it.
func (c *Core) Sync(label string) error {
	if c.wait.mode == Syncing && c.wait.label == label {
		return c.err
	}
	if err := c.free(); err != nil {
		return err
	}
	c.Note(journal.Call{Op: journal.Sync, Name: label})
	c.beginWait(Syncing)
	if c.wait.label = label; !c.syncs.missed[label] {
		c.saySync(c.toStarted(), label, c.syncs.passed[label]+1)
	}
	return nil
}

func (c *Core) saySync(to *audience, label string, count uint64) {
	c.tell(to, c.control(record.Sync).Text(label).Uint(count))
}

func (c *Core) retellSync(to *member) {
	if label := c.wait.label; c.wait.mode == Syncing && !c.syncs.missed[label] {
		c.saySync(c.to(to), label, c.syncs.passed[label]+1)
	}
}

// catchUpWithSyncs releases those who met us while they were still waiting at a point that others had passed.
func (c *Core) catchUpWithSyncs() {
	for _, label := range slices.Sorted(maps.Keys(c.syncs.missed)) {
		c.saySync(c.toStarted(), label, c.syncs.passed[label])
	}
}

func (c *Core) onSync(from *member, r *wire.Reader) {
	if label, count := r.Text(), r.Uint(); count > c.syncs.passed[label] {
		if from.syncs == nil {
			from.syncs = map[string]uint64{}
		}
		from.syncs[label] = count
	}
}

func (c *Core) owesSync(m *member) bool {
	if len(m.card) > 0 { // its front end has synchronisation points of its own
		return false
	}
	return m.accepted() && !m.optional && !m.recorder && m.syncs[c.wait.label] <= c.syncs.passed[c.wait.label]
}

func (c *Core) stepSync() Step {
	label := c.wait.label
	if c.syncs.missed[label] {
		delete(c.syncs.missed, label)
		return Done
	}
	if c.find(c.owesSync) != nil {
		return Blocked
	}
	c.syncs.pass(label, c.syncs.passed[label]+1)
	for _, m := range c.members.list {
		if m.syncs[label] <= c.syncs.passed[label] {
			delete(m.syncs, label)
		}
	}
	return Done
}
