package federate_test

import (
	"context"
	"fmt"
	"log"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/tutorial/harbour"
	"github.com/alsp/alsp/federate"
)

// A ferry sails, and a radar follows it. They would usually be two programs, each beginning with federate.Open.
func Example() {
	ferry := configured("name: ferry\nstep: 60\nend: 150\npublish: [Vessel]\nexpect: [ferry, radar]")
	marie := federate.ObjectsOf[harbour.Vessel](ferry).Create()
	marie.SetName("Marie")
	ferry.OnCycle(func() { marie.SetPosition(harbour.Point{East: marie.Position().East + 0.5}) })
	go ferry.Run(context.Background()) //nolint:errcheck // the radar would hear of a failure

	radar := configured("name: radar\nexpect: [ferry, radar]")
	federate.ObjectsOf[harbour.Vessel](radar).OnUpdate(func(v *harbour.Vessel) {
		fmt.Println(radar.Now(), v.Name(), v.Position().East)
	})
	if err := radar.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 60 Marie 0
	// 120 Marie 0.5
	// 180 Marie 1
}

func configured(text string) *federate.Federate {
	config, err := federate.Parse("federate.yaml", []byte("model: ../examples/tutorial/harbour/model.yaml\nconnect: 'memory:'\n"+text))
	if err != nil {
		log.Fatal(err)
	}
	config.Classes = harbour.Classes
	f, err := federate.New(config)
	if err != nil {
		log.Fatal(err)
	}
	return f
}

func ExampleNewAgenda() {
	f := configured("name: lock\nconfederation: canal")
	departures := federate.NewAgenda(f, func(name string) { fmt.Println(f.Now(), name, "leaves") })
	departures.At(20*alsp.Second, "Marie")
	departures.At(5*alsp.Second, "Hercules")
	if err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 5 Hercules leaves
	// 20 Marie leaves
}

func ExampleFederate_Mark() {
	f := configured("name: trial\nconfederation: trials\npublish: [Vessel]")
	vessel := federate.ObjectsOf[harbour.Vessel](f).Create()
	vessel.SetSpeed(12)
	start := f.Mark()
	f.At(alsp.Second, func() { vessel.SetSpeed(40) })
	f.At(2*alsp.Second, func() {
		f.Return(start)
		fmt.Println(f.Now(), vessel.Speed())
	})
	if err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output: 2 12
}
