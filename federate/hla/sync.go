package hla

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/refusal"
)

// startPoint is the synchronisation point at which the expected members start. One that is no link must achieve it.
const startPoint = "alsp.start"

// point is a synchronisation point, whose label may be used again once it has passed.
type point struct {
	announced, achieved bool
	passed              int // and not yet waited for
}

func (p *point) pass() { *p = point{passed: p.passed + 1} }

func (l *link) point(label string) *point {
	if l.points[label] == nil {
		l.points[label] = new(point)
	}
	return l.points[label]
}

// announcedPoint lets nobody wait for an observer, or for a start that we have made.
func (l *link) announcedPoint(label string) error {
	l.point(label).announced = true
	if l.started && (l.config.Observer || label == startPoint) {
		return l.achieve(label)
	}
	return nil
}

func (l *link) achieve(label string) error {
	if p := l.point(label); !p.achieved {
		p.achieved = true
		return l.send(&pb.SynchronizationPointAchievedRequest{SynchronizationPointLabel: label, Successfully: true})
	}
	return nil
}

// Sync waits at a synchronisation point of the whole federation.
func (l *link) Sync(ctx context.Context, label string, h alsp.Handler) error {
	return l.during(ctx, h, wait{in: "sync", label: label}, func() error {
		return l.meet(label, &pb.RegisterFederationSynchronizationPointRequest{SynchronizationPointLabel: label})
	})
}

// meet has everyone try to register the point. Each does so before achieving it, so one registration succeeds.
func (l *link) meet(label string, registration pb.Message) error {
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
func (l *link) Start(ctx context.Context) (alsp.Time, error) {
	if l.started {
		return l.now, refusal.New(refusal.State, "%s has started already", l.config.Name)
	}
	err := l.during(ctx, nil, wait{in: "start"}, l.start)
	return l.now, err
}

func (l *link) start() error {
	if err := l.followLosses(); err != nil {
		return err
	}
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

var errLeft = errors.New("an expected member left before the start")

// gather waits for the expected members. An RTI lets a point pass without one that is lost, so then they meet again.
// Only the lost need come to that, since the others may have started and finished.
func (l *link) gather() error {
	for needed := l.config.Expect; len(needed) > 0; {
		set, err := l.awaitExpected(needed)
		if err != nil || !slices.Contains(l.config.Expect, l.config.Name) {
			return err
		}
		err = l.meet(startPoint, &pb.RegisterFederationSynchronizationPointWithSetRequest{SynchronizationPointLabel: startPoint, SynchronizationSet: set})
		if err == nil {
			needed, l.lostEarly = l.lostEarly, nil
		} else if !errors.Is(err, errLeft) {
			return err
		}
	}
	return nil
}

func (l *link) manageTime() error {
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

// awaitExpected returns the expected members that have joined, once the needed ones have. Asking for each name takes
// no management object model, which not every RTI has switched on.
func (l *link) awaitExpected(needed []string) (*pb.FederateHandleSet, error) {
	set := new(pb.FederateHandleSet)
	for _, name := range l.config.Expect {
		handle, err := l.findFederate(name)
		if handle == nil && err == nil && slices.Contains(needed, name) {
			handle, err = l.awaitFederate(name)
		}
		if err != nil {
			return nil, err
		}
		if handle != nil {
			set.FederateHandle, l.federateNames[string(handle.Data)] = append(set.FederateHandle, handle), name
		}
	}
	return set, nil
}

// findFederate returns nil if no federate has the name.
func (l *link) findFederate(name string) (*pb.FederateHandle, error) {
	found, err := ask[*pb.GetFederateHandleResponse](l, &pb.GetFederateHandleRequest{FederateName: name})
	return found.GetResult(), except(err, "NameNotFound")
}

func (l *link) awaitFederate(name string) (*pb.FederateHandle, error) {
	const firstPause, lastPause = 2 * time.Millisecond, 200 * time.Millisecond
	defer l.watch.note(l.watch.note(wait{in: "start", missing: name}))
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		select {
		case <-time.After(pause):
		case <-l.ctx.Done():
			return nil, l.ctx.Err()
		}
		if handle, err := l.findFederate(name); handle != nil || err != nil {
			return handle, err
		}
	}
}
