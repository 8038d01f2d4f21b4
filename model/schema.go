package model

import "strings"

// schema is a model as plain declarations, which refer to types by name.
type schema struct {
	name         string
	objects      tree
	interactions tree
	types        []typeDecl
	dimensions   []Dimension
	rates        []UpdateRate
}

// tree lists classes with parents first, and the attributes of all of them. A
// class's slots are the attributes of its ancestors and its own, in list order.
type tree struct {
	classes    []classDecl
	attributes []attributeDecl
}

// declared is what every declaration has.
type declared struct {
	name      string
	place     Place
	semantics string
}

type classDecl struct {
	declared // the root's name is empty
	Delivery
	dimensions []string
	directed   []string
}

type attributeDecl struct {
	declared
	Delivery
	class      string
	typ        string // empty when untyped
	dimensions []string
}

// form is how a type is declared.
type form uint8

const (
	basicForm form = iota
	aliasForm
	enumForm
	arrayForm
	recordForm
	variantForm
)

type typeDecl struct {
	declared
	form form
	// base names what an alias stands for, an enumeration's representation, an
	// array's element, or the type of a variant's discriminant.
	base     string
	encoding string

	kind         TypeKind // of a basic type
	bits         int
	littleEndian bool

	cardinality  string
	discriminant string
	closed       bool
	enumerators  []enumeratorDecl
	members      []memberDecl // fields or alternatives
}

type enumeratorDecl struct {
	Enumerator
	place Place
}

type memberDecl struct {
	declared
	typ string
	// rule is a field's formula for the length of a lengthless array, or the
	// list of enumerators that select an alternative.
	rule string
}

// The standard's transportations.
const (
	reliable   = "HLAreliable"
	bestEffort = "HLAbestEffort"
)

func (d Delivery) withDefaults() Delivery {
	if d.Transportation == "" {
		d.Transportation = reliable
	}
	return d
}

func parentName(class string) string { return class[:max(strings.LastIndexByte(class, '.'), 0)] }

func childName(parent, leaf string) string {
	if parent == "" {
		return leaf
	}
	return parent + "." + leaf
}

func (t *tree) count() (classes, attributes int) {
	managed := func(class string) bool { return strings.HasPrefix(class+".", "HLAmanager.") }
	for _, c := range t.classes {
		if c.name != "" && !managed(c.name) {
			classes++
		}
	}
	for _, a := range t.attributes {
		if !managed(a.class) {
			attributes++
		}
	}
	return classes, attributes
}
