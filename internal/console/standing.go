package console

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/filter"
)

const (
	// stallAfter is how long time may stand still, with one member waiting for another, before the page says so.
	stallAfter = 5 * time.Second
	// Filters seldom change, so they are asked for once in this many glances.
	filterGlances = 10
)

// standing turns the members' statuses into reports. It remembers members that have left, and what they cost.
type standing struct {
	last    report
	movedAt time.Time
	// fault is why the observer is not following the run.
	fault error
}

func (l *Live) watch(ctx context.Context) {
	for n := 0; rest(ctx, glance); n++ {
		inspector, status := l.look(ctx)
		// A silent member would make the question take long, and its filters vanish.
		if n%filterGlances == 0 && len(status.Members) > 1 && !slices.ContainsFunc(status.Members, func(m alsp.MemberStatus) bool { return m.Silent }) {
			if filters, err := inspector.Filters(ctx); err == nil {
				l.takeFilters(filters)
			}
		}
	}
}

func (l *Live) look(ctx context.Context) (inspector *alsp.Inspector, status alsp.Status) {
	inspector, err := l.inspector()
	if err == nil {
		status, err = inspector.Status(ctx)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		l.take(status, l.member)
	} else if ctx.Err() == nil {
		l.last.State, l.last.Headline = "offline", "The confederation cannot be reached: "+err.Error()
	}
	return inspector, status
}

func (l *Live) takeFilters(filters []alsp.Filter) {
	drawn := []areaFilter{}
	for _, f := range filters {
		if areas := filter.Areas(f.Text); areas != nil {
			drawn = append(drawn, areaFilter{f, areas})
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last.Filters = drawn
}

func (l *Live) report() report {
	l.mu.Lock()
	r := l.last
	if l.fault != nil {
		r.State, r.Headline = "offline", "The console has lost the run, and joins again: "+l.fault.Error()
	}
	l.mu.Unlock()
	l.world.mu.Lock()
	defer l.world.mu.Unlock()
	if r.State == "ended" { // the last status may be older than the last event
		r.Time = max(r.Time, l.world.now)
	}
	r.Members = slices.Clone(r.Members)
	for i, m := range r.Members {
		if m.Mode == "left" { // a resignation takes effect a lookahead after the member's last time
			r.Members[i].Time = max(m.Time, l.world.resignations[m.Name]-m.Lookahead)
		}
	}
	return r
}

func (s *standing) take(status alsp.Status, self string) {
	r := &s.last
	regulated := slices.ContainsFunc(status.Members, func(m alsp.MemberStatus) bool { return !m.Observer })
	if regulated && r.State == "ended" { // another run
		r.Members = nil
	}
	r.Members, r.Held, r.Pace, r.Headline = lanes(r.Members, status, self), status.Paused, status.Pace, status.Headline
	if regulated && status.Time != r.Time && status.Time != alsp.End || s.movedAt.IsZero() || r.State == "waiting" || r.State == "paused" {
		s.movedAt = time.Now()
	}
	if regulated && status.Time != alsp.End {
		r.Time = status.Time
	}
	some := func(match func(lane) bool) bool {
		return slices.ContainsFunc(r.Members, func(m lane) bool { return !m.Observer && match(m) })
	}
	switch {
	case !regulated && (some(func(m lane) bool { return m.Mode == "left" }) || len(status.Members) == 0):
		r.State, r.Headline = "ended", "The run has ended. This is how it finished."
	case !regulated:
		r.State, r.Headline = "waiting", "No member has joined."
	case some(func(m lane) bool { return m.Silent }):
		r.State = "stalled"
	case len(status.Missing) > 0:
		r.State = "waiting"
	case status.Paused && !some(func(m lane) bool { return m.Mode != "paused" && m.Mode != "left" }):
		r.State, r.Time = "paused", max(r.Time, status.PausedAt)
	case time.Since(s.movedAt) > stallAfter && some(func(m lane) bool { return len(m.WaitingFor) > 0 }) && !some(func(m lane) bool { return m.Mode == "paced" }):
		r.State = "stalled"
	default:
		r.State = "running"
	}
}

// lanes lists the members by name, observers last.
func lanes(before []lane, status alsp.Status, self string) []lane {
	now := []lane{}
	add := func(m alsp.MemberStatus) {
		if m.Name != self && !slices.ContainsFunc(now, func(l lane) bool { return l.Name == m.Name }) {
			now = append(now, lane{MemberStatus: m})
		}
	}
	for _, m := range status.Members {
		add(m)
	}
	for _, name := range status.Missing {
		add(alsp.MemberStatus{Name: name, Mode: "missing", WaitingFor: []string{}})
	}
	for _, old := range before {
		// A node that never said its name, or never joined, leaves no lane.
		if m := old.MemberStatus; !m.Observer && m.Mode != "missing" && (!m.Silent || !strings.HasPrefix(m.Name, "node ")) {
			m.Mode, m.Silent, m.WaitingFor = "left", false, []string{}
			add(m)
		}
	}
	slices.SortFunc(now, func(a, b lane) int {
		switch {
		case a.Observer == b.Observer:
			return cmp.Compare(a.Name, b.Name)
		case a.Observer:
			return 1
		}
		return -1
	})
	return now
}
