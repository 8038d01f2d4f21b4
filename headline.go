package alsp

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// noticeableLag is the least that a headline mentions, in seconds.
const noticeableLag = 0.1

func (s *Status) headline(unseen []string) string {
	silent := s.named(func(m MemberStatus) bool { return m.Silent && !m.Observer })
	regulating := s.named(func(m MemberStatus) bool { return !m.Observer })
	active := s.named(func(m MemberStatus) bool { return !m.Observer && m.Mode != "paused" })
	cutOff := s.named(func(m MemberStatus) bool { return isDisconnected(m) && slices.Contains(s.Holders, m.Name) })
	switch {
	case len(s.Members) == 0 && s.Unreachable != "":
		return "No member is in sight."
	case len(s.Members) == 0:
		return "No member has joined."
	case !slices.ContainsFunc(s.Members, func(m MemberStatus) bool { return !m.Silent }):
		return "No member answers: all are stopped or cut off."
	case len(unseen) > 0 && len(regulating) == 0:
		return fmt.Sprintf("Only observers are in sight. They wait for %s.", inWords(unseen))
	case len(unseen) > 0 && len(silent) == 0:
		return fmt.Sprintf("Held at %v by %s, which %s out of reach.", s.Time, inWords(unseen), agree(unseen, "is", "are"))
	case len(silent) > 0:
		silent = append(silent, unseen...)
		return fmt.Sprintf("Held at %v by %s, which %s: stopped, or cut off.", s.Time, inWords(silent), agree(silent, "does not answer", "do not answer"))
	case len(cutOff) > 0:
		return fmt.Sprintf("Held at %v by %s.", s.Time, inWords(cutOff))
	case len(s.Missing) > 0:
		return fmt.Sprintf("Waiting to start: %s %s.", inWords(s.Missing), agree(s.Missing, "is expected and has not started", "are expected and have not started"))
	case len(regulating) == 0:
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
