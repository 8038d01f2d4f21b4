// Package federatetest runs federates in a unit test: in memory, apart from all others, and with no waiting for
// the wall clock.
package federatetest

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate"
)

// Probe returns a federate named "probe" with which a test plays the rest of the confederation. It has the model
// and the types of f, publishes everything and has no lookahead, so what it sends at a time arrives at that time.
func Probe(t testing.TB, f *federate.Federate) *federate.Federate {
	t.Helper()
	config := federate.Config{Name: "probe", Model: f.Config().Model, Classes: f.Config().Classes}
	for _, c := range config.Classes {
		name := c.Name
		if class, err := config.Model.Class(name); err == nil && !c.Interaction {
			name = class.QualifiedName()
		}
		config.Publish = append(config.Publish, federate.Declaration{Class: name, Interaction: c.Interaction})
	}
	probe, err := federate.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return probe
}

// Run runs federates together until a simulation time, or until their own ends if those are earlier.
// If one fails, so does the test. Each has its own goroutine, so they should share no variables until Run returns.
func Run(t testing.TB, until alsp.Time, federates ...*federate.Federate) {
	t.Helper()
	if err := Try(t, until, federates...); err != nil {
		t.Fatal(err)
	}
}

var confederations atomic.Int64

// Try is Run for a test that expects a failure, and returns the first.
func Try(t testing.TB, until alsp.Time, federates ...*federate.Federate) error {
	var names []string
	for _, f := range federates {
		names = append(names, f.Config().Name)
	}
	confederation := fmt.Sprint("federatetest-", confederations.Add(1))
	group, ctx := errgroup.WithContext(t.Context())
	for _, f := range federates {
		c := f.Config()
		c.Connect, c.Confederation, c.Expect = []string{"memory:"}, confederation, names
		if c.End == 0 || c.End > until {
			c.End = until
		}
		if c.Clock == nil {
			c.Clock = new(Clock)
		}
		group.Go(func() error { return f.Run(ctx) })
	}
	return group.Wait()
}

// Clock is a wall clock that jumps ahead instead of waiting. Its zero value is ready.
type Clock struct {
	mu      sync.Mutex
	elapsed time.Duration
}

// Pass moves the clock on, as slow work would, and returns how far it has come in all.
func (c *Clock) Pass(d time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.elapsed += d
	return c.elapsed
}

// Elapsed returns how far the clock has come.
func (c *Clock) Elapsed() time.Duration { return c.Pass(0) }

// Now returns the time, which starts from zero.
func (c *Clock) Now() time.Time { return time.Time{}.Add(c.Elapsed()) }

// After moves the clock on, and returns a channel that is ready.
func (c *Clock) After(d time.Duration) <-chan time.Time {
	ready := make(chan time.Time, 1)
	ready <- time.Time{}.Add(c.Pass(d))
	return ready
}
