package acm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/alsp/alsp/internal/acm/clock"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/wire"
)

// Restore returns the core of a member that resumes from its part of a save, and the simulation's state.
// It joins and starts like any other, and expects the save's members.
func Restore(config Config, net wire.Sender, save SaveInfo, part []byte) (*Core, []byte, error) {
	config.Expect = ExpectedAfterRestore(config, save)
	c, r := New(config, net), wire.NewReader(part)
	state := r.Bytes()
	err := c.readState(&r)
	inFlight := readInFlight(&r)
	if err = errors.Join(err, r.Err()); err != nil {
		return nil, nil, fmt.Errorf("the part of %s in the save %q cannot be read: %w", config.Name, save.Label, err)
	}
	if !config.Federate && c.self.lookahead != config.Lookahead {
		return nil, nil, fmt.Errorf("%w: %s has the lookahead %v, but had %v in the save %q", ErrConflict, config.Name, config.Lookahead, c.self.lookahead, save.Label)
	}
	c.clock, c.saves.restoredID, c.joining.sawAny = clock.New(config.ID, c.self.lookahead), save.ID, true
	for _, l := range save.Left {
		c.saves.leavers[l.Name] = l
	}
	for i, m := range c.saves.absent {
		m.id, m.held = wire.NodeID(i+1), inFlight[m.Name] // any id that no node has
		m.clock = new(clock.Peer)
		c.enrol(m)
	}
	for _, m := range c.saves.absent {
		if m.departing || !slices.Contains(save.Members, m.Name) {
			c.writeOff(m)
		}
	}
	merged, err := c.model.Extend(config.Model)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: the model differs from that of the save %q: %w", ErrConflict, save.Label, err)
	}
	c.adopt(merged)
	return c, state, nil
}

// ExpectedAfterRestore returns whom a member waits for when the confederation resumes from a save: the members of
// the save, and the expected observers that were there at the time.
func ExpectedAfterRestore(config Config, save SaveInfo) []string {
	return slices.Concat(save.Members, slices.DeleteFunc(slices.Clone(config.Expect), func(name string) bool {
		return slices.Contains(save.Members, name) || !slices.Contains(save.Observers, name)
	}))
}

// writeOff deals with a member that was present at the save and will not be back: it was resigning or had no part.
func (c *Core) writeOff(m *member) {
	c.replay(m)
	if c.leave(m); !m.departing {
		m.Present = true
		c.members.depart(m, m.departure)
		c.enqueue(m, record.Dispatch, c.control(record.Loss))
	}
}

// replay handles what was in flight from a member at the save.
func (c *Core) replay(m *member) {
	inFlight := m.held
	m.held = nil
	record.Each(inFlight, func(r *record.Record) { c.take(m, r) })
}

// vetRestore checks that m and we resume from the same save, if either has a part in one. If so, m takes the
// place of the member that we saved.
func (c *Core) vetRestore(m *member, restoredID uint64) (*member, error) {
	i := slices.IndexFunc(c.saves.absent, func(saved *member) bool { return saved.Name == m.Name && saved.phase == started && !saved.restored })
	switch {
	case i >= 0 && restoredID != c.saves.restoredID:
		return m, fmt.Errorf("%w: %s and %s do not restore the same save", ErrConflict, c.self.Name, m.Name)
	case i < 0 && restoredID != 0 && c.regulating() && c.joining.running:
		return m, fmt.Errorf("%w: %s restores a save, but %s is running: stop every member first, or restore in place", ErrConflict, m.Name, c.self.Name)
	case i < 0:
		return m, nil
	}
	saved := c.saves.absent[i]
	delete(c.members.byID, saved.id)
	c.members.strike(m)
	saved.id, saved.peer, saved.connected, saved.clock, saved.handshake = m.id, m.peer, true, m.clock, m.handshake
	saved.lookahead, saved.keepOnLoss, saved.model, saved.restored, saved.federate = m.lookahead, m.keepOnLoss, m.model, true, m.federate
	saved.card, c.members.byID[m.id], c.members.byPeer[m.peer] = m.card, saved, saved
	c.setPhase(saved, met)
	return saved, nil
}
