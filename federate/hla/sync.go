package hla

import (
	"context"
	"slices"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/refusal"
)

// StartPoint is the synchronisation point at which the expected members start. One that is no link must achieve it.
const StartPoint = "alsp.start"

// point is a synchronisation point, whose label may be used again once it has passed.
type point struct {
	announced, achieved bool
	passed              int // and not yet waited for
}

func (p *point) pass() { *p = point{passed: p.passed + 1} }

func (l *Link) point(label string) *point {
	if l.points[label] == nil {
		l.points[label] = new(point)
	}
	return l.points[label]
}

// announcedPoint lets nobody wait for an observer, or for a start that we have made.
func (l *Link) announcedPoint(label string) error {
	l.point(label).announced = true
	if l.started && (l.config.Observer || label == StartPoint) {
		return l.achieve(label)
	}
	return nil
}

func (l *Link) achieve(label string) error {
	if p := l.point(label); !p.achieved {
		p.achieved = true
		return l.send(&pb.SynchronizationPointAchievedRequest{SynchronizationPointLabel: label, Successfully: true})
	}
	return nil
}

// Sync waits at a synchronisation point of the whole federation.
func (l *Link) Sync(ctx context.Context, label string, h alsp.Handler) error {
	return l.during(ctx, h, func() error {
		return l.meet(label, &pb.RegisterFederationSynchronizationPointRequest{SynchronizationPointLabel: label})
	})
}

// meet has everyone try to register the point. Each does so before achieving it, so one registration succeeds.
func (l *Link) meet(label string, registration pb.Message) error {
	p := l.point(label)
	if !p.announced && p.passed == 0 && (!l.config.Observer || !l.started) {
		if err := l.send(registration); err != nil {
			return err
		}
	}
	for p.passed == 0 {
		if p.announced {
			if err := l.achieve(label); err != nil {
				return err
			}
		}
		if err := l.handleNext(); err != nil {
			return err
		}
	}
	if p.passed--; *p == (point{}) {
		delete(l.points, label)
	}
	return nil
}

// Start becomes regulating and constrained, and waits for the expected members unless time is under way.
func (l *Link) Start(ctx context.Context) (alsp.Time, error) {
	if l.started {
		return l.now, refusal.New(refusal.State, "%s has started already", l.config.Name)
	}
	err := l.during(ctx, nil, l.start)
	return l.now, err
}

func (l *Link) start() error {
	if l.config.Restore != "" {
		return l.resume()
	}
	if err := l.manageTime(); err != nil {
		return err
	}
	if err := l.requestValues(make([]*interest.Want, len(l.subscribed.Wants))); err != nil {
		return err
	}
	if l.now == 0 {
		if err := l.gather(); err != nil {
			return err
		}
	}
	l.started, l.stash, l.early = true, append(l.early, l.stash...), nil
	for label, p := range l.points {
		if p.announced {
			if err := l.announcedPoint(label); err != nil {
				return err
			}
		}
	}
	return nil
}

// gather waits for the expected members.
func (l *Link) gather() error {
	expected, err := l.awaitExpected()
	if err != nil || !slices.Contains(l.config.Expect, l.config.Name) {
		return err
	}
	return l.meet(StartPoint, &pb.RegisterFederationSynchronizationPointWithSetRequest{SynchronizationPointLabel: StartPoint, SynchronizationSet: expected})
}

func (l *Link) manageTime() error {
	switches := []pb.Message{&pb.EnableTimeRegulationRequest{Lookahead: l.lookahead()}, &pb.EnableTimeConstrainedRequest{}}
	if l.config.Observer {
		switches = switches[1:]
	}
	for _, request := range switches {
		if _, err := l.call(request); err != nil {
			return err
		}
		l.advancing = true
		if err := l.await(func() bool { return !l.advancing }); err != nil {
			return err
		}
	}
	return l.send(&pb.EnableAsynchronousDeliveryRequest{})
}

// awaitExpected asks for each name until it has joined. That needs no management object model, which not every
// RTI has switched on.
func (l *Link) awaitExpected() (*pb.FederateHandleSet, error) {
	const firstPause, lastPause, patience = 2 * time.Millisecond, 200 * time.Millisecond, 5 * time.Second
	expected, pause, complain := new(pb.FederateHandleSet), firstPause, time.Now().Add(patience)
	for missing := l.config.Expect; len(missing) > 0; {
		found, err := ask[*pb.GetFederateHandleResponse](l, &pb.GetFederateHandleRequest{FederateName: missing[0]})
		if err == nil {
			expected.FederateHandle = append(expected.FederateHandle, found.Result)
			l.federateNames[string(found.GetResult().GetData())], missing = missing[0], missing[1:]
			continue
		}
		if except(err, "NameNotFound") != nil {
			return nil, err
		}
		if time.Now().After(complain) {
			l.config.Logger.Warn("waiting for a member to join", "member", l.config.Name, "for", missing[0])
			complain = time.Now().Add(6 * patience)
		}
		select {
		case <-time.After(pause):
			pause = min(2*pause, lastPause)
		case <-l.ctx.Done():
			return nil, l.ctx.Err()
		}
	}
	return expected, nil
}
