package joint

import (
	"context"
	"slices"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/joint/theatre"
)

// link is a member's Simulation with what all five need. It keeps the first
// failure, which ends the run.
type link struct {
	*alsp.Simulation
	err error
}

func (l *link) must(err error) bool {
	if l.err == nil {
		l.err = err
	}
	return l.err == nil
}

func (l *link) now() time.Duration { return time.Duration(l.Now()) }

// step advances to the next multiple of a period.
func (l *link) step(ctx context.Context, period time.Duration, h alsp.Handler) (alsp.Time, error) {
	return l.Advance(ctx, alsp.Time(l.now().Truncate(period)+period), h)
}

func (l *link) own(number uint64) alsp.ObjectID {
	return alsp.ObjectID{Origin: l.Name(), Number: number}
}

func groundUnit(number uint64) alsp.ObjectID { return alsp.ObjectID{Origin: "ground", Number: number} }

func (l *link) register(number uint64, class string, unlocked ...string) alsp.ObjectID {
	id, err := l.Register(number, class, unlocked...)
	l.must(err)
	return id
}

func (l *link) update(id alsp.ObjectID, values ...alsp.Value) {
	l.must(l.Update(id, l.Earliest(), values...))
}

func identity(name string, side theatre.Side, at theatre.Position, more ...alsp.Value) []alsp.Value {
	return append(more, alsp.String("name", name), alsp.String("side", string(side)), position(at))
}

func position(p theatre.Position) alsp.Value { return alsp.Any("position", p) }

func target(unit uint64) alsp.Value { return alsp.Any("target", groundUnit(unit)) }

func (l *link) targetOf(e *alsp.Event) uint64 {
	var id alsp.ObjectID
	l.must(e.Decode("target", &id))
	return id.Number
}

func grants(e *alsp.Event, attribute string) bool {
	return e.Type == alsp.Granted && slices.ContainsFunc(e.Values, func(f alsp.Field) bool { return f.Attribute.Name == attribute })
}

func (l *link) strike(kind string, strikes []theatre.Strike) {
	for _, s := range strikes {
		l.must(l.Interact(kind, l.Earliest(), target(s.Target), alsp.Float("weight", s.Weight)))
	}
}

// track keeps a model's picture of the ground units equal to its ghosts.
func (l *link) track(tracks *theatre.Tracks, e *alsp.Event) {
	switch e.Type {
	case alsp.Create, alsp.Update:
		l.read(e, tracks.Get(e.Object.Number))
	case alsp.Delete:
		tracks.Drop(e.Object.Number)
	}
}

func (l *link) read(e *alsp.Event, t *theatre.Track) {
	if side, ok := e.Text("side"); ok {
		t.Side = theatre.Side(side)
	}
	if activity, ok := e.Text("activity"); ok {
		t.Activity = theatre.Activity(activity)
	}
	if _, ok := e.Encoded("position"); ok {
		l.must(e.Decode("position", &t.Position))
	}
}
