package bench

import (
	"context"
	"math/rand/v2"

	"github.com/alsp/alsp"
)

// The workloads that measure the advance of time.

func (m *member) step(ctx context.Context) {
	m.start(ctx)
	m.begin(ctx, nil)
	for t := int64(1); t <= m.Count && m.err == nil; t++ {
		m.advance(ctx, alsp.Time(t)*second, nil)
	}
	m.stopClock()
	if m.Index == 0 {
		m.tally.Done = m.Count
	}
}

func (m *member) sparse(ctx context.Context) {
	const period = 10 * second
	t := period * alsp.Time(m.Index) / alsp.Time(m.Members)
	m.start(ctx)
	m.begin(ctx, nil)
	for ; m.tally.Done < m.Count && m.err == nil; m.tally.Done++ {
		t += period
		m.check(m.next(ctx, t, nil) == t, "wrong grant")
	}
	m.stopClock()
	m.next(ctx, alsp.End, nil)
}

func (m *member) phold(ctx context.Context) {
	var others []string
	for i := range m.Members {
		if i != m.Index {
			others = append(others, inbox(i))
			m.must(m.sim.PublishInteraction(inbox(i)))
		}
	}
	m.must(m.sim.SubscribeInteraction(inbox(m.Index)))
	random := rand.New(rand.NewPCG(uint64(m.Index), 1))
	end := alsp.Time(m.Count) * second
	var now, latest alsp.Time
	owed, payload := 16, make([]byte, 8)
	receive := func(e *alsp.Event) {
		if e.Type == alsp.Interaction {
			m.check(e.Time >= latest && e.Time >= now, "event out of order")
			latest = e.Time
			m.tally.Received++
			owed++
		}
	}
	m.start(ctx)
	m.begin(ctx, nil)
	for ; now < end && m.err == nil; now = m.next(ctx, end, receive) {
		for ; owed > 0; owed-- {
			if stamp := now + second + alsp.Time(random.ExpFloat64()*float64(second)); stamp < end {
				m.interact(others[random.IntN(len(others))], stamp, alsp.Bytes("data", payload))
				m.tally.Sent++
			}
		}
	}
	m.stopClock()
	m.tally.Done = m.tally.Received
}

// owned is how many objects each member of exercise updates at every step.
const owned = 100

func (m *member) exercise(ctx context.Context) {
	m.must(m.sim.Publish("Entity"))
	m.subscribe("Entity", "")
	m.start(ctx)
	var objects [owned]alsp.ObjectID
	for i := range objects {
		objects[i] = m.register(int64(i), "Entity")
	}
	var step int64
	receive := func(e *alsp.Event) {
		// Each sender's updates come together, in the order sent.
		if a, ok := e.Float("a"); ok {
			m.check(int64(a) == step*owned+m.tally.Received%owned && len(e.Values) == 4, "update out of order")
			m.tally.Received++
		}
	}
	m.begin(ctx, nil)
	for step = 1; step <= m.Count && m.err == nil; step++ {
		t := alsp.Time(step) * second
		for i, id := range objects {
			m.updateEntity(id, t, step*owned+int64(i))
		}
		m.tally.Sent += owned * int64(m.Members-1)
		m.advance(ctx, t, receive)
		m.check(m.tally.Received == m.tally.Sent, "a step lacks updates")
	}
	m.stopClock()
	m.tally.Done = m.tally.Received
}

func (m *member) updateEntity(id alsp.ObjectID, at alsp.Time, n int64) {
	v := float64(n)
	m.update(id, at, alsp.Float("a", v), alsp.Float("b", v+0.25), alsp.Float("c", v+0.5), alsp.Float("d", v+0.75))
}

// idle has the first member busy elsewhere while the rest wait for it.
func (m *member) idle(ctx context.Context) {
	m.start(ctx)
	m.begin(ctx, nil)
	if m.Index == 0 {
		m.cue()
		m.awaitCue()
	}
	m.advance(ctx, 2*second, nil)
	m.stopClock()
}
