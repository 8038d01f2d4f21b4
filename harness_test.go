package alsp_test

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/abe"
	"github.com/alsp/alsp/model"
)

var depot = model.MustParse(`
name: depot
objects:
  Crate: {weight: float64, label: string, load: bytes}
interactions:
  Order: {count: int64, note: bytes}`)

// site is one test's confederation, in this process.
type site struct {
	t      *testing.T
	ctx    context.Context
	config alsp.Config
}

func newSite(t *testing.T, expect ...string) *site {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	config := alsp.Config{Model: depot, Lookahead: alsp.Second, Connect: []string{"memory:"}, Expect: expect, Saves: t.TempDir()}
	config.Confederation = config.Saves
	return &site{t, ctx, config}
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) ok(err error) {
	s.t.Helper()
	succeed(s.t, err)
}

// join returns a member that publishes and subscribes to everything.
func (s *site) join(name string, changes ...func(*alsp.Config)) *alsp.Simulation {
	s.t.Helper()
	config := s.config
	config.Name = name
	for _, change := range changes {
		change(&config)
	}
	sim, err := alsp.Join(s.ctx, config)
	s.ok(err)
	s.t.Cleanup(func() { s.ok(sim.Close()) })
	for _, err := range []error{sim.Publish("Crate"), sim.Subscribe("Crate"), sim.PublishInteraction("Order"), sim.SubscribeInteraction("Order")} {
		s.ok(err)
	}
	return sim
}

// together runs a function for each member at once.
func (s *site) together(do func(*alsp.Simulation) error, sims ...*alsp.Simulation) {
	s.t.Helper()
	var running sync.WaitGroup
	for _, sim := range sims {
		running.Go(func() {
			if err := do(sim); err != nil {
				s.t.Errorf("%s: %v", sim.Name(), err)
			}
		})
	}
	if running.Wait(); s.t.Failed() {
		s.t.FailNow()
	}
}

func (s *site) start(sims ...*alsp.Simulation) {
	s.t.Helper()
	s.together(func(sim *alsp.Simulation) error { return second(sim.Start(s.ctx)) }, sims...)
}

func (s *site) advance(to alsp.Time, sims ...*alsp.Simulation) {
	s.t.Helper()
	s.together(func(sim *alsp.Simulation) error { return second(sim.Advance(s.ctx, to, nil)) }, sims...)
}

// relay starts an ABE that lasts for the test.
func (s *site) relay(peers ...string) *abe.Server {
	s.t.Helper()
	server, err := abe.Start(abe.Options{Listen: "127.0.0.1:0", Peers: peers, Logger: slog.New(slog.DiscardHandler)})
	s.ok(err)
	s.t.Cleanup(func() { _ = server.Close() })
	return server
}

func second[T any](_ T, err error) error { return err }

// into returns a handler that describes each delivery.
func into(lines *[]string) alsp.Handler {
	return func(e *alsp.Event) {
		line := fmt.Sprint(e.Type, " ", e.From, e.Label, " ", e.Time)
		if e.Time == alsp.Untimed {
			line = fmt.Sprint(e.Type, " ", e.From, e.Label)
		}
		if e.Reason != "" {
			line += " " + e.Reason
		}
		*lines = append(*lines, line)
	}
}
