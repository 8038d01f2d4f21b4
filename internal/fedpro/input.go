package fedpro

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"time"
)

const (
	standbyDelay = 5 * time.Millisecond
	minInput     = 4 << 10
	fullInput    = 256 << 10
)

var longAgo = time.Unix(1, 0)

// A caller polls for a moment before it sleeps, as long as each living endpoint of the process could have a core.
var (
	living atomic.Int64
	cores  = int64(runtime.GOMAXPROCS(0))
)

// await returns when ready is true, reading the connection meanwhile unless another goroutine does.
func (e *endpoint) await(ctx context.Context, ready func() bool) error {
	if ready() {
		return nil
	}
	e.waiters++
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
		case e.readable():
			e.read(living.Load() <= cores)
		default:
			e.changed.Wait()
		}
	}
	return nil
}

// interrupt has all who wait look at their contexts.
func (e *endpoint) interrupt() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.conn != nil && e.conn.reading {
		_ = e.conn.SetReadDeadline(longAgo)
	}
	e.changed.Broadcast()
}

func (e *endpoint) readable() bool { return e.conn != nil && !e.conn.reading && !e.role.sated() }

// read unlocks the endpoint for one read, and handles the frames that it completes.
func (e *endpoint) read(poll bool) {
	c := e.conn
	c.reading = true
	e.mu.Unlock()
	err := c.fill(poll)
	e.mu.Lock()
	c.reading = false
	defer e.changed.Broadcast()
	if e.conn != c {
		return
	}
	e.arm()
	e.hasRead = e.hasRead || err == nil
	switch malformed := e.parse(c); {
	case malformed != nil:
		e.end(malformed)
	case err == nil || e.conn != c:
	case errors.Is(err, os.ErrDeadlineExceeded):
		_ = c.SetReadDeadline(time.Time{})
	default:
		e.drop(c, err)
	}
}

func (c *connection) fill(poll bool) (err error) {
	room, n := c.in[len(c.in):cap(c.in)], 0
	if len(room) == 0 {
		c.in = append(make([]byte, 0, max(2*cap(c.in), minInput)), c.in...)
		room = c.in[len(c.in):cap(c.in)]
	}
	if c.direct != nil {
		n, err = c.direct.read(room, poll)
	} else {
		n, err = c.Read(room)
	}
	c.in = c.in[:len(c.in)+n]
	return err
}

func (e *endpoint) parse(c *connection) error {
	rest := c.in
	for e.conn == c {
		f, err := cutFrame(rest, e.options.MaxFrame)
		if f != nil {
			err = e.accept(f)
		}
		if err != nil {
			return err
		}
		if f == nil {
			break
		}
		rest = rest[len(f):]
	}
	c.keep(rest)
	return nil
}

// keep moves a partial frame to the front of a buffer whose size follows the traffic.
func (c *connection) keep(rest []byte) {
	switch {
	case len(c.in) == cap(c.in) && cap(c.in) < fullInput:
		c.in = append(make([]byte, 0, 4*cap(c.in)), rest...)
	case len(rest) == 0 && cap(c.in) > keptBuffer:
		c.in = nil
	case len(rest) < len(c.in):
		c.in = append(c.in[:0], rest...)
	}
}

func (e *endpoint) accept(f frame) error {
	if f.session() != e.id {
		return fmt.Errorf("%w: it belongs to another session", ErrMalformed)
	}
	if !f.sequence().valid() {
		return fmt.Errorf("%w: type %d needs a sequence number", ErrMalformed, f.kind())
	}
	e.history.acknowledge(f.received())
	if e.receivedAny = f.sequence(); f.kind().isHLA() {
		e.received = f.sequence()
	}
	return e.role.receive(f)
}

// arm makes sure that a tick follows.
func (e *endpoint) arm() {
	if !e.ticking {
		e.ticking = true
		e.standby.Reset(standbyDelay)
	}
}

// tick does the writing and reading that callers have left undone. An idle session has no ticks.
func (e *endpoint) tick() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ticking = false
	e.flush()
	if e.attended && e.err == nil {
		e.attended = false
		e.arm()
		return
	}
	for !e.attended && e.readable() {
		e.read(false)
	}
}
