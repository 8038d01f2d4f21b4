// Package mim holds the classes of HLA's management object model.
package mim

import (
	"fmt"
	"strings"
	"sync"

	"github.com/alsp/alsp/model"
)

// Designator is the standard's name for the module.
const Designator = "HLAstandardMIM"

// Model returns the management classes, to extend a federation's model with.
var Model = sync.OnceValue(func() *model.Model {
	m, err := model.Parse(Designator, []byte(Document()))
	if err != nil {
		panic(err) // the tables are ours
	}
	return m
})

// Document returns the module as a FOM.
var Document = sync.OnceValue(func() string {
	var d document
	d.printf(`<?xml version="1.0" encoding="UTF-8"?>`)
	d.printf(`<objectModel xmlns="http://standards.ieee.org/IEEE1516-2010">`)
	d.printf("<modelIdentification><name>%s</name></modelIdentification>", Designator)
	d.classes("objects", "objectClass", model.ObjectRoot, "attribute", objects)
	d.classes("interactions", "interactionClass", model.InteractionRoot, "parameter", interactions)
	d.printf("<dimensions>")
	for _, name := range []string{"HLAfederate", "HLAobjectClass", "HLAinteractionClass", "HLAobjectInstance"} {
		d.printf("<dimension><name>%s</name><dataType>HLAinteger32BE</dataType></dimension>", name)
	}
	d.printf("<dimension><name>HLAserviceGroup</name><dataType>HLAnormalizedServiceGroup</dataType><upperBound>7</upperBound></dimension></dimensions>")
	d.types()
	d.printf("</objectModel>")
	return d.String()
})

type document struct{ strings.Builder }

func (d *document) printf(format string, args ...any) { fmt.Fprintf(d, format+"\n", args...) }

// each visits the declarations of a table.
func each(table string, visit func(depth int, name string, parts []string)) {
	for line := range strings.Lines(strings.ReplaceAll(table[1:], "\\\n", "")) {
		words := strings.Fields(line)
		visit(strings.Index(line, words[0]), "HLA"+words[0], words[1:])
	}
}

const delivery = "<transportation>HLAreliable</transportation><order>Receive</order>"

func (d *document) classes(section, class, root, member, table string) {
	ofClass, ofMember, open := delivery, "", 0
	if root == model.ObjectRoot {
		ofClass, ofMember = "", delivery
	}
	closeTo := func(depth int) { d.WriteString(strings.Repeat("</"+class+">\n", open-depth)) }
	d.printf("<%s><%s><name>%s</name>", section, class, root)
	each(table, func(depth int, name string, parts []string) {
		closeTo(depth)
		open = depth + 1
		var dimensions, members string
		for _, part := range parts {
			if name, dataType, ok := strings.Cut(part, ":"); ok {
				members += fmt.Sprintf("\n<%s><name>HLA%s</name><dataType>HLA%s</dataType>%s</%[1]s>", member, name, dataType, ofMember)
			} else {
				dimensions += "<dimension>HLA" + part[1:] + "</dimension>"
			}
		}
		d.printf("<%s><name>%s</name><dimensions>%s</dimensions>%s%s", class, name, dimensions, ofClass, members)
	})
	closeTo(-1)
	d.printf("</%s>", section)
}

func (d *document) types() {
	section := func(kind, table, head, part string) {
		d.printf("<%sDataTypes>", kind)
		each(table, func(_ int, name string, parts []string) {
			d.printf("<%sData><name>%s</name>%s", kind, name, head)
			for _, p := range parts {
				first, second, _ := strings.Cut(p, ":")
				d.printf("%s", strings.NewReplacer("$1", first, "$2", second).Replace(part))
			}
			d.printf("</%sData>", kind)
		})
		d.printf("</%sDataTypes>", kind)
	}
	d.printf("<dataTypes>")
	section("enumerated", enumerations, "<representation>HLAinteger32BE</representation>", "<enumerator><name>$1</name><value>$2</value></enumerator>")
	section("array", arrays, "", "<dataType>HLA$1</dataType><cardinality>Dynamic</cardinality><encoding>HLAvariableArray</encoding>")
	section("fixedRecord", records, "<encoding>HLAfixedRecord</encoding>", "<field><name>HLA$1</name><dataType>HLA$2</dataType></field>")
	d.printf("</dataTypes>")
}
