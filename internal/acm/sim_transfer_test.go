package acm

import (
	"fmt"
	"slices"
	"testing"

	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/model"
)

// market drives federates that hand the attributes of one object to each other, while all try to snatch them.
type market struct {
	object   model.ObjectID
	reserved map[string]*actor // by attribute: the only one that may get it next
	offers   map[*actor]map[string]string
	asking   map[*actor]map[string]bool
	surveys  map[*actor]int
	handed   *int
}

var traded = []string{"a", "b", "d"}

// quietRounds is enough round trips for the last offer to be taken up after the others' last requests.
const quietRounds = 9

func (m *market) think(a *actor) {
	c := a.core
	switch a.step++; {
	case a.stage == joined:
		a.must(c.Publish("Unit", nil))
		a.must(c.Subscribe("Unit", interest.Subscription{}))
		m.offers[a], m.asking[a], a.stage = map[string]string{}, map[string]bool{}, starting
		a.await("start", (*Core).Start)
	case a.stage == settling+quietRounds || a.quits && a.step > 3*a.steps && m.object.Origin != "":
		m.leave(a)
	case a.stage >= settling || a.step > 3*a.steps:
		a.stage = max(a.stage+1, settling)
		label := fmt.Sprint("quiet ", a.stage)
		a.await(label, func(c *Core) error { return c.Sync(label) })
	default:
		m.trade(a, traded[a.roll(len(traded))])
		a.await("poll", (*Core).Poll)
	}
}

func (m *market) trade(a *actor, name string) {
	c, one := a.core, []string{name}
	switch others := c.Members(); {
	case m.object.Origin == "":
		id, err := c.Register(1, "Unit", nil)
		a.must(err)
		a.must(c.Announce(id, "ware"))
		m.object = id
	case c.known(m.object) == nil:
	case a.roll(5) == 0:
		m.surveys[a]++
		c.Survey(m.object, traded)
	case !c.owns(m.object, name):
		m.ask(a, name)
	case len(others) > 0:
		to := others[a.roll(len(others))].Name
		m.reserved[name] = a.w.actors()[slices.IndexFunc(a.w.actors(), func(o *actor) bool { return o.name == to })]
		a.w.trace("%s > divest %s to %s", a.name, name, to)
		a.must(c.Divest(m.object, one, to, []byte(a.name)))
	}
}

func (m *market) ask(a *actor, name string) {
	if !m.asking[a][name] {
		m.asking[a][name] = a.try("lock "+name, a.core.Lock(m.object, simtime.Untimed, []string{name}))
	}
}

func (m *market) leave(a *actor) {
	for name, acquirer := range m.reserved {
		holds := slices.Contains(holders(a.w, m.object, name, func(l store.Lock) bool { return l != store.Gone }), a)
		if acquirer == a && !a.quits {
			failf("%s never got %s, which was reserved for it", a.name, name)
		} else if acquirer == a || holds {
			delete(m.reserved, name)
		}
	}
	if m.surveys[a] != 0 && !a.quits {
		failf("%s has %d surveys unanswered", a.name, m.surveys[a])
	}
	a.stage = leaving
	a.await("resign", func(c *Core) error { return c.Resign(true) })
}

func (m *market) take(a *actor, e *Event) {
	move := a.core.Move()
	a.w.trace("%s < %v from %s %v %+v", a.name, e.Type, e.From, len(e.Values), *move)
	switch e.Type {
	case Vacated:
		m.vacated(a, e.From, move)
	case Surveyed:
		if m.surveys[a]--; len(move.Owners) != len(traded) {
			failf("%s gets the owners %q", a.name, move.Owners)
		}
	case Granted, Denied:
		m.answered(a, e.Values[0].Attribute.Name, e.Type == Granted)
	}
}

func (m *market) vacated(a *actor, from string, move *Move) {
	if move.For != a.name {
		return
	}
	if string(move.Tag) != from {
		failf("%s gets the tag %q from %s", a.name, move.Tag, from)
	}
	name := move.Attributes[0]
	switch {
	case m.reserved[name] != a: // a request of its own has got it already
	case !m.asking[a][name] && (a.core.known(m.object) == nil || a.roll(4) == 0):
		delete(m.reserved, name)
		a.core.Decline(from, m.object, move.Attributes)
	default:
		m.offers[a][name] = from
		m.ask(a, name)
	}
}

func (m *market) answered(a *actor, name string, granted bool) {
	m.asking[a][name] = false
	if acquirer := m.reserved[name]; !granted {
		if acquirer == a && m.offers[a][name] != "" {
			m.ask(a, name)
		}
		return
	} else if acquirer == a {
		*m.handed++
	} else if acquirer != nil && acquirer.stage != leaving {
		failf("%s snatched %s, which was reserved for %s", a.name, name, acquirer.name)
	}
	delete(m.reserved, name)
	delete(m.offers[a], name)
	a.audit.checkOneOwner(a.w, m.object)
}

func TestAReservedAttributeGoesToItsAcquirerAndNobodyElse(t *testing.T) {
	handed := 0
	simulate(t, func(p *plan) {
		w, au := p.world()
		m := &market{reserved: map[string]*actor{}, offers: map[*actor]map[string]string{}, asking: map[*actor]map[string]bool{}, surveys: map[*actor]int{}, handed: &handed}
		for _, r := range p.founders {
			r.config.Federate = true
			w.launch(r.config, r.seed, r.script, au, nil).federation = m
		}
		w.run(nil)
	})
	if *seed == 0 && handed < int(*seeds) {
		t.Errorf("only %d attributes were handed over", handed)
	}
}
