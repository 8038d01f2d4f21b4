// Package spin polls for a moment before its caller goes to sleep.
//
// Waking a sleeping core costs more than a whole time step, so polling pays while answers come within microseconds.
// It does harm when they do not, or when each yield hands the core to a neighbour for a whole time slice.
// A Spinner notices both and stands down for a while.
package spin

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	budget    = 60 * time.Microsecond
	minYields = 8 // among many members one yield takes longer than the budget, but costs us nothing
	maxSkips  = 63

	slowYield  = time.Millisecond
	minRest    = time.Millisecond
	maxRest    = time.Second
	forgivenAt = 64 // spins without a slow yield
)

var epoch = time.Now()

// Now reads the monotonic clock.
func Now() time.Duration { return time.Since(epoch) }

// spinners counts the open Spinners. If there are several, what one awaits may be a goroutine of this process.
var spinners atomic.Int32

// Spinner serves one waiting goroutine at a time.
type Spinner struct {
	inProcess      bool
	skips, backoff int
	restUntil      time.Duration
	rest           time.Duration
	sinceSlow      int
}

// New returns a Spinner, which must be closed. inProcess says that it only ever waits for other goroutines.
func New(inProcess bool) *Spinner {
	spinners.Add(1)
	return &Spinner{inProcess: inProcess}
}

// Close ends the use of the Spinner.
func (s *Spinner) Close() { spinners.Add(-1) }

// Until yields until ready is true, and reports false if the caller should sleep instead.
func (s *Spinner) Until(ready func() bool) bool {
	if s.skips > 0 {
		s.skips--
		return false
	}
	start := Now()
	if start < s.restUntil {
		return false
	}
	s.sinceSlow++
	for yields, last := 1, start; ; yields++ {
		s.yield()
		now := Now()
		if now-last > slowYield {
			s.standDown(now)
			return ready()
		}
		if ready() {
			s.backoff /= 2
			return true
		}
		if yields >= minYields && now-start > budget {
			s.skips, s.backoff = s.backoff, min(2*s.backoff+1, maxSkips)
			return false
		}
		last = now
	}
}

func (s *Spinner) yield() {
	if s.inProcess || spinners.Load() > 1 {
		runtime.Gosched()
	}
	if !s.inProcess {
		yieldCore()
	}
}

func (s *Spinner) standDown(now time.Duration) {
	if s.sinceSlow > forgivenAt {
		s.rest = 0
	}
	s.rest = min(max(4*s.rest, minRest), maxRest)
	s.restUntil, s.sinceSlow = now+s.rest, 0
}

// Pays reports whether spinning has lately been worth while.
func (s *Spinner) Pays() bool { return s.backoff == 0 }
