package joint

import (
	"context"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/joint/theatre"
)

// air flies for both sides: blue against the sensor's contacts, and red against
// blue units as they come into action.
type air struct {
	*theatre.Air
	Launched []*theatre.Sortie
}

func (a *air) declare(l *link) {
	l.must(l.Publish("Unit.Air"))
	l.must(l.PublishInteraction("Engagement.AirToGround"))
	l.must(l.SubscribeInteraction("Contact"))
	l.must(l.Subscribe("Unit.Ground", alsp.CreateSet("position"), alsp.InterestSet(), alsp.Where(`side = "blue" and activity = "fighting"`)))
}

func (a *air) begin(*link) {}

func (a *air) wait(ctx context.Context, l *link, h alsp.Handler) (alsp.Time, error) {
	return l.Next(ctx, alsp.Time(a.Next()), h)
}

func (a *air) receive(l *link, e *alsp.Event) {
	side, track := theatre.Red, theatre.Track{Number: e.Object.Number}
	switch e.Type {
	case alsp.Create:
	case alsp.Interaction:
		side, track.Number = theatre.Blue, l.targetOf(e)
	default:
		return
	}
	l.read(e, &track)
	if s := a.Request(time.Duration(e.Time), side, track); s != nil {
		a.Launched = append(a.Launched, s)
	}
}

func (a *air) act(l *link) {
	for _, s := range a.Launched {
		l.update(l.register(s.Number, "Unit.Air"), identity(s.Name, s.Side, s.Position, alsp.Int("aircraft", int64(s.Aircraft)))...)
	}
	a.Launched = nil
	changes := a.Run(l.now())
	for _, s := range changes.Moved {
		l.update(l.own(s.Number), position(s.Position))
	}
	l.strike("Engagement.AirToGround", changes.Strikes)
	for _, s := range changes.Landed {
		l.must(l.Delete(l.own(s.Number), l.Earliest()))
	}
}
