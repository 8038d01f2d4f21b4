// A first simulation: it greets the others every second, and prints what it hears.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/alsp/alsp"
)

func main() {
	ctx := context.Background()
	sim, err := alsp.Join(ctx, alsp.Config{Lookahead: alsp.Second}) // alsp run supplies the rest
	must(sim, err)
	must(nil, sim.PublishInteraction("Greeting"))
	must(nil, sim.SubscribeInteraction("Greeting"))
	must(sim.Start(ctx))
	for t := alsp.Second; t <= 3*alsp.Second; t += alsp.Second {
		must(nil, sim.Interact("Greeting", t))
		must(sim.Advance(ctx, t, func(e *alsp.Event) { fmt.Println(e.Type, "from", e.From, "at", e.Time) }))
	}
	must(nil, sim.Resign(ctx))
}

func must(_ any, err error) {
	if err != nil {
		log.Fatal(err)
	}
}
