// Package abe is the relay, the ALSP Broadcast Emulator.
//
// An ABE copies packets to the destinations that their senders name. It knows no model and no time, and holds
// nothing that it cannot learn again from its connections, so it may be killed at any moment. ABEs link as a tree.
//
// One goroutine owns all the state and drives all the connections. Others only accept, dial and greet.
package abe

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/path/local"
	"github.com/alsp/alsp/internal/path/socket"
)

// DefaultGrace is how long a member whose connection has closed may take to return.
const DefaultGrace = 2 * time.Second

// Options configure a Server.
type Options struct {
	// Listen is HOST:PORT, or empty for no TCP port.
	Listen string
	// Peers has an entry for each link to make: the URL of an ABE, or alternatives with commas between them,
	// or nats:// URLs likewise, or mailbox: to bridge this computer's mailbox.
	Peers []string
	// Host is a local place to serve. The Server closes it.
	Host *local.Host
	// Key is the file that tls:// needs. With it, Listen takes TLS unless it begins with tcp://.
	Key string
	// Insecure allows plain text beyond this computer.
	Insecure bool
	// Grace defaults to DefaultGrace.
	Grace time.Duration
	// Restarted says that members of an earlier ABE may be about to return, so newcomers must wait a moment for them.
	Restarted bool
	Logger    *slog.Logger

	own bool
}

// Server is a running ABE.
type Server struct {
	url    string
	log    *slog.Logger
	poller *socket.Poller
	hub    *hub
	calls  chan func()

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// Start listens and returns. Links to peers are made, and made again, in the background.
func Start(o Options) (_ *Server, err error) {
	s := newServer(&o)
	if o.Host != nil {
		s.closeAtEnd(o.Host)
	}
	defer func() {
		if err != nil {
			_ = s.Close()
		}
	}()
	security := keys.Security{Key: o.Key, Insecure: o.Insecure, Logger: s.log}
	uplinks, meshes, err := s.peers(o, security)
	if err != nil {
		return nil, err
	}
	var listener net.Listener
	if o.Listen != "" {
		if listener, s.url, err = security.Listen(o.Listen); err != nil {
			return nil, err
		}
		s.closeAtEnd(listener)
	}
	if err := s.run(strings.TrimSpace("the ABE "+s.url), o, uplinks, meshes); err != nil {
		return nil, err
	}
	if listener != nil {
		s.running.Go(func() { s.accept(listener) })
	}
	if o.Host != nil {
		s.serve(o.Host)
	}
	for _, u := range uplinks {
		s.running.Go(func() { s.maintain(u) })
	}
	for _, m := range meshes {
		m.Site.Name = s.hub.self.name
		s.running.Go(func() { s.join(m) })
	}
	return s, nil
}

// newServer also fills in the defaults.
func newServer(o *Options) *Server {
	o.Logger, o.Grace = cmp.Or(o.Logger, slog.Default()), cmp.Or(o.Grace, DefaultGrace)
	s := &Server{log: o.Logger, calls: make(chan func(), 64)}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// run starts the loop. The name, with the computer's, is what tells other ABEs that this one is back after a restart.
func (s *Server) run(name string, o Options, uplinks []*uplink, meshes []*mesh) (err error) {
	if s.poller, err = socket.NewPoller(); err != nil {
		return err
	}
	computer, _ := os.Hostname()
	s.hub = newHub(name+" on "+computer, o)
	s.hub.uplinks, s.hub.meshes = uplinks, meshes
	s.running.Go(s.loop)
	return nil
}

// URL returns where members connect.
func (s *Server) URL() string { return s.url }

// Close stops the ABE. Its members look for another; none of them is declared lost.
func (s *Server) Close() error {
	s.cancel()
	if s.poller != nil {
		s.poller.Wake()
	}
	s.running.Wait()
	return nil
}

// call has the loop run f, unless the Server is closing.
func (s *Server) call(f func()) {
	select {
	case s.calls <- f:
		s.poller.Wake()
	case <-s.ctx.Done():
	}
}

func (s *Server) loop() {
	h := s.hub
	for limit := time.Duration(0); s.ctx.Err() == nil; limit = h.finishTurn() {
		if len(s.calls) > 0 {
			limit = 0
		}
		ready := s.poller.Next(limit)
		h.startTurn()
		for _, conn := range ready {
			h.serve(conn.Owner.(*port))
		}
		for len(s.calls) > 0 {
			(<-s.calls)()
		}
	}
	h.shutDown()
	s.poller.Close()
}

func (s *Server) closeAtEnd(listener net.Listener) {
	s.running.Go(func() {
		<-s.ctx.Done()
		_ = listener.Close()
	})
}

func (s *Server) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			s.log.Warn("cannot accept a connection", "cause", err)
			link.Pause(s.ctx, time.Second)
			continue
		}
		s.running.Go(func() { s.greet(conn) })
	}
}

func (s *Server) greet(conn net.Conn) {
	if err := link.Greet(s.ctx, conn); err != nil {
		s.log.Warn("turned a connection away", "from", conn.RemoteAddr(), "cause", err)
		_ = conn.Close()
		return
	}
	s.admit(conn, &port{name: conn.RemoteAddr().String()})
}

// admit hands a greeted connection to the loop.
func (s *Server) admit(conn net.Conn, p *port) {
	abandon := context.AfterFunc(s.ctx, func() { _ = conn.Close() })
	s.call(func() {
		if abandon() {
			s.hub.open(s.poller.Add(conn), p)
		}
	})
}
