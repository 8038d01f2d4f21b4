package alsp

import (
	"context"
	"errors"
	"time"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/acm/journal"
	"github.com/alsp/alsp/internal/stream"
)

// Whoever waits, drives: handing a message to another goroutine would cost more than the protocol does.
// So the caller that is blocked reads the path itself, and standBy takes over only while nobody does.
// Everything here runs with the mutex held, which it lets go only to sleep and to call the simulation.

// staleAfter is how long a simulation may run without telling the others how far it has come. Within it,
// waits that need nothing from the others share one write.
const staleAfter = 20 * time.Microsecond

type driver struct {
	born     time.Time     // the origin of cheap readings of the monotonic clock
	flushed  time.Duration // when the simulation last flushed or woke
	pumps    uint64
	sends    uint64
	asleep   bool // a goroutine is in Node.Wait
	prodded  bool // and has been woken to flush
	starved  int  // goroutines that wait for credit
	dozing   bool // standBy is in a long sleep
	kick     chan struct{}
	detached bool
	closed   bool
}

// drive carries the core's wait to its end.
func (s *Simulation) drive(ctx context.Context, h Handler) error {
	nap := s.beginNaps(ctx, "wait")
	defer nap.end()
	for blocked := false; ; {
		if err := ctx.Err(); err != nil {
			s.core.Interrupt()
			return err
		}
		switch s.core.Step() {
		case acm.Delivered:
			if h != nil {
				e := (*Event)(s.core.Event())
				s.rouse()
				s.unlocked(func() { h(e) })
			}
		case acm.Blocked:
			blocked = true
			if s.flush(); !s.pump() {
				nap.take(s.core.Patience())
			}
		case acm.Done:
			if blocked {
				s.flushed = time.Since(s.born)
			}
			return nil
		case acm.NeedState:
			s.cut()
		case acm.Restarting:
			return s.restart(ctx)
		default:
			return s.core.Err()
		}
	}
}

func (s *Simulation) unlocked(do func()) {
	s.mu.Unlock()
	defer s.mu.Lock()
	do()
}

// await drives the network until done, for the waits that are not the core's.
func (s *Simulation) await(ctx context.Context, what string, done func() bool) error {
	nap := s.beginNaps(ctx, what)
	defer nap.end()
	for {
		s.flush()
		got := s.pump()
		if err := errors.Join(s.core.Err(), ctx.Err()); err != nil || done() {
			return err
		}
		if !got {
			nap.take(10 * time.Millisecond)
		}
	}
}

func (s *Simulation) flush() {
	if !s.detached {
		s.core.Report()
		s.node.Flush()
	}
}

func (s *Simulation) flushIfStale() {
	if now := time.Since(s.born); now-s.flushed > staleAfter {
		s.flushed = now
		s.flush()
	}
}

// pump moves what has come into the core, and reports whether there was anything.
func (s *Simulation) pump() bool {
	if s.detached {
		return true
	}
	s.pumps++
	got, err := s.node.Poll(s.core)
	if errors.Is(err, stream.ErrDropped) {
		err = dropped{err}
	}
	if err != nil {
		s.core.Fail(err)
		got = true
	}
	// A member that itself waits for credit must take all that comes, or two could wait for each other.
	s.node.Hold(s.starved == 0 && s.core.Saturated())
	if got {
		s.prod()
	}
	return got
}

type dropped struct{ error }

func (dropped) Is(target error) bool { return target == ErrDropped }

// prod wakes the goroutine that sleeps on the path, since another has changed something.
func (s *Simulation) prod() {
	if s.asleep && !s.prodded {
		s.prodded = true
		s.node.Wake()
	}
}

// sent follows every call that may have sent something.
func (s *Simulation) sent() error {
	s.sends++
	if s.asleep || s.dozing {
		s.prod()
		s.rouse()
	}
	if s.detached || !s.node.Congested() {
		return nil
	}
	s.starved++
	defer func() {
		s.starved--
		s.rouse()
	}()
	return s.await(context.Background(), "send", func() bool { return !s.node.Congested() })
}

// detach leaves the network. The others see a loss unless we have resigned.
func (s *Simulation) detach() error {
	if s.detached {
		return nil
	}
	s.core.FlushJournal()
	s.node.Flush()
	for s.detached = true; s.asleep; s.unlocked(func() { time.Sleep(50 * time.Microsecond) }) {
		s.node.Wake()
	}
	s.dozing = true
	s.rouse()
	return s.node.Close()
}

// call makes a call that does not wait.
func (s *Simulation) call(do func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := do(); err != nil {
		return err
	}
	return s.sent()
}

// noted makes a call that a recorder is to hear of.
func (s *Simulation) noted(call journal.Call, do func() error) error {
	return s.call(func() error {
		err := do()
		if err == nil {
			s.core.Note(call)
		}
		return err
	})
}
