package joint

import (
	"context"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/joint/theatre"
)

// logistics registers nothing. It owns one attribute of ground's units, and a
// unit itself while it carries it.
type logistics struct {
	*theatre.Logistics
	// What this step's deliveries call for.
	Discovered, Boarding, Granted []uint64
}

func (m *logistics) declare(l *link) {
	l.must(l.Publish("Unit.Ground", "supply", "position"))
	l.must(l.Subscribe("Unit.Ground", alsp.CreateSet("activity"), alsp.InterestSet("activity")))
	l.must(l.PublishInteraction("Landing"))
}

func (m *logistics) begin(*link) {}

func (m *logistics) wait(ctx context.Context, l *link, h alsp.Handler) (alsp.Time, error) {
	return l.step(ctx, theatre.LogisticsStep, h)
}

func (m *logistics) receive(l *link, e *alsp.Event) {
	unit := e.Object.Number
	l.track(&m.Units, e)
	switch {
	case e.Type == alsp.Create:
		m.Discovered = append(m.Discovered, unit)
	case e.Type == alsp.Update && m.Units.Get(unit).Activity == theatre.Carried:
		m.Boarding = append(m.Boarding, unit)
	case grants(e, "supply"):
		m.Granted = append(m.Granted, unit)
	case grants(e, "position"):
		m.Embark(unit)
	case e.Type == alsp.Delete:
		m.Forget(unit)
	}
}

func (m *logistics) act(l *link) {
	m.acquire(l)
	changes := m.Step()
	for _, stock := range changes.Stocks {
		report(l, stock)
	}
	for _, v := range changes.Sailed {
		l.update(groundUnit(v.Unit), position(v.Position))
	}
	for _, v := range changes.Arrived {
		l.must(l.Unlock(groundUnit(v.Unit), l.Earliest(), carriedAttributes...))
		l.must(l.Interact("Landing", l.Earliest(), target(v.Unit)))
	}
}

func (m *logistics) acquire(l *link) {
	for _, unit := range m.Discovered {
		l.must(l.Lock(groundUnit(unit), l.Earliest(), "supply"))
	}
	for _, unit := range m.Boarding {
		l.must(l.Lock(groundUnit(unit), l.Earliest(), carriedAttributes...))
	}
	for _, unit := range m.Granted {
		report(l, m.Supply(unit))
	}
	m.Discovered, m.Boarding, m.Granted = nil, nil, nil
}

func report(l *link, stock *theatre.Stock) {
	l.update(groundUnit(stock.Unit), alsp.Float("supply", stock.Level))
}
