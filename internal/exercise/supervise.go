package exercise

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/process"
)

// running is a member's process, and after it has ended, what became of it.
type running struct {
	Member
	process *process.Process
	output  []*lineWriter

	ended   bool
	report  *alsp.Report
	failure error
	stopped bool // by us, or by another's loss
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
func (r *runner) supervise(ctx context.Context, members []*running) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cancel(nil)
	statuses := make(chan alsp.Status)
	if r.screen.terminal || r.OnLoss.goesOn() {
		watching.Go(func() { r.watch(ctx, statuses) })
	}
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
				return &lossError{r.blame(m, members)}
			}
			r.screen.note("%v; going on without it", &lossError{m})
		case status := <-statuses:
			r.screen.showProgress(progress(status, r.End))
			if m := awaitedInVain(status, members); m != nil {
				return fmt.Errorf("%w, and the others cannot start without it", &lossError{m})
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if !slices.ContainsFunc(members, func(m *running) bool { return m.resigned() && m.failure == nil }) {
		return errors.New("no member reached the end")
	}
	return nil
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
	var report alsp.Report
	data, err := os.ReadFile(filepath.Join(r.reports, url.PathEscape(m.Name)+".json"))
	if err == nil && json.Unmarshal(data, &report) == nil {
		m.report = &report
	}
	if m.failure == nil && !m.resigned() && !m.dispensable() {
		m.failure = fmt.Errorf("it ended without resigning as %s", m.Name)
	}
}

// blame finds the cause of a failure: a member that halts on hearing of a loss
// may well end before the lost member's process does.
func (r *runner) blame(failed *running, members []*running) *running {
	if failed.report == nil || len(failed.report.Lost) == 0 {
		return failed
	}
	i := slices.IndexFunc(members, func(m *running) bool { return m.Name == failed.report.Lost[0] })
	if i < 0 || members[i].stopped {
		return failed
	}
	failed.stopped = true
	cause := members[i]
	select {
	case <-cause.process.Done():
		r.collect(cause)
	case <-time.After(2 * time.Second):
		cause.process.Stop()
		r.collect(cause)
		cause.failure = nil
	}
	if cause.failure == nil {
		cause.failure = errors.New("the confederation declared it lost")
	}
	return r.blame(cause, members)
}

func awaitedInVain(status alsp.Status, members []*running) *running {
	for _, m := range members {
		if m.failure != nil && slices.Contains(status.Missing, m.Name) {
			return m
		}
	}
	return nil
}

func (r *runner) stop(members []*running) {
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

// watch reports the confederation's status until ctx ends. It only informs, so
// a failure to look is no failure of the run.
func (r *runner) watch(ctx context.Context, statuses chan<- alsp.Status) {
	config := r.Config
	config.Connect = r.entries[0]
	inspector, err := alsp.Inspect(ctx, config)
	if err != nil {
		return
	}
	defer inspector.Close()
	for ctx.Err() == nil {
		if status, err := inspector.Status(ctx); err == nil {
			select {
			case statuses <- status:
			case <-ctx.Done():
			}
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
		}
	}
}
