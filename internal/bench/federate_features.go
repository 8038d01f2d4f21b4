package bench

import (
	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/internal/bench/typed"
)

// The twins of the workloads on objects, on the federate layer.

// lastCycle comes after every answer and every step of churn.
const lastCycle = 2 + churnSteps

// typedPopulation has its objects from the first cycle, starts the clock in the next, and acts from cycle 2 on.
func (m *member) typedPopulation(f *federate.Federate) {
	entities := federate.ObjectsOf[typed.Entity](f)
	entities.Where(m.filterText())
	f.OnStart(func() { m.createAll(entities) })
	f.At(second, func() { f.Sync("go", m.startClock) })
	entities.OnGranted(func(*typed.Entity, federate.Attribute) { m.tally.Received++ })
	entities.OnUpdate(func(*typed.Entity) {
		if f.Now() > second {
			m.tally.Received++
		}
	})
	f.OnNotice(func(d federate.Delivery) {
		if d.Type == alsp.Committed {
			m.tally.Received++
			m.stopClock()
		}
	})
	f.OnCycle(func() {
		cycle := int64(f.Now() / second)
		if m.typedAct(f, entities, cycle); cycle == lastCycle {
			f.Sync("done", nil)
		}
	})
}

func (m *member) typedAct(f *federate.Federate, entities federate.Objects[*typed.Entity], cycle int64) {
	each := func(index int, act func(*typed.Entity)) {
		for e := range entities.All() {
			if m.Index != index {
				return
			}
			act(e)
		}
	}
	switch w := m.Workload; {
	case w == "save" && cycle == 2:
		if m.tally.Sent, m.tally.Done = 1, m.share(0); m.Index == 0 {
			f.Fail(f.Save(saveLabel))
		}
	case w == "restore" && m.tally.End == 0:
		if m.stopClock(); m.Index == 0 {
			setEntity(entities.Get(populated(m.Count)), -1)
			m.tally.Sent, m.tally.Done = 1, m.Count
		}
	case w == "save" || w == "restore":
	case cycle == lastCycle:
		m.stopClock()
	case w == "churn" && cycle >= 2:
		each(0, func(e *typed.Entity) { setEntity(e, m.churnNext(int64(e.ID().Number)-1, cycle)) })
	case w == "locks" && cycle == 2:
		each(0, func(e *typed.Entity) { e.Release(typed.EntityA) })
		m.tally.Sent, m.tally.Done = m.share(0), m.share(0)
	case w == "locks" && cycle == 3:
		each(1, func(e *typed.Entity) { e.Acquire(typed.EntityA) })
	}
}

func (m *member) createAll(entities federate.Objects[*typed.Entity]) {
	for n := range m.share(0) {
		setEntity(entities.Create(), n)
	}
}

// typedRegistration keeps the first two members going at a walk until the late one has all the objects.
func (m *member) typedRegistration(f *federate.Federate) {
	const walk = 500 // steps a second
	entities, late := federate.ObjectsOf[typed.Entity](f), isLate(m.Workload, m.Index)
	if !late {
		federate.OnInteraction(f, func(typed.To0) { f.Stop() })
		f.OnStart(func() { f.Sync("go", m.startClock) })
		f.At(second, func() { m.createAll(entities) })
		f.At(2*second, func() { f.SetScale(walk) })
	}
	if m.Index == 0 {
		f.At(second, m.stopClock)
		m.tally.Sent = 2 * m.Count
		return
	}
	entities.OnDiscover(func(*typed.Entity) {
		if m.tally.Received++; m.tally.Received < m.Count {
			return
		}
		if m.stopClock(); late {
			f.Post(func() {
				federate.Send(f, typed.To0{})
				f.Stop()
			})
		} else {
			m.tally.Done = m.Count
			m.cue()
		}
	})
}
