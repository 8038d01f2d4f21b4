package bench

import (
	"context"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/federate/hla"
	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/model"
)

// simulation is what the workloads call, of an alsp.Simulation or of the HLA link dressed as one. The calls that
// take values are the member's own, because an interface would move their arguments to the heap.
type simulation interface {
	Model() *model.Model
	Publish(class string, attributes ...string) error
	PublishInteraction(kind string) error
	SubscribeInteraction(kind string) error
	Start(context.Context) (alsp.Time, error)
	Register(number uint64, class string, unlocked ...string) (alsp.ObjectID, error)
	Lock(id alsp.ObjectID, at alsp.Time, attributes ...string) error
	Unlock(id alsp.ObjectID, at alsp.Time, attributes ...string) error
	Advance(context.Context, alsp.Time, alsp.Handler) (alsp.Time, error)
	Next(context.Context, alsp.Time, alsp.Handler) (alsp.Time, error)
	Poll(context.Context, time.Duration, alsp.Handler) error
	Sync(context.Context, string, alsp.Handler) error
	Save(label string, at alsp.Time) error
	Close() error
}

func (m *member) subscribe(class, where string) {
	if m.hla != nil {
		m.must(m.hla.Subscribe(federate.Declaration{Class: class, Where: where}))
	} else {
		m.must(m.native.Subscribe(class, alsp.Where(where)))
	}
}

func (m *member) update(id alsp.ObjectID, at alsp.Time, values ...alsp.Value) {
	if m.hla != nil {
		m.must(m.hla.Update(id, at, m.encode(values)))
	} else {
		m.must(m.native.Update(id, at, values...))
	}
}

func (m *member) interact(kind string, at alsp.Time, values ...alsp.Value) {
	if m.hla != nil {
		m.must(m.hla.Interact(kind, at, m.encode(values)))
	} else {
		m.must(m.native.Interact(kind, at, values...))
	}
}

func (m *member) resign(ctx context.Context) error {
	if m.hla != nil {
		return m.hla.Resign(ctx, nil)
	}
	return m.native.Resign(ctx)
}

func (m *member) encode(values []alsp.Value) []federate.Value {
	encoded := m.hla.values[:len(values)]
	for i := range values {
		var err error
		encoded[i].Name = acm.NameOfValue(&values[i])
		encoded[i].Data, err = acm.AppendValue(encoded[i].Data[:0], &values[i], m.hla.types[encoded[i].Name])
		m.must(err)
	}
	return encoded
}

type pollingLink interface {
	federate.Link
	Poll(context.Context, alsp.Handler) error
}

type hlaSimulation struct {
	pollingLink
	config alsp.Config
	types  map[string]*model.Type // no name has two types in the workloads' model
	values [4]federate.Value
}

func joinHLA(ctx context.Context, config alsp.Config, members int) (*hlaSimulation, error) {
	config.Model = model.MustParse(modelText(members))
	link, err := hla.Dial(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &hlaSimulation{pollingLink: link.(pollingLink), config: config, types: map[string]*model.Type{}}
	for _, class := range config.Model.Classes {
		for _, a := range class.Attributes {
			s.types[a.Name] = a.Type
		}
	}
	return s, nil
}

func (s *hlaSimulation) Model() *model.Model { return s.config.Model }

func (s *hlaSimulation) Publish(class string, attributes ...string) error {
	return s.pollingLink.Publish(federate.Declaration{Class: class, Attributes: attributes})
}

func (s *hlaSimulation) PublishInteraction(kind string) error {
	return s.pollingLink.Publish(federate.Declaration{Class: kind, Interaction: true})
}

func (s *hlaSimulation) SubscribeInteraction(kind string) error {
	return s.Subscribe(federate.Declaration{Class: kind, Interaction: true})
}

func (s *hlaSimulation) Register(number uint64, class string, unlocked ...string) (alsp.ObjectID, error) {
	return alsp.ObjectID{Origin: s.config.Name, Number: number}, s.pollingLink.Register(number, class, unlocked)
}

func (s *hlaSimulation) Lock(id alsp.ObjectID, at alsp.Time, attributes ...string) error {
	return s.Acquire(id, at, attributes)
}

func (s *hlaSimulation) Unlock(id alsp.ObjectID, at alsp.Time, attributes ...string) error {
	return s.Release(id, at, attributes)
}

func (s *hlaSimulation) Poll(ctx context.Context, _ time.Duration, h alsp.Handler) error {
	return s.pollingLink.Poll(ctx, h)
}
