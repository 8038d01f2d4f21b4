package federate_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/tutorial/harbour"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/federate/federatetest"
)

func TestComponentsRunInStep(t *testing.T) {
	for config, want := range map[string][]string{
		"step: 2": {"0 start", "1 signal", "2 first", "2 second", "3 task", "4 first", "4 second"},
		"":        {"0 start", "1 signal", "1 first", "1 second", "3 task", "3 first", "3 second", "4 first", "4 second"},
	} {
		a := open(t, "name: a; "+config)
		d := &diary{f: a}
		a.OnCycle(d.noting("first"))
		a.OnCycle(d.noting("second"))
		a.OnStart(d.noting("start"))
		a.At(3*second, d.noting("task"))
		federate.OnInteraction(a, func(harbour.Signal) { d.note("signal") })
		probe := federatetest.Probe(t, a)
		probe.At(second, func() { federate.Send(probe, harbour.Signal{}) })
		federatetest.Run(t, 4*second, a, probe)
		d.want(t, want...)
	}
}

func TestTheSchedulerHasPeriodsOfItsOwn(t *testing.T) {
	a := open(t, "name: a; step: 6")
	d := &diary{f: a}
	a.OnCycle(d.noting("cycle"))
	slow := a.Every(3*second, d.noting("slow"))
	a.Every(2*second, d.noting("fast"))
	agenda := federate.NewAgenda(a, func(word string) { d.note(word) })
	agenda.At(6*second, "x")
	agenda.At(second/2, "y")
	agenda.At(6*second, "z")
	a.At(second, d.noting("moved")).At(5 * second)
	a.At(7*second, slow.Stop)
	a.At(10*second, a.Stop)
	federatetest.Run(t, alsp.Hour, a)
	d.want(t, "0.5 y", "2 fast", "3 slow", "4 fast", "5 moved", "6 slow", "6 fast", "6 x", "6 z", "6 cycle", "8 fast", "10 fast")
}

func TestWorkThatACallbackSchedulesKeepsItsPlaceWithinTheStep(t *testing.T) {
	a := open(t, "name: a; step: 10")
	d := &diary{f: a}
	later := federate.NewAgenda(a, func(souls int32) { d.note("after", souls) })
	federate.OnInteraction(a, func(s harbour.Distress) { d.note(s.Souls); later.At(a.Now()+2*second, s.Souls) })
	probe := federatetest.Probe(t, a)
	probe.OnStart(func() {
		federate.SendAt(probe, second, harbour.Distress{Souls: 1})
		federate.SendAt(probe, 5*second, harbour.Distress{Souls: 2})
	})
	federatetest.Run(t, 10*second, a, probe)
	d.want(t, "1 1", "3 after 1", "5 2", "7 after 2")
}

func TestARunWithNoEndStopsWhenNoEventIsLeft(t *testing.T) {
	a, ran := open(t, "name: a"), false
	a.At(alsp.Day, func() { ran = true })
	if federatetest.Run(t, alsp.End, a); !ran || a.Now() != alsp.End {
		t.Errorf("it ends at %v, and the task ran: %v", a.Now(), ran)
	}
}

func TestAFederateThatJoinsWhenNoEventIsLeftEndsAtOnce(t *testing.T) {
	late := open(t, "name: late; step: 1; connect: 'memory:'; confederation: over")
	late.Every(second, func() { late.Fail(errors.New("periodic work has run")) })
	config := late.Config().Config
	config.Name = "early"
	early, err := alsp.Join(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer early.Close()
	if _, err = early.Start(t.Context()); err == nil {
		_, err = early.Next(t.Context(), alsp.End, nil)
	}
	if err = errors.Join(err, late.Run(t.Context())); err != nil || late.Now() != alsp.End {
		t.Errorf("it ends at %v with %v", late.Now(), err)
	}
}

func TestSyncDispatchesAndObservers(t *testing.T) {
	a, b := open(t, "name: a; lookahead: 1; publish: [Signal]"), open(t, "name: b; lookahead: 1; publish: [Signal]")
	watcher := open(t, "name: w; observer: true")
	heard, seen := &diary{f: a}, 0
	federate.OnInteraction(watcher, func(harbour.Distress) { seen++ })
	federate.OnInteraction(b, func(harbour.Signal) { federate.Send(b, harbour.Distress{}) })
	federate.OnInteraction(a, func(harbour.Distress) { heard.note("answer") })
	a.OnStart(func() { federate.SendAt(a, alsp.Untimed, harbour.Signal{}) })
	a.Sync("ready", heard.noting("ready"))
	b.Sync("ready", nil)
	watcher.Sync("ready", nil)
	federatetest.Run(t, 5*second, a, b, watcher)
	if heard.want(t, "0 ready", "1 answer"); seen != 1 {
		t.Errorf("the observer saw %d answers", seen)
	}
}

func TestCancellingResigns(t *testing.T) {
	a := open(t, "name: a; step: 1; connect: 'memory:'; confederation: cancelling")
	ctx, cancel := context.WithCancel(t.Context())
	a.At(3*second, cancel)
	if err := a.Run(ctx); !errors.Is(err, context.Canceled) || a.Now() != 3*second {
		t.Errorf("Run returns %v at %v", err, a.Now())
	}
	wantError(t, a.Run(t.Context()), "has run already")
}

func paced(t *testing.T, lines string) (*federate.Federate, *federatetest.Clock, *diary) {
	f, clock := open(t, lines), new(federatetest.Clock)
	f.Config().Clock = clock
	return f, clock, &diary{f: f}
}

func TestWorkFollowsTheScale(t *testing.T) {
	for scale, want := range map[string][]string{
		"0": {"45 0s", "60 0s"}, "0.5": {"45 1m30s", "60 2m0s"}, "1": {"45 45s", "60 1m0s"}, "60": {"45 750ms", "60 1s"},
	} {
		a, clock, d := paced(t, "name: a; step: 60; scale: "+scale)
		note := func() { d.note(clock.Elapsed()) }
		a.OnCycle(note)
		a.At(45*second, note)
		federatetest.Run(t, 60*second, a)
		d.want(t, want...)
	}
}

func TestTheScaleChanges(t *testing.T) {
	a, clock, d := paced(t, "name: a; step: 10; scale: 1")
	scales := []float64{10, 0, 2, 2}
	a.OnCycle(func() {
		d.note(clock.Elapsed())
		a.SetScale(scales[len(d.lines)-1])
	})
	federatetest.Run(t, 40*second, a)
	d.want(t, "10 10s", "20 11s", "30 11s", "40 16s")
}

func TestLagIsReportedAndMadeUp(t *testing.T) {
	a, clock, d := paced(t, "name: a; step: 1; scale: 1")
	var warnings strings.Builder
	a.Config().Logger = slog.New(slog.NewTextHandler(&warnings, nil))
	a.OnCycle(func() { d.note(clock.Elapsed(), a.Lag()) })
	a.At(second, func() { clock.Pass(2500 * time.Millisecond) })
	federatetest.Run(t, 4*second, a)
	d.want(t, "1 3.5s 0s", "2 3.5s 1.5s", "3 3.5s 500ms", "4 4s 0s")
	if !strings.Contains(warnings.String(), "lag=1.5s") {
		t.Errorf("the log is %q", &warnings)
	}
}

func TestAPauseIsNoLag(t *testing.T) {
	a, clock, d := paced(t, "name: a; step: 1; scale: 1")
	a.OnCycle(func() {
		if d.note(a.Lag()); a.Now() == second {
			a.Pause()
			go func() {
				clock.Pass(time.Hour)
				a.Post(d.noting("posted"))
				a.Resume()
			}()
		}
	})
	federatetest.Run(t, 2*second, a)
	if d.want(t, "1 0s", "2 posted", "2 0s"); clock.Elapsed() != time.Hour+2*time.Second {
		t.Errorf("the run took %v", clock.Elapsed())
	}
}

var paceFor = flag.Duration("pace-for", 30*time.Second, "how long BenchmarkPace runs, by the wall clock")

// BenchmarkPace runs three federates side by side, and reports how late each ends.
func BenchmarkPace(b *testing.B) {
	done := make(chan func())
	scales := []float64{0.5, 1, 60}
	for _, scale := range scales {
		end := paceFor.Seconds() * scale
		f := open(b, fmt.Sprintf("name: a; connect: 'memory:'; step: 0.1; scale: %v; end: %v; confederation: pace%[1]v", scale, end))
		var began time.Time
		var late time.Duration
		f.OnStart(func() { began = time.Now() })
		f.OnCycle(func() { late = time.Since(began) - *paceFor })
		go func() {
			err := f.Run(b.Context())
			done <- func() {
				if b.ReportMetric(late.Seconds()*1e3, fmt.Sprint("ms-late-at-", scale)); err != nil {
					b.Error(err)
				}
			}
		}()
	}
	for range scales {
		(<-done)()
	}
}
