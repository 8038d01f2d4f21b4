package exercise

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"go.yaml.in/yaml/v3"

	"github.com/alsp/alsp/model"
)

const (
	maxFileBytes = 1 << 20
	defaultName  = "exercise"
)

// Load reads an exercise file, and checks it and the files that it names.
func Load(file string) (*Exercise, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s: an exercise file may have at most %d bytes", file, maxFileBytes)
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
	r := &reader{file: file, dir: dir}
	root := r.document(data)
	e := &Exercise{Name: defaultName, OnLoss: Halt, MaxRestarts: 3, Saves: filepath.Join(dir, "saves")}
	r.fields(root, map[string]func(*yaml.Node){
		"name":         func(n *yaml.Node) { e.Name = r.title(n) },
		"model":        func(n *yaml.Node) { e.Models = each(n, r.existing) },
		"members":      func(n *yaml.Node) { e.Members = r.members(n) },
		"end":          func(n *yaml.Node) { e.End = r.time(n) },
		"on_loss":      func(n *yaml.Node) { e.OnLoss = oneOf(r, n, Halt, Continue, Keep, Restart) },
		"max_restarts": func(n *yaml.Node) { e.MaxRestarts = r.count(n) },
		"saves":        func(n *yaml.Node) { e.Saves = r.path(n) },
		"save_every":   func(n *yaml.Node) { e.SaveEvery = r.time(n) },
	})
	if len(e.Members) == 0 {
		r.fail(root, "the exercise has no members")
	}
	if r.err != nil {
		return nil, r.err
	}
	return e, nil
}

func (r *reader) members(node *yaml.Node) []Member {
	var members []Member
	r.pairs(node, func(key, value *yaml.Node) {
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
	r.fields(node, map[string]func(*yaml.Node){
		"run":      func(n *yaml.Node) { m.Command = r.command(n) },
		"text":     func(n *yaml.Node) { m.Text = r.script(n, m.Name) },
		"dir":      func(n *yaml.Node) { m.Dir = r.existing(n) },
		"env":      func(n *yaml.Node) { m.Env = r.environment(n) },
		"observer": func(n *yaml.Node) { m.Observer = r.bool(n) },
		"expect":   func(n *yaml.Node) { m.Expected = r.bool(n) },
	})
	switch {
	case (m.Text == "") == (m.Command == nil):
		r.fail(key, "member %s needs either run (a command) or text (a file of statements)", m.Name)
	case m.Text != "":
		m.Command = []string{"alsp", "acm"}
	}
	return m
}

// command takes a list of words, or a line that is split as a shell would. No shell runs it.
func (r *reader) command(node *yaml.Node) []string {
	if node.Kind == yaml.SequenceNode && len(node.Content) > 0 {
		return each(node, r.text)
	}
	words, err := shellquote.Split(r.text(node))
	if err != nil {
		r.fail(node, "the command has an %s", strings.ToLower(err.Error()))
	}
	if len(words) == 0 {
		r.fail(node, "the command is empty")
	}
	for _, word := range words {
		if shellOperator.MatchString(word) {
			r.fail(node, "%q needs a shell: write the command as [sh, -c, \"...\"]", word)
		}
	}
	return words
}

var (
	shellOperator = regexp.MustCompile(`^(\|\|?|&&|;|<|2?>>?|2>&1)$`)
	joinStatement = regexp.MustCompile(`(?m)^\W*?join[ \t]+"?([^\s"]+)`)
)

// script checks the name that a text file joins under, since everyone would wait for the right one.
func (r *reader) script(node *yaml.Node, member string) string {
	file := r.existing(node)
	f, err := os.Open(file)
	if err != nil {
		return file
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, maxFileBytes))
	for line := range strings.Lines(string(head)) {
		if join := joinStatement.FindStringSubmatch(line); join != nil && !strings.Contains(join[0], "#") {
			if join[1] != member {
				r.fail(node, "%q joins as %q, but the member is called %s", node.Value, join[1], member)
			}
			break
		}
	}
	return file
}

func (r *reader) environment(node *yaml.Node) []string {
	var settings []string
	r.pairs(node, func(key, value *yaml.Node) {
		if strings.ContainsAny(r.text(key), "= ") {
			r.fail(key, "%q cannot be the name of an environment variable", key.Value)
		}
		if value.Kind != yaml.ScalarNode {
			r.fail(value, "expected one value for %q", key.Value)
		}
		settings = append(settings, key.Value+"="+value.Value)
	})
	return settings
}

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func (r *reader) failSyntax(err error) {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // the library leaves out line 1
	cause := strings.Replace(parts[2], "cannot start any token", "cannot start any token, such as a tab used to indent, @ or `", 1)
	r.fail(&yaml.Node{Line: max(line, 1)}, "%s", cause)
}

func (r *reader) document(data []byte) *yaml.Node {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	err := decoder.Decode(&document)
	if err == nil {
		err = decoder.Decode(&second)
	}
	if err == nil && second.Content[0].ShortTag() != "!!null" {
		r.fail(&second, "the file holds a second document")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		r.failSyntax(err)
	}
	if len(document.Content) == 0 {
		return &yaml.Node{Kind: yaml.MappingNode, Line: 1}
	}
	return document.Content[0]
}
