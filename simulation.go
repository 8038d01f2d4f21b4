package alsp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/launch"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/model"
)

// Simulation is one member of a confederation.
type Simulation struct {
	config Config

	mu   sync.Mutex
	core *acm.Core
	node *stream.Node
	driver

	waiting bool     // a wait is under way
	resume  *resumed // the state that Start has yet to give back
	storing sync.WaitGroup
}

// Join joins a confederation, or founds it if nobody is there. It fails if the name is taken or the model
// conflicts with the other members'. The simulation holds nobody back until it calls Start.
func Join(ctx context.Context, config Config) (*Simulation, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	if err := config.check(); err != nil {
		return nil, err
	}
	node, err := config.open(ctx, false)
	if err != nil {
		return nil, err
	}
	s := &Simulation{config: config, node: node}
	s.born, s.kick = time.Now(), make(chan struct{}, 1)
	if s.core, err = s.newCore(config.Restore); err != nil {
		return nil, errors.Join(err, node.Close())
	}
	go s.standBy()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.drive(ctx, nil); err != nil {
		return nil, errors.Join(err, s.detach())
	}
	s.rouse()
	return s, nil
}

// Name returns the simulation's name.
func (s *Simulation) Name() string { return s.config.Name }

// Lookahead returns the simulation's lookahead.
func (s *Simulation) Lookahead() Time { return s.config.Lookahead }

func read[T any](s *Simulation, get func(*acm.Core) T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return get(s.core)
}

// Model returns the simulation's model, merged with those of the members that it has met.
func (s *Simulation) Model() *model.Model { return read(s, (*acm.Core).Model) }

// Now returns the time last granted.
func (s *Simulation) Now() Time { return read(s, (*acm.Core).Now) }

// Earliest returns the earliest time that an event may carry now: the current time plus lookahead.
// In a Handler it is the time about to be granted plus lookahead.
func (s *Simulation) Earliest() Time { return read(s, (*acm.Core).Earliest) }

// Digest sums up the events delivered so far, dispatches aside. Runs that repeat have the same digest.
func (s *Simulation) Digest() uint64 { return read(s, (*acm.Core).Digest) }

// ResignOption changes how a simulation leaves.
type ResignOption func(*resignation)

type resignation struct {
	keep    bool
	handler Handler
}

// Keep leaves the simulation's objects in the confederation, unlocked, instead of deleting them.
func Keep() ResignOption { return func(r *resignation) { r.keep = true } }

// Handle hears the outcome of a save that Resign waits for.
func Handle(h Handler) ResignOption { return func(r *resignation) { r.handler = h } }

// Resign leaves the confederation and closes the simulation. Events already sent are still delivered, and its
// objects are deleted after the last of them. It waits until the others have got all that, and for the outcome
// of a save under way, but never for time.
func (s *Simulation) Resign(ctx context.Context, options ...ResignOption) error {
	var r resignation
	for _, option := range options {
		option(&r)
	}
	return s.wait(func() error {
		if err := s.core.Resign(r.keep); err != nil {
			return err
		}
		if err := s.drive(ctx, r.handler); err != nil {
			return err
		}
		if err := s.await(ctx, "resign", s.node.Drained); err != nil {
			return err
		}
		return s.close()
	})
}

// Close frees the simulation's resources, and ends any call that is blocked. Unless the simulation has resigned,
// the others see it as lost. Closing again does nothing, so Close can be deferred right after Join.
func (s *Simulation) Close() error {
	s.mu.Lock()
	err := s.close()
	s.mu.Unlock()
	s.storing.Wait()
	return err
}

func (s *Simulation) close() error {
	if s.closed {
		return nil
	}
	if s.closed = true; !s.core.Resigned() || s.core.Err() == nil && !s.node.Drained() {
		s.core.Fail(ErrClosed)
	}
	return errors.Join(s.detach(), s.report().Write())
}

func (s *Simulation) report() launch.Report {
	r := launch.Report{Name: s.config.Name, Time: s.core.Now(), Digest: fmt.Sprintf("%016x", s.core.Digest()), Lost: s.core.Lost()}
	r.Sent, r.Received = s.core.Counts()
	r.Resigned = s.core.Resigned() && s.core.Err() == nil
	return r
}
