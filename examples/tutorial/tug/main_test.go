package main

import (
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/tutorial/harbour"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/federate/federatetest"
)

func TestAVesselInDistressIsTowedHome(t *testing.T) {
	tug, err := federate.Open("federate.yaml", harbour.Classes)
	if err != nil {
		t.Fatal(err)
	}
	rescued := tow(tug)

	probe := federatetest.Probe(t, tug)
	vessels := federate.ObjectsOf[harbour.Vessel](probe)
	vessels.OnUpdate(func(*harbour.Vessel) {}) // to hear where the tug takes it
	yacht := vessels.Create()
	yacht.SetPosition(harbour.Point{East: 3})
	probe.At(alsp.Minute, func() {
		yacht.Release(harbour.VesselPosition)
		federate.Send(probe, harbour.Distress{From: yacht.ID(), Souls: 4})
	})

	federatetest.Run(t, 30*alsp.Minute, tug, probe)
	if *rescued != 4 || yacht.Position().East != 0 {
		t.Errorf("%d are rescued, and the yacht is at %v", *rescued, yacht.Position())
	}
}
