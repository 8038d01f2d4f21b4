package federate

import (
	"context"

	"github.com/alsp/alsp"
)

// DialALSP opens the default link, on which the federate has an ACM of its own.
func DialALSP(ctx context.Context, config alsp.Config) (Link, error) {
	sim, err := alsp.Join(ctx, config)
	if err != nil {
		return nil, err
	}
	return &alspLink{Simulation: sim}, nil
}

type alspLink struct {
	*alsp.Simulation
	values []alsp.Value
}

func (l *alspLink) Publish(d Declaration) error {
	if d.Interaction {
		return l.PublishInteraction(d.Class)
	}
	return l.Simulation.Publish(d.Class, d.Attributes...)
}

func (l *alspLink) Subscribe(d Declaration) error {
	if d.Interaction {
		return l.SubscribeInteraction(d.Class)
	}
	options := []alsp.SubscribeOption{alsp.CreateSet(d.Create...), alsp.Where(d.Where)}
	if d.Attributes != nil {
		options = append(options, alsp.InterestSet(d.Attributes...))
	}
	return l.Simulation.Subscribe(d.Class, options...)
}

func (l *alspLink) Unsubscribe(d Declaration) error {
	if d.Interaction {
		return l.UnsubscribeInteraction(d.Class)
	}
	return l.Simulation.Unsubscribe(d.Class)
}

func (l *alspLink) Register(number uint64, class string, unowned []string) error {
	_, err := l.Simulation.Register(number, class, unowned...)
	return err
}

func (l *alspLink) encoded(values []Value) []alsp.Value {
	l.values = l.values[:0]
	for i := range values {
		l.values = append(l.values, alsp.Encoded(values[i].Name, values[i].Data))
	}
	return l.values
}

func (l *alspLink) Update(id alsp.ObjectID, at alsp.Time, values []Value) error {
	return l.Simulation.Update(id, at, l.encoded(values)...)
}

func (l *alspLink) Interact(kind string, at alsp.Time, values []Value) error {
	return l.Simulation.Interact(kind, at, l.encoded(values)...)
}

func (l *alspLink) Acquire(id alsp.ObjectID, at alsp.Time, attributes []string) error {
	return l.Lock(id, at, attributes...)
}

func (l *alspLink) Release(id alsp.ObjectID, at alsp.Time, attributes []string) error {
	return l.Unlock(id, at, attributes...)
}

func (l *alspLink) Resign(ctx context.Context, h alsp.Handler) error {
	return l.Simulation.Resign(ctx, alsp.Handle(h))
}
