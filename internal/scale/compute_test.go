package scale

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/process"
)

// work is a fixed amount of arithmetic, so it takes longer when its core is taken away.
func work(rounds int) (x uint64) {
	for range rounds {
		x = x*6364136223846793005 + 1442695040888963407
		x ^= x >> 29
	}
	return x
}

func roundsIn(d time.Duration) int {
	const sample = 20_000_000
	began := time.Now()
	runtime.KeepAlive(work(sample))
	return int(float64(sample) * float64(d) / float64(time.Since(began)))
}

// compute works for a varying time at each step, so that members wait for each other, and tells the others the result.
func compute(ctx context.Context, m *member) error {
	err := m.startWithUnits(ctx)
	if err == nil {
		_, err = m.Register(0, "Unit")
	}
	chance := rand.New(rand.NewPCG(uint64(m.index), 0))
	for step := 1; step <= m.Steps && err == nil; step++ {
		runtime.KeepAlive(work(m.Work/2 + chance.IntN(m.Work)))
		t := alsp.Time(step) * alsp.Minute
		if err = m.report(0, t); err == nil {
			err = m.advance(ctx, t, m.count)
		}
	}
	m.lap("steps")
	return err
}

// occupy keeps every core busy until the test ends.
func occupy(t *testing.T) {
	var hogs sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		hogs.Go(func() {
			for t.Context().Err() == nil {
				runtime.KeepAlive(work(100_000))
			}
		})
	}
	t.Cleanup(hogs.Wait)
}

// runOver gives a run over TCP a relay process of its own, so that the relay polls only when the members do.
func runOver(t *testing.T, j job, path string) []result {
	if path == "mailbox" {
		return spread(t, j, j.Members, "mailbox:")
	}
	url, relay, err := process.StartServer(t.Context(), job{Play: relayPlay}.command(t))
	if err != nil {
		t.Fatal(err)
	}
	defer relay.Stop()
	return spread(t, j, j.Members, url)
}

// pollingGain returns the time asleep divided by the time with polling, as the geometric mean of pairs of runs, and
// its standard error. Beside busy neighbours one pair says little, so it goes on until the error is small.
func pollingGain(t *testing.T, j job, path string) (gain, uncertainty float64) {
	const precision = 0.02
	var digest uint64
	var n, sum, squares float64
	order := []string{"on", "off"}
	for n < float64(size(1, 6)) || uncertainty > precision && n < 50 {
		took := map[string]time.Duration{}
		for _, polling := range order {
			t.Setenv("ALSP_POLLING", polling)
			results := runOver(t, j, path)
			if r := results[0]; r.Received != j.Steps*(j.Members-1) || digest != 0 && r.Digest != digest {
				t.Fatalf("with polling %s: %+v, after the digest %d", polling, r, digest)
			}
			digest, took[polling] = results[0].Digest, longest(results, "steps")
		}
		slices.Reverse(order)
		x := math.Log(float64(took["off"]) / float64(took["on"]))
		if n, sum, squares = n+1, sum+x, squares+x*x; n > 1 {
			uncertainty = math.Sqrt((squares - sum*sum/n) / (n - 1) / n)
		}
	}
	return math.Exp(sum / n), uncertainty
}

func TestMembersThatComputeWithAndWithoutPolling(t *testing.T) {
	steps := []time.Duration{10 * time.Microsecond, 100 * time.Microsecond, time.Millisecond, 10 * time.Millisecond}[:size(1, 4)]
	perMillisecond := roundsIn(time.Millisecond)
	for _, machine := range []string{"quiet", "busy"}[:size(1, 2)] {
		for _, path := range []string{"mailbox", "tcp"} {
			for _, members := range []int{2, 8}[:size(1, 2)] {
				t.Run(fmt.Sprintf("%s/%s/%d", machine, path, members), func(t *testing.T) {
					if machine == "busy" {
						occupy(t)
					}
					for _, step := range steps {
						t.Run(step.String(), func(t *testing.T) {
							j := job{Play: "compute", Members: members, Work: perMillisecond * int(step) / int(time.Millisecond)}
							j.Steps = size(20, int(time.Second/(step+40*time.Microsecond))/members)
							gain, uncertainty := pollingGain(t, j, path)
							t.Logf("speed with polling, against sleeping: %.2f ± %.2f", gain, uncertainty)
						})
					}
				})
			}
		}
	}
}
