package hla

import (
	"slices"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/fedpro/pb"
)

// HLA declares class by class, and the core branch by branch. So the schema keeps what the federate has said, and
// the core is given all that could follow from it.

func init() {
	do(running, (*federate).publish)
	do(running, func(f *federate, r *pb.UnpublishObjectClassRequest) error {
		c, err := f.class(r.GetObjectClass())
		if err != nil {
			return err
		}
		return f.unpublish(c, c.attributes)
	})
	do(running, func(f *federate, r *pb.UnpublishObjectClassAttributesRequest) error {
		c, attributes, err := f.classAttributes(r.GetObjectClass(), r.GetAttributes())
		if err != nil {
			return err
		}
		return f.unpublish(c, attributes)
	})
	do(running, func(f *federate, r *pb.PublishInteractionClassRequest) error {
		return f.publishKind(r.GetInteractionClass(), true)
	})
	do(running, func(f *federate, r *pb.UnpublishInteractionClassRequest) error {
		return f.publishKind(r.GetInteractionClass(), false)
	})

	active, passive := subscription{on: true, active: true}, subscription{on: true}
	subscribeAttributes[*pb.SubscribeObjectClassAttributesRequest](active)
	subscribeAttributes[*pb.SubscribeObjectClassAttributesWithRateRequest](active)
	subscribeAttributes[*pb.SubscribeObjectClassAttributesPassivelyRequest](passive)
	subscribeAttributes[*pb.SubscribeObjectClassAttributesPassivelyWithRateRequest](passive)
	subscribeAttributes[*pb.UnsubscribeObjectClassAttributesRequest](subscription{})
	do(running, func(f *federate, r *pb.UnsubscribeObjectClassRequest) error {
		c, err := f.class(r.GetObjectClass())
		if err != nil {
			return err
		}
		return f.subscribe(c, c.attributes, subscription{})
	})
	do(running, func(f *federate, r *pb.SubscribeInteractionClassRequest) error {
		return f.subscribeKind(r.GetInteractionClass(), active)
	})
	do(running, func(f *federate, r *pb.SubscribeInteractionClassPassivelyRequest) error {
		return f.subscribeKind(r.GetInteractionClass(), passive)
	})
	do(running, func(f *federate, r *pb.UnsubscribeInteractionClassRequest) error {
		return f.subscribeKind(r.GetInteractionClass(), subscription{})
	})

	declareDirected[*pb.PublishObjectClassDirectedInteractionsRequest](func(d *directed) { d.published = true })
	declareDirected[*pb.UnpublishObjectClassDirectedInteractionsRequest](func(d *directed) { d.published = false })
	declareDirected[*pb.UnpublishObjectClassDirectedInteractionsWithSetRequest](func(d *directed) { d.published = false })
	declareDirected[*pb.SubscribeObjectClassDirectedInteractionsRequest](func(d *directed) { d.subscribed, d.universally = true, false })
	declareDirected[*pb.SubscribeObjectClassDirectedInteractionsUniversallyRequest](func(d *directed) { d.subscribed, d.universally = true, true })
	declareDirected[*pb.UnsubscribeObjectClassDirectedInteractionsRequest](func(d *directed) { d.subscribed = false })
	declareDirected[*pb.UnsubscribeObjectClassDirectedInteractionsWithSetRequest](func(d *directed) { d.subscribed = false })
}

// classRequest is a call about an object class.
type classRequest interface {
	pb.Message
	GetObjectClass() *pb.ObjectClassHandle
}

func (f *federate) publish(r *pb.PublishObjectClassAttributesRequest) error {
	c, attributes, err := f.classAttributes(r.GetObjectClass(), r.GetAttributes())
	if err != nil || len(attributes) == 0 {
		return err
	}
	if !c.anyPublished() { // the privilege to delete comes with the class
		c.attributes[0].published = true
	}
	for _, a := range attributes {
		a.published = true
	}
	return f.republish(c)
}

func (f *federate) unpublish(c *class, attributes []*attribute) error {
	if err := f.mustNotAcquire(func(o *instance, a *attribute) bool { return o.known == c && slices.Contains(attributes, a) }); err != nil {
		return err
	}
	for _, a := range attributes {
		a.published = false
	}
	if others := c.attributes[1:]; len(attributes) > 0 && !slices.ContainsFunc(others, func(a *attribute) bool { return a.published }) {
		c.attributes[0].published = false
	}
	for _, o := range f.allInstances() {
		if o.known != c {
			continue
		}
		if lost := those(f.owned(o), func(a *attribute) bool { return !a.published }); len(lost) > 0 {
			if err := f.divest(o, lost, nil); err != nil {
				return err
			}
		}
	}
	return f.republish(c)
}

func (f *federate) republish(c *class) error {
	f.advisories.stale = true
	defer f.onPublished(c)
	if !c.anyPublished() {
		return f.core.Unpublish(c.Name)
	}
	return f.core.Publish(c.Name, namesOf(those(c.attributes, func(a *attribute) bool { return a.published })))
}

func (f *federate) publishKind(h *pb.InteractionClassHandle, published bool) error {
	kind, err := f.kind(h)
	if err != nil {
		return err
	}
	kind.published, f.advisories.stale = published, true
	return f.core.PublishKind(kind.Name, true) // the core's publication only decides what it refuses
}

func subscribeAttributes[R interface {
	classRequest
	GetAttributes() *pb.AttributeHandleSet
}](s subscription) {
	do(running, func(f *federate, r R) error {
		c, attributes, err := f.classAttributes(r.GetObjectClass(), r.GetAttributes())
		s := s
		if rated, ok := any(r).(interface{ GetUpdateRateDesignator() string }); ok && err == nil {
			s.rate = rated.GetUpdateRateDesignator()
			_, err = f.hertz(s.rate)
		}
		if err != nil {
			return err
		}
		return f.subscribe(c, attributes, s)
	})
}

func (f *federate) subscribe(c *class, attributes []*attribute, s subscription) error {
	for _, a := range attributes {
		a.plain = s
	}
	return f.resubscribe(c)
}

// resubscribe follows any change of the subscriptions to an object class. The core goes on following a class that
// the federate has left, because the objects that it has discovered stay known until they are deleted.
func (f *federate) resubscribe(changed *class) error {
	changed.followed = changed.followed || slices.ContainsFunc(changed.attributes, (*attribute).subscribed)
	for _, c := range those(f.classes, func(c *class) bool { return c.followed && c.is(changed) && !f.switches.on(delaySubscriptions) }) {
		names := []string{}
		for above := c; above != nil; above = above.parent {
			names = append(names, namesOf(those(above.attributes, (*attribute).subscribed))...)
		}
		if err := f.core.Subscribe(c.Name, interest.Subscription{Interest: names}); err != nil {
			return err
		}
	}
	f.broadcast(interestsOf(changed))
	for _, o := range f.allInstances() {
		if o.known == nil && o.class.is(changed) {
			f.discover(o)
		}
	}
	f.advisories.stale = true
	return nil
}

func (f *federate) subscribeKind(h *pb.InteractionClassHandle, s subscription) error {
	kind, err := f.kind(h)
	if err == nil && s.on {
		err = f.maySubscribe(kind)
	}
	if err != nil {
		return err
	}
	kind.plain = s
	return f.resubscribeKind(kind)
}

// resubscribeKind follows any change of the subscriptions to an interaction class.
func (f *federate) resubscribeKind(kind *class) error {
	branch := acm.Inherit
	if kind.subscribed() || slices.ContainsFunc(f.classes, func(c *class) bool { return c.directed[kind].subscribed }) {
		branch = acm.Pass
	}
	if f.broadcast(interestsOf(kind)); f.switches.on(delaySubscriptions) {
		return nil
	}
	return f.core.SubscribeKind(kind.Name, branch)
}

// followEverything leaves subscriptions to be evaluated as each message is delivered, if the FOM asks for that.
func (f *federate) followEverything() {
	if !f.switches.on(delaySubscriptions) || f.followedModel == f.model {
		return
	}
	f.followedModel = f.model
	for _, c := range f.classes {
		f.check(f.core.Subscribe(c.Name, interest.Subscription{Interest: namesOf(c.attributes)}))
	}
	for _, kind := range f.kinds {
		f.check(f.core.SubscribeKind(kind.Name, acm.Pass))
	}
}

// declareDirected registers a call about directed interactions. One without a set is about all that were declared.
func declareDirected[R classRequest](change func(*directed)) {
	do(running, func(f *federate, r R) error {
		c, err := f.class(r.GetObjectClass())
		if err != nil {
			return err
		}
		kinds := those(f.kinds, func(kind *class) bool { return c.directed[kind] != directed{} })
		if listed, ok := any(r).(interface {
			GetInteractionClasses() *pb.InteractionClassHandleSet
		}); ok {
			if kinds, err = f.kindSet(listed.GetInteractionClasses()); err != nil {
				return err
			}
		}
		return f.declareDirected(c, kinds, change)
	})
}

func (f *federate) kindSet(set *pb.InteractionClassHandleSet) (kinds []*class, _ error) {
	for _, h := range set.GetInteractionClassHandle() {
		kind, err := f.kind(h)
		if err != nil {
			return nil, err
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}

func (f *federate) declareDirected(c *class, kinds []*class, change func(*directed)) error {
	c.directed = made(c.directed)
	for _, kind := range kinds {
		d := c.directed[kind]
		change(&d)
		c.directed[kind] = d
		if err := f.core.PublishKind(kind.Name, true); err != nil {
			return err
		}
		if err := f.resubscribeKind(kind); err != nil {
			return err
		}
	}
	return nil
}

// directedAt sums up the declarations of an interaction class for an object class and those above it.
func (c *class) directedAt(kind *class) (sum directed) {
	for ; c != nil; c = c.parent {
		d := c.directed[kind]
		sum = directed{sum.published || d.published, sum.subscribed || d.subscribed, sum.universally || d.subscribed && d.universally}
	}
	return sum
}
