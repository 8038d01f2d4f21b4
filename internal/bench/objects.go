package bench

import (
	"context"
	"time"

	"github.com/alsp/alsp"
)

// The workloads that measure object management.

// registration has member 0 register, member 1 discover, and member 2 join afterwards.
func (m *member) registration(ctx context.Context) {
	[]func(context.Context){m.registerAll, m.discoverAll, m.joinLate}[m.Index](ctx)
	for m.err == nil && m.now != alsp.End {
		m.next(ctx, alsp.End, m.receiveObject)
	}
}

func (m *member) receiveObject(e *alsp.Event) {
	if e.Type != alsp.Create {
		return
	}
	a, _ := e.Float("a")
	m.check(len(e.Values) == 4 && uint64(a) == e.Object.Number, "an object has the wrong values")
	m.check(isLate(m.Workload, m.Index) || int64(a) == m.tally.Received, "object out of order")
	m.tally.Received++
}

func (m *member) registerAll(ctx context.Context) {
	m.must(m.sim.Publish("Entity"))
	m.must(m.sim.SubscribeInteraction(inbox(0)))
	m.start(ctx)
	m.begin(ctx, nil)
	for n := int64(0); n < m.Count && m.err == nil; n++ {
		m.updateEntity(m.register(n, "Entity"), alsp.Untimed, n)
	}
	m.stopClock()
	m.tally.Sent = 2 * m.Count
	// Time would end without the late joiner, so wait for its greeting.
	m.pollUntil(ctx, 1, func(e *alsp.Event) {
		if e.Type == alsp.Interaction {
			m.tally.Received++
		}
	})
}

func (m *member) discoverAll(ctx context.Context) {
	m.subscribe("Entity", "")
	m.start(ctx)
	m.begin(ctx, m.receiveObject)
	m.pollUntil(ctx, m.Count, m.receiveObject)
	m.stopClock()
	m.tally.Done = m.tally.Received
	m.cue()
}

func (m *member) joinLate(ctx context.Context) {
	m.subscribe("Entity", "")
	m.must(m.sim.PublishInteraction(inbox(0)))
	m.start(ctx)
	m.interact(inbox(0), alsp.Untimed)
	m.tally.Sent++
	for m.tally.Received < m.Count && m.err == nil && m.now != alsp.End {
		m.next(ctx, alsp.End, m.receiveObject)
	}
	m.stopClock()
}

// filter alternates steps of two classes, of which one is filtered and passes.
// The difference between the receiver's times for the two is the filter's cost.
func (m *member) filter(ctx context.Context) {
	const objects, updates = 100, 5000
	classes := [2]string{"Plain", "Filtered"}
	if m.Index == 0 {
		m.must(m.sim.Publish(classes[0]))
		m.must(m.sim.Publish(classes[1]))
	} else {
		m.subscribe(classes[0], "")
		m.subscribe(classes[1], "position within circle(50, 8, 200000)")
	}
	m.start(ctx)
	for n := 0; m.Index == 0 && n < 2*objects; n++ {
		m.register(int64(n), classes[n%2])
	}
	positions := m.scatter(updates)
	receive := func(e *alsp.Event) {
		if len(e.Values) == 1 {
			m.tally.Received++
		}
	}
	var spans [2][]time.Duration
	m.begin(ctx, nil)
	for step := 0; step < 2*int(m.Count) && m.err == nil; step++ {
		t := alsp.Time(step+1) * second
		for n := 0; m.Index == 0 && n < updates; n++ {
			id := alsp.ObjectID{Origin: memberName(0), Number: uint64(n%objects*2 + step%2)}
			m.update(id, t, alsp.Encoded("position", positions[n]))
			m.tally.Sent++
		}
		// Once everything has arrived, only the receiver's own work is timed.
		m.must(m.sim.Sync(ctx, t.String(), receive))
		before := time.Now()
		m.advance(ctx, t, receive)
		spans[step%2] = append(spans[step%2], time.Since(before))
	}
	m.stopClock()
	if m.err == nil {
		m.tally.Done = m.tally.Received
		m.tally.FilterNanos = float64(percentile(spans[1], 50)-percentile(spans[0], 50)) / updates
	}
}

// scatter encodes positions on a diagonal that runs nearly across the filter's circle.
func (m *member) scatter(count int) [][]byte {
	class, err := m.sim.Model().Class("Plain")
	if !m.must(err) {
		return nil
	}
	positions := make([][]byte, count)
	for n := range positions {
		offset := 2.8*float64(n)/float64(count) - 1.4
		positions[n], err = class.Attributes[1].Type.Append(nil, map[string]any{"lat": 50 + offset, "lon": 8 + offset})
		m.must(err)
	}
	return positions
}
