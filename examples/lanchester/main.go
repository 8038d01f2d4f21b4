// Command lanchester is one side of J. H. Engel's model of the battle of Iwo Jima
// ("A Verification of Lanchester's Law", Operations Research 2(2), 1954):
//
//	dM/dt = P(t) - 0.0544 N    the attackers, who land at the rate P
//	dN/dt =      - 0.0106 M    the defenders
//
// Each side says only how much it fires. The other works out what that costs it.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate"
)

//go:generate go run ../../cmd/alsp gen model.yaml -o model_gen.go

type side struct {
	strength float64
	// vulnerability is the troops lost for each day that one enemy fires.
	vulnerability float64
	// landings are the troops that arrive during a day.
	landings map[alsp.Time]float64
}

var sides = map[string]*side{
	"attacker": {vulnerability: 0.0544, landings: map[alsp.Time]float64{0: 54_000, 2: 6000, 5: 13_000}},
	"defender": {vulnerability: 0.0106, strength: 21_500},
}

func main() {
	f, err := federate.Open("federate.yaml", Classes)
	if err != nil {
		log.Fatal(err)
	}
	us := sides[f.Config().Name]
	if us == nil {
		log.Fatal("the name must be attacker or defender")
	}
	us.fight(f)
	if err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("strength at day %d: %.1f\n", f.Now()/alsp.Day, us.strength)
}

func (us *side) fight(f *federate.Federate) {
	f.Keep("strength", &us.strength)
	force := federate.ObjectsOf[Force](f).Create()
	daysInStep := float64(f.Config().Step) / float64(alsp.Day)
	fire := func() {
		force.SetStrength(us.strength)
		federate.Send(f, Fire{TroopDays: us.strength * daysInStep})
		us.strength += us.landings[f.Now()/alsp.Day] * daysInStep
	}
	f.OnStart(fire)
	f.OnCycle(fire)
	federate.OnInteraction(f, func(enemy Fire) {
		us.strength = max(0, us.strength-us.vulnerability*enemy.TroopDays)
	})
}
