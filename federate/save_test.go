package federate_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/tutorial/harbour"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/federate/federatetest"
)

func TestAFederateReturnsToAMark(t *testing.T) {
	a := open(t, "name: a; step: 1; publish: [Vessel]")
	kept, doomed, count := vessels(a).Create(), vessels(a).Create(), 1
	kept.SetSpeed(1)
	doomed.SetSpeed(2)
	a.Keep("count", &count)
	var mark *federate.Mark
	d := &diary{f: a}
	listener := federate.OnInteraction(a, func(s harbour.Distress) {
		if d.note("souls", s.Souls); mark == nil {
			mark = a.Mark()
		}
	})
	a.At(3*second, func() {
		kept.SetSpeed(10)
		doomed.Delete()
		vessels(a).Create().SetSpeed(30)
		count = 5
		listener.Remove()
		federate.OnInteraction(a, func(harbour.Signal) { d.note("the later callback") })
	})
	a.At(5*second, func() { a.Return(mark) })
	probe := federatetest.Probe(t, a)
	seen := speeds(probe)
	vessels(probe).OnRemove(func(v *harbour.Vessel) { seen.note(v.ID(), "gone") })
	probe.At(2*second, func() {
		federate.Send(probe, harbour.Distress{Souls: 1})
		federate.Send(probe, harbour.Distress{Souls: 2})
	})
	probe.At(8*second, func() { federate.Send(probe, harbour.Distress{Souls: 3}) })
	federatetest.Run(t, 9*second, a, probe)
	d.want(t, "2 souls 1", "2 souls 2", "5 souls 2", "8 souls 3")
	seen.want(t, "1 a:1 1", "1 a:2 2", "4 a:1 10", "4 a:2 gone", "4 a:3 30", "6 a:3 gone", "6 a:1 1", "6 a:4 2")
	if count != 1 || doomed.Speed() != 2 {
		t.Errorf("the count is %d, and the speed %v", count, doomed.Speed())
	}
}

func TestAnyMarkCanBeReturnedToInAnyOrder(t *testing.T) {
	a := open(t, "name: a; step: 1; publish: [Vessel]")
	v, marks := vessels(a).Create(), []*federate.Mark{}
	for i := range alsp.Time(3) {
		a.At((1+i)*second, func() { v.SetSpeed(float64(i)); marks = append(marks, a.Mark()) })
	}
	federate.OnInteraction(a, func(s harbour.Distress) { a.Return(marks[s.Souls]) })
	probe := federatetest.Probe(t, a)
	for i, mark := range []int32{0, 2, 1, 0} {
		probe.At(alsp.Time(5+i)*second, func() { federate.Send(probe, harbour.Distress{Souls: mark}) })
	}
	d := speeds(probe)
	federatetest.Run(t, 12*second, a, probe)
	d.want(t, "2 a:1 0", "3 a:1 1", "4 a:1 2", "7 a:1 0", "8 a:1 2", "9 a:1 1", "10 a:1 0")
}

func TestAReturnLeavesLocksWhereTheyAre(t *testing.T) {
	a, b := open(t, "name: a; step: 1; publish: [Vessel]"), open(t, "name: b; step: 1; publish: [Vessel]")
	v := vessels(a).Create()
	v.SetName("old")
	v.SetSpeed(1)
	var mark *federate.Mark
	a.At(second, func() {
		mark = a.Mark()
		v.SetName("new")
		v.Release(harbour.VesselSpeed)
	})
	a.At(8*second, func() { a.Return(mark) })
	b.At(3*second, func() { vessels(b).Get(v.ID()).Acquire(harbour.VesselSpeed) })
	vessels(b).OnGranted(func(v *harbour.Vessel, _ federate.Attribute) { v.SetSpeed(7) })
	d := &diary{f: b}
	vessels(b).OnUpdate(func(v *harbour.Vessel) { d.note(v.Name(), v.Speed(), v.Owns(harbour.VesselSpeed)) })
	federatetest.Run(t, 12*second, a, b)
	if d.want(t, "1 old 1 false", "2 new 1 false", "9 old 7 true"); v.Owns(harbour.VesselSpeed) {
		t.Error("the return took a lock back")
	}
}

// trader uses all that a save has to keep. Its sum covers whatever it is handed.
type trader struct {
	*federate.Federate
	sum  uint64
	link federate.Link
}

func newTrader(t testing.TB, name, step, saves string) *trader {
	tr := &trader{Federate: open(t, "name: "+name+"; lookahead: 1; publish: [Vessel, Signal]; "+step)}
	f := tr.Federate
	f.Config().Saves = saves
	f.Config().Dial = func(ctx context.Context, c alsp.Config) (_ federate.Link, err error) {
		tr.link, err = federate.DialALSP(ctx, c)
		return tr.link, err
	}
	source := rand.NewPCG(uint64(name[0]), 1)
	random, flagship := rand.New(source), vessels(f).Create()
	f.Keep("source", source)
	f.Keep("sum", &tr.sum)
	add := func(x float64) { tr.sum = 31*tr.sum + uint64(1000*x) + uint64(f.Now()) }
	federate.Check(vessels(f), harbour.VesselSpeed, federate.DeadBand(0.4))
	federate.Check(vessels(f), harbour.VesselPosition, federate.AtMostEvery[harbour.Point](7*second))
	scrapyard := federate.NewAgenda(f, func(id alsp.ObjectID) { vessels(f).Get(id).Delete() })
	f.Every(3*second, func() {
		v := vessels(f).Create()
		v.SetPosition(harbour.Point{East: random.Float64()})
		scrapyard.At(f.Now()+alsp.Time(1+random.IntN(20))*second, v.ID())
	})
	listener := federate.OnInteraction(f, func(s harbour.Distress) { add(float64(s.Souls)) })
	f.Every(10*second, listener.Remove).At(15 * second)
	f.Every(10*second, listener.Restore).At(23 * second)
	vessels(f).OnUpdate(func(v *harbour.Vessel) { add(v.Speed() + v.Position().East) })
	f.OnCycle(func() {
		flagship.SetSpeed(random.Float64())
		for v := range vessels(f).All() {
			if add(v.Speed()); v.Owns(federate.Identity) && random.IntN(4) == 0 {
				v.SetPosition(harbour.Point{East: random.Float64()})
			}
		}
		federate.Send(f, harbour.Distress{Souls: random.Int32N(9)})
	})
	return tr
}

func trade(t testing.TB, saves string, prepare func(a, b *trader)) string {
	a, b := newTrader(t, "a", "step: 2", saves), newTrader(t, "b", "", saves)
	prepare(a, b)
	federatetest.Run(t, 60*second, a.Federate, b.Federate)
	type digester interface{ Digest() uint64 }
	return fmt.Sprint(a.sum, b.sum, a.link.(digester).Digest(), b.link.(digester).Digest())
}

func saveAt(at alsp.Time, a *trader) { a.At(at, func() { a.Fail(a.Save("then")) }) }

func TestARestoredRunEndsLikeAnUndisturbedOne(t *testing.T) {
	for _, at := range []alsp.Time{4, 18, 41} {
		run := func(saves, restore string) string {
			return trade(t, saves, func(a, b *trader) {
				saveAt(at*second, a)
				a.Config().Restore, b.Config().Restore = restore, restore
			})
		}
		saves := t.TempDir()
		if want, got := run(saves, ""), run(saves, "then"); got != want {
			t.Errorf("from %d it ends with %s, want %s", at, got, want)
		}
	}
}

func TestARunningConfederationReturnsToASave(t *testing.T) {
	run := func(restore bool) (outcome string, visits int) {
		restored, committed := make(chan error, 1), false
		outcome = trade(t, t.TempDir(), func(a, _ *trader) {
			saveAt(18*second, a)
			a.OnNotice(func(d federate.Delivery) { committed = committed || d.Type == alsp.Committed })
			a.At(20*second, func() { visits++ })
			a.Config().Dial = holding(a.Config().Dial, 40*second, func() bool { return restore && visits < 2 }, func() {
				if committed {
					committed = false
					config := a.Config().Config
					go func() { restored <- restoreTo(t.Context(), config, "then") }()
				}
			})
		})
		if restore {
			if err := <-restored; err != nil {
				t.Error(err)
			}
		}
		return outcome, visits
	}
	want, _ := run(false)
	if got, visits := run(true); got != want || visits != 2 {
		t.Errorf("after %d visits it ends with %s, want %s", visits, got, want)
	}
}

func restoreTo(ctx context.Context, config alsp.Config, label string) error {
	inspector, err := alsp.Inspect(ctx, config)
	if err != nil {
		return err
	}
	defer inspector.Close()
	return inspector.Restore(ctx, label)
}

// heldLink polls instead of advancing beyond a time, for as long as hold says so.
type heldLink struct {
	federate.Link
	at        alsp.Time
	hold      func() bool
	meanwhile func()
}

func holding(dial federate.Dial, at alsp.Time, hold func() bool, meanwhile func()) federate.Dial {
	return func(ctx context.Context, c alsp.Config) (federate.Link, error) {
		link, err := dial(ctx, c)
		return heldLink{link, at, hold, meanwhile}, err
	}
}

func (l heldLink) Advance(ctx context.Context, t alsp.Time, h alsp.Handler) (alsp.Time, error) {
	sim := l.Link.(interface {
		Poll(context.Context, time.Duration, alsp.Handler) error
		Now() alsp.Time
	})
	for t > l.at && l.hold() {
		l.meanwhile()
		if err := sim.Poll(ctx, time.Second, h); err != nil {
			return sim.Now(), err
		}
	}
	return l.Link.Advance(ctx, t, h)
}

func TestASaveRefusesToLoseAClosure(t *testing.T) {
	a := open(t, "name: a; step: 1")
	a.Config().Saves = t.TempDir()
	a.At(second, func() {
		a.At(alsp.Hour, func() {})
		a.Fail(a.Save("doomed"))
	})
	var outcome federate.Delivery
	a.OnNotice(func(d federate.Delivery) { outcome = d })
	federatetest.Run(t, 9*second, a)
	wantError(t, errors.New(outcome.Reason), "save_test.go:", "NewAgenda before Run")
}

func TestStateThatWouldBeLostIsRefused(t *testing.T) {
	type stock struct{ Level, reserve int }
	for want, state := range map[string]any{
		"s.reserve cannot be saved": &[]stock{{reserve: 1}}, "keep its ID": new([]*harbour.Vessel), "needs a pointer": 3,
	} {
		a := open(t, "name: a")
		a.Keep("s", state)
		wantError(t, federatetest.Try(t, second, a), want)
	}
}
