// Package filter decides whether an object's values pass a subscriber's filter.
//
// A filter is compiled once, against a class, into closures that read the encoded values in place.
// Matching allocates nothing, and decodes only the fields that it gets to.
package filter

import (
	"slices"
	"strings"

	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/syntax"
	"github.com/alsp/alsp/model"
)

// Values gives the encoded value in each slot of an object, or nil if it is not known.
type Values interface {
	Value(slot int) []byte
}

// Filter is a compiled filter. It is immutable, and safe to share.
type Filter struct {
	match matcher
	slots []int
}

type (
	matcher func(Values) bool
	// test judges one encoded value. What it cannot read does not pass.
	test func(data []byte) bool
)

// Compile prepares the text of a filter for objects whose slots are those of class.
func Compile(text string, class *model.Class) (*Filter, error) {
	tree, err := syntax.ParseFilter(text)
	if err != nil {
		return nil, err
	}
	f := &Filter{}
	if f.match, err = f.compile(tree, class); err != nil {
		return nil, err
	}
	slices.Sort(f.slots)
	f.slots = slices.Clip(slices.Compact(f.slots))
	return f, nil
}

// Slots returns the attributes that the filter reads, in ascending order. The caller must not change them.
func (f *Filter) Slots() []int { return f.slots }

// Match reports whether an object passes. A test of a value that is not known is false.
func (f *Filter) Match(v Values) bool { return f.match(v) }

func (f *Filter) compile(node *syntax.Filter, class *model.Class) (matcher, error) {
	if node.Terms == nil {
		return f.compileTest(node, class)
	}
	terms := make([]matcher, len(node.Terms))
	for i, term := range node.Terms {
		var err error
		if terms[i], err = f.compile(term, class); err != nil {
			return nil, err
		}
	}
	if node.Op == syntax.Not {
		return func(v Values) bool { return !terms[0](v) }, nil
	}
	decisive := node.Op == syntax.Or
	return func(v Values) bool {
		for _, term := range terms {
			if term(v) == decisive {
				return decisive
			}
		}
		return !decisive
	}, nil
}

func (f *Filter) compileTest(node *syntax.Filter, class *model.Class) (matcher, error) {
	slot, err := class.Slot(node.Path[0])
	if err != nil {
		return nil, refusal.New(refusal.Unknown, "%w", err)
	}
	if slot == 0 {
		return nil, refusal.New(refusal.Type, "%s identifies the object and has no value to filter on: test another attribute", node.Path[0])
	}
	f.slots = append(f.slots, slot)
	path := strings.Join(node.Path, ".")
	part, err := class.Attributes[slot].Type.Select(node.Path[1:]...)
	if err != nil {
		return nil, refusal.New(refusal.Unknown, "%s: %w", path, err)
	}
	compile := compileComparison
	if node.Op == syntax.Box || node.Op == syntax.Circle || node.Op == syntax.Polygon {
		compile = compileWithin
	}
	passes, err := compile(part.Type, node)
	if err != nil {
		return nil, refusal.New(refusal.Type, "%s: %w", path, err)
	}
	if len(node.Path) > 1 {
		passes = inPart(part, passes)
	}
	return func(v Values) bool {
		data := v.Value(slot)
		return data != nil && passes(data)
	}, nil
}

// inPart turns a test of a part into a test of the whole.
func inPart(part *model.Selector, passes test) test {
	return func(data []byte) bool {
		data, found := part.Locate(data)
		return found && passes(data)
	}
}
