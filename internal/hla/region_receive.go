package hla

import (
	"bytes"
	"maps"
	"slices"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/hla/region"
	"github.com/alsp/alsp/internal/wire"
)

// subscribedRegions holds a declaration's subscription in each region.
type subscribedRegions struct {
	areas map[*area]subscription
	// kinds counts the regions that are subscribed alike, of which there are few.
	kinds map[subscription]int
}

// extent is the regions that another federate updates an attribute with.
type extent struct {
	owner   *peer
	regions []byte
}

func init() {
	do(running, func(f *federate, r *pb.SubscribeObjectClassAttributesWithRegionsRequest) error {
		return f.subscribeWithin(r.GetObjectClass(), r.GetAttributesAndRegions(), subscription{on: true, active: r.GetActive()})
	})
	do(running, func(f *federate, r *pb.SubscribeObjectClassAttributesWithRegionsAndRateRequest) error {
		if _, err := f.hertz(r.GetUpdateRateDesignator()); err != nil {
			return err
		}
		return f.subscribeWithin(r.GetObjectClass(), r.GetAttributesAndRegions(), subscription{true, r.GetActive(), r.GetUpdateRateDesignator()})
	})
	do(running, func(f *federate, r *pb.UnsubscribeObjectClassAttributesWithRegionsRequest) error {
		return f.subscribeWithin(r.GetObjectClass(), r.GetAttributesAndRegions(), subscription{})
	})
	do(running, func(f *federate, r *pb.SubscribeInteractionClassWithRegionsRequest) error {
		return f.subscribeKindWithin(r.GetInteractionClass(), r.GetRegions(), subscription{on: true, active: r.GetActive()})
	})
	do(running, func(f *federate, r *pb.UnsubscribeInteractionClassWithRegionsRequest) error {
		return f.subscribeKindWithin(r.GetInteractionClass(), r.GetRegions(), subscription{})
	})
	onSignal[topicExtents] = (*federate).onExtents
	onSignal[topicExtentsEnd] = func(f *federate, _ *peer, r *wire.Reader) {
		if h := handle(r.Fixed()); f.byHandle.Get(h) == nil { // otherwise they hold until its delete is due
			delete(f.regions.extents, h)
		}
	}
	onPeerLeft = append(onPeerLeft, func(f *federate, gone *peer) {
		for h := range f.regions.extents {
			f.dropExtents(h, gone)
		}
		for _, o := range f.allInstances() {
			delete(o.regions.reached, gone)
		}
	})
}

func (f *federate) subscribeWithin(h *pb.ObjectClassHandle, list *pb.AttributeSetRegionSetPairList, s subscription) error {
	c, all, err := f.classPlacements(h, list, s.on)
	changed := false
	for _, p := range all {
		changed = f.setRegions(&p.attribute.declaration, p.areas, s) || changed
	}
	if !changed {
		return err
	}
	return f.resubscribe(c)
}

func (f *federate) subscribeKindWithin(h *pb.InteractionClassHandle, set *pb.RegionHandleSet, s subscription) error {
	kind, err := f.kind(h)
	if err != nil {
		return err
	}
	areas, err := f.areaSet(set)
	if err == nil && s.on {
		if areas, err = f.usableAreas(set, kind); err == nil {
			err = f.maySubscribe(kind)
		}
	}
	if err != nil || !f.setRegions(&kind.declaration, areas, s) {
		return err
	}
	return f.resubscribeKind(kind)
}

// setRegions changes a subscription in some regions, and reports whether their sum has changed.
func (f *federate) setRegions(d *declaration, areas areaSet, s subscription) bool {
	in, before := &d.regions, d.regional
	in.areas, in.kinds, f.regions.stale = made(in.areas), made(in.kinds), true
	for a := range areas {
		if old, ok := in.areas[a]; ok {
			delete(in.areas, a)
			in.kinds[old]--
			a.subscriptions--
		}
		if s.on {
			in.areas[a] = s
			in.kinds[s]++
			a.subscriptions++
		}
		f.regions.matcher.set(a)
	}
	d.regional = subscription{}
	for kind, count := range in.kinds {
		if count > 0 && (!d.regional.on || f.faster(kind.rate, d.regional.rate)) {
			d.regional.on, d.regional.rate = true, kind.rate
		}
		d.regional.active = d.regional.active || count > 0 && kind.active
	}
	return d.regional != before
}

// matcher matches sent regions with those that the federate subscribes in.
type matcher struct {
	index region.Index[*area]
	// The attributes of an update mostly share their regions, so the latest search is kept: one of the regions that
	// it found, or nil if there are none.
	sent    []byte
	found   *area
	scratch region.Region
}

func (m *matcher) set(a *area) {
	if m.sent = m.sent[:0]; a.subscriptions > 0 {
		m.index.Set(a, a.committed)
	} else {
		m.index.Delete(a)
	}
}

// overlaps reports whether a message sent with those regions meets a regional subscription.
func (f *federate) overlaps(d *declaration, sent []byte) bool {
	m, subscribed := &f.regions.matcher, func(a *area) bool { return d.regions.areas[a].on }
	if len(sent) == 0 {
		return true
	}
	if bytes.Equal(sent, m.sent) && (m.found == nil || subscribed(m.found)) {
		return m.found != nil
	}
	m.sent, m.found = append(m.sent[:0], sent...), nil
	for r := wire.NewReader(sent); r.More(); {
		m.scratch = region.Read(&r, m.scratch)
		if m.index.Search(m.scratch, func(a *area) bool { m.found = a; return subscribed(a) }) {
			return true
		}
	}
	return false
}

func readRegions(sent []byte) (all []region.Region) {
	for r := wire.NewReader(sent); r.More(); {
		all = append(all, region.Read(&r, nil))
	}
	return all
}

// meet reports whether an attribute's regions, which may be the default, overlap some others.
func meet(sent, others []byte) bool {
	return len(sent) == 0 || slices.ContainsFunc(readRegions(others), func(r region.Region) bool {
		return slices.ContainsFunc(readRegions(sent), r.Overlaps)
	})
}

// conveyed returns sent regions for a callback, or nil.
func (f *federate) conveyed(sent []byte) *pb.ConveyedRegionSet {
	if len(sent) == 0 || !f.switches.on(conveyRegions) {
		return nil
	}
	set := new(pb.ConveyedRegionSet)
	for _, r := range readRegions(sent) {
		ranges := new(pb.ConveyedRegion)
		for _, x := range r {
			ranges.DimensionAndRange = append(ranges.DimensionAndRange,
				&pb.DimensionAndRange{DimensionHandle: f.dimensionWire(x.Dimension), RangeBounds: &pb.RangeBounds{Lower: x.Lower, Upper: x.Upper}})
		}
		set.ConveyedRegions = append(set.ConveyedRegions, ranges)
	}
	return set
}

// inRegions reports whether the owner's regions meet our regional subscription to an attribute.
func (f *federate) inRegions(o *instance, a *attribute) bool {
	return f.overlaps(&a.declaration, f.regions.extents[o.handle][a.handle].regions)
}

func (f *federate) dropExtents(object handle, owner *peer) {
	of := f.regions.extents[object]
	if maps.DeleteFunc(of, func(_ handle, e extent) bool { return e.owner == owner }); len(of) == 0 {
		delete(f.regions.extents, object)
	}
}

func (f *federate) onExtents(from *peer, r *wire.Reader) {
	h := handle(r.Fixed())
	for f.dropExtents(h, from); r.More(); {
		f.regions.extents[h] = made(f.regions.extents[h])
		a := handle(r.Fixed())
		f.regions.extents[h][a] = extent{from, bytes.Clone(r.Bytes())}
	}
	if o := f.byHandle.Get(h); o != nil {
		f.reconsider(o)
	}
}

func (f *federate) reconsider(o *instance) {
	if o.known == nil {
		f.discover(o)
		return
	}
	f.adviseOn(o)
	f.tellReach(o)
}

// reconsiderRegions goes over the objects that have regions, once for any number of changes to ours.
func (f *federate) reconsiderRegions() {
	if !f.regions.stale {
		return
	}
	f.regions.stale = false
	for _, h := range slices.Sorted(maps.Keys(f.regions.extents)) {
		if o := f.byHandle.Get(h); o != nil {
			f.reconsider(o)
		}
	}
}

// tellReach tells the owners, for their advisories, which attributes we find in our regions.
func (f *federate) tellReach(o *instance) {
	of := f.regions.extents[o.handle]
	if len(of)+len(o.regions.inReach) == 0 {
		return
	}
	inReach := those(o.known.attributes, func(a *attribute) bool { return a.regional.on && of[a.handle].owner != nil && f.inRegions(o, a) })
	if !slices.Equal(inReach, o.regions.inReach) {
		o.regions.inReach = inReach
		f.broadcast(topicReach.about(o, inReach))
	}
}
