package model

import (
	"bytes"
	"fmt"
	"slices"
)

// merger unites schemas. The first declaration of a name holds. Whether a later
// one says the same depends on types that may still be to come, so that is
// noted as a claim and settled when the whole is linked.
type merger struct {
	schema
	claims []claim
	grew   bool
}

// claim is two declarations of one thing, which must have the same structure.
type claim struct {
	what          string
	first, second typeDecl
}

func conflict(what string, first, second Place, difference string) error {
	return fmt.Errorf("%v: %s conflicts with its declaration at %v: %s", second, what, first, difference)
}

func differ(second, first any) string { return fmt.Sprintf("%v here, %v there", second, first) }

// Extend merges other into a new model in which every index and slot of m stays
// as it is. It returns m itself if other adds nothing.
func (m *Model) Extend(other *Model) (*Model, error) {
	if bytes.Equal(m.contentOf(), other.contentOf()) {
		return m, nil
	}
	g := merger{name: m.Name}
	if err := g.add(m.schema); err != nil {
		return nil, err
	}
	g.grew = false
	if err := g.add(other.schema); err != nil {
		return nil, err
	}
	extended, err := link(&g.schema, g.claims)
	if err != nil {
		return nil, err
	}
	if !g.grew {
		return m, nil
	}
	if err := m.keepsLayout(extended); err != nil {
		return nil, err
	}
	return extended, nil
}

// keepsLayout refuses new alternatives that would move the old ones, because
// values in the old layout are already under way.
func (m *Model) keepsLayout(extended *Model) error {
	for _, old := range m.Types {
		now := extended.types[old.Name]
		if old.Kind == KindVariant && (now.Kind != KindVariant || now.AlternativeAlign != old.AlternativeAlign) {
			members := extended.schema.types[slices.Index(extended.Types, now)].members
			if len(members) == 0 { // another name for a variant, which has its own turn
				continue
			}
			return conflict("type "+old.Name, old.Place, members[len(members)-1].place,
				"the added alternatives change the encoding of the others; load the same modules in every member")
		}
	}
	return nil
}

// unite appends to list what it lacks of more, and calls again for the rest.
func unite[T any, K comparable](g *merger, list *[]T, more []T, key func(*T) K, again func(first, second *T) error) error {
	index := make(map[K]int, len(*list)+len(more))
	for i := range *list {
		index[key(&(*list)[i])] = i
	}
	for i := range more {
		k := key(&more[i])
		if at, ok := index[k]; !ok {
			index[k], *list, g.grew = len(*list), append(*list, more[i]), true
		} else if err := again(&(*list)[at], &more[i]); err != nil {
			return err
		}
	}
	return nil
}

func (g *merger) uniteNames(list *[]string, more []string) {
	*list = slices.Clip(*list) // it is shared with the schema that it came from
	_ = unite(g, list, more, func(s *string) string { return *s }, func(_, _ *string) error { return nil })
}

func (g *merger) add(s *schema) error {
	g.addTree(&g.objects, &s.objects, "attribute")
	g.addTree(&g.interactions, &s.interactions, "parameter")
	if err := unite(g, &g.types, s.types, func(d *typeDecl) string { return d.name }, g.typeAgain); err != nil {
		return err
	}
	if err := unite(g, &g.dimensions, s.dimensions, func(d *Dimension) string { return d.Name }, g.dimensionAgain); err != nil {
		return err
	}
	return unite(g, &g.rates, s.rates, func(r *UpdateRate) string { return r.Name }, func(first, second *UpdateRate) error {
		if first.Hertz != second.Hertz {
			return conflict("update rate "+first.Name, first.Place, second.Place, differ(second.Hertz, first.Hertz))
		}
		return nil
	})
}

func (g *merger) dimensionAgain(first, second *Dimension) error {
	switch {
	case second.UpperBound == 0 || second.UpperBound == first.UpperBound:
	case first.UpperBound == 0:
		*first, g.grew = *second, true
	default:
		return conflict("dimension "+first.Name, first.Place, second.Place, "upper bound "+differ(second.UpperBound, first.UpperBound))
	}
	return nil
}

func (g *merger) addTree(t, more *tree, member string) {
	if len(t.classes) == 0 {
		t.classes = []classDecl{{}}
	}
	_ = unite(g, &t.classes, more.classes, func(c *classDecl) string { return c.name }, func(first, second *classDecl) error {
		// A module may name a class only to hang its own below it.
		if first.semantics == "" && second.semantics != "" {
			first.semantics = second.semantics
		}
		if first.Transportation == "" && second.Transportation != "" {
			first.Delivery, g.grew = second.Delivery, true
		}
		g.uniteNames(&first.dimensions, second.dimensions)
		g.uniteNames(&first.directed, second.directed)
		return nil
	})
	key := func(a *attributeDecl) [2]string { return [2]string{a.class, a.name} }
	_ = unite(g, &t.attributes, more.attributes, key, func(first, second *attributeDecl) error {
		g.uniteNames(&first.dimensions, second.dimensions)
		if first.typ == "" && second.typ != "" {
			first.typ, first.place, g.grew = second.typ, second.place, true
		}
		if second.typ != "" {
			g.claimSame(member+" "+childName(first.class, first.name), first.typ, first.place, second.typ, second.place)
		}
		return nil
	})
}

func reference(typ string, place Place) typeDecl {
	return typeDecl{name: typ, place: place, form: aliasForm, base: typ}
}

func (g *merger) claimSame(what, first string, firstPlace Place, second string, secondPlace Place) {
	if first != second {
		g.claims = append(g.claims, claim{what, reference(first, firstPlace), reference(second, secondPlace)})
	}
}

func (g *merger) typeAgain(first, second *typeDecl) error {
	what := "type " + first.name
	switch {
	case first.form == enumForm && second.form == enumForm && !first.closed && !second.closed:
		g.claimSame(what, first.base, first.place, second.base, second.place)
		return g.addEnumerators(what, first, second)
	case first.form == variantForm && second.form == variantForm &&
		first.discriminant == second.discriminant && first.encoding == second.encoding:
		g.claimSame(what, first.base, first.place, second.base, second.place)
		first.members = slices.Clip(first.members)
		key := func(m *memberDecl) [2]string { return [2]string{m.name, m.rule} }
		return unite(g, &first.members, second.members, key, func(a, b *memberDecl) error {
			g.claimSame("alternative "+first.name+"."+a.name, a.typ, a.place, b.typ, b.place)
			return nil
		})
	}
	g.claims = append(g.claims, claim{what, *first, *second})
	return nil
}

// addEnumerators lets a module add to an enumeration, as HLA 4 does.
func (g *merger) addEnumerators(what string, first, second *typeDecl) error {
	known := make(map[Enumerator]bool, len(first.enumerators))
	byName, byValue := map[string]enumeratorDecl{}, map[int64]enumeratorDecl{}
	for _, e := range first.enumerators {
		known[e.Enumerator], byName[e.Name], byValue[e.Value] = true, e, e
	}
	first.enumerators = slices.Clip(first.enumerators)
	for _, e := range second.enumerators {
		if known[e.Enumerator] {
			continue
		}
		if old, ok := byName[e.Name]; ok {
			return conflict(what, old.place, e.place, e.Name+" is "+differ(e.Value, old.Value))
		}
		if old, ok := byValue[e.Value]; ok {
			return conflict(what, old.place, e.place, fmt.Sprint(e.Value, " is ", differ(e.Name, old.Name)))
		}
		first.enumerators, g.grew = append(first.enumerators, e), true
	}
	return nil
}
