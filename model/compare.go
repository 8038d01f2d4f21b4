package model

import (
	"fmt"
	"slices"
)

// comparison holds the pairs of types already met, so that recursive ones end.
type comparison map[[2]*Type]bool

// difference says how the values of two types differ, or "" when they do not.
// The names of the types themselves play no part.
func difference(first, second *Type) string { return comparison{}.types(first, second) }

func (c comparison) types(a, b *Type) string {
	if a == b || c[[2]*Type{a, b}] {
		return ""
	}
	c[[2]*Type{a, b}] = true
	if a == nil || b == nil || describe(a) != describe(b) {
		return differ(describe(b), describe(a))
	}
	if d := c.types(a.Elem, b.Elem); d != "" {
		return "made of " + d
	}
	if d := enumeratorDifference(a.Enumerators, b.Enumerators); d != "" {
		return d
	}
	for k := range max(a.parts(), b.parts()) {
		switch {
		case k >= a.parts():
			return fmt.Sprintf("field %s is only here", b.part(k).Name)
		case k >= b.parts():
			return fmt.Sprintf("field %s is only there", a.part(k).Name)
		case a.part(k).Name != b.part(k).Name:
			return fmt.Sprintf("field %d is %s", k+1, differ(b.part(k).Name, a.part(k).Name))
		case k > 0 && a.Kind == KindVariant && !a.Alternatives[k-1].selectedLike(&b.Alternatives[k-1]):
			return fmt.Sprintf("different values select %s", a.part(k).Name)
		}
		if d := c.types(a.part(k).Type, b.part(k).Type); d != "" {
			return fmt.Sprintf("field %s: %s", a.part(k).Name, d)
		}
	}
	return ""
}

func (a *Alternative) selectedLike(b *Alternative) bool {
	return a.Other == b.Other && slices.Equal(a.Values, b.Values)
}

func enumeratorDifference(first, second []Enumerator) string {
	lacking := func(all, some []Enumerator) int {
		has := make(map[Enumerator]bool, len(some))
		for _, e := range some {
			has[e] = true
		}
		return slices.IndexFunc(all, func(e Enumerator) bool { return !has[e] })
	}
	if i := lacking(second, first); i >= 0 {
		return fmt.Sprintf("enumerator %s = %d is only here", second[i].Name, second[i].Value)
	}
	if i := lacking(first, second); i >= 0 {
		return fmt.Sprintf("enumerator %s = %d is only there", first[i].Name, first[i].Value)
	}
	return ""
}

var (
	kindWords = [...]string{
		KindRaw: "untyped bytes", KindBool: "enumeration", KindInt: "int", KindUint: "uint", KindFloat: "float",
		KindChar: "char", KindEnum: "enumeration", KindString: "string", KindObject: "object", KindBytes: "bytes",
		KindArray: "array", KindRecord: "record", KindVariant: "variant", KindPadding: "padding",
	}
	encodingWords = [...]string{
		FixedArray: "fixed ", LengthlessArray: "lengthless ", NullTerminatedArray: "null-terminated ", ExtendedVariant: "extended ",
	}
)

// describe says all about a type that does not lie in its parts.
func describe(t *Type) string {
	if t == nil {
		return "nothing"
	}
	words := encodingWords[t.Encoding] + kindWords[t.Kind]
	switch {
	case t.Kind >= KindInt && t.Kind <= KindChar:
		if words += fmt.Sprint(8 * t.Size); t.LittleEndian {
			return "little-endian " + words
		}
	case t.Len > 0:
		return fmt.Sprintf("%s of %d", words, t.Len)
	case t.Encoding != 0 && t.Kind != KindVariant && (t.Min > 0 || t.Max < maxElements):
		return fmt.Sprintf("%s of %d to %d", words, t.Min, t.Max)
	}
	return words
}
