package joint

import (
	"fmt"

	"github.com/alsp/alsp/examples/joint/theatre"
	"github.com/alsp/alsp/federate"
)

// carried are the attributes that pass to logistics while a unit is at sea. With the identity goes the unit itself.
var carried = []federate.Attribute{federate.Identity, UnitPosition}

// ground owns the battalions, but never their supply. If it rejoins, units that were at sea have outlived the last
// ground. It waits to learn of them, since their numbers are taken, deploys afresh, and disbands them once they land.
func ground(f *federate.Federate) fmt.Stringer {
	g, units := new(theatre.Ground), federate.ObjectsOf[Ground](f)
	deploy := func() {
		for leftOver := range units.All() {
			leftOver.Acquire(federate.Identity)
		}
		*g = *theatre.NewGround()
		for _, u := range g.Units {
			v := units.Create(GroundSupply)
			u.Number = v.ID().Number
			v.introduce(u.Name, u.Side, u.Position)
			v.report(u)
		}
	}
	f.OnStart(func() {
		if f.Now() == 0 {
			deploy()
		} else {
			g.Deploys = now(f) + rollCall
		}
	})
	federate.OnInteraction(f, func(e Engagement) {
		if u := g.Unit(e.Target.Number); u != nil {
			u.Strike(e.Weight)
		}
	})
	federate.OnInteraction(f, func(l Landing) {
		if v := units.Get(l.Target); v != nil && g.Deploys == 0 {
			v.Acquire(carried...)
		}
	})
	units.OnGranted(func(v *Ground, a federate.Attribute) {
		switch u := g.Unit(v.ID().Number); {
		case u == nil && a == federate.Identity:
			v.Delete()
		case u != nil && a == UnitPosition:
			u.Land()
		}
	})
	f.OnCycle(func() {
		if g.Deploys > 0 {
			if now(f) >= g.Deploys {
				deploy()
			}
			return
		}
		for _, u := range g.Units {
			if v := units.Get(groundUnit(u.Number)); v != nil && v.Has(GroundSupply) {
				u.Supply = v.Supply()
			}
		}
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
