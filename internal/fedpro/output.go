package fedpro

import (
	"fmt"
	"time"
)

// batchSize is the amount of output that is written without waiting for more.
const batchSize = 64 << 10

// send queues a message, whose number is then history.sent. Only an HLA message has a body.
func (e *endpoint) send(k kind, body alternative, words ...uint32) (err error) {
	if e.err != nil {
		return e.err
	}
	number := e.history.sent.next()
	f := header{k, e.id, number, e.received}.append(e.scratch[:0], words...)
	if k.isHLA() {
		if f, err = body.append(f); err != nil {
			return err
		}
		if len(f) > e.options.MaxFrame {
			return fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, len(f), e.options.MaxFrame)
		}
		frame(f).seal()
		e.history.held.Write(f)
	}
	if cap(f) <= keptBuffer {
		e.scratch = f
	}
	e.history.sent, e.hasSent, e.due = number, true, true
	if c := e.conn; c != nil {
		if c.out = append(c.out, f...); len(c.out) >= batchSize {
			e.flush()
		}
		e.arm()
	}
	e.limitBacklog()
	return e.err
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
	if e.conn == nil && e.history.held.Len() > limit || e.conn != nil && len(e.conn.out) > limit {
		e.end(fmt.Errorf("%w: over %d bytes wait to be sent", ErrTooSlow, limit))
	}
	// A peer that reads but never acknowledges loses only the chance to resume.
	for e.history.held.Len() > limit {
		e.history.forgetOldest()
	}
}

// Flush starts to write what is queued. It does not block.
func (e *endpoint) Flush() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.flush()
}

func (e *endpoint) flush() {
	c := e.conn
	if e.due = false; c == nil || c.draining || len(c.out) == 0 {
		return
	}
	if c.direct != nil {
		c.out = append(c.out[:0], c.out[c.direct.tryWrite(c.out):]...)
	}
	if len(c.out) > 0 {
		e.startDrain(c)
	}
}

func (e *endpoint) startDrain(c *connection) {
	if !c.draining {
		c.draining = true
		go e.drain(c)
	}
}

// drain does the writes that may block.
func (e *endpoint) drain(c *connection) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var chunk []byte
	for len(c.out) > 0 {
		chunk, c.out = c.out, chunk[:0]
		e.mu.Unlock()
		_, err := c.Write(chunk)
		e.mu.Lock()
		if err != nil {
			e.drop(c, err)
		}
	}
	if cap(chunk) <= keptBuffer {
		c.out = chunk[:0]
	} else {
		c.out = nil
	}
	if c.draining = false; c.closing {
		time.AfterFunc(c.linger, func() { _ = c.Close() })
	}
}
