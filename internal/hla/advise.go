package hla

import (
	"maps"
	"slices"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/wire"
)

// Advisories tell a federate whether anyone cares for what it could send. Federates tell each other their active
// subscriptions for that; those of native members come from the core.

// interestKey names an attribute of a class, or an interaction class with no attribute.
type interestKey struct {
	class, attribute handle
	regional         bool
}

type advisories struct {
	// stale says that declarations, members or switches have changed since the last advice.
	stale  bool
	wanted map[*class]bool
}

// advice is what a federate was last told about an attribute of an object.
type advice struct {
	inScope, wanted bool
	rate            string
}

func init() {
	onSignal[topicInterests] = (*federate).onInterests
	onSignal[topicKnownClass] = (*federate).onKnownClass
	onPeerJoined = append(onPeerJoined, func(f *federate, p *peer) {
		if f.switches.on(advisoriesUseKnownClass) {
			for _, o := range those(f.allInstances(), func(o *instance) bool { return o.known != nil }) {
				f.signal(p, knownClassOf(o))
			}
		}
		for _, c := range slices.Concat(f.classes, f.kinds) {
			if c.followed || c.subscribed() {
				f.signal(p, interestsOf(c))
			}
		}
	})
}

func interestsOf(c *class) wire.Buffer {
	b := topicInterests.begin().Fixed(uint64(c.handle))
	add := func(h handle, d *declaration) {
		for i, s := range []subscription{d.plain, d.regional} {
			if s.active {
				b = b.Fixed(uint64(h)).Bool(i == 1).Text(s.rate)
			}
		}
	}
	add(0, &c.declaration)
	for _, a := range c.attributes {
		add(a.handle, &a.declaration)
	}
	return b
}

func (f *federate) onInterests(from *peer, r *wire.Reader) {
	c := handle(r.Fixed())
	from.interests = made(from.interests)
	maps.DeleteFunc(from.interests, func(key interestKey, _ string) bool { return key.class == c })
	for r.More() {
		key := interestKey{c, handle(r.Fixed()), r.Bool()}
		from.interests[key] = r.Text()
	}
	f.advisories.stale = true
}

func knownClassOf(o *instance) wire.Buffer {
	var known handle
	if o.known != nil {
		known = o.known.handle
	}
	return topicKnownClass.begin().Fixed(uint64(o.handle)).Fixed(uint64(known))
}

// tellKnownClass follows a discovery or a local deletion.
func (f *federate) tellKnownClass(o *instance) {
	if f.switches.on(advisoriesUseKnownClass) {
		f.broadcast(knownClassOf(o))
	}
}

func (f *federate) onKnownClass(from *peer, r *wire.Reader) {
	object, known := handle(r.Fixed()), handle(r.Fixed())
	from.knows = made(from.knows)
	from.knows[object] = known
	if o := f.byHandle.Get(object); o != nil && !f.suspended() {
		f.adviseOn(o)
	} else if o != nil {
		f.advisories.stale = true
	}
}

// demand reports whether another federate actively subscribes to an attribute at a class or above, and at which rate
// the most eager does. With an object, regions count, and so may the class that the other knows it as.
func (f *federate) demand(c *class, a *attribute, o *instance) (rate string, wanted bool) {
	var h handle
	if a != nil {
		h = a.handle
	}
	for ; c != nil; c = c.parent {
		for _, p := range f.peers {
			if o != nil && f.switches.on(advisoriesUseKnownClass) && p.knows[o.handle] != c.handle {
				continue
			}
			for _, regional := range []bool{false, true} {
				theirs, ok := p.interests[interestKey{c.handle, h, regional}]
				if !ok || regional && o != nil && !o.reaches(a, p) {
					continue
				}
				if !wanted || f.faster(theirs, rate) {
					rate, wanted = theirs, true
				}
			}
		}
	}
	return rate, wanted
}

// advise makes the callbacks that the changes since the last time call for.
func (f *federate) advise() {
	if !f.advisories.stale || f.suspended() {
		return
	}
	f.advisories.stale = false
	for _, c := range f.classes {
		wanted := slices.ContainsFunc(c.attributes, func(a *attribute) bool {
			if !a.published {
				return false
			}
			_, wanted := f.demand(c, a, nil)
			return wanted || f.core.NativesWant(c.Class, a.slot)
		})
		h := &pb.ObjectClassHandle{Data: c.data}
		f.turn(objectClassRelevance, c, c.anyPublished(), wanted,
			&pb.StartRegistrationForObjectClass{ObjectClass: h}, &pb.StopRegistrationForObjectClass{ObjectClass: h})
	}
	for _, kind := range those(f.kinds, func(kind *class) bool { return kind.published || f.advisories.wanted[kind] }) {
		_, wanted := f.demand(kind, nil, nil)
		h := &pb.InteractionClassHandle{Data: kind.data}
		f.turn(interactionRelevance, kind, kind.published, wanted || f.core.NativesWantKind(kind.Class),
			&pb.TurnInteractionsOn{InteractionClass: h}, &pb.TurnInteractionsOff{InteractionClass: h})
	}
	if f.switches.on(attributeRelevance) || f.switches.on(attributeScope) {
		for _, o := range f.allInstances() {
			f.adviseOn(o)
		}
	}
}

func (f *federate) turn(o option, c *class, published, wanted bool, on, off pb.Message) {
	switch told := f.advisories.wanted; {
	case !published:
		delete(told, c)
	case !f.switches.on(o) || told[c] == wanted:
	case wanted:
		told[c] = true
		f.push(on)
	default:
		delete(told, c)
		f.push(off)
	}
}

// adviseOn follows a change of an object's owners or regions.
func (f *federate) adviseOn(o *instance) {
	scope, relevance := f.switches.on(attributeScope), f.switches.on(attributeRelevance)
	if o.known == nil || !scope && !relevance {
		return
	}
	var entered, left, off []*attribute
	on := map[string][]*attribute{}
	o.advice = fit(o.advice, len(o.known.attributes))
	for _, a := range o.known.attributes {
		told, owned := &o.advice[a.slot], f.owns(o, a)
		if inScope := !owned && f.inScope(o, a); scope && inScope != told.inScope {
			if told.inScope = inScope; inScope {
				entered = append(entered, a)
			} else {
				left = append(left, a)
			}
		}
		if !relevance || !owned {
			told.wanted = told.wanted && owned
			continue
		}
		rate, wanted := f.demand(o.class, a, o)
		if f.core.NativesWant(o.class.Class, o.slot(a)) && a.slot != 0 {
			rate, wanted = "", true
		}
		if wanted && (!told.wanted || rate != told.rate) {
			on[rate] = append(on[rate], a)
		} else if told.wanted && !wanted {
			off = append(off, a)
		}
		told.wanted, told.rate = wanted, rate
	}
	f.pushAdvice(o, entered, left, off, on)
}

func (f *federate) inScope(o *instance, a *attribute) bool {
	return (a.plain.on || a.regional.on && f.inRegions(o, a)) && f.core.HolderOf(o.id, o.slot(a)) != ""
}

func (f *federate) pushAdvice(o *instance, entered, left, off []*attribute, on map[string][]*attribute) {
	if len(entered) > 0 {
		f.push(&pb.AttributesInScope{ObjectInstance: o.wire(), Attributes: handleSet(entered)})
	}
	if len(left) > 0 {
		f.push(&pb.AttributesOutOfScope{ObjectInstance: o.wire(), Attributes: handleSet(left)})
	}
	if len(off) > 0 {
		f.push(&pb.TurnUpdatesOffForObjectInstance{ObjectInstance: o.wire(), Attributes: handleSet(off)})
	}
	for _, rate := range slices.Sorted(maps.Keys(on)) {
		if rate == "" {
			f.push(&pb.TurnUpdatesOnForObjectInstance{ObjectInstance: o.wire(), Attributes: handleSet(on[rate])})
		} else {
			f.push(&pb.TurnUpdatesOnForObjectInstanceWithRate{ObjectInstance: o.wire(), Attributes: handleSet(on[rate]), UpdateRateDesignator: rate})
		}
	}
}
