package bench

import (
	"cmp"
	"context"
	"math/rand/v2"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/internal/bench/typed"
	"github.com/alsp/alsp/model"
)

// The workloads that also run on the federate layer. Each does the same work and checks as its plain twin.

// typedInbox sends and receives one of the generated kinds, which all look alike.
type typedInbox struct {
	send   func(*federate.Federate, alsp.Time, []byte)
	listen func(*federate.Federate, func())
}

func inboxOf[T ~struct{ Data []byte }, P federate.Interaction[T]]() typedInbox {
	return typedInbox{
		func(f *federate.Federate, at alsp.Time, data []byte) { federate.SendAt[T, P](f, at, T{Data: data}) },
		func(f *federate.Federate, receive func()) { federate.OnInteraction[T, P](f, func(T) { receive() }) },
	}
}

var typedInboxes = []typedInbox{
	inboxOf[typed.To0](), inboxOf[typed.To1](), inboxOf[typed.To2](), inboxOf[typed.To3](),
	inboxOf[typed.To4](), inboxOf[typed.To5](), inboxOf[typed.To6](), inboxOf[typed.To7](),
}

func playFederate(ctx context.Context, m *member) error {
	config := federate.Config{Config: m.config(), Classes: typed.Classes, Step: second, Publish: []federate.Declaration{{Class: "Entity"}, {Class: inbox(0)}}}
	config.Model, config.State = model.MustParse(typed.Model), nil
	setUp := m.typedPopulation
	switch config.End = lastCycle * second; m.Workload {
	case "exercise":
		config.End, setUp = alsp.Time(m.Count)*second, func(f *federate.Federate) { m.typedRun(f, m.typedExercise(f)) }
	case "phold":
		config.End, config.Step, setUp = alsp.Time(m.Count)*second, 0, func(f *federate.Federate) { m.typedRun(f, m.typedPhold(f)) }
		for i := 1; i < m.Members; i++ {
			config.Publish = append(config.Publish, federate.Declaration{Class: inbox(i)})
		}
	case "register":
		config.End, setUp = 0, m.typedRegistration
	}
	f, err := federate.New(config)
	if err != nil {
		return err
	}
	setUp(f)
	err = f.Run(ctx)
	return cmp.Or(m.err, err)
}

// typedRun calls send in every cycle but the last.
func (m *member) typedRun(f *federate.Federate, send func()) {
	f.OnStart(func() {
		f.Sync("go", func() {
			m.startClock()
			send()
		})
	})
	f.OnCycle(func() {
		if f.Fail(m.err); f.Now() < f.Config().End {
			send()
			return
		}
		m.stopClock()
		m.tally.Done = m.tally.Received
		f.Sync("done", nil)
	})
}

func (m *member) typedPhold(f *federate.Federate) (send func()) {
	var others []typedInbox
	for i := range m.Members {
		if i != m.Index {
			others = append(others, typedInboxes[i])
		}
	}
	random := rand.New(rand.NewPCG(uint64(m.Index), 1))
	var latest alsp.Time
	end, owed, payload := f.Config().End, 16, make([]byte, 8)
	typedInboxes[m.Index].listen(f, func() {
		m.check(f.Delivery().Time >= latest, "event out of order")
		latest = f.Now()
		m.tally.Received++
		owed++
	})
	return func() {
		for ; owed > 0; owed-- {
			if stamp := f.Now() + second + alsp.Time(random.ExpFloat64()*float64(second)); stamp < end {
				others[random.IntN(len(others))].send(f, stamp, payload)
				m.tally.Sent++
			}
		}
	}
}

func (m *member) typedExercise(f *federate.Federate) (send func()) {
	entities := federate.ObjectsOf[typed.Entity](f)
	var mine [owned]*typed.Entity
	for i := range mine {
		mine[i] = entities.Create()
	}
	var step int64
	entities.OnUpdate(func(e *typed.Entity) {
		m.check(int64(e.A()) == step*owned+m.tally.Received%owned && e.D() == e.A()+0.75, "update out of order")
		m.tally.Received++
	})
	update := func() {
		step++
		for i, e := range mine {
			setEntity(e, step*owned+int64(i))
		}
		m.tally.Sent += owned * int64(m.Members-1)
	}
	update() // the first values, with which the objects are announced
	return func() {
		if f.Now() > 0 {
			m.check(m.tally.Received == m.tally.Sent, "a step lacks updates")
			update()
		}
	}
}

func setEntity(e *typed.Entity, n int64) {
	v := float64(n)
	e.SetA(v)
	e.SetB(v + 0.25)
	e.SetC(v + 0.5)
	e.SetD(v + 0.75)
}
