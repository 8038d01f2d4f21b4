package record

import (
	"context"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/journal"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/wire"
)

// plainDeclarations take nothing but a name.
var plainDeclarations = map[journal.Op]func(*alsp.Simulation, string) error{
	journal.Unpublish:              (*alsp.Simulation).Unpublish,
	journal.PublishInteraction:     (*alsp.Simulation).PublishInteraction,
	journal.UnpublishInteraction:   (*alsp.Simulation).UnpublishInteraction,
	journal.Unsubscribe:            (*alsp.Simulation).Unsubscribe,
	journal.SubscribeInteraction:   (*alsp.Simulation).SubscribeInteraction,
	journal.IgnoreInteraction:      (*alsp.Simulation).IgnoreInteraction,
	journal.UnsubscribeInteraction: (*alsp.Simulation).UnsubscribeInteraction,
}

func (s *standIn) perform(ctx context.Context, step *step) error {
	if step.isMessage() {
		return s.send(step)
	}
	sim, c := s.sim, step.call
	if declare := plainDeclarations[c.Op]; declare != nil {
		return declare(sim, c.Name)
	}
	switch c.Op {
	case journal.Publish:
		return sim.Publish(c.Name, c.Attributes...)
	case journal.Subscribe:
		options := []alsp.SubscribeOption{alsp.CreateSet(c.Create...), alsp.Where(c.Filter)}
		if c.Attributes != nil {
			options = append(options, alsp.InterestSet(c.Attributes...))
		}
		return sim.Subscribe(c.Name, options...)
	case journal.Register:
		if c.Object.Origin == s.Name {
			_, err := sim.Register(c.Object.Number, c.Name, c.Attributes...)
			return err
		}
	case journal.Refresh:
		return sim.Refresh(c.Object, c.At, c.Attributes...)
	case journal.RefreshClass:
		return sim.RefreshClass(c.Name, c.At, c.Attributes...)
	case journal.Lock:
		return sim.Lock(c.Object, c.At, c.Attributes...)
	case journal.Unlock:
		return sim.Unlock(c.Object, c.At, c.Attributes...)
	case journal.Sync:
		return sim.Sync(ctx, c.Name, nil)
	}
	return nil // a stand-in has no state to save
}

func (s *standIn) send(step *step) error {
	e := &s.event
	if !decode(e, &step.Record, s.Name, step.numbering) {
		return wire.ErrMalformed
	}
	s.values = s.values[:0]
	for _, f := range e.Values {
		s.values = append(s.values, alsp.Encoded(f.Attribute.Name, f.Data))
	}
	switch {
	case step.Kind == record.Update:
		return s.sim.Update(e.Object, e.Time, s.values...)
	case step.Kind == record.Interaction:
		return s.sim.Interact(e.Class.Name, e.Time, s.values...)
	case e.Reason == "deleted": // the others follow from the resignation
		return s.sim.Delete(e.Object, e.Time)
	}
	return nil
}
