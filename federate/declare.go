package federate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/alsp/alsp/internal/filter"
)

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
