package federate

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate/codec"
	"github.com/alsp/alsp/internal/launch"
	"github.com/alsp/alsp/internal/settings"
	"github.com/alsp/alsp/internal/yamldoc"
	"github.com/alsp/alsp/model"
)

// Config sets a federate up. Most programs have [Open] read it from a file.
type Config struct {
	// Config says who joins which confederation, and how. Its State is the federate's to set.
	alsp.Config
	// Classes is the variable of that name in the generated code.
	Classes []*codec.Class

	// Step makes the federate time-stepped: its components run at every multiple of it.
	// Without one it goes from event to event, and they run after each.
	Step alsp.Time
	// End is when the federate resigns. Without one it runs until it is stopped or no member has an event left.
	End alsp.Time
	// Scale is the simulated seconds for each real one: 1 is real time, and 0 as fast as possible.
	Scale float64

	// Publish and Subscribe are declared on joining, and cover subclasses. Their Class may be any name that
	// finds a class or a kind in the model. Interaction is needed only where a name finds both.
	Publish, Subscribe []Declaration

	// Dial opens the link. By default, the scheme of Connect chooses one.
	Dial Dial
	// Clock paces the federate. It is the computer's by default.
	Clock Clock

	places map[*Declaration]string // where in the file each was written
}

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

func validScale(scale float64) bool { return scale >= 0 && !math.IsInf(scale, 0) }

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

// complete fills in what the federate needs before it joins.
func (c *Config) complete() (err error) {
	c.Name, c.Logger = cmp.Or(c.Name, os.Getenv("ALSP_NAME")), cmp.Or(c.Logger, slog.Default())
	if files := os.Getenv("ALSP_MODEL"); c.Model == nil && files != "" {
		if c.Model, err = model.Load(filepath.SplitList(files)...); err != nil {
			return fmt.Errorf("ALSP_MODEL: %w", err)
		}
	}
	switch {
	case c.Name == "":
		return fmt.Errorf("the federate has no name: add name to its configuration, or set ALSP_NAME")
	case c.Model == nil:
		return fmt.Errorf("%s has no model: add model to its configuration, or set ALSP_MODEL", c.Name)
	case c.Step < 0 || c.End < 0 || !validScale(c.Scale):
		return fmt.Errorf("%s has the step %v, the end %v and the scale %v: none may be negative", c.Name, c.Step, c.End, c.Scale)
	}
	return launch.CheckName(c.Name)
}

// joining returns what a Dial is given.
func (c *Config) joining() alsp.Config {
	joining := c.Config
	joining.Connect, joining.Expect = orEnv(c.Connect, "ALSP_CONNECT"), orEnv(c.Expect, "ALSP_EXPECT")
	joining.Confederation = cmp.Or(launch.Given("ALSP_CONFEDERATION"), c.Confederation, os.Getenv("ALSP_CONFEDERATION"), c.Model.Name)
	joining.Saves = cmp.Or(launch.Given("ALSP_SAVES"), c.Saves)
	return joining
}

func orEnv(list []string, name string) []string {
	if len(list) > 0 && launch.Given(name) == "" {
		return list
	}
	return settings.Split(os.Getenv(name))
}
