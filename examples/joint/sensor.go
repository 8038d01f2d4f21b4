package joint

import (
	"context"
	"fmt"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/joint/theatre"
)

// sensor leaves geometry to its ACM: ghosts come and go as units cross the circle.
type sensor struct{ *theatre.Sensor }

func (s *sensor) declare(l *link) {
	area := fmt.Sprintf("position within circle(%v, %v, %v)", theatre.SensorLat, theatre.SensorLon, theatre.SensorRangeMetres)
	l.must(l.Subscribe("Unit.Ground", alsp.CreateSet("side"), alsp.InterestSet("position", "activity"), alsp.Where(area)))
	l.must(l.PublishInteraction("Contact"))
}

func (s *sensor) begin(*link) {}

func (s *sensor) wait(ctx context.Context, l *link, h alsp.Handler) (alsp.Time, error) {
	return l.step(ctx, theatre.SensorStep, h)
}

func (s *sensor) receive(l *link, e *alsp.Event) { l.track(&s.Seen, e) }

func (s *sensor) act(l *link) {
	for _, t := range s.Sweep() {
		l.must(l.Interact("Contact", l.Earliest(), target(t.Number), position(t.Position)))
	}
}
