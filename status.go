package alsp

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/alsp/alsp/internal/acm"
)

// Status is how a confederation stands.
type Status struct {
	// Headline says in plain words what holds the confederation.
	Headline string `json:"headline"`
	// Unreachable is empty, or names a broken link. There may then be members beyond it that are not listed.
	Unreachable string `json:"unreachable,omitempty"`
	// Holders names the members that others wait for, and that wait for nobody themselves or are out of reach.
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

// MemberStatus is how one member stands. Its fields are:
//
//	Name            string
//	Time, Lookahead Time
//	Observer        bool
//	Mode            string   // the wait that it is in, or "busy", "paused", "paced", "silent" or "disconnected"
//	Label           string   // of the synchronisation point, in the mode "sync"
//	ResumeWithin    float64  // the seconds that a disconnected HLA federate has left
//	WaitingFor      []string // the members that hold its wait
//	Silent          bool     // it did not answer, so this is what the others know of it
//	Sent, Received  uint64   // messages
//	QueuedBytes     int
//	Lag             float64  // seconds behind the pace
//	Cost            float64  // the most seconds that any one member has waited for it, in all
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
	s.Unreachable = in.health()
	unseen := s.outOfReach(answered)
	s.Holders = append(s.holders(), unseen...)
	slices.Sort(s.Holders)
	if s.Headline = s.headline(unseen) + s.disconnected(); s.Unreachable != "" {
		s.Headline = "Part of the network cannot be reached: " + s.Unreachable + ". " + s.Headline
	}
	return s, err
}

func describeSilent(r acm.Respondent, witnesses []acm.Respondent) MemberStatus {
	m, known := MemberStatus{Name: nameOf(r), WaitingFor: []string{}}, false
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

// outOfReach names the members that are waited for beyond a broken link, of which we know nothing else.
// With a whole network, such a name is that of a member that has just come or gone.
func (s *Status) outOfReach(answered []acm.Respondent) (names []string) {
	if s.Unreachable == "" {
		return nil
	}
	for _, m := range s.Members {
		names = append(names, m.WaitingFor...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return slices.Contains(s.Missing, name) || slices.ContainsFunc(s.Members, func(m MemberStatus) bool { return m.Name == name }) ||
			slices.ContainsFunc(answered, func(r acm.Respondent) bool { return r.Name == name })
	})
}

// Filter is the text that a Member gave to [Where] when it subscribed to a Class.
type Filter struct {
	Member string `json:"member"`
	Class  string `json:"class"`
	Text   string `json:"text"`
}

// Filters returns the filters of the members that answer, by member and class.
func (in *Inspector) Filters(ctx context.Context) (filters []Filter, err error) {
	answered, _, err := in.ask(ctx, acm.Question{Filters: true}, nil)
	for _, r := range answered {
		for _, class := range slices.Sorted(maps.Keys(r.Answer.Filters)) {
			filters = append(filters, Filter{r.Answer.Status.Name, class, r.Answer.Filters[class]})
		}
	}
	return filters, err
}
