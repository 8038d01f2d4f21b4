package model

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// exporter builds the XML of a FOM.
type exporter struct {
	*linker
	tables  map[form]*element
	notes   *element
	names   map[string]string // the exported name of each type that is written
	taken   map[string]bool
	custom  []string // transportations that are not the standard's
	edition string
}

var xmlName = regexp.MustCompile(`^[\pL_][\pL\pN_.-]*$`)

// Export writes the model as one HLA FOM: IEEE 1516-2010, or HLA 4 if the model
// needs it. Loading the result gives the same classes and encodings. The
// warnings are about names that HLA's schema does not allow; they are written
// all the same.
func (m *Model) Export(w io.Writer) (warnings []string, err error) {
	x := &exporter{linker: newLinker(m.schema), tables: map[form]*element{}, names: map[string]string{}, taken: map[string]bool{}, edition: "2010"}
	types := &element{tag: "dataTypes"}
	for f, tag := range []string{"basicDataRepresentations", "simpleDataTypes", "enumeratedDataTypes", "arrayDataTypes", "fixedRecordDataTypes", "variantRecordDataTypes"} {
		x.tables[form(f)] = types.add(tag)
	}
	x.notes = &element{tag: "notes"}
	if slices.ContainsFunc(m.Classes, func(c *Class) bool { return len(c.Directed)+len(c.Dimensions) > 0 }) ||
		slices.ContainsFunc(m.schema.types, func(d typeDecl) bool { return strings.EqualFold(d.encoding, "HLAextendableVariantRecord") }) {
		x.edition = "2025"
	}

	top := &element{tag: "objectModel"}
	top.attribute("xmlns", "http://standards.ieee.org/IEEE1516-"+x.edition)
	top.add("modelIdentification").set("name", m.Name, "type", "FOM")
	for _, d := range m.schema.types {
		x.typeName(d.name)
	}
	x.tree(top.add("objects"), &m.schema.objects, m.Classes, "objectClass", "attribute")
	x.tree(top.add("interactions"), &m.schema.interactions, m.Kinds, "interactionClass", "parameter")
	x.settings(top, m)
	top.children = append(top.children, types, x.notes)

	text, err := xml.MarshalIndent(top, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return x.warnings, err
}

func (x *exporter) name(name string, place Place) string {
	if !xmlName.MatchString(name) {
		x.warn(place, "HLA does not allow the name %q", name)
	}
	return name
}

func (x *exporter) tree(section *element, t *tree, classes []*Class, tag, member string) {
	own := map[string][]attributeDecl{}
	for _, a := range t.attributes {
		own[a.class] = append(own[a.class], a)
	}
	elements := make([]*element, len(classes))
	for i, c := range classes {
		parent := section
		if c.Parent != nil {
			parent = elements[c.Parent.Index]
		}
		e := parent.add(tag).set("name", x.name(c.Leaf(), c.Place), "sharing", "PublishSubscribe")
		elements[i] = e
		for _, kind := range c.Directed {
			e.add("directedInteraction").set("name", kind.QualifiedName(), "sharing", "PublishSubscribe")
		}
		if addDimensions(e, c.Dimensions); c.interaction {
			x.delivery(e, c.Delivery)
		}
		e.set("semantics", c.Semantics)
		attributes := own[t.classes[i].name]
		if i == 0 && !c.interaction {
			attributes = slices.Insert(attributes, 0, attributeDecl{name: PrivilegeToDelete, typ: "HLAtoken"})
		}
		for _, a := range attributes {
			m := e.add(member).set("name", x.name(a.name, a.place), "dataType", x.typeName(a.typ))
			if !c.interaction {
				m.set("updateType", "Conditional", "updateCondition", "On change", "ownership", "DivestAcquire", "sharing", "PublishSubscribe")
				addDimensions(m, a.dimensions)
				x.delivery(m, a.withDefaults())
			}
			m.set("semantics", a.semantics)
		}
	}
}

func addDimensions(e *element, names []string) {
	if len(names) > 0 {
		list := e.add("dimensions")
		for _, name := range names {
			list.set("dimension", name)
		}
	}
}

func (x *exporter) delivery(e *element, d Delivery) {
	e.set("transportation", d.Transportation, "order", d.Order.String())
	if d.Transportation != reliable && d.Transportation != bestEffort && !slices.Contains(x.custom, d.Transportation) {
		x.custom = append(x.custom, d.Transportation)
	}
}

func (x *exporter) settings(top *element, m *Model) {
	dimensions := top.add("dimensions")
	for _, d := range m.Dimensions {
		if e := dimensions.add("dimension").set("name", x.name(d.Name, d.Place)); d.UpperBound > 0 {
			e.set("upperBound", strconv.FormatUint(d.UpperBound, 10))
		}
	}
	transportations := top.add("transportations")
	for _, name := range x.custom {
		transportations.add("transportation").set("name", name, "reliable", "Yes")
	}
	switches := top.add("switches")
	for _, name := range []string{
		"autoProvide", "conveyRegionDesignatorSets", "conveyProducingFederate", "attributeScopeAdvisory",
		"attributeRelevanceAdvisory", "objectClassRelevanceAdvisory", "interactionRelevanceAdvisory",
		"serviceReporting", "exceptionReporting", "delaySubscriptionEvaluation",
	} {
		if x.edition == "2010" { // HLA 4 has defaults
			switches.add(name).attribute("isEnabled", "false")
		}
	}
	switches.add("automaticResignAction").attribute("resignAction", "CancelThenDeleteThenDivest")
	rates := top.add("updateRates")
	for _, r := range m.UpdateRates {
		rates.add("updateRate").set("name", x.name(r.Name, r.Place), "rate", strconv.FormatFloat(r.Hertz, 'f', -1, 64))
	}
}

// terminal follows aliases to the name at their end.
func (x *exporter) terminal(name string) string {
	for d := x.declaration(name); d != nil && d.form == aliasForm; d = x.declaration(name) {
		name = d.base
	}
	return name
}

// representation names the basic type behind a simple type or an enumeration.
func (x *exporter) representation(name string) string {
	if name = x.terminal(name); name == "HLAbyte" {
		return "HLAoctet"
	}
	return x.typeName(name)
}

// typeName returns the name to use for a type, and writes the type if need be.
func (x *exporter) typeName(name string) string {
	if exported, ok := x.names[name]; ok {
		return exported
	}
	d, exported := x.declaration(name), name
	standard := builtins()[name] != nil && name != objectType && (x.edition != "2010" || !strings.HasPrefix(name, "HLAunsigned"))
	switch {
	case d == nil || standard:
		return cmp.Or(name, "NA")
	case d.form == aliasForm:
		// HLA has other names only for numbers.
		if end := x.declaration(x.terminal(name)); end != nil && (end.form != basicForm || end.kind == KindChar) {
			return x.typeName(end.name)
		}
	case strings.HasPrefix(name, "[]"):
		stem := strings.TrimLeft(name, "[]")
		exported = strings.TrimPrefix(stem, "HLA") + strings.Repeat("Array", (len(name)-len(stem))/2)
		for x.taken[exported] || x.declaration(exported) != nil {
			exported += "_"
		}
	}
	x.names[name], x.taken[exported] = exported, true
	x.dataType(x.name(exported, d.place), d)
	return exported
}

func (x *exporter) dataType(name string, d *typeDecl) {
	tag := [...]string{"basicData", "simpleData", "enumeratedData", "arrayData", "fixedRecordData", "variantRecordData"}[d.form]
	e := x.tables[d.form].add(tag).set("name", name)
	switch d.form {
	case basicForm:
		endian := map[bool]string{false: "Big", true: "Little"}[d.littleEndian]
		prose := map[TypeKind]string{KindInt: "Two's complement integer", KindUint: "Unsigned integer", KindFloat: "IEEE 754 float"}[d.kind]
		e.set("size", strconv.Itoa(d.bits), "interpretation", prose, "endian", endian, "encoding", prose)
	case aliasForm:
		e.set("representation", x.representation(d.base), "units", "NA", "resolution", "NA", "accuracy", "NA", "semantics", d.semantics)
	case enumForm:
		e.set("representation", x.representation(d.base), "semantics", d.semantics)
		var entry *element
		for i, en := range d.enumerators {
			if i == 0 || en.Name != d.enumerators[i-1].Name {
				entry = e.add("enumerator").set("name", x.name(en.Name, en.place))
			}
			entry.set("value", strconv.FormatInt(en.Value, 10))
		}
	case arrayForm:
		e.set("dataType", x.typeName(d.base), "cardinality", d.cardinality, "encoding", d.encoding, "semantics", d.semantics)
	case recordForm:
		e.set("encoding", cmp.Or(d.encoding, "HLAfixedRecord"), "semantics", d.semantics)
		for _, m := range d.members {
			field := e.add("field").set("name", x.name(m.name, m.place), "dataType", x.typeName(m.typ), "semantics", m.semantics)
			if m.rule != "" {
				label := fmt.Sprint("Length", len(x.notes.children)+1)
				x.notes.add("note").set("label", label, "semantics", lengthNote+m.rule)
				field.attribute(map[string]string{"2010": "notes", "2025": "noteReferences"}[x.edition], label)
			}
		}
	case variantForm:
		e.set("discriminant", d.discriminant, "dataType", x.typeName(d.base))
		for _, m := range d.members {
			e.add("alternative").set("enumerator", m.rule, "name", m.name, "dataType", x.typeName(m.typ), "semantics", m.semantics)
		}
		e.set("encoding", d.encoding, "semantics", d.semantics)
	}
}
