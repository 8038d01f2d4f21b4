package scale

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/abe"
	"github.com/alsp/alsp/internal/path/backbone/natstest"
)

var crowdSize = flag.Int("members", 0, "the one size of crowd to run")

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

// relays starts three ABEs, which meet on the NATS servers if there are any, and otherwise form a chain.
func relays(t *testing.T, nats []*server.Server) (servers []*abe.Server, urls []string) {
	for i := range 3 {
		options := abe.Options{Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}
		if len(nats) > 0 {
			options.Peers = []string{nats[i].ClientURL()}
		} else if i > 0 {
			options.Peers = urls[i-1:]
		}
		relay, err := abe.Start(options)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = relay.Close() })
		servers, urls = append(servers, relay), append(urls, relay.URL())
	}
	return servers, urls
}

// traffic is what ABEs have sent.
type traffic struct{ messages, bytes uint64 }

func (t traffic) perStep(before traffic, steps int) string {
	return fmt.Sprintf("%d messages of %d kB", (t.messages-before.messages)/uint64(steps), (t.bytes-before.bytes)/uint64(steps)/1000)
}

func measure(servers []*abe.Server, betweenABEs bool) (total traffic) {
	for _, relay := range servers {
		for _, link := range relay.Links() {
			if link.ABE == betweenABEs {
				total = traffic{total.messages + link.Messages, total.bytes + link.Sent}
			}
		}
	}
	return total
}

func TestManyMembersStepTogether(t *testing.T) {
	sizes := []int{80} // enough for an ABE to treat them as a crowd
	if *crowdSize > 0 {
		sizes = []int{*crowdSize}
	} else if *full {
		sizes = []int{30, 100, 300, 1000}
	}
	for _, members := range sizes {
		t.Run(fmt.Sprint("tree/", members), func(t *testing.T) { stepTogether(t, members, nil) })
		t.Run(fmt.Sprint("nats/", members), func(t *testing.T) { stepTogether(t, members, natstest.Cluster(t)) })
	}
}

func stepTogether(t *testing.T, members int, nats []*server.Server) {
	servers, urls := relays(t, nats)
	var toMembers, between []traffic
	j := job{Play: "crowd", Members: members, Steps: max(20, size(0, 3_000_000)/members/members), onLap: func() {
		toMembers, between = append(toMembers, measure(servers, false)), append(between, measure(servers, true))
	}}
	results := spread(t, j, 6, urls...)
	for _, r := range results {
		if r.Received != 2+j.Steps {
			t.Fatalf("a member ended at step %d", r.Received)
		}
	}
	t.Logf("%d members: started in %v, %v a step, resigned in %v; peak %d MiB a process; in a step, %s to members and %s between ABEs",
		members, longest(results, "start"), longest(results, "steps")/time.Duration(j.Steps), longest(results, "resign"), results[0].PeakMiB,
		toMembers[2].perStep(toMembers[1], j.Steps), between[2].perStep(between[1], j.Steps))
}
