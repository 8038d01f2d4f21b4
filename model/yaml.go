package model

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"

	"github.com/alsp/alsp/internal/suggest"
	"github.com/alsp/alsp/internal/yamldoc"
)

// inventory is the names that all files together declare.
type inventory struct {
	types      map[string]bool
	classes    map[string]map[string]bool // by section
	attributes map[[3]string]Place        // by section, class and name
}

func newInventory(s *schema) *inventory {
	v := &inventory{types: map[string]bool{}, classes: map[string]map[string]bool{}, attributes: map[[3]string]Place{}}
	for _, t := range s.types {
		v.types[t.name] = true
	}
	for section, t := range map[string]*tree{"objects": &s.objects, "interactions": &s.interactions} {
		v.classes[section] = map[string]bool{}
		for _, c := range t.classes {
			v.classes[section][c.name] = true
		}
		for _, a := range t.attributes {
			v.attributes[[3]string{section, a.class, a.name}] = a.place
		}
	}
	return v
}

// yamlReader reads the project's own format.
type yamlReader struct {
	*module
	entries int // read so far; aliases could make them endless
}

func (m *module) readYAML() error {
	if len(m.data) > maxYAMLSize {
		return Place{File: m.file}.errorf("a YAML model may not be larger than %d MiB", maxYAMLSize>>20)
	}
	root, line, err := yamldoc.Decode(m.data)
	if err != nil {
		return Place{m.file, line}.errorf("%v", err)
	}
	if root == nil {
		return Place{m.file, 1}.errorf("the file is empty: expected objects or interactions")
	}
	r := &yamlReader{module: m}
	return r.mapping(root, "name, types, objects and interactions", r.section)
}

func (r *yamlReader) at(n *yaml.Node) Place { return Place{r.file, n.Line} }

func (r *yamlReader) name(n *yaml.Node, what string) (declared, error) {
	d := declared{name: yamldoc.Resolve(n).Value, place: r.at(n)}
	switch r.entries++; {
	case r.entries > maxSlots:
		return d, d.place.errorf("the model has more than %d entries", maxSlots)
	case yamldoc.Resolve(n).Kind != yaml.ScalarNode || strings.TrimSpace(d.name) == "":
		return d, d.place.errorf("expected %s", what)
	case n.Tag == "!!merge":
		return d, d.place.errorf("merge keys (<<) are not supported; a subclass inherits attributes")
	case len(d.name) > maxName:
		return d, d.place.errorf("the name %q is longer than %d bytes", excerpt(d.name), maxName)
	case strings.ContainsFunc(d.name, unicode.IsControl):
		return d, d.place.errorf("the name %q holds a control character", d.name)
	}
	return d, nil
}

// mapping visits the entries of n, of which nothing has none.
func (r *yamlReader) mapping(n *yaml.Node, of string, visit func(key declared, value *yaml.Node) error) error {
	if n = yamldoc.Resolve(n); n.Kind != yaml.MappingNode && !yamldoc.IsEmpty(n) {
		return r.at(n).errorf("expected a mapping of %s", of)
	}
	seen := map[string]int{}
	for i := 0; i < len(n.Content); i += 2 {
		key, err := r.name(n.Content[i], "a name")
		if err != nil {
			return err
		}
		if value := n.Content[i+1]; n.Style&yaml.FlowStyle != 0 && n.Content[i].Style == 0 && yamldoc.IsEmpty(value) && strings.Contains(key.name, ":") {
			return key.place.errorf("%q lacks a space after its colon", key.name)
		}
		if line, repeated := seen[key.name]; repeated {
			return key.place.errorf("%q is already declared on line %d", key.name, line)
		}
		seen[key.name] = key.place.Line
		if err := visit(key, yamldoc.Resolve(n.Content[i+1])); err != nil {
			return err
		}
	}
	return nil
}

func (r *yamlReader) section(key declared, value *yaml.Node) error {
	switch key.name {
	case "name":
		name, err := r.name(value, "the model's name")
		r.module.name, r.named = name.name, true
		return err
	case "types":
		return r.mapping(value, "type names to types", r.declareType)
	case "objects":
		return r.classes(value, key.name, &r.objects, ObjectRoot)
	case "interactions":
		return r.classes(value, key.name, &r.interactions, InteractionRoot)
	}
	return key.place.errorf("unknown section %q%s: expected name, types, objects or interactions",
		key.name, suggest.Hint(key.name, []string{"name", "types", "objects", "interactions"}))
}

func (r *yamlReader) declareType(key declared, value *yaml.Node) (err error) {
	key.name = norm.NFC.String(key.name) // as typeName has it
	d := typeDecl{declared: key}
	switch {
	case shortNames[key.name] != "" || builtins()[key.name] != nil || key.name[0] == '[':
		return key.place.errorf("%q is a built-in type", key.name)
	case value.Kind == yaml.ScalarNode && !yamldoc.IsEmpty(value):
		d.form = aliasForm
		d.base, err = r.typeName(key, value)
	case len(value.Content) == 0:
		return key.place.errorf("type %q is empty: expected a list of enumerators or a mapping of fields", key.name)
	case value.Kind == yaml.SequenceNode:
		d.form, d.base, d.closed = enumForm, shortNames["int32"], true
		d.enumerators, err = r.enumerators(value)
	default:
		d.form = recordForm
		err = r.mapping(value, "fields to types", func(field declared, value *yaml.Node) error {
			typ, err := r.typeName(field, value)
			d.members = append(d.members, memberDecl{declared: field, typ: typ})
			return err
		})
	}
	r.types = append(r.types, d)
	return err
}

func (r *yamlReader) enumerators(list *yaml.Node) (all []enumeratorDecl, err error) {
	seen := map[string]bool{}
	for i, item := range list.Content {
		e, err := r.name(item, "an enumerator's name")
		if err != nil {
			return nil, err
		}
		if seen[e.name] {
			return nil, e.place.errorf("enumerator %q is listed twice", e.name)
		}
		all, seen[e.name] = append(all, enumeratorDecl{Enumerator{e.name, int64(i)}, e.place}), true
	}
	return all, nil
}

// typeName reads a reference to a type, and spells built-in ones as HLA does.
func (r *yamlReader) typeName(of declared, n *yaml.Node) (string, error) {
	if n.Kind != yaml.ScalarNode || yamldoc.IsEmpty(n) {
		return "", of.place.errorf(`%q needs the name of a type, such as float64 or "[]Position"; records and enumerations are declared under types`, of.name)
	}
	name := norm.NFC.String(n.Value) // pasted text may have its accents apart from their letters
	element, arrays, place := name, "", r.at(n)
	for strings.HasPrefix(element, "[]") && len(arrays) <= 2*MaxNesting {
		element, arrays = element[2:], arrays+"[]"
	}
	if len(arrays) > 2*MaxNesting {
		return "", place.errorf("types are nested more than %d deep", MaxNesting)
	}
	if full, ok := shortNames[element]; ok {
		return arrays + full, nil
	}
	r.needs = append(r.needs, func(v *inventory) error {
		if v.types[element] || builtins()[element] != nil {
			return nil
		}
		builtIn := slices.Sorted(maps.Keys(shortNames))
		hint := suggest.Hint(element, slices.AppendSeq(builtIn, maps.Keys(v.types)))
		if hint == "" {
			hint = "; the built-in types are " + strings.Join(builtIn, ", ")
		}
		return place.errorf("%q has the unknown type %q%s", of.name, excerpt(element), hint)
	})
	return name, nil
}

func (r *yamlReader) classes(n *yaml.Node, section string, t *tree, root string) error {
	return r.mapping(n, "class names to their attributes", func(class declared, value *yaml.Node) error {
		if slices.Contains(strings.Split(class.name, "."), "") {
			return class.place.errorf("the class name %q has an empty part", class.name)
		}
		class.name = withoutRoot(class.name, root)
		t.classes = append(t.classes, classDecl{declared: class})
		r.needs = append(r.needs, func(v *inventory) error {
			if parent := parentName(class.name); !v.classes[section][parent] {
				hint := suggest.Hint(parent, slices.Collect(maps.Keys(v.classes[section])))
				return class.place.errorf("the parent of %q, %q, is not declared%s", class.name, parent, hint)
			}
			return nil
		})
		return r.mapping(value, "attribute names to types", func(a declared, value *yaml.Node) error {
			if root == ObjectRoot && (a.name == Identifier || a.name == PrivilegeToDelete) {
				return a.place.errorf("every class has the identifying attribute %q already", a.name)
			}
			typ, err := r.typeName(a, value)
			t.attributes = append(t.attributes, attributeDecl{declared: a, class: class.name, typ: typ})
			r.needs = append(r.needs, func(v *inventory) error { return v.checkNotInherited(section, class.name, a) })
			return err
		})
	})
}

func withoutRoot(class, root string) string {
	if class == root {
		return ""
	}
	return strings.TrimPrefix(class, root+".")
}

func (v *inventory) checkNotInherited(section, class string, a declared) error {
	for ancestor := class; ancestor != ""; {
		ancestor = parentName(ancestor)
		if place, ok := v.attributes[[3]string{section, ancestor, a.name}]; ok {
			return a.place.errorf("%q already inherits %q from its declaration at %v", class, a.name, place)
		}
	}
	return nil
}
