package alsp

import (
	"context"
	"errors"
	"time"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/refusal"
)

var errWaiting = refusal.New(refusal.State, "another wait is under way: a simulation waits for one thing at a time")

// wait makes a call that waits.
func (s *Simulation) wait(do func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting {
		return errWaiting
	}
	s.waiting = true
	defer func() {
		s.waiting = false
		s.rouse()
	}()
	return do()
}

// Start ends set-up, waits for the expected members, and returns the time at which the simulation starts:
// 0, or for a late joiner as far as the others have come. What was declared so far holds from the first instant.
func (s *Simulation) Start(ctx context.Context) (now Time, err error) {
	err = s.wait(func() error {
		err := s.start(ctx)
		if now = s.core.Now(); errors.Is(err, ErrRestored) { // by federates, before we had begun
			return nil
		}
		return err
	})
	return now, err
}

func (s *Simulation) start(ctx context.Context) error {
	if err := s.giveStateBack(); err != nil {
		return err
	}
	if err := s.core.Start(); err != nil {
		return err
	}
	defer s.flush()
	return s.drive(ctx, nil)
}

// Advance delivers every event up to and including t, and returns t once no other can come.
//
// If ctx ends first, the promise to send nothing before t plus lookahead stands:
// call Advance again with the same t, or resign.
func (s *Simulation) Advance(ctx context.Context, t Time, h Handler) (Time, error) {
	return s.advance(ctx, acm.Advancing, t, h)
}

// Next delivers every event of the earliest time up to t and returns that time, or returns t if there is none.
// The simulation's own next event is at t; with none, pass End. An interrupted Next resumes as Advance does.
func (s *Simulation) Next(ctx context.Context, t Time, h Handler) (Time, error) {
	return s.advance(ctx, acm.NextEvent, t, h)
}

func (s *Simulation) advance(ctx context.Context, mode acm.Mode, t Time, h Handler) (now Time, err error) {
	err = s.wait(func() error {
		err := s.core.Advance(mode, t)
		if err == nil {
			s.flushIfStale()
			err = s.drive(ctx, h)
		}
		now = s.core.Now()
		return err
	})
	return now, err
}

// Poll delivers the dispatches that have come. If none has, it waits up to that long for one.
func (s *Simulation) Poll(ctx context.Context, wait time.Duration, h Handler) error {
	return s.wait(func() error {
		before := s.core.Handed()
		nap := s.beginNaps(ctx, "")
		defer nap.end()
		for {
			if err := s.core.Poll(); err != nil {
				return err
			}
			s.flush()
			got := s.pump()
			if err := s.drive(ctx, h); err != nil {
				return err
			}
			if s.core.Handed() != before {
				s.flush()
				return nil
			}
			left := wait - nap.lasted()
			if left <= 0 {
				return nil
			}
			if !got {
				nap.take(left)
			}
		}
	})
}

// Sync waits until every regulating member, and every expected observer, has called Sync with this label.
// Dispatches that they sent before are delivered first. A label can be used again.
func (s *Simulation) Sync(ctx context.Context, label string, h Handler) error {
	return s.wait(func() error {
		if err := s.core.Sync(label); err != nil {
			return err
		}
		s.flush()
		return s.drive(ctx, h)
	})
}

// Reachable returns the latest time that Advance would grant without waiting, by what has arrived so far.
// A display can sleep, Poll and advance to it, which costs the others less than waking for every event.
func (s *Simulation) Reachable() Time { return read(s, (*acm.Core).Reachable) }

// Reached returns the latest time that another regulating member is known to have been granted. A pause cannot
// fall before an observer's time, so a display should go no further than this.
func (s *Simulation) Reached() Time { return read(s, (*acm.Core).Reached) }
