package acm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/model"
)

// history is what one simulation said and what it was handed.
type history struct {
	name      string
	founder   bool // it is expected
	lookahead simtime.Time
	kinds     map[string]bool
	classes   map[string]subscription

	saidStart, running, left int // ticks
	start                    tag
	turns                    []*turn
}

// turn is the messages sent in one go, and the wait that followed them.
type turn struct {
	sent      []message
	mode      Mode // Resigning for the last
	target    simtime.Time
	delivered []string
	grant     simtime.Time
}

type message struct {
	at     simtime.Time
	kind   EventType
	id     model.ObjectID
	class  string
	values map[string]int64
	tick   int

	round uint64
	from  *plainMember
}

func (h *history) started(at tag, tick int) { h.start, h.running, h.turns = at, tick, []*turn{{}} }
func (h *history) current() *turn           { return h.turns[len(h.turns)-1] }
func (h *history) sent(m message)           { h.current().sent = append(h.current().sent, m) }
func (h *history) delivered(line string)    { h.current().delivered = append(h.current().delivered, line) }
func (h *history) resigned(tick int)        { h.current().mode, h.left = Resigning, tick }

func (h *history) waited(mode Mode, t simtime.Time) { h.current().mode, h.current().target = mode, t }

func (h *history) granted(t simtime.Time) {
	h.current().grant = t
	h.turns = append(h.turns, &turn{})
}

// plainMember is a member under the plain scheduler, which shares no code with the core. It knows everything and
// does one thing at a time: it always grants the earliest wait.
type plainMember struct {
	*history
	turn   int
	now    instant
	latest instant
	inbox  []message
	ghosts map[model.ObjectID]string
}

type instant struct {
	time  simtime.Time
	round uint64
}

func (a instant) compare(b instant) int {
	return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.round, b.round))
}

func later(a, b instant) instant { return slices.MaxFunc([]instant{a, b}, instant.compare) }

func (m message) instant() instant { return instant{m.at, m.round} }

func (p *plainMember) earliest() instant {
	if p.lookahead == 0 {
		return instant{p.now.time, p.now.round + 1}
	}
	return instant{p.now.time + p.lookahead, 0}
}

// checkAgainstPlainScheduler replays the histories and fails at the first delivery or grant that differs.
func checkAgainstPlainScheduler(histories []*history) {
	var members []*plainMember
	for _, h := range histories {
		members = append(members, &plainMember{history: h, now: instant{h.start.Time, h.start.Round}, ghosts: map[model.ObjectID]string{}})
	}
	waiting := slices.Clone(members)
	for _, p := range members {
		p.speak(members)
	}
	for {
		if waiting = slices.DeleteFunc(waiting, func(p *plainMember) bool { return p.turns[p.turn].mode == Resigning }); len(waiting) == 0 {
			return
		}
		p := slices.MinFunc(waiting, func(a, b *plainMember) int { return a.goal().compare(b.goal()) })
		if p.listen() {
			p.turn++
			p.speak(members)
		}
	}
}

func (p *plainMember) speak(members []*plainMember) {
	t := p.turns[p.turn]
	sent := t.sent
	if t.mode == Resigning {
		sent = append(sent, message{kind: Resigned})
	}
	for _, m := range sent {
		when := later(instant{m.at, 0}, p.earliest())
		if p.latest = later(p.latest, when); m.kind == Resigned {
			when = p.latest
		}
		m.at, m.round, m.from = when.time, when.round, p
		for _, to := range members {
			if to != p && to.reachedBy(m) {
				to.inbox = append(to.inbox, m)
				slices.SortStableFunc(to.inbox, func(a, b message) int {
					return cmp.Or(a.instant().compare(b.instant()), strings.Compare(a.from.name, b.from.name))
				})
			}
		}
	}
}

// reachedBy settles what a late joiner gets. What was sent while it was starting may go either way.
func (p *plainMember) reachedBy(m message) bool {
	if m.kind != Interaction {
		return true
	}
	if m.tick < p.saidStart || m.from.running > p.left || m.instant().compare(instant{p.start.Time, p.start.Round}) < 0 {
		return false
	}
	line := describeEvent(m.kind, m.at, m.from.name, m.id, m.class, m.values, "")
	return m.tick > p.running || p.founder && m.from.founder || slices.ContainsFunc(p.turns, func(t *turn) bool { return slices.Contains(t.delivered, line) })
}

func (p *plainMember) target() instant {
	return later(instant{p.turns[p.turn].target, 0}, instant{p.now.time, p.now.round + 1})
}

func (p *plainMember) goal() instant {
	if len(p.inbox) > 0 && p.turns[p.turn].mode == NextEvent && p.inbox[0].instant().compare(p.target()) < 0 {
		return p.inbox[0].instant()
	}
	return p.target()
}

// listen hands over what is due, and reports whether that ends the wait.
func (p *plainMember) listen() bool {
	t, goal := p.turns[p.turn], p.goal()
	var want []string
	for len(p.inbox) > 0 && p.inbox[0].instant().compare(goal) <= 0 {
		want, p.inbox = append(want, p.see(p.inbox[0])...), p.inbox[1:]
	}
	if len(want) == 0 && goal != p.target() {
		return false
	}
	if !slices.Equal(want, t.delivered) || goal.time != t.grant {
		failf("%s in %v %d at %v got\n%s\ngrant %d, but the plain scheduler gives\n%s\ngrant %d",
			p.name, t.mode, t.target, p.now, strings.Join(t.delivered, "\n"), t.grant, strings.Join(want, "\n"), goal.time)
	}
	p.now = goal
	return true
}

func nearest[V any](declared map[string]V, name string) (V, bool) {
	v, ok := declared[name]
	if parent, _, nested := strings.Cut(name, "."); !ok && nested {
		v, ok = declared[parent]
	}
	return v, ok
}

func (p *plainMember) see(m message) (lines []string) {
	show := func(t EventType, id model.ObjectID, class string, values map[string]int64, why string) {
		lines = append(lines, describeEvent(t, m.at, m.from.name, id, class, values, why))
	}
	class, known := p.ghosts[m.id]
	switch m.kind {
	case Interaction:
		if passes, _ := nearest(p.kinds, m.class); passes {
			show(Interaction, m.id, m.class, m.values, "")
		}
	case Update:
		s, _ := nearest(p.classes, m.class)
		values := maps.Clone(m.values)
		maps.DeleteFunc(values, func(name string, _ int64) bool { return !slices.Contains(s.interest, name) })
		if len(values) > 0 && !known {
			p.ghosts[m.id] = m.class
			show(Create, m.id, m.class, values, "")
		} else if len(values) > 0 && class != "" {
			show(Update, m.id, m.class, values, "")
		}
	case Delete:
		if p.ghosts[m.id] = ""; class != "" {
			show(Delete, m.id, class, map[string]int64{}, "deleted")
		}
	case Resigned:
		for _, id := range slices.SortedFunc(maps.Keys(p.ghosts), func(a, b model.ObjectID) int { return cmp.Compare(a.Number, b.Number) }) {
			if id.Origin == m.from.name && p.ghosts[id] != "" {
				show(Delete, id, p.ghosts[id], map[string]int64{}, "resigned")
			}
		}
	}
	return lines
}
