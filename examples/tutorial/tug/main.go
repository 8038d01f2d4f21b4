// Command tug answers distress calls, and tows the vessels home.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/tutorial/harbour"
	"github.com/alsp/alsp/federate"
)

func main() {
	f, err := federate.Open("federate.yaml", harbour.Classes)
	if err != nil {
		log.Fatal(err)
	}
	rescued := tow(f)
	if err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(*rescued, "people rescued")
}

func tow(f *federate.Federate) (rescued *int32) {
	rescued = new(int32)
	f.Keep("rescued", rescued)
	vessels := federate.ObjectsOf[harbour.Vessel](f)

	arrivals := federate.NewAgenda(f, func(call harbour.Distress) {
		if v := vessels.Get(call.From); v != nil {
			v.Acquire(harbour.VesselPosition)
			*rescued += call.Souls
		}
	})
	federate.OnInteraction(f, func(call harbour.Distress) {
		arrivals.At(f.Now()+10*alsp.Minute, call)
	})
	f.OnCycle(func() {
		for v := range vessels.All() {
			if v.Owns(harbour.VesselPosition) {
				v.SetPosition(harbour.Point{East: max(0, v.Position().East-0.5)})
			}
		}
	})
	return rescued
}
