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

// rejoin is a day on which ground is killed and started again. The others must finish a step in between.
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
		t.Run(name, func(t *testing.T) { r.check(t, "memory:"+rand.Text()) })
	}
}

func TestGroundRejoinsOverHLA(t *testing.T) {
	server := rti.NewServer(rti.Options{Network: connect.Options{URLs: []string{"memory:" + rand.Text()}}, Saves: t.TempDir()})
	t.Cleanup(server.Close)
	address, err := server.Listen(fedpro.Address{Scheme: "tcp", Host: "127.0.0.1", Port: "0"})
	if err != nil {
		t.Fatal(err)
	}
	rejoin{killed: 3 * alsp.Hour, back: 4 * alsp.Hour}.check(t, "hla://"+address.HostPort())
}

func (r rejoin) check(t *testing.T, address string) {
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
	for _, name := range []string{"air", "naval", "logistics", "sensor"} {
		f, _ := member(name)
		group.Go(func() error { return f.Run(ctx) })
	}
	first, _ := member("ground")
	first.At(r.killed, func() { first.Fail(errKilled) })
	second, state := member("ground")
	started, release := context.WithCancel(ctx)
	defer release()
	second.OnStart(release)

	// The umpire holds time until ground is back, and lists the units that there are near the end.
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
	units := federate.ObjectsOf[joint.Ground](umpire)
	units.OnDiscover(func(*joint.Ground) {})
	umpire.At(last, func() {
		for v := range units.All() {
			seen = append(seen, v.ID().Number)
		}
		umpire.Stop()
	})
	second.At(last, func() {
		for _, u := range state.(*theatre.Ground).Units {
			if want = append(want, u.Number); u.Activity == theatre.Carried {
				t.Errorf("%s never landed", u.Name)
			}
		}
	})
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
	if slices.Sort(seen); len(want) == 0 || !slices.Equal(seen, want) {
		t.Errorf("the units are\n%v\nbut ground has\n%v", seen, want)
	}
}
