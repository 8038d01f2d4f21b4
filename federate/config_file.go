package federate

import (
	"fmt"
	"path/filepath"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate/codec"
	"github.com/alsp/alsp/internal/settings"
	"github.com/alsp/alsp/internal/yamldoc"
	"github.com/alsp/alsp/model"
)

// Open reads a configuration file, and makes a federate of it and the generated Classes.
func Open(file string, classes []*codec.Class) (*Federate, error) {
	data, err := settings.ReadFile(file)
	if err != nil {
		return nil, err
	}
	config, err := Parse(file, data)
	if err != nil {
		return nil, err
	}
	config.Classes = classes
	return New(config)
}

// Parse reads a configuration, for a program that embeds the file or changes it before [New].
// The name is used in messages, and paths start from its folder.
func Parse(name string, data []byte) (Config, error) {
	r := &configReader{File: name}
	c := Config{places: map[*Declaration]string{}, Lookahead: -1}
	r.Fields(r.Document(data), map[string]func(*yaml.Node){
		"name":          func(n *yaml.Node) { c.Name = r.Text(n) },
		"model":         func(n *yaml.Node) { c.Model = r.model(n) },
		"step":          func(n *yaml.Node) { c.Step = r.Time(n) },
		"lookahead":     func(n *yaml.Node) { c.Lookahead = r.Span(n) },
		"end":           func(n *yaml.Node) { c.End = r.Time(n) },
		"scale":         func(n *yaml.Node) { c.Scale = r.scale(n) },
		"publish":       func(n *yaml.Node) { c.Publish = r.declarations(n, c.places, r.publication) },
		"subscribe":     func(n *yaml.Node) { c.Subscribe = r.declarations(n, c.places, r.subscription) },
		"observer":      func(n *yaml.Node) { c.Observer = r.Bool(n) },
		"connect":       func(n *yaml.Node) { c.Connect = r.Names(n) },
		"confederation": func(n *yaml.Node) { c.Confederation = r.Text(n) },
		"expect":        func(n *yaml.Node) { c.Expect = r.Names(n) },
		"key":           func(n *yaml.Node) { c.Key = r.path(n) },
		"insecure":      func(n *yaml.Node) { c.Insecure = r.Bool(n) },
		"on_loss": func(n *yaml.Node) {
			c.OnLoss = settings.OneOf(&r.Reader, n, alsp.Continue, alsp.KeepObjects, alsp.Halt)
		},
		"saves":      func(n *yaml.Node) { c.Saves = r.path(n) },
		"save_every": func(n *yaml.Node) { c.SaveEvery = r.Time(n) },
	})
	if c.Lookahead < 0 {
		c.Lookahead = c.Step
	}
	return c, r.Err
}

type configReader struct{ settings.Reader }

func (r *configReader) path(node *yaml.Node) string {
	path := filepath.FromSlash(r.Text(node))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(r.File), path)
}

func (r *configReader) model(node *yaml.Node) (m *model.Model) {
	var err error
	if files := settings.Each(node, r.path); r.Err == nil {
		m, err = model.Load(files...)
	}
	if err != nil {
		r.Fail(node, "%w", err)
	}
	return m
}

func (r *configReader) scale(node *yaml.Node) float64 {
	scale, err := strconv.ParseFloat(r.Text(node), 64)
	if err != nil || !validScale(scale) {
		r.Fail(node, "%q is not a scale: write the simulated seconds for each real one, or 0 for as fast as possible", node.Value)
	}
	return scale
}

// declarations reads names, each of which may have details: as a mapping, or as a list of names and mappings.
func (r *configReader) declarations(node *yaml.Node, places map[*Declaration]string, details func(*Declaration, *yaml.Node)) (list []Declaration) {
	var lines []int
	add := func(name, value *yaml.Node) {
		d := Declaration{Class: r.Text(name)}
		if value != nil && !yamldoc.IsEmpty(value) {
			details(&d, value)
		}
		list, lines = append(list, d), append(lines, name.Line)
	}
	for _, item := range settings.Items(node) {
		if item.Kind == yaml.MappingNode {
			r.Pairs(item, add)
		} else if !yamldoc.IsEmpty(item) {
			add(item, nil)
		}
	}
	for i, line := range lines {
		places[&list[i]] = fmt.Sprintf("%s:%d", r.File, line)
	}
	return list
}

func (r *configReader) publication(d *Declaration, node *yaml.Node) {
	d.Attributes = settings.Each(node, r.Text)
}

func (r *configReader) subscription(d *Declaration, node *yaml.Node) {
	if node.Kind != yaml.MappingNode {
		r.publication(d, node)
		return
	}
	r.Fields(node, map[string]func(*yaml.Node){
		"attributes": func(n *yaml.Node) { r.publication(d, n) },
		"create":     func(n *yaml.Node) { d.Create = settings.Each(n, r.Text) },
		"where":      func(n *yaml.Node) { d.Where = r.Text(n) },
	})
}
