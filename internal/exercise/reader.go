package exercise

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/suggest"
)

// reader turns YAML nodes into values. It keeps the first mistake, with its line.
type reader struct {
	file, dir string
	err       error
}

func (r *reader) fail(at *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d: %s", r.file, at.Line, fmt.Sprintf(format, args...))
	}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

func (r *reader) pairs(node *yaml.Node, visit func(key, value *yaml.Node)) {
	if node.Kind != yaml.MappingNode {
		r.fail(node, "expected lines of the form name: value")
		return
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := resolve(pair[0])
		if line, twice := lines[key.Value]; twice {
			r.fail(key, "%q is already given on line %d", key.Value, line)
		}
		if r.err != nil {
			return
		}
		lines[key.Value] = key.Line
		visit(key, resolve(pair[1]))
	}
}

func (r *reader) fields(node *yaml.Node, known map[string]func(*yaml.Node)) {
	r.pairs(node, func(key, value *yaml.Node) {
		if set, ok := known[key.Value]; ok {
			set(value)
			return
		}
		r.refuse(key, "unknown setting", slices.Sorted(maps.Keys(known)))
	})
}

func (r *reader) refuse(node *yaml.Node, what string, known []string) {
	r.fail(node, "%s %q%s; the choices are %s", what, node.Value, suggest.Hint(node.Value, known), strings.Join(known, ", "))
}

// each reads a list, or one value as a list of one.
func each(node *yaml.Node, read func(*yaml.Node) string) []string {
	if node.Kind != yaml.SequenceNode {
		return []string{read(node)}
	}
	var values []string
	for _, item := range node.Content {
		values = append(values, read(resolve(item)))
	}
	return values
}

func oneOf[T ~string](r *reader, node *yaml.Node, choices ...T) T {
	choice := T(strings.ToLower(r.text(node)))
	if !slices.Contains(choices, choice) {
		r.refuse(node, "unknown value", strings.Fields(strings.Trim(fmt.Sprint(choices), "[]")))
	}
	return choice
}

func (r *reader) text(node *yaml.Node) string {
	switch {
	case node.Kind != yaml.ScalarNode:
		r.fail(node, "expected one value")
	case node.ShortTag() == "!!null":
		r.fail(node, "the value is missing")
	}
	return node.Value
}

var plainName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]{0,39}$`)

func (r *reader) name(node *yaml.Node) string {
	if !plainName.MatchString(r.text(node)) {
		r.fail(node, "%q cannot be a name: use up to 40 letters, digits, dots, dashes and underscores", node.Value)
	}
	return node.Value
}

// title makes any text fit to begin a confederation's name.
func (r *reader) title(node *yaml.Node) string {
	words := strings.FieldsFunc(r.text(node), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsNumber(c) })
	return cmp.Or(fmt.Sprintf("%.40s", strings.Join(words, "-")), defaultName)
}

func (r *reader) bool(node *yaml.Node) (value bool) {
	if r.text(node); node.Decode(&value) != nil {
		r.fail(node, "%q is not true or false", node.Value)
	}
	return value
}

func (r *reader) count(node *yaml.Node) int {
	n, err := strconv.Atoi(r.text(node))
	if err != nil || n < 0 {
		r.fail(node, "%q is not a whole number, 0 or more", node.Value)
	}
	return n
}

var units = map[string]alsp.Time{"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}

// time reads a span of simulation time: seconds, or a number and a unit.
func (r *reader) time(node *yaml.Node) alsp.Time {
	number := strings.TrimRight(r.text(node), "dhimns")
	unit, known := units[node.Value[len(number):]]
	t, err := alsp.ParseTime(strings.TrimSpace(number))
	if err != nil || !known || t <= 0 || t >= alsp.End/unit {
		r.fail(node, "%q is not a time: write a positive number of seconds, or one such as 90s, 30m, 6h or 1.5d", node.Value)
		return 0
	}
	return t * unit
}

func (r *reader) path(node *yaml.Node) string {
	path := filepath.FromSlash(r.text(node))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.dir, path)
}

func (r *reader) existing(node *yaml.Node) string {
	path := r.path(node)
	if _, err := os.Stat(path); err != nil {
		var neighbours []string
		entries, _ := os.ReadDir(filepath.Dir(path))
		for _, entry := range entries {
			neighbours = append(neighbours, entry.Name())
		}
		r.fail(node, "cannot find %q%s; paths start from the exercise file's folder", node.Value, suggest.Hint(filepath.Base(path), neighbours))
	}
	return path
}
