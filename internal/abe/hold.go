package abe

import (
	"errors"
	"time"

	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

const (
	// Timed traffic is held for at most holdTime, and a little longer for each member and each pair, since they make a step longer.
	holdTime      = time.Millisecond
	holdPerMember = 20 * time.Microsecond
	holdPerPair   = 300 * time.Nanosecond
	largeBatch    = 64 << 10
)

var errStuck = errors.New("the other end has long stopped reading")

// hold decides when a port's output is written. N members that step together send N² reports;
// holding them until a member can act on them makes that N writes.
type hold struct {
	pending  bool
	blocked  bool     // the connection took only part of the output
	earliest wire.Key // among the stamps in the output
	due      time.Duration
	mob      mob
	rests    time.Duration // until when even urgent output waits, because of a mob
	hint     wire.Hint
	// served says that a time-stepped member was sent all that its step needs. What comes now is for its next step.
	served bool
	// repeated says that the member still waits for the same time, so being served was not enough.
	repeated bool
}

func (c *confederation) currentBounds() stream.Bounds {
	if c.stale {
		c.bounds, c.stale = stream.NoBounds, false
		for _, n := range c.nodes {
			c.bounds.Add(n.bound)
		}
	}
	return c.bounds
}

// pend notes that a port has new output.
func (h *hub) pend(p *port, stamp wire.Key) {
	if p.pending {
		p.earliest = min(p.earliest, stamp)
		return
	}
	p.pending, p.earliest, p.due = true, stamp, h.now+holdTime
	if p.member != nil {
		p.due += p.member.home.crowding()
	}
	h.pending = append(h.pending, p)
}

// crowding is how much longer a step takes for the number of members.
func (c *confederation) crowding() time.Duration {
	members := time.Duration(len(c.nodes))
	return members * (holdPerMember + members*holdPerPair)
}

// write writes the output that is due, and returns when more will be.
func (h *hub) write() time.Duration {
	next, held := h.never(), 0
	for i := 0; i < len(h.pending); i++ { // closing a port may add to the list
		p := h.pending[i]
		if p.eager() {
			p.due = min(p.due, p.rests)
		}
		if !p.closed && !p.release(h.now) {
			h.pending[held], next = p, min(next, p.due)
			held++
			continue
		}
		if p.pending = false; p.mob.present(h.now) {
			p.rests = h.now + p.member.home.crowding()/2
		}
		p.conn.Flush()
		if p.blocked = p.conn.Backlog() > 0; p.conn.Backlog() > 2*link.MaxBacklog {
			h.close(p, errStuck)
		}
	}
	clear(h.pending[held:])
	h.pending = h.pending[:held]
	return next
}

// eager reports whether the output is of use at once, whatever the time.
func (h *hold) eager() bool { return h.earliest == wire.Urgent || h.hint.Need == wire.Urgent }

func (p *port) release(now time.Duration) bool {
	if now >= p.due || p.conn.Backlog() >= largeBatch {
		return true
	}
	if p.eager() {
		return false // it rests
	}
	need := p.hint.Need
	if p.hint.NextEvent {
		need = min(need, p.earliest)
	}
	if p.served || !p.member.home.currentBounds().Release(p.member.bound, need) {
		return false
	}
	p.served = !p.hint.NextEvent && !p.repeated
	return true
}
