package federate

import (
	"fmt"
	"slices"

	"github.com/alsp/alsp/federate/codec"
	"github.com/alsp/alsp/model"
)

// Attribute names an attribute. Generated code has a variable for each, such as VesselSpeed.
type Attribute = codec.Attribute

// Identity is the attribute of every class whose owner owns the object, and alone may delete it.
var Identity Attribute = &codec.Member{Name: model.Identifier}

// class is what a federate knows about a generated object class or interaction kind.
type class struct {
	*codec.Class
	inModel    *model.Class
	parent     *class
	attributes []Attribute // by slot, the inherited ones too
	names      []string    // by slot

	published  []bool       // by slot; nil unless the configuration covers the class
	configured *Declaration // the subscription that the configuration gives for this very class
	subscription
	callbacks [callbackKinds][]*Callback
	checks    []*check // by slot, the inherited ones too

	objects []*Object // of this class and those below, oldest first, some of them removed
	removed int

	outgoing, incoming codec.Message // of a kind, used again and again
	clear              func()        // zeroes incoming
}

// subscription is the part of a class that changes during a run, and so is saved.
type subscription struct {
	Where    string       // from Objects.Where
	Declared *Declaration // to the link
}

func (c *class) is(ancestor *class) bool {
	return c == ancestor || c.parent != nil && c.parent.is(ancestor)
}

func (c *class) slotOf(a Attribute) (int, error) {
	m := a.Describe()
	if m.Slot >= len(c.attributes) || c.attributes[m.Slot] != a {
		return 0, fmt.Errorf("%s has no attribute %s", c.Name, m.Name)
	}
	return m.Slot, nil
}

const regenerate = `the generated code and the model differ: run "alsp gen" again`

// bind finds the generated classes in the model.
func (f *Federate) bind() error {
	for _, generated := range f.config.Classes {
		c := &class{Class: generated}
		find := f.config.Model.Kind
		if !c.Interaction {
			find, c.attributes = f.config.Model.Class, []Attribute{Identity}
		}
		var err error
		if c.inModel, err = find(c.Name); err != nil {
			return fmt.Errorf("%s: %w", regenerate, err)
		}
		if c.Parent != nil {
			c.parent = f.classes[c.Parent.Index]
			c.attributes = c.parent.attributes
		}
		c.attributes = slices.Concat(c.attributes, c.Attributes)
		c.checks = make([]*check, len(c.attributes))
		if err := c.bindAttributes(); err != nil {
			return fmt.Errorf("%s: %w", regenerate, err)
		}
		f.classes = append(f.classes, c)
		f.values = make([]Value, max(len(f.values), len(c.names)))
	}
	return nil
}

func (c *class) bindAttributes() error {
	for _, a := range c.attributes {
		if a == Identity {
			c.names = append(c.names, c.identifier())
			continue
		}
		m := a.Describe()
		slot, err := c.inModel.Slot(m.Name)
		if err != nil {
			return err
		}
		if declared := c.inModel.Attributes[slot]; codec.Layout(declared.Type) != m.Layout {
			return fmt.Errorf("%v: %s of %s has another type now", declared.Place, m.Name, c.Name)
		}
		c.names = append(c.names, m.Name)
	}
	return nil
}

// identifier names the identifying attribute, which goes by HLA's name where the class has an "id" of its own.
func (c *class) identifier() string {
	if slot, _ := c.inModel.Slot(model.Identifier); slot != 0 {
		return model.PrivilegeToDelete
	}
	return model.Identifier
}

// lookUp returns the federate's side of a generated class.
func (f *Federate) lookUp(generated *codec.Class) *class {
	if i := generated.Index; i < len(f.classes) && f.classes[i].Class == generated {
		return f.classes[i]
	}
	panic(fmt.Sprintf("federate: %s is not among the Classes that %s was opened with", generated.Name, f.config.Name))
}

// view reads a class as the link numbers it, which may be in a model that other members have extended.
type view struct {
	from  *model.Class
	class *class // the nearest generated one, or nil
	slots []int  // the class's slot for each of from's, or -1
}

func (f *Federate) viewOf(from *model.Class, interaction bool) *view {
	if f.lastView.from != from {
		f.changeView(from, interaction)
	}
	return f.lastView
}

func (f *Federate) changeView(from *model.Class, interaction bool) {
	if f.lastView = f.views[from]; f.lastView == nil {
		f.lastView = f.newView(from, interaction)
		f.views[from] = f.lastView
	}
}

func (f *Federate) newView(from *model.Class, interaction bool) *view {
	v := &view{from: from}
	for above := from; above != nil && v.class == nil; above = above.Parent {
		if i := slices.IndexFunc(f.classes, func(c *class) bool { return c.Interaction == interaction && c.Name == above.Name }); i >= 0 {
			v.class = f.classes[i]
		}
	}
	for slot := 0; v.class != nil && slot < len(from.Attributes); slot++ {
		v.slots = append(v.slots, slices.Index(v.class.names, from.Attributes[slot].Name))
	}
	if v.class != nil && !interaction {
		v.slots[0] = 0
	}
	return v
}
