package console

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/path/spin"
	"github.com/alsp/alsp/model"
)

const (
	// glance is how often the observer wakes. In between it sleeps, and so takes no processor from the members.
	glance = 100 * time.Millisecond
	// quickGlance takes its place while time moves, or events would pile up and be read at full priority.
	quickGlance = 4 * time.Millisecond
	// A low priority does not end a turn on a core, and a member may be waiting for it. So the observer yields
	// after every few events, until that has cost it courtesy in one glance.
	eventsPerTurn = 8
	courtesy      = glance / 2
	// listen is how long at a time it stays awake for a run that has yet to begin.
	listen = 20 * time.Millisecond
	// rejoinAfter is the rest after a run has ended or the observer was dropped.
	rejoinAfter = time.Second
	// Before it leaves, the observer looks so often for the end of the run, and takes no longer than partingTime.
	lastLooks   = 20
	partingTime = 5 * time.Second
)

// Live is a running confederation, as an observer and an inspector see it.
type Live struct {
	world *world
	// member is the observer's name.
	member string

	mu      sync.Mutex
	inspect func() (*alsp.Inspector, error) // nil while detached
	standing
}

// NewLive returns a source that shows nothing until it is attached. The name is for the page's header.
func NewLive(name string) *Live {
	l := &Live{world: newWorld(), member: "console-" + strings.ToLower(rand.Text()[:6])}
	l.last = report{Name: name, State: "waiting", Headline: "No member has joined.", Members: []lane{}, Filters: []areaFilter{}}
	return l
}

// Restored starts the picture anew for a run that has gone back to a save, whose label may be unknown.
func (l *Live) Restored(label string, at alsp.Time) {
	l.world.mu.Lock()
	defer l.world.mu.Unlock()
	l.world.reset()
	l.world.change++
	l.world.now = at
	l.world.note(&alsp.Event{Type: restored, Label: label}, nil)
}

// Attach joins a confederation and follows it, from one run to the next, until detach is called.
// The Config needs no model: the members bring theirs. The inspector stays the caller's.
func (l *Live) Attach(ctx context.Context, config alsp.Config, inspect func() (*alsp.Inspector, error)) (detach func() error, err error) {
	config.Name, config.Observer, config.OnLoss, config.Restore = l.member, true, alsp.Continue, ""
	config.Logger = slog.New(slog.DiscardHandler) // the page says whom the run waits for
	if config.Model == nil {
		config.Model = model.MustParse("name: console")
	}
	l.mu.Lock()
	l.inspect = inspect
	l.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { l.watch(ctx) })
	detach = func() error {
		cancel()
		running.Wait()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.inspect = nil
		l.take(alsp.Status{}, l.member)
		return nil
	}
	o, err := l.join(ctx, config) // a stopped member keeps us waiting, which the status meanwhile shows
	if err != nil {
		return nil, errors.Join(err, detach())
	}
	running.Go(func() { l.followRuns(ctx, o, config) })
	return detach, nil
}

func (l *Live) inspector() (*alsp.Inspector, error) {
	l.mu.Lock()
	inspect := l.inspect
	l.mu.Unlock()
	if inspect == nil {
		return nil, errors.New("the run has ended")
	}
	return inspect()
}

// observer is one membership of the console.
type observer struct {
	*alsp.Simulation
	world      *world
	subscribed *model.Model
	began      bool // the world shows this membership, and no longer the last one
	events     int
	yielded    time.Duration
}

func (l *Live) join(ctx context.Context, config alsp.Config) (*observer, error) {
	sim, err := alsp.Join(ctx, config)
	if err != nil {
		return nil, err
	}
	o := &observer{Simulation: sim, world: l.world}
	if err = errors.Join(o.subscribe(), sim.SubscribeInteraction(model.InteractionRoot)); err == nil {
		_, err = sim.Start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, sim.Close())
	}
	return o, nil
}

// subscribe asks for the classes that the model has gained. Asking for the root would bring only the root's attributes.
func (o *observer) subscribe() error {
	m := o.Model()
	if m == o.subscribed {
		return nil
	}
	for i, class := range m.Classes {
		if old := o.subscribed; old == nil || i >= len(old.Classes) || len(old.Classes[i].Attributes) < len(class.Attributes) {
			if err := o.Subscribe(class.QualifiedName()); err != nil {
				return err
			}
		}
	}
	o.subscribed = m
	return nil
}

func (o *observer) receive(e *alsp.Event) {
	if e.Type == alsp.Joined && strings.HasPrefix(e.From, "console-") {
		return
	}
	if o.events++; o.events%eventsPerTurn == 0 && o.yielded < courtesy {
		began := time.Now()
		spin.YieldCore()
		o.yielded += time.Since(began)
	}
	o.world.mu.Lock()
	defer o.world.mu.Unlock()
	if !o.began {
		if o.world.events > 0 { // or it is new, and may have noted a restore
			o.world.reset()
		}
		o.began, o.world.now, o.world.holders = true, o.Now(), o.Holders
	}
	o.world.apply(e)
}

// catchUp takes what has come, and reports whether time has moved. It goes no further than the members have, by their
// reports or their status: a pause would have to wait for that time.
func (o *observer) catchUp(ctx context.Context, status alsp.Time) (moved bool, err error) {
	o.yielded = 0
	if err := errors.Join(o.Poll(ctx, 0, o.receive), o.subscribe()); err != nil {
		return false, err
	}
	now, target := o.Now(), o.Reachable()
	if target <= now {
		return false, nil
	}
	// Even a step of no length has its use: objects with several holders come as events from before our start.
	if target != alsp.End {
		target = max(min(target, max(status, o.Reached())), now)
	}
	_, err = o.Advance(ctx, target, o.receive)
	return target > now, err
}

func (l *Live) followRuns(ctx context.Context, o *observer, config alsp.Config) {
	for err := l.follow(ctx, o); ctx.Err() == nil; {
		if errors.Is(err, alsp.ErrRestored) {
			l.Restored("", o.Now())
			err = nil
		} else if err != nil {
			slog.Warn("the console has lost the run, and joins again", "error", err)
		}
		l.mu.Lock()
		l.fault = err
		l.mu.Unlock()
		if !rest(ctx, rejoinAfter) {
			return
		}
		var next *observer
		if next, err = l.join(ctx, config); err == nil {
			o, err = next, l.follow(ctx, next)
		}
	}
}

// follow returns when the run or ctx ends. Then it takes what is left and resigns, so that nobody sees a loss.
func (l *Live) follow(ctx context.Context, o *observer) (err error) {
	defer o.Close()
	l.mu.Lock()
	l.fault = nil
	l.mu.Unlock()
	parting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(partingTime, cancel) })()
	going := func() bool { return err == nil && o.Now() != alsp.End }
	// Members wait for our greeting as they join, so until time moves we listen in place of sleeping.
	for going() && ctx.Err() == nil && o.Reachable() == 0 {
		err = errors.Join(o.Poll(parting, listen, o.receive), o.subscribe())
	}
	giveWay()
	for pause := quickGlance; going() && rest(ctx, pause); {
		var moved bool
		if moved, err = o.catchUp(parting, l.report().Time); moved {
			pause = quickGlance
		} else {
			pause = min(2*pause, glance)
		}
	}
	for n := 0; n < lastLooks && going() && rest(parting, time.Duration(n)*time.Millisecond); n++ {
		_, err = o.catchUp(parting, o.Now())
	}
	_ = o.Resign(parting) // closing does as well, if less politely
	return err
}

func rest(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func (l *Live) shown() *world { return l.world }

func (l *Live) obey(ctx context.Context, c command) error {
	inspector, err := l.inspector()
	if err != nil {
		return err
	}
	switch c.Do {
	case "pause":
		_, err = inspector.Pause(ctx)
	case "resume":
		err = inspector.Resume(ctx)
	case "step":
		if l.report().Held {
			_, err = inspector.Step(ctx)
		} else {
			_, err = inspector.Pause(ctx)
		}
	case "pace":
		err = inspector.Pace(ctx, c.Scale)
	case "save":
		err = inspector.Save(ctx, c.Label)
	default:
		return fmt.Errorf("a run can pause, resume, step, pace and save, not %.40q", c.Do)
	}
	l.look(ctx)
	return err
}
