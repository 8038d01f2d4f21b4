// Package settings reads the YAML files in which users set things up. A Reader keeps the first mistake, with
// its file and line, so that a file's format can be written as a plain table of names and functions.
package settings

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/suggest"
	"github.com/alsp/alsp/internal/yamldoc"
)

// MaxBytes is the largest size of a file.
const MaxBytes = 1 << 20

// ReadFile returns a file's content, or enough of it for Reader.Document to refuse.
func ReadFile(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, MaxBytes+1))
}

// Reader turns YAML nodes into values.
type Reader struct {
	File string
	Err  error
}

// Fail notes a mistake.
func (r *Reader) Fail(at *yaml.Node, format string, args ...any) {
	if r.Err == nil {
		r.Err = fmt.Errorf("%s:%d: %w", r.File, at.Line, fmt.Errorf(format, args...))
	}
}

// Document parses the file. An empty one is an empty mapping.
func (r *Reader) Document(data []byte) *yaml.Node {
	empty := &yaml.Node{Kind: yaml.MappingNode, Line: 1}
	if len(data) > MaxBytes {
		r.Fail(empty, "the file may have at most %d bytes", MaxBytes)
		return empty
	}
	root, line, err := yamldoc.Decode(data)
	if err != nil {
		r.Fail(&yaml.Node{Line: line}, "%w", err)
	}
	return cmp.Or(root, empty)
}

// Pairs visits a mapping in the order written.
func (r *Reader) Pairs(node *yaml.Node, visit func(key, value *yaml.Node)) {
	if node.Kind != yaml.MappingNode {
		r.Fail(node, "expected lines of the form name: value")
		return
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := yamldoc.Resolve(pair[0])
		if line, twice := lines[key.Value]; twice {
			r.Fail(key, "%q is already given on line %d", key.Value, line)
		}
		if r.Err != nil {
			return
		}
		lines[key.Value] = key.Line
		visit(key, yamldoc.Resolve(pair[1]))
	}
}

// Fields reads a mapping whose keys are known.
func (r *Reader) Fields(node *yaml.Node, known map[string]func(*yaml.Node)) {
	r.Pairs(node, func(key, value *yaml.Node) {
		if set, ok := known[key.Value]; ok {
			set(value)
			return
		}
		r.refuse(key, "unknown setting", slices.Sorted(maps.Keys(known)))
	})
}

func (r *Reader) refuse(node *yaml.Node, what string, known []string) {
	r.Fail(node, "%s %q%s; the choices are %s", what, node.Value, suggest.Hint(node.Value, known), strings.Join(known, ", "))
}

// Items returns the items of a list, or one value as a list of one.
func Items(node *yaml.Node) (items []*yaml.Node) {
	if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}
	}
	for _, item := range node.Content {
		items = append(items, yamldoc.Resolve(item))
	}
	return items
}

// Each reads the Items. The result is never nil.
func Each(node *yaml.Node, read func(*yaml.Node) string) []string {
	values := []string{}
	for _, item := range Items(node) {
		values = append(values, read(item))
	}
	return values
}

// Names reads a list, or one value with commas between the names, as a flag or a variable has them.
func (r *Reader) Names(node *yaml.Node) []string {
	if node.Kind == yaml.ScalarNode {
		return Split(r.Text(node))
	}
	return Each(node, r.Text)
}

// Split returns what stands between commas, less spaces.
func Split(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// OneOf reads one of some words, in any case.
func OneOf[T ~string](r *Reader, node *yaml.Node, choices ...T) T {
	choice := T(strings.ToLower(r.Text(node)))
	if !slices.Contains(choices, choice) {
		r.refuse(node, "unknown value", strings.Fields(strings.Trim(fmt.Sprint(choices), "[]")))
	}
	return choice
}

// Text reads one value.
func (r *Reader) Text(node *yaml.Node) string {
	switch {
	case node.Kind != yaml.ScalarNode:
		r.Fail(node, "expected one value")
	case yamldoc.IsEmpty(node):
		r.Fail(node, "the value is missing")
	}
	return node.Value
}

// Bool reads a truth value.
func (r *Reader) Bool(node *yaml.Node) (value bool) {
	if r.Text(node); node.Decode(&value) != nil {
		r.Fail(node, "%q is not true or false", node.Value)
	}
	return value
}

// Span reads a span of simulation time, 0 or more: seconds, or a number and a unit.
func (r *Reader) Span(node *yaml.Node) simtime.Time {
	t, err := simtime.ParseSpan(r.Text(node))
	if err != nil {
		r.Fail(node, "%w", err)
	}
	return t
}

// Time reads a Span that is more than 0.
func (r *Reader) Time(node *yaml.Node) simtime.Time {
	t := r.Span(node)
	if t == 0 {
		r.Fail(node, "%q is not a time: write a positive number of seconds, or leave the setting out", node.Value)
	}
	return t
}
