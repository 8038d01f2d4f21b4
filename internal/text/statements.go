package text

import (
	"fmt"
	"strings"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/launch"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/syntax"
)

func (s *session) carryOut(st *syntax.Statement) error {
	if s.sim == nil {
		return s.join(st)
	}
	sim, id := s.sim, alsp.ObjectID{Origin: st.Origin, Number: st.Number}
	switch st.Verb {
	case syntax.Update:
		return sim.Update(id, st.Time, s.valuesOf(st)...)
	case syntax.Interaction:
		return sim.Interact(st.Name, st.Time, s.valuesOf(st)...)
	case syntax.Register:
		_, err := sim.Register(st.Number, st.Name, st.Attributes...)
		return err
	case syntax.Delete:
		return sim.Delete(id, st.Time)
	case syntax.Refresh:
		return sim.Refresh(id, st.Time, st.Attributes...)
	case syntax.RefreshClass:
		return sim.RefreshClass(st.Name, st.Time, st.Attributes...)
	case syntax.Lock:
		return sim.Lock(id, st.Time, st.Attributes...)
	case syntax.Unlock:
		return sim.Unlock(id, st.Time, st.Attributes...)
	case syntax.Locks:
		return s.locks(id)
	case syntax.Publish:
		return s.hint(sim.Publish(st.Name, st.Attributes...), st.Name, "publish")
	case syntax.PublishInteraction:
		return s.hint(sim.PublishInteraction(st.Name), st.Name, "publish")
	case syntax.Unpublish:
		return s.hint(sim.Unpublish(st.Name), st.Name, "unpublish")
	case syntax.UnpublishInteraction:
		return s.hint(sim.UnpublishInteraction(st.Name), st.Name, "unpublish")
	case syntax.Subscribe:
		return s.hint(sim.Subscribe(st.Name, subscribeOptions(st)...), st.Name, "subscribe")
	case syntax.SubscribeInteraction:
		return s.hint(sim.SubscribeInteraction(st.Name), st.Name, "subscribe")
	case syntax.IgnoreInteraction:
		return sim.IgnoreInteraction(st.Name)
	case syntax.Unsubscribe:
		return s.hint(sim.Unsubscribe(st.Name), st.Name, "unsubscribe")
	case syntax.UnsubscribeInteraction:
		return s.hint(sim.UnsubscribeInteraction(st.Name), st.Name, "unsubscribe")
	case syntax.Save:
		return sim.Save(st.Name, st.Time)
	case syntax.Saved:
		return refusal.New(refusal.State, "no state was asked for: say saved only as the next statement after a save line")
	case syntax.Join:
		return refusal.New(refusal.State, "this simulation has already joined as %q: another needs an ACM or a connection of its own", sim.Name())
	case syntax.Resign:
		return s.resign(st.Keep)
	}
	return s.wait(st.Verb, st.Time, st.Name)
}

// hint adds the right statement to the refusal of one that took an interaction kind for a class, or the reverse.
func (s *session) hint(err error, name, verb string) error {
	if refusal.CodeOf(err) != refusal.Unknown || s.config.Model == nil {
		return err
	}
	_, noClass := s.config.Model.Class(name)
	_, noKind := s.config.Model.Kind(name)
	switch {
	case noClass != nil && noKind == nil && strings.Contains(err.Error(), noClass.Error()):
		return refusal.New(refusal.Unknown, "%q is an interaction kind, not an object class: write %s", name, line(verb+" interaction").name(name))
	case noKind != nil && noClass == nil && strings.Contains(err.Error(), noKind.Error()):
		return refusal.New(refusal.Unknown, "%q is an object class, not an interaction kind: write %s", name, line(verb).name(name))
	}
	return err
}

func (s *session) join(st *syntax.Statement) error {
	if st.Verb != syntax.Join && s.notJoined != nil {
		return refusal.New(refusal.State, "the simulation has not joined, because its join failed")
	}
	if st.Verb != syntax.Join {
		return refusal.New(refusal.State, "the simulation has not joined: begin with join NAME lookahead SECONDS, or join NAME observer")
	}
	if st.Name == "" {
		// An empty name would be filled in from the environment.
		return refusal.New(refusal.Syntax, "the name is empty: give the simulation one")
	}
	config := s.config
	config.Name, config.Observer, config.Lookahead = st.Name, st.Observer, max(st.Time, 0)
	if st.Saves {
		config.State = remoteState{s}
	}
	err := launch.CheckName(st.Name)
	if err == nil {
		s.sim, err = alsp.Join(s.ctx, config)
	}
	if err != nil {
		s.notJoined = fmt.Errorf("the join on line %d failed: %w", s.in.number, err)
		return err
	}
	s.say(s.begin("joined").name(s.sim.Name()))
	return nil
}

func (s *session) resign(keep bool) error {
	options := []alsp.ResignOption{alsp.Handle(s.deliver)}
	if keep {
		options = append(options, alsp.Keep())
	}
	if err := s.sim.Resign(s.ctx, options...); err != nil {
		return err
	}
	s.resigned = true
	s.say(s.begin("resigned"))
	return nil
}

func (s *session) valuesOf(st *syntax.Statement) []alsp.Value {
	s.values = s.values[:0]
	for _, v := range st.Values {
		s.values = append(s.values, alsp.JSON(v.Name, v.JSON))
	}
	return s.values
}

func subscribeOptions(st *syntax.Statement) []alsp.SubscribeOption {
	options := []alsp.SubscribeOption{alsp.CreateSet(st.Create...)}
	if st.Interest != nil {
		options = append(options, alsp.InterestSet(st.Interest...))
	}
	if st.Where != "" {
		options = append(options, alsp.Where(st.Where))
	}
	return options
}

func (s *session) locks(id alsp.ObjectID) error {
	locks, err := s.sim.Locks(id)
	if err == nil {
		s.say(s.begin("locks").object(id).locks(locks))
	}
	return err
}

// wait takes the statement's parts by value, because a save parses another one meanwhile.
func (s *session) wait(verb syntax.Verb, t alsp.Time, label string) (err error) {
	s.out.flush()
	s.in.beginWait()
	defer s.in.endWait()
	var answer line
	switch verb {
	case syntax.Start:
		t, err = s.sim.Start(s.ctx)
		answer = s.begin("started").stamp(t)
	case syntax.Advance:
		t, err = s.sim.Advance(s.ctx, t, s.deliver)
		answer = s.begin("grant").time(t)
	case syntax.Next:
		t, err = s.sim.Next(s.ctx, t, s.deliver)
		answer = s.begin("grant").time(t)
	case syntax.Poll:
		err = s.sim.Poll(s.ctx, time.Duration(t), s.deliver)
		answer = s.begin("polled")
	case syntax.Sync:
		err = s.sim.Sync(s.ctx, label, s.deliver)
		answer = s.begin("synced").name(label)
	case syntax.Verify:
		var faults []alsp.Inconsistency
		faults, err = s.sim.Verify(s.ctx, s.deliver)
		for _, f := range faults {
			s.say(s.begin("inconsistent").object(f.Object).name(f.Attribute).text(f.Why))
		}
		answer = s.begin("verified").number(len(faults))
	}
	if err == nil {
		s.say(answer)
	}
	return err
}
