package acm

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/alsp/alsp/internal/simtime"
)

var (
	seeds = flag.Uint64("seeds", 300, "how many seeds each simulation tries")
	after = flag.Uint64("after", 0, "skip this many seeds first, to run a long search in pieces")
	seed  = flag.Uint64("seed", 0, "run this one seed, and print what every member says and hears")
)

// telling are seeds beyond the usual ones that have found a fault.
var telling = []uint64{
	7821,         // an object revived after a rejoin
	11263, 17741, // two owners after a request from a newcomer
	16672,               // a loss that waited for a member that had resigned during a save
	20436, 22989, 24291, // a joiner that started before the last grant of a member that was resigning
	25300, // a restored member that took an unchanged subscription for a new one
}

// simulate runs a scenario for each seed. A seed and a commit reproduce a failure.
func simulate(t *testing.T, scenario func(*plan)) {
	chosen, failures := slices.Clone(telling), 0
	for s := range *seeds {
		chosen = append(chosen, *after+s+1)
	}
	if *seed != 0 {
		chosen = []uint64{*seed}
	}
	for _, s := range chosen {
		if failures == 5 {
			return
		}
		func() {
			defer func() {
				if r := recover(); r != nil {
					failures++
					t.Errorf("-run %s -seed %d: %v", t.Name(), s, r)
					if _, expected := r.(failure); !expected {
						panic(r)
					}
				}
			}()
			scenario(newPlan(s))
		}()
	}
}

// plan is a confederation drawn from a seed. It can be run many times, each under other delays.
type plan struct {
	*rand.Rand
	founders []role
	runs     uint64
}

type role struct {
	config Config
	seed   uint64
	script script
}

func newPlan(seed uint64) *plan {
	p := &plan{Rand: rand.New(rand.NewPCG(seed, 0))}
	var names []string
	for i := range 2 + p.IntN(4) {
		names = append(names, string(rune('b'+2*i)))
	}
	for _, name := range names {
		r := p.role(name)
		r.config.Expect = names
		p.founders = append(p.founders, r)
	}
	return p
}

func (p *plan) role(name string) role {
	lookahead := []simtime.Time{0, 0, 1, 1, 2, 7}[p.IntN(6)]
	return role{Config{Name: name, Lookahead: lookahead, Model: simModels[p.IntN(2)]}, p.Uint64(), script{steps: 3 + p.IntN(20), quits: p.IntN(4) == 0}}
}

func (p *plan) each(change func(*role)) {
	for i := range p.founders {
		change(&p.founders[i])
	}
}

func (p *plan) world() (*world, *audit) {
	p.runs++
	w := newWorld(p.Uint64())
	if *seed != 0 {
		fmt.Println("run", p.runs)
		w.trace = func(format string, args ...any) { fmt.Printf("%6d "+format+"\n", append([]any{w.tick}, args...)...) }
	}
	return w, newAudit()
}

// found launches the founders, in any order and with any gaps.
func (p *plan) found(w *world, au *audit, from *SaveInfo) {
	for _, i := range p.Perm(len(p.founders)) {
		if r := p.founders[i]; from == nil || slices.Contains(from.Members, r.config.Name) {
			w.launch(r.config, r.seed, r.script, au, from)
			for range p.IntN(2) * p.IntN(30) {
				w.step()
			}
		}
	}
}

func (p *plan) moment() int { return 20*len(p.founders) + p.IntN(40*len(p.founders)*len(p.founders)) }

// join launches a member that comes late, unless the run is over.
func (r role) join(w *world, au *audit) func() {
	return func() {
		if slices.ContainsFunc(w.running(), func(a *actor) bool { return a.stage > settling }) {
			au.disturbed = true
		}
		if len(w.running()) > 0 {
			w.launch(r.config, r.seed, r.script, au, nil)
		}
	}
}

func TestEveryDeliveryIsThatOfAPlainScheduler(t *testing.T) {
	simulate(t, func(p *plan) {
		w, au := p.world()
		mishaps := map[int]func(){}
		for i := range p.IntN(3) {
			late := p.role(string(rune('a' + 2*i)))
			late.script.noObjects = true
			mishaps[p.moment()] = late.join(w, au)
		}
		p.found(w, au, nil)
		w.run(mishaps)
		var histories []*history
		for _, a := range w.actors() {
			histories = append(histories, a.log)
		}
		checkAgainstPlainScheduler(histories)
	})
}

func sameAs(want, got *world, how string) {
	for _, a := range got.actors() {
		b := want.actors()[slices.IndexFunc(want.actors(), func(b *actor) bool { return b.name == a.name })]
		for i, line := range a.transcript {
			if i >= len(b.transcript) || line != b.transcript[i] {
				failf("%s, %s has %q where it had %q", how, a.name, line, b.transcript[min(i, len(b.transcript)-1)])
			}
		}
		if len(a.transcript) != len(b.transcript) || a.core.Digest() != b.core.Digest() {
			failf("%s, %s ends with another digest", how, a.name)
		}
	}
}

func TestSubscriptionsFiltersAndLockRacesRepeatExactly(t *testing.T) {
	checked := 0
	simulate(t, func(p *plan) {
		p.each(func(r *role) { r.script.changes = true })
		first, au := p.world()
		p.found(first, au, nil)
		first.run(nil)
		checked += au.checked
		second, au := p.world()
		p.found(second, au, nil)
		second.run(nil)
		sameAs(first, second, "under other delays")
	})
	if checked == 0 && *seed == 0 {
		t.Error("no ghost was compared with its owner")
	}
}

func (p *plan) saveAtRandom(w *world, mishaps map[int]func()) {
	for i := range 3 {
		mishaps[p.moment()] = func() {
			if running := w.running(); len(running) > 0 {
				a := running[w.rng.IntN(len(running))]
				w.trace("%s > save: %v", a.name, a.core.Save(fmt.Sprint("s", i), a.core.Earliest()+simtime.Time(w.rng.IntN(5))))
				a.blocked = false
			}
		}
	}
}

func TestARestoredRunEndsAsAnUndisturbedOne(t *testing.T) {
	restored := 0
	simulate(t, func(p *plan) {
		p.each(func(r *role) { r.script.changes = true })
		undisturbed, au := p.world()
		p.found(undisturbed, au, nil)
		undisturbed.run(nil)

		every := simtime.Time(p.IntN(2) * (5 + p.IntN(60)))
		p.each(func(r *role) { r.config.Vault, r.config.SaveEvery = simVault{}, every })
		saving, au := p.world()
		mishaps := map[int]func(){}
		p.saveAtRandom(saving, mishaps)
		mishaps[2*p.moment()] = func() { restoreInPlace(saving, au) }
		p.found(saving, au, nil)
		saving.run(mishaps)
		sameAs(undisturbed, saving, "with saves")

		if saves := saving.disk.committed; len(saves) > 0 {
			restored++
			again, au := p.world()
			again.disk = saving.disk
			from := saves[p.IntN(len(saves))]
			again.trace("restoring %+v", from)
			p.found(again, au, &from)
			again.run(nil)
			sameAs(undisturbed, again, "after a restore")
		}
	})
	if restored < int(*seeds)/2 && *seed == 0 {
		t.Errorf("only %d runs had a save to restore", restored)
	}
}

func restoreInPlace(w *world, au *audit) {
	var names []string
	for _, a := range w.actors() {
		if !a.node.gone && (a.quits || a.stage > settling || a.core.ready() != nil) {
			return
		} else if !a.node.gone {
			names = append(names, a.name)
		}
	}
	slices.Sort(names)
	if saves := w.disk.committed; len(saves) > 0 && slices.Equal(saves[len(saves)-1].Members, names) {
		w.disk.committed = saves[len(saves)-1:]
		a := w.running()[w.rng.IntN(len(names))]
		w.trace("%s > restore %+v", a.name, w.disk.committed[0])
		a.core.Restart(w.disk.committed[0].Label, 1)
		a.blocked, au.restarted = false, true
	}
}

func TestInvariantsHoldThroughJoinsDispatchesAndCrashes(t *testing.T) {
	simulate(t, func(p *plan) {
		wild := func(r *role) {
			r.script.changes, r.script.untimed, r.config.KeepOnLoss, r.config.Vault = true, true, p.IntN(2) == 0, simVault{}
		}
		p.each(wild)
		w, au := p.world()
		mishaps := map[int]func(){}
		p.saveAtRandom(w, mishaps)
		for i := range p.IntN(4) {
			late := p.role(string(rune('a' + p.IntN(6)))) // the name may be taken, or have been
			wild(&late)
			late.config.Observer, late.script.firstNumber = p.IntN(4) == 0, uint64(100*(i+1))
			mishaps[p.moment()] = late.join(w, au)
		}
		crashAt := p.moment()
		for range p.IntN(2) * p.IntN(4) {
			crashAt += p.IntN(40)
			mishaps[crashAt] = func() { crash(w, au) }
		}
		p.found(w, au, nil)
		w.run(mishaps)
	})
}

func crash(w *world, au *audit) {
	alive := slices.DeleteFunc(w.actors(), func(a *actor) bool { return a.node.gone })
	starting := func(a *actor) bool { return a.log.founder && a.stage < acting } // they would wait for it, rightly
	if len(alive) > 0 && !slices.ContainsFunc(alive, starting) {
		victim := alive[w.rng.IntN(len(alive))]
		w.trace("%s crashes", victim.name)
		victim.node.close(true)
		au.crashed, au.dead = true, append(au.dead, victim)
		au.disturbed = au.disturbed || slices.ContainsFunc(alive, func(a *actor) bool { return a.stage > settling })
	}
}
