package link

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/alsp/alsp/internal/path/keys"
)

const (
	// patience is how long Connect keeps trying, for an ABE that is started at the same moment.
	patience = 3 * time.Second
	// redialTimeout keeps a silent alternative from using up the grace time.
	redialTimeout = time.Second
	firstPause    = 5 * time.Millisecond
	longestPause  = 200 * time.Millisecond
)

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
func NewDialer(urls []string, s keys.Security) (*Dialer, error) {
	d := &Dialer{}
	for _, text := range urls {
		u, err := url.Parse(strings.TrimSpace(text))
		if err == nil && strings.HasPrefix(u.Scheme, "hla") {
			return nil, fmt.Errorf("%q is an RTI, which only federates can join: give the address that alsp hla has as --connect", Redact(text))
		}
		if err != nil || u.Scheme != "tcp" && u.Scheme != "tls" || u.User != nil || u.Hostname() == "" || u.Port() == "" || strings.Trim(u.Path, "/") != "" {
			return nil, fmt.Errorf("%q is not an address of an ABE: write tcp://HOST:PORT or tls://HOST:PORT, or mailbox: on its own", Redact(text))
		}
		dial, err := s.Dialer(u.Scheme, u.Host)
		if err != nil {
			return nil, err
		}
		d.Endpoints = append(d.Endpoints, Endpoint{URL: u.String(), Dial: dial})
	}
	return d, nil
}

// Redact lists URLs without their credentials, even if they cannot be parsed. Every URL that is shown goes through it.
func Redact(urls ...string) string {
	var shown []string
	for _, url := range urls {
		shown = append(shown, redact(url))
	}
	return strings.Join(shown, ",")
}

func redact(url string) string {
	at := strings.LastIndex(url, "@")
	if at < 0 {
		return url
	}
	scheme, _, found := strings.Cut(url[:at], "://")
	if !found {
		return "***" + url[at:]
	}
	return scheme + "://***" + url[at:]
}

// URL returns the alternative that last worked.
func (d *Dialer) URL() string { return d.Endpoints[d.current].URL }

// Avoid has the next round try this alternative last.
func (d *Dialer) Avoid(url string) {
	d.current = (slices.IndexFunc(d.Endpoints, func(e Endpoint) bool { return e.URL == url }) + 1) % len(d.Endpoints)
}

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
		final = final && errors.Is(err, keys.ErrMismatch)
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
func (d *Dialer) Connect(ctx context.Context) (conn net.Conn, err error) {
	if len(d.Endpoints) > 1 { // a quick round first, in case one is stopped
		if conn, _, err = d.Try(ctx, redialTimeout); err == nil {
			return conn, nil
		}
	}
	err = Persist(ctx, func() (final bool, err error) {
		conn, final, err = d.Try(ctx, keys.HandshakeTimeout)
		return final, err
	})
	return conn, err
}

// Persist repeats an attempt at a first connection for a few seconds, unless its failure is final.
func Persist(ctx context.Context, try func() (final bool, err error)) error {
	deadline := time.Now().Add(patience)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		final, err := try()
		if err == nil || final || time.Now().After(deadline) {
			return err
		}
		if !Pause(ctx, pause) {
			return errors.Join(ctx.Err(), err)
		}
	}
}

// Redial keeps trying, and reports each failed round. It returns nil only when ctx has ended.
func (d *Dialer) Redial(ctx context.Context, failed func(error)) net.Conn {
	for pause := firstPause; Pause(ctx, pause); pause = min(2*pause, longestPause) {
		timeout := redialTimeout
		if len(d.Endpoints) == 1 {
			timeout = keys.HandshakeTimeout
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
