package fedpro

import (
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/alsp/alsp/internal/path/spin"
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
}

// endpoint is one end of a session, which outlives its connections.
type endpoint struct {
	options Options
	role    role
	id      uint64
	done    chan struct{}

	mu      sync.Mutex
	changed sync.Cond
	conn    *connection // nil between connections
	err     error       // why the session ended
	history history
	inbox   frames // calls or callbacks, not yet decoded
	scratch []byte

	received    sequence // the last HLA message
	receivedAny sequence

	due bool // some output should leave before a wait

	waiters int
	watched <-chan struct{} // of the context that interrupts reads
	unwatch func() bool

	standby  *time.Timer
	ticking  bool // standby is set
	attended bool // a caller has waited since the last tick

	watchdog         *time.Timer
	silent           time.Duration
	hasSent, hasRead bool // since the watchdog last looked
	window           *time.Timer
}

// start takes over after the messages numbered 0 have opened the session.
func (e *endpoint) start(role role, options Options, id uint64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.role, e.options, e.id, e.done = role, options, id, make(chan struct{})
	e.changed.L, e.unwatch = &e.mu, func() bool { return false }
	living.Add(1)
	e.history.forgotten, e.received = none, none
	e.standby, e.ticking = time.AfterFunc(standbyDelay, e.tick), true
	e.watchdog = time.AfterFunc(e.watchInterval(), e.watch)
}

// attach moves the session to a connection, and sends the greeting and whatever followed the message received.
func (e *endpoint) attach(conn net.Conn, greeting []byte, received sequence) {
	_ = conn.SetDeadline(time.Time{})
	c := newConnection(conn)
	if e.conn != nil {
		e.conn.abort()
	}
	if e.window != nil {
		e.window.Stop()
	}
	e.history.acknowledge(received)
	c.out = append(greeting, e.history.held.Bytes()...)
	e.conn, e.window, e.silent = c, nil, 0
	e.flush()
	e.arm()
	e.changed.Broadcast()
}

// drop gives up a broken connection and opens the resume window.
func (e *endpoint) drop(c *connection, cause error) {
	c.abort()
	if e.conn != c {
		return
	}
	e.conn = nil
	e.options.Logger.Info("HLA connection broken; its session may resume", "peer", c.RemoteAddr(), "within", e.options.ResumeWindow, "cause", cause)
	var window *time.Timer
	window = time.AfterFunc(e.options.ResumeWindow, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.window == window {
			e.end(fmt.Errorf("%w: not resumed within %v after: %w", ErrLost, e.options.ResumeWindow, cause))
		}
	})
	e.window = window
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
		e.conn, c.closing = nil, true
		_ = c.SetReadDeadline(longAgo)
		_ = c.SetWriteDeadline(time.Now().Add(e.options.Handshake))
		e.startDrain(c)
	}
	for _, timer := range []*time.Timer{e.standby, e.watchdog, e.window} {
		if timer != nil {
			timer.Stop()
		}
	}
	e.history.held = frames{}
	e.unwatch()
	living.Add(-1)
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
		e.drop(e.conn, fmt.Errorf("nothing received for %v", e.options.Silence))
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
	return e.inbox.Len() > 0
}

// connection is the state that dies with one network connection.
type connection struct {
	net.Conn
	direct  *direct // nil unless this is a plain socket
	release func()

	reading bool
	in      []byte // the reader's alone

	out      []byte
	draining bool
	closing  bool
	linger   time.Duration // between the last write and closing
}

func newConnection(conn net.Conn) *connection {
	spinner := spin.New(false)
	return &connection{Conn: conn, direct: newDirect(conn, spinner), release: sync.OnceFunc(spinner.Close)}
}

func (c *connection) Close() error {
	c.release()
	return c.Conn.Close()
}

// abort does not wait, as closing TLS or a WebSocket may.
func (c *connection) abort() {
	c.out = nil
	_ = c.SetDeadline(longAgo)
	go c.Close()
}
