package federate

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/alsp/alsp"
)

// Clock is the wall clock, which a test may replace.
type Clock interface {
	Now() time.Time
	After(time.Duration) <-chan time.Time
}

// systemClock serves one waiter with one timer.
type systemClock struct{ timer *time.Timer }

func (systemClock) Now() time.Time { return time.Now() }

func (c systemClock) After(d time.Duration) <-chan time.Time {
	c.timer.Reset(d)
	return c.timer.C
}

// pacer ties simulation time to the wall clock. It counts from a fixed origin, so delays never add up:
// a federate that is late runs without sleeping until it has caught up.
type pacer struct {
	active atomic.Bool // there is a scale or a pause
	wake   chan struct{}
	config *Config

	mu       sync.Mutex
	clock    Clock // nil before the start
	scale    float64
	wall     time.Time // the origin
	origin   alsp.Time
	rebase   bool      // the next time reached is the origin
	awaited  alsp.Time // the latest time that reach was called for
	lag      time.Duration
	reported time.Duration
	paused   bool
}

func validScale(scale float64) bool { return scale >= 0 && !math.IsInf(scale, 0) }

// SetScale sets the simulated seconds for each real one, from this moment on; 0 is as fast as possible.
// It may be called from any goroutine, and with a negative scale it panics.
func (f *Federate) SetScale(scale float64) {
	if !validScale(scale) {
		panic(fmt.Sprint("federate: the scale must be 0 or more, not ", scale))
	}
	f.pacer.change(func(p *pacer) {
		if p.rebase = p.rebase || p.scale == 0 || p.clock == nil; !p.rebase {
			// Time goes on from where the old scale has brought it, even in the middle of a sleep.
			now := p.clock.Now()
			reached := min(float64(now.Sub(p.wall))*p.scale, float64(p.awaited-p.origin))
			p.wall, p.origin = now, p.origin+alsp.Time(reached)
		}
		p.scale, p.lag = scale, 0
	})
}

// Lag returns how far behind the wall clock the latest cycle began. It may be called from any goroutine.
func (f *Federate) Lag() time.Duration {
	f.pacer.mu.Lock()
	defer f.pacer.mu.Unlock()
	return f.pacer.lag
}

// Pause holds the federate at the end of this cycle until Resume. Federates that all call At(t, f.Pause)
// stand still at the same simulation time. It may be called from any goroutine.
func (f *Federate) Pause() { f.pacer.change(func(p *pacer) { p.paused = true }) }

// Resume ends a pause, which does not count as lag. It may be called from any goroutine.
func (f *Federate) Resume() {
	f.pacer.change(func(p *pacer) { p.paused, p.rebase = false, p.rebase || p.paused })
}

func (p *pacer) change(do func(*pacer)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do(p)
	p.active.Store(p.scale > 0 || p.paused)
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// begin makes this moment the origin.
func (p *pacer) begin(config *Config, now alsp.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.config, p.clock = config, config.Clock; p.clock == nil {
		p.clock = systemClock{time.NewTimer(time.Hour)}
	}
	p.startAt(now)
}

func (p *pacer) startAt(now alsp.Time) {
	p.wall, p.origin, p.awaited, p.rebase, p.lag, p.reported = p.clock.Now(), now, now, false, 0, 0
}

// reach sleeps until t is due, and reports false if ctx ends first.
func (p *pacer) reach(ctx context.Context, t alsp.Time) bool {
	for p.active.Load() {
		left := p.until(t)
		if left <= 0 {
			break
		}
		select {
		case <-p.clock.After(left):
		case <-p.wake:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (p *pacer) until(t alsp.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.scale == 0 {
		return 0
	}
	if p.awaited = t; p.rebase {
		p.startAt(t)
	}
	const longest = 100 * 365 * 24 * time.Hour
	left := time.Duration(min(float64(t-p.origin)/p.scale, float64(longest))) - p.clock.Now().Sub(p.wall)
	if p.lag = max(0, -left); p.lag == 0 {
		p.reported = 0
	} else if p.lag >= max(time.Second, 2*p.reported) {
		p.reported = p.lag
		p.config.Logger.Warn("behind the wall clock", "member", p.config.Name, "time", t, slog.Duration("lag", p.lag))
	}
	return left
}

// hold ends a cycle, and waits out a pause.
func (p *pacer) hold(ctx context.Context, now alsp.Time) {
	if !p.active.Load() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.paused && ctx.Err() == nil {
		p.mu.Unlock()
		select {
		case <-p.wake:
		case <-ctx.Done():
		}
		p.mu.Lock()
	}
	if p.rebase {
		p.startAt(now)
	}
}
