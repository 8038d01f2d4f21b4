package model_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/alsp/alsp/model"
)

const fed = `;; a comment (with brackets
(Fed (FEDERATION Old) (FEDversion v1.3)
  (Spaces (Space Map (Dimension X)))
  (Objects (Class objectRoot (Attribute privilegeToDelete reliable timestamp)
    (class RTIprivate) (class Manager (class Federate))
    (CLASS Tank (attribute Fuel BEST_EFFORT RECEIVE Map))))
  (interactions (class InteractionRoot reliable receive (class Fire reliable timestamp (parameter Rounds)))))
`

func parse(name, source string) *model.Model { return must(model.Parse(name, []byte(source))) }

func attribute(c *model.Class, name string) *model.Attribute { return c.Attributes[must(c.Slot(name))] }

// fomWith wraps declarations, which start on line 2, in the short syntax of 2000.
func fomWith(objects, types string) string {
	return "<objectModel>\n<objects>" + objects + "</objects><dataTypes><table>" + types + "</table></dataTypes></objectModel>"
}

func TestMistakesNameTheirPlaceAndCause(t *testing.T) {
	for source, want := range map[string]string{
		"":                                                   "m:1: the file is empty",
		"name: a\ntypes:\u00a0\n  T: [a]":                    "m:2: a no-break space",
		"- a":                                                "m:1: expected a mapping",
		"name: x\nobjcts: {}":                                `m:2: unknown section "objcts" (did you mean "objects"?)`,
		"objects:\n  A: {x: flaot64}":                        `m:2: "x" has the unknown type "flaot64" (did you mean "float64"?)`,
		"objects:\n  A: {x: double}":                         "the built-in types are bool, bytes",
		"objects:\n  Unit:\n  Unti.Air:":                     `m:3: the parent of "Unti.Air", "Unti", is not declared (did you mean "Unit"?)`,
		"objects:\n  A:\n  A:":                               `m:3: "A" is already declared on line 2`,
		"objects:\n  A..B:":                                  "m:2: the class name",
		"objects:\n  A: {id: int32}":                         "m:2: every class has the identifying attribute",
		"objects:\n  A: {a:int32}":                           `m:2: "a:int32" lacks a space after its colon`,
		"objects:\n  A:\n    x: []int32":                     "m:3: an array type needs quotes",
		"objects:\n  A: {x: [a, b]}":                         `m:2: "x" needs the name of a type`,
		"objects:\n  A: {x: int32\n":                         "did not find expected",
		"objects:\n\tA: {}":                                  "m:2: found character",
		"name: a\n---\nname: b":                              "m:2: the file holds a second document",
		"name: a\n# caf\xe9 au lait":                         "m:2: this line is not UTF-8",
		"types:\n  T: [a, a]":                                `m:2: enumerator "a" is listed twice`,
		"types:\n  T: []":                                    `m:2: type "T" is empty`,
		"types:\n  string: [a]":                              `m:2: "string" is a built-in type`,
		"types:\n  T: {t: T}":                                `m:2: type "T" contains itself`,
		"types:\n  T: U\n  U: T":                             `m:2: type "T" is defined by itself`,
		"objects:\n  \"\\e[2J\":":                            "control character",
		"objects:\n  A: {x: bool}\n  A.B: {x: bool}":         `m:3: "A.B" already inherits "x" from its declaration at m:2`,
		"types: {T: '" + strings.Repeat("[]", 99) + "bool'}": "nested more than 64",

		"<html/>":                     `m:1: expected an objectModel element, not "html"`,
		"<objectModel>\n<a></b>":      "m:2: element <a> closed by </b>",
		fomWith("<objectClass/>", ""): "m:2: this objectClass has no name",
		strings.Repeat("<a>", 999):    "more than 128 deep",
		"(FED\n(objects (class A)":    "m:2: this bracket is never closed",
		"(FED (objects\n(clas A)))":   `m:2: expected class or attribute, not "clas" (did you mean "class"?)`,
		strings.Repeat("(", 999):      "more than 128 deep",
		fomWith("", `<arrayData name="A" dataType="HLAfloat64BE" cardinality="2000000000"/>`): "would take more than",
	} {
		_, err := model.Parse("m", []byte(source))
		wantError(t, err, want)
	}
	_, err := model.Parse("m", make([]byte, 32<<20+1))
	wantError(t, err, "larger than 32 MiB")
}

func TestEntitiesAreNeverFollowed(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside")
	if err := os.WriteFile(outside, []byte("Leaked"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := model.Parse("m", fmt.Appendf(nil, `<!DOCTYPE objectModel [<!ENTITY e SYSTEM %q>]>%s`, outside, fomWith("<objectClass><name>&e;</name></objectClass>", "")))
	wantError(t, err, "m:2: invalid character entity &e;")
	if m := parse("m", `<!DOCTYPE objectModel SYSTEM "missing.dtd">`+fomWith(`<objectClass name="A"/>`, "")); len(m.Classes) != 2 {
		t.Error("a reference to a DTD changed the model")
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	radio := string(must(os.ReadFile("testdata/radio.xml")))
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for _, clean := range []string{joint, fed, radio} {
		saved := []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), must(utf16.String(strings.Replace(clean, "UTF-8", "UTF-16", 1)))}
		if clean == radio {
			saved = append(saved, must(charmap.ISO8859_1.NewEncoder().String(strings.Replace(clean, "UTF-8", "ISO-8859-1", 1))))
		}
		for i, source := range saved {
			if !bytes.Equal(must(parse("m", source).MarshalBinary()), must(parse("m", clean).MarshalBinary())) {
				t.Errorf("variant %d of %.20q differs", i, clean)
			}
		}
	}
}

func TestATypeIsFoundHoweverItsAccentsAreEncoded(t *testing.T) {
	const composed, apart = "Côté", "Co\u0302te\u0301"
	for declared, used := range map[string]string{composed: apart, apart: composed} {
		m := parse("m", "types: {"+declared+": [bleu, rouge]}\nobjects: {Unit: {side: "+used+"}}")
		if got := attribute(must(m.Class("Unit")), "side").Type.Name; got != composed {
			t.Errorf("%+q is taken for %+q", used, got)
		}
	}
}

func TestRoughFOMsLoad(t *testing.T) {
	m := parse("m", fomWith(
		`<objectClass name="Tank"><attribute name="id" dataType="HLAinteger32BE"/><attribute name="a"/><attribute name="b" dataType="Holder"/></objectClass>`,
		`<fixedRecordData name="Holder"><field name="f" dataType="Nowhere"/></fixedRecordData>`))
	tank := must(m.Class("Tank"))
	if attribute(tank, "a").Type.Kind != model.KindRaw || attribute(tank, "b").Type.Kind != model.KindRaw {
		t.Error("what cannot be resolved is not bytes")
	}
	if len(m.Warnings) != 2 || !strings.Contains(m.Warnings[0], `m:2: type "Nowhere" is not declared`) {
		t.Error(m.Warnings)
	}
	if must(tank.Slot("id")) != 1 || must(tank.Slot(model.PrivilegeToDelete)) != 0 {
		t.Error("a FOM's own id is not told from the identifying attribute")
	}
}

func TestFED(t *testing.T) {
	m := parse("m", fed)
	fuel := attribute(must(m.Class("Tank")), "Fuel")
	if got := fmt.Sprint(m.Name, m.Counts(), fuel.Delivery, fuel.Dimensions, fuel.Type); got != "Old{1 1 1 1} {Receive HLAbestEffort} [X] untyped" {
		t.Error(got)
	}
}

func TestWhatHLANeedsSurvivesEveryForm(t *testing.T) {
	loaded := must(model.Load("testdata/radio.xml"))
	for _, m := range []*model.Model{loaded, must(model.Unmarshal(must(loaded.MarshalBinary()))), reloaded(t, loaded)} {
		radio, call := must(m.Class("Radio")), must(m.Kind("Call"))
		height := attribute(radio, "Höhe")
		got := fmt.Sprint(height.Delivery, height.Dimensions, call.Delivery, call.Dimensions, m.Dimensions[0].UpperBound, m.UpdateRates[0].Hertz)
		if got != "{Receive HLAbestEffort} [Band] {Receive HLAbestEffort} [Band] 40 0.5" || !slices.Equal(radio.Directed, []*model.Class{call}) {
			t.Error(got, radio.Directed)
		}
	}
	if got := must(loaded.Class("Radio")).Semantics; got != "A set that sends and receives." {
		t.Error(got)
	}
}

func TestClassNames(t *testing.T) {
	m := model.MustParse("objects: {A.X.Leaf: , A: , A.X: , B: , B.X: }")
	for _, name := range []string{"A.X.Leaf", "HLAobjectRoot.A.X.Leaf", "Leaf"} {
		if c := must(m.Class(name)); c.Name != "A.X.Leaf" || c.Parent.Index > c.Index || !c.Is(m.Classes[0]) || c.Is(must(m.Class("B"))) {
			t.Errorf("%s is %+v", name, c)
		}
	}
	_, err := m.Class("X")
	wantError(t, err, "ambiguous: it may be A.X or B.X")
	_, err = must(zoo.Class("Ground")).Slot("strenght")
	wantError(t, err, `did you mean "strength"`)
}

func TestConflictsNameBothPlacesAndTheDifference(t *testing.T) {
	letter := func(name string, value int) string {
		return fomWith("", fmt.Sprintf(`<enumeratedData name="L" representation="HLAoctet"><enumerator name=%q values="%d"/></enumeratedData>`, name, value))
	}
	for _, c := range [][3]string{
		{"objects:\n A: {x: int32}", "objects:\n A: {x: float64}", "attribute A.x conflicts with its declaration at one:2: float64 here, int32 there"},
		{"objects:\n A: {x: string}", "objects:\n A: {x: object}", "object here, string there"},
		{"objects:\n A: {x: int32}", "objects:\n {A: , A.B: {x: int64}}", "int64 here, int32 there"},
		{"types:\n P: {a: int32}", "types:\n P: {a: int16}", "field a: int16 here, int32 there"},
		{"types:\n P: {a: int32}", "types:\n P: {a: int32, b: bool}", "field b is only here"},
		{"types:\n S: [a, b]", "types:\n S: [b, a]", "enumerator b = 0 is only here"},
		{letter("A", 1), letter("A", 2), "A is 2 here, 1 there"},
		{letter("A", 1), letter("B", 1), "1 is B here, A there"},
	} {
		_, err := parse("one", c[0]).Extend(parse("two", c[1]))
		wantError(t, err, "one:2", "two:2", c[2])
	}
}

func TestModulesAddToEnumerationsAndVariants(t *testing.T) {
	module := func(encoding, name string, value int, typ string) *model.Model {
		return parse(name, fomWith("", fmt.Sprintf(`<enumeratedData name="L" representation="HLAoctet"><enumerator name=%[1]q values="%d"/></enumeratedData>
			<variantRecordData name="V" discriminant="k" dataType="L" encoding=%q><alternative enumerator=%[1]q name=%[1]q dataType=%[4]q/></variantRecordData>`, name, value, encoding, typ)))
	}
	const extendable, plain = "HLAextendableVariantRecord", "HLAvariantRecord"
	both := must(module(extendable, "A", 1, "HLAoctet").Extend(module(extendable, "B", 2, "HLAinteger16BE")))
	if got := must(must(both.Type("V")).FromJSON(nil, []byte(`{"k":"B","B":7}`))); !bytes.Equal(got, octets("02______ 00000002 0007")) {
		t.Errorf("%x", got)
	}
	_, err := module(plain, "A", 1, "HLAoctet").Extend(module(plain, "B", 2, "HLAinteger16BE"))
	wantError(t, err, "B:3", "A:3", "change the encoding")

	alias := parse("alias", fomWith("", `<simpleData name="W" representation="V"/>`))
	_, err = must(alias.Extend(module(plain, "A", 1, "HLAoctet"))).Extend(module(plain, "B", 2, "HLAinteger16BE"))
	wantError(t, err, "B:3", "A:3", "change the encoding")
}

func TestFilesMergeTheSameInAnyOrder(t *testing.T) {
	folder := t.TempDir()
	var files []string
	for name, source := range map[string]string{"a.fed": fed, "b.yaml": "objects: {Unit.Sea: {at: Position}}", "c.yml": joint, "notes.txt": "["} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		if name != "notes.txt" {
			files = append(files, filepath.Join(folder, name))
		}
	}
	want := must(model.Load(folder))
	for range 2 {
		slices.Reverse(files)
		if got := must(model.Load(files...)); got.Name != "joint" || !bytes.Equal(must(got.MarshalBinary()), must(want.MarshalBinary())) {
			t.Errorf("%v gave another model, named %s", files, got.Name)
		}
	}
}

// reloaded exports m, loads that, and checks that neither conflicts with the other.
func reloaded(t *testing.T, m *model.Model) *model.Model {
	t.Helper()
	var fom bytes.Buffer
	if warnings := must(m.Export(&fom)); len(warnings) > 0 {
		t.Error(warnings)
	}
	back := must(model.Parse("exported.xml", fom.Bytes()))
	for _, pair := range [][2]*model.Model{{m, back}, {back, m}} {
		if both, err := pair[0].Extend(pair[1]); err != nil || both.Counts() != m.Counts() || back.Counts() != m.Counts() || back.Name != m.Name {
			t.Fatalf("the export differs: %v", err)
		}
	}
	return back
}

func TestExportKeepsStructure(t *testing.T) {
	reloaded(t, zoo)
	reloaded(t, parse("m", fed))
	reloaded(t, model.MustParse(`
types: {P: {x: Metres}, Metres: float32, Q: P, Route: "[]Q", PArray: [false, true], Who: object, Node: {below: "[]Node"}}
objects: {A: {a: Q, b: Route, c: "[][]P", d: "[]P", e: PArray, f: Who, g: "[]object", h: Node, i: bytes, j: bool}}`))
}

func TestDamagedBinaryFormsAreRefused(t *testing.T) {
	data := must(model.MustParse(joint).MarshalBinary())
	for n := range data {
		_, err := model.Unmarshal(data[:n])
		wantError(t, err, "damaged")
	}
	_, err := model.Unmarshal(append([]byte{9}, data[1:]...))
	wantError(t, err, "binary format 9")
}
