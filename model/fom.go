package model

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// fomReader reads the XML of IEEE 1516.2 in its editions of 2000, 2010 and
// 2025. They differ little, so one reader takes whatever it finds.
type fomReader struct {
	*module
	notes map[string]string
	err   error // the first
}

// lengthNote begins the notes in which RPR gives the length of an array.
const lengthNote = "RPRlengthlessArrayLength="

// rootName matches what real files call their root classes.
var rootName = regexp.MustCompile(`(?i)^(hla|rti)?_?(object|interaction)?_?(class)?_?root$`)

func isPrivilege(attribute string) bool {
	return strings.EqualFold(attribute, PrivilegeToDelete) || strings.EqualFold(attribute, "privilegeToDelete")
}

func (m *module) readFOM() error {
	document, err := parseXML(m.file, m.data)
	if err != nil {
		return err
	}
	switch roots := document.children; {
	case len(roots) == 0:
		return Place{m.file, 1}.errorf("expected an objectModel element")
	case roots[0].tag != "objectModel":
		return Place{m.file, roots[0].line}.errorf("expected an objectModel element, not %q", excerpt(roots[0].tag))
	case len(roots) > 1:
		return Place{m.file, roots[1].line}.errorf("%q follows the end of objectModel", excerpt(roots[1].tag))
	}
	top, r := document.children[0], &fomReader{module: m, notes: map[string]string{}}
	for _, e := range append(top.all("modelIdentification"), top) {
		if name := oneLine(e.get("name")); name != "" {
			m.name = name
		}
	}
	m.switches = map[string]string{}
	for _, table := range top.all("switches") {
		for _, e := range table.children {
			m.switches[e.tag] = cmp.Or(e.get("isEnabled"), e.get("resignAction"), e.value())
		}
	}
	for _, note := range top.all("notes", "note") {
		r.notes[cmp.Or(note.get("label"), note.get("name"))] = note.get("semantics")
	}
	for _, e := range top.all("objects", "objectClass") {
		r.class(&m.objects, e, "attribute", "", true)
	}
	for _, e := range top.all("interactions", "interactionClass") {
		r.class(&m.interactions, e, "parameter", "", true)
	}
	r.dimensionsAndRates(top)
	for _, section := range top.all("dataTypes") {
		for _, table := range section.children {
			for _, e := range table.children {
				r.dataType(e)
			}
		}
	}
	return r.err
}

func oneLine(s string) string {
	blank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	if !strings.ContainsFunc(s, blank) {
		return s
	}
	return strings.Join(strings.FieldsFunc(s, blank), " ")
}

func (r *fomReader) fail(e *element, format string, args ...any) {
	if r.err == nil {
		r.err = Place{r.file, e.line}.errorf(format, args...)
	}
}

func (r *fomReader) declared(e *element) declared {
	d := declared{oneLine(e.get("name")), Place{r.file, e.line}, e.get("semantics")}
	if d.semantics == "NA" {
		d.semantics = ""
	}
	if d.name == "" && e.tag != "alternative" {
		r.fail(e, "this %s has no name", e.tag)
	}
	return d
}

func delivery(order, transportation string) Delivery {
	d := Delivery{Transportation: transportation}
	if strings.EqualFold(order, "Receive") {
		d.Order = Receive
	}
	if order != "" {
		return d.withDefaults()
	}
	return d
}

func commaList(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func usedDimensions(e *element) (names []string) {
	for _, d := range e.all("dimensions", "dimension") {
		names = append(names, cmp.Or(d.value(), d.get("name")))
	}
	return slices.DeleteFunc(append(names, commaList(e.get("dimensions"))...), func(s string) bool { return s == "" || s == "NA" })
}

func (r *fomReader) class(t *tree, e *element, member, parent string, top bool) {
	c := classDecl{declared: r.declared(e), Delivery: delivery(e.optional("order"), e.optional("transportation")), dimensions: usedDimensions(e)}
	if strings.Contains(c.name, ".") {
		r.fail(e, "the class name %q holds a dot", excerpt(c.name))
	}
	if top && rootName.MatchString(c.name) {
		c.name = ""
	} else if c.name = childName(parent, c.name); len(c.name) > maxName {
		r.fail(e, "the name %q is longer than %d bytes", excerpt(c.name), maxName)
		return
	}
	for _, directed := range e.all("directedInteraction") {
		c.directed = append(c.directed, directed.get("name"))
	}
	t.classes = append(t.classes, c)
	for _, a := range e.all(member) {
		if d := r.declared(a); member == "parameter" || !isPrivilege(d.name) {
			t.attributes = append(t.attributes, attributeDecl{
				declared: d, Delivery: delivery(a.optional("order"), a.optional("transportation")),
				class: c.name, typ: a.optional("dataType"), dimensions: usedDimensions(a),
			})
		}
	}
	for _, child := range e.all(e.tag) {
		r.class(t, child, member, c.name, false)
	}
}

func (r *fomReader) dimensionsAndRates(top *element) {
	for _, e := range top.all("dimensions", "dimension") {
		d := r.declared(e)
		bound, err := strconv.ParseUint(cmp.Or(e.optional("upperBound"), "0"), 10, 64)
		if err != nil {
			r.fail(e, "the upper bound of %s, %q, is no whole number", d.name, excerpt(e.get("upperBound")))
		}
		r.dimensions = append(r.dimensions, Dimension{d.name, bound, d.place})
	}
	for _, e := range top.all("updateRates", "updateRate") {
		d := r.declared(e)
		hertz, err := strconv.ParseFloat(cmp.Or(e.optional("rate"), "0"), 64)
		if err != nil || hertz != hertz {
			r.fail(e, "the rate of %s, %q, is no number", d.name, excerpt(e.get("rate")))
		}
		r.rates = append(r.rates, UpdateRate{d.name, hertz, d.place})
	}
}

func (r *fomReader) dataType(e *element) {
	d := typeDecl{base: cmp.Or(e.optional("representation"), e.optional("dataType")), encoding: e.optional("encoding")}
	switch e.tag {
	case "basicData":
		d.bits, _ = strconv.Atoi(e.get("size")) // linking names a size that it cannot use
		d.littleEndian = strings.EqualFold(e.get("endian"), "Little")
		d.kind, d.encoding = basicKind(e.get("name")+" "+d.encoding+" "+e.get("interpretation"), d.bits), ""
	case "simpleData", "referenceDataType", "referenceData":
		d.form = aliasForm
	case "enumeratedData":
		d.form = enumForm
		for _, enumerator := range e.all("enumerator") {
			d.enumerators = append(d.enumerators, r.enumerator(enumerator)...)
		}
	case "arrayData":
		d.form, d.cardinality = arrayForm, e.get("cardinality")
	case "fixedRecordData":
		d.form = recordForm
		for _, field := range e.all("field") {
			d.members = append(d.members, memberDecl{r.declared(field), field.optional("dataType"), r.lengthRule(field)})
		}
	case "variantRecordData":
		d.form, d.discriminant = variantForm, e.optional("discriminant")
		for _, a := range e.all("alternative") {
			d.members = append(d.members, memberDecl{r.declared(a), a.optional("dataType"), oneLine(a.get("enumerator"))})
		}
	default:
		return
	}
	// The standard's own types mean the same, however a file restates them.
	if d.declared = r.declared(e); builtins()[d.name] == nil {
		r.types = append(r.types, d)
	}
}

// basicKind reads the prose that is all a FOM says about a representation.
func basicKind(prose string, bits int) TypeKind {
	switch prose = strings.ToLower(prose); {
	case strings.Contains(prose, "float") || strings.Contains(prose, "754"):
		return KindFloat
	case strings.Contains(prose, "unsigned") || strings.Contains(prose, "[0,"):
		return KindUint
	case bits == 8 && !strings.Contains(prose, "signed") && !strings.Contains(prose, "complement"):
		return KindUint
	}
	return KindInt
}

// enumerator returns one entry for each value of e.
func (r *fomReader) enumerator(e *element) (entries []enumeratorDecl) {
	d, values := r.declared(e), commaList(e.get("values"))
	for _, v := range e.all("value") {
		values = append(values, commaList(v.value())...)
	}
	for _, text := range values {
		digits, negative := strings.CutPrefix(strings.TrimPrefix(strings.ToLower(text), "+"), "-")
		base := 10
		if hex, ok := strings.CutPrefix(digits, "0x"); ok {
			digits, base = hex, 16
		}
		v, err := strconv.ParseUint(digits, base, 64)
		if err != nil && len(text) == 1 { // the representation is a character
			v, negative = uint64(text[0]), false
		} else if err != nil {
			r.fail(e, "the value of %s, %q, is no integer", d.name, excerpt(text))
		}
		if negative {
			v = -v
		}
		entries = append(entries, enumeratorDecl{Enumerator{d.name, int64(v)}, d.place})
	}
	return entries
}

func (r *fomReader) lengthRule(field *element) string {
	for _, label := range commaList(cmp.Or(field.get("notes"), field.get("nameNotes"), field.get("noteReferences"))) {
		if rule, ok := strings.CutPrefix(r.notes[label], lengthNote); ok {
			return rule
		}
	}
	return ""
}
