package alsp_test

import (
	"context"
	"fmt"
	"log"
	"sync"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/model"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A time-stepped train and a next-event signal box share one clock.
func Example() {
	ctx := context.Background()
	railway := model.MustParse(`{name: railway, objects: {Train: {km: float64}}}`)
	join := func(name string) *alsp.Simulation {
		return must(alsp.Join(ctx, alsp.Config{
			Name: name, Lookahead: alsp.Minute, Model: railway, Connect: []string{"memory:"}, Expect: []string{"train", "box"},
		}))
	}

	var running sync.WaitGroup
	running.Go(func() {
		sim := join("train")
		check(sim.Publish("Train"))
		now := must(sim.Start(ctx))
		train := must(sim.Register(1, "Train"))
		for km := 2.0; km <= 8; km += 2 {
			check(sim.Update(train, now+alsp.Minute, alsp.Float("km", km)))
			now = must(sim.Advance(ctx, now+alsp.Minute, nil))
		}
		check(sim.Resign(ctx))
	})

	sim := join("box")
	check(sim.Subscribe("Train", alsp.Where("km between 3 and 7")))
	for now := must(sim.Start(ctx)); now != alsp.End; {
		now = must(sim.Next(ctx, alsp.End, func(e *alsp.Event) {
			if km, ok := e.Float("km"); ok {
				fmt.Println(e.Time, e.Type, e.Object, km)
			} else if e.Type == alsp.Delete {
				fmt.Println(e.Time, e.Type, e.Object, e.Reason)
			}
		}))
	}
	check(sim.Resign(ctx))
	running.Wait()
	// Output:
	// 120 create train:1 4
	// 180 update train:1 6
	// 240 delete train:1 filtered
}
