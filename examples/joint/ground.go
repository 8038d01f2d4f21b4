package joint

import (
	"context"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/joint/theatre"
)

// carriedAttributes pass to logistics while a unit is at sea. With id goes the unit itself.
var carriedAttributes = []string{"id", "position"}

// ground owns the battalions, but never their supply.
type ground struct {
	*theatre.Ground
	// Landed units are to be taken back from logistics.
	Landed []uint64
}

func (g *ground) declare(l *link) {
	l.must(l.Publish("Unit.Ground"))
	l.must(l.Subscribe("Unit.Ground", alsp.InterestSet("supply")))
	l.must(l.SubscribeInteraction("Engagement"))
	l.must(l.SubscribeInteraction("Landing"))
}

func (g *ground) begin(l *link) {
	for _, u := range g.Units {
		l.update(l.register(u.Number, "Unit.Ground", "supply"), identity(u.Name, u.Side, u.Position, strength(u), activity(u))...)
	}
}

func strength(u *theatre.Unit) alsp.Value { return alsp.Float("strength", u.Strength) }
func activity(u *theatre.Unit) alsp.Value { return alsp.String("activity", string(u.Activity)) }

func (g *ground) wait(ctx context.Context, l *link, h alsp.Handler) (alsp.Time, error) {
	return l.step(ctx, theatre.GroundStep, h)
}

func (g *ground) receive(l *link, e *alsp.Event) {
	number := e.Object.Number
	if e.Type == alsp.Interaction {
		number = l.targetOf(e)
	}
	u := g.Unit(number)
	if u == nil {
		return
	}
	switch e.Type {
	case alsp.Update:
		u.Supply, _ = e.Float("supply")
	case alsp.Granted:
		u.Land()
	case alsp.Interaction:
		if weight, isEngagement := e.Float("weight"); isEngagement {
			u.Strike(weight)
		} else {
			g.Landed = append(g.Landed, number)
		}
	}
}

func (g *ground) act(l *link) {
	for _, number := range g.Landed {
		l.must(l.Lock(l.own(number), l.Earliest(), carriedAttributes...))
	}
	g.Landed = nil
	changes := g.Step(l.now())
	for _, u := range changes.Active {
		l.update(l.own(u.Number), position(u.Position), strength(u), activity(u))
	}
	for _, u := range changes.Embarked {
		l.update(l.own(u.Number), activity(u))
		l.must(l.Unlock(l.own(u.Number), l.Earliest(), carriedAttributes...))
	}
	for _, u := range changes.Broken {
		l.must(l.Delete(l.own(u.Number), l.Earliest()))
	}
}
