// Package joint is the exercise that `alsp demo` runs: five models of different
// kinds share one world. The models are in package theatre; a Go file and a
// configuration file here connect each of them to the confederation.
package joint

import (
	"context"
	"embed"
	"fmt"
	"io"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/joint/theatre"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/model"
)

//go:generate go run ../../cmd/alsp gen model.yaml -o model_gen.go

// Files holds exercise.yaml, model.yaml and the members' configurations.
//
//go:embed *.yaml
var Files embed.FS

//go:embed model.yaml
var modelText string

var members = map[string]struct {
	step time.Duration // 0 goes from event to event
	// connect returns the model, which is the member's whole state.
	connect func(*federate.Federate) fmt.Stringer
}{
	"ground":    {theatre.GroundStep, ground},
	"air":       {0, air},
	"naval":     {theatre.NavalStep, naval},
	"logistics": {theatre.LogisticsStep, logistics},
	"sensor":    {theatre.SensorStep, sensor},
}

// New sets up one member, and returns it with its model.
func New(name string) (*federate.Federate, fmt.Stringer, error) {
	member, ok := members[name]
	if !ok {
		return nil, nil, fmt.Errorf("the members are ground, air, naval, logistics and sensor, not %q", name)
	}
	text, err := Files.ReadFile(name + ".yaml")
	if err != nil {
		return nil, nil, err
	}
	config, err := federate.Parse(name+".yaml", text)
	if err != nil {
		return nil, nil, err
	}
	config.Model, config.Classes = model.MustParse(modelText), Classes
	config.Step, config.End = alsp.Time(member.step), alsp.Time(theatre.Duration)
	f, err := federate.New(config)
	if err != nil {
		return nil, nil, err
	}
	state := member.connect(f)
	f.Keep("model", state)
	return f, state, nil
}

// Run plays one member to the end, and prints how it fared.
func Run(ctx context.Context, name string, out io.Writer) error {
	f, state, err := New(name)
	if err != nil {
		return err
	}
	if err := f.Run(ctx); err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, state)
	return err
}
