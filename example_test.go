package alsp_test

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/model"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A time-stepped train and a next-event signal box share one clock.
func Example() {
	ctx := context.Background()
	railway := model.MustParse(`{name: railway, objects: {Train: {km: float64}}}`)
	join := func(name string) *alsp.Simulation {
		return must(alsp.Join(ctx, alsp.Config{
			Name: name, Lookahead: alsp.Minute, Model: railway, Connect: []string{"memory:"}, Expect: []string{"train", "box"},
		}))
	}

	var running sync.WaitGroup
	running.Go(func() {
		sim := join("train")
		check(sim.Publish("Train"))
		now := must(sim.Start(ctx))
		train := must(sim.Register(1, "Train"))
		for km := 2.0; km <= 8; km += 2 {
			check(sim.Update(train, now+alsp.Minute, alsp.Float("km", km)))
			now = must(sim.Advance(ctx, now+alsp.Minute, nil))
		}
		check(sim.Resign(ctx))
	})

	sim := join("box")
	check(sim.Subscribe("Train", alsp.Where("km between 3 and 7")))
	for now := must(sim.Start(ctx)); now != alsp.End; {
		now = must(sim.Next(ctx, alsp.End, func(e *alsp.Event) {
			if km, ok := e.Float("km"); ok {
				fmt.Println(e.Time, e.Type, e.Object, km)
			} else if e.Type == alsp.Delete {
				fmt.Println(e.Time, e.Type, e.Object, e.Reason)
			}
		}))
	}
	check(sim.Resign(ctx))
	running.Wait()
	// Output:
	// 120 create train:1 4
	// 180 update train:1 6
	// 240 delete train:1 filtered
}

// alone joins a confederation of its own.
func alone(config alsp.Config) *alsp.Simulation {
	config.Connect, config.Confederation = []string{"memory:"}, config.Name
	return must(alsp.Join(context.Background(), config))
}

// pair runs two members of one confederation, each from its set-up to its last wait.
func pair(yaml string, members map[string]func(*alsp.Simulation)) {
	ctx, m, names := context.Background(), model.MustParse(yaml), slices.Collect(maps.Keys(members))
	var running sync.WaitGroup
	for name, run := range members {
		running.Go(func() {
			sim := must(alsp.Join(ctx, alsp.Config{Name: name, Lookahead: alsp.Second, Model: m, Connect: []string{"memory:"}, Expect: names}))
			run(sim)
			check(sim.Resign(ctx))
		})
	}
	running.Wait()
}

// Any and Decode carry records; the other constructors and getters carry single values without allocating.
func ExampleSimulation_Interact() {
	ctx := context.Background()
	type position struct{ Lat, Lon float64 }
	pair(`{name: coast, types: {Position: {lat: float64, lon: float64}}, interactions: {Distress: {souls: int32, at: Position}}}`,
		map[string]func(*alsp.Simulation){
			"yacht": func(sim *alsp.Simulation) {
				check(sim.PublishInteraction("Distress"))
				must(sim.Start(ctx))
				check(sim.Interact("Distress", alsp.Hour, alsp.Int("souls", 4), alsp.Any("at", position{54.2, 7.9})))
			},
			"lifeboat": func(sim *alsp.Simulation) {
				check(sim.SubscribeInteraction("Distress"))
				must(sim.Start(ctx))
				must(sim.Advance(ctx, alsp.Day, func(e *alsp.Event) {
					if e.Type == alsp.Interaction {
						var at position
						check(e.Decode("at", &at))
						souls, _ := e.Int("souls")
						fmt.Println(e.Time, e.From, souls, at)
					}
				}))
			},
		})
	// Output: 3600 yacht 4 {54.2 7.9}
}

// A ship leaves its heading unlocked, and a pilot takes it.
func ExampleSimulation_Lock() {
	ctx := context.Background()
	pair(`{name: port, objects: {Ship: {name: string, heading: float64}}}`, map[string]func(*alsp.Simulation){
		"ship": func(sim *alsp.Simulation) {
			check(sim.Publish("Ship"))
			must(sim.Start(ctx))
			check(sim.Update(must(sim.Register(1, "Ship", "heading")), sim.Earliest(), alsp.String("name", "Marie")))
			must(sim.Advance(ctx, alsp.Minute, nil))
		},
		"pilot": func(sim *alsp.Simulation) {
			check(sim.Publish("Ship", "heading"))
			check(sim.Subscribe("Ship"))
			for now := must(sim.Start(ctx)); now != alsp.End; {
				now = must(sim.Next(ctx, alsp.End, func(e *alsp.Event) {
					switch e.Type {
					case alsp.Create:
						check(sim.Lock(e.Object, sim.Earliest(), "heading"))
					case alsp.Granted:
						fmt.Println("the pilot has the", e.Values[0].Attribute.Name, "of", e.Object)
					}
				}))
			}
		},
	})
	// Output: the pilot has the heading of ship:1
}

func ExampleInspect() {
	ctx := context.Background()
	sim := alone(alsp.Config{Name: "tide", Lookahead: alsp.Minute, Model: model.MustParse("name: sea")})
	defer sim.Close()
	must(sim.Start(ctx))
	must(sim.Advance(ctx, alsp.Hour, nil))

	inspector := must(alsp.Inspect(ctx, alsp.Config{Confederation: "tide", Connect: []string{"memory:"}}))
	defer inspector.Close()
	for _, member := range must(inspector.Status(ctx)).Members {
		fmt.Println(member.Name, member.Time, member.Mode)
	}
	// Output: tide 3600 busy
}

// diary is a simulation whose whole state is some text.
type diary struct{ text string }

func (d *diary) Save(string, alsp.Time) ([]byte, error) { return []byte(d.text), nil }

func (d *diary) Restore(_ string, _ alsp.Time, state []byte) error {
	d.text = string(state)
	return nil
}

// One run saves at noon, and another resumes from there.
func ExampleState() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "saves"))
	defer os.RemoveAll(dir)
	config := alsp.Config{Name: "keeper", Lookahead: alsp.Hour, Model: model.MustParse("name: light"), Saves: dir}

	config.State = &diary{"fog all morning"}
	sim := alone(config)
	must(sim.Start(ctx))
	check(sim.Save("noon", 12*alsp.Hour))
	must(sim.Advance(ctx, 12*alsp.Hour, nil))
	must(sim.Advance(ctx, alsp.Day, nil))
	check(sim.Resign(ctx))

	restored := new(diary)
	config.State, config.Restore = restored, "noon"
	sim = alone(config)
	now := must(sim.Start(ctx))
	fmt.Println(now, restored.text)
	check(sim.Resign(ctx))
	// Output: 43200 fog all morning
}

func ExampleParseTime() {
	t := must(alsp.ParseTime("1.5e3"))
	fmt.Println(t, t == 25*alsp.Minute, alsp.Seconds(0.25), alsp.End)
	// Output: 1500 true 0.25 end
}
