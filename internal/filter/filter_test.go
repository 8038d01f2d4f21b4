package filter_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/filter"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/model"
)

// object is the encoded values in each slot.
type object [][]byte

func (o object) Value(slot int) []byte { return o[slot] }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var (
	unit  = must(must(model.Load("testdata/unit.yaml")).Class("Unit"))
	craft = must(must(model.Load("testdata/craft.xml")).Class("Craft"))
)

func encode(class *model.Class, format string, args ...any) object {
	var values map[string]json.RawMessage
	must(0, json.Unmarshal(fmt.Appendf(nil, format, args...), &values))
	o := make(object, len(class.Attributes))
	for name, value := range values {
		slot := must(class.Slot(name))
		o[slot] = must(class.Attributes[slot].Type.FromJSON(nil, value))
	}
	return o
}

func check(t *testing.T, class *model.Class, o object, want bool, texts ...string) {
	t.Helper()
	for _, text := range texts {
		f, err := filter.Compile(text, class)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		if got := f.Match(o); got != want {
			t.Errorf("%s: got %v", text, got)
		}
		if n := testing.AllocsPerRun(1, func() { f.Match(&o) }); n != 0 {
			t.Errorf("%s: %v allocations", text, n)
		}
	}
}

func TestComparisons(t *testing.T) {
	o := encode(unit, `{"name": "Béa", "side": "red", "ready": true, "count": -3, "serial": 9007199254740993, "fuel": 0.1,
		"strength": "NaN", "target": "a:1", "fix": {"source": "gps", "position": {"lat": 50, "lon": 8}}}`)
	check(t, unit, o, true,
		`name = "B\u00e9a"`, `name > "Bz"`, `name < "C"`, `name > "Bé"`, `name in ("", "Béa")`,
		`side != "blue"`, `side between "red" and "green"`, `ready = true`, `target = "a:1"`,
		`count = -3.0`, `count < -2.5`, `count < 100000`, `serial > 9007199254740992`,
		`fuel = 0.1`, `fuel <= 0.1`, `fuel < "Infinity"`, `strength != 1`, `not strength > 1`,
		`fix.position.lat = 50`, `fix."source" = "gps"`, `fix within circle(50, 8, 0)`)
	check(t, unit, o, false,
		`name = "Bé"`, `name >= "a"`, `side in ("blue", "green")`, `ready = false`, `target = "a:10"`,
		`count = -3.5`, `count between 0 and -5`, `serial = 9007199254740992`, `fuel > 0.1`,
		`strength <= 1`, `strength >= 1`, `strength = "NaN"`, `position.lat != 1`, `position within box(-90, -180, 90, 180)`)
}

func TestTypesOfAFOM(t *testing.T) {
	o := encode(craft, `{"Spatial": {"Algorithm": "Docked", "Berth": 4}, "Serial": 18446744073709551614}`)
	o[must(craft.Slot("Marking"))] = []byte("AB\x00junk.")
	check(t, craft, o, true, `Spatial.Algorithm = "Docked"`, `Spatial.Berth = 4`,
		`Serial < 18446744073709551615`, `Serial > 256`, `Serial > -1`, `Marking = "AB"`)
	check(t, craft, o, false, `Spatial.Going.Speed != 1`, `Spatial within box(-90, -180, 90, 180)`)
}

func TestValuesOfOtherEncodersAreReadAsTheCodecReadsThem(t *testing.T) {
	o := encode(unit, `{"name": "Béa"}`)
	name, ready := must(unit.Slot("name")), must(unit.Slot("ready"))
	o[name], o[ready] = append(o[name], 0, 0), []byte{0xFF, 0xFF, 0xFF, 0xFF}
	if must(unit.Attributes[name].Type.Text(o[name])) != "Béa" || !must(unit.Attributes[ready].Type.Bool(o[ready])) {
		t.Fatal("the codec reads them otherwise")
	}
	check(t, unit, o, true, `name = "Béa"`, `name in ("Béa")`, `ready = true`)
	check(t, unit, o, false, `name > "Béa"`, `ready != true`, `ready = false`)
	o[name] = o[name][:8]
	check(t, unit, o, false, `name = "Bé"`, `name != "Bé"`)
}

func TestSlotsAreListedOnce(t *testing.T) {
	f := must(filter.Compile(`fix.source = "a" or not (name = "b" and fix within box(0, 0, 1, 1))`, unit))
	if want := []int{must(unit.Slot("name")), must(unit.Slot("fix"))}; !slices.Equal(f.Slots(), want) {
		t.Errorf("got %v, want %v", f.Slots(), want)
	}
}

var refusals = []struct {
	text   string
	code   refusal.Code
	advice string
}{
	{``, refusal.Syntax, "ends too soon"},
	{`strenght > 1`, refusal.Unknown, `"strength"`},
	{`position.alt > 1`, refusal.Unknown, `no field "alt"`},
	{`side = "rde"`, refusal.Type, `no enumerator "rde"`},
	{`count = "3"`, refusal.Type, "count: "},
	{`name = 3`, refusal.Type, "name: "},
	{`position = 3`, refusal.Type, "one of its fields"},
	{`route = 3`, refusal.Type, "array"},
	{`id = "a:1"`, refusal.Type, "another attribute"},
	{`name within box(0, 0, 1, 1)`, refusal.Type, "holds no position"},
	{`position within box(2, 0, 1, 1)`, refusal.Type, "SOUTH, WEST"},
	{`position within circle(120, 30, 1)`, refusal.Type, "latitude first"},
	{`position within circle(0, 0, -1)`, refusal.Type, "0 or more"},
	{`position within circle(0, 0, 1e999)`, refusal.Type, "out of range"},
	{`position within polygon(0, 0, 0, 180, 9, 90)`, refusal.Type, "add a corner"},
	{`position within polygon(0, -180, 0, 180, 9, 180, 9, -180)`, refusal.Type, "add a corner"},
	{strings.Repeat("(", 65), refusal.Limit, "64 levels"},
}

func TestRefusals(t *testing.T) {
	for _, c := range refusals {
		if _, err := filter.Compile(c.text, unit); !errors.Is(err, c.code) || !strings.Contains(err.Error(), c.advice) {
			t.Errorf("%s:\n got %s %v\nwant %s %s", c.text, refusal.CodeOf(err), err, c.code, c.advice)
		}
	}
}

// randomFilter returns a filter on small whole values, and its verdict on them.
func randomFilter(r *rand.Rand, values map[string]int, depth int) (string, bool) {
	if depth == 0 {
		name := []string{"count", "fuel", "position.lon"}[r.IntN(3)]
		v, a, b := float64(values[name]), float64(r.IntN(9)-4)/2, float64(r.IntN(9)-4)/2
		tests := []string{"= A", "!= A", "< A", "<= A", "> A", ">= A", "between A and B", "in (A, B)"}
		verdicts := []bool{v == a, v != a, v < a, v <= a, v > a, v >= a, a <= v && v <= b, v == a || v == b}
		i := r.IntN(len(tests))
		return name + " " + strings.NewReplacer("A", fmt.Sprint(a), "B", fmt.Sprint(b)).Replace(tests[i]), verdicts[i]
	}
	x, p := randomFilter(r, values, r.IntN(depth))
	y, q := randomFilter(r, values, r.IntN(depth))
	z, s := randomFilter(r, values, r.IntN(depth))
	forms := []string{"(%s or %s and %s)", "(not %s and %s or %s)", "not (%s and %s and %s)", "(%s or not %s or %s)"}
	verdicts := []bool{p || q && s, !p && q || s, !p || !q || !s, p || !q || s}
	i := r.IntN(len(forms))
	return fmt.Sprintf(forms[i], x, y, z), verdicts[i]
}

func TestLogicAgreesWithGo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		values := map[string]int{"count": r.IntN(5) - 2, "fuel": r.IntN(5) - 2, "position.lon": r.IntN(5) - 2}
		o := encode(unit, `{"count": %d, "fuel": %d, "position": {"lat": 0, "lon": %d}}`, values["count"], values["fuel"], values["position.lon"])
		if text, want := randomFilter(r, values, 3); must(filter.Compile(text, unit)).Match(o) != want {
			t.Fatalf("%s on %v: want %v", text, values, want)
		}
	}
}

// FuzzFilter also feeds the values, which come from other members.
func FuzzFilter(f *testing.F) {
	for _, c := range refusals {
		f.Add(c.text, []byte("\x00\x00\x00\x01"))
	}
	f.Add(`Spatial within polygon(90, 0, 1, 2, 3, 4) or Spatial.Berth = 1 or Marking < "a" or Serial in (1)`, []byte("\x02......."))
	f.Add(`fix within box(1, 2, 3, 4) or name >= "a" or world within circle(1, 2, 3)`, []byte{})
	f.Fuzz(func(t *testing.T, text string, data []byte) {
		for _, class := range []*model.Class{unit, craft} {
			if compiled, err := filter.Compile(text, class); err == nil {
				compiled.Match(slices.Repeat(object{data}, len(class.Attributes)))
			} else if refusal.CodeOf(err) == "" {
				t.Errorf("a refusal without a code: %v", err)
			}
		}
	})
}
