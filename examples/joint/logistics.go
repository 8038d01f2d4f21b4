package joint

import (
	"fmt"

	"github.com/alsp/alsp/examples/joint/theatre"
	"github.com/alsp/alsp/federate"
)

// logistics creates nothing. It owns one attribute of ground's units, and a
// unit itself while it carries it.
func logistics(f *federate.Federate) fmt.Stringer {
	l, units := new(theatre.Logistics), federate.ObjectsOf[Ground](f)
	follow(units, &l.Units)
	units.OnDiscover(func(v *Ground) { v.Acquire(GroundSupply) })
	units.OnUpdate(func(v *Ground) {
		if v.Activity() == ActivityCarried {
			v.Acquire(carried...)
		}
	})
	units.OnGranted(func(v *Ground, a federate.Attribute) {
		switch a {
		case GroundSupply:
			v.SetSupply(l.Supply(v.ID().Number).Level)
		case UnitPosition:
			l.Embark(v.ID().Number)
		}
	})
	units.OnRemove(func(v *Ground) { l.Forget(v.ID().Number) })
	f.OnCycle(func() {
		changes := l.Step()
		for _, stock := range changes.Stocks {
			units.Get(groundUnit(stock.Unit)).SetSupply(stock.Level)
		}
		for _, voyage := range changes.Sailed {
			units.Get(groundUnit(voyage.Unit)).SetPosition(Position(voyage.Position))
		}
		for _, voyage := range changes.Arrived {
			units.Get(groundUnit(voyage.Unit)).Release(carried...)
			federate.Send(f, Landing{Target: groundUnit(voyage.Unit)})
		}
	})
	return l
}
