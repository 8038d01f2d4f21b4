package faults

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func TestStoppedSubscriberBoundsMemoryAndLosesNothing(t *testing.T) {
	onPaths(t, "mailbox tcp nats", func(l *lab, servers []*program, places []string) {
		l.env = []string{"ALSP_EXPECT=source,sink"}
		source, sink := l.member("source", places[0], "source"), l.member("sink", places[1], "sink")
		source.expect("started")
		sink.expect("started")
		sink.signal(syscall.SIGSTOP)
		everybody, before := append(servers, source, sink), map[*program]int{}
		for _, p := range everybody {
			before[p] = p.memory("RssAnon")
		}
		_ = source.input.Close()
		source.expect(`still waiting.*in=send.*waiting_for="sink`)
		for _, p := range everybody {
			grown := p.memory("RssAnon") - before[p]
			if l.Logf("%s grew by %d KiB", p.name, grown); grown > loadSize*loadCount/2>>10 {
				l.Error("that is half the load or more")
			}
		}
		sink.signal(syscall.SIGCONT)
		sink.expect("got all")
	})
}

func TestStoppedObserverHoldsNobodyBackAndIsToldWhyItWasDropped(t *testing.T) {
	onPaths(t, "mailbox tcp nats", func(l *lab, _ []*program, places []string) {
		source := l.member("source", places[0], "source")
		source.expect("started")
		observer := l.member("observer", places[1], "sink", "observer")
		observer.expect("started")
		observer.signal(syscall.SIGSTOP)
		_ = source.input.Close()
		source.expect("sent all")
		observer.signal(syscall.SIGCONT)
		observer.expect("failed: .*dropped.*fell more than 64 MiB behind")
	})
}

var soak = flag.Duration("soak", 2*time.Second, "how long members join and resign; from 10 minutes on, memory must be flat")

var heapLine = regexp.MustCompile(`heap (\d+)`)

// weight is in KiB: the live heap of a program that reports it, and otherwise the private memory.
func (p *program) weight() int {
	if lines := heapLine.FindAllStringSubmatch(p.said(), -1); len(lines) > 0 {
		size, _ := strconv.Atoi(lines[len(lines)-1][1])
		return size >> 10
	}
	return p.memory("RssAnon")
}

func TestSoakWithJoinsAndResignations(t *testing.T) {
	onPaths(t, "mailbox tcp nats", func(l *lab, servers []*program, places []string) {
		ann, bob, cat := l.trio(places)
		watched := slices.DeleteFunc(append(servers, ann, bob, cat), func(p *program) bool { return strings.HasPrefix(p.name, "nats") })
		end, weights := time.Now().Add(*soak), map[*program][]int{}
		var guests atomic.Int64
		var lanes sync.WaitGroup
		for _, place := range places {
			lanes.Go(func() {
				for time.Now().Before(end) && !l.Failed() {
					l.visit(fmt.Sprint("guest", guests.Add(1)), place)
				}
			})
		}
		defer lanes.Wait()
		for ; time.Now().Before(end) && !l.Failed(); time.Sleep(*soak / 100) {
			for _, p := range watched {
				weights[p] = append(weights[p], p.weight())
			}
		}
		lanes.Wait()
		l.Logf("%d members joined and resigned", guests.Load())
		for _, p := range watched {
			if strings.Contains(p.said(), "lost guest") {
				l.Errorf("%s took a resignation for a loss", p.name)
			}
			if *soak >= 10*time.Minute && !l.Failed() {
				l.wantFlat(p.name, weights[p])
			}
		}
	})
}

func (l *lab) visit(name, place string) {
	ctx, cancel := context.WithTimeout(l.Context(), *patience)
	defer cancel()
	config := l.config(name, place)
	config.Logger = slog.New(slog.NewTextHandler(l.Output(), nil))
	if _, err := walk(ctx, config, 6, nil, func(int) {}); err != nil {
		l.Errorf("%s: %v", name, err)
	}
}

func (l *lab) wantFlat(name string, weights []int) {
	var medians []int
	for part := range slices.Chunk(weights[len(weights)%5:], len(weights)/5) {
		medians = append(medians, slices.Sorted(slices.Values(part))[len(part)/2])
	}
	if l.Logf("%s, KiB in each fifth of the time: %v", name, medians); medians[4] > medians[1]*5/4+256 {
		l.Error("it grows")
	}
}
