package record

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"math"
	random "math/rand/v2"
	"path/filepath"
	"sync"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/model"
)

var testModel = model.MustParse(`
name: test
types:
  Spot: {x: float64, y: float64}
objects:
  Unit: {name: string, fuel: float64, spot: Spot}
interactions:
  Shot: {power: float64}
`)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func somewhere(expect ...string) alsp.Config {
	return alsp.Config{
		Connect: []string{"memory:"}, Confederation: rand.Text(), Model: testModel, Lookahead: alsp.Second, Expect: expect,
		Logger: slog.New(slog.DiscardHandler),
	}
}

// attach starts a recording, and returns what ends it and gives its path.
func attach(t testing.TB, where alsp.Config) func() string {
	path := filepath.Join(t.TempDir(), "run.alsprec")
	w, err := Create(path)
	check(t, err)
	recorder, err := w.Attach(t.Context(), where)
	check(t, err)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- recorder.Run(ctx, false) }()
	return func() string {
		stop()
		check(t, errors.Join(<-ended, w.Close()))
		return path
	}
}

type program func(context.Context, *alsp.Simulation) error

// member runs a program from its declarations to its resignation, and returns its digest.
func member(t testing.TB, where alsp.Config, name string, run program) uint64 {
	where.Name = name
	sim, err := alsp.Join(t.Context(), where)
	if err != nil {
		t.Error(err)
		return 0
	}
	defer sim.Close()
	err = errors.Join(sim.Publish("Unit"), sim.PublishInteraction("Shot"), sim.Subscribe("Unit"))
	if err == nil {
		_, err = sim.Start(t.Context())
	}
	if err == nil {
		err = run(t.Context(), sim)
	}
	if err == nil {
		err = sim.Resign(t.Context())
	}
	if err != nil && !errors.Is(err, errDies) {
		t.Error(name, err)
	}
	return sim.Digest()
}

var errDies = errors.New("the member dies")

// recordRun runs the same program under each name.
func recordRun(t testing.TB, lookahead alsp.Time, run program, names ...string) (path string, digests map[string]uint64) {
	where := somewhere(names...)
	where.Lookahead, digests = lookahead, map[string]uint64{}
	end := attach(t, where)
	var members sync.WaitGroup
	var mu sync.Mutex
	for _, name := range names {
		members.Go(func() {
			digest := member(t, where, name, run)
			mu.Lock()
			defer mu.Unlock()
			digests[name] = digest
		})
	}
	members.Wait()
	return end(), digests
}

// erratic makes every kind of timed call, within waits too, and what it does depends on all that it is handed.
// Many of its calls are refused, which is part of the test.
func erratic(seed uint64) program {
	return func(ctx context.Context, sim *alsp.Simulation) (err error) {
		rng := random.New(random.NewPCG(seed, uint64(sim.Name()[0])))
		var known []alsp.ObjectID
		act := func() {
			at := sim.Earliest() + alsp.Time(rng.IntN(3))*alsp.Second
			if id, err := sim.Register(rng.Uint64N(20), "Unit"); err == nil {
				known = append(known, id)
			}
			id, fuel := known[rng.IntN(len(known))], alsp.Float("fuel", float64((sim.Digest()+rng.Uint64())%100))
			_ = [...]func() error{
				func() error { return sim.Update(id, at, fuel) },
				func() error { return sim.Update(id, at, fuel, alsp.String("name", sim.Name())) },
				func() error { return sim.Update(known[0], at, fuel) },
				func() error { return sim.Interact("Shot", at, alsp.Float("power", rng.Float64())) },
				func() error { return sim.Lock(id, at, "fuel") },
				func() error { return sim.Unlock(id, at, "fuel") },
				func() error { return sim.Refresh(id, at) },
				func() error { return sim.Subscribe("Unit", alsp.Where("fuel < 70")) },
				func() error { return errors.Join(sim.Subscribe("Unit"), sim.SubscribeInteraction("Shot")) },
				func() error { return sim.Delete(known[len(known)-1], at) },
			}[rng.IntN(10)]()
		}
		handle := func(e *alsp.Event) {
			if e.Type == alsp.Create {
				known = append(known, e.Object)
			}
			if e.Time != alsp.Untimed && rng.IntN(5) == 0 {
				act()
			}
		}
		err = sim.Sync(ctx, "ready", nil)
		for end := alsp.Time(30+rng.IntN(20)) * alsp.Second; err == nil && sim.Now() < end; {
			act()
			act()
			wait := [...]func(context.Context, alsp.Time, alsp.Handler) (alsp.Time, error){sim.Advance, sim.Next}[rng.IntN(2)]
			_, err = wait(ctx, sim.Now()+alsp.Time(1+rng.IntN(3))*alsp.Second, handle)
		}
		return err
	}
}

// steady updates a hundred objects at each step. It asks twist for each value.
func steady(steps int, twist func(name string, step, object int) float64) program {
	return func(ctx context.Context, sim *alsp.Simulation) (err error) {
		for step := 1; step <= steps && err == nil; step++ {
			at := alsp.Time(step) * alsp.Second
			for n := 0; n < 100 && err == nil; n++ {
				if step == 1 {
					_, err = sim.Register(uint64(n), "Unit")
				}
				fuel := math.Sqrt(float64(step*n)) + twist(sim.Name(), step, n)
				err = errors.Join(err, sim.Update(alsp.ObjectID{Origin: sim.Name(), Number: uint64(n)}, at, alsp.Float("fuel", fuel)))
			}
			if err == nil {
				_, err = sim.Advance(ctx, at, nil)
			}
		}
		return err
	}
}

func untwisted(string, int, int) float64 { return 0 }
