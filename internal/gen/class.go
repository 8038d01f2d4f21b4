package gen

import (
	"maps"
	"slices"

	"github.com/alsp/alsp/federate/codec"
	"github.com/alsp/alsp/model"
)

type class struct {
	*model.Class
	name        string
	index       int
	interaction bool
	parent      *class
	taken       scope    // methods and fields
	members     []member // the inherited ones first
	inherited   int
}

type member struct {
	*model.Attribute
	name string // of an object's getter, or an interaction's field
	slot int
}

const (
	// The methods that every object has, and those that go vet or package fmt would take for something else.
	objectMethods = `Object ID Class Has Owns Updated MarkChanged Publish PublishAt Delete Acquire Release Describe Encode
		Decode String Error GobEncode GobDecode MarshalJSON UnmarshalJSON MarshalXML UnmarshalXML ReadByte ReadRune
		UnreadByte UnreadRune WriteByte`
	interactionMethods = "Describe Encode Decode IsInteraction"
)

func (g *generator) newClass(from *model.Class, parent *class, interaction bool) *class {
	c := &class{Class: from, name: g.className[from], index: len(g.classes), interaction: interaction, parent: parent}
	firstSlot, prefixes := 1, []string{"Set"}
	if c.taken = scopeOf(objectMethods); interaction {
		firstSlot, prefixes, c.taken = 0, nil, scopeOf(interactionMethods)
	}
	if parent != nil {
		c.taken, c.members, c.inherited = maps.Clone(parent.taken), slices.Clone(parent.members), len(parent.members)
		c.taken[parent.name] = c.taken[parent.name] || !interaction // the embedded field
	}
	for _, a := range declared(from, interaction) {
		c.members = append(c.members, member{a, c.taken.claim(exported(a.Name), "Value", prefixes...), firstSlot + len(c.members)})
	}
	return c
}

func (c *class) own() []member { return c.members[c.inherited:] }

func (g *generator) classList(m *model.Model) {
	g.line("")
	g.comment("Classes lists the generated classes of the model", m.Name+", for federate.Open.")
	g.line("var Classes = []*codec.Class{")
	for _, c := range g.classes {
		g.line("class%s,", c.name)
	}
	g.line("}")
}

func (g *generator) class(c *class) {
	if g.line(""); c.interaction {
		g.interactionType(c)
	} else {
		g.objectType(c)
		g.attributeVariables(c)
	}
	g.description(c)
	g.slotSwitch(c, "Encode", "e", g.encodeMember)
	g.slotSwitch(c, "Decode", "d", func(_ *class, m member, field string) { g.decode(m.Type, field) })
}

func (g *generator) objectType(c *class) {
	g.comment(c.name, "is an object of the class", c.Name+".", c.Semantics)
	if g.line("type %s struct {", c.name); c.parent != nil {
		g.line("%s", c.parent.name)
	} else {
		g.line("%s.Object", g.use(module+"/federate"))
	}
	for _, m := range c.own() {
		g.line("%s %s", unexported(m.name), g.goType(m.Type))
	}
	g.line("}")
	for _, m := range c.own() {
		field, goType := unexported(m.name), g.goType(m.Type)
		g.line("")
		g.comment(m.name, "returns the attribute", m.Name+".", m.Semantics)
		g.line("func (v *%s) %s() %s { return v.%s }\n", c.name, m.name, goType, field)
		g.comment("Set"+m.name, "changes the attribute", m.Name+".")
		g.line("func (v *%s) Set%s(x %s) { v.%s = x; v.MarkChanged(%d) }", c.name, m.name, goType, field, m.slot)
	}
}

func (g *generator) attributeVariables(c *class) {
	if len(c.own()) == 0 {
		return
	}
	g.line("\n// The attributes that %s declares, for check functions and ownership.\nvar (", c.name)
	for _, m := range c.own() {
		goType := g.goType(m.Type)
		g.line("%s = &codec.Typed[%s]{", g.attributeName[m.Attribute], goType)
		g.line("Member: codec.Member{Name: %q, Slot: %d, Layout: %#08x},", m.Name, m.slot, codec.Layout(m.Type))
		g.line("Decode: func(d *codec.Decoder, v *%s) {", goType)
		g.decode(m.Type, "*v")
		g.line("},\n}")
	}
	g.line(")")
}

func (g *generator) interactionType(c *class) {
	g.comment(c.name, "is an interaction of the kind", c.Name+".", c.Semantics)
	g.line("type %s struct {", c.name)
	for _, m := range c.members {
		g.comment(m.Semantics)
		g.line("%s %s", m.name, g.goType(m.Type))
	}
	g.line("}\n\n// IsInteraction lets package federate send and receive it.\nfunc (*%s) IsInteraction() {}", c.name)
}

func (g *generator) description(c *class) {
	g.line("\nvar class%s = &codec.Class{\nName: %q,\nIndex: %d,", c.name, c.Name, c.index)
	if c.interaction {
		g.line("Interaction: true,")
	}
	if c.parent != nil {
		g.line("Parent: class%s,", c.parent.name)
	}
	g.line("New: func() codec.Message { return new(%s) },", c.name)
	if c.parent != nil && !c.interaction {
		g.line("Up: func(m codec.Message) codec.Message { return &m.(*%s).%s },", c.name, c.parent.name)
	}
	if len(c.own()) > 0 {
		g.line("Attributes: []codec.Attribute{")
		for _, m := range c.own() {
			if c.interaction {
				g.line("&codec.Member{Name: %q, Slot: %d, Layout: %#08x},", m.Name, m.slot, codec.Layout(m.Type))
			} else {
				g.line("%s,", g.attributeName[m.Attribute])
			}
		}
		g.line("},")
	}
	g.line("}\n\n// Describe is for package federate.\nfunc (*%s) Describe() *codec.Class { return class%[1]s }", c.name)
}

// slotSwitch writes Encode or Decode. An object leaves inherited slots to the parent that it embeds.
func (g *generator) slotSwitch(c *class, method, coder string, statements func(*class, member, string)) {
	members, embeds := c.members, c.parent != nil && !c.interaction
	if embeds {
		if members = c.own(); len(members) == 0 {
			return
		}
	}
	g.line("\n// %s is for package federate.\nfunc (v *%s) %[1]s(%[3]s *codec.%[1]sr, slot int) {\nswitch slot {", method, c.name, coder)
	for _, m := range members {
		g.line("case %d:", m.slot)
		if c.interaction {
			statements(c, m, "v."+m.name)
		} else {
			statements(c, m, "v."+unexported(m.name))
		}
	}
	if embeds {
		g.line("default:\nv.%s.%s(%s, slot)", c.parent.name, method, coder)
	}
	g.line("}\n}")
}

// encodeMember leaves out an empty parameter that may not be empty, so that a sender need not fill in all.
func (g *generator) encodeMember(c *class, m member, field string) {
	if c.interaction && m.Type.Min > 0 && m.Type.Encoding != model.FixedArray && m.Type.Kind != model.KindPadding {
		g.line("if len(%s) == 0 {\ne.Omit()\nreturn\n}", field)
	}
	g.encode(m.Type, field)
}
