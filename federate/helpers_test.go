package federate_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/tutorial/harbour"
	"github.com/alsp/alsp/federate"
)

const (
	second    = alsp.Second
	modelLine = "model: ../examples/tutorial/harbour/model.yaml\n"
)

func tryOpen(text string) (*federate.Federate, error) {
	config, err := federate.Parse("f.yaml", []byte(modelLine+text))
	if err != nil {
		return nil, err
	}
	config.Classes, config.Logger = harbour.Classes, slog.New(slog.DiscardHandler)
	return federate.New(config)
}

// open makes a federate of lines that are separated by semicolons.
func open(t testing.TB, lines string) *federate.Federate {
	t.Helper()
	f, err := tryOpen(strings.ReplaceAll(lines, "; ", "\n"))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func vessels(f *federate.Federate) federate.Objects[*harbour.Vessel] {
	return federate.ObjectsOf[harbour.Vessel](f)
}

// diary is what one federate has seen, and when.
type diary struct {
	f     *federate.Federate
	lines []string
}

func (d *diary) note(words ...any) {
	d.lines = append(d.lines, strings.TrimSpace(fmt.Sprintln(append([]any{d.f.Now()}, words...)...)))
}

func (d *diary) noting(word string) func() { return func() { d.note(word) } }

func (d *diary) want(t *testing.T, lines ...string) {
	t.Helper()
	if !slices.Equal(d.lines, lines) {
		t.Errorf("%s saw\n%q, want\n%q", d.f.Config().Name, d.lines, lines)
	}
}

// speeds notes each speed that comes.
func speeds(f *federate.Federate) *diary {
	d := &diary{f: f}
	vessels(f).OnUpdate(func(v *harbour.Vessel) {
		if v.Updated(harbour.VesselSpeed) {
			d.note(v.ID(), v.Speed())
		}
	})
	return d
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q: %v", part, err)
		}
	}
}
