package filter_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/alsptest"
	"github.com/alsp/alsp/internal/filter"
	"github.com/alsp/alsp/model"
)

const radians = math.Pi / 180

// geocentric is the textbook conversion, the inverse of what the filter does.
func geocentric(lat, lon, height float64) string {
	const a, e2 = 6378137, 6.69437999014e-3
	sin, cos := math.Sincos(lat * radians)
	n := a / math.Sqrt(1-e2*sin*sin)
	return fmt.Sprintf(`{"X": %v, "Y": %v, "Z": %v}`,
		(n+height)*cos*math.Cos(lon*radians), (n+height)*cos*math.Sin(lon*radians), (n*(1-e2)+height)*sin)
}

func unitAt(lat, lon, height float64) object {
	return encode(unit, `{"position": {"lat": %[1]v, "lon": %[2]v}, "coarse": {"Latitude": %[1]v, "Longitude": %[2]v}, "world": %[3]s}`,
		lat, lon, geocentric(lat, lon, height))
}

func craftAt(lat, lon, height float64) object {
	return encode(craft, `{"Spatial": {"Algorithm": "Moving", "Going": {"Speed": 1, "WorldLocation": %s}}}`, geocentric(lat, lon, height))
}

func TestEdgesMeridianAndPoles(t *testing.T) {
	type places [][2]float64
	for shape, c := range map[string]struct{ in, out places }{
		"box(49.1, 7.3, 51.7, 10.9)":  {places{{49.1, 7.3}, {51.7, 10.9}, {50, 7.3}}, places{{49.0999, 8}, {50, 10.9001}, {-50, 8}}},
		"box(-10, 170, 10, -170)":     {places{{0, 180}, {0, -180}, {10, -170}, {0, 185}}, places{{0, 0}, {0, 169.999}}},
		"box(-10, 170, 10, 180)":      {places{{0, -180}}, places{{0, -179.999}}},
		"box(80, -180, 90, 180)":      {places{{80, 0}, {85, 180}, {90, 0}}, places{{79.999, 0}}},
		"box(-90, 10, -80, 20)":       {places{{-90, -100}}, places{{-89.999, -100}}},
		"box(5, 5, 5, 5)":             {places{{5, 5}}, places{{5, 6}}},
		"circle(50, 8.5, 0)":          {places{{50, 8.5}}, places{{50, 8.5001}}},
		"circle(89, 0, 250000)":       {places{{90, 77}, {89, 180}}, places{{88.5, 180}}},
		"circle(0, 180, 111195.0803)": {places{{1, -180}, {0, -179}}, places{{0, 178.999}, {0, 0}}},
		"circle(0, 0, 3e7)":           {places{{0, 180}, {-90, 0}}, nil},

		"polygon(0, 0, 0, 10, 10, 10, 2, 5, 10, 0)":     {places{{0, 5}, {10, 10}, {2, 5}, {6, 7.5}, {5, 0}, {1, 5}}, places{{3, 5}, {10, 5}, {-1, 0}, {1, -175}, {0, 11}}},
		"polygon(-10, 175, 10, 175, 0, -170, -10, 175)": {places{{0, 180}, {0, -170}, {5, -177.5}}, places{{0, 0}, {6, -177.5}, {0, 174}}},
		"polygon(80, 0, 80, 120, 80, -120)":             {places{{90, 0}, {80, 180}, {85, 120}}, places{{79, 0}, {-90, 0}}},
		"polygon(-70, 0, -70, -120, -70, 120)":          {places{{-90, 0}, {-75, 60}}, places{{-69, 0}, {90, 0}}},
		"polygon(90, 0, 80, 40, 80, 90)":                {places{{90, -100}, {89, 40}, {89, 89}}, places{{89, 39}, {85, 91}}},
		"polygon(90, 0, 0, 10, -90, 0, 0, 50)":          {places{{80, 30}, {-80, 30}, {-90, 170}}, places{{80, 5}, {-80, 55}}},
	} {
		for want, all := range map[bool]places{true: c.in, false: c.out} {
			for _, p := range all {
				t.Run(fmt.Sprint(p), func(t *testing.T) {
					check(t, unit, unitAt(p[0], p[1], 12_000), want, "position within "+shape, "coarse within "+shape, "world within "+shape)
					check(t, craft, craftAt(p[0], p[1], -300), want, "Spatial within "+shape)
				})
			}
		}
	}
}

func TestNowhereIsInNoRegion(t *testing.T) {
	o := encode(unit, `{"position": {"lat": 90, "lon": "NaN"}, "coarse": {"Latitude": 91, "Longitude": 0}, "world": {"X": 0, "Y": 0, "Z": 0}}`)
	for _, shape := range []string{"box(-90, -180, 90, 180)", "circle(0, 0, 3e7)", "polygon(-1, 0, 2, 120, 2, -120)"} {
		check(t, unit, o, false, "position within "+shape, "coarse within "+shape, "world within "+shape)
	}
}

// A twin makes a random shape around longitude 0, and a plain test of it that need not care where
// longitudes wrap. The shape is then turned eastward, and so is each place.
type twin func(between func(a, b float64) float64) (corners [][2]float64, form string, holds func(lat, lon float64) bool)

var twins = map[string]twin{
	"box": func(between func(a, b float64) float64) ([][2]float64, string, func(lat, lon float64) bool) {
		south, west, east := between(-90, 90), between(-180, 0), between(0, 180)
		north := between(south, 90)
		return [][2]float64{{south, west}, {north, east}}, "box(%s)", func(lat, lon float64) bool {
			return south <= lat && lat <= north && west <= lon && lon <= east
		}
	},
	"circle": func(between func(a, b float64) float64) ([][2]float64, string, func(lat, lon float64) bool) {
		centre, metres := between(-90, 90), between(0, 2e7)
		return [][2]float64{{centre, 0}}, fmt.Sprintf("circle(%%s, %v)", metres), func(lat, lon float64) bool {
			cosine := math.Sin(centre*radians)*math.Sin(lat*radians) + math.Cos(centre*radians)*math.Cos(lat*radians)*math.Cos(lon*radians)
			return math.Acos(cosine)*6371008.77 <= metres
		}
	},
	"polygon": func(between func(a, b float64) float64) ([][2]float64, string, func(lat, lon float64) bool) {
		corners := make([][2]float64, int(between(3, 12)))
		for i := range corners {
			corners[i] = [2]float64{between(-90, 90), between(-89, 89)}
		}
		return corners, "polygon(%s)", func(lat, lon float64) (inside bool) {
			for i, a := range corners {
				b := corners[(i+1)%len(corners)]
				if (a[0] > lat) != (b[0] > lat) && lon < a[1]+(lat-a[0])/(b[0]-a[0])*(b[1]-a[1]) {
					inside = !inside
				}
			}
			return inside
		}
	},
	"polar ring": func(between func(a, b float64) float64) ([][2]float64, string, func(lat, lon float64) bool) {
		corners, pole := make([][2]float64, 6), math.Copysign(1, between(-1, 1))
		for i := range corners {
			corners[i] = [2]float64{pole * between(1, 90), float64(i)*60 - 180}
		}
		return corners, "polygon(%s)", func(lat, lon float64) bool {
			i, along := math.Modf((lon + 180) / 60)
			edge := corners[int(i)][0]*(1-along) + corners[(int(i)+1)%6][0]*along
			return pole*lat >= pole*edge
		}
	},
}

func TestRegionsAgreeWithPlainTwins(t *testing.T) {
	for name, twin := range twins {
		r := rand.New(rand.NewPCG(3, 4))
		between := func(a, b float64) float64 { return a + r.Float64()*(b-a) }
		inside := 0
		for range 150 {
			corners, form, holds := twin(between)
			turn := between(-180, 180)
			var numbers []string
			for _, c := range corners {
				numbers = append(numbers, fmt.Sprintf("%v, %v", c[0], math.Remainder(c[1]+turn, 360)))
			}
			shape := fmt.Sprintf(form, strings.Join(numbers, ", "))
			flat, solid := must(filter.Compile("position within "+shape, unit)), must(filter.Compile("world within "+shape, unit))
			for range 30 {
				lat, lon := between(-90, 90), between(-180, 180)
				o, want := unitAt(lat, math.Remainder(lon+turn, 360), between(-1e4, 4e7)), holds(lat, lon)
				if flat.Match(o) != want || solid.Match(o) != want {
					t.Fatalf("(%v, %v) in %s: got %v and %v, want %v", lat, lon+turn, shape, flat.Match(o), solid.Match(o), want)
				}
				if want {
					inside++
				}
			}
		}
		if inside < 200 {
			t.Errorf("%s: only %d places were inside", name, inside)
		}
	}
}

func TestSpatialOfTheRPRFOM(t *testing.T) {
	folder := os.Getenv("ALSP_TEST_FOMS")
	if folder == "" {
		alsptest.Lacking(t, "ALSP_TEST_FOMS to name a folder of published FOMs")
	}
	files := must(filepath.Glob(filepath.Join(folder, "rpr2-merged-2010", "*.xml")))
	entity := must(must(model.Load(files...)).Class("BaseEntity"))
	o := encode(entity, `{"Spatial": {"DeadReckoningAlgorithm": "DRM_FPB", "SpatialFPB": {"WorldLocation": %s, "IsFrozen": false,
		"Orientation": {"Psi": 0, "Theta": 0, "Phi": 0}, "VelocityVector": {"XVelocity": 1, "YVelocity": 2, "ZVelocity": 3}}}}`, geocentric(50, 8, 100))
	check(t, entity, o, true, "Spatial within box(49, 7, 51, 10)", "Spatial within circle(50, 8, 1)")
	check(t, entity, o, false, "Spatial within box(50.00001, 7, 51, 10)")
}

// BenchmarkWithin matches places all over each shape's surroundings, about half of them inside.
func BenchmarkWithin(b *testing.B) {
	for _, form := range []struct {
		attribute string
		class     *model.Class
		at        func(lat, lon, height float64) object
	}{{"position", unit, unitAt}, {"world", unit, unitAt}, {"Spatial", craft, craftAt}} {
		r := rand.New(rand.NewPCG(5, 6))
		var objects [1024]object
		for i := range objects {
			objects[i] = form.at(48.5+3*r.Float64(), 6.5+4*r.Float64(), 100)
		}
		for _, shape := range []string{"box(49, 7, 51, 10)", "circle(50, 8.5, 120000)", "polygon(49, 7, 48.6, 8.5, 49, 10, 51, 10, 51.4, 8.5, 51, 7)"} {
			f := must(filter.Compile(form.attribute+" within "+shape, form.class))
			b.Run(form.attribute+"/"+shape[:strings.Index(shape, "(")], func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					f.Match(&objects[i%len(objects)])
				}
			})
		}
	}
}
