package federate

import (
	"context"
	"slices"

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
	from   []Value // what each was made of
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

// encoded converts values. The federate encodes into one buffer, so most are where they were in the last message.
func (l *alspLink) encoded(values []Value) []alsp.Value {
	for len(l.values) < len(values) {
		l.values, l.from = append(l.values, alsp.Value{}), append(l.from, Value{})
	}
	for i := range values {
		v, was := &values[i], &l.from[i]
		if len(v.Data) == 0 || len(v.Data) != len(was.Data) || &v.Data[0] != &was.Data[0] || v.Name != was.Name {
			l.values[i], *was = alsp.Encoded(v.Name, v.Data), *v
		}
	}
	return l.values[:len(values)]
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

func (l *alspLink) OwnsPart(id alsp.ObjectID) bool {
	locks, _ := l.Locks(id) // none, if it has been deleted
	return slices.ContainsFunc(locks, func(lock alsp.Lock) bool { return lock.State == alsp.Locked })
}

func (l *alspLink) Resign(ctx context.Context, h alsp.Handler) error {
	return l.Simulation.Resign(ctx, alsp.Handle(h))
}
