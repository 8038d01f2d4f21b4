package acm

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// pipe is one end of a network of two cores that loses no time.
type pipe struct {
	*Core
	out     []byte
	dropped string
}

func (p *pipe) Send(_ []wire.Peer, record []byte, _ wire.Key) { p.out = append(p.out, record...) }
func (p *pipe) Hint(wire.Hint)                                {}
func (p *pipe) Optional(wire.Peer)                            {}
func (p *pipe) Drop(_ wire.Peer, why string)                  { p.dropped = why }

type pair [2]*pipe

var pairModel = model.MustParse(`{name: pair, objects: {Unit: {a: float64, b: float64, c: float64, d: float64}}, interactions: {Ping: {n: int64}}}`)

func newPair(t testing.TB) (p pair) {
	for i, name := range []string{"x", "y"} {
		p[i] = new(pipe)
		p[i].Core = New(Config{ID: wire.NodeID(100 + i), Name: name, Lookahead: 1, Model: pairModel, Expect: []string{"x", "y"}}, p[i])
		p[i].Up(0, wire.NodeID(101-i))
		p[i].Ready()
	}
	p.finish()
	for _, c := range p {
		if err := errors.Join(c.Publish("Unit", nil), c.Subscribe("Unit", interest.Subscription{}), c.PublishKind("Ping", true),
			c.SubscribeKind("Ping", Pass), c.Start()); err != nil {
			t.Fatal(err)
		}
	}
	p.finish()
	return p
}

// finish runs both waits as far as they go, and counts the deliveries.
func (p pair) finish() (delivered int) {
	for moved := true; moved; {
		moved = false
		for i, c := range p {
			for c.wait.mode != Busy && c.Step() == Delivered {
				delivered++
			}
			if c.Report(); len(c.out) > 0 {
				p[1-i].Data(0, c.out)
				c.out, moved = c.out[:0], true
			}
		}
	}
	return delivered
}

// stepper returns a function that has both members update 100 objects and send an interaction, and then advance.
func (p pair) stepper(t testing.TB) func() {
	for _, c := range p {
		for number := range uint64(100) {
			if _, err := c.Register(number, "Unit", nil); err != nil {
				t.Fatal(err)
			}
		}
	}
	return func() {
		for _, c := range p {
			err := c.Interact("Ping", c.Now()+1, []Value{Int("n", 1)})
			for number := uint64(0); number < 100 && err == nil; number++ {
				err = c.Update(model.ObjectID{Origin: c.self.Name, Number: number}, c.Now()+1, []Value{Float("a", 1), Float("b", 2), Float("c", 3), Float("d", 4)})
			}
			if err != nil || c.Advance(Advancing, c.Now()+1) != nil {
				t.Fatal(err)
			}
		}
		if got := p.finish(); got != 202 {
			t.Fatalf("a step delivered %d messages", got)
		}
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	step := newPair(t).stepper(t)
	for range 10 {
		step()
	}
	if allocations := testing.AllocsPerRun(100, step); allocations > 0 {
		t.Errorf("%v allocations a step", allocations)
	}
}

func BenchmarkStepOf202Messages(b *testing.B) {
	for step := newPair(b).stepper(b); b.Loop(); {
		step()
	}
}

func TestVerifyFindsPlantedFaults(t *testing.T) {
	p := newPair(t)
	p.stepper(t)()
	twice, forgotten := model.ObjectID{Origin: "y", Number: 3}, model.ObjectID{Origin: "y", Number: 4}
	p[0].known(twice).Slots[1].Lock = store.Locked
	p[1].known(forgotten).Slots[2].Lock = store.Gone
	if err := p[0].Verify(); err != nil {
		t.Fatal(err)
	}
	p.finish()
	want := []Inconsistency{{twice, "a", "locked by both x and y"}, {forgotten, "b", "its holder y does not have it"}}
	if got := p[0].Faults(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Subscriptions bring all that there is, so a gap in a create set has to be planted.
func TestWhatACreateSetLacksIsAskedFor(t *testing.T) {
	p := newPair(t)
	x, y, unit := p[0], p[1], model.ObjectID{Origin: "y", Number: 1}
	step := func(errs ...error) (delivered int) {
		if err := errors.Join(append(errs, x.Advance(Advancing, x.Now()+1), y.Advance(Advancing, y.Now()+1))...); err != nil {
			t.Fatal(err)
		}
		return p.finish()
	}
	_, err := y.Register(1, "Unit", nil)
	step(err, x.Subscribe("Unit", interest.Subscription{Create: []string{"a", "b"}}), y.Update(unit, 1, []Value{Float("a", 1), Float("b", 2)}))
	step()
	ghost := x.known(unit)
	ghost.Shown = false
	ghost.Forget(2)
	ghost.Assign(2, store.Tenure{Holder: &x.nobody})

	if step(y.Update(unit, 3, []Value{Float("a", 3)}), y.Update(unit, 3, []Value{Float("a", 4)})) != 0 || !ghost.Asked {
		t.Fatal("half a create set should deliver nothing, and be asked about")
	}
	if got := step() + step(); got != 1 || x.Event().Type != Create {
		t.Fatalf("%d deliveries, the last %v", got, x.Event())
	}
	for slot, want := range map[int]float64{1: 4, 2: 2} {
		if got, _ := x.classes[ghost.Class].slots[slot].Type.Float(ghost.Value(slot)); got != want {
			t.Errorf("slot %d has %v, want %v", slot, got, want)
		}
	}
}

func TestAnInterruptedWaitStillBinds(t *testing.T) {
	x := newPair(t)[0]
	if err := x.Advance(Advancing, 10); err != nil || x.Step() != Blocked {
		t.Fatal("the wait should block", err)
	}
	if err := x.Advance(Advancing, 5); !errors.Is(err, refusal.State) {
		t.Errorf("another wait: %v", err)
	}
	if err := x.Interact("Ping", 5, nil); !errors.Is(err, refusal.TooEarly) {
		t.Errorf("an event before the promise: %v", err)
	}
	if err := x.Advance(Advancing, 10); err != nil {
		t.Errorf("the same wait: %v", err)
	}
}

// FuzzRecordsFromAPeer checks that no bytes from another member bring a core down.
func FuzzRecordsFromAPeer(f *testing.F) {
	p := newPair(f)
	p.stepper(f)()
	y, unit := p[1], model.ObjectID{Origin: "y", Number: 1}
	for _, call := range []func() error{
		func() error { return y.Update(unit, 2, []Value{Float("a", 1)}) },
		func() error { return y.Interact("Ping", simtime.Untimed, []Value{Int("n", 1)}) },
		func() error { return y.Lock(model.ObjectID{Origin: "x", Number: 1}, 2, []string{"a"}) },
		func() error { return y.RefreshClass("Unit", 2, nil) },
		func() error { return y.Unsubscribe("Unit") },
		func() error { return y.Delete(unit, 3) },
		func() error { return y.Save("s", 3) },
		func() error { return y.Resign(true) },
	} {
		if err := call(); err != nil {
			f.Fatal(err)
		}
		f.Add(slices.Clone(y.out[:min(len(y.out), 400)]))
		y.out = nil
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p := newPair(t)
		p.stepper(t)()
		p[0].Data(0, data)
		p[0].out = nil
		p[0].Down(0, "closed")
		if p[0].Advance(Advancing, simtime.End) == nil {
			for steps := 0; p[0].Step() == Delivered; steps++ {
				if steps > 10_000 {
					t.Fatal("deliveries without end")
				}
			}
		}
	})
}

func TestTheCoreHasNoClockChanceOrConcurrency(t *testing.T) {
	files, _ := filepath.Glob("*.go")
	below, _ := filepath.Glob("*/*.go")
	for _, name := range slices.DeleteFunc(append(files, below...), func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.GoStmt:
				t.Errorf("%s starts a goroutine; leave that to the driver", name)
			case *ast.SelectorExpr:
				if pkg, ok := n.X.(*ast.Ident); ok && (slices.Contains([]string{"os", "rand", "sync"}, pkg.Name) ||
					pkg.Name == "time" && slices.Contains([]string{"Now", "Since", "Sleep"}, n.Sel.Name)) {
					t.Errorf("%s uses %s.%s; have the driver pass it in", name, pkg.Name, n.Sel.Name)
				}
			}
			return true
		})
	}
}
