package record

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/journal"
	"github.com/alsp/alsp/internal/refusal"
)

// dispatchPatience is how long a refused call waits for a dispatch that the recorded member may have acted on.
const dispatchPatience = time.Second

// standIn plays one journal.
type standIn struct {
	*Journal
	replay   *Replay
	namesake *standIn // the member that had the name before
	sim      *alsp.Simulation
	outcome  Outcome

	call                  func() // lets a late joiner join
	called, started, done chan struct{}

	// within holds the calls that were made within the coming wait, each with its mark.
	within   []step
	mark     journal.Mark
	departed bool // it has been handed something that the recorded member was not
	event    alsp.Event
	values   []alsp.Value
}

func newStandIn(r *Replay, j *Journal) *standIn {
	s := &standIn{Journal: j, replay: r, called: make(chan struct{}), started: make(chan struct{}), done: make(chan struct{})}
	s.call, s.outcome = sync.OnceFunc(func() { close(s.called) }), Outcome{Name: j.Name, Recorded: j.Digest}
	return s
}

func (s *standIn) joinsLate() bool { return s.Whole && s.Late && s.Time > 0 || s.namesake != nil }

func (s *standIn) follows(other *standIn) bool {
	return s.namesake != nil && (s.namesake == other || s.namesake.follows(other))
}

func (s *standIn) join(ctx context.Context) (err error) {
	config := s.replay.Config
	config.Name, config.Lookahead, config.Observer, config.Model, config.OnLoss = s.Name, s.Lookahead, s.Observer, s.FirstModel, alsp.Continue
	if s.KeepOnLoss {
		config.OnLoss = alsp.KeepObjects
	}
	if s.joinsLate() {
		config.Expect = nil
	}
	if !s.Whole {
		config.Pace = 0
	}
	if s.sim, err = alsp.Join(ctx, config); err != nil {
		return fmt.Errorf("playing %q: %w", s.Name, err)
	}
	return nil
}

func (s *standIn) awaitTurn(ctx context.Context) error {
	turns := []chan struct{}{s.called}
	if s.namesake != nil {
		turns = append(turns, s.namesake.done)
	}
	for _, turn := range turns {
		select {
		case <-turn:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return s.join(ctx)
}

var errResigned = errors.New("resigned")

func (s *standIn) play(ctx context.Context) error {
	defer close(s.done)
	if s.joinsLate() {
		if err := s.awaitTurn(ctx); err != nil {
			return err
		}
	}
	defer s.sim.Close()
	defer context.AfterFunc(ctx, func() { _ = s.sim.Close() })() // a send that is blocked heeds no context
	defer func() { s.outcome.Time, s.outcome.Digest = s.sim.Now(), s.sim.Digest() }()
	for step, err := range s.steps() {
		if err == nil {
			err = s.take(ctx, step)
		}
		switch {
		case errors.Is(err, errResigned):
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return fmt.Errorf("playing %q: %w", s.Name, err)
		}
	}
	if s.catchUp(ctx, func(journal.Mark) bool { return true }); s.lost {
		s.sim.Flush()
		return nil
	}
	return s.sim.Resign(ctx, alsp.Keep())
}

func (s *standIn) take(ctx context.Context, step *step) error {
	switch {
	case step.is(journal.OpHead), step.is(journal.OpModel), step.is(journal.OpTenure):
	case step.is(journal.Start):
		defer close(s.started)
		_, err := s.sim.Start(ctx)
		return err
	case step.is(journal.OpMark):
		s.mark = step.mark
	case step.is(journal.OpGrant):
		s.mark = journal.Mark{}
		return s.wait(ctx, step.grant)
	case step.is(journal.OpResignation):
		s.catchUp(ctx, func(journal.Mark) bool { return true })
		var options []alsp.ResignOption
		if step.keep {
			options = append(options, alsp.Keep())
		}
		if err := s.sim.Resign(ctx, options...); err != nil {
			return err
		}
		return errResigned
	case s.mark.Set:
		step.mark = s.mark
		s.within = append(s.within, *step)
	default:
		return s.tolerate(s.insist(ctx, step))
	}
	return nil
}

// insist repeats a call that may have rested on a dispatch, which comes at no fixed moment.
func (s *standIn) insist(ctx context.Context, step *step) error {
	err := s.perform(ctx, step)
	for waited := time.Duration(0); waited < dispatchPatience && s.outcome.Refused == 0 && (errors.Is(err, alsp.ErrUnknown) || errors.Is(err, alsp.ErrNotOwner)); {
		began := time.Now()
		if err = s.sim.Poll(ctx, dispatchPatience-waited, nil); err == nil {
			err = s.perform(ctx, step)
		}
		waited += time.Since(began)
	}
	return err
}

// tolerate goes on after a refusal, since a member that is being debugged may well have changed the world.
func (s *standIn) tolerate(err error) error {
	if refusal.CodeOf(err) == "" {
		return err
	}
	if s.outcome.Refused++; s.outcome.Refused == 1 {
		s.replay.log.Warn("a recorded call is refused, and left out", "member", s.Name, "time", s.sim.Now(), "why", err)
	}
	return nil
}

// catchUp makes the calls within a wait whose moment has come. A fatal error shows in the wait.
func (s *standIn) catchUp(ctx context.Context, due func(journal.Mark) bool) {
	for len(s.within) > 0 && due(s.within[0].mark) {
		_ = s.tolerate(s.perform(ctx, &s.within[0]))
		s.within = s.within[1:]
	}
}

func (s *standIn) wait(ctx context.Context, g journal.Grant) (err error) {
	s.replay.admit(ctx, s, g.Granted.Time)
	reached := func(t alsp.Time) {
		s.catchUp(ctx, func(m journal.Mark) bool { return m.Time <= t && m.Digest == s.sim.Digest() })
	}
	wait, now := s.sim.Advance, s.sim.Now()
	if g.Next {
		wait = s.sim.Next
	}
	if g.Granted.Round == 0 { // should the event that ended the wait not come, go no further than it did
		g.Target = g.Granted.Time
	}
	reached(now)
	for again := now <= g.Target; again && err == nil; again = now < g.Granted.Time {
		now, err = wait(ctx, g.Target, func(e *alsp.Event) { reached(e.Time) })
	}
	s.catchUp(ctx, func(journal.Mark) bool { return true })
	switch {
	case err != nil:
	case !s.Whole && s.replay.Config.Pace > 0:
		s.replay.beginPace(ctx)
	case s.Whole && !s.Observer && !s.departed && s.sim.Digest() != g.Digest:
		s.departed = true
		s.replay.log.Warn("the run departs from the recording: a played member is handed something else", "member", s.Name, "time", now)
	}
	return s.tolerate(err)
}
