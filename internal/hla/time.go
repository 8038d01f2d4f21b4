package hla

import (
	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro/pb"
)

// wait is what a federate's core is waiting in.
type wait uint8

const (
	polling wait = iota
	regulating
	constraining
	advancing
)

// advance is one of the five ways to ask for time. FlushQueue has the mode Polling.
type advance struct {
	mode  acm.Mode
	reach acm.Reach
	to    logical
}

// timekeeping holds time as the federate gave it, which the core knows only to the nanosecond.
type timekeeping struct {
	now, lookahead logical
	// promised is the earliest stamp that the grants so far allow.
	promised logical

	regulating, constrained        bool
	wantRegulation, wantConstraint bool
	asynchronous                   bool

	wait       wait
	waiting    bool // the core has begun it
	request    advance
	latest     logical // the latest stamp delivered in time order under the request, or untimed
	optimistic logical

	grant       pb.TimeAdvanceGrant
	retractions retractions
}

func (t *timekeeping) advancing() bool { return t.wait == advancing }
func (t *timekeeping) flushing() bool  { return t.wait == advancing && t.request.mode == acm.Polling }

func init() {
	do(running, func(f *federate, r *pb.EnableTimeRegulationRequest) error {
		return f.enableRegulation(r.GetLookahead())
	})
	do(running, func(f *federate, _ *pb.DisableTimeRegulationRequest) error { return f.disableRegulation() })
	do(running, func(f *federate, _ *pb.EnableTimeConstrainedRequest) error { return f.enableConstraint() })
	do(running, func(f *federate, _ *pb.DisableTimeConstrainedRequest) error { return f.disableConstraint() })
	requestTime[*pb.TimeAdvanceRequestRequest](acm.Advancing, acm.WholeInstant)
	requestTime[*pb.TimeAdvanceRequestAvailableRequest](acm.Advancing, acm.Available)
	requestTime[*pb.NextMessageRequestRequest](acm.NextEvent, acm.WholeInstant)
	requestTime[*pb.NextMessageRequestAvailableRequest](acm.NextEvent, acm.Available)
	requestTime[*pb.FlushQueueRequestRequest](acm.Polling, acm.Available)
	do(running, func(f *federate, _ *pb.EnableAsynchronousDeliveryRequest) error { return f.setAsynchronous(true) })
	do(running, func(f *federate, _ *pb.DisableAsynchronousDeliveryRequest) error { return f.setAsynchronous(false) })
	do(running, func(f *federate, r *pb.ModifyLookaheadRequest) error { return f.modifyLookahead(r.GetLookahead()) })
	answer(running, func(f *federate, _ *pb.QueryLogicalTimeRequest) (pb.Message, error) {
		return &pb.QueryLogicalTimeResponse{Result: f.time.now.wire()}, nil
	})
	answer(running, func(f *federate, _ *pb.QueryLookaheadRequest) (pb.Message, error) {
		return &pb.QueryLookaheadResponse{Result: &pb.LogicalTimeInterval{Data: f.actualLookahead().append(nil)}}, f.mustRegulate()
	})
	answer(running, func(f *federate, _ *pb.QueryGALTRequest) (pb.Message, error) {
		f.pump()
		galt, defined := f.core.GALT()
		return &pb.QueryGALTResponse{Result: &pb.TimeQueryReturn{LogicalTimeIsValid: defined, LogicalTime: f.clock.logical(galt).wire()}}, nil
	})
	answer(running, func(f *federate, _ *pb.QueryLITSRequest) (pb.Message, error) {
		f.pump()
		lits, defined := f.core.LITS()
		return &pb.QueryLITSResponse{Result: &pb.TimeQueryReturn{LogicalTimeIsValid: defined, LogicalTime: f.clock.logical(lits).wire()}}, nil
	})
}

func requestTime[R interface {
	pb.Message
	GetTime() *pb.LogicalTime
}](mode acm.Mode, reach acm.Reach) {
	do(running, func(f *federate, r R) error {
		to, err := f.clock.time(r.GetTime())
		if err != nil {
			return err
		}
		return f.requestAdvance(advance{mode, reach, to})
	})
}

var (
	errRegulationPending = throw("RequestForTimeRegulationPending", "wait for timeRegulationEnabled first")
	errConstraintPending = throw("RequestForTimeConstrainedPending", "wait for timeConstrainedEnabled first")
)

func (f *federate) errAdvancing() error {
	return throw("InTimeAdvancingState", "the request for time %s is still open: wait for its grant first", f.clock.text(f.time.request.to))
}

func (f *federate) mustRegulate() error {
	if !f.time.regulating {
		return throw("TimeRegulationIsNotEnabled", "%s does not regulate: call enableTimeRegulation and wait for timeRegulationEnabled", f.name)
	}
	return nil
}

func (f *federate) enableRegulation(interval *pb.LogicalTimeInterval) error {
	t := &f.time
	lookahead, err := f.clock.read(interval.GetData(), "InvalidLookahead")
	switch {
	case t.regulating:
		return throw("TimeRegulationAlreadyEnabled", "%s regulates already: to change the lookahead, call modifyLookahead", f.name)
	case t.wantRegulation:
		return errRegulationPending
	case t.advancing():
		return f.errAdvancing()
	case err == nil:
		t.wantRegulation, t.lookahead = true, lookahead
	}
	return err
}

func (f *federate) disableRegulation() error {
	err := f.mustRegulate()
	if err == nil {
		f.time.regulating, f.time.promised = false, 0
		f.core.Deregulate()
	}
	return err
}

func (f *federate) enableConstraint() error {
	switch t := &f.time; {
	case t.constrained:
		return throw("TimeConstrainedAlreadyEnabled", "%s is constrained already", f.name)
	case t.wantConstraint:
		return errConstraintPending
	case t.advancing():
		return f.errAdvancing()
	}
	f.time.wantConstraint = true
	return nil
}

func (f *federate) disableConstraint() error {
	if !f.time.constrained {
		return throw("TimeConstrainedIsNotEnabled", "%s is not constrained", f.name)
	}
	f.time.constrained = false
	f.core.Constrain(false)
	f.releaseHeld()
	return nil
}

func (f *federate) setAsynchronous(on bool) error {
	switch {
	case on && f.time.asynchronous:
		return throw("AsynchronousDeliveryAlreadyEnabled", "asynchronous delivery is on already")
	case !on && !f.time.asynchronous:
		return throw("AsynchronousDeliveryAlreadyDisabled", "asynchronous delivery is off already")
	}
	f.time.asynchronous = on
	f.releaseHeld()
	return nil
}

func (f *federate) modifyLookahead(interval *pb.LogicalTimeInterval) error {
	lookahead, err := f.clock.read(interval.GetData(), "InvalidLookahead")
	switch {
	case !f.time.regulating:
		return f.mustRegulate()
	case f.time.advancing():
		return f.errAdvancing()
	case err == nil:
		f.time.lookahead = lookahead
		f.promise(acm.Available)
		f.core.SetLookahead(f.clock.lookahead(lookahead))
	}
	return err
}

// actualLookahead is longer than the one last set until time has caught up with what was promised before.
func (f *federate) actualLookahead() logical {
	if t := &f.time; t.promised > f.earliestAfter(t.now, acm.WholeInstant) {
		return f.clock.minus(t.promised, t.now)
	}
	return f.time.lookahead
}

func (f *federate) earliestAfter(now logical, reach acm.Reach) logical {
	if f.time.lookahead == 0 && reach == acm.WholeInstant {
		return min(now, f.clock.final()-1) + 1
	}
	return f.clock.plus(now, f.time.lookahead)
}

func (f *federate) promise(reach acm.Reach) {
	if t := &f.time; t.regulating {
		t.promised = max(t.promised, f.earliestAfter(t.now, reach))
	}
}

// earliest returns the earliest stamp that the federate may send in time order.
func (f *federate) earliest() logical {
	if t := &f.time; t.advancing() {
		return max(t.promised, f.earliestAfter(t.request.to, t.request.reach))
	}
	return f.time.promised
}

func (f *federate) requestAdvance(request advance) error {
	t := &f.time
	switch {
	case t.advancing():
		return f.errAdvancing()
	case t.wantRegulation:
		return errRegulationPending
	case t.wantConstraint:
		return errConstraintPending
	case request.to < t.now:
		return throw("LogicalTimeAlreadyPassed", "%s is before the federate's time %s", f.clock.text(request.to), f.clock.text(t.now))
	}
	t.wait, t.request, t.latest = advancing, request, untimed
	f.releaseHeld()
	f.beginWait() // now, so that the calls behind this one meet the promise that it makes
	return nil
}

// beginWait sets the core going, unless it is.
func (f *federate) beginWait() {
	t := &f.time
	if t.waiting {
		return
	}
	t.waiting = true
	held := f.holdsAdvance() || f.lacksRegulator() // which may shorten the request
	switch to := max(f.clock.native(t.request.to), f.core.Now()); {
	case held:
		t.waiting = false
		f.check(f.core.Poll())
	case t.flushing():
		optimistic, err := f.core.FlushQueue(to)
		t.optimistic = f.upToRequest(f.clock.logical(optimistic), optimistic == to)
		f.check(err)
	case t.advancing():
		f.check(f.core.Request(t.request.mode, t.request.reach, to))
	case t.wantRegulation:
		t.wait = regulating
		f.check(f.core.Regulate(f.clock.lookahead(t.lookahead)))
	case t.wantConstraint: // nothing earlier than our time may come once we are told
		t.wait = constraining
		f.core.Constrain(true)
		if now := f.core.Now(); now > 0 {
			f.check(f.core.Request(acm.Advancing, acm.Available, now))
		} else { // nothing is earlier, and native members may be waiting for us to start
			f.check(f.core.Poll())
		}
	default:
		t.waiting = false
		f.check(f.core.Poll())
	}
}

// lacksRegulator reports whether a request for time must wait until some federate regulates.
func (f *federate) lacksRegulator() bool {
	t := &f.time
	if !f.switches.on(grantsNeedRegulator) || !t.advancing() || t.flushing() || !t.constrained || t.regulating || t.request.to <= t.now {
		return false
	}
	_, defined := f.core.GALT()
	return !defined
}

// endWait makes the callback for a wait that the core has finished.
func (f *federate) endWait() {
	t := &f.time
	if !t.waiting {
		return
	}
	t.waiting, f.touched = false, true
	switch t.wait {
	case regulating:
		if f.core.Now() > f.clock.native(t.now) {
			t.now = f.clock.logical(f.core.Now())
		}
		t.regulating, t.wantRegulation, t.promised = true, false, 0
		f.promise(acm.Available)
		f.push(&pb.TimeRegulationEnabled{Time: t.now.wire()})
	case constraining:
		t.constrained, t.wantConstraint = true, false
		f.push(&pb.TimeConstrainedEnabled{Time: t.now.wire()})
	case advancing:
		if !f.grant() {
			return
		}
	}
	t.wait = polling
}

// upToRequest returns the time asked for if it has been reached, since rounding may have changed it, and else at.
func (f *federate) upToRequest(at logical, reached bool) logical {
	if reached {
		return f.time.request.to
	}
	return min(max(at, f.time.now), f.time.request.to)
}

// grant ends an advance, unless the core stopped for an event that the federate was not to see.
func (f *federate) grant() bool {
	t := &f.time
	reached := f.core.Now() >= f.clock.native(t.request.to)
	switch {
	case t.flushing():
		t.now = f.upToRequest(f.clock.logical(f.core.Now()), reached)
	case t.request.mode == acm.NextEvent && t.latest != untimed:
		t.now = f.upToRequest(t.latest, false)
	case reached:
		t.now = t.request.to
	default:
		return false
	}
	f.promise(t.request.reach)
	if t.flushing() && !f.evolved {
		f.push(&pb.FlushQueueGrant{Time: t.now.wire(), OptimisticTime: t.optimistic.wire()})
		return true
	}
	if t.grant.Time == nil {
		t.grant.Time = new(pb.LogicalTime)
	}
	t.grant.Time.Data = t.now.append(t.grant.Time.Data[:0])
	f.push(&t.grant)
	return true
}
