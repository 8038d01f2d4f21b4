package federate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/alsp/alsp"
)

// Post has work run at the start of the next cycle. It may be called from any goroutine.
func (f *Federate) Post(work func()) {
	f.postMu.Lock()
	defer f.postMu.Unlock()
	f.posted = append(f.posted, work)
	f.hasPost.Store(true)
}

func (f *Federate) runPosted() {
	f.postMu.Lock()
	posted := f.posted
	f.posted = nil
	f.hasPost.Store(false)
	f.postMu.Unlock()
	for _, work := range posted {
		f.call(plain(work), nil, nil)
	}
}

type syncPoint struct {
	label string
	then  func()
}

// Sync has the federate wait, at the end of this cycle, until every member has reached the label.
// Then it calls then, which may be nil.
func (f *Federate) Sync(label string, then func()) { f.syncs = append(f.syncs, syncPoint{label, then}) }

// Run joins, declares, and runs cycles until the end or [Federate.Stop]; then it resigns. If ctx ends first,
// it resigns and returns the context's error. A federate runs once.
func (f *Federate) Run(ctx context.Context) (err error) {
	if f.ctx != nil {
		return fmt.Errorf("%s has run already", f.config.Name)
	}
	f.ctx, f.cancel = context.WithCancel(ctx)
	defer f.cancel()
	if f.err != nil {
		return f.err
	}
	if err = f.join(); err != nil {
		return fmt.Errorf("%s cannot join: %w", f.config.Name, err)
	}
	defer func() { err = errors.Join(err, f.link.Close()) }()
	if err = f.run(); f.err != nil || f.ctx.Err() == nil && !f.must(err) {
		return f.err
	}
	if ctx.Err() == nil {
		return f.resign(ctx)
	}
	const patience = 2 * time.Second
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	_ = f.resign(last) // if that fails too, the others see a loss, and the caller needs only the first cause
	return ctx.Err()
}

func (f *Federate) join() (err error) {
	joining, dial := f.config.joining(), f.config.Dial
	joining.State = confederationState{f}
	if dial == nil {
		if dial, err = dialFor(joining.Connect); err != nil {
			return err
		}
	}
	f.link, err = dial(f.ctx, joining)
	return err
}

func (f *Federate) resign(ctx context.Context) error {
	f.must(f.link.Resign(ctx, func(e *alsp.Event) {
		if e.Type == alsp.Committed || e.Type == alsp.Aborted {
			f.receive(e)
		}
	}))
	return f.err
}

func (f *Federate) run() (err error) {
	defer f.catchPanic()
	f.declarePublications()
	f.declareSubscriptions()
	f.endSetUp()
	if f.now, err = f.link.Start(f.ctx); err != nil {
		return err
	}
	f.started, f.promised = true, f.now
	f.pacer.begin(&f.config, f.now)
	if !f.restored {
		err = f.firstCycle()
	}
	for ; f.err == nil; err = f.step() {
		if errors.Is(err, alsp.ErrRestored) {
			f.afterRestore()
		} else if err != nil || !f.restored && (f.stopping || f.now >= f.end()) {
			return err
		}
	}
	return nil
}

func (f *Federate) end() alsp.Time { return cmp.Or(f.config.End, alsp.End) }

func (f *Federate) firstCycle() error {
	for o := range f.everyObject() {
		o.register()
	}
	f.catchUp(f.now, false)
	f.callEach(f.general[starting], nil, nil)
	f.runDue()
	return f.finishCycle()
}

// step waits for the next cycle and runs it. A save falls inside the wait, and a restored federate repeats that.
func (f *Federate) step() error {
	stepAt, wait := f.end(), f.link.Next
	if step := f.config.Step; step > 0 {
		stepAt, wait = nextMultiple(f.now, step), f.link.Advance
	}
	if !f.restored {
		f.target = max(f.now, min(stepAt, f.nextDue(), f.end()))
	}
	if f.restored, f.promised = false, alsp.Untimed; f.config.Step > 0 {
		f.promised = f.target
	}
	now, err := wait(f.ctx, f.target, f.handler)
	f.open = nil
	if errors.Is(err, alsp.ErrRestored) || err == nil && now == alsp.End {
		f.now, f.promised = now, now
		return err
	}
	if err != nil {
		return err
	}
	if f.promised = now; !f.moveTo(now) {
		return f.ctx.Err()
	}
	if f.hasPost.Load() {
		f.runPosted()
	}
	if f.runDue(); f.config.Step == 0 || now == stepAt {
		f.callEach(f.general[cycling], nil, nil)
	}
	return f.finishCycle()
}

// moveTo brings the time to t, by way of any work that callbacks have scheduled since the wait began.
// It reports false if the run was cancelled meanwhile.
func (f *Federate) moveTo(t alsp.Time) bool {
	for f.nextDue() < t && f.err == nil {
		if f.now = max(f.now, f.nextDue()); !f.pacer.reach(f.ctx, f.now) {
			return false
		}
		f.runDue()
	}
	f.now = t
	return f.pacer.reach(f.ctx, t)
}

func (f *Federate) finishCycle() error {
	for f.err == nil {
		f.replay()
		if f.publishAll(); f.redeclare {
			f.declareSubscriptions()
		}
		if len(f.syncs) == 0 {
			break
		}
		point := f.syncs[0]
		f.syncs = f.syncs[1:]
		if err := f.link.Sync(f.ctx, point.label, f.handler); err != nil {
			return err
		}
		if f.open = nil; point.then != nil {
			f.call(plain(point.then), nil, nil)
		}
	}
	f.pacer.hold(f.ctx, f.now)
	return nil
}
