package connect_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

func TestNewcomerKnowsEverybodyWhenReady(t *testing.T) {
	onEveryPath(t, func(t *testing.T, places [][]string) {
		stranger := open(t, "another", places[0]...)
		var g group
		for i := range 6 {
			m := open(t, "test", places[i%len(places)]...)
			group{m}.until("ready", func() bool { return m.ready })
			if g = append(g, m); len(m.peers) != i {
				t.Fatalf("member %d was ready with %d peers", i, len(m.peers))
			}
		}
		append(g, stranger).each("acquainted", func(m *member) bool { return m == stranger || len(m.peers) == 5 })
		if len(stranger.peers) > 0 {
			t.Error("confederations are mixed")
		}
	})
}

func (g group) chatter(random *rand.Rand, records int) {
	for range records {
		m := g[random.IntN(len(g))]
		to := slices.DeleteFunc(g.without(m), func(*member) bool { return random.IntN(3) == 0 })
		m.send(random.IntN(1<<random.IntN(18)), wire.Key(random.IntN(3)), to...)
		if random.IntN(10) == 0 {
			m.Hint(wire.Hint{Bound: wire.Key(random.IntN(3)), Need: wire.Key(random.IntN(3))})
			m.poll()
		}
	}
}

func TestRecordsArriveOnceAndInOrder(t *testing.T) {
	onEveryPath(t, func(t *testing.T, places [][]string) {
		g := assemble(t, 4, places...)
		g.chatter(rand.New(rand.NewPCG(1, 2)), 1000)
		g[0].send(17<<20, wire.Urgent, g[1], g[2])
		g[0].send(1, wire.Urgent, g[1])
		g.settle()
	})
}

func TestStoppedMemberHoldsBackOnlyItsSendersAndLosesNothing(t *testing.T) {
	onEveryPath(t, func(t *testing.T, places [][]string) {
		g := assemble(t, 3, places...)
		a, b, stopped := g[0], g[1], g[2]
		a.send(100, wire.Urgent, stopped)
		for range 100 {
			a.send(50<<10, wire.Urgent, b)
			g[:2].until("credit", func() bool { return !a.Congested() })
		}
		for sent := 0; !slices.Contains(a.Congestion(), a.peers[stopped.ID()]); sent += 1000 {
			if sent > 4<<20 {
				t.Fatal("no congestion")
			}
			a.send(1000, wire.Urgent, stopped)
		}
		if !a.Congested() || a.Drained() {
			t.Error("the stopped member does not hold its sender back")
		}
		g.settle()
	})
}

func TestClosingMemberIsDownAfterItsRecords(t *testing.T) {
	onEveryPath(t, func(t *testing.T, places [][]string) {
		g := assemble(t, 3, places...)
		for i := range 4 { // the numbers and slots of those that leave are used again
			leaver := g[0]
			leaver.send(100, wire.Never, g[1:]...)
			g.until("drained", leaver.Drained)
			_ = leaver.Close()
			g = g[1:]
			g.each("down", func(m *member) bool { return m.down[leaver.ID()] != "" })
			if !bytes.Equal(g[0].got[leaver.ID()], leaver.sent[g[0].ID()]) || g[0].down[leaver.ID()] != stream.Closed {
				t.Fatalf("down with %q and records missing", g[0].down[leaver.ID()])
			}
			g = append(g, open(t, "test", places[i%len(places)]...))
			g.each("acquainted", func(m *member) bool { return m.ready && len(m.peers) == 2 })
			g[0].send(10, wire.Urgent, g[1:]...)
			g.settle()
		}
	})
}

func TestDroppedMemberIsToldWhy(t *testing.T) {
	onEveryPath(t, func(t *testing.T, places [][]string) {
		g := assemble(t, 2, places...)
		g[0].Drop(g[0].peers[g[1].ID()], "the operator said so")
		g[1].send(10, wire.Urgent, g[0])
		g.until("told", func() bool { return g[1].err != nil && len(g[0].down) == 1 })
		if !errors.Is(g[1].err, stream.ErrDropped) || !strings.Contains(g[1].err.Error(), "the operator said so") || len(g[0].got) > 0 {
			t.Errorf("error %v, and data %v", g[1].err, g[0].got)
		}
	})
}

func (m *member) step(step int, others []wire.Peer, report []byte) {
	m.Send(others, report, wire.Never)
	m.Hint(wire.Hint{Bound: wire.Key(step + 1), Need: wire.Key(step)})
	for id := range m.peers {
		for len(m.got[id]) < step*len(report) && m.err == nil {
			if !m.poll() {
				m.Wait(time.Second)
			}
		}
	}
	m.Flush()
}

func TestMembersStepTogether(t *testing.T) {
	onEveryPath(t, func(t *testing.T, places [][]string) {
		const steps = 100
		g := assemble(t, 4, places...)
		var running sync.WaitGroup
		for _, m := range g {
			running.Go(func() {
				for step := 1; step <= steps; step++ {
					m.step(step, []wire.Peer{0, 1, 2}, []byte{1})
				}
			})
		}
		running.Wait()
		if got := len(g[0].got[g[1].ID()]); got != steps {
			t.Errorf("%d reports", got)
		}
	})
}

func TestWrongHintOnlyDelays(t *testing.T) {
	onEveryPath(t, func(t *testing.T, places [][]string) {
		g := assemble(t, 2, places...)
		for _, m := range g {
			m.Hint(wire.Hint{Bound: 1, Need: 100})
			m.Flush()
		}
		g[0].send(10, 50, g[1])
		g[0].Flush()
		g[1:].until("released", func() bool { return len(g[1].got) > 0 })
	})
}

func TestWakeAndWaitAreSafeBesideClose(t *testing.T) {
	onEveryPath(t, func(t *testing.T, places [][]string) {
		m := assemble(t, 1, places...)[0]
		var running sync.WaitGroup
		running.Go(func() { m.Wait(time.Hour) })
		running.Go(m.Wake)
		_ = m.Close()
		running.Wait()
		if m.poll(); !errors.Is(m.err, stream.ErrClosed) {
			t.Errorf("after Close: %v", m.err)
		}
	})
}

type counter struct {
	*member
	bytes int
}

func (c *counter) Data(_ wire.Peer, records []byte) { c.bytes += len(records) }

func TestSteadyTrafficDoesNotAllocate(t *testing.T) {
	for _, name := range []string{"memory", "mailbox", "tcp"} {
		g := assemble(t, 2, layouts[name](t)...)
		sink, to, record := &counter{member: g[1]}, []wire.Peer{0}, make([]byte, 1000)
		exchange := func() {
			g[0].Send(to, record, wire.Urgent)
			g[0].poll()
			for sink.bytes = 0; sink.bytes == 0; {
				if got, _ := sink.Poll(sink); !got {
					sink.Wait(time.Second)
				}
			}
		}
		testing.AllocsPerRun(2000, exchange)
		if allocations := testing.AllocsPerRun(1000, exchange); allocations > 0 {
			t.Errorf("%s: %v allocations a record", name, allocations)
		}
	}
}
