package spin

import (
	"testing"
	"time"
)

// resting returns a Spinner that has met a run of slow yields.
func resting(t *testing.T) *Spinner {
	if !enabled {
		t.Skip("polling is switched off")
	}
	s := New(false)
	t.Cleanup(s.Close)
	for s.rest.length < maxRest {
		s.rest.begin(Now())
	}
	return s
}

// attempts counts the waits, of so many, in which s looks more than once for what never comes.
func attempts(s *Spinner, waits int) (n int) {
	for range waits {
		looks := 0
		never := func() bool { looks++; return false }
		if s.KeepCore(never) || s.poll(never) || looks > 1 {
			n++
		}
	}
	return n
}

func TestBesideABusyNeighbourItPollsWithoutYielding(t *testing.T) {
	s, looks := resting(t), 0
	if !s.KeepCore(func() bool { looks++; return looks == 2 }) || s.rest.left != maxRest-1 {
		t.Errorf("after %d looks, with %d waits of the rest left", looks, s.rest.left)
	}
	if s.poll(func() bool { return true }) {
		t.Error("it yielded during a rest")
	}
}

func TestPollingInVainBecomesRare(t *testing.T) {
	const waits = 10 * maxHoldSkips
	if n := attempts(resting(t), waits); n < 10 || n > 20 {
		t.Errorf("it polled in %d of %d waits", n, waits)
	}
}

func TestARepeatedRestLastsAsLongAsTheStalls(t *testing.T) {
	const step, stallEvery, stallsEnd = 50 * time.Microsecond, 100, time.Second
	var r rest
	// sitOut takes a rest from time 0, and returns when it ends.
	sitOut := func() (now time.Duration) {
		r.begin(0)
		for waits := 0; r.left > 0; waits++ {
			if now += step; waits%stallEvery == 0 && now < stallsEnd {
				now += 2 * slowYield
			}
			r.countWait(now)
		}
		return now
	}
	if end := sitOut(); end != minRest*step+2*slowYield {
		t.Errorf("the first rest ended at %v", end)
	}
	if end := sitOut(); end < stallsEnd || end > stallsEnd+2*forgivenAfter {
		t.Errorf("the second rest ended at %v", end)
	}
}
