package spin

import "time"

// A yield to a neighbour that keeps the core costs as much as hundreds of sleeps. Slow yields come now and then
// among friends too, so it takes a run of them to make a rest long.
const (
	slowYield     = 1400 * time.Microsecond // Linux's time slice on two cores
	forgivenAt    = 256                     // spins without a slow yield
	forgivenAfter = 20 * time.Millisecond   // and several slices, since short steps fit many spins into one
	minRest       = 8
	restGrowth    = 8
	maxRest       = 1 << 15
)

// rest is the waits after a slow yield in which a Spinner does not yield.
type rest struct {
	length, left      int
	lastWait, stalled time.Duration

	spins   int           // since the last rest
	resumed time.Duration // when that ended
}

func (r *rest) countSpin(now time.Duration) {
	if r.spins++; r.spins == 1 {
		r.resumed = now
	}
}

func (r *rest) begin(now time.Duration) {
	if r.spins > forgivenAt && now-r.resumed > forgivenAfter || Shared() { // there it is the sleepers that make yields slow
		r.length = 0
	}
	r.length = min(max(restGrowth*r.length, minRest), maxRest)
	r.left, r.spins = r.length, 0
}

// countWait keeps a repeated rest from ending while waits still stall. That shows at no cost that the neighbour is
// still there, where a yield would cost another slice.
func (r *rest) countWait(now time.Duration) {
	if now-r.lastWait > slowYield {
		r.stalled = now
	}
	if r.lastWait = now; r.left > 1 || r.length == minRest || now-r.stalled > forgivenAfter {
		r.left--
	}
}
