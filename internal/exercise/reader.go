package exercise

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/alsp/alsp/internal/settings"
	"github.com/alsp/alsp/internal/suggest"
)

// reader reads the values that only an exercise file has.
type reader struct {
	settings.Reader
	dir string
}

// plainName has no count in it, which would add milliseconds to the start of every command.
var plainName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)

func (r *reader) name(node *yaml.Node) string {
	if text := r.Text(node); !plainName.MatchString(text) || utf8.RuneCountInString(text) > 40 {
		r.Fail(node, "%q cannot be a name: use up to 40 letters, digits, dots, dashes and underscores", node.Value)
	}
	return node.Value
}

// title makes any text fit to begin a confederation's name.
func (r *reader) title(node *yaml.Node) string {
	words := strings.FieldsFunc(r.Text(node), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsNumber(c) })
	return cmp.Or(fmt.Sprintf("%.40s", strings.Join(words, "-")), defaultName)
}

func (r *reader) count(node *yaml.Node) int {
	n, err := strconv.Atoi(r.Text(node))
	if err != nil || n < 0 {
		r.Fail(node, "%q is not a whole number, 0 or more", node.Value)
	}
	return n
}

func (r *reader) path(node *yaml.Node) string {
	path := filepath.FromSlash(r.Text(node))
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
		r.Fail(node, "cannot find %q%s; paths start from the exercise file's folder", node.Value, suggest.Hint(filepath.Base(path), neighbours))
	}
	return path
}
