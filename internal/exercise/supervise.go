package exercise

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/launch"
	"github.com/alsp/alsp/internal/process"
)

// running is a member's process, and after it has ended, what became of it.
type running struct {
	Member
	process    *process.Process
	output     []*lineWriter
	reportFile string

	ended   bool
	report  *launch.Report
	failure error
	stopped bool // by us, or by another's loss

	heard   time.Time // when it last answered the watch
	dropped bool      // the others went on without it, and its process had to be stopped
}

// lossError is the failure of a member, as against one of the run's own.
type lossError struct{ member *running }

func (e *lossError) Error() string {
	return fmt.Sprintf("member %s failed: %v", e.member.Name, e.member.failure)
}

// dispensable members, such as a display, are stopped when the rest have finished.
func (m Member) dispensable() bool { return m.Observer && !m.Expected }

func (m *running) resigned() bool { return m.report != nil && m.report.Resigned }

// supervise returns when the members have finished, or the run cannot go on.
func (r *runner) supervise(ctx context.Context, where Venue, members []*running) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	statuses := make(chan alsp.Status)
	expected := r.expected()
	go r.watch(ctx, where, expected, statuses)
	slow := time.After(slowStart)
	for _, relay := range r.relays {
		go func() { cancel(errors.Join(errors.New("a relay ended before the run did"), relay.Wait())) }()
	}
	exits := make(chan *running, len(members))
	for _, m := range members {
		if !m.ended {
			go func() { <-m.process.Done(); exits <- m }()
		}
	}
	defer r.screen.showProgress("")

	for slices.ContainsFunc(members, func(m *running) bool { return !m.ended && !m.dispensable() }) {
		select {
		case m := <-exits:
			if r.collect(m); m.failure == nil {
				continue
			}
			if !r.OnLoss.goesOn() {
				return &lossError{r.blame(m, members, exits)}
			}
			r.screen.note("%v; going on without it", &lossError{m})
		case status := <-statuses:
			r.screen.showProgress(progress(status, r.End))
			if err := r.checkRoll(status, members); err != nil {
				return err
			}
			dropAbandoned(status, members)
		case <-slow:
			r.noteUnheard(members)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if !slices.ContainsFunc(members, func(m *running) bool { return m.resigned() && m.failure == nil }) {
		return errors.New("no member reached the end")
	}
	return r.checkSaved(members)
}

// collect notes how a member ended.
func (r *runner) collect(m *running) {
	if m.ended {
		return
	}
	m.ended, m.failure = true, m.process.Wait()
	for _, w := range m.output {
		w.flush()
	}
	m.report, _ = launch.ReadReport(m.reportFile) // a member that has died leaves none
	if m.dropped {
		m.failure = errDeclaredLost
	}
	if m.failure == nil && !m.resigned() && !m.dispensable() {
		m.failure = fmt.Errorf("it ended without resigning as %s", m.Name)
	}
}

func (r *runner) stop(members []*running) {
	r.screen.stopping.Store(true)
	defer r.screen.stopping.Store(false)
	var stopping sync.WaitGroup
	for _, m := range members {
		if !m.ended {
			stopping.Go(func() {
				m.process.Stop()
				r.collect(m)
				m.stopped = m.failure != nil
			})
		}
	}
	stopping.Wait()
}
