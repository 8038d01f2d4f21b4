// Package spin polls for a moment before its caller goes to sleep.
//
// Waking a sleeping core costs more than a whole time step, so polling pays while answers come within microseconds.
// It does harm when they do not, or when each yield hands the core to a neighbour for a whole time slice.
// A Spinner notices both. It polls less often in the first case, and stops yielding for a while in the second.
package spin

import (
	"os"
	"runtime"
	"sync/atomic"
	"time"
)

const (
	budget    = 60 * time.Microsecond
	minYields = 8 // among many members one yield takes longer than the budget, but costs us nothing
	maxSkips  = 63

	eagerLooks = 1000 // before the first yield
	// A poll that kept the core and failed may have held up the very process that it waited for.
	maxHoldSkips = 255
)

// enabled is off for those who would rather have the CPU time than the speed.
var enabled = os.Getenv("ALSP_POLLING") != "off"

var epoch = time.Now()

// Now reads the monotonic clock.
func Now() time.Duration { return time.Since(epoch) }

// spinners counts the open Spinners. If there are several, what one awaits may be a goroutine of this process.
var spinners atomic.Int32

// Shared reports whether this process has more waiters than cores. One that blocked in a system call would
// keep a core from the others until Go's monitor noticed.
func Shared() bool { return spinners.Load() > cores }

var cores = int32(runtime.GOMAXPROCS(0))

// Crowded reports whether this process has so many waiters that they should not poll.
func Crowded() bool { return spinners.Load() > 64 }

// napTime is the length of a first, cheap sleep after the polling.
const napTime = 3 * time.Millisecond

// After a sleep of longSleep, it takes more than the odd ping to bring the polling back.
const (
	longSleep    = 40 * time.Millisecond
	wakesToRouse = 8
)

// Spinner serves one waiting goroutine at a time.
type Spinner struct {
	inProcess         bool
	drowsy            int // the wake-ups to come before it polls again
	yielding, holding backoff
	rest              rest
}

// New returns a Spinner, which must be closed. inProcess says that it only ever waits for other goroutines.
func New(inProcess bool) *Spinner {
	spinners.Add(1)
	return &Spinner{inProcess: inProcess}
}

// Close ends the use of the Spinner.
func (s *Spinner) Close() { spinners.Add(-1) }

// Wait polls ready, then takes a short nap, then sleeps for the rest of limit. sleep reports whether something came.
// After a wait in which nothing came, it goes straight to sleep.
func (s *Spinner) Wait(limit time.Duration, ready func() bool, sleep func(limit time.Duration, nap bool) bool) {
	switch {
	case s.drowsy > 0 && limit > napTime || Crowded() && !s.inProcess:
		s.slumber(limit, sleep)
	case enabled && s.poll(ready) || sleep(min(limit, napTime), true) || limit <= napTime:
		s.drowsy = 0
	default:
		s.slumber(limit-napTime, sleep)
	}
}

func (s *Spinner) slumber(limit time.Duration, sleep func(limit time.Duration, nap bool) bool) {
	began := Now()
	switch came := sleep(limit, false); {
	case Now()-began > longSleep:
		s.drowsy = wakesToRouse
	case came:
		s.drowsy = max(s.drowsy-1, 0)
	default:
		s.drowsy = max(s.drowsy, 1)
	}
}

// poll reports false if the caller should sleep instead.
func (s *Spinner) poll(ready func() bool) bool {
	if s.rest.left > 0 {
		s.rest.countWait(Now())
		return false
	}
	return s.yielding.due() && s.yieldUntil(ready)
}

func (s *Spinner) yieldUntil(ready func() bool) bool {
	start := Now()
	s.rest.countSpin(start)
	for yields, last := 1, start; ; yields++ {
		s.yield()
		now := Now()
		if now-last > slowYield {
			s.rest.begin(start)
			return ready()
		}
		if ready() {
			s.yielding.hit()
			return true
		}
		if yields >= minYields && now-start > s.budget() {
			s.yielding.miss(maxSkips)
			return false
		}
		last = now
	}
}

// budget is longer within a process. There a goroutine that is woken starts on its waker's core, so two
// that have once slept take turns on one core until a poll outlasts the other's whole turn.
func (s *Spinner) budget() time.Duration {
	if s.inProcess {
		return 4 * budget
	}
	return budget
}

func (s *Spinner) yield() {
	if s.inProcess || spinners.Load() > 1 {
		runtime.Gosched()
	}
	if !s.inProcess {
		YieldCore()
	}
}

// KeepCore polls without yielding, and reports whether ready came true. It may come before Wait when all
// that the caller waits for can be running on other cores.
func (s *Spinner) KeepCore(ready func() bool) bool {
	switch {
	case ready():
		return true
	case !enabled || s.drowsy > 0:
	case s.rest.left > 0:
		return s.holding.due() && s.hold(ready)
	case s.yielding == backoff{}:
		for range eagerLooks {
			if ready() {
				return true
			}
		}
	}
	return false
}

// hold stands in for the yields of a rest, since a sleep would hand the core to the neighbour too.
func (s *Spinner) hold(ready func() bool) bool {
	for end := Now() + budget; !ready(); {
		if Now() > end {
			s.holding.miss(maxHoldSkips)
			return false
		}
	}
	s.holding.hit()
	s.rest.countWait(Now())
	return true
}
