package hla

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/fedpro"
)

// Options configure a Server.
type Options struct {
	// Network says how the server reaches other members. The name of each federation is its Confederation.
	Network connect.Options
	// TLS serves tls:// and wss://.
	TLS *tls.Config
	// Password, if set, is what every federate must present to connect.
	Password string
	// Saves is the folder for federation saves.
	Saves string
	// Sessions holds the limits of the Federate Protocol. Its TLS and Logger are ignored.
	Sessions fedpro.Options
	Logger   *slog.Logger
}

// Server serves any number of federations.
type Server struct {
	options  Options
	sessions *fedpro.Server
	ctx      context.Context
	stop     context.CancelFunc
	watchers sync.WaitGroup
	modules  moduleReader

	mu          sync.Mutex
	federations map[string]*federation
}

// NewServer returns a server that does not listen yet.
func NewServer(options Options) *Server {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	options.Sessions.TLS, options.Sessions.Logger, options.Network.Logger = options.TLS, options.Logger, options.Logger
	s := &Server{options: options, federations: map[string]*federation{}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.sessions = fedpro.NewServer(options.Sessions, s.serve)
	return s
}

// Listen serves an address in the background, and returns it with the port that was chosen.
func (s *Server) Listen(address fedpro.Address) (fedpro.Address, error) {
	return s.sessions.Listen(address)
}

// Close resigns every federate. A federation lives on only where another server knows it.
func (s *Server) Close() {
	s.stop()
	s.sessions.Close()
	s.mu.Lock()
	federations := slices.Collect(maps.Values(s.federations))
	s.mu.Unlock()
	for _, x := range federations {
		x.mu.Lock()
		x.dropAnchor()
		x.mu.Unlock()
	}
	s.watchers.Wait()
}

// mostFederations bounds the threads and mailboxes that clients can make a server keep.
const mostFederations = 128

// visit runs do with the federation of that name locked, and with no other visitor, whether it exists or not.
func (s *Server) visit(name string, do func(*federation) error) error {
	s.mu.Lock()
	x := s.federations[name]
	if x == nil && len(s.federations) >= mostFederations {
		s.mu.Unlock()
		return fmt.Errorf("this server has %d federations, which is its limit: destroy one first", mostFederations)
	}
	if x == nil {
		x = newFederation(s, name)
		s.federations[name] = x
	}
	x.visitors++
	s.mu.Unlock()

	x.gate.Lock()
	defer x.gate.Unlock()
	x.mu.Lock()
	defer x.mu.Unlock()
	defer s.leave(x)
	return do(x)
}

// leave ends a visit, and forgets the federation unless we have a reason to keep it.
func (s *Server) leave(x *federation) {
	if len(x.federates) == 0 && !x.charter.created {
		x.dropAnchor()
	}
	x.settle()
	s.mu.Lock()
	defer s.mu.Unlock()
	if x.visitors--; x.visitors == 0 && x.anchor == nil && len(x.federates) == 0 && !x.charter.created {
		delete(s.federations, x.name)
	}
}
