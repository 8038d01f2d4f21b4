package federate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/alsp/alsp/federate/codec"
	"github.com/alsp/alsp/internal/filter"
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
			c.names = append(c.names, cmp.Or(c.identifier(), model.Identifier))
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

// identifier returns HLA's name for the identifying attribute where the class has an "id" of its own.
func (c *class) identifier() string {
	if slot, _ := c.inModel.Slot(model.Identifier); slot != 0 {
		return model.PrivilegeToDelete
	}
	return ""
}

// lookUp returns the federate's side of a generated class.
func (f *Federate) lookUp(generated *codec.Class) *class {
	if i := generated.Index; i < len(f.classes) && f.classes[i].Class == generated {
		return f.classes[i]
	}
	panic(fmt.Sprintf("federate: %s is not among the Classes that %s was opened with", generated.Name, f.config.Name))
}

// configure applies the configuration's declarations.
func (f *Federate) configure() error {
	apply := func(list []Declaration, what string, to func(*class, Declaration) error) error {
		for i := range list {
			c, err := f.resolve(list[i])
			if err == nil {
				err = to(c, list[i])
			}
			if err != nil {
				return fmt.Errorf("%s: %w", cmp.Or(f.config.places[&list[i]], what), err)
			}
		}
		return nil
	}
	return errors.Join(apply(f.config.Publish, "Publish", f.addPublication), apply(f.config.Subscribe, "Subscribe", addSubscription))
}

func (f *Federate) resolve(d Declaration) (*class, error) {
	found, noClass := f.config.Model.Class(d.Class)
	kind, noKind := f.config.Model.Kind(d.Class)
	switch {
	case d.Interaction && noKind != nil:
		return nil, noKind
	case noClass != nil && noKind != nil:
		return nil, fmt.Errorf("%w; %w", noClass, noKind)
	case d.Interaction || noClass != nil:
		if found = kind; d.Attributes != nil || d.Create != nil || d.Where != "" {
			return nil, fmt.Errorf("%s is an interaction, which goes whole: give its name alone", d.Class)
		}
	case noKind == nil:
		return nil, fmt.Errorf("%s is both an object class and an interaction: write %s or %s", d.Class, found.QualifiedName(), kind.QualifiedName())
	}
	for _, name := range slices.Concat(d.Attributes, d.Create) {
		if _, err := found.Slot(name); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(f.classes, func(c *class) bool { return c.inModel == found }); i >= 0 {
		return f.classes[i], nil
	}
	return nil, fmt.Errorf(`%s has no Go type: have "alsp gen" make one`, found.Name)
}

func (f *Federate) addPublication(top *class, d Declaration) error {
	for _, c := range f.classes {
		if !c.is(top) {
			continue
		}
		if c.published == nil {
			c.published = make([]bool, len(c.names))
		}
		for slot, name := range c.names {
			c.published[slot] = c.published[slot] || d.Attributes == nil || slot == 0 || slices.Contains(d.Attributes, name)
		}
	}
	return nil
}

func addSubscription(c *class, d Declaration) error {
	if c.configured != nil {
		return fmt.Errorf("%s is subscribed to twice", c.Name)
	}
	c.configured = &d
	return c.checkFilter(d.Where)
}

func (c *class) checkFilter(text string) (err error) {
	if text != "" {
		_, err = filter.Compile(text, c.inModel)
	}
	return err
}

func (f *Federate) declarePublications() {
	for _, c := range f.classes {
		if c.published == nil {
			continue
		}
		d := Declaration{Class: c.Name, Interaction: c.Interaction}
		for slot, published := range c.published {
			if published && !c.Interaction {
				d.Attributes = append(d.Attributes, c.names[slot])
			}
		}
		f.must(f.link.Publish(d))
	}
}

// wanted returns the subscription that the class needs now, or nil. It takes its options from the nearest class
// that has some, or else a callback for a subclass would slip past the filter of its parent.
func (c *class) wanted() *Declaration {
	listens := slices.ContainsFunc(c.callbacks[:granted], func(list []*Callback) bool { return len(list) > 0 })
	if !listens && c.configured == nil && c.Where == "" {
		return nil
	}
	d := c.options()
	d.Class, d.Interaction = c.Name, c.Interaction
	return &d
}

func (c *class) options() (d Declaration) {
	if c.configured != nil {
		d = *c.configured
	} else if c.parent != nil {
		d = c.parent.options()
	}
	d.Where = cmp.Or(c.Where, d.Where)
	return d
}

// declareSubscriptions tells the link what has changed. It runs once a cycle, so that replacing one callback
// with another loses no ghosts. Only the filter of a subscription can change.
func (f *Federate) declareSubscriptions() {
	f.redeclare = false
	for _, c := range f.classes {
		want := c.wanted()
		switch {
		case want == nil && c.Declared != nil:
			f.must(f.link.Unsubscribe(*c.Declared))
		case want != nil && (c.Declared == nil || c.Declared.Where != want.Where):
			f.must(f.link.Subscribe(*want))
		}
		c.Declared = want
	}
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
