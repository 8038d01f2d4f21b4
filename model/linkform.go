package model

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Each form of declaration has a function that fills a Type in, or gives it up as bytes.

const maxElements = math.MaxInt32

func (l *linker) fillBasic(t *Type, d *typeDecl) {
	if d.kind == KindRaw {
		return
	}
	sizes := map[TypeKind][]int{KindInt: {8, 16, 32, 64}, KindUint: {8, 16, 32, 64}, KindFloat: {32, 64}, KindChar: {8, 16}}
	if !slices.Contains(sizes[d.kind], d.bits) {
		l.giveUp(t, "is a representation of %d bits that is not supported", d.bits)
		return
	}
	t.Kind, t.Size, t.Align, t.plain = d.kind, d.bits/8, d.bits/8, true
	t.LittleEndian = d.littleEndian && t.Size > 1 && t.Kind != KindChar
}

func (l *linker) fillEnum(t *Type, d *typeDecl) {
	e := l.named(d.base, t.Place)
	if e.Kind != KindInt && e.Kind != KindUint {
		l.giveUp(t, "is represented by %q, which is no integer", d.base)
		return
	}
	t.Kind, t.Elem, t.Size, t.Align, t.LittleEndian = KindEnum, e, e.Size, e.Align, e.LittleEndian
	t.Closed, t.plain = d.closed, !d.closed
	n := len(d.enumerators)
	t.Enumerators, t.values, t.names = make([]Enumerator, n), make(map[string]int64, n), make(map[int64]int, n)
	var scratch [8]byte
	for i, en := range d.enumerators {
		// Models write 0xFFFF for a signed -1, and the other way round.
		en.Value = t.integer(t.put(scratch[:0], uint64(en.Value)))
		t.Enumerators[i] = en.Enumerator
		if _, repeated := t.values[en.Name]; repeated {
			continue
		}
		t.values[en.Name] = en.Value
		if _, repeated := t.names[en.Value]; !repeated {
			t.names[en.Value] = i
		}
	}
	spells := func(value int64, word string) bool {
		i, ok := t.names[value]
		return ok && strings.EqualFold(strings.TrimPrefix(t.Enumerators[i].Name, "HLA"), word)
	}
	if n == 2 && !t.Closed && spells(0, "false") && spells(1, "true") {
		t.Kind = KindBool
	}
}

// cardinality reads "Dynamic", "3", "[1..8]", or several of them with commas.
func cardinality(s string) (least, most int) {
	least, most = 1, 1
	for part := range strings.SplitSeq(s, ",") {
		from, to, isRange := strings.Cut(strings.Trim(part, "[] \t\r\n"), "..")
		if !isRange {
			to = from
		}
		low, _ := strconv.ParseUint(strings.TrimSpace(from), 10, 31)
		high, err := strconv.ParseUint(strings.TrimSpace(to), 10, 31)
		if err != nil {
			high = maxElements
		}
		least, most = int(min(uint64(least)*low, maxElements)), int(min(uint64(most)*high, maxElements))
	}
	return least, most
}

func (l *linker) fillArray(t *Type, d *typeDecl) {
	t.Kind = KindArray
	t.Elem = l.named(d.base, t.Place)
	t.Min, t.Max = cardinality(d.cardinality)
	switch encoding := strings.ToLower(d.encoding); {
	case encoding == "hlafixedarray" || encoding == "" && t.Min == t.Max:
		t.Encoding, t.Len = FixedArray, t.Min
	case encoding == "hlavariablearray" || encoding == "":
		t.Encoding = VariableArray
	case encoding == "rprlengthlessarray":
		t.Encoding = LengthlessArray
	case encoding == "rprnullterminatedarray" && t.Elem.Kind >= KindBool && t.Elem.Kind <= KindEnum:
		t.Encoding = NullTerminatedArray
	case encoding == "rprpaddingto32array":
		t.Kind, t.Elem, t.Len = KindPadding, nil, 4
		return
	case encoding == "rprpaddingto64array":
		t.Kind, t.Elem, t.Len = KindPadding, nil, 8
		return
	default:
		l.giveUp(t, "has the unknown encoding %q", excerpt(d.encoding))
		return
	}
	switch {
	case t.Min > t.Max || t.Max == 0 || t.Encoding == FixedArray && t.Min != t.Max:
		l.giveUp(t, "has the cardinality %q, which does not suit its encoding", excerpt(d.cardinality))
	case t.Elem.Kind == KindPadding:
		l.giveUp(t, "holds only padding")
	case d.name == objectType:
		t.Kind = KindObject
	case t.Elem.Kind == KindChar:
		t.Kind = KindString
	case t.Elem.Kind == KindUint && t.Elem.Size == 1:
		t.Kind = KindBytes
	}
}

func newField(d declared, t *Type) Field {
	return Field{Name: d.name, Type: t, Semantics: d.semantics, key: string(appendQuoted(nil, d.name)) + ":"}
}

func (l *linker) fillRecord(t *Type, d *typeDecl) {
	if d.encoding != "" && !strings.EqualFold(d.encoding, "HLAfixedRecord") {
		l.giveUp(t, "has the unknown encoding %q", excerpt(d.encoding))
		return
	}
	t.Kind = KindRecord
	earlier := make(map[string]int, len(d.members))
	for k, m := range d.members {
		f := newField(m.declared, l.named(m.typ, m.place))
		if _, repeated := earlier[f.Name]; repeated && f.Type.Kind != KindPadding {
			l.giveUp(t, "has two fields named %q", f.Name)
			return
		}
		if m.rule != "" && f.Type.Encoding == LengthlessArray {
			if f.Count = t.formula(m.rule, earlier); f.Count == nil {
				l.giveUp(t, "gives the length of %q as %q, which is no sum of products of earlier fields", f.Name, excerpt(m.rule))
				return
			}
		}
		t.Fields, earlier[f.Name] = append(t.Fields, f), k
	}
}

// formula reads a length such as "Order*Order+2*Order+1", or returns nil.
func (t *Type) formula(rule string, earlier map[string]int) (terms []Term) {
	for product := range strings.SplitSeq(rule, "+") {
		term := Term{Factor: 1}
		for factor := range strings.SplitSeq(product, "*") {
			factor = strings.TrimSpace(factor)
			if n, err := strconv.ParseUint(factor, 10, 31); err == nil {
				term.Factor = min(term.Factor*int64(n), maxElements)
			} else if k, ok := earlier[factor]; ok && (t.Fields[k].Type.Kind == KindUint || t.Fields[k].Type.Kind == KindInt) {
				term.Fields = append(term.Fields, k)
			} else {
				return nil
			}
		}
		terms = append(terms, term)
	}
	return terms
}

func (l *linker) fillVariant(t *Type, d *typeDecl) {
	switch strings.ToLower(d.encoding) {
	case "", "hlavariantrecord":
		t.Encoding = PlainVariant
	case "rprextendedvariantrecord", "hlaextendablevariantrecord":
		t.Encoding = ExtendedVariant
	default:
		l.giveUp(t, "has the unknown encoding %q", excerpt(d.encoding))
		return
	}
	t.Kind, t.alternatives = KindVariant, map[int64]int{}
	t.Discriminant = newField(declared{name: d.discriminant}, l.named(d.base, t.Place))
	if t.Discriminant.Type.values == nil {
		l.giveUp(t, "is selected by %q, which is no enumeration", d.base)
		return
	}
	for k, m := range d.members {
		a := Alternative{Field: newField(m.declared, nil)}
		if m.typ != "" && m.typ != "HLAtoken" {
			a.Type = l.named(m.typ, m.place)
		}
		if a.Type != nil && (a.Name == d.discriminant || a.Type.Kind == KindPadding) {
			l.giveUp(t, "has the alternative %q, which JSON cannot express", a.Name)
			return
		}
		var values []int64
		values, a.Other = l.selection(t, m)
		for _, v := range values {
			if old, taken := t.alternatives[v]; !taken {
				t.alternatives[v], a.Values = k, append(a.Values, v)
			} else if first := d.members[old]; first.place.File != m.place.File && (first.name != m.name || first.typ != m.typ) {
				l.fail(conflict("type "+t.Name, first.place, m.place, fmt.Sprint(v, " selects ", differ(m.name, first.name))))
			}
		}
		t.Alternatives = append(t.Alternatives, a)
	}
}

// selection reads a list of enumerators, of ranges "[A .. B]", and "HLAother".
func (l *linker) selection(t *Type, m memberDecl) (values []int64, other bool) {
	enum := t.Discriminant.Type
	for item := range strings.SplitSeq(m.rule, ",") {
		item = strings.TrimSpace(item)
		if v, ok := enum.values[item]; ok {
			values = append(values, v)
			continue
		}
		if item == "HLAother" {
			other = true
			continue
		}
		if l.selected += len(enum.Enumerators); l.selected > 16*maxSlots {
			l.fail(m.place.errorf("the variants have too many ranges of enumerators"))
			return nil, false
		}
		position := func(name string) int {
			return slices.IndexFunc(enum.Enumerators, func(e Enumerator) bool { return e.Name == strings.TrimSpace(name) })
		}
		from, to, _ := strings.Cut(strings.Trim(item, "[]"), "..")
		first, last := position(from), position(to)
		if first < 0 || last < first {
			l.warn(m.place, "%q selects nothing in %q, because %q lacks it", item, t.Name, enum.Name)
			continue
		}
		for _, e := range enum.Enumerators[first : last+1] {
			values = append(values, e.Value)
		}
	}
	return values, other
}
