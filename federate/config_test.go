package federate_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/tutorial/harbour"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/federate/federatetest"
	"github.com/alsp/alsp/model"
)

func TestTheConfigurationJoinsAndDeclares(t *testing.T) {
	a := open(t, "name: a; step: 500ms; publish: [Vessel]")
	b := open(t, "name: b; subscribe:;   Vessel: {attributes: [speed], where: speed > 5}")
	for _, speed := range []float64{3, 8} {
		v := federate.ObjectsOf[harbour.Tug](a).Create()
		v.SetSpeed(speed)
		v.SetName("unwanted")
	}
	d := &diary{f: b}
	b.At(second, func() {
		for v := range vessels(b).All() {
			d.note(v.ID(), v.Class(), v.Speed(), v.Has(harbour.VesselName))
		}
	})
	federatetest.Run(t, 2*second, a, b)
	d.want(t, "1 a:2 Vessel.Tug 8 false")
	if a.Config().Lookahead != second/2 {
		t.Errorf("the lookahead is %v, want the step", a.Config().Lookahead)
	}
}

func TestMistakesInAConfigurationAreNamed(t *testing.T) {
	for text, parts := range map[string][]string{
		"publish:\n  - Tug\n  - Vesel":            {"f.yaml:5:", `did you mean "Vessel"`},
		"publish: {Vessel: [sped]}":               {"f.yaml:3:", `did you mean "speed"`},
		"subscribe:\n  Vessel: {where: sped > 1}": {"f.yaml:4:", "sped"},
		"subscribe: {Signal: [from]}":             {"f.yaml:3:", "goes whole"},
		"subscribe: [Tug, Vessel.Tug]":            {"f.yaml:3:", "twice"},
		"subscribe: {Vessel: {filter: x}}":        {"f.yaml:3:", "unknown setting"},
		"stpe: 1":                                 {"f.yaml:3:", `did you mean "step"`},
		"publish:\n\t- Tug":                       {"f.yaml:4:", "not tabs"},
		"# caf\xe9 au lait":                       {"f.yaml:3:", "not UTF-8"},
		"step: 0":                                 {"f.yaml:3:", "positive"},
		"lookahead: -1":                           {"f.yaml:3:", "not a time"},
		"scale: NaN":                              {"f.yaml:3:", "not a scale"},
		"name: b":                                 {"f.yaml:3:", "already given on line 2"},
		"publish: [":                              {"f.yaml:"},
		"#" + strings.Repeat("x", 1<<20):          {"at most"},
	} {
		_, err := tryOpen("name: a\n" + text)
		wantError(t, err, parts...)
	}
}

func TestCommasPartMembersAndAddresses(t *testing.T) {
	c := open(t, "name: a; expect: a, b; connect: tcp://x:1,tcp://y:2").Config()
	if got := fmt.Sprintf("%q %q", c.Expect, c.Connect); got != `["a" "b"] ["tcp://x:1" "tcp://y:2"]` {
		t.Error(got)
	}
}

func TestStaleGeneratedCodeIsRefused(t *testing.T) {
	config := *open(t, "name: a").Config()
	config.Model = model.MustParse("objects: {Vessel: {name: int32}}")
	_, err := federate.New(config)
	wantError(t, err, "name of Vessel has another type", "alsp gen")
}

func TestAnAddressChoosesTheLink(t *testing.T) {
	federate.RegisterLink("other", func(_ context.Context, c alsp.Config) (federate.Link, error) {
		return nil, fmt.Errorf("%s dials %s for %s", c.Name, c.Connect[0], c.Confederation)
	})
	wantError(t, open(t, "name: a; connect: other://x").Run(t.Context()), "a dials other://x for harbour")
	wantError(t, open(t, "name: a; connect: hla://x").Run(t.Context()), "needs the HLA link")
}

func FuzzParse(f *testing.F) {
	f.Add("name: a\nstep: 1m\npublish: [Tug, {Vessel: [speed]}]\nsubscribe: {Vessel: {create: name, where: speed > 1}, Signal: }\n")
	m := open(f, "name: a").Config().Model
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "model") {
			t.Skip("it would read files")
		}
		config, err := federate.Parse("f.yaml", []byte(text))
		if err != nil {
			wantError(t, err, "f.yaml")
			return
		}
		config.Model, config.Classes = m, harbour.Classes
		if made, err := federate.New(config); (made == nil) == (err == nil) {
			t.Errorf("New gives %v and %v", made, err)
		}
	})
}
