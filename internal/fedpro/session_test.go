package fedpro

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/alsp/alsp/internal/fedpro/pb"
)

const (
	connectCall     = "0000001c 00000001 ID 80000000 00000014 1a020a00"
	connectResponse = "0000001e 00000001 ID 00000001 00000015 00000001 2200"
	resumeFromStart = "00000020 80000000 ID 80000000 0000000a 80000000 00000001"
	noSuchSession   = "00000020 80000000 ID 80000000 0000000b 00000001 80000000"
)

func TestEveryCallAndCallbackTravels(t *testing.T) {
	c, s := serve(t, "tcp", Options{}, echo).dial(Options{})
	ctx := patient(t)
	for _, service := range pb.Callbacks[1:] {
		wantError(t, s.Push(service.Request()), nil)
		s.Flush()
		if got := must(c.Callback(ctx))(t); reflect.TypeOf(got) != reflect.TypeOf(service.Request()) {
			t.Errorf("%s came as %T", service.Name, got)
		}
	}
	for _, service := range pb.Calls[1:] {
		got, _ := c.Call(ctx, service.Request())
		if service.Name != "getObjectClassHandle" && reflect.TypeOf(got) != reflect.TypeOf(service.Response()) {
			t.Errorf("%s was answered by %T", service.Name, got)
		}
	}
	if len(calls.numbers) != 178 || len(callbacks.numbers) != 62 {
		t.Errorf("%d calls and %d callbacks", len(calls.numbers), len(callbacks.numbers))
	}
}

func TestCutsLoseAndRepeatNothing(t *testing.T) {
	for scheme := range defaultPorts {
		t.Run(scheme, func(t *testing.T) {
			const count = 3000
			c, s := serve(t, scheme, Options{}, echo).dial(Options{})
			ctx, rng := patient(t), rand.New(rand.NewPCG(1, 2))
			c.mu.Lock()
			s.mu.Lock()
			c.history.sent, s.receivedAny, s.history.sent = none-count, none-count, none-count // so that the numbers wrap
			s.mu.Unlock()
			c.mu.Unlock()
			must(c.Call(ctx, &pb.ConnectRequest{}))(t)
			tag := func(i int) []byte {
				return bytes.Repeat(binary.BigEndian.AppendUint32(nil, uint32(i)), 1+i%1000/999*100_000)
			}
			go func() {
				for i := range count {
					_ = c.Send(ctx, &pb.UpdateAttributeValuesRequest{UserSuppliedTag: tag(i)})
				}
			}()
			for i := range count {
				if got := must(c.Callback(ctx))(t).(*pb.ReflectAttributeValues); !bytes.Equal(got.UserSuppliedTag, tag(i)) {
					t.Fatalf("reflection %d has tag %x", i, got.UserSuppliedTag[:4])
				}
				switch rng.IntN(300) {
				case 0:
					c.cut()
				case 1:
					s.cut()
				}
			}
			wantError(t, c.Sync(ctx), nil)
			wantError(t, s.awaitAnswers(ctx, 0), nil)
			wantError(t, c.Close(), nil)
			wantError(t, ending(t, &s.endpoint), ErrClosed)
		})
	}
}

func TestContextEndsOnlyTheWait(t *testing.T) {
	for scheme := range defaultPorts {
		c, _ := serve(t, scheme, Options{}, echo).dial(Options{})
		ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
		_, err := c.Callback(ctx)
		cancel()
		wantError(t, err, context.DeadlineExceeded)
		must(c.Call(patient(t), &pb.ConnectRequest{}))(t)
	}
}

func TestExceptions(t *testing.T) {
	c, _ := serve(t, "tcp", Options{}, echo).dial(Options{MaxFrame: 1000})
	ctx, refused := patient(t), &pb.GetObjectClassHandleRequest{ObjectClassName: "InconsistentFOM"}
	wantError(t, c.Send(ctx, refused), nil)
	wantError(t, c.Sync(ctx), &Exception{Name: "InconsistentFOM"})
	wantError(t, c.Send(ctx, &pb.UpdateAttributeValuesRequest{UserSuppliedTag: make([]byte, 1000)}), ErrTooLarge)
	must(c.Call(ctx, &pb.ConnectWithConfigurationRequest{RtiConfiguration: &pb.RtiConfiguration{AdditionalSettings: "a=b\nAPI.version=IEEE 1516-2010"}}))(t)
	wantError(t, c.Send(ctx, refused), nil)
	if _, err := c.Callback(ctx); ExceptionName(err) != "InconsistentFDD" || !strings.Contains(err.Error(), "getObjectClassHandle") {
		t.Fatalf("an Evolved federate got %v", err)
	}
}

func TestResumeOnTheWire(t *testing.T) {
	f := serve(t, "tcp", Options{}, echo)
	old, _ := f.open()
	old.say(connectCall)
	old.hear(connectResponse)
	old.say("00000018 00000002 ID 80000000 00000003")
	old.hear("0000001c 00000002 ID 00000001 00000004 00000002")

	s := f.connect(old.id)
	s.say(resumeFromStart)
	s.hear("00000020 80000000 ID 00000001 0000000b 00000000 00000001") // the call's number, not the heartbeat's
	s.hear(connectResponse)
	old.hearClose()
	s.say("00000018 00000005 ID 00000001 00000005")
	s.hear("00000018 00000003 ID 00000001 00000006")
	s.hearClose()
}

func TestResumeNeedsBothHistories(t *testing.T) {
	for _, words := range []string{"80000000 00000001", "00000009 00000001", "00000001 00000009"} {
		f := serve(t, "tcp", Options{}, echo)
		old, session := f.open()
		old.say(connectCall)
		old.hear(connectResponse)
		old.say("00000018 00000002 ID 00000001 00000003")
		old.hear("0000001c 00000002 ID 00000001 00000004 00000002")
		s := f.connect(old.id)
		s.say("00000020 80000000 ID 80000000 0000000a" + words)
		s.hear("00000020 80000000 ID 80000000 0000000b 00000002 00000001")
		wantError(t, ending(t, &session.endpoint), ErrLost)
	}
}

func TestSilenceAndTheResumeWindowEndASession(t *testing.T) {
	f := serve(t, "tcp", Options{Silence: 200 * time.Millisecond, ResumeWindow: time.Millisecond}, echo)
	old, session := f.open()
	old.hearClose()
	wantError(t, ending(t, &session.endpoint), ErrLost)
	s := f.connect(old.id)
	s.say(resumeFromStart)
	s.hear(noSuchSession)
}

func TestHeartbeatsPassABusyHandler(t *testing.T) {
	f := serve(t, "tcp", Options{}, func(s *Session) { <-s.Done() })
	s, _ := f.open()
	s.say(connectCall + "00000018 00000002 ID 80000000 00000003")
	s.hear("0000001c 00000001 ID 00000001 00000004 00000002")

	_, session := f.dial(Options{Heartbeat: 2 * time.Millisecond})
	defer session.Expel(ErrClosed)
	session.mu.Lock()
	defer session.mu.Unlock()
	wantError(t, session.await(patient(t), func() bool { return session.history.sent >= 3 }), nil)
}

func TestBadGreetingsCloseOneConnection(t *testing.T) {
	f := serve(t, "tcp", Options{MaxSessions: 1}, echo)
	c, _ := f.dial(Options{})
	for greeting, answer := range map[string]string{
		"474554202f20485454502f312e31": "",
		"00000000":                     "",
		connectCall:                    "",
		resumeFromStart:                noSuchSession,
		"0000001c 00000000 ID 80000000 00000001 00000002": "0000001c 00000000 ID 80000000 00000002 00000001",
		"0000001c 00000000 ID 80000000 00000001 00000001": "0000001c 00000000 ID 80000000 00000002 00000002",
	} {
		s := f.connect("0000000000000000")
		s.say(greeting)
		s.hear(answer)
		s.hearClose()
	}
	must(c.Call(patient(t), &pb.ConnectRequest{}))(t)
	serve(t, "tcp", Options{Handshake: time.Millisecond}, echo).connect("").hearClose()
}

func TestGarbageEndsOneSession(t *testing.T) {
	f := serve(t, "tcp", Options{}, echo)
	c, _ := f.dial(Options{})
	for _, garbage := range []string{
		"7fffffff",
		"00000018 00000001 ID 80000000 00000063",
		"00000018 00000001 ID 80000000 00000006",
		"00000018 80000000 ID 80000000 00000003",
		"00000018 00000001 0000000000000001 80000000 00000003",
		"00000019 00000001 ID 80000000 00000003 00",
		"00000018 00000001 ID 80000000 00000017",
		"0000001c 00000001 ID 80000000 00000014 1a020a07",
	} {
		s, session := f.open()
		s.say(garbage)
		s.hearClose()
		wantError(t, ending(t, &session.endpoint), ErrMalformed)
	}
	must(c.Call(patient(t), &pb.ConnectRequest{}))(t)
}

func TestUnknownCallGetsAnException(t *testing.T) {
	s, _ := serve(t, "tcp", Options{}, echo).open()
	s.say("0000001b 00000001 ID 80000000 00000014 fa7f00")
	if got := must(io.ReadAll(io.LimitReader(s.conn, 48)))(t); !bytes.HasSuffix(got, []byte(internalError)) {
		t.Fatalf("got %q", got)
	}
}

func TestSlowFederatesAreExpelled(t *testing.T) {
	c, session := serve(t, "tcp", Options{MaxUnanswered: 10}, echo).dial(Options{})
	for range 11 {
		wantError(t, session.Push(&pb.TimeAdvanceGrant{}), nil)
	}
	wantError(t, ending(t, &session.endpoint), ErrTooSlow)
	wantError(t, ending(t, &c.endpoint), ErrLost)

	_, session = serve(t, "tcp", Options{MaxBacklog: 1 << 20}, echo).open()
	large := &pb.ReflectAttributeValues{UserSuppliedTag: make([]byte, 100_000)}
	for i := 0; i < 1000 && session.Push(large) == nil; i++ {
		session.Flush()
	}
	wantError(t, session.Err(), ErrTooSlow)
}

func TestAFederateThatStopsWithinABurstIsExpelled(t *testing.T) {
	t.Parallel()
	s, session := serve(t, "tcp", Options{MaxUnanswered: 10}, echo).open()
	for range 50 {
		wantError(t, session.Push(&pb.TimeAdvanceGrant{}), nil)
	}
	s.say("0000001e 00000001 ID 00000002 00000017 00000002 0a00")
	err := ending(t, &session.endpoint)
	if wantError(t, err, ErrTooSlow); !strings.Contains(err.Error(), "48 callbacks") {
		t.Errorf("its answer to the first two did not count: %v", err)
	}
}

func TestABurstHasALimitToo(t *testing.T) {
	_, session := serve(t, "tcp", Options{MaxUnanswered: 10}, echo).open()
	for range 11 * burstFactor {
		_ = session.Push(&pb.TimeAdvanceGrant{})
	}
	wantError(t, session.Err(), ErrTooSlow)
}

func TestABurstPastTheLimitsReachesAFederateThatAnswers(t *testing.T) {
	for _, limits := range []Options{{MaxUnanswered: 10}, {MaxBacklog: 100_000}} {
		c, session := serve(t, "tcp", limits, echo).dial(limits)
		tag := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, 10_000) }
		for i := range 50 {
			wantError(t, session.Push(&pb.ReflectAttributeValues{UserSuppliedTag: tag(i)}), nil)
		}
		for i := range 50 {
			if got := must(c.Callback(patient(t)))(t).(*pb.ReflectAttributeValues); !bytes.Equal(got.UserSuppliedTag, tag(i)) {
				t.Fatalf("callback %d differs", i)
			}
		}
	}
}

func TestAnAnswerSettlesEarlierCallbacks(t *testing.T) {
	s, session := serve(t, "tcp", Options{}, echo).open()
	for range 3 {
		wantError(t, session.Push(&pb.TimeAdvanceGrant{}), nil)
	}
	s.say("0000001e 00000001 ID 00000003 00000017 00000002 0a00")
	wantError(t, session.awaitAnswers(patient(t), 1), nil)
	if n := session.Unanswered(); n != 1 {
		t.Fatalf("%d callbacks are unanswered", n)
	}
}

func TestWebPagesAreRefused(t *testing.T) {
	origin := "http://" + serve(t, "ws", Options{}, echo).address.HostPort()
	request := must(http.NewRequest(http.MethodGet, origin, nil))(t)
	request.Header.Set("Origin", origin)
	response := must(http.DefaultClient.Do(request))(t)
	defer response.Body.Close()
	if response.StatusCode != http.StatusForbidden {
		t.Fatal(response.Status)
	}
}

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]string{
		"rti": "tcp://rti:15164", "tls://[::1]": "tls://[::1]:15165", "ws://rti:8/": "ws://rti:8", ":0": "tcp://:0",
		"": "", "udp://rti": "", "rti:x": "", "tcp://key@rti": "", "ws://rti/path": "",
	} {
		if got, err := ParseAddress(text); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestAFloodWaitsForABusyHandler(t *testing.T) {
	for _, scheme := range []string{"tcp", "ws"} {
		release := make(chan struct{})
		c, s := serve(t, scheme, Options{}, func(s *Session) {
			<-release
			echo(s)
		}).dial(Options{})
		const count, size = 3 * readAhead / 100_000, 100_000
		ctx := patient(t)
		c.mu.Lock()
		for i := range count { // past the client's own window
			body := must(calls.wrap(&pb.UpdateAttributeValuesRequest{UserSuppliedTag: bytes.Repeat([]byte{byte(i)}, size)}))(t)
			wantError(t, c.send(kindCall, body), nil)
			c.pending.push(pendingCall{c.history.sent, body.number, nil, c.history.latest})
		}
		c.mu.Unlock()
		s.mu.Lock()
		wantError(t, s.await(ctx, s.sated), nil)
		if !s.conn.muted || s.inbox.size > readAhead+2*fullInput {
			t.Errorf("%s: the session reads on with %d bytes waiting", scheme, s.inbox.size)
		}
		s.mu.Unlock()
		close(release)
		for i := range count {
			if tag := must(c.Callback(ctx))(t).(*pb.ReflectAttributeValues).UserSuppliedTag; bytes.Count(tag, []byte{byte(i)}) != size {
				t.Fatalf("%s: reflection %d is damaged", scheme, i)
			}
		}
	}
}

func TestWhatIsQueuedOutlivesTheSession(t *testing.T) {
	reader, s := serve(t, "tcp", Options{}, echo).open()
	const count = 400
	for range count {
		wantError(t, s.Push(&pb.ReflectAttributeValues{UserSuppliedTag: make([]byte, 50_000)}), nil)
	}
	s.Expel(ErrClosed)
	rest := must(io.ReadAll(reader.conn))(t)
	for i := range sequence(count) {
		f := must(cutFrame(rest, len(rest)))(t)
		if f == nil || f.sequence() != i+1 {
			t.Fatalf("callback %d is missing", i+1)
		}
		rest = rest[len(f):]
	}
}
