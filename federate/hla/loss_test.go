package hla_test

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/federate/hla"
	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/fedpro"
	rti "github.com/alsp/alsp/internal/hla"
)

// scene is a federation, with one log for its members and their server.
type scene struct {
	*testing.T
	network, server string
	expect          []string
	logger          *slog.Logger

	mu  sync.Mutex
	log strings.Builder
}

func newScene(t *testing.T) *scene {
	t.Parallel()
	s := &scene{T: t, network: "memory:" + rand.Text(), expect: []string{"a", "b"}}
	s.logger = slog.New(slog.NewTextHandler(s, nil))
	server := rti.NewServer(rti.Options{Network: connect.Options{URLs: []string{s.network}}, Saves: t.TempDir(), Logger: s.logger})
	t.Cleanup(server.Close)
	address, err := server.Listen(fedpro.Address{Scheme: "tcp", Host: "127.0.0.1", Port: "0"})
	must(t, err)
	s.server = address.HostPort()
	return s
}

func (s *scene) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(line)
}

func (s *scene) logged() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

// until waits for a line that has all the parts.
func (s *scene) until(text func() string, parts ...string) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		got := text()
		for line := range strings.Lines(got) {
			if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
				return
			}
		}
		if time.Now().After(deadline) {
			s.Fatalf("no line has %q:\n%s", parts, got)
		}
	}
}

type stateless struct{}

func (stateless) Save(string, alsp.Time) ([]byte, error)  { return nil, nil }
func (stateless) Restore(string, alsp.Time, []byte) error { return nil }

func (s *scene) join(name, server string) federate.Link {
	link, err := hla.Dial(s.Context(), alsp.Config{
		Name: name, Lookahead: tenth, Model: signals, Confederation: "scene", Connect: []string{"hla://" + server},
		Expect: s.expect, Logger: s.logger, Saves: s.TempDir(), State: stateless{},
	})
	must(s.T, err)
	return link
}

func (s *scene) joinDirectly(name string) federate.Link {
	link := s.join(name, s.server)
	s.Cleanup(func() { _ = link.Close() })
	return link
}

// joinFrailly joins through a relay, whose end is a crash as far as the server can tell.
func (s *scene) joinFrailly(name string) (link federate.Link, crash func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(s.T, err)
	far, err := net.Dial("tcp", s.server)
	must(s.T, err)
	s.Cleanup(func() { _ = listener.Close() })
	go func() {
		if near, err := listener.Accept(); err == nil {
			defer near.Close()
			go func() { _, _ = io.Copy(far, near) }()
			_, _ = io.Copy(near, far)
		}
	}()
	return s.join(name, listener.Addr().String()), func() { _ = far.Close() }
}

// begin runs a wait in the background, which is over before the links close.
func (s *scene) begin(wait func(context.Context) error) (result func() error) {
	var err error
	var running sync.WaitGroup
	ctx, cancel := context.WithTimeout(s.Context(), 2*time.Minute)
	running.Go(func() { err = wait(ctx) })
	s.Cleanup(func() {
		cancel()
		running.Wait()
	})
	return func() error {
		running.Wait()
		return err
	}
}

func (s *scene) start(link federate.Link) (result func() error) {
	return s.begin(func(ctx context.Context) error {
		_, err := link.Start(ctx)
		return err
	})
}

func (s *scene) startBoth(a, b federate.Link) {
	first, second := s.start(a), s.start(b)
	must(s.T, errors.Join(first(), second()))
}

// evictHolder checks that the status blames a's connection, and evicts a.
func (s *scene) evictHolder() {
	in, err := alsp.Inspect(s.Context(), alsp.Config{Confederation: "scene", Connect: []string{s.network}})
	must(s.T, err)
	defer in.Close()
	s.until(func() string {
		status, err := in.Status(s.Context())
		must(s.T, err)
		return status.Headline
	}, "Held at 0 by a. The HLA connection of a is broken, and may resume for another 9m")
	must(s.T, in.Evict(s.Context(), "a"))
}

func TestACrashInMidRunIsExplainedAndNoticed(t *testing.T) {
	s := newScene(t)
	a, crash := s.joinFrailly("a")
	b := s.joinDirectly("b")
	s.startBoth(a, b)
	crash()
	var lost []string
	advanced := s.begin(func(ctx context.Context) error {
		_, err := b.Advance(ctx, alsp.Second, func(e *alsp.Event) {
			if e.Type == alsp.Lost {
				lost = append(lost, e.From)
			}
		})
		return err
	})
	s.begin(func(ctx context.Context) error { return a.Sync(ctx, "never", nil) })
	s.until(s.logged, "HLA connection broken", "federation=scene federate=a")
	s.until(s.logged, "still waiting", "member=b", "in=advance time=0 partners=a", "alsp status")
	s.until(s.logged, "still waiting", "member=a", `in="sync never"`, "the connection to the RTI is broken")
	s.evictHolder()
	must(t, advanced())
	wantLog(t, lost, "a")
}

func TestAMemberThatCrashesBeforeTheStartIsAwaitedAgain(t *testing.T) {
	s := newScene(t)
	_, crash := s.joinFrailly("a")
	crash()
	b := s.joinDirectly("b")
	started := s.start(b)
	s.evictHolder()
	s.until(s.logged, "a member was lost", "member=b lost=a")
	s.until(s.logged, "still waiting", "member=b", "in=start", "expected=a")
	a := s.joinDirectly("a")
	must(t, errors.Join(s.start(a)(), started()))
	advance(t, []federate.Link{a, b}, alsp.Second)
}

func TestAMemberThatClosesBeforeTheStartIsAwaitedAgain(t *testing.T) {
	s := newScene(t)
	first, b := s.join("a", s.server), s.joinDirectly("b")
	started := s.start(b)
	s.until(s.logged, "still waiting", "member=b", "in=start", "partners=a")
	must(t, first.Close())
	s.until(s.logged, "still waiting", "member=b", "in=start", "expected=a")
	must(t, errors.Join(s.start(s.joinDirectly("a"))(), started()))
}

func TestAMemberThatResignsWhileAnotherIsMissingIsAwaitedAgain(t *testing.T) {
	s := newScene(t)
	s.expect = append(s.expect, "c")
	first, second := s.joinDirectly("a"), s.start(s.joinDirectly("b"))
	s.until(s.logged, "still waiting", "member=b", "expected=c")
	must(t, first.Resign(t.Context(), nil))
	third := s.start(s.joinDirectly("c"))
	s.until(s.logged, "still waiting", "member=b", "expected=a")
	must(t, errors.Join(s.start(s.joinDirectly("a"))(), second(), third()))
}

func TestALastingSaveIsLogged(t *testing.T) {
	s := newScene(t)
	a, b := s.joinDirectly("a"), s.joinDirectly("b")
	s.startBoth(a, b)
	// a asks for time and then stops listening, so the save reaches it and gets no answer.
	must(t, a.Save("noon", alsp.Second))
	over, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := a.Advance(over, 2*alsp.Second, nil); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	s.begin(func(ctx context.Context) error {
		_, err := b.Advance(ctx, 2*alsp.Second, nil)
		return err
	})
	s.until(s.logged, "still waiting", "member=b", `in="a save or a restore"`)
}
