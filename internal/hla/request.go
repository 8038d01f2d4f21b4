package hla

import (
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// Requests for updates go to federates by signal. For native members the core answers, with what is subscribed.

func init() {
	onSignal[topicProvide] = (*federate).onProvide
	do(running, func(f *federate, r *pb.RequestInstanceAttributeValueUpdateRequest) error {
		o, attributes, err := f.instanceAttributes(r.GetObjectInstance(), r.GetAttributes())
		if err != nil || len(attributes) == 0 {
			return err
		}
		_ = f.core.Refresh(o.id, simtime.Untimed, namesOf(attributes)) // refused only if nothing is subscribed
		return f.requestUpdate(o.handle, attributes, r.GetUserSuppliedTag())
	})
	do(running, func(f *federate, r *pb.RequestClassAttributeValueUpdateRequest) error {
		c, attributes, err := f.classAttributes(r.GetObjectClass(), r.GetAttributes())
		if err != nil || len(attributes) == 0 {
			return err
		}
		_ = f.core.RefreshClass(c.Name, simtime.Untimed, namesOf(attributes)) // likewise
		return f.requestUpdate(c.handle, attributes, r.GetUserSuppliedTag())
	})
}

// provideSignal asks for attributes of an object, or of all the objects of a class.
func provideSignal(subject handle, attributes []*attribute, tag []byte) wire.Buffer {
	return appendHandles(topicProvide.begin().Fixed(uint64(subject)), attributes).Bytes(tag)
}

func (f *federate) requestUpdate(subject handle, attributes []*attribute, tag []byte) error {
	f.provideManaged(subject, attributes)
	return f.core.Signal("", provideSignal(subject, attributes, tag))
}

func (f *federate) onProvide(_ *peer, r *wire.Reader) {
	subject, handles, tag := handle(r.Fixed()), readHandles(r), r.Bytes()
	objects := []*instance{f.byHandle.Get(subject)}
	if c := f.classByHandle[subject]; c != nil {
		objects = those(f.allInstances(), func(o *instance) bool { return o.class.is(c) })
	}
	for _, o := range objects {
		if o == nil || o.known == nil {
			continue
		}
		if owned := those(o.known.having(handles), func(a *attribute) bool { return f.owns(o, a) }); len(owned) > 0 {
			f.push(&pb.ProvideAttributeValueUpdate{ObjectInstance: o.wire(), Attributes: handleSet(owned), UserSuppliedTag: tag})
		}
	}
}
