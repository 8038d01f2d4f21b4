package alsp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/alsp/alsp/internal/acm"
)

// Status is how a confederation stands.
type Status struct {
	// Headline says in plain words what holds the confederation.
	Headline string `json:"headline"`
	// Unreachable is empty, or names a broken link. There may then be members beyond it that are not listed.
	Unreachable string `json:"unreachable,omitempty"`
	// Holders names the members that others wait for, and that wait for nobody themselves.
	Holders []string `json:"holders"`
	// Time is the latest that a regulating member has reached.
	Time Time `json:"time"`
	// Paused says that nothing later than PausedAt will happen. That time may be yet to come.
	Paused   bool `json:"paused"`
	PausedAt Time `json:"paused_at"`
	// Pace is the limit in simulated seconds a second, or 0 for none. Lag is the greatest of the members'.
	Pace float64 `json:"pace"`
	Lag  float64 `json:"lag"`
	// Members are sorted by name.
	Members []MemberStatus `json:"members"`
	// Missing names the expected members that have not called Start.
	Missing []string `json:"missing"`
}

// MemberStatus is how one member stands: its Name, Time and Lookahead, whether it is an Observer, the Mode that it
// waits in (with its Label, for a sync), the members that it is WaitingFor, how many messages it has Sent and Received, and its QueuedBytes.
// Lag is how far it is behind the pace, and Cost the longest that any one member has waited for it in all, both in
// seconds by the wall clock. A Silent member did not answer, and is described by the others.
type MemberStatus = acm.MemberStatus

// Status asks every member how it stands. It answers even when some are stopped, or all.
func (in *Inspector) Status(ctx context.Context) (Status, error) {
	answered, silent, err := in.ask(ctx, acm.Question{}, nil)
	if err == nil && len(silent) > 0 && len(answered) > 0 {
		var q acm.Question
		for _, r := range silent {
			q.About = append(q.About, r.ID)
		}
		answered, _, err = in.ask(ctx, q, answered)
	}
	order := sumUp(answered).order
	s := Status{Members: []MemberStatus{}, Missing: []string{}, Paused: order.Paused, PausedAt: Time(order.At), Pace: order.Pace}
	for _, r := range answered {
		if !r.Answer.Host {
			s.Members, s.Missing = append(s.Members, r.Answer.Status), append(s.Missing, r.Answer.Missing...)
		}
	}
	for _, r := range silent {
		s.Members = append(s.Members, describeSilent(r, answered))
	}
	for i := range s.Members {
		m := &s.Members[i]
		for _, witness := range answered {
			m.Cost = max(m.Cost, witness.Answer.Costs[m.Name].Seconds())
		}
		if !m.Observer {
			s.Time, s.Lag = max(s.Time, m.Time), max(s.Lag, m.Lag)
		}
	}
	slices.SortFunc(s.Members, func(a, b MemberStatus) int { return cmp.Compare(a.Name, b.Name) })
	slices.Sort(s.Missing)
	s.Missing = slices.Compact(s.Missing)
	s.Holders = s.holders()
	s.Unreachable = in.health()
	if s.Headline = s.headline() + s.disconnected(); s.Unreachable != "" {
		s.Headline = "Part of the network cannot be reached: " + s.Unreachable + ". " + s.Headline
	}
	return s, err
}

func describeSilent(r acm.Respondent, witnesses []acm.Respondent) MemberStatus {
	m, known := MemberStatus{Name: cmp.Or(r.Name, fmt.Sprintf("node %016x", r.ID)), WaitingFor: []string{}}, false
	for _, witness := range witnesses {
		if seen, ok := witness.Answer.About[r.ID]; ok && (!known || seen.Time > m.Time) {
			m, known = seen, true
		}
	}
	m.Silent, m.Mode = true, "silent"
	return m
}

func (s *Status) named(match func(MemberStatus) bool) []string {
	names := []string{}
	for _, m := range s.Members {
		if match(m) {
			names = append(names, m.Name)
		}
	}
	return names
}

func (s *Status) holders() []string {
	return s.named(func(m MemberStatus) bool {
		return len(m.WaitingFor) == 0 && m.Mode != "paused" && m.Mode != "paced" &&
			slices.ContainsFunc(s.Members, func(o MemberStatus) bool { return !o.Observer && slices.Contains(o.WaitingFor, m.Name) })
	})
}

// noticeableLag is the least that a headline mentions, in seconds.
const noticeableLag = 0.1

func (s *Status) headline() string {
	silent := s.named(func(m MemberStatus) bool { return m.Silent && !m.Observer })
	active := s.named(func(m MemberStatus) bool { return !m.Observer && m.Mode != "paused" })
	cutOff := s.named(func(m MemberStatus) bool { return isDisconnected(m) && slices.Contains(s.Holders, m.Name) })
	switch {
	case len(s.Members) == 0 && s.Unreachable != "":
		return "No member is in sight."
	case len(s.Members) == 0:
		return "No member has joined."
	case !slices.ContainsFunc(s.Members, func(m MemberStatus) bool { return !m.Silent }):
		return "No member answers: all are stopped or cut off."
	case len(silent) > 0:
		return fmt.Sprintf("Held at %v by %s, which %s: stopped, or cut off.", s.Time, inWords(silent), agree(silent, "does not answer", "do not answer"))
	case len(cutOff) > 0:
		return fmt.Sprintf("Held at %v by %s.", s.Time, inWords(cutOff))
	case len(s.Missing) > 0:
		return fmt.Sprintf("Waiting to start: %s %s.", inWords(s.Missing), agree(s.Missing, "is expected and has not started", "are expected and have not started"))
	case len(s.named(func(m MemberStatus) bool { return !m.Observer })) == 0:
		return "Only observers have joined, so there is no time to follow yet."
	case s.Paused && len(active) == 0:
		return fmt.Sprintf("Paused at %v.", s.PausedAt)
	}
	return s.running() + s.waiting()
}

func isDisconnected(m MemberStatus) bool { return m.Mode == "disconnected" }

func (s *Status) disconnected() string {
	names, longest := s.named(isDisconnected), 0.0
	if len(names) == 0 {
		return ""
	}
	for _, m := range s.Members {
		longest = max(longest, m.ResumeWithin)
	}
	return fmt.Sprintf(" The HLA %s of %s %s broken, and may resume for another %v. To go on at once, use alsp evict.",
		agree(names, "connection", "connections"), inWords(names), agree(names, "is", "are"), time.Duration(longest)*time.Second)
}

func (s *Status) running() string {
	text := fmt.Sprintf("Running at %v", s.Time)
	if s.Pace > 0 {
		text += fmt.Sprintf(", paced at %g times real time", s.Pace)
	}
	if s.Lag >= noticeableLag {
		text += fmt.Sprintf(" and %v behind", time.Duration(s.Lag*float64(time.Second)).Round(100*time.Millisecond))
	}
	if s.Paused {
		text += fmt.Sprintf(", to pause at %v", s.PausedAt)
	}
	return text + "."
}

func (s *Status) waiting() string {
	if len(s.Holders) > 0 {
		return fmt.Sprintf(" The others wait for %s, which %s busy.", inWords(s.Holders), agree(s.Holders, "is", "are"))
	}
	var syncing []string
	for _, m := range s.Members {
		if m.Mode == "sync" && len(m.WaitingFor) > 0 {
			syncing = append(syncing, fmt.Sprintf("%s is at %q", m.Name, m.Label))
		}
	}
	if len(syncing) > 0 && len(s.named(func(m MemberStatus) bool { return !m.Observer && len(m.WaitingFor) == 0 })) == 0 {
		return " Every member waits for another, and not all at one synchronisation point: " + inWords(syncing) + "."
	}
	return ""
}

func agree(names []string, one, many string) string {
	if len(names) == 1 {
		return one
	}
	return many
}

func inWords(names []string) string {
	const most = 5
	if len(names) > most {
		names = append(slices.Clone(names[:most-1]), fmt.Sprintf("%d more", len(names)-most+1))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return names[0]
}
