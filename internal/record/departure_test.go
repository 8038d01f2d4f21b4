package record

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alsp/alsp"
)

// script says what a member does at each second. It steps on to the twelfth, unless it dies or resigns.
type script map[int]func(*alsp.Simulation) error

func (s script) run(h alsp.Handler) program {
	return func(ctx context.Context, sim *alsp.Simulation) (err error) {
		for err == nil && sim.Now() < 12*alsp.Second {
			if act := s[int(sim.Now()/alsp.Second)]; act != nil {
				err = act(sim)
			}
			if err == nil {
				_, err = sim.Advance(ctx, sim.Now()+alsp.Second, h)
			}
		}
		return err
	}
}

var plane = alsp.ObjectID{Origin: "air", Number: 1}

func creates(sim *alsp.Simulation) error {
	id, err := sim.Register(1, "Unit")
	return errors.Join(err, sim.Update(id, sim.Earliest(), alsp.Float("fuel", 1)))
}

func unlocks(sim *alsp.Simulation) error { return sim.Unlock(plane, sim.Earliest(), "id") }
func locks(sim *alsp.Simulation) error   { return sim.Lock(plane, sim.Earliest(), "id") }
func dies(*alsp.Simulation) error        { return errDies }

func resigns(options ...alsp.ResignOption) func(*alsp.Simulation) error {
	return func(sim *alsp.Simulation) error {
		return errors.Join(sim.Resign(context.Background(), options...), errDies)
	}
}

// fates keeps the lines of creates and deletes.
func fates(dst []byte, e *alsp.Event) []byte {
	if e.Type != alsp.Create && e.Type != alsp.Delete {
		return dst
	}
	return Text(dst, e)
}

// noting runs a script, outlasts the other members, and notes the fates that it is handed.
func (s script) noting(seen *[]byte) program {
	return func(ctx context.Context, sim *alsp.Simulation) error {
		note := func(e *alsp.Event) { *seen = fates(*seen, e) }
		err := s.run(note)(ctx, sim)
		if err == nil {
			_, err = sim.Advance(ctx, alsp.Minute, note)
		}
		return err
	}
}

// departure is a run of air, land, and a member that watches.
type departure struct {
	air, land script
	onLoss    alsp.LossPolicy
	// again is the script of a second air, which joins at the eighth second.
	again script
	// recordFrom is the second at which the recorder attaches.
	recordFrom int
	// deletes names the sender and the reason of each.
	deletes string
}

func (d departure) record(t *testing.T) (path, handed string) {
	where := somewhere("air", "land", "watch")
	where.OnLoss = d.onLoss
	var members sync.WaitGroup
	var end func() string
	var seen []byte
	watch, airGone := script{}, make(chan struct{})
	if d.recordFrom == 0 {
		end = attach(t, where)
	} else {
		watch[d.recordFrom] = func(*alsp.Simulation) error {
			end = attach(t, where)
			return nil
		}
	}
	if d.again != nil {
		watch[8] = func(*alsp.Simulation) error {
			<-airGone
			late, back := where, make(chan struct{})
			late.Expect = nil
			members.Go(func() {
				member(t, late, "air", func(ctx context.Context, sim *alsp.Simulation) error {
					err := d.again[0](sim)
					sim.Flush()
					close(back)
					return errors.Join(err, d.again.run(nil)(ctx, sim))
				})
			})
			<-back
			return nil
		}
	}
	members.Go(func() { member(t, where, "air", d.air.run(nil)); close(airGone) })
	members.Go(func() { member(t, where, "land", d.land.run(nil)) })
	member(t, where, "watch", watch.noting(&seen))
	members.Wait()
	return end(), string(seen)
}

func deletesIn(lines string) string {
	var deletes []string
	for line := range strings.Lines(lines) {
		if words := strings.Fields(line); words[0] == "delete" {
			deletes = append(deletes, words[3]+" "+words[len(words)-1])
		}
	}
	return strings.Join(deletes, ", ")
}

var departures = map[string]departure{
	"the registrant is lost after a handover": {
		air: script{0: creates, 1: unlocks, 8: dies}, land: script{2: locks}, deletes: "land resigned"},
	"the new owner is lost": {
		air: script{0: creates, 1: unlocks}, land: script{2: locks, 8: dies}, deletes: "land lost"},
	"the new owner is lost, and keeps": {
		air: script{0: creates, 1: unlocks}, land: script{2: locks, 8: dies}, onLoss: alsp.KeepObjects},
	"the new owner resigns and keeps, and the registrant is lost": {
		air: script{0: creates, 1: unlocks, 8: dies}, land: script{2: locks, 6: resigns(alsp.Keep())}},
	"the registrant resigns after a handover": {
		air: script{0: creates, 1: unlocks, 8: resigns()}, land: script{2: locks}, deletes: "land resigned"},
	"the lock was denied": {
		air: script{0: creates, 8: dies}, land: script{2: locks, 6: dies}, deletes: "air lost"},
	"nobody took the lock": {
		air: script{0: creates, 1: unlocks, 8: dies}, deletes: "air lost"},
	"the object has come back": {
		air: script{0: creates, 1: unlocks, 7: locks, 11: dies}, land: script{2: locks, 5: unlocks, 10: dies}, deletes: "air lost"},
	"a kept object is taken by one that is lost": {
		air: script{0: creates, 2: resigns(alsp.Keep())}, land: script{4: locks, 9: dies}, deletes: "land lost"},
	"the successor of one that kept is lost": {
		air: script{0: creates, 2: resigns(alsp.Keep())}, again: script{0: func(*alsp.Simulation) error { return nil }, 11: dies}},
	"the successor of a lost one uses its number at once": {
		air: script{0: creates, 8: dies}, again: script{0: creates, 11: dies}, deletes: "air lost, air lost"},
	"the successor of a resigned one uses its number at once": {
		air: script{0: creates, 8: resigns()}, again: script{0: creates, 11: dies}, deletes: "air resigned, air lost"},
	"the handover came before the recorder": {
		air: script{0: creates, 1: unlocks, 9: dies}, land: script{2: locks, 11: dies}, recordFrom: 6, deletes: "land lost"},
}

func TestADepartureDeletesWhatASubscriberSeesDeleted(t *testing.T) {
	for name, d := range departures {
		t.Run(name, func(t *testing.T) {
			path, handed := d.record(t)
			recorded := dump(t, path, fates)
			if deletesIn(handed) != d.deletes || deletesIn(recorded) != d.deletes || d.recordFrom == 0 && recorded != handed {
				t.Errorf("recorded:\n%shanded:\n%swant the deletes %q", recorded, handed, d.deletes)
			}
		})
	}
}

func TestAReplayedDepartureDeletesTheSame(t *testing.T) {
	for name, d := range departures {
		if d.again != nil || d.recordFrom > 0 { // those are not played exactly
			continue
		}
		t.Run(name, func(t *testing.T) {
			path, _ := d.record(t)
			var seen []byte
			_, outcomes := replayExcept(t, path, alsp.Second, "watch", script{}.noting(&seen))
			if deletesIn(string(seen)) != d.deletes || slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Refused > 0 }) {
				t.Errorf("handed:\n%swant the deletes %q; %+v", seen, d.deletes, outcomes)
			}
		})
	}
}

func TestALostObserverTakesItsObjectsAlong(t *testing.T) {
	where := somewhere()
	end := attach(t, where)
	member(t, where, "land", func(ctx context.Context, sim *alsp.Simulation) (err error) {
		observer := where
		observer.Observer, observer.Lookahead = true, 0
		member(t, observer, "air", func(_ context.Context, air *alsp.Simulation) error {
			id, err := air.Register(1, "Unit")
			err = errors.Join(err, air.Update(id, alsp.Untimed))
			air.Flush()
			return errors.Join(err, errDies)
		})
		for deleted := false; err == nil && !deleted; {
			err = sim.Poll(ctx, time.Second, func(e *alsp.Event) { deleted = deleted || e.Type == alsp.Delete })
		}
		return err
	})
	if got := dump(t, end(), Text); deletesIn(got) != "air lost" || strings.Contains(got, "member air") {
		t.Errorf("recorded:\n%s", got)
	}
}

func TestARecorderThatLagsHasAllThatALostMemberSent(t *testing.T) {
	where := somewhere("air", "land")
	path := filepath.Join(t.TempDir(), "run.alsprec")
	w, err := Create(path)
	check(t, err)
	recorder, err := w.Attach(t.Context(), where)
	check(t, err)
	var members sync.WaitGroup
	var started atomic.Int32
	lagging := make(chan struct{})
	play := func(name string, s script) { // the recorder reads them in the order in which they attach
		peers := recorder.node.Peers()
		members.Go(func() {
			member(t, where, name, func(ctx context.Context, sim *alsp.Simulation) error {
				started.Add(1)
				<-lagging
				return s.run(nil)(ctx, sim)
			})
		})
		check(t, recorder.drive(t.Context(), func() bool { return recorder.node.Peers() > peers }))
	}
	play("land", script{11: dies})
	play("air", script{0: creates, 8: dies})
	check(t, recorder.drive(t.Context(), func() bool { return started.Load() == 2 }))
	close(lagging)
	members.Wait()
	check(t, errors.Join(recorder.Run(t.Context(), true), w.Close()))
	if got := dump(t, path, fates); !strings.HasPrefix(got, "create air:1") || deletesIn(got) != "air lost" {
		t.Errorf("recorded:\n%s", got)
	}
}

// The wait has promised a later time than the last grant, and the loss falls there.
func TestAMemberThatIsLostInAWaitHasSentWhatLiesBeforeItsEnd(t *testing.T) {
	var handed []byte
	gone := make(chan struct{})
	path, _ := recordRun(t, alsp.Second, func(ctx context.Context, sim *alsp.Simulation) error {
		if sim.Name() == "watch" {
			<-gone
			_, err := sim.Advance(ctx, alsp.Minute, func(e *alsp.Event) { handed = Text(handed, e) })
			return err
		}
		defer close(gone)
		err := errors.Join(creates(sim), sim.Update(plane, 5*alsp.Second, alsp.Float("fuel", 2)))
		brief, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		_, _ = sim.Advance(brief, 10*alsp.Second, nil) // watch holds it
		return errors.Join(err, errDies, sim.Close())
	}, "air", "watch")
	if got := dump(t, path, Text); got != string(handed)+"member watch resigned at 61\n" {
		t.Errorf("recorded:\n%shanded:\n%s", got, handed)
	}
}
