package gen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/alsp/alsp/model"
)

// declare writes what a data type needs at the top level.
func (g *generator) declare(t *model.Type) {
	g.line("")
	switch t.Kind {
	case model.KindEnum:
		g.enumeration(t)
	case model.KindRecord:
		g.record(t)
	case model.KindVariant:
		g.variant(t)
	case model.KindArray:
		g.frame(t)
		g.array(t)
	default:
		g.frame(t)
	}
}

func literal(t *model.Type, v int64) string {
	if t.Elem.Kind == model.KindUint {
		return strconv.FormatUint(uint64(v), 10)
	}
	return strconv.FormatInt(v, 10)
}

func (g *generator) enumeration(t *model.Type) {
	name, constants := g.nameOf(t), g.constants(t)
	g.comment(name, "is the enumeration", t.Name+".", t.Semantics)
	g.line("type %s %s\n\n// The values of %[1]s.\nconst (", name, g.goType(t.Elem))
	for i, e := range t.Enumerators {
		g.line("%s %s = %s", constants[i], name, literal(t, e.Value))
	}
	g.line(")\n\n// String returns the name in the model, or else the number.\nfunc (v %s) String() string {\nswitch v {", name)
	seen := map[int64]bool{}
	for i, e := range t.Enumerators {
		if !seen[e.Value] {
			g.line("case %s:\nreturn %q", constants[i], e.Name)
		}
		seen[e.Value] = true
	}
	g.line("}\nreturn %s.Sprint(%s(v))\n}", g.use("fmt"), g.goType(t.Elem))
}

// functions writes a type's encoder and decoder around their statements.
func (g *generator) functions(t *model.Type, encode, decode func()) {
	name, goType, recursive := g.nameOf(t), g.goType(t), isRecursive(t)
	if g.line("\nfunc encode%s(e *codec.Encoder, v *%s) {", name, goType); recursive {
		g.line("if !e.Enter() {\nreturn\n}\ndefer e.Leave()")
	}
	encode()
	if g.line("}\n\nfunc decode%s(d *codec.Decoder, v *%s) {", name, goType); recursive {
		g.line("if !d.Enter() {\n*v = %s{}\nreturn\n}\ndefer d.Leave()", goType)
	}
	decode()
	g.line("}")
}

// align writes the step to a type's boundary, unless its first part takes that step anyway.
func (g *generator) align(coder string, boundary int, first *model.Type) {
	if boundary > first.Align {
		g.line("%s.Align(%d)", coder, boundary)
	}
}

var encodings = map[model.Encoding]string{
	model.FixedArray: "FixedArray", model.VariableArray: "VariableArray",
	model.LengthlessArray: "LengthlessArray", model.NullTerminatedArray: "NullTerminatedArray",
}

func (g *generator) frame(t *model.Type) {
	g.line("var frame%s = codec.Array{Name: %q, Encoding: %s.%s, Min: %d, Max: %d, Align: %d, Unit: %d}",
		g.nameOf(t), t.String(), g.use(module+"/model"), encodings[t.Encoding], t.Min, t.Max, t.Align, t.Elem.Align)
}

func (g *generator) array(t *model.Type) {
	name := g.nameOf(t)
	if isArrayOfItself(t) {
		g.line("")
		g.comment(name, "is the array", t.Name+".", t.Semantics)
		g.line("type %s %s%s", name, brackets(t), g.goType(t.Elem))
	}
	g.functions(t, func() {
		g.line("first := e.Open(&frame%s, len(*v))\nfor i := range *v {", name)
		g.encode(t.Elem, "(*v)[i]")
		g.line("}\ne.Close(&frame%s, first)", name)
	}, func() {
		if t.Encoding == model.FixedArray {
			g.line("d.Open(&frame%s)\nfor i := range v {", name)
			g.decode(t.Elem, "v[i]")
		} else {
			g.line("codec.Empty(d, v)\nfor elements := d.Open(&frame%s); elements.Next(); {\nx := codec.Grow(v)", name)
			g.decode(t.Elem, "*x")
		}
		g.line("}")
	})
}

func (g *generator) record(t *model.Type) {
	g.comment(g.nameOf(t), "is the record", t.Name+".", t.Semantics)
	g.line("type %s struct {", g.nameOf(t))
	taken, places := scope{}, make([]string, len(t.Fields))
	for i, f := range t.Fields {
		if f.Type.Kind != model.KindPadding {
			places[i] = g.field(taken, f, "")
		}
	}
	g.line("}")
	statements := func(coder string, value func(*model.Type, string)) {
		for i, f := range t.Fields {
			if i == 0 {
				g.align(coder, t.Align, f.Type)
			}
			if f.Count != nil {
				g.line("%s.Count(%s)", coder, count(t, f.Count, places))
			}
			value(f.Type, places[i])
		}
	}
	g.functions(t, func() { statements("e", g.encode) }, func() { statements("d", g.decode) })
}

// field declares a field of a struct, and returns its place.
func (g *generator) field(taken scope, f model.Field, star string) string {
	name := taken.claim(exported(f.Name), "Value")
	g.comment(f.Semantics)
	g.line("%s %s%s", name, star, g.goType(f.Type))
	return "v." + name
}

func count(t *model.Type, terms []model.Term, places []string) string {
	var sum []string
	for _, term := range terms {
		var product []string
		if term.Factor != 1 || len(term.Fields) == 0 {
			product = append(product, fmt.Sprint(term.Factor))
		}
		for _, i := range term.Fields {
			product = append(product, fmt.Sprintf("float64(uint%d(%s))", 8*t.Fields[i].Type.Size, places[i]))
		}
		sum = append(sum, strings.Join(product, "*"))
	}
	return strings.Join(sum, "+")
}

func (g *generator) variant(t *model.Type) {
	name, selector, extended := g.nameOf(t), t.Discriminant.Type, t.Encoding == model.ExtendedVariant
	g.comment(name, "is the variant record", t.Name+".", "Its first field selects the one other that counts.", t.Semantics)
	g.line("type %s struct {", name)
	taken, places := scope{}, make([]string, len(t.Alternatives))
	discriminant := g.field(taken, t.Discriminant, "")
	for i, a := range t.Alternatives {
		if a.Type != nil && needsPointer(t, a.Type) {
			places[i] = fmt.Sprintf("*codec.Filled(&%s)", g.field(taken, a.Field, "*"))
		} else if a.Type != nil {
			places[i] = g.field(taken, a.Field, "")
		}
	}
	g.line("}")
	g.functions(t, func() {
		g.align("e", t.Align, selector)
		if g.encode(selector, discriminant); extended {
			g.line("after := e.OpenExtension()")
		} else {
			g.align("e", t.AlternativeAlign, selector)
		}
		if g.alternatives(t, discriminant, places, "e", g.encode); extended {
			g.line("e.CloseExtension(after, %d)", t.AlternativeAlign)
		}
	}, func() {
		g.align("d", t.Align, selector)
		g.line("before := %s", discriminant)
		g.decode(selector, discriminant)
		if g.line("if %s != before || d.Fresh {\n*v = %s{%s: %[1]s}\n}", discriminant, name, discriminant[len("v."):]); extended {
			g.line("whole := d.OpenExtension(%d)", t.AlternativeAlign)
		} else if t.AlternativeAlign > selector.Align {
			g.line("d.Padding(%d)", t.AlternativeAlign)
		}
		if g.alternatives(t, discriminant, places, "d", g.decode); extended {
			g.line("d.CloseExtension(whole)")
		}
	})
}

func (g *generator) alternatives(t *model.Type, discriminant string, places []string, coder string, value func(*model.Type, string)) {
	g.line("switch %s {", discriminant)
	hasDefault := false
	for i, a := range t.Alternatives {
		switch {
		case a.Other && !hasDefault:
			hasDefault = true
			g.line("default:")
		case len(a.Values) > 0:
			g.line("case %s:", strings.Join(g.cases(t.Discriminant.Type, a.Values), ", "))
		default:
			continue
		}
		if a.Type != nil && t.Encoding == model.ExtendedVariant {
			g.align(coder, t.AlternativeAlign, a.Type)
		}
		if a.Type != nil {
			value(a.Type, places[i])
		}
	}
	g.line("}")
}

func (g *generator) cases(t *model.Type, values []int64) (cases []string) {
	first := map[int64]int{}
	for i, e := range slices.Backward(t.Enumerators) {
		first[e.Value] = i
	}
	for _, v := range values {
		if t.Kind == model.KindBool {
			cases = append(cases, strconv.FormatBool(v != 0))
		} else {
			cases = append(cases, g.constants(t)[first[v]])
		}
	}
	return cases
}
