package fedpro

import (
	"context"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/alsp/alsp/internal/fedpro/pb"
)

const patience = 30 * time.Second

var silentLog = slog.New(slog.DiscardHandler)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	return ctx
}

// echo reflects updates, knows no object class, and gives every other call its empty response.
func echo(s *Session) {
	var reflection pb.ReflectAttributeValues
	handle := func(call Call) bool {
		var err error
		switch r := call.Request.(type) {
		case *pb.UpdateAttributeValuesRequest:
			reflection.ObjectInstance, reflection.AttributeValues, reflection.UserSuppliedTag = r.ObjectInstance, r.AttributeValues, r.UserSuppliedTag
			_ = s.Push(&reflection)
			pb.Recycle(r)
		case *pb.GetObjectClassHandleRequest:
			err = Throw(r.ObjectClassName, "as asked \xff")
		}
		call.Answer(nil, err)
		return true
	}
	s.Shortcut(handle)
	for call, err := s.Next(); err == nil; call, err = s.Next() {
		handle(call)
	}
}

type fixture struct {
	testing.TB
	address  Address
	trust    *tls.Config
	sessions chan *Session
}

func serve(t testing.TB, scheme string, options Options, handle func(*Session)) *fixture {
	f := &fixture{TB: t, address: Address{scheme, "127.0.0.1", "0"}, sessions: make(chan *Session, 64)}
	if options.Logger = silentLog; f.address.Encrypted() {
		donor := httptest.NewTLSServer(nil)
		defer donor.Close()
		options.TLS = &tls.Config{Certificates: donor.TLS.Certificates}
		f.trust = donor.Client().Transport.(*http.Transport).TLSClientConfig
	}
	server := NewServer(options, func(s *Session) {
		f.sessions <- s
		handle(s)
	})
	t.Cleanup(server.Close)
	f.address = must(server.Listen(f.address))(t)
	return f
}

func (f *fixture) dial(options Options) (*Client, *Session) {
	options.TLS, options.Logger = f.trust, silentLog
	c := must(Dial(patient(f), f.address, options))(f)
	f.Cleanup(func() { _ = c.Close() })
	return c, <-f.sessions
}

func (e *endpoint) cut() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.conn != nil {
		e.drop(io.ErrClosedPipe)
	}
}

func ending(t testing.TB, e *endpoint) error {
	t.Helper()
	select {
	case <-e.Done():
	case <-time.After(patience):
		t.Fatal("the session goes on")
	}
	return e.Err()
}

// script talks in hexadecimal, where ID stands for the session's.
type script struct {
	testing.TB
	conn net.Conn
	id   string
}

func (f *fixture) connect(id string) *script {
	conn := must(net.Dial("tcp", f.address.HostPort()))(f)
	f.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	return &script{f, conn, id}
}

func (f *fixture) open() (*script, *Session) {
	s := f.connect("")
	s.say("0000001c 00000000 0000000000000000 00000000 00000001 00000001")
	answer := must(readGreeting(s.conn))(f)
	s.id = hex.EncodeToString(answer[8:16])
	if got := hex.EncodeToString(answer); got != s.expand("0000001c 00000000 ID 80000000 00000002 00000000") {
		f.Fatalf("opened with %s", got)
	}
	return s, <-f.sessions
}

func (s *script) expand(text string) string {
	return strings.NewReplacer(" ", "", "ID", s.id).Replace(text)
}

func (s *script) say(text string) {
	must(s.conn.Write(must(hex.DecodeString(s.expand(text)))(s)))(s)
}

func (s *script) hear(text string) {
	s.Helper()
	want := s.expand(text)
	got := make([]byte, len(want)/2)
	if _, err := io.ReadFull(s.conn, got); err != nil || hex.EncodeToString(got) != want {
		s.Fatalf("got  %x, %v\nwant %s", got, err, want)
	}
}

func (s *script) hearClose() {
	s.Helper()
	rest, err := io.ReadAll(s.conn)
	if timeout, ok := errors.AsType[net.Error](err); len(rest) > 0 || ok && timeout.Timeout() {
		s.Fatalf("got %x, %v, want a closed connection", rest, err)
	}
}

// awaitAnswers waits until at most limit callbacks are unanswered.
func (s *Session) awaitAnswers(ctx context.Context, limit int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.await(ctx, func() bool { return len(s.unanswered.items()) <= limit })
}
