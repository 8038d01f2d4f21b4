package joint

import (
	"fmt"

	"github.com/alsp/alsp/examples/joint/theatre"
	"github.com/alsp/alsp/federate"
)

// carried are the attributes that pass to logistics while a unit is at sea. With the identity goes the unit itself.
var carried = []federate.Attribute{federate.Identity, UnitPosition}

// ground owns the battalions, but never their supply.
func ground(f *federate.Federate) fmt.Stringer {
	g, units := theatre.NewGround(), federate.ObjectsOf[Ground](f)
	for _, u := range g.Units {
		v := units.Create(GroundSupply)
		v.introduce(u.Name, u.Side, u.Position)
		v.report(u)
	}
	units.OnUpdate(func(v *Ground) {
		if u := g.Unit(v.ID().Number); u != nil {
			u.Supply = v.Supply()
		}
	})
	federate.OnInteraction(f, func(e Engagement) {
		if u := g.Unit(e.Target.Number); u != nil {
			u.Strike(e.Weight)
		}
	})
	federate.OnInteraction(f, func(l Landing) { units.Get(l.Target).Acquire(carried...) })
	units.OnGranted(func(v *Ground, a federate.Attribute) {
		if a == UnitPosition {
			g.Unit(v.ID().Number).Land()
		}
	})
	f.OnCycle(func() {
		changes := g.Step(now(f))
		for _, u := range changes.Active {
			units.Get(groundUnit(u.Number)).report(u)
		}
		for _, u := range changes.Embarked {
			v := units.Get(groundUnit(u.Number))
			v.report(u)
			v.Release(carried...)
		}
		for _, u := range changes.Broken {
			units.Get(groundUnit(u.Number)).Delete()
		}
	})
	return g
}

// report sets everything, and the federate sends what differs.
func (v *Ground) report(u *theatre.Unit) {
	v.SetPosition(Position(u.Position))
	v.SetStrength(u.Strength)
	v.SetActivity(activities[u.Activity])
}
