// Package socket lets one goroutine drive many framed connections without ever blocking on one.
//
// Go's own network poller hands every arrival from thread to thread, which costs more than a time step.
// On Linux a socket, plain or under TLS, is therefore taken away from it and read directly, and so is a Pipe. Any other
// net.Conn works too, through a pair of goroutines.
package socket

import (
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/alsp/alsp/internal/path/spin"
)

// endpoint is a byte stream that returns 0, nil where it would block.
type endpoint interface {
	read([]byte) (int, error)
	// write has the Poller report the connection when there is room again after a short write.
	write([]byte) (int, error)
	mute(bool)
	close()
}

// Poller reports which connections need attention. One goroutine at a time may wait, beside any other call but Close.
type Poller struct {
	system  *system
	spinner *spin.Spinner
	ready   []*Conn
	woken   atomic.Bool

	// Until the system has adopted a socket, all news comes from goroutines. Polling, or sleeping in a system call,
	// would only keep those from running, so the waiter sleeps on the bell. It alone sets inSystem.
	adopted, inSystem atomic.Bool
	bell              chan struct{}
	timer             *time.Timer

	mu      sync.Mutex
	flagged []*Conn
	closed  bool
}

// NewPoller returns a Poller with no connections.
func NewPoller() (*Poller, error) {
	s, err := newSystem()
	if err != nil {
		return nil, err
	}
	return &Poller{system: s, bell: make(chan struct{}, 1), timer: time.NewTimer(0)}, nil
}

// Add takes a connection over.
func (p *Poller) Add(raw net.Conn) *Conn {
	c := &Conn{}
	flag := func() { p.Report(c) }
	if pipe, ok := raw.(*Pipe); ok {
		c.endpoint = pipe
		pipe.Watch(flag)
		return c
	}
	if c.endpoint = p.system.adopt(raw, c); c.endpoint == nil {
		c.endpoint = p.system.seal(raw, c, flag)
	}
	if c.endpoint == nil {
		c.endpoint = startPump(raw, flag)
	} else if !p.adopted.Swap(true) {
		p.Wake()
	}
	return c
}

// Report has the current or the next wait return a connection.
func (p *Poller) Report(c *Conn) {
	p.mu.Lock()
	if !c.flagged {
		c.flagged, p.flagged = true, append(p.flagged, c)
	}
	p.mu.Unlock()
	p.Wake()
}

// Wait polls for a moment and then behaves like Sleep.
func (p *Poller) Wait(limit time.Duration) []*Conn {
	if !p.adopted.Load() {
		return p.Sleep(limit)
	}
	if p.spinner == nil {
		p.spinner = spin.New(false)
	}
	p.spinner.Wait(limit, func() bool { return p.look(0, false) }, func(limit time.Duration, nap bool) bool { return p.look(limit, !nap) })
	return p.ready
}

// Next is Wait for a caller that has just served its connections. With many of them, more is likely to have come
// meanwhile. With few, the answer comes from a process that needs the core first.
func (p *Poller) Next(limit time.Duration) []*Conn {
	if limit <= 0 || !p.system.hasFew() {
		if p.look(0, false) || limit <= 0 {
			return p.ready
		}
	}
	return p.Wait(limit)
}

// Sleep returns the connections that can be read or written, or none after a Wake or the limit.
// The slice is valid until the next call.
func (p *Poller) Sleep(limit time.Duration) []*Conn {
	p.look(limit, false)
	return p.ready
}

// look takes long to mean that nothing is likely to come soon.
func (p *Poller) look(limit time.Duration, long bool) bool {
	var woken bool
	clear(p.ready) // or it would keep closed connections, with their buffers
	switch p.ready = p.ready[:0]; {
	case p.inSystem.Load():
		p.ready, woken = p.system.wait(p.ready, limit, long, p.woken.Load())
	case p.adopted.Load():
		p.inSystem.Store(true)
		p.ready, _ = p.system.wait(p.ready, 0, false, false)
		woken = true // a Wake may have rung only the bell
	default:
		woken = p.awaitBell(limit)
	}
	if woken {
		p.woken.Store(false)
		p.mu.Lock()
		for _, c := range p.flagged {
			c.flagged, p.ready = false, append(p.ready, c)
		}
		clear(p.flagged)
		p.flagged = p.flagged[:0]
		p.mu.Unlock()
	}
	return woken || len(p.ready) > 0
}

func (p *Poller) awaitBell(limit time.Duration) bool {
	if limit > 0 && !p.woken.Load() {
		p.timer.Reset(limit)
		defer p.timer.Stop()
		for !p.woken.Load() { // the bell may hold a ring that has been answered
			select {
			case <-p.bell:
			case <-p.timer.C:
				return p.woken.Load()
			}
		}
	}
	return p.woken.Load()
}

// Wake ends the current or the next wait. It is safe at any time.
func (p *Poller) Wake() {
	if p.woken.Swap(true) {
		return
	}
	if !p.inSystem.Load() {
		select {
		case p.bell <- struct{}{}:
		default:
		}
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.system.wake()
	}
}

// Close frees the Poller. Its connections must be closed first.
func (p *Poller) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.system.close()
	if p.spinner != nil {
		p.spinner.Close()
	}
}
