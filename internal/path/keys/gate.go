package keys

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/alsp/alsp/internal/path/socket"
)

// NeedsTLS is what a listener with a key answers to plain text.
const NeedsTLS = "TLS needed: connect to tls:// with the key\n"

// gate is a listener that makes its handshakes side by side, so that a silent caller delays nobody.
type gate struct {
	net.Listener
	config *tls.Config
	log    *slog.Logger
	passed chan net.Conn
	failed chan error
	ctx    context.Context
	cancel context.CancelFunc
}

func newGate(listener net.Listener, config *tls.Config, log *slog.Logger) *gate {
	g := &gate{Listener: listener, config: config, log: log, passed: make(chan net.Conn), failed: make(chan error)}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	go g.run()
	return g
}

func (g *gate) run() {
	for g.ctx.Err() == nil {
		raw, err := g.Listener.Accept()
		if err == nil {
			go g.check(raw)
			continue
		}
		select {
		case g.failed <- err:
		case <-g.ctx.Done():
		}
	}
}

func (g *gate) check(raw net.Conn) {
	conn := tls.Server(socket.Underlay(raw), g.config)
	err := handshake(g.ctx, conn)
	if err == nil {
		select {
		case g.passed <- conn:
			return
		case <-g.ctx.Done():
		}
	}
	defer raw.Close()
	if g.ctx.Err() != nil {
		return
	}
	g.log.Warn("turned a connection away", "from", raw.RemoteAddr(), "cause", Explain(err))
	_ = raw.SetDeadline(time.Now().Add(time.Second))
	if errors.As(err, new(tls.RecordHeaderError)) {
		_, _ = io.WriteString(raw, NeedsTLS)
	}
	_, _ = io.CopyN(io.Discard, raw, 64<<10) // closing with unread input would reset the connection before the reason arrives
}

func (g *gate) Accept() (net.Conn, error) {
	select {
	case conn := <-g.passed:
		return conn, nil
	case err := <-g.failed:
		return nil, err
	case <-g.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (g *gate) Close() error {
	g.cancel()
	return g.Listener.Close()
}
