package hla

import (
	"slices"
	"strings"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/model"
)

// schema is the model as one federate sees it, with that federate's declarations.
// Classes and attributes keep their addresses as the model grows.
type schema struct {
	model          *model.Model
	followedModel  *model.Model // all of which the core subscribes to
	classes, kinds []*class     // by index
	classByHandle  map[handle]*class
	kindByHandle   map[handle]*class
}

// class is an object class or an interaction class.
type class struct {
	*model.Class
	handle     handle
	data       []byte // the handle's bytes
	parent     *class
	managing   bool         // it is below HLAmanager
	attributes []*attribute // by slot
	byHandle   map[handle]*attribute

	// declaration is that of an interaction class.
	declaration
	// followed says that the core has a subscription for this object class.
	followed bool
	directed map[*class]directed
	tally    tally
}

// attribute is an attribute or a parameter, as one class has it. A subclass has another with the same handle.
type attribute struct {
	name   string
	handle handle
	wire   *pb.AttributeHandle
	slot   int
	declaration
}

type declaration struct {
	published bool
	// plain is the subscription without regions, and regional sums up those with.
	plain, regional subscription
	regions         subscribedRegions
	delivery
}

type subscription struct {
	on, active bool
	rate       string
}

func (d *declaration) subscribed() bool { return d.plain.on || d.regional.on }

// directed is the declaration of an interaction class for an object class.
type directed struct{ published, subscribed, universally bool }

func (a *attribute) String() string { return a.name }

// learnModel catches up with the core's model.
func (f *federate) learnModel() {
	if m := f.core.Model(); m != f.model {
		if f.model = m; f.classByHandle == nil {
			f.classByHandle, f.kindByHandle = map[handle]*class{}, map[handle]*class{}
		}
		f.classes, f.kinds = extend(f.classes, f.classByHandle, m.Classes), extend(f.kinds, f.kindByHandle, m.Kinds)
	}
}

func extend(classes []*class, byHandle map[handle]*class, from []*model.Class) []*class {
	for i, source := range from {
		if i == len(classes) {
			h := hash("class", source.QualifiedName())
			c := &class{handle: h, data: h.bytes(), byHandle: map[handle]*attribute{}, managing: strings.HasPrefix(source.Name, "HLAmanager.")}
			if c.delivery = deliveryOf(source.Delivery); source.Parent != nil {
				c.parent = classes[source.Parent.Index]
			}
			classes, byHandle[h] = append(classes, c), c
		}
		c := classes[i]
		c.Class = source
		old := len(c.attributes)
		for _, declared := range source.Attributes[old:] {
			h := hash("attribute", declared.Class.QualifiedName()+" "+declared.Name)
			a := &attribute{name: declared.Name, handle: h, wire: &pb.AttributeHandle{Data: h.bytes()}, slot: len(c.attributes)}
			if a.delivery = deliveryOf(declared.Delivery); declared.Index == 0 { // its other name may be a FOM's own attribute
				a.name = model.PrivilegeToDelete
			}
			c.attributes, c.byHandle[h] = append(c.attributes, a), a
		}
		for above := c.parent; above != nil; above = above.parent {
			c.inherit(above, old)
		}
	}
	return classes
}

// inherit joins the attributes that the model has apart in a class and one above it, as when both declare one.
// Either handle then serves in both. An attribute keeps its own only if it is old, since the federate may have that.
func (c *class) inherit(above *class, old int) {
	for _, theirs := range above.attributes {
		if c.find(theirs.handle, theirs.slot) != nil {
			continue
		}
		slot, _ := c.Slot(theirs.name) // a class has every name of those above it
		ours := c.attributes[slot]
		if c.byHandle[theirs.handle], above.byHandle[ours.handle] = ours, theirs; slot >= old {
			ours.handle, ours.wire = theirs.handle, theirs.wire
		}
	}
}

func (f *federate) class(h *pb.ObjectClassHandle) (*class, error) {
	return lookUp(f.classByHandle, handleOf(h), "ObjectClassNotDefined", "getObjectClassHandle")
}

func (f *federate) kind(h *pb.InteractionClassHandle) (*class, error) {
	return lookUp(f.kindByHandle, handleOf(h), "InteractionClassNotDefined", "getInteractionClassHandle")
}

func lookUp(classes map[handle]*class, h handle, exception, source string) (*class, error) {
	if c := classes[h]; c != nil {
		return c, nil
	}
	return nil, throw(exception, "no class of this federation has the handle %v: use one from %s", h, source)
}

// find returns an attribute or a parameter, or nil. Callers mostly name them in order, so a guess saves the lookup.
func (c *class) find(h handle, guess int) *attribute {
	if guess < len(c.attributes) && c.attributes[guess].handle == h {
		return c.attributes[guess]
	}
	return c.byHandle[h]
}

func (c *class) attribute(h *pb.AttributeHandle) (*attribute, error) {
	if a := c.byHandle[handleOf(h)]; a != nil {
		return a, nil
	}
	return nil, c.errNoAttribute(handleOf(h))
}

func (c *class) errNoAttribute(h handle) error {
	return throw("AttributeNotDefined", "%s has no attribute with the handle %v: use one from getAttributeHandle", c.QualifiedName(), h)
}

// attributeSet returns each attribute of a set once.
func (c *class) attributeSet(set *pb.AttributeHandleSet) (attributes []*attribute, _ error) {
	for _, h := range set.GetAttributeHandle() {
		a, err := c.attribute(h)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(attributes, a) {
			attributes = append(attributes, a)
		}
	}
	return attributes, nil
}

// classAttributes checks the arguments of a call about attributes of a class.
func (f *federate) classAttributes(h *pb.ObjectClassHandle, set *pb.AttributeHandleSet) (*class, []*attribute, error) {
	c, err := f.class(h)
	if err != nil {
		return nil, nil, err
	}
	attributes, err := c.attributeSet(set)
	return c, attributes, err
}

// is reports whether c is that class or below it.
func (c *class) is(ancestor *class) bool {
	for c != nil && c != ancestor {
		c = c.parent
	}
	return c != nil
}

// anyPublished reports whether an object class is published.
func (c *class) anyPublished() bool {
	return slices.ContainsFunc(c.attributes, func(a *attribute) bool { return a.published })
}

func handleSet(attributes []*attribute) *pb.AttributeHandleSet {
	set := new(pb.AttributeHandleSet)
	for _, a := range attributes {
		set.AttributeHandle = append(set.AttributeHandle, a.wire)
	}
	return set
}

func namesOf(attributes []*attribute) []string {
	names := make([]string, len(attributes))
	for i, a := range attributes {
		names[i] = a.name
	}
	return names
}
