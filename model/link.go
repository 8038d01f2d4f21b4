package model

import (
	"fmt"
	"slices"
	"strings"
)

// link turns declarations into a model, and settles the claims of a merge.
func link(s *schema, claims []claim) (*Model, error) {
	m, l := newModel(s), newLinker(s)
	m.types = make(map[string]*Type, len(s.types))
	for i := range s.types {
		t := l.named(s.types[i].name, s.types[i].place)
		m.Types, m.types[s.types[i].name] = append(m.Types, t), t
	}
	for i := range claims {
		c := &claims[i]
		l.mustMatch(c.what, l.build(&c.first), c.first.place, l.build(&c.second), c.second.place)
	}
	id := &Attribute{Name: Identifier, Type: l.named(objectType, Place{}), Delivery: Delivery{}.withDefaults()}
	m.Classes, m.class = l.tree(&s.objects, ObjectRoot, id)
	m.Kinds, m.kind = l.tree(&s.interactions, InteractionRoot, nil)
	if l.finish(); l.err != nil {
		return nil, l.err
	}
	for i, c := range m.Classes {
		for _, name := range s.objects.classes[i].directed {
			if kind := m.kind[name]; kind == nil {
				l.warn(c.Place, "%s has the unknown directed interaction %q", c.Name, name)
			} else if !slices.Contains(c.Directed, kind) {
				c.Directed = append(c.Directed, kind)
			}
		}
	}
	m.Warnings = l.warnings
	return m, nil
}

func (l *linker) tree(t *tree, root string, id *Attribute) ([]*Class, map[string]*Class) {
	classes, byName := make([]*Class, len(t.classes)), make(map[string]*Class, 3*len(t.classes))
	children := make([][]*Class, len(classes))
	for i, d := range t.classes {
		c := &Class{
			Name: d.name, Index: i, Parent: byName[parentName(d.name)], Delivery: d.withDefaults(), Dimensions: d.dimensions,
			Semantics: d.semantics, Place: d.place, interaction: id == nil, slots: map[string]int{},
		}
		l.checkLength(d.declared)
		switch {
		case strings.Count(d.name, ".") >= MaxNesting:
			l.fail(d.place.errorf("classes are nested more than %d deep", MaxNesting))
		case d.name == root || strings.HasPrefix(d.name, root+"."):
			l.fail(d.place.errorf("%s is the root, and cannot be declared below itself", root))
		case i == 0 && d.name == "":
			c.Name = root
		case c.Parent == nil || byName[d.name] != nil || strings.HasPrefix(d.name, "."):
			l.fail(d.place.errorf("class %q is out of place", d.name))
		default:
			children[c.Parent.Index] = append(children[c.Parent.Index], c)
		}
		if classes[i], byName[d.name] = c, c; id != nil {
			c.Attributes, c.slots[Identifier], c.slots[PrivilegeToDelete] = []*Attribute{id}, 0, 0
		}
	}
	if len(classes) == 0 {
		l.fail(fmt.Errorf("the model lacks %s", root))
	}
	if l.err != nil {
		return nil, nil
	}
	if id != nil {
		id.Class = classes[0]
	}
	for i, d := range t.attributes {
		a := &Attribute{
			Name: d.name, Type: l.named(d.typ, d.place), Class: byName[d.class], Index: i + 1,
			Delivery: d.withDefaults(), Dimensions: d.dimensions, Semantics: d.semantics, Place: d.place,
		}
		if l.checkLength(d.declared); a.Class == nil {
			l.fail(d.place.errorf("%q belongs to no class", d.name))
		}
		if l.err != nil {
			return nil, nil
		}
		l.inherit(a, a.Class, children)
	}
	return classes, lookupTable(classes)
}

// inherit gives a to c and its descendants. One that has an attribute of that
// name already keeps its slot.
func (l *linker) inherit(a *Attribute, c *Class, children [][]*Class) {
	if l.slots++; l.slots > maxSlots {
		l.fail(a.Place.errorf("the classes have more than %d attributes in all", maxSlots))
		return
	}
	slot, taken := c.slots[a.Name]
	if taken && c.Attributes[slot].Index == 0 { // a FOM's own "id" pushes ours aside
		privilege := *c.Attributes[0]
		privilege.Name = PrivilegeToDelete
		c.Attributes[0], taken = &privilege, false
	}
	if old := c.Attributes; taken {
		l.mustMatch(c.Name+"."+a.Name, old[slot].Type, old[slot].Place, a.Type, a.Place)
	} else {
		c.slots[a.Name], c.Attributes = len(old), append(old, a)
	}
	for _, child := range children[c.Index] {
		l.inherit(a, child, children)
	}
}

func lookupTable(classes []*Class) map[string]*Class {
	table := make(map[string]*Class, 3*len(classes))
	for _, c := range classes {
		if _, ambiguous := table[c.Leaf()]; ambiguous {
			table[c.Leaf()] = nil
		} else {
			table[c.Leaf()] = c
		}
	}
	for _, c := range classes {
		table[c.Name], table[c.QualifiedName()] = c, c
	}
	return table
}
