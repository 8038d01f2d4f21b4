package hla

import (
	"slices"
	"time"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// When N federates step together, driving all at each request would cost N² a step, and answering each request ahead
// of its grant would wake every client twice. So a federate that cannot be granted yet is left alone, and the answer
// to its request waits to go with the grant, but neither for longer than two ticks.
const (
	lullTick      = 2 * time.Millisecond
	promptAnswers = 32
)

// lulled is what has been left undone for a federate.
type lulled struct {
	request fedpro.Call // for time, and not yet answered
	ticks   int         // 0 if nothing is left undone, and 2 once a tick has passed
	prompt  int         // how many more requests are answered at once
}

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

// defers reports whether the answer to a request for time may wait for the grant. A federate that had to be answered
// without one may have other things to do, so it is answered at once for a while.
func (f *federate) defers() bool {
	if f.lulled.prompt > 0 {
		f.lulled.prompt--
		return false
	}
	return !f.federation.exposed()
}

// leaveAlone makes sure that what is left undone for a federate is done in time.
func (f *federate) leaveAlone() {
	f.lulled.ticks = max(f.lulled.ticks, 1)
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
	if slices.ContainsFunc(x.federates, func(f *federate) bool { return f.lulled.ticks > 1 }) {
		x.settle()
	}
	for _, f := range x.federates {
		switch l := &f.lulled; {
		case l.ticks == 1:
			l.ticks++
			f.leaveAlone()
		case l.ticks > 1 && l.request.Request != nil:
			l.prompt = promptAnswers
			f.answerRequest()
			f.session.Flush()
		default:
			l.ticks = 0
		}
	}
}

// answerRequest sends the answer to a request for time, if one waits.
func (f *federate) answerRequest() {
	if l := &f.lulled; l.request.Request != nil {
		l.request.Answer(nil, nil)
		l.request, l.ticks = fedpro.Call{}, 0
	}
}
