package hla

import (
	"errors"
	"strings"
	"time"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/numbered"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/model"
)

// instance is an object that the core has shown us. The federate may not have discovered it.
type instance struct {
	id     model.ObjectID
	handle handle
	name   string // empty if it is named after its id
	// class is the registered class, whose slots the core uses. known is nil until the object is discovered.
	class, known *class
	// deliveries, advice and reflected are by slot of the known class, and nil until they are needed.
	deliveries []delivery
	advice     []advice
	reflected  []time.Time

	regions instanceRegions
	offers  []offer

	wasUpdated, wasReflected bool
}

type instances struct {
	byHandle   numbered.Pages[handle, instance]
	byName     map[string]*instance
	reserved   map[string]bool
	registered uint64
}

func init() {
	holds[instanceNames] = func(f *federate, name string) bool { return f.reserved[name] || f.instanceNamed(name) != nil }
	do(running, func(f *federate, r *pb.ReserveObjectInstanceNameRequest) error {
		name := r.GetObjectInstanceName()
		return f.reserve([]string{name}, &pb.ObjectInstanceNameReservationSucceeded{ObjectInstanceName: name},
			&pb.ObjectInstanceNameReservationFailed{ObjectInstanceName: name})
	})
	do(running, func(f *federate, r *pb.ReserveMultipleObjectInstanceNamesRequest) error {
		names := r.GetObjectInstanceNames()
		return f.reserve(names, &pb.MultipleObjectInstanceNameReservationSucceeded{ObjectInstanceNames: names},
			&pb.MultipleObjectInstanceNameReservationFailed{ObjectInstanceNames: names})
	})
	do(running, func(f *federate, r *pb.ReleaseObjectInstanceNameRequest) error {
		return f.releaseNames(r.GetObjectInstanceName())
	})
	do(running, func(f *federate, r *pb.ReleaseMultipleObjectInstanceNamesRequest) error {
		return f.releaseNames(r.GetObjectInstanceNames()...)
	})
	answer(running, func(f *federate, r *pb.RegisterObjectInstanceRequest) (pb.Message, error) {
		h, err := f.register(r.GetObjectClass(), nil, nil)
		return &pb.RegisterObjectInstanceResponse{Result: h}, err
	})
	answer(running, func(f *federate, r *pb.RegisterObjectInstanceWithNameRequest) (pb.Message, error) {
		h, err := f.register(r.GetObjectClass(), &r.ObjectInstanceName, nil)
		return &pb.RegisterObjectInstanceWithNameResponse{Result: h}, err
	})
	do(running, (*federate).deleteLocally)
}

func (o *instance) String() string {
	if o.name != "" {
		return o.name
	}
	return o.id.String()
}

func (o *instance) wire() *pb.ObjectInstanceHandle {
	return &pb.ObjectInstanceHandle{Data: o.handle.bytes()}
}

// slot returns the core's number for an attribute of the known class.
func (o *instance) slot(a *attribute) int {
	if o.known == o.class {
		return a.slot
	}
	return o.class.find(a.handle, a.slot).slot
}

// owns reports whether the federate owns an attribute of an object's known class.
func (f *federate) owns(o *instance, a *attribute) bool { return f.core.Owns(o.id, o.slot(a)) }

// owned returns the attributes that the federate owns of an object.
func (f *federate) owned(o *instance) []*attribute {
	if o.known == nil {
		return nil
	}
	return those(o.known.attributes, func(a *attribute) bool { return f.owns(o, a) })
}

func (f *federate) mustOwn(o *instance, attributes ...*attribute) error {
	for _, a := range attributes {
		if !f.owns(o, a) {
			return throw("AttributeNotOwned", "%s does not own %v of %v: publish it before registering, or acquire it", f.name, a, o)
		}
	}
	return nil
}

// instance returns an object that the federate knows.
func (f *federate) instance(h *pb.ObjectInstanceHandle) (*instance, error) {
	if o := f.byHandle.Get(handleOf(h)); o != nil && o.known != nil {
		return o, nil
	}
	return nil, throw("ObjectInstanceNotKnown", "%s knows no object with the handle %v: it has been deleted, or not yet discovered", f.name, handleOf(h))
}

// instanceAttribute checks the arguments of a call about one attribute of an object.
func (f *federate) instanceAttribute(h *pb.ObjectInstanceHandle, attribute *pb.AttributeHandle) (*instance, *attribute, error) {
	o, err := f.instance(h)
	if err != nil {
		return nil, nil, err
	}
	a, err := o.known.attribute(attribute)
	return o, a, err
}

// instanceAttributes checks the arguments of a call about attributes of an object.
func (f *federate) instanceAttributes(h *pb.ObjectInstanceHandle, set *pb.AttributeHandleSet) (*instance, []*attribute, error) {
	o, err := f.instance(h)
	if err != nil {
		return nil, nil, err
	}
	attributes, err := o.known.attributeSet(set)
	return o, attributes, err
}

// ownAttributes is instanceAttributes for attributes that the federate must own.
func (f *federate) ownAttributes(h *pb.ObjectInstanceHandle, set *pb.AttributeHandleSet) (*instance, []*attribute, error) {
	o, attributes, err := f.instanceAttributes(h, set)
	if err == nil {
		err = f.mustOwn(o, attributes...)
	}
	return o, attributes, err
}

func (f *federate) instanceNamed(name string) *instance {
	if id, err := model.ParseObjectID(name); err == nil {
		if o := f.byHandle.Get(objectHandle(id)); o != nil && o.name == "" && o.id.String() == name {
			return o
		}
	}
	return f.byName[name]
}

// allInstances returns the objects in an order that does not change from run to run.
func (f *federate) allInstances() []*instance { return f.byHandle.All() }

func (f *federate) addInstance(o *instance) {
	if f.byHandle.Set(o.handle, o); o.name != "" {
		f.byName[o.name] = o
	}
}

func (f *federate) removeInstance(o *instance) {
	f.forgetOwnership(o)
	f.forgetRegions(o)
	for _, p := range f.peers {
		delete(p.knows, o.handle)
	}
	if f.byHandle.Set(o.handle, nil); f.byName[o.name] == o {
		delete(f.byName, o.name)
	}
}

func (f *federate) reserve(names []string, success, failure pb.Message) error {
	if len(names) == 0 {
		return throw("NameSetWasEmpty", "give at least one name")
	}
	for _, name := range names {
		if name == "" || strings.HasPrefix(name, "HLA") {
			return throw("IllegalName", "%q cannot name an object: a name is not empty and does not begin with HLA", name)
		}
	}
	f.claim(instanceNames, names, func(won bool) {
		if !won {
			f.push(failure)
			return
		}
		for _, name := range names {
			f.reserved[name] = true
		}
		f.push(success)
	})
	return nil
}

func (f *federate) mustHaveReserved(names ...string) error {
	for _, name := range names {
		if !f.reserved[name] {
			return throw("ObjectInstanceNameNotReserved", "%s has not reserved %q: call reserveObjectInstanceName and wait for its success", f.name, name)
		}
	}
	return nil
}

func (f *federate) releaseNames(names ...string) error {
	if err := f.mustHaveReserved(names...); err != nil {
		return err
	}
	for _, name := range names {
		delete(f.reserved, name)
	}
	return nil
}

// register makes an object, under a name if that is not nil. prepare, which may be nil, runs before others hear of it.
func (f *federate) register(h *pb.ObjectClassHandle, name *string, prepare func(*instance)) (*pb.ObjectInstanceHandle, error) {
	c, err := f.class(h)
	if err != nil {
		return nil, err
	}
	if !c.anyPublished() {
		return nil, throw("ObjectClassNotPublished", "%s is not published: call publishObjectClassAttributes first", c.QualifiedName())
	}
	o := &instance{class: c, known: c}
	if name != nil {
		if o.name = *name; f.instanceNamed(o.name) != nil {
			return nil, throw("ObjectInstanceNameInUse", "an object is called %q already", o.name)
		}
		if err = f.mustHaveReserved(o.name); err != nil {
			return nil, err
		}
	}
	// The core lets a class have what is published for those above it, and HLA does not.
	unlocked := namesOf(those(c.attributes[1:], func(a *attribute) bool { return !a.published }))
	if err = f.number(o, unlocked); err != nil {
		return nil, err
	}
	o.handle = f.self.handle + handle(o.id.Number)
	c.tally[objectsRegistered]++
	if f.addInstance(o); prepare != nil {
		prepare(o)
	}
	if err = f.core.Announce(o.id, o.name); err == nil && !c.attributes[0].published {
		err = f.core.Unlock(o.id, simtime.Untimed, []string{model.PrivilegeToDelete})
	}
	f.adviseOn(o)
	f.tellKnownClass(o)
	return o.wire(), err
}

// number registers an object with the core. One that is named FEDERATE:NUMBER, as an HLA link's are, gets that id if it
// is free. Native members then call it what its owner does, and nobody has to keep its name.
func (f *federate) number(o *instance, unlocked []string) (err error) {
	if strings.HasPrefix(o.name, f.name) {
		if id, err := model.ParseObjectID(o.name); err == nil && id.Origin == f.name && id.Number < managedNumber && id.String() == o.name {
			if o.id, err = f.core.Register(id.Number, o.class.Name, unlocked); err == nil {
				if o.name = ""; id.Number == f.registered+1 {
					f.registered++
				}
				return nil
			}
		}
	}
	for err = refusal.Duplicate; errors.Is(err, refusal.Duplicate); { // an earlier federate of our name may have left objects
		f.registered++
		o.id, err = f.core.Register(f.registered, o.class.Name, unlocked)
	}
	return err
}

func (f *federate) deleteLocally(r *pb.LocalDeleteObjectInstanceRequest) error {
	o, err := f.instance(r.GetObjectInstance())
	if err != nil {
		return err
	}
	if owned := f.owned(o); len(owned) > 0 {
		return throw("FederateOwnsAttributes", "%s owns %v of %v: divest it first", f.name, owned[0], o)
	}
	if err = f.mustNotAcquire(func(of *instance, _ *attribute) bool { return of == o }); err == nil {
		o.known, o.deliveries, o.advice, o.reflected, o.regions = nil, nil, nil, nil, instanceRegions{}
		f.tellKnownClass(o)
	}
	return err
}
