package alsp

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/refusal"
)

// standing sums up the members' answers.
type standing struct {
	members, silent []acm.Respondent
	order           acm.Order
	reached         Time // the latest time that anyone has delivered or been granted
	position        Time // that, or as far as the pace or the pause has let time run on
	next            Time // the earliest that a paused regulating member waits for, or Untimed
	settled         bool // every regulating member is paused
}

func sumUp(answered []acm.Respondent) standing {
	s := standing{members: answered, next: Untimed, settled: true}
	for _, r := range answered {
		a := r.Answer
		if newer := a.Order.Compare(s.order); newer > 0 || newer == 0 && a.Order.At > s.order.At {
			s.order = a.Order
		}
		if a.Horizon != End {
			s.reached, s.position = max(s.reached, a.Horizon), max(s.position, a.Position)
		}
		switch {
		case a.Status.Observer:
		case a.Status.Mode != "paused":
			s.settled = false
		case s.next == Untimed || a.Goal < s.next:
			s.next = a.Goal
		}
	}
	return s
}

// survey asks the chosen members, or with nil all, and fails if none answers.
func (in *Inspector) survey(ctx context.Context, q acm.Question, chosen []acm.Respondent) (standing, error) {
	answered, silent, err := in.ask(ctx, q, chosen)
	if err != nil || len(answered) == 0 {
		return standing{}, cmp.Or(err, errNobody)
	}
	s := sumUp(answered)
	s.silent = silent
	return s, nil
}

// issue replaces the order in force. Members that were silent get it from the others.
func (in *Inspector) issue(ctx context.Context, before standing, order acm.Order) (standing, error) {
	order.Version = before.order.Version + 1
	after, err := in.survey(ctx, acm.Question{Order: &order}, before.members)
	after.position = max(after.position, before.position)
	return after, err
}

// steer stops every member where it is, so that change sees a time that holds still, and then issues the changed order.
func (in *Inspector) steer(ctx context.Context, change func(o *acm.Order, reached Time) error) (standing, error) {
	before, err := in.survey(ctx, acm.Question{}, nil)
	if err != nil {
		return before, err
	}
	if missed := cmp.Or(in.health(), nameAll(before.silent)); missed != "" {
		in.log.Warn("some members will get the order only when they can be reached, and may have come further by then", "unreached", missed)
	}
	ctx = context.WithoutCancel(ctx) // half a change would leave the run frozen
	frozen, err := in.issue(ctx, before, acm.Order{Paused: true, At: int64(acm.Freeze), Pace: before.order.Pace})
	if err != nil {
		return frozen, err
	}
	order := before.order
	order.Origin = frozen.position
	refused := change(&order, frozen.reached)
	after, err := in.issue(ctx, frozen, order)
	return after, cmp.Or(err, refused)
}

// settle waits until every regulating member has come to the pause, but not for one that is busy or waits for something else.
func (in *Inspector) settle(ctx context.Context, s standing) (_ standing, err error) {
	for began := time.Now(); err == nil && !s.settled && time.Since(began) < patience; {
		time.Sleep(time.Millisecond)
		s, err = in.survey(ctx, acm.Question{}, s.members)
	}
	return s, err
}

// Pause stops the confederation at the latest time that any member has reached, and returns that time.
// The members that are behind still catch up. Like every control, it changes nothing of what is delivered.
func (in *Inspector) Pause(ctx context.Context) (Time, error) {
	s, err := in.steer(ctx, func(o *acm.Order, reached Time) error {
		if !o.Paused || Time(o.At) > o.Origin {
			o.Paused, o.At = true, int64(reached)
		}
		return nil
	})
	at := Time(s.order.At)
	if err == nil {
		_, err = in.settle(ctx, s)
	}
	return at, err
}

// PauseAt lets everything happen up to and including a time, and nothing later. It does not wait for that time.
// A confederation that is paused earlier runs on to it.
func (in *Inspector) PauseAt(ctx context.Context, at Time) error {
	_, err := in.steer(ctx, func(o *acm.Order, reached Time) error {
		if at < reached {
			return refusal.New(refusal.TooEarly, "%v has passed: the confederation has reached %v", at, reached)
		}
		o.Paused, o.At = true, int64(at)
		return nil
	})
	return err
}

// Resume ends a pause, or calls off one that is yet to come. A pace counts afresh from here.
func (in *Inspector) Resume(ctx context.Context) error {
	_, err := in.steer(ctx, func(o *acm.Order, _ Time) error {
		o.Paused, o.At = false, 0
		return nil
	})
	return err
}

// Pace limits the run to scale simulated seconds a second, counted from now. With 0 it runs as fast as it can.
func (in *Inspector) Pace(ctx context.Context, scale float64) error {
	if err := checkPace(scale); err != nil {
		return err
	}
	_, err := in.steer(ctx, func(o *acm.Order, _ Time) error {
		o.Pace = scale
		return nil
	})
	return err
}

func checkPace(scale float64) error {
	if scale < 0 || math.IsNaN(scale) || math.IsInf(scale, 0) {
		return refusal.New(refusal.Type, "the pace %v is out of range: give simulated seconds a second, or 0 for no limit", scale)
	}
	return nil
}

// Step moves a paused confederation on to the earliest time that any member waits for, and returns that time.
func (in *Inspector) Step(ctx context.Context) (Time, error) {
	s, err := in.survey(ctx, acm.Question{}, nil)
	if err == nil && !s.order.Paused {
		err = refusal.New(refusal.State, "the confederation is running: pause it first")
	}
	if err == nil {
		s, err = in.settle(ctx, s)
	}
	if err == nil && s.next == Untimed {
		err = refusal.New(refusal.State, "no member has come to the pause at %v yet, so there is no step to take", Time(s.order.At))
	}
	if err != nil {
		return 0, err
	}
	next := s.next
	if s, err = in.runTo(ctx, s, next); err == nil {
		if _, err = in.settle(ctx, s); err == errNobody { //nolint:errorlint // it is never wrapped
			err = nil // that was the last step
		}
	}
	return next, err
}

// runTo moves a pause on, with no regard for the pace.
func (in *Inspector) runTo(ctx context.Context, s standing, t Time) (standing, error) {
	order := s.order
	order.At, order.Origin = int64(t), t
	return in.issue(ctx, s, order)
}
