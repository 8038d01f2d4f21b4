package joint

import (
	"fmt"

	"github.com/alsp/alsp/examples/joint/theatre"
	"github.com/alsp/alsp/federate"
)

// naval follows only the ground units near either coast, by the filter in its configuration.
// If it rejoins, it waits like ground, and removes the ships that were kept.
func naval(f *federate.Federate) fmt.Stringer {
	n, ships, units := new(theatre.Naval), federate.ObjectsOf[Ship](f), federate.ObjectsOf[Ground](f)
	deploy := func() {
		for leftOver := range ships.All() {
			leftOver.Acquire(federate.Identity)
		}
		*n = *theatre.NewNaval()
		for _, ship := range n.Ships {
			v := ships.Create()
			ship.Number = v.ID().Number
			v.introduce(ship.Name, ship.Side, ship.Position)
		}
	}
	f.OnStart(func() {
		if f.Now() == 0 {
			deploy()
		} else {
			n.Deploys = now(f) + rollCall
		}
	})
	ships.OnGranted(func(v *Ship, _ federate.Attribute) { v.Delete() })
	f.OnCycle(func() {
		if n.Deploys > 0 && now(f) >= n.Deploys {
			deploy()
		}
		n.Ashore = nil
		for v := range units.All() {
			n.Ashore = append(n.Ashore, new(v.track()))
		}
		for _, s := range n.Step(now(f)) {
			federate.Send(f, NavalGunfire{Target: groundUnit(s.Target), Weight: s.Weight})
		}
		for _, ship := range n.Ships {
			ships.Get(own(f, ship.Number)).SetPosition(Position(ship.Position))
		}
	})
	return n
}
