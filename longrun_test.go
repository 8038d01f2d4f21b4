package alsp_test

import (
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/alsp/alsp"
)

// trade is one step of a member that makes a crate, deletes the one before, and bids for the other member's.
func trade(s *site, sim *alsp.Simulation) error {
	number, at := uint64(sim.Now()/alsp.Second)+1, sim.Earliest()
	crate, err := sim.Register(number, "Crate", "label")
	err = errors.Join(err, sim.Update(crate, at, alsp.Float("weight", float64(number))), sim.Interact("Order", at))
	if number > 8 {
		err = errors.Join(err, sim.Delete(alsp.ObjectID{Origin: sim.Name(), Number: number - 8}, at))
	}
	_, waitErr := sim.Advance(s.ctx, at, func(e *alsp.Event) {
		if e.Type == alsp.Create {
			err = errors.Join(err, sim.Lock(e.Object, sim.Earliest(), "label", "weight"), sim.Refresh(e.Object, sim.Earliest()))
		}
	})
	return errors.Join(err, waitErr)
}

func tradeUntil(s *site, end alsp.Time, between func(*alsp.Simulation), sims ...*alsp.Simulation) {
	s.t.Helper()
	s.together(func(sim *alsp.Simulation) (err error) {
		for ; err == nil && sim.Now() < end; between(sim) {
			err = trade(s, sim)
		}
		return err
	}, sims...)
}

func TestMemoryDoesNotGrowWithSimulatedTime(t *testing.T) {
	s := newSite(t, "a", "b")
	a, b := s.join("a"), s.join("b")
	s.start(a, b)
	heapAt := func(end alsp.Time) int64 {
		tradeUntil(s, end, func(*alsp.Simulation) {}, a, b)
		var memory runtime.MemStats
		runtime.GC()
		runtime.GC() // pools keep their contents through one collection
		runtime.ReadMemStats(&memory)
		return int64(memory.HeapAlloc)
	}
	const steps, leastLeak = 15000, 32 // two words for each member and step
	if warm, later := heapAt(3000*alsp.Second), heapAt((3000+steps)*alsp.Second); later-warm > steps*leastLeak {
		t.Errorf("the heap has grown from %d to %d bytes", warm, later)
	}
}

func TestNoWallClockSettingAltersADigest(t *testing.T) {
	t.Parallel()
	digests := func(change func(*alsp.Config), dawdle time.Duration) [2]uint64 {
		s := newSite(t, "a", "b")
		a, b := s.join("a", change), s.join("b", change)
		s.start(a, b)
		tradeUntil(s, 30*alsp.Second, func(sim *alsp.Simulation) {
			if sim == b {
				time.Sleep(dawdle) // long enough for the ACM's background goroutine to take over
			}
		}, a, b)
		return [2]uint64{a.Digest(), b.Digest()}
	}
	want := digests(func(*alsp.Config) {}, 0)
	for setting, got := range map[string][2]uint64{
		"a loss time-out": digests(func(c *alsp.Config) { c.LossTimeout = 30 * time.Second }, 0),
		"a pace":          digests(func(c *alsp.Config) { c.Pace = 300 }, 0),
		"a slow member":   digests(func(*alsp.Config) {}, 10*time.Millisecond),
	} {
		if got != want || got[0] == 0 {
			t.Errorf("with %s the digests are %x, and without %x", setting, got, want)
		}
	}
}

func TestAPacedRunThatFellBehindCatchesUp(t *testing.T) {
	t.Parallel()
	s := steer(t, 100, alsp.End)
	s.untilPast(0)
	s.stall.Lock()
	behind := s.until("it lags", func(st alsp.Status) bool { return st.Lag > 0.3 })
	stalled := time.Now()
	s.stall.Unlock()
	// A pace that counted from each step would never get further than the time since the stall allows.
	s.until("it has made up the lag", func(st alsp.Status) bool {
		return (st.Time - behind.Time).Seconds() > 100*(time.Since(stalled).Seconds()+0.2)
	})
}
