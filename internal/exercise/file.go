package exercise

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"
	"go.yaml.in/yaml/v3"

	"github.com/alsp/alsp/internal/saves"
	"github.com/alsp/alsp/internal/settings"
	"github.com/alsp/alsp/model"
)

const defaultName = "exercise"

// Load reads an exercise file, and checks it and the files that it names.
func Load(file string) (*Exercise, error) {
	data, err := settings.ReadFile(file)
	if err != nil {
		return nil, err
	}
	e, err := parse(file, data)
	if err == nil && len(e.Models) > 0 {
		// Every member would refuse a bad model; saying so once is kinder.
		_, err = model.Load(e.Models...)
	}
	return e, err
}

func parse(file string, data []byte) (*Exercise, error) {
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	r := &reader{File: file, dir: dir}
	root := r.Document(data)
	e := &Exercise{Name: defaultName, OnLoss: Halt, MaxRestarts: 3, Saves: filepath.Join(dir, saves.DefaultDir)}
	r.Fields(root, map[string]func(*yaml.Node){
		"name":         func(n *yaml.Node) { e.Name = r.title(n) },
		"model":        func(n *yaml.Node) { e.Models = settings.Each(n, r.existing) },
		"members":      func(n *yaml.Node) { e.Members = r.members(n) },
		"end":          func(n *yaml.Node) { e.End = r.Time(n) },
		"on_loss":      func(n *yaml.Node) { e.OnLoss = settings.OneOf(&r.Reader, n, Halt, Continue, Keep, Restart) },
		"max_restarts": func(n *yaml.Node) { e.MaxRestarts = r.count(n) },
		"saves":        func(n *yaml.Node) { e.Saves = r.path(n) },
		"save_every":   func(n *yaml.Node) { e.SaveEvery = r.Time(n) },
	})
	if len(e.Members) == 0 {
		r.Fail(root, "the exercise has no members")
	}
	if r.Err != nil {
		return nil, r.Err
	}
	return e, nil
}

func (r *reader) members(node *yaml.Node) []Member {
	var members []Member
	r.Pairs(node, func(key, value *yaml.Node) {
		members = append(members, r.member(key, value))
	})
	return members
}

func (r *reader) member(key, node *yaml.Node) Member {
	m := Member{Name: r.name(key), Dir: r.dir, Expected: true}
	if node.Kind != yaml.MappingNode {
		m.Command = r.command(node)
		return m
	}
	r.Fields(node, map[string]func(*yaml.Node){
		"run":      func(n *yaml.Node) { m.Command = r.command(n) },
		"text":     func(n *yaml.Node) { m.Text = r.script(n, &m) },
		"dir":      func(n *yaml.Node) { m.Dir = r.existing(n) },
		"env":      func(n *yaml.Node) { m.Env = r.environment(n) },
		"observer": func(n *yaml.Node) { m.Observer = r.Bool(n) },
		"expect":   func(n *yaml.Node) { m.Expected = r.Bool(n) },
	})
	switch {
	case (m.Text == "") == (m.Command == nil):
		r.Fail(key, "member %s needs either run (a command) or text (a file of statements)", m.Name)
	case m.Observer && m.regulates:
		r.Fail(key, "%w", observerError(m.Name))
	case m.Text != "":
		m.Command = []string{"alsp", "acm"}
	}
	return m
}

// command takes a list of words, or a line that is split as a shell would. No shell runs it.
func (r *reader) command(node *yaml.Node) []string {
	if node.Kind == yaml.SequenceNode && len(node.Content) > 0 {
		return settings.Each(node, r.Text)
	}
	line := r.Text(node)
	if filepath.Separator == '\\' { // there it parts folders, and escapes nothing
		line = strings.ReplaceAll(line, `\`, `\\`)
	}
	words, err := shellquote.Split(line)
	if err != nil {
		r.Fail(node, "the command has an %s", strings.ToLower(err.Error()))
	}
	if len(words) == 0 {
		r.Fail(node, "the command is empty")
	}
	for _, word := range words {
		if shellOperator.MatchString(word) {
			r.Fail(node, "%q needs a shell: write the command as [sh, -c, \"...\"]", word)
		}
	}
	return words
}

var (
	shellOperator = regexp.MustCompile(`^(\|\|?|&&?|;|<|2?>>?|2>&1)$`)
	joinStatement = regexp.MustCompile(`(?m)^\W*?join[ \t]+"?([^\s"]+)"?([ \t]+lookahead[ \t]+\S+([ \t]+saves)?)?`)
)

// script checks the name that a text file joins under, since everyone would wait for the right one.
func (r *reader) script(node *yaml.Node, m *Member) string {
	file := r.existing(node)
	f, err := os.Open(file)
	if err != nil {
		return file
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, settings.MaxBytes))
	for line := range strings.Lines(string(head)) {
		if join := joinStatement.FindStringSubmatch(line); join != nil && !strings.Contains(join[0], "#") {
			if m.regulates, m.unsaved = join[2] != "", join[2] != "" && join[3] == ""; join[1] != m.Name {
				r.Fail(node, "%q joins as %q, but the member is called %s", node.Value, join[1], m.Name)
			}
			break
		}
	}
	return file
}

func (r *reader) environment(node *yaml.Node) []string {
	var variables []string
	r.Pairs(node, func(key, value *yaml.Node) {
		if strings.ContainsAny(r.Text(key), "= ") {
			r.Fail(key, "%q cannot be the name of an environment variable", key.Value)
		}
		if value.Kind != yaml.ScalarNode {
			r.Fail(value, "expected one value for %q", key.Value)
		}
		variables = append(variables, key.Value+"="+value.Value)
	})
	return variables
}
