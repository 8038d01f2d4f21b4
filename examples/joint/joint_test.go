package joint_test

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/joint"
	"github.com/alsp/alsp/examples/joint/theatre"
	"github.com/alsp/alsp/federate"
	_ "github.com/alsp/alsp/federate/hla"
	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/fedpro"
	rti "github.com/alsp/alsp/internal/hla"
)

var errKilled = errors.New("killed")

// rejoin is a day on which a member is killed and started again. The others must finish a step in between.
type rejoin struct {
	onLoss       alsp.LossPolicy
	killed, back alsp.Time
}

func TestGroundRejoins(t *testing.T) {
	const hour, minute = alsp.Hour, alsp.Minute
	for name, r := range map[string]rejoin{
		"while units are at sea":       {alsp.Continue, 3 * hour, 4 * hour},
		"at once":                      {alsp.Continue, 2*hour + 50*minute, 3*hour + 5*minute},
		"at once after a handover":     {alsp.Continue, hour + 55*minute, 2*hour + 3*minute},
		"after all have landed":        {alsp.Continue, 3 * hour, 10 * hour},
		"when all its units were kept": {alsp.KeepObjects, 3 * hour, 4 * hour},
	} {
		t.Run(name, func(t *testing.T) { r.check(t, "ground", "memory:"+rand.Text()) })
	}
}

func TestAirAndNavalRejoin(t *testing.T) {
	const killed = 30 * alsp.Minute
	for _, member := range []string{"air", "naval"} {
		for name, r := range map[string]rejoin{
			"afresh":                   {alsp.Continue, killed, killed + alsp.Hour},
			"to kept objects":          {alsp.KeepObjects, killed, killed + alsp.Hour},
			"to kept objects, at once": {alsp.KeepObjects, killed, killed + alsp.Minute},
		} {
			t.Run(member+" "+name, func(t *testing.T) { r.check(t, member, "memory:"+rand.Text()) })
		}
	}
}

func TestGroundRejoinsOverHLA(t *testing.T) {
	server := rti.NewServer(rti.Options{Network: connect.Options{URLs: []string{"memory:" + rand.Text()}}, Saves: t.TempDir()})
	t.Cleanup(server.Close)
	address, err := server.Listen(fedpro.Address{Scheme: "tcp", Host: "127.0.0.1", Port: "0"})
	if err != nil {
		t.Fatal(err)
	}
	rejoin{killed: 3 * alsp.Hour, back: 4 * alsp.Hour}.check(t, "ground", "hla://"+address.HostPort())
}

func (r rejoin) check(t *testing.T, victim, address string) {
	place := func(f *federate.Federate) {
		c := f.Config()
		c.Connect, c.OnLoss, c.Logger = []string{address}, r.onLoss, slog.New(slog.DiscardHandler)
		c.Expect = []string{"ground", "air", "naval", "logistics", "sensor", "umpire"}
	}
	member := func(name string) (*federate.Federate, any) {
		f, state, err := joint.New(name)
		if err != nil {
			t.Fatal(err)
		}
		place(f)
		return f, state
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	for _, name := range []string{"ground", "air", "naval", "logistics", "sensor"} {
		if name != victim {
			f, _ := member(name)
			group.Go(func() error { return f.Run(ctx) })
		}
	}
	first, _ := member(victim)
	first.At(r.killed, func() { first.Fail(errKilled) })
	second, state := member(victim)
	started, release := context.WithCancel(ctx)
	defer release()
	second.OnStart(release)

	// The umpire holds time until the member is back, and lists its units near the end.
	umpire, err := federate.New(federate.Config{Name: "umpire", Model: first.Config().Model, Classes: joint.Classes, Lookahead: alsp.Second})
	if err != nil {
		t.Fatal(err)
	}
	place(umpire)
	due := make(chan struct{})
	umpire.At(r.back, func() {
		close(due)
		<-started.Done()
	})
	var seen, want []uint64
	last := alsp.Time(theatre.Duration) - alsp.Minute
	units := federate.ObjectsOf[joint.Unit](umpire)
	units.OnDiscover(func(*joint.Unit) {})
	list := func() (numbers []uint64) {
		for v := range units.All() {
			if v.ID().Origin == victim {
				numbers = append(numbers, v.ID().Number)
			}
		}
		return numbers
	}
	umpire.At(r.killed-5*alsp.Minute, func() {
		if len(list()) == 0 {
			t.Errorf("%s has no unit before it is killed", victim)
		}
	})
	umpire.At(last, func() {
		seen = list()
		umpire.Stop()
	})
	// What the umpire sees then is how things stood after the cycle of a lookahead before.
	second.At(last-second.Config().Lookahead+alsp.Nanosecond, func() { want = unitsOf(t, state) })
	group.Go(func() error { return umpire.Run(ctx) })
	group.Go(func() error {
		if err := first.Run(ctx); !errors.Is(err, errKilled) {
			return err
		}
		select {
		case <-due:
		case <-ctx.Done():
		}
		return second.Run(ctx)
	})
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if slices.Sort(seen); !slices.Equal(seen, want) {
		t.Errorf("the units are\n%v\nbut %s has\n%v", seen, victim, want)
	}
}

// unitsOf returns the numbers of a model's units, and checks that it has been at work.
func unitsOf(t *testing.T, state any) (numbers []uint64) {
	worked := false
	switch model := state.(type) {
	case *theatre.Ground:
		for _, u := range model.Units {
			if numbers, worked = append(numbers, u.Number), true; u.Activity == theatre.Carried {
				t.Errorf("%s never landed", u.Name)
			}
		}
	case *theatre.Naval:
		for _, ship := range model.Ships {
			numbers, worked = append(numbers, ship.Number), model.Salvos > 0
		}
	case *theatre.Air:
		worked = len(model.Flown) > 0
		for _, s := range model.Flying {
			numbers = append(numbers, s.Number)
		}
	}
	if !worked {
		t.Errorf("after the rejoin: %v", state)
	}
	return numbers
}
