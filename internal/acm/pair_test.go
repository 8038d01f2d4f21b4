package acm

import (
	"bytes"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// pipe is one end of a network of two cores that loses no time.
type pipe struct {
	*Core
	out []byte
}

func (p *pipe) Send(_ []wire.Peer, record []byte, _ wire.Key) { p.out = append(p.out, record...) }
func (p *pipe) Hint(wire.Hint)                                {}
func (p *pipe) Optional(wire.Peer)                            {}
func (p *pipe) Drop(wire.Peer, string)                        {}

type pair [2]*pipe

var pairModel = model.MustParse(`{name: pair, objects: {Unit: {a: float64, b: float64, c: float64, d: float64}, Crate: {load: bytes, lid: bytes}}, interactions: {Ping: {n: int64}}}`)

func newPair(t testing.TB) (p pair) {
	p = pair{newPipe("x", 100, 101), newPipe("y", 101, 100)}
	p.finish()
	p[0].start(t)
	p[1].start(t)
	p.finish()
	return p
}

func newPipe(name string, id, other wire.NodeID) *pipe {
	p := new(pipe)
	p.Core = New(Config{ID: id, Name: name, Lookahead: 1, Model: pairModel, Expect: []string{"x", "y"}}, p)
	p.Up(0, other)
	p.Ready()
	return p
}

func (p *pipe) start(t testing.TB) {
	must(t, p.Publish("Unit", nil), p.Publish("Crate", nil), p.Subscribe("Unit", interest.Subscription{}),
		p.PublishKind("Ping", true), p.SubscribeKind("Ping", Pass), p.Start())
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func (p *pipe) register(t testing.TB, number uint64, class string, unlocked ...string) model.ObjectID {
	id, err := p.Register(number, class, unlocked)
	must(t, err)
	return id
}

// advance takes both members to a time, and counts the deliveries.
func (p pair) advance(t testing.TB, to simtime.Time) int {
	must(t, p[0].Advance(Advancing, to), p[1].Advance(Advancing, to))
	return p.finish()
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
			c.register(t, number, "Unit")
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
	must(t, p[0].Verify())
	p.finish()
	want := []Inconsistency{{twice, "a", "locked by both x and y"}, {forgotten, "b", "its holder y does not have it"}}
	if got := p[0].Faults(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Subscriptions bring all that there is, so a gap in a create set has to be planted.
func TestWhatACreateSetLacksIsAskedFor(t *testing.T) {
	p := newPair(t)
	x, y, unit := p[0], p[1], p[1].register(t, 1, "Unit")
	step := func(errs ...error) (delivered int) {
		must(t, errs...)
		return p.advance(t, x.Now()+1)
	}
	step(x.Subscribe("Unit", interest.Subscription{Create: []string{"a", "b"}}), y.Update(unit, 1, []Value{Float("a", 1), Float("b", 2)}))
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

func TestALockBringsValuesThatNoOneRecordCouldHold(t *testing.T) {
	p := newPair(t)
	x, y, crate, both := p[0], p[1], p[1].register(t, 1, "Crate"), []string{"load", "lid"}
	large := bytes.Repeat([]byte{7}, 16<<20)
	must(t, x.Subscribe("Crate", interest.Subscription{Interest: []string{}}), y.Update(crate, 1, nil),
		y.Update(crate, 1, []Value{Opaque("load", large)}), y.Update(crate, 1, []Value{Opaque("lid", large)}), y.Unlock(crate, 1, both))
	p.advance(t, 1)
	p.advance(t, 2)
	must(t, x.Lock(crate, 3, both))
	p.advance(t, 3)
	p.advance(t, 4)
	if len(x.Lost()) > 0 || !x.Owns(crate, 1) || !x.Owns(crate, 2) {
		t.Fatalf("x has not got the locks, and has lost %q", x.Lost())
	}
	if o := x.known(crate); !bytes.Equal(o.Value(1), large) || !bytes.Equal(o.Value(2), large) {
		t.Error("the values did not come with the locks")
	}
}

func TestALockRequestDoesNotPassToTheNextObjectOfItsNumber(t *testing.T) {
	for _, class := range []string{"Unit", "Crate"} {
		p := newPair(t)
		x, id := p[0], p[1].register(t, 1, "Unit")
		must(t, x.Subscribe("Crate", interest.Subscription{}), p[1].Update(id, 1, nil))
		p.advance(t, 1)
		must(t, x.Lock(id, 10, []string{"d"}), p[1].Resign(false), x.Advance(Advancing, 3))
		p.finish()
		x.Down(0, "it has resigned")

		x.Up(0, 102)
		p[1] = newPipe("y", 102, 100)
		p.finish()
		p[1].start(t)
		p.finish()
		must(t, p[1].Update(p[1].register(t, 1, class), 5, nil))
		p.advance(t, 10)
		if p.advance(t, 11); x.known(id) == nil || x.Event().Type != Denied {
			t.Errorf("with a new %s, x gets %v", class, x.Event())
		}
	}
}

func TestWhatWaitsBehindAMarkerCountsAsQueued(t *testing.T) {
	p := newPair(t)
	x, y := p[0], p[0].members.byPeer[0]
	x.self.optional = true // for the lower limit
	y.marked, y.held = new(save), make([]byte, observerQueueLimit, observerQueueLimit+100)
	must(t, p[1].Interact("Ping", 1, nil))
	if p.finish(); !errors.Is(x.Err(), refusal.Limit) {
		t.Errorf("got %v", x.Err())
	}
}

func TestASaveWhoseLabelIsAPathIsNotMade(t *testing.T) {
	p := newPair(t)
	x := p[0]
	x.config.Vault, x.members.byPeer[0].Observer = simVault{}, true // whose loss aborts no save
	x.Data(0, record.End(record.AppendIDs(p[1].control(record.SaveRequest).Fixed(1).Text("../x").Fixed(1).Bool(false), nil)))
	if len(x.saves.list) > 0 {
		t.Errorf("the save %q is due", x.DueSave().Label)
	}
}

func TestAMemberMayDieInARestartThatOvertookItsSave(t *testing.T) {
	p := newPair(t)
	x, y := p[0], p[1]
	y.tell(y.toEveryone(), y.control(record.Marker).Fixed(1)) // for a save whose request has yet to reach x
	y.Restart("noon", 1)
	next := newPipe("y", 101, 100)
	x.Data(0, slices.Concat(y.out, next.out, record.End(next.control(record.Admitted))))
	if x.Down(0, "it died"); x.Step() != Restarting {
		t.Errorf("x does not restart: %v", x.Err())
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
		must(f, call())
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
