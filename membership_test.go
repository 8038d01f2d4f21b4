package alsp_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alsp/alsp"
)

// One goroutine makes every call, so a resignation that waited for the others' simulations would never return.
func TestMembersLeaveInAnyOrderAndAtAnyTimes(t *testing.T) {
	t.Parallel()
	for _, order := range []string{"abc", "acb", "bac", "bca", "cab", "cba"} {
		s := newSite(t, "a", "b")
		sims := map[rune]*alsp.Simulation{'a': s.join("a"), 'b': s.join("b", func(c *alsp.Config) { c.Lookahead = alsp.Hour })}
		s.start(sims['a'], sims['b'])
		s.ok(second(sims['a'].Advance(s.ctx, alsp.Minute, nil)))
		sims['c'] = s.join("c")
		s.start(sims['c'])
		for _, name := range order[:2] {
			s.ok(errors.Join(sims[name].Interact("Order", alsp.Day), sims[name].Resign(s.ctx)))
		}
		last, orders := sims[rune(order[2])], 0
		s.ok(second(last.Advance(s.ctx, 2*alsp.Day, func(e *alsp.Event) {
			if e.Type == alsp.Interaction {
				orders++
			}
		})))
		if s.ok(last.Resign(s.ctx)); orders != 2 {
			t.Errorf("in the order %s, the last member got %d of the 2 orders left for it", order, orders)
		}
	}
}

func TestOnlyExpectedMembersAreWaitedForAtTheStart(t *testing.T) {
	s := newSite(t, "a", "b")
	a, b, optional := s.join("a"), s.join("b"), s.join("optional")
	s.start(a, b)
	s.advance(alsp.Minute, a, b)
	if now, err := optional.Start(s.ctx); now < alsp.Minute || err != nil {
		t.Errorf("the optional member starts at %v: %v", now, err)
	}
}

func TestAJoinerStartsAfterASaveThatIsUnderWayAndDoesNotSpoilIt(t *testing.T) {
	s := newSite(t, "a", "b")
	s.config.State = stateless{}
	a, b := s.join("a"), s.join("b")
	s.start(a, b)
	s.ok(a.Save("noon", alsp.Minute))
	s.advance(alsp.Second, a, b)
	joiner := s.join("joiner")
	if now, err := joiner.Start(s.ctx); now < alsp.Minute || err != nil {
		t.Fatalf("the joiner starts at %v: %v", now, err)
	}
	s.ok(joiner.Resign(s.ctx))
	s.together(func(sim *alsp.Simulation) error {
		var heard []string
		err := errors.Join(second(sim.Advance(s.ctx, alsp.Hour, into(&heard))), sim.Resign(s.ctx, alsp.Handle(into(&heard))))
		if !slices.ContainsFunc(heard, func(line string) bool { return strings.HasPrefix(line, "committed") }) {
			return fmt.Errorf("heard %q: %w", heard, err)
		}
		return err
	}, a, b)
}

// questions are the calls of a that only b can answer. Each returns once it has its answer.
var questions = map[string]func(ctx context.Context, a *alsp.Simulation, crate alsp.ObjectID) error{
	"advance": func(ctx context.Context, a *alsp.Simulation, _ alsp.ObjectID) error {
		return second(a.Advance(ctx, alsp.Hour, nil))
	},
	"next": func(ctx context.Context, a *alsp.Simulation, _ alsp.ObjectID) error {
		return second(a.Next(ctx, alsp.End, nil))
	},
	"sync": func(ctx context.Context, a *alsp.Simulation, _ alsp.ObjectID) error { return a.Sync(ctx, "tea", nil) },
	"refresh": func(ctx context.Context, a *alsp.Simulation, crate alsp.ObjectID) error {
		return errors.Join(a.Refresh(crate, alsp.Minute), second(a.Advance(ctx, alsp.Hour, nil)))
	},
	"lock": func(ctx context.Context, a *alsp.Simulation, crate alsp.ObjectID) error {
		var heard []string
		err := errors.Join(a.Lock(crate, alsp.Minute, "weight"), second(a.Advance(ctx, alsp.Hour, into(&heard))))
		if err == nil { // our own ACM has a say too, after the end of that step
			_, err = a.Advance(ctx, alsp.Day, into(&heard))
		}
		if err == nil && !slices.ContainsFunc(heard, func(line string) bool { return strings.HasPrefix(line, "denied") }) {
			return fmt.Errorf("no answer in %q", heard)
		}
		return err
	},
}

// askSilent has a put a question to b, which does nothing, and calls interrupt once a is seen to wait.
func askSilent(t *testing.T, question string, interrupt func(a, b *alsp.Simulation, cancel func()) error) (answer error) {
	s := newSite(t, "a", "b")
	a, b := s.join("a"), s.join("b")
	s.start(a, b)
	crate, err := b.Register(1, "Crate")
	s.ok(errors.Join(err, b.Update(crate, alsp.Untimed, alsp.Float("weight", 1)), a.Poll(s.ctx, time.Minute, nil)))
	in, err := alsp.Inspect(s.ctx, s.config)
	s.ok(err)
	defer in.Close()
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	s.together(func(sim *alsp.Simulation) error {
		if sim == a {
			answer = questions[question](ctx, a, crate)
			return nil
		}
		for {
			if status, err := in.Status(s.ctx); err != nil || slices.Contains(status.Holders, "b") {
				return errors.Join(err, interrupt(a, b, cancel))
			}
		}
	}, a, b)
	return answer
}

func TestEveryWaitReturnsWhenTheOtherLeavesOrItIsCalledOff(t *testing.T) {
	t.Parallel()
	for how, c := range map[string]struct {
		interrupt func(a, b *alsp.Simulation, cancel func()) error
		want      error
	}{
		"the other resigns": {func(_, b *alsp.Simulation, _ func()) error { return b.Resign(t.Context()) }, nil},
		"the other dies":    {func(_, b *alsp.Simulation, _ func()) error { return b.Close() }, nil},
		"it is cancelled":   {func(_, _ *alsp.Simulation, cancel func()) error { cancel(); return nil }, context.Canceled},
		"it is closed":      {func(a, _ *alsp.Simulation, _ func()) error { return a.Close() }, alsp.ErrClosed},
	} {
		for question := range questions {
			if err := askSilent(t, question, c.interrupt); !errors.Is(err, c.want) {
				t.Errorf("%s, and %s: got %v, want %v", question, how, err, c.want)
			}
		}
	}
}

func TestVerifyAndSyncHaveAnswersForAMemberThatIsLeftAlone(t *testing.T) {
	s := newSite(t, "a", "b")
	a, b := s.join("a"), s.join("b")
	s.start(a, b)
	s.ok(b.Close())
	if faults, err := a.Verify(s.ctx, nil); len(faults) > 0 || err != nil {
		t.Error(faults, err)
	}
	s.ok(errors.Join(a.Sync(s.ctx, "tea", nil), second(a.Advance(s.ctx, alsp.Hour, nil))))
	if safe := a.Reachable(); safe < 100*365*alsp.Day {
		t.Errorf("alone, only %v is safe", safe)
	}
}

func TestAMemberRejoinsWithItsNumbersThoughAnotherHeldPartOfItsObject(t *testing.T) {
	s := newSite(t, "a", "b")
	a, b := s.join("a"), s.join("b")
	s.start(a, b)
	crate, err := b.Register(1, "Crate", "label")
	s.ok(errors.Join(err, b.Update(crate, alsp.Second, alsp.Float("weight", 1))))
	s.advance(alsp.Second, a, b)
	s.ok(a.Lock(crate, 2*alsp.Second, "label"))
	for now := 2 * alsp.Second; now <= 5*alsp.Second; now += alsp.Second {
		s.advance(now, a, b)
	}
	s.ok(errors.Join(a.Update(crate, 6*alsp.Second, alsp.String("label", "old")), b.Close()))

	s.config.Expect = nil
	rejoined := make(chan error, 1)
	go func() {
		b := s.join("b")
		now, err := b.Start(s.ctx)
		err = errors.Join(err, second(b.Advance(s.ctx, now, nil)))
		rejoined <- errors.Join(err, second(b.Register(1, "Crate")), b.Resign(s.ctx))
	}()
	inspector, err := alsp.Inspect(s.ctx, s.config)
	s.ok(err)
	defer inspector.Close()
	for back := false; !back && len(rejoined) == 0; { // a has yet to come to the loss
		status, err := inspector.Status(s.ctx)
		s.ok(err)
		back = slices.ContainsFunc(status.Members, func(m alsp.MemberStatus) bool { return m.Name == "b" && len(m.WaitingFor) > 0 })
	}
	s.ok(errors.Join(second(a.Advance(s.ctx, 10*alsp.Second, nil)), a.Resign(s.ctx), <-rejoined))
}

func TestALateEchoOfALossSparesTheObjectsOfAMemberThatHasRejoined(t *testing.T) {
	s := newSite(t, "a", "b", "c")
	a, b, c := s.join("a"), s.join("b"), s.join("c")
	s.start(a, b, c)
	crate, err := b.Register(1, "Crate", "label")
	s.ok(errors.Join(err, b.Update(crate, alsp.Second, alsp.Float("weight", 1))))
	for now := alsp.Second; now <= 5*alsp.Second; now += alsp.Second {
		s.advance(now, a, b, c)
		if now == alsp.Second {
			s.ok(a.Lock(crate, 2*alsp.Second, "label"))
		}
	}
	s.ok(b.Close())

	// a held part of the crate, so it repeats the removal, and in a long step it stamps that far ahead.
	done := make(chan error, 1)
	go func() { done <- errors.Join(second(a.Advance(s.ctx, 100*alsp.Second, nil)), a.Resign(s.ctx)) }()
	s.ok(second(c.Advance(s.ctx, 10*alsp.Second, nil)))
	s.config.Expect = nil
	b = s.join("b")
	s.start(b)
	s.ok(errors.Join(second(b.Register(1, "Crate")), b.Update(crate, 20*alsp.Second, alsp.Float("weight", 2))))
	s.together(func(sim *alsp.Simulation) error {
		return second(sim.Advance(s.ctx, 200*alsp.Second, func(e *alsp.Event) {
			if e.Type == alsp.Delete {
				t.Errorf("%s loses the new %v at %v, as %s", sim.Name(), e.Object, e.Time, e.Reason)
			}
		}))
	}, b, c)
	s.ok(<-done)
}
