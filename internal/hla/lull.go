package hla

import (
	"time"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// When N federates step together, driving all at each request would cost N² a step, and answering each request ahead
// of its grant would wake every client twice. So a federate that cannot be granted yet is left alone, and the answer
// to its request waits to go with the grant, but neither for longer than about twice this.
const longestLull = time.Millisecond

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

// endLullSoon makes sure that what is left undone now is done in time.
func (x *federation) endLullSoon() {
	l := &x.lull
	switch {
	case l.armed:
	case l.timer == nil:
		l.timer = time.AfterFunc(longestLull, x.endLull)
	default:
		l.timer.Reset(longestLull)
	}
	l.armed = true
}

func (x *federation) endLull() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.lull.armed = false
	x.settle()
	for _, f := range x.federates {
		switch {
		case f.unanswered.Request == nil:
		case !f.overdue: // it may have come a moment ago
			f.overdue = true
			x.endLullSoon()
		default:
			f.answerRequest()
			f.session.Flush()
		}
	}
}

// answerRequest sends the answer to a request for time, if one waits.
func (f *federate) answerRequest() {
	if f.unanswered.Request != nil {
		f.unanswered.Answer(nil, nil)
		f.unanswered, f.overdue = fedpro.Call{}, false
	}
}
