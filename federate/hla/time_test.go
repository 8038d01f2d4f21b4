package hla_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/federate/hla"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
)

const tenth = alsp.Second / 10

// started returns links that all publish and subscribe to Signal.
func started(t *testing.T, server string, lookahead alsp.Time, names ...string) []federate.Link {
	links := make([]federate.Link, len(names))
	var group errgroup.Group
	for i, name := range names {
		link, err := hla.Dial(t.Context(), alsp.Config{
			Name: name, Lookahead: lookahead, Model: signals, Confederation: "signals", Connect: []string{"hla://" + server}, Expect: names,
		})
		must(t, err)
		t.Cleanup(func() { _ = link.Close() })
		d := federate.Declaration{Class: "Signal", Interaction: true}
		must(t, errors.Join(link.Publish(d), link.Subscribe(d)))
		links[i] = link
		group.Go(func() error {
			_, err := link.Start(t.Context())
			return err
		})
	}
	must(t, group.Wait())
	return links
}

// advance takes all to a time, and returns what the first is handed.
func advance(t *testing.T, links []federate.Link, to alsp.Time) (log []string) {
	var group errgroup.Group
	for i, link := range links {
		group.Go(func() error {
			now, err := link.Advance(t.Context(), to, func(e *alsp.Event) {
				if i == 0 {
					log = append(log, fmt.Sprint(e.From, " at ", e.Time))
				}
			})
			if err == nil && now != to {
				err = fmt.Errorf("the grant is %v, want %v", now, to)
			}
			return err
		})
	}
	must(t, group.Wait())
	return log
}

func wantLog(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTiesComeInTheOrderOfNames(t *testing.T) {
	links := started(t, serve(t, "tcp", ""), tenth, "m", "z", "a")
	must(t, errors.Join(links[1].Interact("Signal", tenth, nil), links[2].Interact("Signal", tenth, nil)))
	wantLog(t, advance(t, links, tenth), "a at 0.1", "z at 0.1")
}

func TestLookaheadZeroSendsAtTheTimeGranted(t *testing.T) {
	links := started(t, serve(t, "tcp", ""), 0, "a", "b")
	advance(t, links, tenth)
	must(t, links[1].Interact("Signal", tenth, nil))
	wantLog(t, advance(t, links, 2*tenth), "b at 0.1")
}

func TestAFederationWithFloatTimeKeepsDecimalStamps(t *testing.T) {
	server := serve(t, "tcp", "")
	address, err := fedpro.ParseAddress(server)
	must(t, err)
	founder, err := fedpro.Dial(t.Context(), address, fedpro.Options{})
	must(t, err)
	defer founder.Close()
	var fom bytes.Buffer
	_, err = signals.Export(&fom)
	must(t, err)
	module := &pb.FomModule{FomModule: &pb.FomModule_File{File: &pb.FileFomModule{Name: "signals.xml", Content: fom.Bytes()}}}
	_, err = fedpro.AskAll[pb.Message](t.Context(), founder, []pb.Message{
		&pb.ConnectRequest{}, &pb.CreateFederationExecutionRequest{FederationName: "signals", FomModule: module},
	})
	must(t, err)

	links := started(t, server, 2*tenth, "a", "b")
	advance(t, links, tenth)
	must(t, links[1].Interact("Signal", 3*tenth, nil))
	wantLog(t, advance(t, links, 3*tenth), "b at 0.3")
}

func TestACancelledAdvanceCanBeResumed(t *testing.T) {
	links := started(t, serve(t, "tcp", ""), tenth, "a", "b")
	ctx, cancel := context.WithCancel(t.Context())
	must(t, links[1].Interact("Signal", alsp.Untimed, nil))
	if _, err := links[0].Advance(ctx, alsp.Second, func(*alsp.Event) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if err := links[0].Interact("Signal", 2*tenth, nil); !errors.Is(err, alsp.ErrTooEarly) {
		t.Errorf("the promise is forgotten: %v", err)
	}
	must(t, links[1].Interact("Signal", 5*tenth, nil))
	wantLog(t, advance(t, links, alsp.Second), "b at 0.5")
}
