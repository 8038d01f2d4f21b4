package hla

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// manner is how hard an acquirer tries.
type manner uint8

const (
	queued manner = iota
	ifAvailable
	// imposed is by the MOM, which neither asks the owner nor tells the acquirer.
	imposed
)

// acquisition is an attribute that the federate has asked for.
type acquisition struct {
	manner manner
	tag    []byte
	// due says that it is time to ask the core again, and asking that its answer is awaited.
	due, asking bool
	owner       *peer // who has our bid
	reservedBy  *peer
	ownersTag   []byte
	// withdrawn says that the owner has heard of the cancellation, and had reserved nothing for us by then.
	cancelling, withdrawn bool
}

func init() {
	do(running, func(f *federate, r *pb.AttributeOwnershipAcquisitionRequest) error {
		return f.acquire(r.GetObjectInstance(), r.GetDesiredAttributes(), r.GetUserSuppliedTag(), queued)
	})
	do(running, func(f *federate, r *pb.AttributeOwnershipAcquisitionIfAvailableRequest) error {
		return f.acquire(r.GetObjectInstance(), r.GetDesiredAttributes(), r.GetUserSuppliedTag(), ifAvailable)
	})
	do(running, (*federate).cancelAcquisition)
	onProperties(topicRefuse, (*federate).onRefused)
}

func (f *federate) beingAcquired(o *instance, attributes []*attribute) []*attribute {
	return those(attributes, func(a *attribute) bool { return f.ownership.acquiring[property{o, a}] != nil })
}

// mustNotAcquire throws OwnershipAcquisitionPending if an attribute that matches is being acquired.
func (f *federate) mustNotAcquire(match func(*instance, *attribute) bool) error {
	for p := range f.ownership.acquiring {
		if match(p.object, p.attribute) {
			return throw("OwnershipAcquisitionPending", "%s is still acquiring %v of %v: cancel that, or wait for its outcome", f.name, p.attribute, p.object)
		}
	}
	return nil
}

func (f *federate) mayAcquire(o *instance, a *attribute, how manner) error {
	switch q := f.ownership.acquiring[property{o, a}]; {
	case !o.known.anyPublished():
		return throw("ObjectClassNotPublished", "%s knows %v as %s, which it does not publish: call publishObjectClassAttributes first", f.name, o, o.known.QualifiedName())
	case !a.published:
		return throw("AttributeNotPublished", "%s does not publish %v of %s: call publishObjectClassAttributes first", f.name, a, o.known.QualifiedName())
	case f.owns(o, a):
		return throw("FederateOwnsAttributes", "%s owns %v of %v already", f.name, a, o)
	case q != nil && how == ifAvailable && q.manner != ifAvailable:
		return throw("AttributeAlreadyBeingAcquired", "%s is acquiring %v of %v already: wait for the outcome, or cancel", f.name, a, o)
	}
	return nil
}

func (f *federate) acquire(h *pb.ObjectInstanceHandle, set *pb.AttributeHandleSet, tag []byte, how manner) error {
	o, attributes, err := f.instanceAttributes(h, set)
	for i := 0; err == nil && i < len(attributes); i++ {
		err = f.mayAcquire(o, attributes[i], how)
	}
	if err = cmp.Or(err, checkTag(tag)); err != nil {
		return err
	}
	for _, a := range attributes {
		q := f.ownership.acquiring[property{o, a}]
		if q == nil {
			q = &acquisition{ownersTag: o.offerOf(a).tag}
			f.ownership.acquiring[property{o, a}] = q
		}
		q.manner, q.tag, q.due, q.cancelling, q.withdrawn = how, tag, true, false, false
	}
	f.pursue(o, attributes)
	return nil
}

// checkTag refuses a tag that a later signal could not carry.
func checkTag(tag []byte) error {
	const most = 1 << 20
	if len(tag) > most {
		return throw("RTIinternalError", "the tag of an ownership service takes %d bytes, and the limit is %d", len(tag), most)
	}
	return nil
}

// pursue takes the next step for those acquisitions that wait for no answer.
func (f *federate) pursue(o *instance, attributes []*attribute) {
	var wanted, cancelled []*attribute
	for _, a := range attributes {
		switch q := f.ownership.acquiring[property{o, a}]; {
		case q == nil || q.asking:
		case q.reservedBy != nil && q.reservedBy.present, q.due && !q.cancelling:
			q.due, q.asking, wanted = false, true, append(wanted, a)
		case q.withdrawn:
			cancelled = append(cancelled, a)
		}
	}
	if len(wanted) > 0 && f.core.Lock(o.id, simtime.Untimed, namesOf(wanted)) != nil { // it is the RTI's, or as good as deleted
		f.giveUp(o, wanted, nil)
	}
	if f.touched = true; len(cancelled) > 0 {
		f.endAcquisitions(o, cancelled)
		f.push(&pb.ConfirmAttributeOwnershipAcquisitionCancellation{ObjectInstance: o.wire(), Attributes: handleSet(cancelled)})
	}
}

func (f *federate) endAcquisitions(o *instance, attributes []*attribute) {
	for _, a := range attributes {
		delete(f.ownership.acquiring, property{o, a})
	}
}

func (f *federate) giveUp(o *instance, attributes []*attribute, tag []byte) {
	if len(attributes) > 0 {
		f.endAcquisitions(o, attributes)
		f.push(&pb.AttributeOwnershipUnavailable{ObjectInstance: o.wire(), Attributes: handleSet(attributes), UserSuppliedTag: tag})
	}
}

func (f *federate) onGranted(o *instance, attributes []*attribute) {
	of := func(a *attribute) *acquisition { return f.ownership.acquiring[property{o, a}] }
	told := those(f.beingAcquired(o, attributes), func(a *attribute) bool { return of(a).manner != imposed })
	for tag, some := range grouped(told, func(a *attribute) string { return string(of(a).ownersTag) }) {
		f.push(&pb.AttributeOwnershipAcquisitionNotification{ObjectInstance: o.wire(), SecuredAttributes: handleSet(some), UserSuppliedTag: []byte(tag)})
	}
	f.endAcquisitions(o, attributes)
	o.endOffers(attributes)
	f.adviseOn(o)
}

// onDenied finds the owners and bids with them. With no federate to bid with, we wait for the lock to move.
func (f *federate) onDenied(o *instance, denied []*attribute) {
	type terms struct {
		owner  *peer
		manner manner
		tag    string
	}
	f.survey(o.id, denied, func(owners []string) {
		var bidding, unavailable []*attribute
		for _, a := range f.beingAcquired(o, denied) {
			q := f.ownership.acquiring[property{o, a}]
			switch owner := f.peerByName[owners[slices.Index(denied, a)]]; {
			case q.due || q.cancelling || q.reservedBy != nil && q.reservedBy.present:
			case owner != nil && owner.federate:
				q.owner, bidding = owner, append(bidding, a)
			case q.manner != queued:
				unavailable = append(unavailable, a)
			}
			q.asking = false
		}
		for t, some := range grouped(bidding, func(a *attribute) terms {
			q := f.ownership.acquiring[property{o, a}]
			return terms{q.owner, q.manner, string(q.tag)}
		}) {
			f.signal(t.owner, topicBid.about(o, some).Byte(byte(t.manner)).Text(t.tag))
		}
		f.giveUp(o, unavailable, nil)
		f.pursue(o, denied)
	})
}

func (f *federate) onRefused(from *peer, o *instance, attributes []*attribute, r *wire.Reader) {
	refused := those(f.beingAcquired(o, attributes), func(a *attribute) bool {
		q := f.ownership.acquiring[property{o, a}]
		return q.owner == from && !q.asking && !q.cancelling // otherwise it answers a bid that we have moved on from
	})
	f.giveUp(o, refused, bytes.Clone(r.Bytes()))
}

// cancelAcquisition confirms only after a round trip, since the owner may have given way already.
func (f *federate) cancelAcquisition(r *pb.CancelAttributeOwnershipAcquisitionRequest) error {
	o, attributes, err := f.instanceAttributes(r.GetObjectInstance(), r.GetAttributes())
	if err != nil {
		return err
	}
	var cancelled []*acquisition
	for _, a := range attributes {
		q := f.ownership.acquiring[property{o, a}]
		if f.owns(o, a) {
			return throw("AttributeAlreadyOwned", "%s owns %v of %v by now: divest it instead", f.name, a, o)
		}
		if q == nil || q.manner != queued {
			return throw("AttributeAcquisitionWasNotRequested", "%s has no attributeOwnershipAcquisition open for %v of %v", f.name, a, o)
		}
		cancelled = append(cancelled, q)
	}
	for _, q := range cancelled {
		q.cancelling = true
	}
	f.broadcast(topicWithdraw.about(o, attributes))
	f.afterRoundTrip(func() {
		for _, q := range cancelled {
			q.withdrawn = q.cancelling
		}
		f.pursue(o, attributes)
	})
	return nil
}
