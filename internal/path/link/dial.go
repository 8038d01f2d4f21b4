package link

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"
)

const (
	// patience is how long Connect keeps trying, for an ABE that is started at the same moment.
	patience = 3 * time.Second
	// redialTimeout keeps a silent alternative from using up the grace time.
	redialTimeout = time.Second
	firstPause    = 5 * time.Millisecond
	longestPause  = 200 * time.Millisecond
)

// keepAlive finds connections whose other computer has vanished. The kernel answers for a process that is only stopped.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 2 * time.Second, Count: 3}

// Security says how connections are protected.
type Security struct {
	Key string
	// Insecure allows plain text beyond this computer.
	Insecure bool
}

// allow checks an address that is about to be dialled or bound.
func (s Security) allow(_, address string, _ syscall.RawConn) error {
	if s.Key != "" {
		return fmt.Errorf("%w: a key was given, but tcp:// does not use one", ErrMismatch)
	}
	if at, err := netip.ParseAddrPort(address); s.Insecure || err == nil && at.Addr().IsLoopback() {
		return nil
	}
	return fmt.Errorf("%w: plain text on an address other than loopback needs --insecure", ErrMismatch)
}

// Listen listens on HOST:PORT, and returns the URL to connect to.
func Listen(address string, s Security) (net.Listener, string, error) {
	config := net.ListenConfig{Control: s.allow, KeepAliveConfig: keepAlive}
	listener, err := config.Listen(context.Background(), "tcp", strings.TrimPrefix(address, "tcp://"))
	if err != nil {
		return nil, "", err
	}
	return listener, "tcp://" + listener.Addr().String(), nil
}

// Endpoint is one way to reach an ABE.
type Endpoint struct {
	URL  string
	Dial func(context.Context) (net.Conn, error)
}

// Dialer tries alternatives in turn, beginning with the one that last worked. One goroutine at a time may use it.
type Dialer struct {
	Endpoints []Endpoint
	current   int
}

// NewDialer checks a list of alternative URLs.
func NewDialer(urls []string, s Security) (*Dialer, error) {
	d := &Dialer{}
	for _, text := range urls {
		u, err := url.Parse(strings.TrimSpace(text))
		if err != nil || u.Scheme != "tcp" || u.Hostname() == "" || u.Port() == "" || strings.Trim(u.Path, "/") != "" {
			return nil, fmt.Errorf("%q is not an address of an ABE: write tcp://HOST:PORT, or mailbox: on its own", text)
		}
		dialer := net.Dialer{Control: s.allow, KeepAliveConfig: keepAlive}
		dial := func(ctx context.Context) (net.Conn, error) { return dialer.DialContext(ctx, "tcp", u.Host) }
		d.Endpoints = append(d.Endpoints, Endpoint{URL: u.String(), Dial: dial})
	}
	return d, nil
}

// URL returns the alternative that last worked.
func (d *Dialer) URL() string { return d.Endpoints[d.current].URL }

// String lists the alternatives.
func (d *Dialer) String() string {
	var urls []string
	for _, e := range d.Endpoints {
		urls = append(urls, e.URL)
	}
	return strings.Join(urls, " or ")
}

// Try gives each alternative one chance. final says that none is worth another.
func (d *Dialer) Try(ctx context.Context, timeout time.Duration) (conn net.Conn, final bool, err error) {
	var failures []error
	final = true
	for range d.Endpoints {
		if conn, err = d.Endpoints[d.current].open(ctx, timeout); err == nil {
			return conn, false, nil
		}
		failures = append(failures, fmt.Errorf("no ABE answers at %s: %w", d.URL(), err))
		final = final && errors.Is(err, ErrMismatch)
		d.current = (d.current + 1) % len(d.Endpoints)
	}
	return nil, final, errors.Join(failures...)
}

func (e Endpoint) open(ctx context.Context, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := e.Dial(ctx)
	if err != nil {
		return nil, err
	}
	if err := Greet(ctx, conn); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// Connect makes a first connection, or soon says why it cannot.
func (d *Dialer) Connect(ctx context.Context) (net.Conn, error) {
	deadline := time.Now().Add(patience)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		conn, final, err := d.Try(ctx, HandshakeTimeout)
		if err == nil || final || time.Now().After(deadline) {
			return conn, err
		}
		if !Pause(ctx, pause) {
			return nil, errors.Join(ctx.Err(), err)
		}
	}
}

// Redial keeps trying, and reports each failed round. It returns nil only when ctx has ended.
func (d *Dialer) Redial(ctx context.Context, failed func(error)) net.Conn {
	for pause := firstPause; Pause(ctx, pause); pause = min(2*pause, longestPause) {
		timeout := redialTimeout
		if len(d.Endpoints) == 1 {
			timeout = HandshakeTimeout
		}
		conn, _, err := d.Try(ctx, timeout)
		if err == nil {
			return conn
		}
		failed(err)
	}
	return nil
}

// Pause sleeps for between half and all of d, so that rivals fall out of step, and reports whether ctx is still live.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d/2 + rand.N(d/2)):
		return true
	}
}
