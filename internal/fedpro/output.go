package fedpro

import (
	"fmt"
	"time"
)

// bulk is output that takes longer to write than to hand to another goroutine.
const bulk = 48 << 10

// mostOverhead is what a frame has beside its protobuf message: the header, the words, a tag and a length.
const mostOverhead = headerSize + 2*wordSize + 16

// send queues a message, whose number is then history.sent. Only an HLA message has a body.
func (e *endpoint) send(k kind, body alternative, words ...uint32) (err error) {
	if e.err != nil {
		return e.err
	}
	size, number := body.size(), e.history.sent.next()
	if err := e.checkSize(size); err != nil {
		return err
	}
	if !e.history.fits(size+mostOverhead) && e.history.unwritten > chunkSize/2 {
		e.flush()
	}
	f := header{k, e.id, number, e.received}.append(e.history.room(size+mostOverhead), words...)
	if k.isHLA() {
		if f, err = body.append(f, size); err != nil {
			return err
		}
		frame(f).seal()
	}
	e.history.commit(f)
	e.history.sent, e.hasSent, e.due = number, true, true
	if e.arm(); e.history.held > e.options.MaxBacklog {
		e.limitBacklog()
	}
	return e.err
}

func (e *endpoint) checkSize(size int) error {
	if size+mostOverhead > e.options.MaxFrame {
		return fmt.Errorf("%w: about %d bytes, and the limit is %d", ErrTooLarge, size+mostOverhead, e.options.MaxFrame)
	}
	return nil
}

// sendSoon is send for a message that nobody waits for. It leaves with the next one that is due, or at a tick.
func (e *endpoint) sendSoon(k kind, body alternative, words ...uint32) error {
	due := e.due
	err := e.send(k, body, words...)
	e.due = e.due && due
	return err
}

func (e *endpoint) limitBacklog() {
	limit := e.options.MaxBacklog
	if e.conn == nil || e.history.unwritten > limit {
		e.end(fmt.Errorf("%w: over %d bytes wait to be sent", ErrTooSlow, limit))
	}
	// A peer that reads but never acknowledges loses only the chance to resume.
	for e.history.held > limit {
		if !e.history.forgetOldest() {
			return
		}
	}
}

// Flush starts to write what is queued. It does not block.
func (e *endpoint) Flush() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.flush()
}

func (e *endpoint) flush() {
	switch c := e.conn; {
	case c == nil:
	case c.draining:
		c.full = false // if room has come, the drain must not miss it
	case e.history.unwritten >= bulk && e.role.shared():
		c.draining = true
		e.poller.users.Go(func() { e.drain(c) })
	default:
		e.write(c)
	}
	e.due = false
}

func (e *endpoint) write(c *connection) {
	for c.full = false; !c.full && e.history.unwritten > 0; {
		rest := e.history.next()
		n := c.Offer(rest)
		e.history.taken(n)
		c.full = n < len(rest)
	}
}

// drain is write on another core, so that a server can go on to the next federate.
func (e *endpoint) drain(c *connection) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for c.full = false; !c.full && !c.replaced && e.history.unwritten > 0; {
		rest := e.history.next()
		c.full = true
		e.mu.Unlock()
		n := c.Offer(rest)
		e.mu.Lock()
		if c.full = c.full && n < len(rest); !c.replaced {
			e.history.taken(n)
		}
	}
	if c.draining = false; c.replaced {
		c.Close()
	}
}

// finish closes the connection of a session that has ended, once the rest is written or the time is up.
func (e *endpoint) finish(c *connection) {
	e.mu.Lock()
	defer e.mu.Unlock()
	pause := func(d time.Duration) {
		e.mu.Unlock()
		defer e.mu.Lock()
		time.Sleep(d)
	}
	for began := time.Now(); ; pause(shortestTick) {
		if c.draining {
			continue
		}
		if e.write(c); !c.full || time.Since(began) > e.options.Handshake {
			break
		}
	}
	e.history.log = log{}
	pause(c.linger)
	c.Close()
}
