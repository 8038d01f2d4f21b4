package socket

import (
	"bytes"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

const pipeBuffer = 256 << 10

// Pipe is one end of a connection within the process. Unlike a net.Pipe it has a buffer and can be polled,
// so no goroutine need stand at either end.
type Pipe struct {
	changed *sync.Cond // shared by the two ends, with its lock
	other   *Pipe

	in       bytes.Buffer
	closed   bool
	full     bool // a write was cut short
	deadline time.Time
	notify   func()
}

// NewPipe returns the two ends of a connection.
func NewPipe() (near, far *Pipe) {
	near = &Pipe{changed: sync.NewCond(new(sync.Mutex)), notify: func() {}}
	near.other = &Pipe{changed: near.changed, other: near, notify: near.notify}
	return near, near.other
}

// Watch has notify called now, and whenever Poll has something more to say or there is room again after a short write.
// It must neither block nor use the Pipe.
func (p *Pipe) Watch(notify func()) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	p.notify = notify
	notify()
}

func (p *Pipe) wake() {
	p.changed.Broadcast()
	p.notify()
}

// Poll is a Read that returns 0, nil where it would block.
func (p *Pipe) Poll(b []byte) (int, error) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	return p.take(b)
}

func (p *Pipe) take(b []byte) (int, error) {
	switch {
	case p.closed:
		return 0, io.ErrClosedPipe
	case p.in.Len() == 0 && p.other.closed:
		return 0, io.EOF
	}
	n, _ := p.in.Read(b)
	if p.in.Len() > 0 || p.other.closed {
		p.notify()
	}
	if p.other.full {
		p.other.full = false
		p.other.wake()
	}
	return n, nil
}

func (p *Pipe) give(b []byte) (int, error) {
	if p.closed || p.other.closed {
		return 0, io.ErrClosedPipe
	}
	n, _ := p.other.in.Write(b[:min(len(b), pipeBuffer-p.other.in.Len())])
	if p.full = n < len(b); n > 0 {
		p.other.wake()
	}
	return n, nil
}

// await sleeps until something changes, unless the deadline has passed.
func (p *Pipe) await() error {
	if !p.deadline.IsZero() {
		left := time.Until(p.deadline)
		if left <= 0 {
			return os.ErrDeadlineExceeded
		}
		defer time.AfterFunc(left, func() {
			p.changed.L.Lock()
			defer p.changed.L.Unlock()
			p.changed.Broadcast()
		}).Stop()
	}
	p.changed.Wait()
	return nil
}

func (p *Pipe) Read(b []byte) (n int, err error) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	for err == nil {
		if n, err = p.take(b); n > 0 || err != nil || len(b) == 0 {
			break
		}
		err = p.await()
	}
	return n, err
}

func (p *Pipe) Write(b []byte) (written int, err error) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	for n := 0; err == nil; err = p.await() {
		n, err = p.give(b[written:])
		if written += n; written == len(b) || err != nil {
			break
		}
	}
	return written, err
}

// Close lets the other end read what was written before.
func (p *Pipe) Close() error {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	if !p.closed {
		p.closed = true
		p.wake()
		p.other.wake()
	}
	return nil
}

// SetDeadline implements net.Conn. Reads and writes share one deadline.
func (p *Pipe) SetDeadline(t time.Time) error {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	p.deadline = t
	p.changed.Broadcast()
	return nil
}

// SetReadDeadline is SetDeadline.
func (p *Pipe) SetReadDeadline(t time.Time) error { return p.SetDeadline(t) }

// SetWriteDeadline is SetDeadline.
func (p *Pipe) SetWriteDeadline(t time.Time) error { return p.SetDeadline(t) }

// LocalAddr implements net.Conn.
func (*Pipe) LocalAddr() net.Addr { return &net.UnixAddr{Net: "pipe", Name: "pipe"} }

// RemoteAddr implements net.Conn.
func (p *Pipe) RemoteAddr() net.Addr { return p.LocalAddr() }

func (p *Pipe) read(b []byte) (int, error) { return p.Poll(b) }

func (p *Pipe) write(b []byte) (int, error) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	return p.give(b)
}

// mute has nothing to do, since a Pipe reports each arrival once.
func (*Pipe) mute(bool) {}

func (p *Pipe) close() { _ = p.Close() }
