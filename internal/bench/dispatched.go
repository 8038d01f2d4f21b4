package bench

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/alsp/alsp"
)

// The workloads that measure dispatches.

// receiveNumbered checks that payloads come whole and in order.
func (m *member) receiveNumbered(e *alsp.Event) {
	if len(e.Values) == 0 {
		return
	}
	// The payload follows its length.
	data := e.Values[0].Data
	ok := len(data) >= m.Bytes && int64(binary.BigEndian.Uint64(data[len(data)-m.Bytes:])) == m.tally.Received
	m.check(ok, "dispatch out of order")
	m.tally.Received++
}

func (m *member) stream(ctx context.Context) {
	if m.Index > 0 {
		receive := m.receiveNumbered
		m.subscribe("Stream", "")
		m.start(ctx)
		m.begin(ctx, receive)
		m.pollUntil(ctx, m.Count, receive)
		m.stopClock()
		m.tally.Done = m.tally.Received
		return
	}
	m.must(m.sim.Publish("Stream"))
	m.start(ctx)
	id, payload := m.register(1, "Stream"), make([]byte, m.Bytes)
	m.begin(ctx, nil)
	for n := int64(0); n < m.Count && m.err == nil; n++ {
		binary.BigEndian.PutUint64(payload, uint64(n))
		m.update(id, alsp.Untimed, alsp.Bytes("data", payload))
	}
	m.stopClock()
	m.tally.Sent = m.Count * int64(m.Members-1)
}

func (m *member) ping(ctx context.Context) {
	out, receive := inbox(1-m.Index), m.receiveNumbered
	m.must(m.sim.PublishInteraction(out))
	m.must(m.sim.SubscribeInteraction(inbox(m.Index)))
	payload := make([]byte, m.Bytes)
	send := func(n int64) {
		binary.BigEndian.PutUint64(payload, uint64(n))
		m.interact(out, alsp.Untimed, alsp.Bytes("data", payload))
		m.tally.Sent++
	}
	m.start(ctx)
	if m.Index == 1 {
		m.begin(ctx, receive)
		for n := int64(0); n < m.Count && m.err == nil; n++ {
			m.pollUntil(ctx, n+1, receive)
			send(n)
		}
		m.stopClock()
		return
	}
	trips := make([]time.Duration, m.Count)
	m.begin(ctx, receive)
	origin, before := time.Now(), time.Duration(0)
	for n := int64(0); n < m.Count && m.err == nil; n++ {
		send(n)
		m.pollUntil(ctx, n+1, receive)
		after := time.Since(origin)
		trips[n], before = after-before, after
	}
	m.stopClock()
	m.tally.Done, m.tally.Median, m.tally.P99 = m.Count, percentile(trips, 50), percentile(trips, 99)
}

func percentile(spans []time.Duration, percent int) time.Duration {
	slices.Sort(spans)
	return spans[len(spans)*percent/100]
}
