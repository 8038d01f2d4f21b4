package faults

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/alsptest"
	"github.com/alsp/alsp/internal/launch"
	"github.com/alsp/alsp/model"
)

var kills = flag.Int("kills", 4, "how many relays and NATS servers to kill during runs of the joint example")

var jointNames = []string{"ground", "air", "naval", "logistics", "sensor"}

// jointRun is one run of the joint example.
type jointRun struct {
	reports string
	members []*program
}

func (l *lab) newJointRun() *jointRun {
	l.confederation = rand.Text()
	return &jointRun{reports: l.TempDir()}
}

func (r *jointRun) launch(l *lab, name, urls string, env ...string) {
	env = append(env, "ALSP_EXPECT="+strings.Join(jointNames, ","), "ALSP_REPORT="+r.reports, "ALSP_ON_LOSS=halt")
	r.members = append(r.members, l.run(name, append(l.settings(name, urls), env...), alsptest.Binary(l), "demo", "member", name))
}

func (r *jointRun) someEnded() bool { return slices.ContainsFunc(r.members, (*program).ended) }

func (r *jointRun) digests(l *lab) map[string]string {
	digests := map[string]string{}
	for _, p := range r.members {
		l.until(p.name+" ends", p.ended)
		report, err := launch.ReadReport(launch.ReportFile(r.reports, p.name))
		if p.Wait() != nil || err != nil || !report.Resigned {
			l.Fatalf("%s ended badly: %v", p.name, p.Wait())
		}
		digests[p.name] = report.Digest
	}
	return digests
}

func (l *lab) undisturbedJoint() map[string]string {
	r := l.newJointRun()
	for _, name := range jointNames {
		r.launch(l, name, "mailbox:"+l.confederation)
	}
	return r.digests(l)
}

// clock follows a run of the joint example as an observer.
func (l *lab) clock(urls, key string) (now *atomic.Int64, stop func()) {
	config := l.config("clock", urls)
	config.Observer, config.Key, config.Model = true, key, model.MustParse("name: joint")
	ctx, cancel := context.WithCancel(l.Context())
	sim, err := alsp.Join(ctx, config)
	if err != nil {
		l.Fatal(err)
	}
	now, done := new(atomic.Int64), make(chan struct{})
	go func() {
		defer close(done)
		defer sim.Close()
		for t, err := sim.Start(ctx); err == nil && t < alsp.Day; t, err = sim.Advance(ctx, t+5*alsp.Minute, nil) {
			now.Store(int64(t))
		}
		now.Store(int64(alsp.End))
	}()
	return now, func() { cancel(); <-done }
}

// Three ABEs meet on three NATS servers, and a fourth is linked to them by TLS. Everybody has an alternative.
func TestKillingRelaysLeavesTheDigestUnchanged(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	want, key := l.undisturbedJoint(), filepath.Join(t.TempDir(), "key")
	alsptest.Output(t, "keygen", key)
	l.env = []string{"ALSP_KEY=" + key, "ALSP_LOG_LEVEL=debug"}
	victims, brokers := l.natsCluster()
	var abes []string
	for i, scheme := range []string{"tls://", "tls://", "tcp://"} {
		relay, url := l.abe(scheme+l.at(7400+i), "--peer", brokers[i]+","+brokers[(i+1)%3])
		victims, abes = append(victims, relay), append(abes, url)
	}
	leaf, leafURL := l.abe("tcp://"+l.at(7403), "--peer", abes[0]+","+abes[1])
	victims = append(victims, leaf)
	places := []string{abes[0] + "," + abes[1], abes[1] + "," + abes[2], leafURL + "," + abes[2], brokers[2] + "," + brokers[0], abes[2] + "," + abes[0]}

	random := mathrand.New(mathrand.NewPCG(1, 2))
	var pauses []time.Duration
	runs := 0
	for ; len(pauses) < *kills; runs++ {
		r := l.newJointRun()
		for i, name := range jointNames {
			r.launch(l, name, places[i], fmt.Sprint("ALSP_PACE=", 24*3600/min(*kills, 15)))
		}
		now, stop := l.clock(places[0], key)
		l.until("the run starts", func() bool { return now.Load() > 0 })
		for len(pauses) < *kills && now.Load() != int64(alsp.End) && !r.someEnded() {
			time.Sleep(time.Duration(random.Int64N(int64(200 * time.Millisecond))))
			victim := victims[random.IntN(len(victims))]
			for _, p := range victims {
				p.skip()
			}
			victim.kill()
			pause := l.longestPause(now)
			if pauses = append(pauses, pause); pause > time.Second {
				t.Logf("kill %d, of %s: %v", len(pauses), victim.name, pause)
				for _, p := range victims {
					t.Logf("%s said meanwhile:\n%s", p.name, p.said()[p.read:])
				}
			}
			victim.start()
			victim.url()
		}
		if got := r.digests(l); !maps.Equal(got, want) {
			t.Fatalf("after %d kills the digests are %v, want %v", len(pauses), got, want)
		}
		stop()
	}
	slices.Sort(pauses)
	t.Logf("%d kills in %d runs; median pause %v", len(pauses), runs, pauses[len(pauses)/2].Round(time.Millisecond))
	l.within(time.Second, slices.Max(pauses), "longest pause")
}

// longestPause watches time move further than any member could have promised before now.
func (l *lab) longestPause(now *atomic.Int64) (longest time.Duration) {
	from := now.Load()
	last, moved := from, time.Now()
	l.until("time moves again", func() bool {
		if t := now.Load(); t != last {
			longest, last, moved = max(longest, time.Since(moved)), t, time.Now()
		}
		return last == int64(alsp.End) || last > from+int64(30*alsp.Minute)
	})
	return longest
}

// A site that sends nothing to a dead ABE still places the leaf behind it, and takes the leaf's new link for a loop.
func TestLeafMovingFromADeadABEOnNATSCutsNoOtherLinkForLong(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.env = []string{"ALSP_EXPECT=ann,bob"}
	_, brokers := l.natsCluster()
	first, firstURL := l.abe(l.at(7400), "--peer", brokers[0])
	_, secondURL := l.abe(l.at(7401), "--peer", brokers[1])
	leaf, _ := l.abe(l.at(7402), "--peer", firstURL+","+secondURL)
	ann := l.member("ann", secondURL, "step")
	l.member("bob", brokers[2], "step")
	ann.expect(`(stepping\n){3}`) // by when all that was sent to the first ABE is confirmed
	leaf.skip()
	first.kill()
	l.inspect(secondURL, func(context.Context, *alsp.Inspector) error { return nil }) // the second ABE finds out by telling of it
	leaf.expect("msg=linked")
	var longest time.Duration
	ann.skip()
	for range 5 {
		began := time.Now()
		ann.expect("stepping")
		longest = max(longest, time.Since(began))
	}
	l.within(time.Second, longest, "longest pause")
}
