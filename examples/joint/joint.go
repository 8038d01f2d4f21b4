// Package joint is the exercise that `alsp demo` runs: five models of different
// kinds share one world. The models are in package theatre; each file here
// connects one of them to the confederation.
package joint

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/joint/theatre"
	"github.com/alsp/alsp/model"
)

// Files holds exercise.yaml and model.yaml.
//
//go:embed exercise.yaml model.yaml
var Files embed.FS

//go:embed model.yaml
var modelText string

const lookahead = 30 * alsp.Second

// A member's exported fields are its whole state.
type member interface {
	fmt.Stringer
	declare(*link)
	// begin sends what there is at the start. A restored member has done so already.
	begin(*link)
	wait(context.Context, *link, alsp.Handler) (alsp.Time, error)
	receive(*link, *alsp.Event)
	// act follows each grant.
	act(*link)
}

func newMember(name string) (member, error) {
	switch name {
	case "ground":
		return &ground{Ground: theatre.NewGround()}, nil
	case "air":
		return &air{Air: theatre.NewAir()}, nil
	case "naval":
		return &naval{Naval: theatre.NewNaval()}, nil
	case "logistics":
		return &logistics{Logistics: new(theatre.Logistics)}, nil
	case "sensor":
		return &sensor{Sensor: new(theatre.Sensor)}, nil
	}
	return nil, fmt.Errorf("the members are ground, air, naval, logistics and sensor, not %q", name)
}

// Run plays one member to the end, and prints how it fared. A speed above 0
// limits it to so many simulated seconds for each real one.
func Run(ctx context.Context, name string, speed float64, out io.Writer) error {
	m, err := newMember(name)
	if err != nil {
		return err
	}
	saved := &state{member: m}
	sim, err := alsp.Join(ctx, alsp.Config{Name: name, Lookahead: lookahead, Model: model.MustParse(modelText), State: saved})
	if err != nil {
		return err
	}
	defer sim.Close()
	l := &link{Simulation: sim}
	m.declare(l)
	origin, err := sim.Start(ctx)
	if l.must(err) && !saved.restored {
		m.begin(l)
	}
	// A save falls inside a wait, and a restored member repeats that wait. So the wait comes first.
	receive := func(e *alsp.Event) { m.receive(l, e) }
	for started := time.Now(); l.err == nil && l.now() < theatre.Duration; {
		if now, err := m.wait(ctx, l, receive); l.must(err) {
			m.act(l)
			pace(ctx, started, now-origin, speed)
		}
	}
	if l.err != nil {
		return l.err
	}
	fmt.Fprintln(out, m)
	return sim.Resign(ctx)
}

// pace counts from a fixed origin, so that delays do not add up.
func pace(ctx context.Context, started time.Time, simulated alsp.Time, speed float64) {
	if speed > 0 {
		select {
		case <-time.After(time.Duration(float64(simulated)/speed) - time.Since(started)):
		case <-ctx.Done():
		}
	}
}

// state lets a member take part in saves.
type state struct {
	member   member
	restored bool
}

func (s *state) Save(string, alsp.Time) ([]byte, error) { return json.Marshal(s.member) }

func (s *state) Restore(_ string, _ alsp.Time, data []byte) error {
	s.restored = true
	return json.Unmarshal(data, s.member)
}
