package scale

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/abe"
)

// hoard registers many objects, saves them, and updates them once more. Under a restore it begins at the save.
func hoard(ctx context.Context, m *member) error {
	err := m.startWithUnits(ctx)
	own := m.Objects / m.Members
	for number := 0; m.Restore == "" && number < own && err == nil; number++ {
		if _, err = m.Register(uint64(number), "Unit"); err == nil {
			err = m.report(number, alsp.Minute)
		}
	}
	if m.Restore == "" && err == nil {
		if m.index == 0 {
			err = m.Save("all", alsp.Minute)
		}
		err = errors.Join(err, m.advance(ctx, alsp.Minute, m.count))
		m.lap("discover")
	}
	saved := m.Restore != ""
	hear := func(e *alsp.Event) { saved = saved || e.Type == alsp.Committed || e.Type == alsp.Aborted }
	for err = errors.Join(err, m.advance(ctx, 2*alsp.Minute, hear)); !saved && err == nil; {
		err = m.Poll(ctx, time.Second, hear)
	}
	m.lap("save")
	for number := 0; number < own && err == nil; number++ {
		err = m.report(number, 3*alsp.Minute)
	}
	m.Received = 0
	return errors.Join(err, m.advance(ctx, 3*alsp.Minute, m.count))
}

func (m *member) advance(ctx context.Context, t alsp.Time, h alsp.Handler) error {
	_, err := m.Advance(ctx, t, h)
	return err
}

func TestManyObjectsAreSavedAndRestored(t *testing.T) {
	for _, objects := range []int{size(2_000, 100_000), size(20_000, 1_000_000)} {
		j := job{Play: "hoard", Members: 2, Objects: objects, Saves: t.TempDir()}
		first := spread(t, j, 2, "mailbox:")
		j.Restore = "all"
		again := spread(t, j, 2, "mailbox:")
		for i := range first {
			if first[i].Received != objects/2 || again[i].Received != objects/2 || first[i].Digest != again[i].Digest {
				t.Errorf("%d objects: %+v, and after the restore %+v", objects, first[i], again[i])
			}
		}
		t.Logf("%d objects: discovered in %v, saved in %v, restored in %v; peak %d MiB in a member", objects,
			longest(first, "discover"), longest(first, "save"), longest(again, "start"), max(first[0].PeakMiB, again[0].PeakMiB))
	}
}

// crowd only steps.
func crowd(ctx context.Context, m *member) error {
	err := m.startWithUnits(ctx)
	for step := 1; step <= 2+m.Steps && err == nil; step++ {
		if err = m.advance(ctx, alsp.Time(step)*alsp.Minute, nil); step == 2 {
			m.lap("warm up")
		}
	}
	m.lap("steps")
	m.Received = int(m.Now() / alsp.Minute)
	return errors.Join(err, m.Sync(ctx, "done", nil))
}

var (
	crowdSize = flag.Int("members", 0, "the one size of crowd to run")
	backbone  = flag.String("nats", "", "the URL of a NATS server on which the ABEs meet, instead of forming a tree")
)

// relays starts three ABEs, linked in a chain or through NATS.
func relays(t *testing.T) (servers []*abe.Server, urls []string) {
	for i := range 3 {
		options := abe.Options{Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}
		if *backbone != "" {
			options.Peers = []string{*backbone}
		} else if i > 0 {
			options.Peers = urls[i-1:]
		}
		server, err := abe.Start(options)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = server.Close() })
		servers, urls = append(servers, server), append(urls, server.URL())
	}
	return servers, urls
}

func trunkBytes(servers []*abe.Server) (total uint64) {
	for _, server := range servers {
		for _, link := range server.Links() {
			if link.ABE {
				total += link.Sent
			}
		}
	}
	return total
}

func TestManyMembersStepTogether(t *testing.T) {
	sizes := []int{30}
	if *crowdSize > 0 {
		sizes = []int{*crowdSize}
	} else if *full {
		sizes = []int{30, 100, 300, 1000}
	}
	for _, members := range sizes {
		t.Run(fmt.Sprint(members), func(t *testing.T) {
			servers, urls := relays(t)
			j := job{Play: "crowd", Members: members, Steps: max(size(20, 30), size(0, 3_000_000)/members/members)}
			results := spread(t, j, 6, urls...)
			for _, r := range results {
				if r.Received != 2+j.Steps {
					t.Fatalf("a member ended at step %d", r.Received)
				}
			}
			t.Logf("%d members: started in %v, %v a step, resigned in %v; peak %d MiB a process; %d kB a step between ABEs, set-up included",
				members, longest(results, "start"), longest(results, "steps")/time.Duration(j.Steps), longest(results, "resign"),
				results[0].PeakMiB, trunkBytes(servers)/uint64(j.Steps)/1000)
		})
	}
}

func (m *member) share() int { return (m.Objects + m.index) / m.Members }

// campaign updates a tenth of the member's objects at each step.
func campaign(ctx context.Context, m *member) error {
	err := m.startWithUnits(ctx)
	for number := 0; number < m.share() && err == nil; number++ {
		_, err = m.Register(uint64(number), "Unit")
	}
	for step := 1; step <= m.Steps && err == nil; step++ {
		t := alsp.Time(step) * alsp.Minute
		for number := step % 10; number < m.share() && err == nil; number += 10 {
			err = m.report(number, t)
		}
		err = errors.Join(err, m.advance(ctx, t, m.count))
	}
	m.lap("steps")
	return err
}

func TestALargeExercise(t *testing.T) {
	j := job{Play: "campaign", Members: 9, Objects: 10_000, Steps: size(50, 14*24*60)}
	began := time.Now()
	results, deliveries := spread(t, j, j.Members, "mailbox:"), 0
	for _, r := range results {
		deliveries += r.Received
	}
	if want := j.Objects / 10 * j.Steps * (j.Members - 1); deliveries != want {
		t.Errorf("%d deliveries, want %d", deliveries, want)
	}
	t.Logf("%d steps and %d deliveries in %v; peak %d MiB in a member", j.Steps, deliveries, time.Since(began).Round(time.Millisecond), results[0].PeakMiB)
}
