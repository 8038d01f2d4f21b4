package federate_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"weak"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/tutorial/harbour"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/federate/federatetest"
	"github.com/alsp/alsp/model"
)

func TestLocalObjectsPublishTheirLatestValues(t *testing.T) {
	a := open(t, "name: a; step: 1; publish: [Vessel]")
	probe := federatetest.Probe(t, a)
	d := speeds(probe)
	vessels(probe).OnRemove(func(v *harbour.Vessel) { d.note(v.ID(), probe.Delivery().Reason) })
	v := vessels(a).Create()
	v.SetSpeed(1)
	a.At(second, func() { v.SetSpeed(2); v.SetSpeed(3) })
	a.At(2*second, func() { v.SetSpeed(4); v.Publish(); v.SetSpeed(5); v.PublishAt(4 * second) })
	a.At(4*second, func() { v.SetSpeed(6); v.Delete() })
	federatetest.Run(t, 9*second, a, probe)
	d.want(t, "1 a:1 1", "2 a:1 3", "3 a:1 4", "4 a:1 5", "5 a:1 6", "5 a:1 deleted")
	if vessels(a).Get(v.ID()) != nil {
		t.Error("a deleted object is still found")
	}
}

func TestCheckFunctionsDecideWhatGoesOut(t *testing.T) {
	type check = func(federate.Change[float64]) bool
	for name, c := range map[string]struct {
		check check
		want  string
	}{
		"default":   {nil, "0 1 2 3 4"},
		"on change": {federate.OnChange[float64], "0 1 2 3 4"},
		"always":    {federate.Always[float64], "0 0 1 2 3 4"},
		"dead band": {federate.DeadBand(1.5), "0 2 4"},
		"rate":      {federate.AtMostEvery[float64](4 * second), "0 3 4"},
		"own":       {func(c federate.Change[float64]) bool { return c.Value == 3 }, "0 3"},
	} {
		a := open(t, "name: a; step: 1; publish: [Vessel]")
		if c.check != nil {
			federate.Check(vessels(a), harbour.VesselSpeed, c.check)
		}
		tug := federate.ObjectsOf[harbour.Tug](a).Create()
		tug.SetSpeed(0)
		a.OnCycle(func() {
			if a.Now() <= 5*second {
				tug.SetSpeed(a.Now().Seconds() - 1)
			}
		})
		probe := federatetest.Probe(t, a)
		var got []string
		vessels(probe).OnUpdate(func(v *harbour.Vessel) { got = append(got, fmt.Sprint(v.Speed())) })
		federatetest.Run(t, 12*second, a, probe)
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s sends %q, want %q", name, got, c.want)
		}
	}
}

func TestAnUpdateHoldsOnlyTheAttributesThatPassTheirChecks(t *testing.T) {
	a := open(t, "name: a; step: 1; publish: [Vessel]")
	federate.Check(vessels(a), harbour.VesselSpeed, func(c federate.Change[float64]) bool { return c.Value == 2 })
	federate.Check(vessels(a), harbour.VesselPosition, func(c federate.Change[harbour.Point]) bool { return c.Value.East >= 2 })
	v := vessels(a).Create()
	set := func() {
		v.SetName("same")
		v.SetSpeed(a.Now().Seconds())
		v.SetPosition(harbour.Point{East: a.Now().Seconds()})
	}
	a.OnStart(set)
	a.OnCycle(set)
	probe := federatetest.Probe(t, a)
	d := &diary{f: probe}
	vessels(probe).OnUpdate(func(v *harbour.Vessel) {
		d.note(v.Updated(harbour.VesselName), v.Updated(harbour.VesselSpeed), v.Updated(harbour.VesselPosition))
	})
	federatetest.Run(t, 4*second, a, probe)
	d.want(t, "1 true true true", "3 false true true", "4 false false true")
}

func TestListenersGetDecodedObjects(t *testing.T) {
	b := open(t, "name: b; step: 1")
	d, tugs := &diary{f: b}, federate.ObjectsOf[harbour.Tug](b)
	vessels(b).OnDiscover(func(v *harbour.Vessel) { d.note("vessel", v.Name(), v.Owns(federate.Identity)) })
	tugs.OnUpdate(func(v *harbour.Tug) { d.note("tug", v.Route(), v.Towing(), v.Updated(harbour.TugRoute)) })
	vessels(b).OnRemove(func(v *harbour.Vessel) { d.note("gone", v.Name(), b.Delivery().From) })
	probe := federatetest.Probe(t, b)
	tug := federate.ObjectsOf[harbour.Tug](probe).Create()
	tug.SetName("Hércules")
	tug.SetRoute([]harbour.Point{{East: 1, North: 2}})
	probe.At(2*second, func() { tug.SetTowing(alsp.ObjectID{Origin: "x", Number: 7}) })
	probe.At(3*second, tug.Delete)
	federatetest.Run(t, 5*second, b, probe)
	d.want(t, "0 vessel Hércules false", "0 tug [{1 2}] :0 true", "2 tug [{1 2}] x:7 false", "3 gone Hércules probe")
}

func TestInteractionsAreTyped(t *testing.T) {
	b := open(t, "name: b; step: 1")
	d := &diary{f: b}
	federate.OnInteraction(b, func(s harbour.Signal) { d.note(b.Delivery().Class, vessels(b).Get(s.From) != nil) })
	federate.OnInteraction(b, func(s harbour.Distress) { d.note("souls", s.Souls) })
	vessels(b).OnDiscover(func(*harbour.Vessel) {})
	probe := federatetest.Probe(t, b)
	probe.At(second, func() {
		federate.SendAt(probe, 3*second, harbour.Signal{})
		federate.Send(probe, harbour.Distress{From: vessels(probe).Create().ID(), Souls: 3})
	})
	federatetest.Run(t, 5*second, b, probe)
	d.want(t, "1 souls 3", "1 Signal.Distress true", "3 Signal false")
}

func TestCallbacksSubscribe(t *testing.T) {
	for config, want := range map[string][]string{
		"":                    {"1 0", "5 1", "9 1", "13 0"},
		"subscribe: [Vessel]": {"1 1", "5 1", "9 1", "13 1"},
	} {
		b := open(t, "name: b; step: 1; "+config)
		var first, last *federate.Callback
		b.At(2*second, func() {
			first, last = vessels(b).OnUpdate(func(*harbour.Vessel) {}), vessels(b).OnRemove(func(*harbour.Vessel) {})
		})
		b.At(6*second, func() { first.Remove() })
		b.At(10*second, func() { last.Remove() })
		d := &diary{f: b}
		b.Every(4*second, func() { d.note(len(slices.Collect(vessels(b).All()))) }).At(second)
		probe := federatetest.Probe(t, b)
		vessels(probe).Create().SetSpeed(1)
		federatetest.Run(t, 15*second, b, probe)
		d.want(t, want...)
	}
}

// kindsLink notes when a federate subscribes to an interaction, and when it stops.
type kindsLink struct {
	federate.Link
	*diary
}

func (l kindsLink) Subscribe(d federate.Declaration) error {
	l.note("subscribe", d.Class)
	return l.Link.Subscribe(d)
}

func (l kindsLink) Unsubscribe(d federate.Declaration) error {
	l.note("unsubscribe", d.Class)
	return l.Link.Unsubscribe(d)
}

func TestCallbacksSubscribeToInteractions(t *testing.T) {
	for config, want := range map[string][]string{
		"":                    {"2 subscribe Signal", "5 signal", "9 signal", "10 unsubscribe Signal"},
		"subscribe: [Signal]": {"0 subscribe Signal", "5 signal", "9 signal"},
	} {
		b := open(t, "name: b; step: 1; "+config)
		d := &diary{f: b}
		b.Config().Dial = func(ctx context.Context, c alsp.Config) (federate.Link, error) {
			link, err := federate.DialALSP(ctx, c)
			return kindsLink{link, d}, err
		}
		var first, last *federate.Callback
		b.At(2*second, func() {
			first = federate.OnInteraction(b, func(harbour.Signal) {})
			last = federate.OnInteraction(b, func(harbour.Signal) { d.note("signal") })
		})
		b.At(6*second, func() { first.Remove() })
		b.At(10*second, func() { last.Remove() })
		probe := federatetest.Probe(t, b)
		probe.Every(4*second, func() { federate.Send(probe, harbour.Signal{}) }).At(second)
		federatetest.Run(t, 15*second, b, probe)
		d.want(t, want...)
	}
}

func TestACallbackForASubclassKeepsTheFilterAbove(t *testing.T) {
	b := open(t, "name: b; step: 1; subscribe: {Vessel: {where: speed > 5}}")
	d := &diary{f: b}
	federate.ObjectsOf[harbour.Tug](b).OnDiscover(func(v *harbour.Tug) { d.note(v.Speed()) })
	b.At(2*second, func() { vessels(b).Where("speed < 5") })
	probe := federatetest.Probe(t, b)
	federate.ObjectsOf[harbour.Tug](probe).Create().SetSpeed(1)
	federate.ObjectsOf[harbour.Tug](probe).Create().SetSpeed(9)
	federatetest.Run(t, 9*second, b, probe)
	if len(d.lines) != 2 || d.lines[0] != "0 9" || !strings.HasSuffix(d.lines[1], " 1") {
		t.Errorf("discovered %q", d.lines)
	}
}

func TestOwnershipMoves(t *testing.T) {
	a := open(t, "name: a; step: 1; publish: [Vessel]")
	b := open(t, "name: b; step: 1; publish: {Vessel: [speed]}")
	federate.Check(vessels(a), harbour.VesselSpeed, federate.DeadBand(100.))
	v, heard := vessels(a).Create(), speeds(a)
	v.SetSpeed(1)
	vessels(a).OnWanted(func(v *harbour.Vessel, wanted federate.Attribute) { v.SetSpeed(2); v.Release(wanted) })
	d := &diary{f: b}
	vessels(b).OnDiscover(func(v *harbour.Vessel) { v.Acquire(harbour.VesselSpeed) })
	vessels(b).OnDenied(func(v *harbour.Vessel, denied federate.Attribute) { d.note("denied", denied); v.Acquire(denied) })
	vessels(b).OnGranted(func(v *harbour.Vessel, _ federate.Attribute) { d.note("granted"); v.SetSpeed(10 * v.Speed()) })
	federatetest.Run(t, 9*second, a, b)
	d.want(t, "3 denied speed", "5 granted")
	heard.want(t, "6 a:1 20")
}

func TestFailuresNameTheirPlace(t *testing.T) {
	for want, work := range map[string]func(*federate.Federate){
		"panic: boom":                  func(*federate.Federate) { panic("boom") },
		"Signal is not published":      func(f *federate.Federate) { federate.Send(f, harbour.Signal{}) },
		"speed of Vessel is set but":   func(f *federate.Federate) { vessels(f).Create().SetSpeed(1) },
		"name of a:1 is set but not":   func(f *federate.Federate) { vessels(f).Create(harbour.VesselName).SetName("") },
		"Vessel has no attribute rout": func(f *federate.Federate) { vessels(f).Create().Release(harbour.TugRoute) },
		"name of Vessel: the text is":  func(f *federate.Federate) { v := vessels(f).Create(); v.SetName("\xff"); v.Publish() },
		"our own":                      func(f *federate.Federate) { f.Fail(errors.New("our own")) },
	} {
		a := open(t, "name: a; step: 1; publish: {Vessel: [name]}")
		federate.OnInteraction(a, func(harbour.Signal) { work(a) })
		probe := federatetest.Probe(t, a)
		probe.At(2*second, func() { federate.Send(probe, harbour.Signal{}) })
		probe.Config().Logger = a.Config().Logger
		wantError(t, federatetest.Try(t, 9*second, a, probe), "a at 2: in ", "object_test.go:", want)
	}
}

// shortLink cuts a byte off each value that it delivers.
type shortLink struct{ federate.Link }

func (l shortLink) Next(ctx context.Context, t alsp.Time, h alsp.Handler) (alsp.Time, error) {
	return l.Link.Next(ctx, t, func(e *alsp.Event) {
		for i := range e.Values {
			e.Values[i].Data = e.Values[i].Data[1:]
		}
		h(e)
	})
}

func TestAValueThatDoesNotDecodeIsNamed(t *testing.T) {
	b := open(t, "name: b; subscribe: [Vessel]")
	b.Config().Dial = func(ctx context.Context, c alsp.Config) (federate.Link, error) {
		link, err := federate.DialALSP(ctx, c)
		return shortLink{link}, err
	}
	probe := federatetest.Probe(t, b)
	vessels(probe).Create().SetSpeed(1)
	wantError(t, federatetest.Try(t, second, b, probe), "speed of Vessel probe:1 from probe", "ends too soon")
}

// echoLink hands each step's update and interaction back, as another member's. It allocates nothing itself.
type echoLink struct {
	federate.Link
	update, signal alsp.Event
}

func echo(e *alsp.Event, at alsp.Time, values []federate.Value) error {
	e.Time, e.Values = at, e.Values[:len(values)]
	for i, v := range values {
		slot, err := e.Class.Slot(v.Name)
		if err != nil {
			return err
		}
		e.Values[i] = alsp.Field{Attribute: e.Class.Attributes[slot], Slot: slot, Data: append(e.Values[i].Data[:0], v.Data...)}
	}
	return nil
}

func (l *echoLink) Update(_ alsp.ObjectID, at alsp.Time, values []federate.Value) error {
	return echo(&l.update, at, values)
}

func (l *echoLink) Interact(_ string, at alsp.Time, values []federate.Value) error {
	return echo(&l.signal, at, values)
}

func (l *echoLink) Advance(_ context.Context, t alsp.Time, h alsp.Handler) (alsp.Time, error) {
	h(&l.update)
	h(&l.signal)
	l.update.Type = alsp.Update
	return t, nil
}

func echoing(ctx context.Context, c alsp.Config) (federate.Link, error) {
	event := func(t alsp.EventType, find func(string) (*model.Class, error), name string) alsp.Event {
		class, _ := find(name)
		return alsp.Event{Type: t, Class: class, Object: alsp.ObjectID{Origin: "echo"}, Values: make([]alsp.Field, 0, 9)}
	}
	link, err := federate.DialALSP(ctx, c)
	return &echoLink{link, event(alsp.Create, c.Model.Class, "Tug"), event(alsp.Interaction, c.Model.Kind, "Distress")}, err
}

func TestMessagesCostNoAllocation(t *testing.T) {
	const warm, steps = 20, 5000
	a := open(t, "name: a; step: 1; publish: [Tug, Signal]")
	a.Config().Dial = echoing
	tugs, route, got := federate.ObjectsOf[harbour.Tug](a), make([]harbour.Point, 3), 0
	tug := tugs.Create()
	federate.Check(vessels(a), harbour.VesselSpeed, federate.DeadBand(2.))
	tugs.OnUpdate(func(v *harbour.Tug) { got = len(v.Route()) })
	answers := federate.NewAgenda(a, func(s harbour.Distress) { federate.Send(a, s) })
	federate.OnInteraction(a, func(harbour.Distress) { answers.At(a.Now(), harbour.Distress{From: tug.ID()}) })
	a.OnCycle(func() {
		route[0].East++
		tug.SetRoute(route)
		tug.SetSpeed(route[0].East)
		tug.SetName([]string{"odd", "even"}[a.Now()/second%2])
	})
	var before, after runtime.MemStats
	a.At(warm*second, func() { runtime.ReadMemStats(&before) })
	a.At((warm+steps)*second, func() { runtime.ReadMemStats(&after) })
	federatetest.Run(t, (warm+steps)*second, a)
	if n := after.Mallocs - before.Mallocs; n > steps/10 || got != len(route) { // other goroutines make a few
		t.Errorf("%d allocations in %d steps, and a route of %d", n, steps, got)
	}
}

// sharing has b own the name of each of a's vessels, which then leave b's filter at 6 and are deleted at 9.
func sharing(t *testing.T, seconds alsp.Time) (a, b *federate.Federate) {
	a = open(t, "name: a; step: 1; publish: [Vessel]")
	b = open(t, "name: b; step: 1; publish: {Vessel: [name]}; subscribe: {Vessel: {where: speed < 5}}")
	vessels(b).OnDiscover(func(v *harbour.Vessel) { v.Acquire(harbour.VesselName) })
	for born := range seconds {
		a.At(born*second, func() {
			v := vessels(a).Create(harbour.VesselName)
			v.SetSpeed(1)
			a.At(a.Now()+5*second, func() { v.SetSpeed(9) })
			a.At(a.Now()+8*second, v.Delete)
		})
	}
	return a, b
}

func TestAFilteredObjectThatIsPartlyOwnedIsFreed(t *testing.T) {
	const count = 500
	for _, release := range []bool{false, true} {
		a, b := sharing(t, count)
		var ghosts []weak.Pointer[harbour.Vessel]
		vessels(b).OnRemove(func(v *harbour.Vessel) {
			if ghosts = append(ghosts, weak.Make(v)); release {
				v.Release(harbour.VesselName)
			}
		})
		federatetest.Run(t, (count+20)*second, a, b)
		runtime.GC()
		kept := slices.DeleteFunc(slices.Clone(ghosts), func(p weak.Pointer[harbour.Vessel]) bool { return p.Value() == nil })
		if len(ghosts) != count || len(kept) > count/10 {
			t.Errorf("with release %v, %d of %d objects are still held", release, len(kept), len(ghosts))
		}
		runtime.KeepAlive(b)
	}
}

func TestAFilteredObjectIsOwnedUntilItIsDeleted(t *testing.T) {
	a, b := sharing(t, 1)
	d := &diary{f: b}
	var ghost *harbour.Vessel
	vessels(b).OnRemove(func(v *harbour.Vessel) { ghost = v; d.note(b.Delivery().Reason) })
	b.OnCycle(func() {
		if ghost != nil && ghost.Owns(harbour.VesselName) {
			ghost.SetName(b.Now().String())
			d.note("named")
		}
	})
	federatetest.Run(t, 12*second, a, b)
	d.want(t, "6 filtered", "6 named", "7 named", "8 named")
}

func TestALockThatComesAfterItsGhostHasGoneIsGivenBack(t *testing.T) {
	a := open(t, "name: a; step: 1; publish: [Vessel]")
	b := open(t, "name: b; step: 1; publish: {Vessel: [name]}; subscribe: {Vessel: {where: speed < 5}}")
	d := &diary{f: a}
	a.At(0, func() {
		v := vessels(a).Create(harbour.VesselName)
		v.SetSpeed(1)
		a.At(second, func() { v.SetSpeed(9) })
		a.At(10*second, func() { v.Acquire(harbour.VesselName) })
	})
	vessels(a).OnGranted(func(*harbour.Vessel, federate.Attribute) { d.note("granted") })
	vessels(a).OnDenied(func(*harbour.Vessel, federate.Attribute) { d.note("denied") })
	vessels(b).OnDiscover(func(v *harbour.Vessel) { v.Acquire(harbour.VesselName) })
	federatetest.Run(t, 15*second, a, b)
	d.want(t, "12 granted")
}
