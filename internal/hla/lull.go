package hla

import (
	"slices"
	"time"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// When N federates step together, driving all at each request would cost N² a step. So a federate that cannot be
// granted yet is left alone, but for no longer than two ticks.
const lullTick = 4 * time.Millisecond

type lull struct {
	// urgent says that something was sent that does not wait for time.
	urgent bool
	timer  *time.Timer
	armed  bool
}

// outlet is a federate's node as its core sees it.
type outlet struct {
	*stream.Node
	lull *lull
}

func (o outlet) Send(to []wire.Peer, record []byte, stamp wire.Key) {
	o.lull.urgent = o.lull.urgent || stamp == wire.Urgent
	o.Node.Send(to, record, stamp)
}

// barrier returns a time that no constrained federate can pass until a busy one asks for time, if all that has been
// sent can wait for that.
func (x *federation) barrier() (at simtime.Time, ok bool) {
	if x.lull.urgent || x.exposed() {
		return 0, false
	}
	at = simtime.End
	for _, f := range x.federates {
		switch t := &f.time; {
		case !f.joined || t.wait != polling && (t.wait != advancing || t.request.mode != acm.Advancing):
			return 0, false // it may need the others to answer its reports
		case t.regulating && t.wait == polling:
			at = min(at, f.core.Earliest())
		}
	}
	return at, true
}

func (f *federate) heldBy(barrier simtime.Time) bool {
	t := &f.time
	if f.touched || !t.constrained || t.wait == polling {
		return !f.touched && t.constrained
	}
	to := f.clock.native(t.request.to)
	return barrier < to || barrier == to && to != simtime.End && t.request.reach == acm.WholeInstant
}

// leaveAlone makes sure that what is left undone for a federate is done in time.
func (f *federate) leaveAlone() {
	f.lulled = max(f.lulled, 1)
	l := &f.federation.lull
	switch {
	case l.armed:
	case l.timer == nil:
		l.timer = time.AfterFunc(lullTick, f.federation.tick)
	default:
		l.timer.Reset(lullTick)
	}
	l.armed = true
}

// tick attends to the federates that have been left alone since before the last one.
func (x *federation) tick() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.lull.armed = false
	if slices.ContainsFunc(x.federates, func(f *federate) bool { return f.lulled > 1 }) {
		x.settle()
	}
	for _, f := range x.federates {
		if f.lulled == 1 {
			f.lulled++
			f.leaveAlone()
		}
	}
}
