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

// Of the ferry's speeds, the radar hears only those that are more than two knots from the last.
func ExampleCheck() {
	ferry := configured("name: ferry\nconfederation: sound\nstep: 60\nend: 360\npublish: [Vessel]\nexpect: [ferry, radar]")
	vessels := federate.ObjectsOf[harbour.Vessel](ferry)
	federate.Check(vessels, harbour.VesselSpeed, federate.DeadBand(2.0))
	marie := vessels.Create()
	ferry.OnCycle(func() { marie.SetSpeed(marie.Speed() + 1) })
	go ferry.Run(context.Background()) //nolint:errcheck // the radar would hear of a failure

	radar := configured("name: radar\nconfederation: sound\nexpect: [ferry, radar]")
	federate.ObjectsOf[harbour.Vessel](radar).OnUpdate(func(v *harbour.Vessel) {
		if v.Updated(harbour.VesselSpeed) {
			fmt.Println(radar.Now(), v.Speed())
		}
	})
	if err := radar.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 120 1
	// 300 4
}

func ExampleSend() {
	yacht := configured("name: yacht\nconfederation: bay\nlookahead: 10\npublish: [Distress]\nexpect: [yacht, tug]")
	yacht.At(alsp.Minute, func() { federate.Send(yacht, harbour.Distress{Souls: 4}) })
	go yacht.Run(context.Background()) //nolint:errcheck // the tug would hear of a failure

	tug := configured("name: tug\nconfederation: bay\nexpect: [yacht, tug]")
	federate.OnInteraction(tug, func(d harbour.Distress) { fmt.Println(tug.Now(), tug.Delivery().From, d.Souls) })
	if err := tug.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output: 70 yacht 4
}

func ExampleFederate_Every() {
	f := configured("name: buoy\nconfederation: shoal\nend: 100")
	f.Every(45*alsp.Second, func() { fmt.Println(f.Now(), "flash") })
	if err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 45 flash
	// 90 flash
}
