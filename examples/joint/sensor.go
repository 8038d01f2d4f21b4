package joint

import (
	"fmt"

	"github.com/alsp/alsp/examples/joint/theatre"
	"github.com/alsp/alsp/federate"
)

// sensor leaves geometry to a filter: ghosts come and go as units cross the circle.
func sensor(f *federate.Federate) fmt.Stringer {
	s, units := new(theatre.Sensor), federate.ObjectsOf[Ground](f)
	units.Where(fmt.Sprintf("position within circle(%v, %v, %v)", theatre.SensorLat, theatre.SensorLon, theatre.SensorRangeMetres))
	follow(units, &s.Seen)
	f.OnCycle(func() {
		for _, t := range s.Sweep() {
			federate.Send(f, Contact{Target: groundUnit(t.Number), Position: Position(t.Position)})
		}
	})
	return s
}
