package filter_test

import (
	"math"
	"reflect"
	"testing"

	"github.com/alsp/alsp/internal/filter"
	"github.com/alsp/alsp/model"
)

func TestLocatorReadsBothFormsOfPosition(t *testing.T) {
	m := model.MustParse(`
name: places
types:
  Place: {lat: float64, lon: float64}
  World: {X: float64, Y: float64, Z: float64}
  Spatial: {frozen: int32, at: World}
  Size: {width: float64}
`)
	for _, c := range []struct {
		typeName, value string
		lat, lon        float64
		ok              bool
	}{
		{"Place", `{"lat":39.5,"lon":190}`, 39.5, -170, true},
		{"Place", `{"lat":91,"lon":0}`, 0, 0, false},
		{"Spatial", `{"frozen":0,"at":{"X":3194419.145,"Y":3194419.145,"Z":4487348.409}}`, 45, 45, true},
		{"Spatial", `{"frozen":0,"at":{"X":0,"Y":0,"Z":0}}`, 0, 0, false},
	} {
		typ, _ := m.Type(c.typeName)
		data, err := typ.FromJSON(nil, []byte(c.value))
		if err != nil {
			t.Fatal(err)
		}
		if lat, lon, ok := filter.NewLocator(typ).Locate(data); ok != c.ok || !(math.Hypot(lat-c.lat, lon-c.lon) < 1e-6) {
			t.Errorf("%s is at %v, %v (%v)", c.value, lat, lon, ok)
		}
	}
	if typ, _ := m.Type("Size"); filter.NewLocator(typ) != nil {
		t.Error("a size has a position")
	}
}

func TestAreasListsEveryShape(t *testing.T) {
	got := filter.Areas(`side = "red" and (p within box(1, 2, 3, 4) or not p within circle(5, 6, 700))`)
	if want := []filter.Area{{Shape: "box", Numbers: []float64{1, 2, 3, 4}}, {Shape: "circle", Numbers: []float64{5, 6, 700}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}
