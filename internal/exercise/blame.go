package exercise

import (
	"cmp"
	"errors"
	"os/exec"
	"slices"
	"time"
)

var errDeclaredLost = errors.New("the confederation declared it lost")

// settle is how long a lost member's process may take to end after a survivor's has.
const settle = 2 * time.Second

// suspicion ranks the members as the cause of a halt.
type suspicion int

const (
	cleared suspicion = iota // it has not failed, or it saw a loss first
	unclear                  // it failed and left no report
	accused                  // another member saw it lost
	certain                  // it was killed, or left before any loss
)

func (m *running) suspicion(members []*running) suspicion {
	var exit *exec.ExitError
	switch {
	case m.report != nil && len(m.report.Lost) > 0:
		return cleared
	case m.failure != nil && (m.report != nil || errors.As(m.failure, &exit) && exit.ExitCode() < 0):
		return certain
	case m.declaredLost(members):
		return accused
	case m.failure != nil:
		return unclear
	}
	return cleared
}

func (m *running) declaredLost(members []*running) bool { return m.accusers(members) > 0 }

// accusers settles a tie in suspicion: an evicted member may take one of its evictors for lost.
func (m *running) accusers(members []*running) (count int) {
	for _, o := range members {
		if o.report != nil && slices.Contains(o.report.Lost, m.Name) {
			count++
		}
	}
	return count
}

// blame finds the cause of a failure. A member that halts on hearing of a loss may well end before the
// lost member's process does, and without a report, so the first to fail is only the first suspect.
func (r *runner) blame(cause *running, members []*running, exits <-chan *running) *running {
	timeout := time.After(settle)
	for waiting := true; ; {
		for _, m := range members {
			if cmp.Or(cmp.Compare(m.suspicion(members), cause.suspicion(members)), m.accusers(members)-cause.accusers(members)) > 0 {
				cause = m
			}
		}
		if !waiting || cause.suspicion(members) == certain || !slices.ContainsFunc(members, func(m *running) bool { return !m.ended }) {
			break
		}
		select {
		case m := <-exits:
			r.collect(m)
		case <-timeout:
			waiting = false
		}
	}
	for _, m := range members {
		m.stopped = m != cause && m.failure != nil && m.suspicion(members) != certain
	}
	if !cause.ended {
		cause.dropped = true
		cause.process.Stop()
		r.collect(cause)
	}
	if cause.failure == nil {
		cause.failure = errDeclaredLost
	}
	return cause
}
