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
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/alsp/alsp"
)

const (
	step       = 10 * alsp.Minute
	end        = 36 * alsp.Day
	daysInStep = float64(step) / float64(alsp.Day)
)

type force struct {
	strength float64
	// vulnerability is the troops lost for each day that one enemy fires.
	vulnerability float64
	// landings are the troops that arrive during a day.
	landings map[int]float64
}

var forces = map[string]*force{
	"attacker": {vulnerability: 0.0544, landings: map[int]float64{0: 54_000, 2: 6000, 5: 13_000}},
	"defender": {vulnerability: 0.0106, strength: 21_500},
}

func main() {
	if len(os.Args) != 2 || forces[os.Args[1]] == nil {
		log.Fatal("usage: lanchester attacker|defender")
	}
	f := forces[os.Args[1]]
	if err := fight(context.Background(), os.Args[1], f); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("strength at day %d: %.1f\n", end/alsp.Day, f.strength)
}

func fight(ctx context.Context, name string, f *force) error {
	sim, err := alsp.Join(ctx, alsp.Config{Name: name, Lookahead: step})
	if err != nil {
		return err
	}
	defer sim.Close()
	if err := errors.Join(sim.Publish("Force"), sim.PublishInteraction("Fire"), sim.SubscribeInteraction("Fire")); err != nil {
		return err
	}
	if _, err := sim.Start(ctx); err != nil {
		return err
	}
	id, err := sim.Register(1, "Force")
	for now := sim.Now(); err == nil && now < end; {
		err = errors.Join(
			sim.Update(id, now+step, alsp.Float("strength", f.strength)),
			sim.Interact("Fire", now+step, alsp.Float("troop_days", f.strength*daysInStep)),
		)
		if err == nil {
			f.strength += f.landings[int(now/alsp.Day)] * daysInStep
			now, err = sim.Advance(ctx, now+step, f.takeFire)
		}
	}
	if err != nil {
		return err
	}
	return sim.Resign(ctx)
}

func (f *force) takeFire(e *alsp.Event) {
	if fire, ok := e.Float("troop_days"); ok {
		f.strength = max(0, f.strength-f.vulnerability*fire)
	}
}
