package fedpro

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coder/websocket"
)

var defaultPorts = map[string]string{"tcp": "15164", "tls": "15165", "ws": "80", "wss": "443"}

// Address says where and how a server listens.
type Address struct {
	// Scheme is tcp, tls, ws or wss.
	Scheme     string
	Host, Port string
}

// ParseAddress reads [SCHEME://]HOST[:PORT]. The scheme defaults to tcp, and the port to the scheme's standard one.
func ParseAddress(text string) (Address, error) {
	full := text
	if !strings.Contains(text, "://") {
		full = "tcp://" + text
	}
	u, err := url.Parse(full)
	if err != nil || defaultPorts[u.Scheme] == "" || u.Host == "" || u.User != nil || len(u.Path) > 1 || u.RawQuery != "" {
		return Address{}, fmt.Errorf("HLA address %q: want HOST:PORT, after tcp://, tls://, ws:// or wss://", text)
	}
	return Address{u.Scheme, u.Hostname(), cmp.Or(u.Port(), defaultPorts[u.Scheme])}, nil
}

func (a Address) String() string { return a.Scheme + "://" + a.HostPort() }

// HostPort returns the address without its scheme.
func (a Address) HostPort() string { return net.JoinHostPort(a.Host, a.Port) }

// Encrypted reports whether the scheme uses TLS.
func (a Address) Encrypted() bool { return a.Scheme == "tls" || a.Scheme == "wss" }

func (a Address) webSocket() bool { return a.Scheme == "ws" || a.Scheme == "wss" }

func (a Address) dial(ctx context.Context, config *tls.Config) (net.Conn, error) {
	switch a.Scheme {
	case "tcp":
		return new(net.Dialer).DialContext(ctx, "tcp", a.HostPort())
	case "tls":
		return (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", a.HostPort())
	}
	client := &http.Client{
		Transport:     &http.Transport{TLSClientConfig: config, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	socket, _, err := websocket.Dial(ctx, a.String()+"/", &websocket.DialOptions{HTTPClient: client})
	if err != nil {
		return nil, err
	}
	return newWebConn(socket), nil
}

// webConn is a WebSocket that sends each frame as one message. A WebSocket closes when a read passes its deadline,
// so reads go through a pipe, which does not.
type webConn struct {
	net.Conn
	pipe net.Conn
}

func newWebConn(socket *websocket.Conn) *webConn {
	conn := websocket.NetConn(context.Background(), socket, websocket.MessageBinary)
	ours, theirs := net.Pipe()
	go func() {
		_, _ = io.Copy(theirs, conn)
		_ = theirs.Close()
	}()
	return &webConn{conn, ours}
}

func (w *webConn) Read(b []byte) (int, error) { return w.pipe.Read(b) }

// Write takes whole frames only.
func (w *webConn) Write(b []byte) (written int, err error) {
	for n := 0; written < len(b) && err == nil; written += n {
		n, err = w.Conn.Write(firstFrame(b[written:]))
	}
	return written, err
}

func (w *webConn) SetReadDeadline(t time.Time) error { return w.pipe.SetReadDeadline(t) }

func (w *webConn) SetDeadline(t time.Time) error {
	return cmp.Or(w.SetWriteDeadline(t), w.SetReadDeadline(t))
}

func (w *webConn) Close() error {
	_ = w.pipe.Close()
	return w.Conn.Close()
}
