package hla

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/wire"
)

// tenure is what is going on about an attribute that the federate owns.
type tenure struct {
	bids []bid // in the order of their coming
	// divesting says that a negotiated divestiture is open, and confirming that we have asked for its confirmation.
	divesting, confirming bool
}

type bid struct {
	by     *peer
	manner manner
	tag    []byte
}

func init() {
	do(running, func(f *federate, r *pb.UnconditionalAttributeOwnershipDivestitureRequest) error {
		o, attributes, err := f.ownersCall(r)
		if err != nil {
			return err
		}
		return f.divest(o, attributes, r.GetUserSuppliedTag())
	})
	answer(running, func(f *federate, r *pb.AttributeOwnershipDivestitureIfWantedRequest) (pb.Message, error) {
		o, attributes, err := f.ownersCall(r)
		if err != nil {
			return nil, err
		}
		wanted := f.bidFor(o, attributes)
		return &pb.AttributeOwnershipDivestitureIfWantedResponse{Result: handleSet(wanted)}, f.divest(o, wanted, r.GetUserSuppliedTag())
	})
	do(running, (*federate).negotiate)
	do(running, (*federate).confirmDivestiture)
	do(running, (*federate).cancelDivestiture)
	do(running, (*federate).denyRelease)
	onProperties(topicBid, func(f *federate, from *peer, o *instance, attributes []*attribute, r *wire.Reader) {
		f.takeBid(o, attributes, bid{from, manner(r.Byte()), bytes.Clone(r.Bytes())})
	})
	onProperties(topicWithdraw, func(f *federate, from *peer, o *instance, attributes []*attribute, _ *wire.Reader) {
		for _, a := range f.bidFor(o, attributes) {
			f.tenure(o, a).withdraw(from)
		}
	})
	onPeerLeft = append(onPeerLeft, func(f *federate, gone *peer) {
		for _, t := range f.ownership.tenures {
			t.withdraw(gone)
		}
	})
}

type ownersRequest interface {
	GetObjectInstance() *pb.ObjectInstanceHandle
	GetAttributes() *pb.AttributeHandleSet
	GetUserSuppliedTag() []byte
}

// ownersCall checks the arguments of a call with a tag, about attributes that the federate must own.
func (f *federate) ownersCall(r ownersRequest) (*instance, []*attribute, error) {
	o, attributes, err := f.ownAttributes(r.GetObjectInstance(), r.GetAttributes())
	return o, attributes, cmp.Or(err, checkTag(r.GetUserSuppliedTag()))
}

func (f *federate) tenure(o *instance, a *attribute) *tenure {
	t := f.ownership.tenures[property{o, a}]
	if t == nil {
		t = new(tenure)
		f.ownership.tenures[property{o, a}] = t
	}
	return t
}

func (t *tenure) withdraw(by *peer) {
	t.bids = slices.DeleteFunc(t.bids, func(b bid) bool { return b.by == by })
}

func (f *federate) bidFor(o *instance, attributes []*attribute) []*attribute {
	return those(attributes, func(a *attribute) bool {
		t := f.ownership.tenures[property{o, a}]
		return t != nil && len(t.bids) > 0
	})
}

func (f *federate) takeBid(o *instance, attributes []*attribute, b bid) {
	var release, confirm, refuse, seized []*attribute
	for _, a := range those(attributes, func(a *attribute) bool { return f.owns(o, a) }) {
		t := f.tenure(o, a)
		switch i := slices.IndexFunc(t.bids, func(old bid) bool { return old.by == b.by }); {
		case b.manner == imposed:
			t.bids, seized = []bid{b}, append(seized, a)
		case i >= 0:
			t.bids[i] = b
		case t.divesting:
			if t.bids = append(t.bids, b); len(t.bids) == 1 {
				confirm = append(confirm, a)
			}
		case b.manner == ifAvailable:
			refuse = append(refuse, a)
		default:
			t.bids, release = append(t.bids, b), append(release, a)
		}
	}
	f.askToConfirm(o, confirm)
	f.check(f.divest(o, seized, nil))
	if len(refuse) > 0 {
		f.signal(b.by, topicRefuse.about(o, refuse).Bytes(nil))
	}
	if len(release) > 0 {
		f.push(&pb.RequestAttributeOwnershipRelease{ObjectInstance: o.wire(), CandidateAttributes: handleSet(release), UserSuppliedTag: b.tag})
	}
}

func (f *federate) askToConfirm(o *instance, attributes []*attribute) {
	for tag, some := range grouped(attributes, func(a *attribute) string { return string(f.tenure(o, a).bids[0].tag) }) {
		for _, a := range some {
			f.tenure(o, a).confirming = true
		}
		f.push(&pb.RequestDivestitureConfirmation{ObjectInstance: o.wire(), ReleasedAttributes: handleSet(some), UserSuppliedTag: []byte(tag)})
	}
}

// divest gives up attributes that the federate owns, each to the first federate that has bid for it. Nothing is
// reserved for a native member, which may never ask again.
func (f *federate) divest(o *instance, attributes []*attribute, tag []byte) error {
	if len(attributes) == 0 {
		return nil
	}
	for acquirer, some := range grouped(attributes, func(a *attribute) string {
		if bids := those(f.tenure(o, a).bids, func(b bid) bool { return b.by.federate }); len(bids) > 0 {
			return bids[0].by.name
		}
		return ""
	}) {
		if err := f.core.Divest(o.id, namesOf(some), acquirer, tag); err != nil {
			return err
		}
	}
	for _, a := range attributes {
		delete(f.ownership.tenures, property{o, a})
		if a.slot < len(o.deliveries) {
			o.deliveries[a.slot] = a.delivery
		}
	}
	f.dissociate(o, attributes)
	f.adviseOn(o)
	return nil
}

func (f *federate) negotiate(r *pb.NegotiatedAttributeOwnershipDivestitureRequest) error {
	o, attributes, err := f.ownersCall(r)
	if err != nil {
		return err
	}
	if open := those(attributes, func(a *attribute) bool { return f.tenure(o, a).divesting }); len(open) > 0 {
		return throw("AttributeAlreadyBeingDivested", "%s is divesting %v of %v already: confirm that, or cancel it", f.name, open[0], o)
	}
	for _, a := range attributes {
		f.tenure(o, a).divesting = true
	}
	f.askToConfirm(o, f.bidFor(o, attributes))
	if unwanted := those(attributes, func(a *attribute) bool { return len(f.tenure(o, a).bids) == 0 }); len(unwanted) > 0 {
		f.broadcast(topicOffer.about(o, unwanted).Bytes(r.GetUserSuppliedTag()))
	}
	return nil
}

// beingDivested is ownAttributes for those that must be under a negotiated divestiture.
func (f *federate) beingDivested(h *pb.ObjectInstanceHandle, set *pb.AttributeHandleSet) (*instance, []*attribute, error) {
	o, attributes, err := f.ownAttributes(h, set)
	for i := 0; err == nil && i < len(attributes); i++ {
		if !f.tenure(o, attributes[i]).divesting {
			err = throw("AttributeDivestitureWasNotRequested", "%s has no negotiatedAttributeOwnershipDivestiture open for %v of %v", f.name, attributes[i], o)
		}
	}
	return o, attributes, err
}

func (f *federate) confirmDivestiture(r *pb.ConfirmDivestitureRequest) error {
	o, attributes, err := f.beingDivested(r.GetObjectInstance(), r.GetConfirmedAttributes())
	if err = cmp.Or(err, checkTag(r.GetUserSuppliedTag())); err != nil {
		return err
	}
	for _, a := range attributes {
		if t := f.tenure(o, a); !t.confirming {
			return throw("AttributeDivestitureWasNotRequested", "nobody has asked for %v of %v yet: wait for requestDivestitureConfirmation", a, o)
		} else if len(t.bids) == 0 {
			return throw("NoAcquisitionPending", "whoever asked for %v of %v has cancelled or left: wait for another requestDivestitureConfirmation", a, o)
		}
	}
	return f.divest(o, attributes, r.GetUserSuppliedTag())
}

func (f *federate) cancelDivestiture(r *pb.CancelNegotiatedAttributeOwnershipDivestitureRequest) error {
	o, attributes, err := f.beingDivested(r.GetObjectInstance(), r.GetAttributes())
	if err != nil {
		return err
	}
	f.broadcast(topicOfferEnds.about(o, attributes))
	for _, a := range attributes {
		t := f.tenure(o, a)
		t.divesting, t.confirming = false, false
	}
	for _, left := range f.takeBids(o, attributes) { // they count as new, now that we mean to keep the attributes
		f.takeBid(o, left.attributes, left.bid)
	}
	return nil
}

func (f *federate) denyRelease(r *pb.AttributeOwnershipReleaseDeniedRequest) error {
	o, attributes, err := f.ownersCall(r)
	if err != nil {
		return err
	}
	for _, denied := range f.takeBids(o, attributes) {
		f.signal(denied.by, topicRefuse.about(o, denied.attributes).Bytes(r.GetUserSuppliedTag()))
	}
	return nil
}

type jointBid struct {
	bid
	attributes []*attribute
}

// takeBids removes the bids for some attributes, and returns those that are alike together.
func (f *federate) takeBids(o *instance, attributes []*attribute) (joint []jointBid) {
	for _, a := range f.bidFor(o, attributes) {
		t := f.tenure(o, a)
		for _, b := range t.bids {
			i := slices.IndexFunc(joint, func(j jointBid) bool { return j.by == b.by && j.manner == b.manner && bytes.Equal(j.tag, b.tag) })
			if i < 0 {
				i, joint = len(joint), append(joint, jointBid{bid: b})
			}
			joint[i].attributes = append(joint[i].attributes, a)
		}
		t.bids = nil
	}
	return joint
}
