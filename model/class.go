package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/alsp/alsp/internal/suggest"
)

// Class is an object class or an interaction kind.
type Class struct {
	Name   string // dotted, without the root
	Index  int    // the position in Model.Classes or Model.Kinds
	Parent *Class
	// Attributes, or a kind's parameters, include the inherited ones. The
	// position is the slot. After Extend an inherited attribute may have
	// different slots in parent and child.
	Attributes []*Attribute
	Delivery            // of a kind
	Dimensions []string // declared here; those of the parents apply too
	Directed   []*Class // kinds declared here as directed at this class
	Semantics  string
	Place      Place

	interaction bool
	slots       map[string]int
}

// Attribute is an attribute of an object class or a parameter of a kind.
type Attribute struct {
	Name  string
	Type  *Type  // never nil
	Class *Class // the class that declares it
	// Index is unique among the model's attributes (or parameters) and stays
	// the same across Extend. The identifying attribute has 0.
	Index int
	Delivery
	Dimensions []string
	Semantics  string
	Place      Place
}

// Slot returns the position of an attribute in c.Attributes.
func (c *Class) Slot(name string) (int, error) {
	if slot, ok := c.slots[name]; ok {
		return slot, nil
	}
	what, unknown := "attribute", strings.Clone(name)
	if c.interaction {
		what = "parameter"
	}
	return 0, fmt.Errorf("%s has no %s %q%s", c.Name, what, unknown, suggest.Hint(unknown, slices.Collect(maps.Keys(c.slots))))
}

// Is reports whether c is ancestor or descends from it. The two may come from
// a model and an extension of it.
func (c *Class) Is(ancestor *Class) bool {
	for ; c != nil && ancestor != nil; c = c.Parent {
		if c.Name == ancestor.Name {
			return c.interaction == ancestor.interaction
		}
	}
	return false
}

// Leaf returns the last component of the dotted name.
func (c *Class) Leaf() string { return c.Name[strings.LastIndexByte(c.Name, '.')+1:] }

// QualifiedName returns the dotted name with its root, as HLA writes it.
func (c *Class) QualifiedName() string {
	switch {
	case c.Parent == nil:
		return c.Name
	case c.interaction:
		return InteractionRoot + "." + c.Name
	}
	return ObjectRoot + "." + c.Name
}

// Order says whether HLA delivers an attribute or a kind by its time stamp.
type Order uint8

// The two orders. YAML models use TimeStamp.
const (
	TimeStamp Order = iota
	Receive
)

// String returns the word that a FOM has for the order.
func (o Order) String() string {
	if o == Receive {
		return "Receive"
	}
	return "TimeStamp"
}

// Delivery is how an HLA model asks for an attribute or a kind to be sent.
type Delivery struct {
	Order          Order
	Transportation string // "HLAreliable" unless the model says otherwise
}
