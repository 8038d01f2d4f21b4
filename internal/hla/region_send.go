package hla

import (
	"bytes"
	"slices"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// A message carries its regions, so it is matched as they were when it was sent. An owner also tells the others
// of an object's regions whenever they change, since discovery and scope do not wait for a message.

const (
	topicExtents = regionTopics + iota
	topicExtentsEnd
	topicReach
	topicProvideWithin
)

type instanceRegions struct {
	associations []association // by slot of the known class; nil while all have the default region
	// reached holds the attributes that each subscriber has found in its regions.
	reached map[*peer][]handle
	// inReach holds those that we have told the owners are in ours.
	inReach []*attribute
}

type association struct {
	areas   areaSet
	encoded []byte
}

func init() {
	answer(running, func(f *federate, r *pb.RegisterObjectInstanceWithRegionsRequest) (pb.Message, error) {
		h, err := f.registerWithin(r.GetObjectClass(), nil, r.GetAttributesAndRegions())
		return &pb.RegisterObjectInstanceWithRegionsResponse{Result: h}, err
	})
	answer(running, func(f *federate, r *pb.RegisterObjectInstanceWithNameAndRegionsRequest) (pb.Message, error) {
		h, err := f.registerWithin(r.GetObjectClass(), &r.ObjectInstanceName, r.GetAttributesAndRegions())
		return &pb.RegisterObjectInstanceWithNameAndRegionsResponse{Result: h}, err
	})
	do(running, func(f *federate, r *pb.AssociateRegionsForUpdatesRequest) error {
		return f.changeAssociations(r.GetObjectInstance(), r.GetAttributesAndRegions(), true)
	})
	do(running, func(f *federate, r *pb.UnassociateRegionsForUpdatesRequest) error {
		return f.changeAssociations(r.GetObjectInstance(), r.GetAttributesAndRegions(), false)
	})
	do(running, func(f *federate, r *pb.SendInteractionWithRegionsRequest) error {
		return f.interactWithin(r.GetInteractionClass(), r.GetParameterValues(), r.GetRegions(), &message{tag: r.GetUserSuppliedTag(), given: untimed})
	})
	answer(running, func(f *federate, r *pb.SendInteractionWithRegionsAndTimeRequest) (pb.Message, error) {
		m, err := f.timed(r.GetTime(), r.GetUserSuppliedTag())
		if err == nil {
			err = f.interactWithin(r.GetInteractionClass(), r.GetParameterValues(), r.GetRegions(), &m)
		}
		return &pb.SendInteractionWithRegionsAndTimeResponse{Result: f.retractionOf(&m, err)}, err
	})
	do(running, (*federate).requestUpdateWithin)
	onSignal[topicProvideWithin] = (*federate).onProvideWithin
	onProperties(topicReach, func(f *federate, from *peer, o *instance, attributes []*attribute, _ *wire.Reader) {
		o.regions.reached = made(o.regions.reached)
		o.regions.reached[from] = handlesOf(attributes)
		f.adviseOn(o)
	})
	onPeerJoined = append(onPeerJoined, func(f *federate, newcomer *peer) {
		for _, o := range those(f.allInstances(), func(o *instance) bool { return o.regions.associations != nil }) {
			f.signal(newcomer, extentsOf(o))
		}
	})
}

func handlesOf(attributes []*attribute) (handles []handle) {
	for _, a := range attributes {
		handles = append(handles, a.handle)
	}
	return handles
}

func (f *federate) registerWithin(h *pb.ObjectClassHandle, name *string, list *pb.AttributeSetRegionSetPairList) (*pb.ObjectInstanceHandle, error) {
	c, all, err := f.classPlacements(h, list, true)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all, func(p placement) bool { return !p.attribute.published }); i >= 0 && c.anyPublished() {
		return nil, throw("AttributeNotPublished", "%s does not publish %v of %s: call publishObjectClassAttributes first", f.name, all[i].attribute, c.QualifiedName())
	}
	return f.register(h, name, func(o *instance) {
		o.place(all, true)
		f.reassociate(o)
	})
}

func (f *federate) changeAssociations(h *pb.ObjectInstanceHandle, list *pb.AttributeSetRegionSetPairList, adding bool) error {
	o, err := f.instance(h)
	if err != nil {
		return err
	}
	all, err := f.placements(o.known, list, adding)
	if err == nil {
		o.place(those(all, func(p placement) bool { return f.owns(o, p.attribute) }), adding)
		f.reassociate(o)
	}
	return err
}

// place adds associations, or takes them away.
func (o *instance) place(all []placement, adding bool) {
	for _, p := range all {
		o.regions.associations = fit(o.regions.associations, p.attribute.slot+1)
		with := &o.regions.associations[p.attribute.slot]
		for a := range p.areas {
			switch {
			case with.areas[a] == adding:
			case adding:
				with.areas, a.objects = made(with.areas), made(a.objects)
				with.areas[a] = true
				a.objects[o]++
			default:
				delete(with.areas, a)
				if a.objects[o]--; a.objects[o] == 0 {
					delete(a.objects, o)
				}
			}
		}
	}
}

func (o *instance) placements() (all []placement) {
	for slot, with := range o.regions.associations {
		all = append(all, placement{o.known.attributes[slot], with.areas})
	}
	return all
}

func (o *instance) encodeRegions() {
	for slot := range o.regions.associations {
		with := &o.regions.associations[slot]
		with.encoded = with.areas.encode()
	}
}

// reassociate follows a change of an object's regions.
func (f *federate) reassociate(o *instance) {
	if o.regions.associations != nil {
		o.encodeRegions()
		f.broadcast(extentsOf(o))
		f.adviseOn(o)
	}
}

// dissociate gives attributes that the federate no longer owns the default region.
func (f *federate) dissociate(o *instance, attributes []*attribute) {
	o.place(those(o.placements(), func(p placement) bool { return slices.Contains(attributes, p.attribute) }), false)
	f.reassociate(o)
}

// forgetRegions ends the associations of an object that is gone.
func (f *federate) forgetRegions(o *instance) {
	if delete(f.regions.extents, o.handle); o.regions.associations != nil {
		o.place(o.placements(), false)
		o.regions.associations = nil
		f.broadcast(topicExtentsEnd.begin().Fixed(uint64(o.handle)))
	}
}

func extentsOf(o *instance) wire.Buffer {
	b := topicExtents.begin().Fixed(uint64(o.handle))
	for slot, with := range o.regions.associations {
		if len(with.encoded) > 0 {
			b = b.Fixed(uint64(o.known.attributes[slot].handle)).Bytes(with.encoded)
		}
	}
	return b
}

// updateRegions returns the regions that an attribute is sent with, for the annex. Empty means the default region.
func (o *instance) updateRegions(a *attribute) []byte {
	if a.slot < len(o.regions.associations) {
		return o.regions.associations[a.slot].encoded
	}
	return nil
}

// reaches reports whether our regions for an attribute meet those that a peer subscribes with.
func (o *instance) reaches(a *attribute, p *peer) bool {
	return len(o.updateRegions(a)) == 0 || slices.Contains(o.regions.reached[p], a.handle)
}

func (f *federate) interactWithin(h *pb.InteractionClassHandle, values *pb.ParameterHandleValueMap, set *pb.RegionHandleSet, m *message) error {
	kind, err := f.publishedKind(h)
	if err != nil {
		return err
	}
	areas, err := f.usableAreas(set, kind)
	if err != nil || len(areas) == 0 { // no region overlaps nothing
		return err
	}
	m.regions = areas.encode()
	return f.sendInteraction(kind, values, m)
}

func (f *federate) requestUpdateWithin(r *pb.RequestAttributeValueUpdateWithRegionsRequest) error {
	c, all, err := f.classPlacements(r.GetObjectClass(), r.GetAttributesAndRegions(), true)
	if all = those(all, func(p placement) bool { return len(p.areas) > 0 }); len(all) == 0 {
		return err
	}
	var attributes []*attribute
	b := topicProvideWithin.begin().Fixed(uint64(c.handle)).Bytes(r.GetUserSuppliedTag())
	for _, p := range all {
		b, attributes = b.Fixed(uint64(p.attribute.handle)).Bytes(p.areas.encode()), append(attributes, p.attribute)
	}
	// Native members have the default region. The core refuses only if nothing is subscribed.
	_ = f.core.RefreshClass(c.Name, simtime.Untimed, namesOf(attributes))
	return f.core.Signal("", b)
}

func (f *federate) onProvideWithin(_ *peer, r *wire.Reader) {
	c, tag, within := f.classByHandle[handle(r.Fixed())], r.Bytes(), map[handle][]byte{}
	for r.More() {
		h := handle(r.Fixed())
		within[h] = append(bytes.Clone(r.Bytes()), within[h]...)
	}
	for _, o := range those(f.allInstances(), func(o *instance) bool { return c != nil && o.class.is(c) }) {
		asked := those(f.owned(o), func(a *attribute) bool { return within[a.handle] != nil && meet(o.updateRegions(a), within[a.handle]) })
		if len(asked) > 0 {
			f.push(&pb.ProvideAttributeValueUpdate{ObjectInstance: o.wire(), Attributes: handleSet(asked), UserSuppliedTag: tag})
		}
	}
}
