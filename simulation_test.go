package alsp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/model"
)

func TestRefusalsMatchTheirErrorsAndHaveNoEffect(t *testing.T) {
	s := newSite(t)
	sim := s.join("a")
	if err := sim.Interact("Order", alsp.Untimed); !errors.Is(err, alsp.ErrState) {
		t.Errorf("before start: %v", err)
	}
	s.start(sim)
	crate, err := sim.Register(1, "Crate", "label")
	s.ok(err)
	for _, refused := range []struct {
		err, want error
		says      string
	}{
		{sim.Update(crate, alsp.Second/2, alsp.Float("weight", 1)), alsp.ErrTooEarly, "0.5 is before 1, the current time 0 plus lookahead 1"},
		{sim.Update(crate, alsp.Second, alsp.Float("wieght", 1)), alsp.ErrUnknown, `did you mean "weight"`},
		{sim.Update(crate, alsp.Second, alsp.String("weight", "heavy")), alsp.ErrType, "weight of Crate"},
		{sim.Update(crate, alsp.Second, alsp.String("label", "x")), alsp.ErrNotOwner, "label of a:1"},
		{sim.Update(crate, alsp.Second, alsp.Bytes("load", make([]byte, 18<<20))), alsp.ErrLimit, "limit"},
		{sim.Update(alsp.ObjectID{Origin: "b", Number: 1}, alsp.Second), alsp.ErrUnknown, "b:1"},
		{second(sim.Register(1, "Crate")), alsp.ErrDuplicate, "a:1"},
		{sim.Subscribe("Crate", alsp.Where("weight >")), alsp.ErrSyntax, ""},
		{sim.Save("../up", alsp.Second), alsp.ErrType, "label"},
	} {
		if !errors.Is(refused.err, refused.want) || !strings.Contains(refused.err.Error(), refused.says) || string(refusal.CodeOf(refused.err)) != refused.want.Error() {
			t.Errorf("got %v, want %v that says %q", refused.err, refused.want, refused.says)
		}
	}
	late := s.join("b")
	s.start(late)
	s.ok(sim.Resign(s.ctx))
	var heard []string
	s.ok(second(late.Advance(s.ctx, alsp.Minute, into(&heard))))
	if want := []string{"resigned a 1"}; !slices.Equal(heard, want) {
		t.Errorf("the other member heard %q", heard)
	}
}

func TestATakenNameOrAConflictingModelIsRefusedAndTheRestGoOn(t *testing.T) {
	s := newSite(t)
	first := s.join("a")
	s.start(first)
	config := s.config
	config.Name = "a"
	if _, err := alsp.Join(s.ctx, config); !errors.Is(err, alsp.ErrDuplicate) {
		t.Errorf("the same name: %v", err)
	}
	config.Name, config.Model = "b", model.MustParse(`{name: depot, objects: {Crate: {weight: string}}}`)
	if _, err := alsp.Join(s.ctx, config); !errors.Is(err, alsp.ErrConflict) || !strings.Contains(err.Error(), "weight") {
		t.Errorf("another type: %v", err)
	}
	if now, err := first.Advance(s.ctx, alsp.Hour, nil); now != alsp.Hour || err != nil {
		t.Error(now, err)
	}
}

func TestTheMergedModelReachesEveryoneInAnyOrder(t *testing.T) {
	wider := func(c *alsp.Config) {
		c.Model = model.MustParse(`{name: depot, objects: {Van: {}, Crate: {colour: string, weight: float64}}, interactions: {Order: {}}}`)
	}
	var digests []uint64
	for _, widerFirst := range []bool{true, false} {
		s := newSite(t, "a", "b")
		var a, b *alsp.Simulation
		if widerFirst {
			b, a = s.join("b", wider), s.join("a")
		} else {
			a, b = s.join("a"), s.join("b", wider)
		}
		s.start(a, b)
		crate, err := b.Register(1, "Crate")
		s.ok(errors.Join(err, b.Update(crate, alsp.Second, alsp.Float("weight", 7)), b.Resign(s.ctx, alsp.Keep())))
		var weight float64
		s.ok(second(a.Next(s.ctx, alsp.End, func(e *alsp.Event) {
			if e.Type == alsp.Create {
				weight, _ = e.Float("weight")
			}
		})))
		if _, err := a.Model().Class("Van"); err != nil || weight != 7 {
			t.Error(weight, err)
		}
		digests = append(digests, a.Digest())
	}
	if digests[0] != digests[1] || digests[0] == 0 {
		t.Errorf("digests %x", digests)
	}
}

func TestAMemberAloneIsGrantedWhateverItAsks(t *testing.T) {
	s := newSite(t)
	sim := s.join("a")
	s.start(sim)
	for _, target := range []alsp.Time{0, alsp.Day, alsp.End} {
		if now, err := sim.Next(s.ctx, target, nil); now != target || err != nil {
			t.Errorf("next %v: %v, %v", target, now, err)
		}
	}
	s.ok(sim.Resign(s.ctx))
}

type lines chan string

func (l lines) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

func logTo(w io.Writer) func(*alsp.Config) {
	return func(c *alsp.Config) { c.Logger = slog.New(slog.NewTextHandler(w, nil)) }
}

func TestAWaitThatLastsNamesWhomItWaitsForAndCanBeResumed(t *testing.T) {
	t.Parallel()
	s, log := newSite(t, "fast", "slow"), make(lines, 1)
	fast, slow := s.join("fast", logTo(log)), s.join("slow")
	s.start(fast, slow)
	ctx, cancel := context.WithCancel(s.ctx)
	go func() {
		defer cancel()
		if line := <-log; !strings.Contains(line, "slow (time 0, lookahead 1)") || !strings.Contains(line, "in=advance") {
			t.Errorf("the log says %s", line)
		}
	}()
	if _, err := fast.Advance(ctx, 5*alsp.Second, nil); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	s.advance(5*alsp.Second, fast, slow)
}

func TestAStartThatLastsNamesTheMissingMember(t *testing.T) {
	t.Parallel()
	s, log := newSite(t, "here", "absent"), make(lines, 1)
	sim := s.join("here", logTo(log))
	go func() {
		if line := <-log; !strings.Contains(line, "expected=absent") {
			t.Errorf("the log says %s", line)
		}
		_ = sim.Close()
	}()
	if _, err := sim.Start(s.ctx); !errors.Is(err, alsp.ErrClosed) {
		t.Error(err)
	}
}

func TestCallsAreSafeFromAnyGoroutine(t *testing.T) {
	const senders, each = 4, 2000
	s := newSite(t, "a", "b")
	a, b := s.join("a"), s.join("b")
	s.start(a, b)
	var running sync.WaitGroup
	var got atomic.Int64
	for range senders {
		running.Go(func() {
			for i := range each {
				if err := a.Interact("Order", alsp.Untimed, alsp.Int("count", int64(i))); err != nil {
					t.Error(err, a.Now(), a.Digest())
				}
			}
		})
	}
	s.together(func(sim *alsp.Simulation) error {
		for got.Load() < senders*each {
			if err := sim.Poll(s.ctx, time.Millisecond, func(*alsp.Event) {
				if got.Add(1) == 1 && !errors.Is(sim.Poll(s.ctx, 0, nil), alsp.ErrState) {
					t.Error("a wait inside a wait was not refused")
				}
			}); err != nil {
				return err
			}
		}
		return nil
	}, a, b)
	running.Wait()
}

// Each member sends far more than any window before it takes anything.
func TestFloodsOfEveryShapeComplete(t *testing.T) {
	const total = 400
	note := alsp.Bytes("note", make([]byte, 32<<10))
	for _, shape := range []struct{ members, senders int }{{2, 2}, {5, 1}, {5, 4}, {5, 5}} {
		for _, at := range []alsp.Time{alsp.Untimed, alsp.Second} {
			names := strings.Split("abcde"[:shape.members], "")
			s := newSite(t, names...)
			var sims []*alsp.Simulation
			for _, name := range names {
				sims = append(sims, s.join(name))
			}
			s.start(sims...)
			s.together(func(sim *alsp.Simulation) (err error) {
				each, got := total/shape.senders, 0
				want := each * shape.senders
				if slices.Index(sims, sim) < shape.senders {
					for want -= each; each > 0 && err == nil; each-- {
						err = sim.Interact("Order", at, note)
					}
				}
				if _, waitErr := sim.Advance(s.ctx, alsp.Second, func(*alsp.Event) { got++ }); got != want {
					return fmt.Errorf("%+v: got %d of %d: %w", shape, got, want, errors.Join(err, waitErr))
				}
				return errors.Join(err, sim.Resign(s.ctx))
			}, sims...)
		}
	}
}

func TestLossPolicies(t *testing.T) {
	for policy, want := range map[alsp.LossPolicy][]string{
		alsp.Continue:    {"create a", "delete a 1 lost", "lost a 1"},
		alsp.KeepObjects: {"create a", "lost a 1"},
		alsp.Halt:        {"create a"},
	} {
		s := newSite(t, "a", "b")
		s.config.OnLoss = policy
		a, b := s.join("a"), s.join("b")
		s.start(a, b)
		crate, err := a.Register(1, "Crate")
		s.ok(errors.Join(err, a.Update(crate, alsp.Untimed, alsp.Float("weight", 1))))
		var heard []string
		s.ok(b.Poll(s.ctx, time.Minute, into(&heard)))
		s.ok(a.Close())
		_, err = b.Advance(s.ctx, alsp.Minute, into(&heard))
		if !slices.Equal(heard, want) || errors.Is(err, alsp.ErrLost) != (policy == alsp.Halt) {
			t.Errorf("%s: heard %q, then %v", policy, heard, err)
		}
	}
}

func TestAStepThroughTheAPIAllocatesNothing(t *testing.T) {
	s := newSite(t)
	sim := s.join("a")
	s.start(sim)
	crate, err := sim.Register(1, "Crate")
	s.ok(err)
	allocations := testing.AllocsPerRun(1000, func() {
		next := sim.Earliest()
		if sim.Update(crate, next, alsp.Float("weight", float64(next)), alsp.String("label", "x")) != nil || second(sim.Advance(s.ctx, next, nil)) != nil {
			t.Fail()
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations a step", allocations)
	}
}
