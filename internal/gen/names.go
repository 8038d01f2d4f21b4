package gen

import (
	"fmt"
	"go/token"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/alsp/alsp/model"
)

// camel joins the runs of letters and digits in a name, each with a capital.
func camel(name string) string {
	var joined strings.Builder
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		first, size := utf8.DecodeRuneInString(word)
		joined.WriteRune(unicode.ToUpper(first))
		joined.WriteString(word[size:])
	}
	return joined.String()
}

func exported(name string) string {
	if name = camel(name); !token.IsExported(name) {
		return "X" + name
	}
	return name
}

func unexported(name string) string {
	first, size := utf8.DecodeRuneInString(name)
	if name = string(unicode.ToLower(first)) + name[size:]; token.IsKeyword(name) || token.IsExported(name) {
		return "_" + name
	}
	return name
}

// scope is the names that are taken.
type scope map[string]bool

func scopeOf(names string) scope {
	s := scope{}
	for name := range strings.FieldsSeq(names) {
		s[name] = true
	}
	return s
}

// claim takes name if it is free, or else name with the suffix, or else that with a number.
// A name is free only if it is also free after each of the prefixes.
func (s scope) claim(name, suffix string, prefixes ...string) string {
	prefixes = append(prefixes, "")
	candidate := name
	for n := 1; slices.ContainsFunc(prefixes, func(prefix string) bool { return s[prefix+candidate] }); n++ {
		if candidate = name + suffix; n > 1 {
			candidate += fmt.Sprint("_", n)
		}
	}
	for _, prefix := range prefixes {
		s[prefix+candidate] = true
	}
	return candidate
}

// names are those at the top level of the file.
type names struct {
	top           scope
	className     map[*model.Class]string
	typeName      map[*model.Type]string
	attributeName map[*model.Attribute]string
	enumerators   map[*model.Type][]string
}

func nameAll(m *model.Model) names {
	n := names{scopeOf("Classes"), map[*model.Class]string{}, map[*model.Type]string{}, map[*model.Attribute]string{}, map[*model.Type][]string{}}
	n.nameClasses(m.Classes, "Object")
	n.nameClasses(m.Kinds, "Interaction")
	for _, t := range m.Types {
		if t.Kind == model.KindEnum || t.Kind == model.KindRecord || t.Kind == model.KindVariant {
			n.nameOf(t)
		}
	}
	for _, c := range m.Classes {
		for _, a := range declared(c, false) {
			n.attributeName[a] = n.top.claim(n.className[c]+camel(a.Name), "Attribute")
		}
	}
	for _, t := range m.Types {
		if t.Kind == model.KindEnum {
			n.constants(t)
		}
	}
	return n
}

// nameClasses calls a class by its last component, or by all if another shares that. An empty root gets no type.
func (n names) nameClasses(classes []*model.Class, suffix string) {
	leaves := map[string]int{}
	for _, c := range classes {
		leaves[exported(c.Leaf())]++
	}
	for _, c := range classes {
		name := exported(c.Leaf())
		if leaves[name] > 1 {
			name = exported(c.Name)
		}
		if c.Parent != nil || len(declared(c, suffix == "Interaction")) > 0 {
			n.className[c] = n.top.claim(name, suffix)
		}
	}
}

func (n names) nameOf(t *model.Type) string {
	if n.typeName[t] == "" {
		name := exported(t.String()) + strings.Repeat("Array", strings.Count(t.Name, "[]"))
		n.typeName[t] = n.top.claim(name, "Type")
	}
	return n.typeName[t]
}

// constants returns the name of each of an enumeration's enumerators.
func (n names) constants(t *model.Type) []string {
	if n.enumerators[t] == nil {
		for _, e := range t.Enumerators {
			n.enumerators[t] = append(n.enumerators[t], n.top.claim(n.nameOf(t)+camel(e.Name), "Value"))
		}
	}
	return n.enumerators[t]
}

// declared returns the attributes that a class adds to its parent's, without the identifying one.
func declared(c *model.Class, interaction bool) (own []*model.Attribute) {
	for slot, a := range c.Attributes {
		if a.Class == c && (interaction || slot > 0) {
			own = append(own, a)
		}
	}
	return own
}
