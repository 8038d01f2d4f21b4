package acm

import (
	"fmt"
	"slices"
	"testing"

	"github.com/alsp/alsp/internal/simtime"
)

// federation drives federates beside native members, through every way of waiting that HLA has.
type federation struct {
	sent      []*stampedMessage
	closed    map[*actor]simtime.Time // nothing up to this may still be delivered in order
	wholeWait map[*actor]bool
	mixed     bool // native members do not start until every federate has regulated
}

type stampedMessage struct {
	from      *actor
	at        simtime.Time
	retracted bool
	got       map[*actor]int
}

func (f *federation) think(a *actor) {
	c, now := a.core, a.core.Now()
	if f.wholeWait[a] {
		f.closed[a], f.wholeWait[a] = now, false
	}
	switch a.step++; {
	case a.stage == joined:
		a.must(c.PublishKind("Radio", true))
		a.must(c.SubscribeKind("Radio", Pass))
		c.Constrain(true)
		a.stage, f.closed[a] = starting, -1
		a.await("start", (*Core).Start)
	case a.stage == leaving-1:
		a.stage = leaving
		a.await("resign", func(c *Core) error { return c.Resign(false) })
	case now >= 1000:
		a.stage = leaving - 1
		a.await("sync", func(c *Core) error { return c.Sync("done") })
	case a.step > 2*a.steps && c.regulating():
		a.advance(Advancing, 1000)
	case !c.regulating() && (a.step > 2*a.steps || f.mixed && a.step == 2 || a.roll(3) == 0):
		lookahead := simtime.Time(a.roll(3))
		a.await(fmt.Sprint("regulate ", lookahead), func(c *Core) error { return c.Regulate(lookahead) })
	default:
		f.send(a)
		f.wait(a, now+simtime.Time(a.roll(7)))
	}
}

func (f *federation) send(a *actor) {
	c := a.core
	for i := a.roll(4); i > 0 && c.regulating() && c.Earliest() < 500; i-- {
		m := &stampedMessage{from: a, at: c.Earliest() + simtime.Time(a.roll(2)*a.roll(9)), got: map[*actor]int{}}
		f.sent = append(f.sent, m)
		c.Annotate(fmt.Append(nil, len(f.sent)), uint64(len(f.sent)))
		a.must(c.Interact("Radio", m.at, []Value{Int("n", int64(len(f.sent)))}))
		a.w.trace("%s > message %d at %d", a.name, len(f.sent), m.at)
	}
	if !a.config.Federate || !c.regulating() {
		return
	}
	switch choice, i := a.roll(12), slices.IndexFunc(f.sent, func(m *stampedMessage) bool { return m.from == a && !m.retracted && m.at > c.Earliest() }); {
	case choice < 2 && i >= 0:
		f.sent[i].retracted = a.try(fmt.Sprint("retract ", i+1), c.Retract(uint64(i+1), f.sent[i].at))
	case choice == 2:
		c.SetLookahead(simtime.Time(a.roll(4)))
	case choice == 3:
		c.Deregulate()
	}
}

func (f *federation) wait(a *actor, t simtime.Time) {
	mode, reach := []Mode{Advancing, NextEvent}[a.roll(2)], []Reach{WholeInstant, Available}[a.roll(2)]
	switch {
	case !a.config.Federate:
		a.advance(mode, t)
	case a.quits && a.roll(4) == 0:
		a.await(fmt.Sprint("flush ", t), func(c *Core) error { _, err := c.FlushQueue(t); return err })
	default:
		f.wholeWait[a] = reach == WholeInstant
		a.await(fmt.Sprint(mode, reach, t), func(c *Core) error { return c.Request(mode, reach, t) })
	}
}

func (f *federation) take(a *actor, e *Event) {
	x := a.core.Extras()
	if e.Type == Retracted {
		f.sent[x.Retraction-1].got[a]--
	}
	if e.Type != Interaction {
		return
	}
	n, _ := e.Values[0].Attribute.Type.Int(e.Values[0].Data)
	m := f.sent[n-1]
	m.got[a]++
	a.w.trace("%s < message %d at %d", a.name, n, e.Time)
	if a.config.Federate && m.from.config.Federate && (string(x.Annex) != fmt.Sprint(n) || x.Retraction != uint64(n) || x.Stamp != m.at) {
		failf("%s gets message %d with %+v", a.name, n, *x)
	}
	if e.Time == simtime.Untimed && a.quits { // it has flushed its queue
		return
	}
	if e.Time != m.at || m.at <= f.closed[a] || m.retracted {
		failf("%s gets message %d, %+v, at %d, after a grant of %d", a.name, n, *m, e.Time, f.closed[a])
	}
	a.note(e.Time, "message")
}

func TestFederatesKeepHLAsRulesOfTime(t *testing.T) {
	simulate(t, func(p *plan) {
		w, au := p.world()
		f := &federation{closed: map[*actor]simtime.Time{}, wholeWait: map[*actor]bool{}}
		for _, r := range p.founders {
			r.config.Federate = p.IntN(4) > 0
			f.mixed = f.mixed || !r.config.Federate
			w.launch(r.config, r.seed, r.script, au, nil).federation = f
		}
		w.run(nil)
		for n, m := range f.sent {
			for _, a := range w.actors() {
				if once := a != m.from && !m.retracted; once != (m.got[a] == 1) || m.got[a] > 1 {
					failf("%s got message %d, %+v, %d times", a.name, n+1, *m, m.got[a])
				}
			}
		}
	})
}
