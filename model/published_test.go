package model_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/alsp/alsp/internal/alsptest"
	"github.com/alsp/alsp/model"
)

func published(t testing.TB, folder string) string {
	root := os.Getenv("ALSP_TEST_FOMS")
	if root == "" {
		alsptest.Lacking(t, "ALSP_TEST_FOMS to name a folder of published FOMs")
	}
	return filepath.Join(root, folder)
}

func TestPublishedFOMs(t *testing.T) {
	rpr := [4]int{63, 311, 78, 277}
	for folder, want := range map[string][4]int{
		"rpr2-modules": rpr, "rpr2-merged-2010": rpr, "rpr2-merged-2000": rpr, "rpr2-merged-hla13": rpr,
		"netn4-hla4-with-rpr2": {109, 521, 193, 504}, "restaurant-modules-portico": {38, 9, 14, 3},
		"spacefom": {6, 30, 1, 1}, "mak-simple-fom": {1, 5, 1, 13}, "hperf": {2, 3, 3, 8}, "ivct-helloworld": {1, 2, 1, 2},
		"pitch-chat-2010": {1, 1, 1, 2}, "pitch-chat-hla4": {1, 1, 1, 2}, "mim-2010": {},
		"ucef-gridlabd-2010": {2, 6, 9, 22}, "ucef-gridlabd-hla13": {3, 9, 18, 25},
	} {
		t.Run(folder, func(t *testing.T) {
			m := must(model.Load(published(t, folder)))
			if n := m.Counts(); [4]int{n.ObjectClasses, n.Attributes, n.InteractionClasses, n.Parameters} != want {
				t.Errorf("counted %v, want %v", n, want)
			}
			if must(m.Extend(must(model.Unmarshal(must(m.MarshalBinary()))))) != m {
				t.Error("the binary form holds more than the model")
			}
			reloaded(t, m)
			r := rand.New(rand.NewPCG(1, 2))
			for _, typ := range m.Types {
				for i := 0; i < 5 && typ.Kind != model.KindPadding; i++ {
					if err := roundTrip(typ, r); err != nil {
						t.Error(err)
						break
					}
				}
			}
		})
	}
}

// The merged editions of RPR carry a copy of the standard's MIM.
func TestAnEmbeddedMIMHidesNoInheritedAttribute(t *testing.T) {
	for _, folder := range []string{"rpr2-merged-2010", "rpr2-merged-2000", "restaurant-modules-portico", "ucef-gridlabd-2010"} {
		for _, files := range [][]string{{published(t, folder)}, {published(t, "mim-2010"), published(t, folder)}} {
			m, err := model.Load(files...)
			if err != nil {
				t.Error(err)
				continue
			}
			for _, c := range m.Classes[1:] {
				inherited := c.Parent.Attributes
				if slot, err := c.Slot(model.PrivilegeToDelete); slot != 0 || err != nil || !slices.Equal(c.Attributes[:len(inherited)], inherited) {
					t.Errorf("%s: %s lacks something of %s: %v", folder, c.Name, c.Parent.Name, err)
				}
			}
		}
	}
}

func TestEditionsOfRPRAgree(t *testing.T) {
	m := must(model.Load(published(t, "rpr2-modules")))
	for _, folder := range []string{"rpr2-merged-2010", "rpr2-merged-2000", "rpr2-merged-hla13", "netn4-hla4-with-rpr2"} {
		other := must(model.Load(published(t, folder)))
		if both, err := m.Extend(other); err != nil || both.Counts() != other.Counts() || len(both.Warnings) > 0 {
			t.Errorf("%s: %v, %v", folder, err, other.Warnings)
		}
	}
}

func TestNETNIsTheSameInAnyOrder(t *testing.T) {
	files := must(filepath.Glob(published(t, "netn4-hla4-with-rpr2/*.xml")))
	forwards := must(must(model.Load(files...)).MarshalBinary())
	slices.Reverse(files)
	if !bytes.Equal(forwards, must(must(model.Load(files...)).MarshalBinary())) {
		t.Error("the order of the files changed the model")
	}
}

func TestRPRSpatial(t *testing.T) {
	spatial := attribute(must(must(model.Load(published(t, "rpr2-modules"))).Class("AggregateEntity")), "Spatial").Type
	got := must(spatial.FromJSON(nil, []byte(`{"DeadReckoningAlgorithm":"Static","SpatialStatic":{
		"WorldLocation":{"X":1,"Y":2,"Z":-2},"IsFrozen":true,"Orientation":{"Psi":1,"Theta":0,"Phi":2}}}`)))
	want := octets("01______________ 3ff0000000000000 4000000000000000 c000000000000000 01______ 3f800000 00000000 40000000")
	if !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func BenchmarkNETN(b *testing.B) {
	folder := published(b, "netn4-hla4-with-rpr2")
	m := must(model.Load(folder))
	data := must(m.MarshalBinary())
	b.Run("Load", func(b *testing.B) {
		for b.Loop() {
			must(model.Load(folder))
		}
	})
	b.Run("Join", func(b *testing.B) {
		for b.Loop() {
			must(m.Extend(must(model.Unmarshal(data))))
		}
		b.ReportMetric(float64(len(data)), "bytes")
	})
}
