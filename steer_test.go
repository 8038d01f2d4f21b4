package alsp_test

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/model"
)

// steered is a confederation of a member that steps by 2 seconds and one that follows events, until it is told to end.
type steered struct {
	*alsp.Inspector
	t       *testing.T
	config  alsp.Config
	end     atomic.Int64
	stall   sync.Mutex // keeps the stepper busy
	members sync.WaitGroup
	digests sync.Map
}

func steer(t *testing.T, pace float64, end alsp.Time) *steered {
	s := &steered{t: t, config: alsp.Config{
		Model: model.MustParse("name: steered\ninteractions: {Tick: {}}"), Connect: []string{"memory:"}, Confederation: rand.Text(),
		Expect: []string{"stepper", "follower"}, Lookahead: alsp.Second, Pace: pace, Saves: t.TempDir(), State: stateless{},
	}}
	s.end.Store(int64(end))
	var err error
	s.Inspector, err = alsp.Inspect(t.Context(), s.config)
	succeed(t, err)
	t.Cleanup(func() {
		s.members.Wait()
		succeed(t, s.Close())
	})
	s.join("stepper", s.config)
	s.until("the follower is missed", func(st alsp.Status) bool {
		return strings.HasPrefix(st.Headline, "Waiting to start: follower is expected")
	})
	s.join("follower", s.config)
	return s
}

type stateless struct{}

func (stateless) Save(string, alsp.Time) ([]byte, error)  { return nil, nil }
func (stateless) Restore(string, alsp.Time, []byte) error { return nil }

func (s *steered) join(name string, config alsp.Config) {
	config.Name = name
	ctx := s.t.Context()
	sim, err := alsp.Join(ctx, config)
	succeed(s.t, err)
	s.members.Go(func() {
		defer sim.Close()
		if err := s.play(ctx, sim); err != nil && ctx.Err() == nil {
			s.t.Error(name, err)
		}
		s.digests.Store(name, sim.Digest())
	})
}

func (s *steered) play(ctx context.Context, sim *alsp.Simulation) error {
	err := errors.Join(sim.PublishInteraction("Tick"), sim.SubscribeInteraction("Tick"))
	if err == nil {
		_, err = sim.Start(ctx)
	}
	for now := sim.Now(); (err == nil || errors.Is(err, alsp.ErrRestored)) && now < alsp.Time(s.end.Load()); now = sim.Now() {
		if sim.Name() != "stepper" {
			_, err = sim.Next(ctx, alsp.End, nil)
		} else if now, err = sim.Advance(ctx, now+2*alsp.Second, nil); err == nil {
			s.stall.Lock()
			err = sim.Interact("Tick", now+alsp.Second)
			s.stall.Unlock()
		}
	}
	return errors.Join(err, sim.Resign(ctx))
}

func (s *steered) until(what string, holds func(alsp.Status) bool) alsp.Status {
	s.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(time.Millisecond) {
		status, err := s.Status(s.t.Context())
		if succeed(s.t, err); holds(status) {
			return status
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("never: %s: %+v", what, status)
		}
	}
}

func (s *steered) untilPausedAt(at alsp.Time) alsp.Status {
	s.t.Helper()
	status := s.until("paused at "+at.String(), func(st alsp.Status) bool { return st.Headline == "Paused at "+at.String()+"." })
	for _, m := range status.Members {
		if m.Time > at {
			s.t.Fatalf("%s has gone on to %v, past the pause at %v", m.Name, m.Time, at)
		}
	}
	return status
}

func (s *steered) untilPast(t alsp.Time) {
	s.t.Helper()
	s.until("running", func(st alsp.Status) bool { return st.Time > t })
}

func TestControlsStopEveryoneAtOneTimeAndKeepTheDigest(t *testing.T) {
	ctx, s := t.Context(), steer(t, 0, alsp.End)
	s.untilPast(10 * alsp.Second)
	if _, err := s.Step(ctx); !errors.Is(err, alsp.ErrState) {
		t.Fatal("a step while running:", err)
	}
	if err := s.PauseAt(ctx, alsp.Second); !errors.Is(err, alsp.ErrTooEarly) {
		t.Fatal("a pause in the past:", err)
	}
	at, err := s.Pause(ctx)
	succeed(t, err)
	for range 4 { // the two members' times alternate, a second apart
		if status := s.untilPausedAt(at); status.Time != at {
			t.Fatalf("paused at %v, but the latest member is at %v", at, status.Time)
		}
		next, err := s.Step(ctx)
		if succeed(t, err); next != at+alsp.Second {
			t.Fatalf("a step from %v went to %v", at, next)
		}
		at = next
	}
	at += 100 * alsp.Second
	succeed(t, s.PauseAt(ctx, at))
	s.untilPausedAt(at)
	end := at + 50*alsp.Second
	s.end.Store(int64(end))
	succeed(t, s.Pace(ctx, 1000))
	succeed(t, s.Resume(ctx))
	s.members.Wait()

	free := steer(t, 0, end)
	free.members.Wait()
	got, _ := s.digests.Load("follower")
	if want, _ := free.digests.Load("follower"); got != want || got == uint64(0) {
		t.Fatalf("the digest is %x, and without controls %x", got, want)
	}
}

func TestAPacedRunTakesItsTimeAndThenEnds(t *testing.T) {
	began := time.Now()
	steer(t, 100, 20*alsp.Second).members.Wait()
	if took := time.Since(began); took < 200*time.Millisecond {
		t.Fatalf("20 seconds at 100 times real time took %v", took)
	}
}

func TestStatusNamesTheBusyMemberWithItsCostAndTheLag(t *testing.T) {
	s := steer(t, 1000, alsp.End)
	s.untilPast(0)
	s.stall.Lock()
	defer s.stall.Unlock()
	status := s.until("the stepper is blamed", func(st alsp.Status) bool { return st.Lag > 0.15 && st.Members[1].Cost > 0.15 })
	if !slices.Equal(status.Holders, []string{"stepper"}) || !strings.HasSuffix(status.Headline, "behind. The others wait for stepper, which is busy.") {
		t.Fatalf("%+v", status)
	}
}

func TestKeepingThePaceCostsNothing(t *testing.T) {
	s := steer(t, 0.001, alsp.End)
	s.until("the stepper keeps the pace", func(st alsp.Status) bool { return len(st.Members) == 2 && st.Members[1].Mode == "paced" })
	looks := 0 // each wakes the follower, which then accounts for its sleep
	status := s.until("the follower has slept", func(alsp.Status) bool { looks++; return looks > 20 })
	if status.Members[1].Cost != 0 {
		t.Errorf("%+v", status)
	}
}

func TestAPauseHoldsForAJoinerAndThroughASaveAndARestore(t *testing.T) {
	ctx, s := t.Context(), steer(t, 0, alsp.End)
	s.untilPast(0)
	_, err := s.Pause(ctx)
	succeed(t, err)
	succeed(t, s.Save(ctx, "held"))
	saved := s.until("paused", func(st alsp.Status) bool { return strings.HasPrefix(st.Headline, "Paused") }).PausedAt
	succeed(t, s.PauseAt(ctx, saved+alsp.Minute))
	s.untilPausedAt(saved + alsp.Minute)
	succeed(t, s.Restore(ctx, "held"))
	at := s.until("paused at the save", func(st alsp.Status) bool { return strings.HasPrefix(st.Headline, "Paused") && st.PausedAt <= saved }).PausedAt

	late := s.config
	late.Expect = nil
	s.join("joiner", late)
	succeed(t, s.PauseAt(ctx, at+10*alsp.Second))
	s.until("the joiner is paused", func(st alsp.Status) bool { return len(st.Members) == 3 && st.Members[1].Mode == "paused" })
	s.untilPausedAt(at + 10*alsp.Second)
	succeed(t, s.Resume(ctx))
	s.untilPast(at + alsp.Minute)
}

// The follower can name the earliest time only while it has a tick in hand. A moment later it has promised the end.
func TestASaveIsNeverAskedOfAMemberThatHasJustPromisedAFarTime(t *testing.T) {
	s := steer(t, 10_000, alsp.End)
	s.untilPast(0)
	for range 60 {
		succeed(t, s.Save(t.Context(), "now"))
	}
}

func TestASaveThatLastsSaysWhatHoldsIt(t *testing.T) {
	s, log := steer(t, 0.001, alsp.End), make(lines, 1)
	s.until("started", func(st alsp.Status) bool { return strings.HasPrefix(st.Headline, "Running") })
	logTo(log)(&s.config)
	inspector, err := alsp.Inspect(t.Context(), s.config)
	succeed(t, err)
	defer inspector.Close()
	saved := make(chan error)
	go func() { saved <- inspector.Save(t.Context(), "slow") }()
	if line := <-log; !strings.Contains(line, "save=slow at=") || !strings.Contains(line, "0.001") {
		t.Error(line)
	}
	succeed(t, errors.Join(s.Pace(t.Context(), 0), <-saved))
}
