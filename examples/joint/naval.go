package joint

import (
	"fmt"

	"github.com/alsp/alsp/examples/joint/theatre"
	"github.com/alsp/alsp/federate"
)

// naval follows only the ground units near either coast, by the filter in its configuration.
func naval(f *federate.Federate) fmt.Stringer {
	n, ships := theatre.NewNaval(), federate.ObjectsOf[Ship](f)
	for _, ship := range n.Ships {
		ships.Create().introduce(ship.Name, ship.Side, ship.Position)
	}
	follow(federate.ObjectsOf[Ground](f), &n.Ashore)
	f.OnCycle(func() {
		for _, s := range n.Step(now(f)) {
			federate.Send(f, NavalGunfire{Target: groundUnit(s.Target), Weight: s.Weight})
		}
		for _, ship := range n.Ships {
			ships.Get(own(f, ship.Number)).SetPosition(Position(ship.Position))
		}
	})
	return n
}
