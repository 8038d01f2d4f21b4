package fedpro

import (
	"context"
	"fmt"
	"time"
)

const (
	// Each tick wakes a thread, so they grow rarer while the callers do the work.
	shortestTick = 4 * time.Millisecond
	longestTick  = 32 * time.Millisecond

	minInput  = 4 << 10
	fullInput = 256 << 10
)

// await returns when ready is true.
func (e *endpoint) await(ctx context.Context, ready func() bool) error {
	if ready() {
		return nil
	}
	e.waiters++
	e.waits++
	defer func() { e.waiters-- }()
	switch done := ctx.Done(); {
	case done == nil || done == e.watched:
	case e.waiters == 1 && e.err == nil: // most callers wait again and again with one context, so it stays watched
		e.unwatch()
		e.watched, e.unwatch = done, context.AfterFunc(ctx, e.interrupt)
	default:
		defer context.AfterFunc(ctx, e.interrupt)()
	}
	if e.due {
		e.flush()
	}
	for !ready() {
		e.attended = true
		switch {
		case e.err != nil:
			return e.err
		case ctx.Err() != nil:
			return ctx.Err()
		default:
			e.role.wait()
		}
	}
	return nil
}

// interrupt has all who wait look at their contexts.
func (e *endpoint) interrupt() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.poller.Wake()
	e.changed.Broadcast()
}

// serve writes what the connection had no room for, reads once, and reports whether anything came. It never blocks.
func (e *endpoint) serve() bool {
	c := e.conn
	if c != nil && c.full {
		e.flush()
	}
	if c == nil || c.muted {
		return false
	}
	e.inbox.vacate()
	n, err := c.fill()
	if n == 0 && err == nil {
		return false
	}
	e.arm()
	e.hasRead = e.hasRead || n > 0
	switch malformed := e.parse(c); {
	case malformed != nil:
		e.end(malformed)
	case err != nil && e.conn == c:
		e.drop(err)
	}
	if e.regulateInput(); e.waiters > 0 {
		e.changed.Broadcast()
	}
	return true
}

// regulateInput leaves input to TCP while the inbox is full.
func (e *endpoint) regulateInput() {
	if c := e.conn; c != nil && c.muted != e.role.sated() {
		c.muted = !c.muted
		e.poller.Mute(c.Conn, c.muted)
	}
}

func (c *connection) fill() (int, error) {
	c.makeRoom()
	n, err := c.Read(c.in[len(c.in):cap(c.in)])
	c.in = c.in[:len(c.in)+n]
	return n, err
}

func (e *endpoint) parse(c *connection) error {
	for e.conn == c {
		f, err := cutFrame(c.in[c.parsed:], e.options.MaxFrame)
		if f != nil {
			c.parsed += len(f)
			err = e.accept(f)
		}
		if f == nil || err != nil {
			return err
		}
	}
	return nil
}

// makeRoom moves a partial frame to the front of a buffer whose size follows the traffic.
func (c *connection) makeRoom() {
	switch rest := c.in[c.parsed:]; {
	case len(c.in) == cap(c.in) && (cap(c.in) < fullInput || c.parsed == 0):
		c.in = append(make([]byte, 0, max(2*cap(c.in), minInput)), rest...)
	case len(rest) == 0 && cap(c.in) > keptBuffer:
		c.in = make([]byte, 0, fullInput)
	case c.parsed > 0:
		c.in = append(c.in[:0], rest...)
	}
	c.parsed = 0
}

func (e *endpoint) accept(f frame) error {
	if f.session() != e.id {
		return fmt.Errorf("%w: it belongs to another session", ErrMalformed)
	}
	if !f.sequence().valid() {
		return fmt.Errorf("%w: type %d needs a sequence number", ErrMalformed, f.kind())
	}
	e.history.acknowledge(e.role.settled(f.received()))
	if e.receivedAny = f.sequence(); f.kind().isHLA() {
		e.received = f.sequence()
	}
	return e.role.receive(f)
}

// arm makes sure that a tick follows.
func (e *endpoint) arm() {
	if e.pause == 0 {
		e.pause = shortestTick
		e.standby.Reset(e.pause)
	}
}

// tick does the writing and reading that callers have left undone. An idle session has no ticks.
func (e *endpoint) tick() {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.err != nil:
		return
	case !e.attended:
		e.pause = 0
		e.flush()
		e.role.standBy()
		return
	case e.due:
		e.flush()
		e.pause = shortestTick
	default:
		e.pause = min(2*e.pause, longestTick)
	}
	e.attended = false
	e.standby.Reset(e.pause)
}
