package acm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/wire"
)

// restart is a return to a save by a running confederation. Every node puts a marker in its stream, and what lies
// behind the marker is for the core that takes its place.
type restart struct {
	label string
	nonce uint64
}

// Restart makes every member return to a save. The nonce tells this return from any other.
func (c *Core) Restart(label string, nonce uint64) {
	if c.restart != nil || c.self.phase == left {
		return
	}
	for _, s := range slices.Clone(c.saves.list) {
		c.giveUp(s, "the confederation was restored")
	}
	c.FlushJournal()
	c.journal.to = nil
	c.tell(c.among(func(*member) bool { return true }), c.control(record.Restart).Text(label).Fixed(nonce))
	c.restart = &restart{label, nonce}
	for _, m := range c.members.list {
		m.stale, m.marked, m.held = true, nil, nil
	}
	if !c.joining.running && nonce != c.saves.checked {
		c.Fail(fmt.Errorf("%w: it was being restored to %q: join again", ErrConflict, label))
	}
}

func (c *Core) screenRestart(m *member, r *record.Record) {
	switch {
	case r.Kind == record.Restart:
		if body := wire.NewReader(r.Body); !m.stale && m.phase != probing {
			if label, nonce := body.Text(), body.Fixed(); nonce != c.restarted {
				c.Restart(label, nonce)
			}
		}
		m.stale = false
	case !m.stale:
		m.held = append(m.held, r.Whole...)
	}
}

// RestartLabel returns the label of the save to return to, once Step has said Restarting.
func (c *Core) RestartLabel() string { return c.restart.label }

// Successor hands our peers to the core that takes our place: a restored one, or a new one for a member that has
// no part in the save, which then gets our declarations.
func (c *Core) Successor(next *Core) {
	if next.restarted = c.restart.nonce; next.saves.restoredID == 0 {
		declared := c.declared().Declarations
		declared.Epoch = 0
		next.published, next.subscribed = c.published, interest.Compile(declared, next.model, nil, true)
		next.applyPublications()
	}
	next.hint, next.steering = c.hint, c.steering.after(next.horizon.Time)
	connected := c.filter(func(m *member) bool { return m.connected })
	for _, m := range connected {
		next.Up(m.peer, m.id)
		fresh := next.members.byPeer[m.peer]
		fresh.stale = m.stale
		next.members.name(fresh, m.Name)
	}
	next.Ready()
	for _, m := range connected {
		next.Data(m.peer, m.held)
	}
}

// check describes a save, if we can return to it.
func (c *Core) check(label string) (SaveInfo, error) {
	if c.config.Vault == nil {
		return SaveInfo{}, errors.New(c.whyNoSaves())
	}
	return c.config.Vault.Check(label)
}

func (c *Core) whyNoSaves() string {
	if c.config.Federate {
		return c.self.Name + " is an HLA federate, so a federate must ask for saves and restores"
	}
	return c.self.Name + " does not take part in saves"
}
