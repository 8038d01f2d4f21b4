package hla

import (
	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/hla/region"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// This file lays out what a federate has besides its core, at rest. Users keep saves, so a change here needs a new
// format version and a reader for the old one.

type stateCoder struct {
	*coder
	f *federate
}

func (f *federate) appendState() []byte {
	s := stateCoder{new(coder), f}
	s.federate()
	return s.b
}

// readState follows the replacement of the core.
func (f *federate) readState(state []byte) error {
	r := wire.NewReader(state)
	f.reset()
	f.learnModel()
	stateCoder{&coder{r: &r}, f}.federate()
	// The core has forgotten its wait, which is begun again.
	switch t := &f.time; {
	case t.wait == regulating:
		t.wait = polling
		f.core.Deregulate()
	case t.wait == constraining:
		t.wait = polling
	case t.advancing() && t.request.mode == acm.NextEvent && t.latest != untimed:
		t.request.mode, t.request.to = acm.Advancing, t.latest
	}
	f.advisories.stale = true
	return r.Err()
}

func (s stateCoder) federate() {
	f := s.f
	number(s.coder, &f.switches.enabled, &f.registered, &f.regions.created)
	number(s.coder, &f.switches.automaticResign)
	s.peers()
	table(s.coder, &f.regions.areas, func(h *handle, a **area) { s.area(fresh(a)); *h = (*a).handle })
	for _, classes := range [][]*class{f.classes, f.kinds} {
		for i := range s.count(len(classes)) {
			s.declarations(classes[i])
		}
	}
	table(s.coder, &f.advisories.wanted, func(c **class, wanted *bool) { s.class(c); s.flags(wanted) })
	table(s.coder, &f.reserved, func(name *string, reserved *bool) { s.texts(name); s.flags(reserved) })
	instances := f.allInstances()
	list(s.coder, &instances, func(o **instance) {
		if s.instance(fresh(o)); s.reading() {
			f.addInstance(*o)
		}
	})
	table(s.coder, &f.regions.extents, func(object *handle, of *map[handle]extent) {
		number(s.coder, object)
		table(s.coder, of, func(a *handle, e *extent) { number(s.coder, a); s.peer(&e.owner); s.bytes(&e.regions) })
	})
	s.ownership(&f.ownership)
	s.syncPoints(&f.syncPoints)
	s.timekeeping(&f.time)
	number(s.coder, &f.inbox.heldBytes)
	list(s.coder, &f.inbox.held, s.held)
}

func (s stateCoder) peer(p **peer) {
	var name string
	if *p != nil {
		name = (*p).name
	}
	if s.texts(&name); s.reading() && name != "" {
		*p = s.f.peerNamed(name)
	}
}

func (s stateCoder) peers() {
	peers := s.f.federates() // those that are read are met again
	list(s.coder, &peers, func(p **peer) {
		s.peer(p)
		table(s.coder, &(*p).interests, func(key *interestKey, rate *string) {
			number(s.coder, &key.class, &key.attribute)
			s.flags(&key.regional)
			s.texts(rate)
		})
	})
}

func (s stateCoder) class(c **class) {
	isKind, among := *c != nil && s.f.kindByHandle[(*c).handle] == *c, s.f.classByHandle
	if s.flags(&isKind); isKind {
		among = s.f.kindByHandle
	}
	reference(s.coder, c, func(c *class) handle { return c.handle }, entryOf(among))
}

func (s stateCoder) attribute(of *class, a **attribute) {
	reference(s.coder, a, func(a *attribute) handle { return a.handle }, entryOf(of.byHandle))
}

func (s stateCoder) area(a *area) {
	used := a.committed != nil
	if s.flags(&used); used && s.reading() {
		a.committed = region.Region{}
	}
	number(s.coder, &a.handle)
	for _, r := range []*region.Region{&a.pending, &a.committed} {
		list(s.coder, r, func(x *region.Range) { number(s.coder, &x.Dimension, &x.Lower, &x.Upper) })
	}
}

func (s stateCoder) areaInUse(a **area) {
	reference(s.coder, a, func(a *area) handle { return a.handle }, entryOf(s.f.regions.areas))
}

func (s stateCoder) declarations(c *class) {
	s.declaration(&c.declaration)
	for i := range s.count(len(c.attributes)) {
		s.declaration(&c.attributes[i].declaration)
	}
	s.flags(&c.followed)
	table(s.coder, &c.directed, func(kind **class, d *directed) { s.class(kind); s.flags(&d.published, &d.subscribed, &d.universally) })
	for i := range c.tally {
		number(s.coder, &c.tally[i])
	}
}

func (s stateCoder) subscription(x *subscription) {
	s.flags(&x.on, &x.active)
	s.texts(&x.rate)
}

func (s stateCoder) delivery(d *delivery) {
	number(s.coder, &d.order)
	number(s.coder, &d.transport)
}

func (s stateCoder) declaration(d *declaration) {
	s.flags(&d.published)
	s.subscription(&d.plain)
	s.delivery(&d.delivery)
	within := d.regions.areas
	table(s.coder, &within, func(a **area, x *subscription) {
		s.areaInUse(a)
		if s.subscription(x); s.reading() {
			s.f.setRegions(d, areaSet{*a: true}, *x)
		}
	})
}

func (s stateCoder) instance(o *instance) {
	s.texts(&o.id.Origin, &o.name)
	number(s.coder, &o.id.Number)
	number(s.coder, &o.handle)
	s.class(&o.class)
	s.class(&o.known)
	s.flags(&o.wasUpdated, &o.wasReflected)
	list(s.coder, &o.deliveries, s.delivery)
	list(s.coder, &o.advice, func(a *advice) { s.flags(&a.inScope, &a.wanted); s.texts(&a.rate) })
	list(s.coder, &o.offers, func(x *offer) { number(s.coder, &x.of); s.bytes(&x.tag); s.flags(&x.told) })
	list(s.coder, &o.regions.inReach, func(a **attribute) { s.attribute(o.known, a) })
	table(s.coder, &o.regions.reached, func(p **peer, handles *[]handle) {
		s.peer(p)
		list(s.coder, handles, func(h *handle) { number(s.coder, h) })
	})
	placements := o.placements()
	list(s.coder, &placements, func(p *placement) {
		s.attribute(o.known, &p.attribute)
		table(s.coder, &p.areas, func(a **area, in *bool) { s.areaInUse(a); *in = true })
	})
	if s.reading() {
		o.place(placements, true)
		o.encodeRegions()
	}
}

func (s stateCoder) property(p *property) {
	reference(s.coder, &p.object, func(o *instance) handle { return o.handle }, s.f.byHandle.Get)
	s.attribute(p.object.known, &p.attribute)
}

func (s stateCoder) ownership(o *ownership) {
	table(s.coder, &o.acquiring, func(p *property, q **acquisition) {
		s.property(p)
		number(s.coder, &fresh(q).manner)
		s.bytes(&(*q).tag)
		s.peer(&(*q).owner)
	})
	table(s.coder, &o.tenures, func(p *property, t **tenure) {
		s.property(p)
		s.flags(&fresh(t).divesting, &(*t).confirming)
		list(s.coder, &(*t).bids, func(b *bid) { s.peer(&b.by); number(s.coder, &b.manner); s.bytes(&b.tag) })
	})
}

func (s stateCoder) syncPoints(points *syncPoints) {
	list(s.coder, &points.open, func(at **syncPoint) {
		p := fresh(at)
		number(s.coder, &p.id)
		s.texts(&p.label)
		s.bytes(&p.tag)
		list(s.coder, &p.set, func(name *string) { s.texts(name) })
		s.flags(&p.everyone, &p.closed, &p.announced)
		p.achieved = made(p.achieved)
		table(s.coder, &p.achieved, func(name *string, success *bool) { s.texts(name); s.flags(success) })
	})
}

func (s stateCoder) timekeeping(t *timekeeping) {
	number(s.coder, &t.now, &t.lookahead, &t.promised, &t.request.to, &t.latest)
	s.flags(&t.regulating, &t.constrained, &t.wantRegulation, &t.wantConstraint, &t.asynchronous)
	number(s.coder, &t.wait)
	number(s.coder, &t.request.mode)
	number(s.coder, &t.request.reach)
	r := &t.retractions
	number(s.coder, &r.first)
	number(s.coder, &r.count)
	list(s.coder, &r.sent, func(stamp *simtime.Time) { number(s.coder, stamp) })
	table(s.coder, &r.deleted, func(n *uint64, o **instance) { number(s.coder, n); s.instance(fresh(o)) })
	list(s.coder, &r.early, func(m *earlyMessage) { number(s.coder, &m.handle); number(s.coder, &m.stamp) })
}

func (s stateCoder) held(m *heldMessage) {
	e, classes, index := fresh(&m.event), s.f.classes, 0
	if number(s.coder, &e.Type); e.Type == acm.Interaction {
		classes = s.f.kinds
	}
	if !s.reading() {
		index = e.Class.Index
	}
	number(s.coder, &index)
	e.Class = classes[index].Class
	number(s.coder, &e.Time, &m.extras.Stamp)
	s.texts(&e.From, &e.Object.Origin, &e.Reason)
	number(s.coder, &e.Object.Number, &m.extras.Retraction)
	s.bytes(&m.extras.Annex)
	list(s.coder, &e.Values, func(v *acm.Field) { number(s.coder, &v.Slot); s.bytes(&v.Data) })
}
