// Package model holds what the members of a confederation agree on: object
// classes, interaction kinds, data types, and the one codec for their values.
//
// Every file format is first read into the same flat list of declarations.
// Merging, the binary form and export work on that list; linking turns it into
// the classes and types that programs use. Declarations are only ever
// appended, which is why numbers stay valid when a model grows during a run.
//
// A Model, and everything reached from it, is read-only and safe to share.
package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/alsp/alsp/internal/suggest"
)

// Names that every model has.
const (
	ObjectRoot      = "HLAobjectRoot"
	InteractionRoot = "HLAinteractionRoot"
	// Identifier is the attribute in slot 0 of every object class.
	Identifier = "id"
	// PrivilegeToDelete is HLA's name for Identifier.
	PrivilegeToDelete = "HLAprivilegeToDeleteObject"
)

// MaxNesting is the most levels of classes, types or values that are accepted.
const MaxNesting = 64

// Other limits. Input beyond them is refused.
const (
	maxFileSize       = 32 << 20       // bytes in a model file, or in the binary form
	maxElementNesting = 2 * MaxNesting // levels of XML elements or .fed brackets
	maxYAMLSize       = 2 << 20        // bytes in a YAML file, whose parser needs much memory
	maxName           = 1024           // bytes in a name, dotted ones included
	maxSlots          = 1 << 20        // attributes of all classes, inherited ones counted again
	maxTypeSize       = 1 << 30        // bytes in the shortest value of a type
)

// Model is a merged and linked object model.
type Model struct {
	Name string
	// Classes are the object classes and Kinds the interaction kinds. The
	// root is first, and a parent comes before its children.
	Classes, Kinds []*Class
	Types          []*Type // the declared types, without the built-in ones
	Dimensions     []Dimension
	UpdateRates    []UpdateRate
	// Warnings name what loaded only in part, such as types that became bytes.
	Warnings []string
	// Switches are the HLA switches that the files set, as written. Extend and MarshalBinary leave them out.
	Switches map[string]string

	schema                  *schema
	class, kind             map[string]*Class // nil for an ambiguous leaf name
	types                   map[string]*Type
	binaryFormOf, contentOf func() []byte
}

// Dimension is an axis of HLA's data distribution management.
type Dimension struct {
	Name       string
	UpperBound uint64 // 0 when the model gives none
	Place      Place
}

// UpdateRate is a named limit on the frequency of updates.
type UpdateRate struct {
	Name  string
	Hertz float64
	Place Place
}

func newModel(s *schema) *Model {
	return &Model{
		Name: s.name, Dimensions: s.dimensions, UpdateRates: s.rates,
		schema: s, binaryFormOf: sync.OnceValue(s.marshal), contentOf: sync.OnceValue(s.content),
	}
}

// Class finds an object class by its dotted name, with or without the root,
// or by a last component that no other class has.
func (m *Model) Class(name string) (*Class, error) {
	if c := m.class[name]; c != nil {
		return c, nil
	}
	return nil, noClass("object class", strings.Clone(name), m.Classes)
}

// Kind finds an interaction kind the way Class finds a class.
func (m *Model) Kind(name string) (*Class, error) {
	if c := m.kind[name]; c != nil {
		return c, nil
	}
	return nil, noClass("interaction kind", strings.Clone(name), m.Kinds)
}

func noClass(what, name string, classes []*Class) error {
	var known, meanings []string
	for _, c := range classes {
		known = append(known, c.Name, c.Leaf())
		if c.Leaf() == name {
			meanings = append(meanings, c.Name)
		}
	}
	if len(meanings) > 0 {
		return fmt.Errorf("%s %q is ambiguous: it may be %s", what, name, strings.Join(meanings, " or "))
	}
	return fmt.Errorf("unknown %s %q%s", what, name, suggest.Hint(name, known))
}

// Type finds a declared or built-in type by name.
func (m *Model) Type(name string) (*Type, error) {
	if t := m.types[name]; t != nil {
		return t, nil
	}
	if full, ok := shortNames[name]; ok {
		name = full
	}
	if _, ok := builtins()[name]; ok {
		return newLinker(m.schema).resolve(name), nil
	}
	return nil, fmt.Errorf("unknown type %q%s", name, suggest.Hint(name, slices.Collect(maps.Keys(m.types))))
}

// Counts is what a model declares, leaving out the two roots, the HLAmanager
// branches and the identifying attribute.
type Counts struct {
	ObjectClasses      int `json:"object_classes"`
	Attributes         int `json:"attributes"`
	InteractionClasses int `json:"interaction_classes"`
	Parameters         int `json:"parameters"`
}

// Counts counts the model's declarations.
func (m *Model) Counts() (n Counts) {
	n.ObjectClasses, n.Attributes = m.schema.objects.count()
	n.InteractionClasses, n.Parameters = m.schema.interactions.count()
	return n
}
