package socket

import (
	"encoding/binary"
	"fmt"

	"github.com/alsp/alsp/internal/wire"
)

const (
	// MaxFrame is the size of the largest frame that a connection accepts.
	MaxFrame = 256 << 10

	lengthSize = 4
	minInput   = 4 << 10
	maxInput   = MaxFrame + lengthSize
	keptOutput = 1 << 20
)

// Conn carries frames, each a 32-bit length and that many bytes. One goroutine at a time may use it.
type Conn struct {
	// Owner is for the user of the Poller.
	Owner any
	// Received and Sent count bytes.
	Received, Sent uint64
	// Queued counts frames.
	Queued uint64

	endpoint
	in       []byte
	parsed   int
	out      wire.Buffer
	written  int
	writeErr error
	closed   bool
	flagged  bool // guarded by the Poller's mutex
}

// Receive reads once and calls handle for each whole frame, which is valid during the call. Any error is final.
func (c *Conn) Receive(handle func(frame []byte) error) error {
	c.makeRoom()
	n, err := c.read(c.in[len(c.in):cap(c.in)])
	if err != nil && c.writeErr != nil {
		return c.writeErr // the system reports the cause only once
	}
	c.in, c.Received = c.in[:len(c.in)+n], c.Received+uint64(n)
	for err == nil && !c.closed && len(c.in)-c.parsed >= lengthSize {
		rest := c.in[c.parsed:]
		size := binary.LittleEndian.Uint32(rest)
		if size > MaxFrame {
			return fmt.Errorf("%w: a frame of %d bytes is over the limit of %d", wire.ErrMalformed, size, MaxFrame)
		}
		end := lengthSize + int(size)
		if len(rest) < end {
			break
		}
		c.parsed += end
		err = handle(rest[lengthSize:end])
	}
	return err
}

// makeRoom grows the input buffer whenever a read has filled it, so that quiet connections stay small.
func (c *Conn) makeRoom() {
	rest := c.in[c.parsed:]
	switch {
	case len(c.in) == cap(c.in) && cap(c.in) < maxInput:
		c.in = append(make([]byte, 0, min(max(4*cap(c.in), minInput), maxInput)), rest...)
	case c.parsed > 0:
		c.in = append(c.in[:0], rest...)
	}
	c.parsed = 0
}

// Queue adds one frame, made of the parts, to the output.
func (c *Conn) Queue(parts ...[]byte) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	c.Queued++
	c.out = binary.LittleEndian.AppendUint32(c.out, uint32(size))
	for _, part := range parts {
		c.out = append(c.out, part...)
	}
}

// Backlog returns the number of bytes that are queued.
func (c *Conn) Backlog() int { return len(c.out) - c.written }

// Flush writes what the connection takes without blocking; the Poller says when it takes more.
// A failure shows in Receive, after all that the other side had sent.
func (c *Conn) Flush() {
	if c.Backlog() == 0 || c.closed {
		return
	}
	n := c.Backlog()
	if c.writeErr == nil {
		n, c.writeErr = c.write(c.out[c.written:])
		c.Sent += uint64(n)
	}
	switch c.written += n; {
	case c.Backlog() == 0 && cap(c.out) > keptOutput && len(c.out) < minInput:
		c.out, c.written = nil, 0
	case c.written >= c.Backlog():
		c.out, c.written = append(c.out[:0], c.out[c.written:]...), 0
	}
}

// Close closes the connection and drops what is queued.
func (c *Conn) Close() {
	if !c.closed {
		c.closed = true
		c.close()
	}
}
