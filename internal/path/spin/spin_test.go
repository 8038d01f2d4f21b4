package spin

import "testing"

// resting returns a Spinner that has met a run of slow yields.
func resting(t *testing.T) *Spinner {
	if !enabled {
		t.Skip("polling is switched off")
	}
	s := New(false)
	t.Cleanup(s.Close)
	for s.rest < maxRest {
		s.standDown(Now())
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
	if !s.KeepCore(func() bool { looks++; return looks == 2 }) || s.restLeft != maxRest-1 {
		t.Errorf("after %d looks, with %d waits of the rest left", looks, s.restLeft)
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
