package fedpro

import (
	"fmt"
	"net"
	"sync"
	"time"
)

// role is what differs between the two ends. Its methods run with the endpoint locked.
type role interface {
	// receive takes a frame that is valid during the call. An error ends the session.
	receive(frame) error
	// sated reports that reading should pause until the inbox has been worked off.
	sated() bool
	// quiet is told that nothing was sent, or nothing received, for half the heartbeat interval.
	quiet()
	disconnected()
	// settled returns how much of what the other side has received we can forget.
	settled(received sequence) sequence
	// shared reports that whoever flushes has other sessions to serve.
	shared() bool
	// wait unlocks the endpoint until something may have changed.
	wait()
	// standBy is told that no caller has attended to the connection for a tick.
	standBy()
}

// endpoint is one end of a session, which outlives its connections.
type endpoint struct {
	options Options
	role    role
	id      uint64
	done    chan struct{}
	poller  *poller

	mu      sync.Mutex
	changed sync.Cond
	conn    *connection // nil between connections
	err     error       // why the session ended
	history history
	inbox   inbox

	received    sequence // the last HLA message
	receivedAny sequence

	due bool // some output should leave before a wait

	waiters int
	waits   uint64          // so far
	watched <-chan struct{} // of the context that interrupts reads
	unwatch func() bool

	standby  *time.Timer
	pause    time.Duration // what standby is set to, or 0
	attended bool          // a caller has waited, or a call has come, since the last tick

	watchdog         *time.Timer
	silent           time.Duration
	hasSent, hasRead bool // since the watchdog last looked
	window           *time.Timer
	windowEnds       time.Time
}

// start takes over after the messages numbered 0 have opened the session.
func (e *endpoint) start(role role, options Options, id uint64, p *poller) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.role, e.options, e.id, e.done = role, options, id, make(chan struct{})
	e.changed.L, e.unwatch = &e.mu, func() bool { return false }
	e.poller = p
	p.users.Add(1)
	e.history.forgotten, e.received = none, none
	e.standby, e.pause = time.AfterFunc(shortestTick, e.tick), shortestTick
	e.watchdog = time.AfterFunc(e.watchInterval(), e.watch)
}

// attach moves the session to a connection, and sends the greeting and whatever followed the message received.
func (e *endpoint) attach(conn net.Conn, greeting []byte, received sequence) {
	_ = conn.SetDeadline(time.Time{})
	if e.conn != nil {
		e.conn.giveUp()
	}
	if e.window != nil {
		e.window.Stop()
	}
	e.history.rewind(greeting, received)
	e.conn, e.window, e.silent = e.poller.add(conn, e.role), nil, 0
	e.flush()
	e.arm()
	e.changed.Broadcast()
}

// drop gives up a broken connection and opens the resume window.
func (e *endpoint) drop(cause error) {
	c := e.conn
	c.giveUp()
	e.conn = nil
	e.options.Logger.Info("HLA connection broken; its session may resume", "peer", c.peer, "within", e.options.ResumeWindow, "cause", cause)
	var window *time.Timer
	window = time.AfterFunc(e.options.ResumeWindow, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.window == window {
			e.end(fmt.Errorf("%w: not resumed within %v after: %w", ErrLost, e.options.ResumeWindow, cause))
		}
	})
	e.window, e.windowEnds = window, time.Now().Add(e.options.ResumeWindow)
	e.role.disconnected()
	e.changed.Broadcast()
}

// end ends the session for good. Output that is queued still gets a chance to leave.
func (e *endpoint) end(cause error) {
	if e.err != nil {
		return
	}
	e.err = cause
	if c := e.conn; c != nil {
		e.conn = nil
		e.poller.Mute(c.Conn, true)
		e.poller.users.Go(func() { e.finish(c) })
	} else {
		e.history.log = log{}
	}
	for _, timer := range []*time.Timer{e.standby, e.watchdog, e.window} {
		if timer != nil {
			timer.Stop()
		}
	}
	e.unwatch()
	e.poller.Wake()
	e.poller.users.Done()
	close(e.done)
	e.changed.Broadcast()
}

func (e *endpoint) watchInterval() time.Duration {
	return min(e.options.Heartbeat/2, e.options.Silence/4)
}

// watch notices silence. It counts intervals so that no message has to read the clock.
func (e *endpoint) watch() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.err != nil {
		return
	}
	e.watchdog.Reset(e.watchInterval())
	if e.silent += e.watchInterval(); e.hasRead || e.role.sated() {
		e.silent = 0
	}
	switch {
	case e.conn == nil:
	case e.silent >= e.options.Silence:
		e.drop(fmt.Errorf("nothing received for %v", e.options.Silence))
	case !e.hasSent || !e.hasRead:
		e.role.quiet()
	}
	e.hasSent, e.hasRead = false, false
}

// Done is closed when the session has ended for good.
func (e *endpoint) Done() <-chan struct{} { return e.done }

// Err returns why the session ended, or nil.
func (e *endpoint) Err() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.err
}

// Buffered reports whether another call, or on a client another callback, has already arrived.
func (e *endpoint) Buffered() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.inbox.size > 0
}
