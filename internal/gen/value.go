package gen

import (
	"fmt"
	"strings"

	"github.com/alsp/alsp/model"
)

// This file writes a type's name, and the statements that encode and decode a value of it.

// need returns the name behind a type's declarations, and sees to it that they are written.
func (g *generator) need(t *model.Type) string {
	if !g.needed[t] {
		g.needed[t], g.types = true, append(g.types, t)
	}
	return g.nameOf(t)
}

func (g *generator) goType(t *model.Type) string {
	switch t.Kind {
	case model.KindRaw:
		return "[]byte"
	case model.KindBool:
		return "bool"
	case model.KindInt:
		return fmt.Sprint("int", 8*t.Size)
	case model.KindUint:
		return fmt.Sprint("uint", 8*t.Size)
	case model.KindFloat:
		return fmt.Sprint("float", 8*t.Size)
	case model.KindChar:
		return "rune"
	case model.KindString:
		return "string"
	case model.KindObject:
		return g.use(module) + ".ObjectID"
	case model.KindPadding:
		return "struct{}"
	case model.KindBytes:
		return brackets(t) + "byte"
	case model.KindArray:
		if !isArrayOfItself(t) {
			return brackets(t) + g.goType(t.Elem)
		}
	}
	return g.need(t)
}

func brackets(t *model.Type) string {
	if t.Encoding == model.FixedArray {
		return fmt.Sprintf("[%d]", t.Len)
	}
	return "[]"
}

// reaches reports whether a value of from can hold one of to, by way of the types that through accepts.
func reaches(from, to *model.Type, through func(*model.Type) bool, seen map[*model.Type]bool) bool {
	if from == nil || seen[from] || !through(from) {
		return false
	}
	seen[from] = true
	parts := []*model.Type{from.Elem}
	for _, f := range from.Fields {
		parts = append(parts, f.Type)
	}
	for _, a := range from.Alternatives {
		parts = append(parts, a.Type)
	}
	for _, part := range parts {
		if part == to || reaches(part, to, through, seen) {
			return true
		}
	}
	return false
}

func isRecursive(t *model.Type) bool {
	return reaches(t, t, func(*model.Type) bool { return true }, map[*model.Type]bool{})
}

func isArrayOfItself(t *model.Type) bool {
	return reaches(t, t, func(t *model.Type) bool { return t.Kind == model.KindArray }, map[*model.Type]bool{})
}

// needsPointer reports whether Go would find a variant that held the alternative directly to be of endless size.
func needsPointer(variant, alternative *model.Type) bool {
	inline := func(t *model.Type) bool { return t.Kind != model.KindArray || t.Encoding == model.FixedArray }
	return alternative == variant || reaches(alternative, variant, inline, map[*model.Type]bool{})
}

// address and whole take the place of a value, which is a field or a pointer with a star.
func address(place string) string {
	if pointer, ok := strings.CutPrefix(place, "*"); ok {
		return pointer
	}
	return "&" + place
}

func whole(place string) string { return strings.TrimPrefix(place, "*") + "[:]" }

func (g *generator) swapped(t *model.Type, bits string) string {
	if t.LittleEndian {
		return fmt.Sprintf("%s.ReverseBytes%d(%s)", g.use("math/bits"), 8*t.Size, bits)
	}
	return bits
}

func (g *generator) checkListed(t *model.Type, coder, place string) {
	if t.Closed {
		g.line("%s.Listed(%q, int64(%s), %d)", coder, t.Name, place, len(t.Enumerators))
	}
}

func (g *generator) encode(t *model.Type, place string) {
	switch t.Kind {
	case model.KindRaw:
		g.line("e.Raw(%s)", place)
	case model.KindChar:
		g.line("e.Char(%d, %s)", t.Size, place)
	case model.KindString:
		g.line("e.Text(&frame%s, %s)", g.need(t), place)
	case model.KindObject:
		g.line("e.Object(%s)", place)
	case model.KindBytes:
		if t.Encoding == model.FixedArray {
			place = whole(place)
		}
		g.line("e.Bytes(&frame%s, %s)", g.need(t), place)
	case model.KindPadding:
		g.line("e.Align(%d)", t.Len)
	case model.KindArray, model.KindRecord, model.KindVariant:
		g.line("encode%s(e, %s)", g.need(t), address(place))
	default:
		g.encodeScalar(t, place)
	}
}

func (g *generator) encodeScalar(t *model.Type, place string) {
	g.checkListed(t, "e", place)
	bits := 8 * t.Size
	switch {
	case t.Kind == model.KindFloat && !t.LittleEndian:
		g.line("e.Float%d(%s)", bits, place)
		return
	case t.Kind == model.KindFloat:
		place = fmt.Sprintf("%s.Float%dbits(%s)", g.use("math"), bits, place)
	case t.Kind == model.KindBool && bits == 8:
		place = fmt.Sprintf("codec.Bit(%s)", place)
	case t.Kind == model.KindBool:
		place = fmt.Sprintf("uint%d(codec.Bit(%s))", bits, place)
	case t.Kind != model.KindUint:
		place = fmt.Sprintf("uint%d(%s)", bits, place)
	}
	g.line("e.Uint%d(%s)", bits, g.swapped(t, place))
}

func (g *generator) decode(t *model.Type, place string) {
	switch t.Kind {
	case model.KindRaw:
		g.line("d.Raw(%s)", address(place))
	case model.KindString:
		g.line("d.Text(&frame%s, %s)", g.need(t), address(place))
	case model.KindObject:
		g.line("d.Object(%s)", address(place))
	case model.KindBytes:
		if t.Encoding == model.FixedArray {
			g.line("clear(%s)\ncopy(%[1]s, d.Units(&frame%s))", whole(place), g.need(t))
		} else {
			g.line("d.Bytes(&frame%s, %s)", g.need(t), address(place))
		}
	case model.KindPadding:
		g.line("d.Padding(%d)", t.Len)
	case model.KindArray, model.KindRecord, model.KindVariant:
		g.line("decode%s(d, %s)", g.need(t), address(place))
	default:
		g.line("%s = %s", place, g.scalar(t))
		g.checkListed(t, "d", place)
	}
}

// scalar returns the expression that reads one.
func (g *generator) scalar(t *model.Type) string {
	bits := g.swapped(t, fmt.Sprintf("d.Uint%d()", 8*t.Size))
	switch {
	case t.Kind == model.KindFloat && !t.LittleEndian:
		return fmt.Sprintf("d.Float%d()", 8*t.Size)
	case t.Kind == model.KindFloat:
		return fmt.Sprintf("%s.Float%dfrombits(%s)", g.use("math"), 8*t.Size, bits)
	case t.Kind == model.KindBool:
		return bits + " != 0"
	case t.Kind == model.KindUint:
		return bits
	}
	return fmt.Sprintf("%s(%s)", g.goType(t), bits)
}
