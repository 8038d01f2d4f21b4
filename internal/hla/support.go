package hla

import (
	"math"
	"slices"
	"strings"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/suggest"
	"github.com/alsp/alsp/model"
)

// This file turns names into handles and back.

func init() {
	federateServices()
	classServices()
	instanceServices()
	kindServices()
	typeServices()
	dimensionServices()
	normalizeServices()
}

func notFound(err error) error { return throw("NameNotFound", "%v", err) }

// peer returns a member that is or was joined.
func (f *federate) peer(h *pb.FederateHandle) (*peer, error) {
	if p := f.peerByHandle[handleOf(h)]; p != nil {
		return p, nil
	}
	return nil, throw("InvalidFederateHandle", "no federate has the handle %v: use one from getFederateHandle", handleOf(h))
}

func federateServices() {
	answer(anyTime, func(f *federate, r *pb.GetFederateHandleRequest) (pb.Message, error) {
		if p := f.peerByName[r.GetFederateName()]; p != nil && p.present {
			return &pb.GetFederateHandleResponse{Result: p.wire}, nil
		}
		return nil, throw("NameNotFound", "no federate called %q has joined", r.GetFederateName())
	})
	answer(anyTime, func(f *federate, r *pb.GetFederateNameRequest) (pb.Message, error) {
		p, err := f.peer(r.GetFederate())
		if err != nil {
			return nil, err
		}
		if !p.present {
			return nil, throw("FederateHandleNotKnown", "that federate, %s, has left", p.name)
		}
		return &pb.GetFederateNameResponse{Result: p.name}, nil
	})
}

func (f *federate) validClass(h *pb.ObjectClassHandle) (*class, error) {
	return lookUp(f.classByHandle, handleOf(h), "InvalidObjectClassHandle", "getObjectClassHandle")
}

func (f *federate) validKind(h *pb.InteractionClassHandle) (*class, error) {
	return lookUp(f.kindByHandle, handleOf(h), "InvalidInteractionClassHandle", "getInteractionClassHandle")
}

// named returns an attribute or a parameter of a class, which was looked up with that error.
func named(c *class, err error, name string) (*attribute, error) {
	if err != nil {
		return nil, err
	}
	slot, err := c.Slot(name)
	if err != nil {
		return nil, notFound(err)
	}
	return c.attributes[slot], nil
}

func inAny(classes []*class, h handle) bool {
	return slices.ContainsFunc(classes, func(c *class) bool { return c.byHandle[h] != nil })
}

func classServices() {
	answer(anyTime, func(f *federate, r *pb.GetObjectClassHandleRequest) (pb.Message, error) {
		c, err := f.model.Class(r.GetObjectClassName())
		if err != nil {
			return nil, notFound(err)
		}
		return &pb.GetObjectClassHandleResponse{Result: &pb.ObjectClassHandle{Data: f.classes[c.Index].data}}, nil
	})
	answer(anyTime, func(f *federate, r *pb.GetObjectClassNameRequest) (pb.Message, error) {
		c, err := f.validClass(r.GetObjectClass())
		if err != nil {
			return nil, err
		}
		return &pb.GetObjectClassNameResponse{Result: c.QualifiedName()}, nil
	})
	answer(anyTime, func(f *federate, r *pb.GetAttributeHandleRequest) (pb.Message, error) {
		c, err := f.validClass(r.GetObjectClass())
		a, err := named(c, err, r.GetAttributeName())
		if err != nil {
			return nil, err
		}
		return &pb.GetAttributeHandleResponse{Result: a.wire}, nil
	})
	answer(anyTime, func(f *federate, r *pb.GetAttributeNameRequest) (pb.Message, error) {
		c, err := f.validClass(r.GetObjectClass())
		if err != nil {
			return nil, err
		}
		a, err := c.attribute(r.GetAttribute())
		if h := handleOf(r.GetAttribute()); err != nil && !inAny(f.classes, h) {
			err = throw("InvalidAttributeHandle", "no attribute has the handle %v: use one from getAttributeHandle", h)
		}
		if err != nil {
			return nil, err
		}
		return &pb.GetAttributeNameResponse{Result: a.String()}, nil
	})
}

func instanceServices() {
	answer(anyTime, func(f *federate, r *pb.GetKnownObjectClassHandleRequest) (pb.Message, error) {
		o, err := f.instance(r.GetObjectInstance())
		if err != nil {
			return nil, err
		}
		return &pb.GetKnownObjectClassHandleResponse{Result: &pb.ObjectClassHandle{Data: o.known.data}}, nil
	})
	answer(anyTime, func(f *federate, r *pb.GetObjectInstanceHandleRequest) (pb.Message, error) {
		if o := f.instanceNamed(r.GetObjectInstanceName()); o != nil && o.known != nil {
			return &pb.GetObjectInstanceHandleResponse{Result: o.wire()}, nil
		}
		return nil, throw("ObjectInstanceNotKnown", "%s knows no object called %q: it has been deleted, or not yet discovered", f.name, r.GetObjectInstanceName())
	})
	answer(anyTime, func(f *federate, r *pb.GetObjectInstanceNameRequest) (pb.Message, error) {
		o, err := f.instance(r.GetObjectInstance())
		if err != nil {
			return nil, err
		}
		return &pb.GetObjectInstanceNameResponse{Result: o.String()}, nil
	})
	answer(anyTime, func(f *federate, r *pb.GetUpdateRateValueRequest) (pb.Message, error) {
		hertz, err := f.hertz(r.GetUpdateRateDesignator())
		return &pb.GetUpdateRateValueResponse{Result: hertz}, err
	})
	answer(anyTime, func(f *federate, r *pb.GetUpdateRateValueForAttributeRequest) (pb.Message, error) {
		_, a, err := f.instanceAttribute(r.GetObjectInstance(), r.GetAttribute())
		if err != nil {
			return nil, err
		}
		return &pb.GetUpdateRateValueForAttributeResponse{Result: f.rateOf(a)}, nil
	})
}

func kindServices() {
	answer(anyTime, func(f *federate, r *pb.GetInteractionClassHandleRequest) (pb.Message, error) {
		kind, err := f.model.Kind(r.GetInteractionClassName())
		if err != nil {
			return nil, notFound(err)
		}
		return &pb.GetInteractionClassHandleResponse{Result: &pb.InteractionClassHandle{Data: f.kinds[kind.Index].data}}, nil
	})
	answer(anyTime, func(f *federate, r *pb.GetInteractionClassNameRequest) (pb.Message, error) {
		kind, err := f.validKind(r.GetInteractionClass())
		if err != nil {
			return nil, err
		}
		return &pb.GetInteractionClassNameResponse{Result: kind.QualifiedName()}, nil
	})
	answer(anyTime, func(f *federate, r *pb.GetParameterHandleRequest) (pb.Message, error) {
		kind, err := f.validKind(r.GetInteractionClass())
		p, err := named(kind, err, r.GetParameterName())
		if err != nil {
			return nil, err
		}
		return &pb.GetParameterHandleResponse{Result: &pb.ParameterHandle{Data: p.wire.Data}}, nil
	})
	answer(anyTime, func(f *federate, r *pb.GetParameterNameRequest) (pb.Message, error) {
		kind, err := f.validKind(r.GetInteractionClass())
		switch h := handleOf(r.GetParameter()); {
		case err != nil:
			return nil, err
		case kind.byHandle[h] != nil:
			return &pb.GetParameterNameResponse{Result: kind.byHandle[h].name}, nil
		case inAny(f.kinds, h):
			return nil, kind.errNoParameter(h)
		default:
			return nil, throw("InvalidParameterHandle", "no parameter has the handle %v: use one from getParameterHandle", h)
		}
	})
}

var orderNames = []string{pb.OrderType_RECEIVE: "Receive", pb.OrderType_TIMESTAMP: "TimeStamp"}

func typeServices() {
	answer(anyTime, func(_ *federate, r *pb.GetOrderTypeRequest) (pb.Message, error) {
		if i := slices.IndexFunc(orderNames, func(name string) bool { return strings.EqualFold(name, r.GetOrderTypeName()) }); i >= 0 {
			return &pb.GetOrderTypeResponse{Result: pb.OrderType(i)}, nil
		}
		return nil, throw("InvalidOrderName", "%q is no order type: there are %q", r.GetOrderTypeName(), orderNames)
	})
	answer(anyTime, func(_ *federate, r *pb.GetOrderNameRequest) (pb.Message, error) {
		if err := checkOrder(r.GetOrderType()); err != nil {
			return nil, err
		}
		return &pb.GetOrderNameResponse{Result: orderNames[r.GetOrderType()]}, nil
	})
	answer(anyTime, func(_ *federate, r *pb.GetTransportationTypeHandleRequest) (pb.Message, error) {
		if i := slices.Index(transportNames[:], r.GetTransportationTypeName()); i >= 0 {
			return &pb.GetTransportationTypeHandleResponse{Result: transportHandles[i]}, nil
		}
		return nil, throw("InvalidTransportationName", "%q is no transportation type: there are %q", r.GetTransportationTypeName(), transportNames)
	})
	answer(anyTime, func(_ *federate, r *pb.GetTransportationTypeNameRequest) (pb.Message, error) {
		t, err := transportOf(r.GetTransportationType())
		return &pb.GetTransportationTypeNameResponse{Result: transportNames[t]}, err
	})
}

func dimensionHandle(name string) handle { return hash("dimension", name) }

func (f *federate) dimension(h *pb.DimensionHandle) (model.Dimension, error) {
	for _, d := range f.model.Dimensions {
		if dimensionHandle(d.Name) == handleOf(h) {
			return d, nil
		}
	}
	return model.Dimension{}, throw("InvalidDimensionHandle", "no dimension has the handle %v: use one from getDimensionHandle", handleOf(h))
}

// upperBound returns the end of a dimension's range, which the protocol limits to 32 bits.
func upperBound(d model.Dimension) uint32 {
	if d.UpperBound == 0 {
		return math.MaxUint32
	}
	return uint32(min(d.UpperBound, math.MaxUint32))
}

// dimensions returns those available to a class. HLA 4 declares them on classes, and earlier FOMs on attributes.
func (c *class) dimensions() (names []string) {
	for above := c.Class; above != nil; above = above.Parent {
		names = append(names, above.Dimensions...)
	}
	for _, a := range c.Attributes {
		names = append(names, a.Dimensions...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func dimensionSet(c *class, err error) (*pb.DimensionHandleSet, error) {
	if err != nil {
		return nil, err
	}
	set := new(pb.DimensionHandleSet)
	for _, name := range c.dimensions() {
		set.DimensionHandle = append(set.DimensionHandle, &pb.DimensionHandle{Data: dimensionHandle(name).bytes()})
	}
	return set, nil
}

func dimensionServices() {
	answer(anyTime, func(f *federate, r *pb.GetAvailableDimensionsForObjectClassRequest) (pb.Message, error) {
		set, err := dimensionSet(f.validClass(r.GetObjectClass()))
		return &pb.GetAvailableDimensionsForObjectClassResponse{Result: set}, err
	})
	answer(anyTime, func(f *federate, r *pb.GetAvailableDimensionsForInteractionClassRequest) (pb.Message, error) {
		set, err := dimensionSet(f.validKind(r.GetInteractionClass()))
		return &pb.GetAvailableDimensionsForInteractionClassResponse{Result: set}, err
	})
	answer(anyTime, func(f *federate, r *pb.GetDimensionHandleRequest) (pb.Message, error) {
		var known []string
		for _, d := range f.model.Dimensions {
			if known = append(known, d.Name); d.Name == r.GetDimensionName() {
				return &pb.GetDimensionHandleResponse{Result: &pb.DimensionHandle{Data: dimensionHandle(d.Name).bytes()}}, nil
			}
		}
		return nil, throw("NameNotFound", "the FOM has no dimension %q%s", r.GetDimensionName(), suggest.Hint(r.GetDimensionName(), known))
	})
	answer(anyTime, func(f *federate, r *pb.GetDimensionNameRequest) (pb.Message, error) {
		d, err := f.dimension(r.GetDimension())
		return &pb.GetDimensionNameResponse{Result: d.Name}, err
	})
	answer(anyTime, func(f *federate, r *pb.GetDimensionUpperBoundRequest) (pb.Message, error) {
		d, err := f.dimension(r.GetDimension())
		return &pb.GetDimensionUpperBoundResponse{Result: upperBound(d)}, err
	})
}

// normalized returns a point of a dimension for a handle. It leaves room for a range's end in a Java int.
func (h handle) normalized() uint32 { return uint32(h % (math.MaxInt32 - 1)) }

func normalizeServices() {
	answer(anyTime, func(_ *federate, r *pb.NormalizeServiceGroupRequest) (pb.Message, error) {
		if _, ok := pb.ServiceGroup_name[int32(r.GetServiceGroup())]; !ok {
			return nil, throw("InvalidServiceGroup", "%d is no service group", r.GetServiceGroup())
		}
		return &pb.NormalizeServiceGroupResponse{Result: uint32(r.GetServiceGroup())}, nil
	})
	answer(anyTime, func(f *federate, r *pb.NormalizeFederateHandleRequest) (pb.Message, error) {
		_, err := f.peer(r.GetFederate())
		return &pb.NormalizeFederateHandleResponse{Result: handleOf(r.GetFederate()).normalized()}, err
	})
	answer(anyTime, func(f *federate, r *pb.NormalizeObjectClassHandleRequest) (pb.Message, error) {
		_, err := f.validClass(r.GetObjectClass())
		return &pb.NormalizeObjectClassHandleResponse{Result: handleOf(r.GetObjectClass()).normalized()}, err
	})
	answer(anyTime, func(f *federate, r *pb.NormalizeInteractionClassHandleRequest) (pb.Message, error) {
		_, err := f.validKind(r.GetInteractionClass())
		return &pb.NormalizeInteractionClassHandleResponse{Result: handleOf(r.GetInteractionClass()).normalized()}, err
	})
	answer(anyTime, func(f *federate, r *pb.NormalizeObjectInstanceHandleRequest) (pb.Message, error) {
		h := handleOf(r.GetObjectInstance())
		if f.byHandle.Get(h) == nil {
			return nil, throw("InvalidObjectInstanceHandle", "%s knows no object with the handle %v", f.name, h)
		}
		return &pb.NormalizeObjectInstanceHandleResponse{Result: h.normalized()}, nil
	})
}
