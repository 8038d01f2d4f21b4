package console

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/model"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, source Source) string {
	t.Helper()
	server, err := Serve("127.0.0.1:0", "", source)
	check(t, err)
	t.Cleanup(func() { server.Close() })
	return server.URL
}

func inspecting(t *testing.T, config alsp.Config) func() (*alsp.Inspector, error) {
	inspector, err := alsp.Inspect(t.Context(), config)
	check(t, err)
	t.Cleanup(func() { _ = inspector.Close() })
	return func() (*alsp.Inspector, error) { return inspector, nil }
}

// watched returns a started member that publishes everything, and the address of a console that watches it.
func watched(t *testing.T, name string, m *model.Model) (*alsp.Simulation, string) {
	t.Helper()
	config := alsp.Config{Name: name, Model: m, Connect: []string{"memory:" + t.Name()}, Lookahead: alsp.Second}
	live := NewLive(m.Name)
	detach, err := live.Attach(t.Context(), config, inspecting(t, config))
	check(t, err)
	t.Cleanup(func() { check(t, detach()) })
	sim, err := alsp.Join(t.Context(), config)
	check(t, err)
	t.Cleanup(func() { sim.Close() })
	check(t, sim.Publish(model.ObjectRoot))
	check(t, sim.PublishInteraction(model.InteractionRoot))
	_, err = sim.Start(t.Context())
	check(t, err)
	return sim, serve(t, live)
}

func TestPageWithoutPositionsKeepsTextAsText(t *testing.T) {
	b := newBrowser(t)
	const markup = `<img src=x onerror=alert(1)><b id=planted>`
	sim, address := watched(t, "<i>works", model.MustParse(`
name: waterworks
objects:
  Tank: {name: string, level: float64, note: string}
interactions:
  Alarm: {text: string}
`))
	tank, err := sim.Register(1, "Tank")
	check(t, err)
	for level := range 50 {
		check(t, sim.Update(tank, sim.Earliest(), alsp.String("name", markup), alsp.String("note", markup), alsp.Float("level", float64(level*level))))
		_, err = sim.Advance(t.Context(), sim.Earliest(), nil)
		check(t, err)
	}
	check(t, sim.Interact("Alarm", alsp.Untimed, alsp.String("text", markup)))

	b.open(address)
	b.until(`text("#rows").includes("2401")`)
	b.click("#rows .row")
	b.until(`document.getElementById("plot").ariaLabel == "2401 at 00:00:50"`)
	for _, place := range []string{"#rows", "#detail-name", "#attributes", "#log"} {
		b.until(fmt.Sprintf("text(%q).includes(%q)", place, markup))
	}
	b.until(`text("#lanes").includes("<i>works") && !document.querySelector("#planted, main img") && !document.getElementById("map").offsetWidth`)
	b.photograph("mapless", 1440, 900, "light")
}

func TestPageFollowsTenThousandObjects(t *testing.T) {
	b := newBrowser(t)
	sim, address := watched(t, "traffic", model.MustParse(`
name: traffic
types:
  Side: [blue, red, neutral]
  Position: {lat: float64, lon: float64}
objects:
  Aircraft: {name: string, side: Side, position: Position}
`))
	type place struct{ Lat, Lon float64 }
	random, places := rand.New(rand.NewPCG(1, 2)), make([]place, 10_000)
	for n := range places {
		places[n] = place{random.NormFloat64() * 12, 175 + random.NormFloat64()*20} // across the date line
		id, err := sim.Register(uint64(n), "Aircraft")
		check(t, err)
		check(t, sim.Update(id, sim.Earliest(), alsp.String("name", fmt.Sprint("Flight ", n)), alsp.String("side", strings.Fields("blue red neutral")[n%3])))
	}
	ctx, stop := context.WithCancel(t.Context())
	flown := make(chan error)
	go func() {
		var err error
		for err == nil && rest(ctx, 2*glance) {
			for n := range places {
				places[n].Lon += 0.05
				err = sim.Update(alsp.ObjectID{Origin: "traffic", Number: uint64(n)}, sim.Earliest(), alsp.Any("position", places[n]))
			}
			if err == nil {
				_, err = sim.Advance(context.Background(), sim.Earliest(), nil)
			}
		}
		flown <- err
	}()
	defer func() { stop(); check(t, <-flown) }()

	b.open(address)
	b.until(`[...scene.objects.values()].filter((o) => o.placed && o.px > 0 && o.px < innerWidth).length == 10000`)
	t.Logf("%.0f frames a second", evaluate[float64](b, `new Promise((done) => {
		let [frames, began] = [0, performance.now()];
		const tick = (now) => (frames++, now - began > 2000 ? done(frames * 1000 / (now - began)) : requestAnimationFrame(tick));
		requestAnimationFrame(tick);
	})`))
	b.photograph("crowd", 1440, 900, "dark")
	b.until(`(document.getElementById("scroller").scrollTop = 1e9) && text("#rows").includes("Flight 9999") && document.querySelectorAll("#rows .row").length < 100`)
	b.fillIn("/", "flight 4242")
	b.until(`text("#rows").includes("Flight 4242") && text("#matches") == "1 of 10,000"`)
}
