package exercise

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/alsp/alsp"
)

const (
	// slowStart is how long a member may take to join before the user is told.
	slowStart = 10 * time.Second
	// abandoned is how long a member that the others have left behind may stay silent.
	abandoned = 2 * time.Second
)

// watch reports the confederation's status: often until the expected members have started, and after that only
// if there is a use for it. A failure to look is no failure of the run.
func (r *runner) watch(ctx context.Context, where Venue, expected []string, statuses chan<- alsp.Status) {
	inspector, err := where.Inspector()
	if err != nil {
		return
	}
	throughout := r.screen.terminal || r.OnLoss.goesOn() || slices.ContainsFunc(r.Members, func(m Member) bool { return m.Observer && m.Expected })
	for pause := 20 * time.Millisecond; ctx.Err() == nil; {
		status, _ := inspector.Status(ctx) // on failure, nobody has answered
		select {
		case statuses <- status:
		case <-ctx.Done():
		}
		expected = slices.DeleteFunc(expected, func(name string) bool { return answers(status, name) })
		if len(expected) == 0 || len(status.Missing) == 0 && status.Time > 0 {
			if pause = 100 * time.Millisecond; !throughout {
				return
			}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func answers(status alsp.Status, name string) bool {
	return slices.ContainsFunc(status.Members, func(s alsp.MemberStatus) bool { return s.Name == name && !s.Silent })
}

// checkRoll compares those who have joined with what the exercise says.
func (r *runner) checkRoll(status alsp.Status, members []*running) error {
	var unheard []string
	for _, m := range members {
		if answers(status, m.Name) {
			m.heard = time.Now()
		}
		if !slices.Contains(status.Missing, m.Name) {
			continue
		}
		if m.failure != nil {
			return fmt.Errorf("%w, and the others cannot start without it", &lossError{m})
		}
		if m.heard.IsZero() {
			unheard = append(unheard, m.Name)
		}
	}
	for _, s := range status.Members {
		switch i := slices.IndexFunc(members, func(m *running) bool { return m.Name == s.Name }); {
		case s.Silent || s.Observer:
		case i >= 0 && members[i].Observer:
			return observerError(s.Name)
		case i < 0 && len(unheard) > 0 && !r.open:
			return fmt.Errorf("%q has joined, which the exercise does not name, while the run waits for %q: a member must join under its name in the exercise", s.Name, unheard)
		}
	}
	return nil
}

func observerError(name string) error {
	return fmt.Errorf("member %s has observer: true, but joins with a lookahead: remove the setting, or have it join as an observer", name)
}

func (r *runner) noteUnheard(members []*running) {
	if slices.ContainsFunc(members, func(m *running) bool { return m.process != nil && m.resigned() }) {
		return
	}
	for _, m := range members {
		if m.Expected && !m.ended && m.heard.IsZero() {
			r.screen.note("still waiting for %s to join: it must take its name, confederation and address from the ALSP_ variables", m.Name)
		}
	}
}

// dropAbandoned stops the processes that would never end: those of members that were evicted while they hung.
// Reports do not name lost observers, so one of those is given up once nobody is left for it to watch.
func dropAbandoned(status alsp.Status, members []*running) {
	over := !slices.ContainsFunc(members, func(m *running) bool { return !m.ended && !m.Observer })
	for _, m := range members {
		if m.ended || m.dropped || answers(status, m.Name) || time.Since(m.heard) < abandoned {
			continue
		}
		_, unreported := os.Stat(m.reportFile)
		if m.declaredLost(members) || over && m.Observer && !m.heard.IsZero() && unreported != nil {
			m.dropped = true
			go m.process.Stop()
		}
	}
}
