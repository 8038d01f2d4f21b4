package federate

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate/codec"
	"github.com/alsp/alsp/model"
)

// Federate is one simulation in a confederation.
type Federate struct {
	config Config
	link   Link

	classes   []*class
	views     map[*model.Class]*view
	lastView  *view
	redeclare bool // subscriptions may have changed

	objectTable
	callbackTable
	schedule
	saving
	pacer pacer

	ctx      context.Context // of Run, or nil before it
	cancel   context.CancelFunc
	err      error
	started  bool // set-up is over
	stopping bool

	now      alsp.Time
	target   alsp.Time   // of the wait under way
	promised alsp.Time   // messages are stamped this plus the lookahead
	event    *alsp.Event // being handed over
	handler  alsp.Handler
	syncs    []syncPoint

	encoder codec.Encoder
	decoder codec.Decoder
	values  []Value // with room for any message

	postMu  sync.Mutex
	posted  []func()
	hasPost atomic.Bool
}

// New makes a federate, and checks its configuration against the model. Nothing is joined before [Federate.Run].
func New(config Config) (*Federate, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	f := &Federate{config: config, views: map[*model.Class]*view{}, lastView: new(view)}
	f.handler = f.receive
	f.pacer.scale, f.pacer.wake = config.Scale, make(chan struct{}, 1)
	f.pacer.active.Store(config.Scale > 0)
	if err := f.bind(); err != nil {
		return nil, err
	}
	if err := f.configure(); err != nil {
		return nil, err
	}
	return f, nil
}

// Config returns the federate's configuration. Its name, model, classes, declarations and scale are in use;
// the rest may be changed until Run.
func (f *Federate) Config() *Config { return &f.config }

// Now returns the simulation time. In a callback, that is the time of the event.
func (f *Federate) Now() alsp.Time { return f.now }

// Earliest returns the time that the federate's messages carry unless they are given a later one: the time of
// this cycle plus the lookahead. It is alsp.Untimed where only dispatches can be sent, which is for an observer,
// and for a federate without a step while a dispatch interrupts its wait.
func (f *Federate) Earliest() alsp.Time {
	if f.config.Observer || f.interrupted() {
		return alsp.Untimed
	}
	return f.promised.Plus(f.config.Lookahead)
}

// interrupted reports whether a dispatch has come while the others count on us to be silent until our next event.
func (f *Federate) interrupted() bool { return f.promised == alsp.Untimed }

// Stop has the federate resign at the end of this cycle. From another goroutine, cancel the context of Run.
func (f *Federate) Stop() {
	if f.stopping = true; f.interrupted() {
		f.cancel()
	}
}

// Fail ends the run at once, and Run returns err. The others see the federate as lost. A nil error does nothing.
func (f *Federate) Fail(err error) { f.must(err) }

// must keeps the first failure, with its place, and says whether all is well.
func (f *Federate) must(err error) bool {
	if err != nil && f.err == nil {
		f.failWith(err)
	}
	return f.err == nil
}

func (f *Federate) failWith(err error) {
	if f.running != nil {
		err = fmt.Errorf("in %s: %w", f.running.name(), err)
	}
	if f.err = fmt.Errorf("%s at %v: %w", f.config.Name, f.now, err); f.cancel != nil {
		f.cancel()
	}
}

// live says whether messages can be sent, and fails if they cannot be yet.
func (f *Federate) live(what string) bool {
	if !f.started {
		f.must(fmt.Errorf("%s needs a running federate: call it from OnStart or later", what))
	}
	return f.err == nil
}
