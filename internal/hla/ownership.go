package hla

import (
	"bytes"
	"slices"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// Only the core's locks make an owner. All else is talk about when to ask for one: an acquirer that is denied finds
// the owner and leaves a bid there, and an owner that gives way reserves its unlock for a bidder. Bids do not pass
// from owner to owner. Instead every acquirer starts afresh whenever the core says that the lock has moved.

const (
	topicBid = ownershipTopics + iota
	topicWithdraw
	topicRefuse
	topicOffer
	topicOfferEnds
)

// property is an attribute of an object's known class.
type property struct {
	object    *instance
	attribute *attribute
}

type ownership struct {
	acquiring map[property]*acquisition
	tenures   map[property]*tenure
	// surveys wait for the core's answers, which come in order.
	surveys []func(owners []string)
}

// offer is an attribute that is looking for an owner.
type offer struct {
	of   handle
	tag  []byte
	told bool
}

func init() {
	do(running, (*federate).queryOwnership)
	answer(running, func(f *federate, r *pb.IsAttributeOwnedByFederateRequest) (pb.Message, error) {
		o, a, err := f.instanceAttribute(r.GetObjectInstance(), r.GetAttribute())
		return &pb.IsAttributeOwnedByFederateResponse{Result: err == nil && f.owns(o, a)}, err
	})
	onSignal[topicOffer] = func(f *federate, _ *peer, r *wire.Reader) {
		if o, handles := f.byHandle.Get(handle(r.Fixed())), readHandles(r); o != nil {
			f.noteOffer(o, o.class.having(handles), r.Bytes())
		}
	}
	onSignal[topicOfferEnds] = func(f *federate, _ *peer, r *wire.Reader) {
		if o, handles := f.byHandle.Get(handle(r.Fixed())), readHandles(r); o != nil {
			o.endOffers(o.class.having(handles))
		}
	}
}

func (t topic) about(o *instance, attributes []*attribute) wire.Buffer {
	return appendHandles(t.begin().Fixed(uint64(o.handle)), attributes)
}

// onProperties registers the handler of a signal about attributes of an object that the federate knows.
func onProperties(t topic, handler func(f *federate, from *peer, o *instance, attributes []*attribute, r *wire.Reader)) {
	onSignal[t] = func(f *federate, from *peer, r *wire.Reader) {
		if o, handles := f.byHandle.Get(handle(r.Fixed())), readHandles(r); o != nil && o.known != nil {
			handler(f, from, o, o.known.having(handles), r)
		}
	}
}

// survey finds the owners of attributes. done runs after the signals that the others had sent by then.
func (f *federate) survey(id model.ObjectID, attributes []*attribute, done func(owners []string)) {
	f.ownership.surveys, f.touched = append(f.ownership.surveys, done), true
	f.core.Survey(id, namesOf(attributes))
}

func (f *federate) afterRoundTrip(done func()) {
	f.survey(model.ObjectID{}, nil, func([]string) { done() })
}

func (f *federate) onLockEvent(e *acm.Event) {
	switch o := f.byHandle.Get(objectHandle(e.Object)); {
	case e.Type == acm.Surveyed:
		done := f.ownership.surveys[0]
		f.ownership.surveys = f.ownership.surveys[1:]
		done(f.core.Move().Owners)
	case e.Type == acm.Resigned || e.Type == acm.Lost:
		f.onDeparture()
	case e.Type == acm.Vacated || e.Type == acm.Taken:
		f.onMove(e, o, f.core.Move())
	case o != nil && o.known != nil:
		var handles []handle
		for _, field := range e.Values {
			handles = append(handles, o.class.attributes[field.Slot].handle)
		}
		f.onLockReply(e, o, o.known.having(handles))
	}
}

func (f *federate) onLockReply(e *acm.Event, o *instance, attributes []*attribute) {
	switch from := f.peerNamed(e.From); {
	case e.Type == acm.Granted:
		f.onGranted(o, attributes)
	case e.Type == acm.Denied:
		f.onDenied(o, attributes)
	case !from.federate: // all that a native member can say is that it has tried
		f.takeBid(o, attributes, bid{by: from})
	}
}

func (f *federate) onMove(e *acm.Event, o *instance, move *acm.Move) {
	var acquiring []*attribute
	spelling := func(a *attribute) string { return o.class.Attributes[o.slot(a)].Name } // the core's
	moves := func(a *attribute) bool { return slices.Contains(move.Attributes, spelling(a)) }
	if o != nil && o.known != nil {
		acquiring = those(f.beingAcquired(o, o.known.attributes), moves)
	}
	unwanted := those(move.Attributes, func(name string) bool {
		return !slices.ContainsFunc(acquiring, func(a *attribute) bool { return spelling(a) == name })
	})
	if move.For == f.name && len(unwanted) > 0 {
		f.core.Decline(e.From, e.Object, unwanted)
	}
	if o == nil {
		return
	}
	for _, a := range acquiring {
		q := f.ownership.acquiring[property{o, a}]
		if q.owner, q.ownersTag = nil, bytes.Clone(move.Tag); move.For == f.name {
			q.reservedBy = f.peerNamed(e.From)
		} else if move.For == "" {
			q.due, q.reservedBy = true, nil
		}
	}
	if moved := those(o.class.attributes, moves); e.Type == acm.Vacated && move.For == "" {
		f.noteOffer(o, moved, move.Tag)
	} else {
		o.endOffers(moved)
	}
	f.pursue(o, acquiring)
	f.adviseOn(o)
}

// onDeparture follows a resignation or a loss, which has freed the member's locks.
func (f *federate) onDeparture() {
	for _, o := range those(f.allInstances(), func(o *instance) bool { return o.known != nil }) {
		acquiring := f.beingAcquired(o, o.known.attributes)
		for _, a := range acquiring {
			q := f.ownership.acquiring[property{o, a}]
			q.due = q.due || q.owner == nil || !q.owner.present || f.core.HolderOf(o.id, o.slot(a)) == ""
		}
		f.pursue(o, acquiring)
		f.passOffersOn(o)
		f.adviseOn(o)
	}
}

func (f *federate) noteOffer(o *instance, attributes []*attribute, tag []byte) {
	tag = bytes.Clone(tag)
	for _, a := range attributes {
		o.setOffer(offer{of: a.handle, tag: tag})
	}
	f.passOffersOn(o)
}

// offerOf returns the zero offer for an attribute that is not on offer.
func (o *instance) offerOf(a *attribute) offer {
	for _, x := range o.offers {
		if x.of == a.handle {
			return x
		}
	}
	return offer{}
}

func (o *instance) setOffer(x offer) {
	o.endOffer(x.of)
	o.offers = append(o.offers, x)
}

func (o *instance) endOffer(of handle) {
	o.offers = slices.DeleteFunc(o.offers, func(x offer) bool { return x.of == of })
}

func (o *instance) endOffers(attributes []*attribute) {
	for _, a := range attributes {
		o.endOffer(a.handle)
	}
}

// passOffersOn asks the federate, once, to assume what it could own and what is on offer or was left behind.
func (f *federate) passOffersOn(o *instance) {
	if o.known == nil || o.managed() {
		return
	}
	open := those(o.known.attributes, func(a *attribute) bool {
		x := o.offerOf(a)
		return a.published && !x.told && (x.of != 0 || f.core.HolderOf(o.id, o.slot(a)) == "") &&
			!f.owns(o, a) && f.ownership.acquiring[property{o, a}] == nil
	})
	if len(open) == 0 {
		return
	}
	for tag, some := range grouped(open, func(a *attribute) string { return string(o.offerOf(a).tag) }) {
		for _, a := range some {
			o.setOffer(offer{a.handle, []byte(tag), true})
		}
		f.push(&pb.RequestAttributeOwnershipAssumption{ObjectInstance: o.wire(), OfferedAttributes: handleSet(some), UserSuppliedTag: []byte(tag)})
	}
}

// onPublished follows any change of what is published of a class.
func (f *federate) onPublished(c *class) {
	for _, o := range those(f.allInstances(), func(o *instance) bool { return o.known == c }) {
		f.passOffersOn(o)
	}
}

// forgetOwnership drops what is pending for an object that is gone.
func (f *federate) forgetOwnership(o *instance) {
	if o.known == nil || len(f.ownership.acquiring)+len(f.ownership.tenures) == 0 {
		return
	}
	for _, a := range o.known.attributes {
		delete(f.ownership.acquiring, property{o, a})
		delete(f.ownership.tenures, property{o, a})
	}
}

func (f *federate) queryOwnership(r *pb.QueryAttributeOwnershipRequest) error {
	o, attributes, err := f.instanceAttributes(r.GetObjectInstance(), r.GetAttributes())
	if err != nil {
		return err
	}
	f.survey(o.id, attributes, func(owners []string) {
		for owner, some := range grouped(attributes, func(a *attribute) string { return owners[slices.Index(attributes, a)] }) {
			size := len(some)
			if f.evolved { // whose client shows only the first of a set
				size = 1
			}
			for chunk := range slices.Chunk(some, size) {
				f.push(f.ownershipReport(o, handleSet(chunk), owner))
			}
		}
	})
	return nil
}

func (f *federate) ownershipReport(o *instance, set *pb.AttributeHandleSet, owner string) pb.Message {
	switch {
	case o.managed():
		return &pb.AttributeIsOwnedByRTI{ObjectInstance: o.wire(), Attributes: set}
	case owner == "":
		return &pb.AttributeIsNotOwned{ObjectInstance: o.wire(), Attributes: set}
	}
	return &pb.InformAttributeOwnership{ObjectInstance: o.wire(), Attributes: set, Federate: f.peerNamed(owner).wire}
}
