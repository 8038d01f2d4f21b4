package alsp

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/path/spin"
)

const (
	// shortNap bounds the sleeps of a young wait, which is cheaper than having its context wake it.
	shortNap = 5 * time.Millisecond
	longNap  = 2 * time.Second
	// A sleep that overruns by oversleep shows that this process was stopped, for which no other member is to blame.
	oversleep = 100 * time.Millisecond
	// A wait that lasts says whom it waits for, at doubling intervals between these.
	firstComplaint = 3 * time.Second
	lastComplaint  = time.Minute
)

func nextComplaint(lasted time.Duration) time.Duration { return lasted + min(lasted, lastComplaint) }

// naps are the sleeps of one wait.
type naps struct {
	s         *Simulation
	ctx       context.Context
	what      string // empty for a wait that is expected to last
	taken     int
	began     time.Duration
	complaint time.Duration
	unwatch   func() bool
}

func (s *Simulation) beginNaps(ctx context.Context, what string) naps {
	return naps{s: s, ctx: ctx, what: what, complaint: firstComplaint}
}

func (n *naps) end() {
	if n.unwatch != nil {
		n.unwatch()
	}
}

// lasted returns the time since it was first called.
func (n *naps) lasted() time.Duration {
	now := time.Since(n.s.born)
	if n.began == 0 {
		n.began = now
	}
	return now - n.began
}

// take sleeps until something may have come, but no longer than limit.
func (n *naps) take(limit time.Duration) {
	s := n.s
	if n.taken++; !spin.Crowded() && (n.taken < 3 || n.lasted() < shortNap) {
		limit = min(limit, shortNap)
	} else if limit = min(limit, longNap); n.tend() {
		return
	}
	if s.asleep { // another goroutine has the path
		s.unlocked(func() { time.Sleep(min(limit, 200*time.Microsecond)) })
		return
	}
	s.asleep, s.prodded = true, false
	s.mu.Unlock()
	began := time.Since(s.born)
	s.node.Wait(limit)
	s.mu.Lock()
	s.asleep = false
	if slept := time.Since(s.born) - began; slept < limit+oversleep {
		s.core.Charge(slept)
	}
}

// tend looks after a wait that lasts, and reports whether it let go of the mutex.
func (n *naps) tend() bool {
	s := n.s
	if n.unwatch == nil {
		n.unwatch = context.AfterFunc(n.ctx, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.prod()
		})
	}
	lasted := n.lasted()
	if n.what == "" || lasted < n.complaint || s.core.Steered() == "paced" {
		return false
	}
	n.complaint = nextComplaint(lasted)
	attributes := append([]any{"member", s.config.Name, "for", lasted.Round(time.Second)}, s.explain(n.what)...)
	s.unlocked(func() { s.config.Logger.Warn("still waiting", attributes...) })
	return true
}

func (s *Simulation) explain(what string) []any {
	holders, missing := s.core.Holders()
	if status := s.core.Status(); what == "wait" {
		what = strings.TrimSpace(status.Mode + " " + status.Label)
	} else {
		holders = nil
		for _, peer := range s.node.Congestion() {
			holders = append(holders, s.core.PeerStatus(peer))
		}
	}
	attributes := []any{"in", what, "time", s.core.Now()}
	if len(holders) > 0 {
		attributes = append(attributes, "waiting_for", describe(holders))
	}
	if len(missing) > 0 {
		attributes = append(attributes, "expected", strings.Join(missing, ", "))
	}
	if health := s.node.Health(); health != "" {
		attributes = append(attributes, "network", health)
	}
	if len(attributes) == 4 && s.config.Observer && what != "paused" {
		attributes = append(attributes, "waiting_for", "a regulating member to start")
	}
	return attributes
}

func describe(members []acm.MemberStatus) string {
	const most = 8
	var words []string
	for _, m := range members[:min(most, len(members))] {
		words = append(words, fmt.Sprintf("%s (time %v, lookahead %v)", m.Name, m.Time, m.Lookahead))
	}
	if len(members) > most {
		words = append(words, fmt.Sprintf("%d more", len(members)-most))
	}
	return strings.Join(words, ", ")
}
