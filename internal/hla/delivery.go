package hla

import (
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// This file changes and queries order and transportation. A change takes effect at once, since only the sender
// needs to know of it.

// transport is a transportation type. Both are carried reliably.
type transport uint8

const (
	reliable transport = iota
	bestEffort
)

var (
	transportNames = [...]string{"HLAreliable", "HLAbestEffort"}
	// Pitch's Java client accepts only these two.
	transportHandles = [...]*pb.TransportationTypeHandle{{Data: []byte{0, 0, 0, 1}}, {Data: []byte{0, 0, 0, 2}}}
)

func transportOf(h *pb.TransportationTypeHandle) (transport, error) {
	for t, known := range transportHandles {
		if string(known.Data) == string(h.GetData()) {
			return transport(t), nil
		}
	}
	return 0, throw("InvalidTransportationTypeHandle", "%.16x is no transportation type: use getTransportationTypeHandle", h.GetData())
}

// delivery is how an attribute or an interaction is sent.
type delivery struct {
	order     pb.OrderType
	transport transport
}

func deliveryOf(d model.Delivery) (converted delivery) {
	if d.Order == model.TimeStamp {
		converted.order = pb.OrderType_TIMESTAMP
	}
	if d.Transportation == transportNames[bestEffort] {
		converted.transport = bestEffort
	}
	return converted
}

func init() {
	do(running, func(f *federate, r *pb.ChangeAttributeOrderTypeRequest) error {
		o, attributes, err := f.ownAttributes(r.GetObjectInstance(), r.GetAttributes())
		if err == nil {
			err = checkOrder(r.GetOrderType())
		}
		if err == nil {
			o.changeDelivery(attributes, func(d *delivery) { d.order = r.GetOrderType() })
		}
		return err
	})
	do(running, func(f *federate, r *pb.ChangeDefaultAttributeOrderTypeRequest) error {
		return f.changeDefault(r.GetTheObjectClass(), r.GetAttributes(), checkOrder(r.GetOrderType()), func(d *delivery) { d.order = r.GetOrderType() })
	})
	do(running, func(f *federate, r *pb.ChangeInteractionOrderTypeRequest) error {
		kind, err := f.sentKind(r.GetInteractionClass())
		if err == nil {
			err = checkOrder(r.GetOrderType())
		}
		if err == nil {
			kind.order = r.GetOrderType()
		}
		return err
	})
	do(running, (*federate).changeAttributeTransport)
	do(running, func(f *federate, r *pb.ChangeDefaultAttributeTransportationTypeRequest) error {
		t, err := transportOf(r.GetTransportationType())
		return f.changeDefault(r.GetObjectClass(), r.GetAttributes(), err, func(d *delivery) { d.transport = t })
	})
	do(running, (*federate).changeInteractionTransport)
	do(running, (*federate).queryAttributeTransport)
	do(running, (*federate).queryInteractionTransport)
	onSignal[topicTransportQuery], onSignal[topicTransportReport] = (*federate).onTransportQuery, (*federate).onTransportReport
}

func checkOrder(order pb.OrderType) error {
	if _, ok := pb.OrderType_name[int32(order)]; !ok {
		return throw("InvalidOrderType", "%d is no order type: use RECEIVE or TIMESTAMP", order)
	}
	return nil
}

// sentKind returns an interaction class that is published, plainly or as directed.
func (f *federate) sentKind(h *pb.InteractionClassHandle) (*class, error) {
	kind, err := f.publishedKind(h)
	for _, c := range f.classes {
		if c.directed[kind].published {
			return kind, nil
		}
	}
	return kind, err
}

func (o *instance) changeDelivery(attributes []*attribute, change func(*delivery)) {
	for _, a := range o.known.attributes[len(o.deliveries):] {
		o.deliveries = append(o.deliveries, a.delivery)
	}
	for _, a := range attributes {
		change(&o.deliveries[a.slot])
	}
}

// changeDefault applies to the attributes that the federate comes to own from now on, unless the new value is invalid.
func (f *federate) changeDefault(h *pb.ObjectClassHandle, set *pb.AttributeHandleSet, invalid error, change func(*delivery)) error {
	c, attributes, err := f.classAttributes(h, set)
	if err != nil {
		return err
	}
	if invalid != nil {
		return invalid
	}
	for _, o := range f.allInstances() {
		if o.known == c {
			o.changeDelivery(those(attributes, func(a *attribute) bool { return !f.owns(o, a) }), change)
		}
	}
	for _, a := range attributes {
		change(&a.delivery)
	}
	return nil
}

func (f *federate) changeAttributeTransport(r *pb.RequestAttributeTransportationTypeChangeRequest) error {
	o, attributes, err := f.ownAttributes(r.GetObjectInstance(), r.GetAttributes())
	if err != nil {
		return err
	}
	t, err := transportOf(r.GetTransportationType())
	if err == nil {
		o.changeDelivery(attributes, func(d *delivery) { d.transport = t })
		f.push(&pb.ConfirmAttributeTransportationTypeChange{ObjectInstance: o.wire(), Attributes: handleSet(attributes), TransportationType: transportHandles[t]})
	}
	return err
}

func (f *federate) changeInteractionTransport(r *pb.RequestInteractionTransportationTypeChangeRequest) error {
	kind, err := f.sentKind(r.GetInteractionClass())
	if err != nil {
		return err
	}
	t, err := transportOf(r.GetTransportationType())
	if err == nil {
		kind.transport = t
		f.push(&pb.ConfirmInteractionTransportationTypeChange{InteractionClass: r.GetInteractionClass(), TransportationType: transportHandles[t]})
	}
	return err
}

func (f *federate) queryAttributeTransport(r *pb.QueryAttributeTransportationTypeRequest) error {
	o, a, err := f.instanceAttribute(r.GetObjectInstance(), r.GetAttribute())
	if err == nil {
		declared := deliveryOf(o.known.Attributes[a.slot].Delivery).transport
		f.queryTransport(f.peerByName[f.core.HolderOf(o.id, o.slot(a))], o.handle, a.handle, declared)
	}
	return err
}

func (f *federate) queryInteractionTransport(r *pb.QueryInteractionTransportationTypeRequest) error {
	kind, err := f.kind(r.GetInteractionClass())
	if err == nil {
		sender := handleOf(r.GetFederate())
		f.queryTransport(f.peerByHandle[sender], kind.handle, sender, deliveryOf(kind.Delivery).transport)
	}
	return err
}

// queryTransport asks about an object and an attribute, or an interaction class and a federate. Where there is no
// federate to ask, the FOM's word stands.
func (f *federate) queryTransport(sender *peer, subject, detail handle, declared transport) {
	about := topicTransportQuery
	if sender == nil || !sender.present || !sender.federate {
		sender, about = f.self, topicTransportReport
	}
	f.signal(sender, about.begin().Fixed(uint64(subject)).Fixed(uint64(detail)).Byte(byte(declared)))
}

func (f *federate) onTransportQuery(from *peer, r *wire.Reader) {
	subject, detail, t := handle(r.Fixed()), handle(r.Fixed()), transport(r.Byte())
	if kind := f.kindByHandle[subject]; kind != nil {
		t = kind.transport
	} else if o := f.byHandle.Get(subject); o != nil && o.known != nil && o.known.byHandle[detail] != nil {
		t = o.deliveryOf(o.known.byHandle[detail]).transport
	}
	f.signal(from, topicTransportReport.begin().Fixed(uint64(subject)).Fixed(uint64(detail)).Byte(byte(t)))
}

func (f *federate) onTransportReport(_ *peer, r *wire.Reader) {
	subject, detail, t := handle(r.Fixed()), handle(r.Fixed()), transportHandles[r.Byte()&1]
	if kind := f.kindByHandle[subject]; kind != nil {
		f.push(&pb.ReportInteractionTransportationType{Federate: &pb.FederateHandle{Data: detail.bytes()},
			InteractionClass: &pb.InteractionClassHandle{Data: kind.data}, TransportationType: t})
	} else if o := f.byHandle.Get(subject); o != nil {
		f.push(&pb.ReportAttributeTransportationType{ObjectInstance: o.wire(), Attribute: &pb.AttributeHandle{Data: detail.bytes()}, TransportationType: t})
	}
}
