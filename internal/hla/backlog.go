package hla

import "time"

// A federate that works through its callbacks too slowly makes its senders wait. One that has stopped
// does not, since it may be waiting for them; its session's limits then end it.
const (
	mostUnanswered      = 32 << 10
	mostUnansweredBytes = 16 << 20
	stoppedAfter        = time.Second
)

type backlog struct {
	pushed, flushed int
	bytes           int // in the values of those not yet flushed
	size            int // of a recent callback
	answered        int
	answeredAt      time.Time
}

func (f *federate) flushCallbacks() {
	b := &f.backlog
	if f.closed || b.pushed == b.flushed && !f.holding {
		return
	}
	f.session.Flush()
	if b.pushed > b.flushed {
		b.size, b.bytes, b.flushed = b.bytes/(b.pushed-b.flushed), 0, b.pushed
	}
	unanswered := f.session.Unanswered()
	hold := !f.starved && (unanswered > mostUnanswered || unanswered*b.size > mostUnansweredBytes)
	if answered := b.pushed - unanswered; hold && (answered != b.answered || b.answeredAt.IsZero()) {
		b.answered, b.answeredAt = answered, time.Now()
	}
	if hold = hold && time.Since(b.answeredAt) < stoppedAfter; hold != f.holding {
		f.holding = hold
		f.node.Hold(hold)
		f.node.Wake()
	}
}
