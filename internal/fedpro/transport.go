package fedpro

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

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

// webConn is a WebSocket that sends each frame as one message.
type webConn struct {
	net.Conn
	unsent bytes.Buffer
}

func newWebConn(socket *websocket.Conn) *webConn {
	return &webConn{Conn: websocket.NetConn(context.Background(), socket, websocket.MessageBinary)}
}

func (w *webConn) Write(b []byte) (int, error) {
	w.unsent.Write(b)
	for w.unsent.Len() >= wordSize && w.unsent.Len() >= frameSize(w.unsent.Bytes()) {
		if _, err := w.Conn.Write(w.unsent.Next(frameSize(w.unsent.Bytes()))); err != nil {
			return 0, err
		}
	}
	return len(b), nil
}
