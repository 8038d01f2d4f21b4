// Command ferry sails east until its engine fails.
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
	ferry := federate.ObjectsOf[harbour.Vessel](f).Create()
	ferry.SetName("Marie")
	ferry.SetSpeed(30)

	sailing := f.OnCycle(func() {
		ferry.SetPosition(harbour.Point{East: ferry.Position().East + ferry.Speed()/60})
	})
	f.At(21*alsp.Minute, func() {
		fmt.Println("the engine fails at", ferry.Position().East, "km")
		sailing.Remove()
		ferry.SetSpeed(0)
		ferry.Release(harbour.VesselPosition)
		federate.Send(f, harbour.Distress{From: ferry.ID(), Souls: 212})
	})
	if err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
