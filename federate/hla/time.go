package hla

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
)

// The standard's two kinds of time. We read the first as nanoseconds and the second as seconds.
const (
	integerTime = "HLAinteger64Time"
	floatTime   = "HLAfloat64Time"
)

type timeline struct {
	float   bool
	encoded pb.LogicalTime

	now       alsp.Time // the last grant
	requested alsp.Time
	advancing bool // a grant is due, even if its wait was cancelled
	byEvent   bool
	stepping  bool // Advance or Next is under way
	step      pb.TimeAdvanceRequestRequest
	next      pb.NextMessageRequestRequest

	agenda []task // by time
}

// task is work of the link's own, for which it stops the advance of time.
// Its exported fields are saved.
type task struct {
	At      alsp.Time
	Job     job
	Slots   []int
	Outcome alsp.EventType
	object  *object
	before  *interest.Table
}

type job uint8

const (
	reconsidering job = iota
	releasing
	acquiring
	showing
)

func (l *link) run(t task) error {
	switch t.Job {
	case releasing:
		return l.release(t.object, t.Slots)
	case acquiring:
		return l.acquire(t.object, t.Slots, t.At)
	case showing:
		l.show(t.Outcome, t.object, t.Slots, l.now)
	case reconsidering:
		l.reconsider(t.before)
	}
	return nil
}

func (t *timeline) useTime(name string) error {
	if t.float = name == floatTime || name == ""; !t.float && name != integerTime {
		return fmt.Errorf("its time is %q, and the link knows only %s and %s", name, integerTime, floatTime)
	}
	return nil
}

// encode returns a time that is valid until the next call.
func (t *timeline) encode(at alsp.Time) *pb.LogicalTime {
	bits := uint64(at)
	if t.float && at == alsp.End {
		bits = math.Float64bits(math.MaxFloat64)
	} else if t.float {
		bits = math.Float64bits(at.Seconds())
	}
	t.encoded.Data = binary.BigEndian.AppendUint64(t.encoded.Data[:0], bits)
	return &t.encoded
}

func (t *timeline) decode(at *pb.LogicalTime) alsp.Time {
	var data [8]byte
	copy(data[:], at.GetData())
	bits := binary.BigEndian.Uint64(data[:])
	if t.float {
		return simtime.FromSeconds(math.Float64frombits(bits))
	}
	return alsp.Time(bits)
}

// lookahead promises a little less in floats, where the RTI would find 0.1 + 0.2 to be later than a stamp of 0.3.
func (l *link) lookahead() *pb.LogicalTimeInterval {
	bits := uint64(l.config.Lookahead)
	if l.float {
		bits = math.Float64bits(l.config.Lookahead.Seconds() * (1 - 1e-6))
	}
	return &pb.LogicalTimeInterval{Data: binary.BigEndian.AppendUint64(nil, bits)}
}

func (l *link) earliest() alsp.Time {
	if l.advancing {
		return l.requested.Plus(l.config.Lookahead)
	}
	return l.now.Plus(l.config.Lookahead)
}

func (l *link) grant(at *pb.LogicalTime) {
	granted := l.decode(at)
	if l.started && granted == l.decode(l.encode(l.requested)) {
		granted = l.requested // a float may be too coarse to give it back
	}
	l.now, l.advancing = granted, false
	l.applyTies()
}

func (t *timeline) plan(next task) {
	i := sort.Search(len(t.agenda), func(i int) bool { return t.agenda[i].At > next.At })
	t.agenda = slices.Insert(t.agenda, i, next)
}

// runDue does the tasks whose time has come, and waits for the acquisitions among them.
func (l *link) runDue() error {
	for {
		var err error
		switch {
		case len(l.agenda) > 0 && l.agenda[0].At <= l.now:
			due := l.agenda[0]
			l.agenda = l.agenda[1:]
			err = l.run(due)
		case len(l.acquiring) > 0:
			err = l.handleNext()
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// Advance is a Time Advance Request.
func (l *link) Advance(ctx context.Context, t alsp.Time, h alsp.Handler) (alsp.Time, error) {
	err := l.during(ctx, h, wait{in: "advance"}, func() error { return l.advance(t, false) })
	return l.now, err
}

// Next is a Next Message Request, repeated while its messages do not pass the filters.
func (l *link) Next(ctx context.Context, t alsp.Time, h alsp.Handler) (alsp.Time, error) {
	err := l.during(ctx, h, wait{in: "next"}, func() error { return l.advance(t, true) })
	return l.now, err
}

func (l *link) advance(t alsp.Time, byEvent bool) error {
	switch {
	case !l.started:
		return refusal.New(refusal.State, "%s has not started", l.config.Name)
	case t < l.now || l.advancing && t < l.requested:
		return refusal.New(refusal.TooEarly, "%s cannot go back to %v", l.config.Name, t)
	}
	l.delivered, l.stepping = l.delivered && l.advancing, true
	defer func() { l.stepping = false }()
	for asked := l.advancing; ; asked = true {
		if err := l.await(func() bool { return !l.advancing }); err != nil {
			return err
		}
		if err := l.runDue(); err != nil || l.now == t && (asked || t == alsp.End) || byEvent && l.delivered {
			return err
		}
		target := t
		if len(l.agenda) > 0 {
			target = min(t, l.agenda[0].At)
		}
		if err := l.request(target, byEvent); err != nil {
			return err
		}
	}
}

// request uses the "available" services under lookahead 0, since only they let us send at the time granted.
func (l *link) request(t alsp.Time, byEvent bool) error {
	if err := l.registerPending(); err != nil {
		return err
	}
	l.requested, l.advancing, l.byEvent = t, true, byEvent
	switch available := l.config.Lookahead == 0 && !l.config.Observer; {
	case byEvent && available:
		return l.send(&pb.NextMessageRequestAvailableRequest{Time: l.encode(t)})
	case byEvent:
		l.next.Time = l.encode(t)
		return l.send(&l.next)
	case available:
		return l.send(&pb.TimeAdvanceRequestAvailableRequest{Time: l.encode(t)})
	}
	l.step.Time = l.encode(t)
	return l.send(&l.step)
}

// Poll serves a program that uses the link by itself and does not advance. It waits until the RTI has sent
// something, and hands over the dispatches that have arrived.
func (l *link) Poll(ctx context.Context, h alsp.Handler) error {
	return l.during(ctx, h, wait{in: polling}, func() error {
		if err := l.runDue(); err != nil {
			return err
		}
		if err := l.handleNext(); err != nil {
			return err
		}
		return l.await(func() bool { return len(l.stash) == 0 && !l.client.Buffered() })
	})
}
