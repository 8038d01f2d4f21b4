package bench

import (
	"context"
	"time"

	"github.com/alsp/alsp"
)

// The workloads that put one feature to work on a population of objects, which member 0 owns and member 1 has
// ghosts of. The other interfaces have twins of them, which make the same calls and the same checks.

const (
	// churnFilter passes half of the values that churned gives.
	churnFilter = "a < 2 and d > 0.5"
	churnSteps  = 4
	saveLabel   = "bench"
)

// churned is an object's value in a step. It passes churnFilter for two steps, and then fails it for two.
func churned(object, step int64) (value int64, passes bool) {
	value = (object + step) % 4
	return value, value < 2
}

func (m *member) filterText() string {
	if m.Workload == "churn" && m.Index == 1 {
		return churnFilter
	}
	return ""
}

// share is how many objects there are for the member with that index to act on.
func (m *member) share(index int) int64 {
	if m.Index != index {
		return 0
	}
	return m.Count
}

func populated(n int64) alsp.ObjectID { return alsp.ObjectID{Origin: "m0", Number: uint64(n)} }

func (m *member) populate(ctx context.Context) {
	m.must(m.sim.Publish("Entity"))
	m.subscribe("Entity", m.filterText())
	m.fill(ctx)
}

func (m *member) fill(ctx context.Context) {
	m.start(ctx)
	for n := range m.share(0) {
		m.updateEntity(m.register(n, "Entity"), second, n)
	}
	m.advance(ctx, second, nil)
	m.begin(ctx, nil)
}

// counting returns a handler that counts the deliveries of some types.
func (m *member) counting(one, other alsp.EventType) alsp.Handler {
	return func(e *alsp.Event) {
		m.check(e.Type != alsp.Denied && e.Type != alsp.Aborted, "a lock or a save was refused")
		if e.Type == one || e.Type == other {
			m.tally.Received++
		}
	}
}

// awaitAnswers goes on until requests that were stamped up to 3 have been answered.
func (m *member) awaitAnswers(ctx context.Context, answer alsp.EventType) {
	m.advance(ctx, 3*second, m.counting(answer, answer))
	m.advance(ctx, 5*second, m.counting(answer, answer))
	m.stopClock()
	m.tally.Sent, m.tally.Done = m.share(0), m.tally.Received
}

// locks has member 0 release an attribute of every object, and member 1 take it.
func (m *member) locks(ctx context.Context) {
	m.populate(ctx)
	for n := range m.share(0) {
		m.must(m.sim.Unlock(populated(n), 2*second, "a"))
	}
	for n := range m.share(1) {
		m.must(m.sim.Lock(populated(n), 3*second, "a"))
	}
	m.awaitAnswers(ctx, alsp.Granted)
}

// refresh has member 1 ask for the values of each object in turn.
func (m *member) refresh(ctx context.Context) {
	if m.hla != nil {
		m.refreshByHLA(ctx)
		return
	}
	m.populate(ctx)
	for n := range m.share(1) {
		m.must(m.native.Refresh(populated(n), 2*second))
	}
	m.awaitAnswers(ctx, alsp.Update)
}

// churn updates every object at each step, so that a quarter enter member 1's filter and a quarter leave it.
func (m *member) churn(ctx context.Context) {
	m.populate(ctx)
	for step := int64(2); step < 2+churnSteps; step++ {
		for n := range m.share(0) {
			m.updateEntity(populated(n), alsp.Time(step)*second, m.churnNext(n, step))
		}
		m.advance(ctx, alsp.Time(step)*second, m.counting(alsp.Create, alsp.Update))
	}
	m.stopClock()
}

// churnNext returns the value to send, and accounts for it.
func (m *member) churnNext(object, step int64) int64 {
	value, passes := churned(object, step)
	if m.tally.Done++; passes {
		m.tally.Sent++
	}
	return value
}

// save lasts until both members have heard that the save is on disk.
func (m *member) save(ctx context.Context) {
	m.populate(ctx)
	if m.Index == 0 {
		m.must(m.sim.Save(saveLabel, 2*second))
	}
	receive := m.counting(alsp.Committed, alsp.Committed)
	m.advance(ctx, 3*second, receive)
	for m.tally.Received == 0 && m.err == nil {
		m.must(m.sim.Poll(ctx, time.Second, receive))
	}
	m.stopClock()
	m.tally.Sent, m.tally.Done = 1, m.share(0)
}

// restore resumes in new processes from what save has left. An update then shows that the last object is back.
func (m *member) restore(ctx context.Context) {
	m.start(ctx)
	m.advance(ctx, 3*second, nil)
	m.stopClock()
	if m.Index == 0 {
		m.updateEntity(populated(m.Count-1), 4*second, 0)
		m.tally.Sent, m.tally.Done = 1, m.Count
	}
	m.advance(ctx, 4*second, m.counting(alsp.Update, alsp.Update))
}

// stateless takes part in saves with nothing of its own.
type stateless struct{}

func (stateless) Save(string, alsp.Time) ([]byte, error)  { return nil, nil }
func (stateless) Restore(string, alsp.Time, []byte) error { return nil }
