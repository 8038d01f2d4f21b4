package fedpro

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/coder/websocket"
)

// Server keeps the sessions of any number of listeners.
type Server struct {
	options Options
	handle  func(*Session)
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	sessions map[uint64]*Session
	poller   *poller // from the first session on
}

// NewServer returns a server that runs handle on a goroutine of its own for each new session.
// The session ends when handle returns, if not before.
func NewServer(options Options, handle func(*Session)) *Server {
	s := &Server{options: options.withDefaults(600 * time.Second), handle: handle, sessions: map[uint64]*Session{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Listen serves an address in the background, and returns it with the port that was chosen.
// Whether the address is safe to listen on is for the caller to judge.
func (s *Server) Listen(address Address) (Address, error) {
	if address.Encrypted() && s.options.TLS == nil {
		return Address{}, fmt.Errorf("listening on %v needs a TLS certificate", address)
	}
	listener, err := net.Listen("tcp", address.HostPort())
	if err != nil {
		return Address{}, err
	}
	address.Port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	if address.Encrypted() {
		listener = tls.NewListener(listener, s.options.TLS)
	}
	if address.webSocket() {
		s.running.Go(func() { s.serveWeb(listener) })
	} else {
		s.running.Go(func() { s.serve(listener) })
	}
	return address, nil
}

// Close stops listening, ends every session and waits for the handlers.
func (s *Server) Close() {
	s.mu.Lock()
	s.cancel()
	sessions := slices.Collect(maps.Values(s.sessions))
	s.mu.Unlock()
	for _, session := range sessions {
		session.Expel(fmt.Errorf("%w: the server is stopping", ErrClosed))
	}
	s.running.Wait()
}

func (s *Server) serve(listener net.Listener) {
	context.AfterFunc(s.ctx, func() { _ = listener.Close() })
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			go s.greet(conn)
		case errors.Is(err, net.ErrClosed):
			return
		default:
			s.options.Logger.Warn("cannot accept an HLA connection", "cause", err)
			time.Sleep(100 * time.Millisecond) // descriptors may come free
		}
	}
}

func (s *Server) serveWeb(listener net.Listener) {
	web := &http.Server{
		Handler:     http.HandlerFunc(s.upgrade),
		ReadTimeout: s.options.Handshake,
		ErrorLog:    slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelWarn),
	}
	context.AfterFunc(s.ctx, func() { _ = web.Close() })
	_ = web.Serve(listener)
}

func (s *Server) upgrade(w http.ResponseWriter, r *http.Request) {
	// Browsers always name an origin and federates never do. No web page may reach a server on its reader's machine.
	if r.Header.Get("Origin") != "" {
		http.Error(w, "This HLA server does not serve web pages.", http.StatusForbidden)
		return
	}
	if socket, err := websocket.Accept(w, r, nil); err == nil {
		s.greet(newWebConn(socket))
	}
}

// refusal is an answer after which the connection closes.
type refusal struct {
	error
	answer []byte
}

func (s *Server) greet(conn net.Conn) {
	_ = conn.SetDeadline(time.Now().Add(s.options.Handshake))
	stop := context.AfterFunc(s.ctx, func() { _ = conn.Close() })
	f, err := readGreeting(conn)
	stop()
	switch {
	case err != nil:
	case f.kind() == kindOpen:
		err = s.open(conn, f)
	case f.kind() == kindResume:
		err = s.resume(conn, f)
	default:
		err = unexpected(f)
	}
	if err == nil {
		return
	}
	if !errors.Is(err, io.EOF) && s.ctx.Err() == nil {
		s.options.Logger.Warn("HLA connection refused", "peer", conn.RemoteAddr(), "cause", err)
	}
	if r, ok := errors.AsType[refusal](err); ok {
		_, _ = conn.Write(r.answer)
	}
	_ = conn.Close()
}

func (s *Server) open(conn net.Conn, f frame) error {
	answer := header{kind: kindOpened, received: none}
	if f.word(0) != version {
		return refusal{fmt.Errorf("protocol version %d is unknown", f.word(0)), answer.append(nil, statusBadVersion)}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ctx.Err(); err != nil {
		return err
	}
	if len(s.sessions) >= s.options.MaxSessions {
		return refusal{fmt.Errorf("there are %d sessions already", len(s.sessions)), answer.append(nil, statusFull)}
	}
	if err := s.startLoop(); err != nil {
		return err
	}
	for answer.session == 0 || s.sessions[answer.session] != nil {
		var random [8]byte
		_, _ = rand.Read(random[:]) // the ID is all that a resuming client has to show
		answer.session = binary.BigEndian.Uint64(random[:])
	}
	session := new(Session)
	session.start(session, s.options, answer.session, s.poller)
	session.mu.Lock()
	session.attach(conn, answer.append(nil, statusAccepted), none)
	session.mu.Unlock()
	s.sessions[session.id] = session
	s.running.Go(func() { s.run(session) })
	return nil
}

func (s *Server) startLoop() (err error) {
	if s.poller != nil {
		return nil
	}
	if s.poller, err = newPoller(); err == nil {
		s.poller.users.Go(func() { s.poller.serveSessions(s.ctx) })
		go s.poller.closeWhenUnused()
	}
	return err
}

func (s *Server) run(session *Session) {
	s.handle(session)
	session.Expel(ErrClosed)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, session.id)
}

func (s *Server) resume(conn net.Conn, f frame) error {
	s.mu.Lock()
	session := s.sessions[f.session()]
	s.mu.Unlock()
	answer := header{kindResumed, f.session(), none, none}
	unknown := refusal{errors.New("it resumes no living session"), answer.append(nil, statusNoSession, uint32(none))}
	if session == nil {
		return unknown
	}
	session.mu.Lock()
	defer session.mu.Unlock()
	if session.err != nil {
		return unknown
	}
	received, oldest := sequence(f.word(0)), sequence(f.word(1))
	if !session.history.reaches(received) || oldest.after(session.receivedAny.next()) {
		session.end(fmt.Errorf("%w: messages needed to resume it are gone", ErrLost))
		return refusal{session.err, answer.append(nil, statusForgotten, uint32(session.received))}
	}
	answer.received = session.received
	session.attach(conn, answer.append(nil, statusAccepted, uint32(session.received)), received)
	session.options.Logger.Info("HLA session resumed", "peer", conn.RemoteAddr())
	return nil
}
