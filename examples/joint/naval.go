package joint

import (
	"context"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/joint/theatre"
)

// naval follows only the ground units near either coast.
type naval struct{ *theatre.Naval }

func (n *naval) declare(l *link) {
	l.must(l.Publish("Unit.Ship"))
	l.must(l.PublishInteraction("Engagement.NavalGunfire"))
	l.must(l.Subscribe("Unit.Ground", alsp.CreateSet("side"), alsp.InterestSet("position"),
		alsp.Where("position within box(39.6, 8.3, 40.5, 8.7) or position within box(39.3, 9.5, 40.5, 9.7)")))
}

func (n *naval) begin(l *link) {
	for _, ship := range n.Ships {
		l.update(l.register(ship.Number, "Unit.Ship"), identity(ship.Name, ship.Side, ship.Position)...)
	}
}

func (n *naval) wait(ctx context.Context, l *link, h alsp.Handler) (alsp.Time, error) {
	return l.step(ctx, theatre.NavalStep, h)
}

func (n *naval) receive(l *link, e *alsp.Event) { l.track(&n.Ashore, e) }

func (n *naval) act(l *link) {
	l.strike("Engagement.NavalGunfire", n.Step(l.now()))
	for _, ship := range n.Ships {
		l.update(l.own(ship.Number), position(ship.Position))
	}
}
