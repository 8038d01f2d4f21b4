package federate

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate/codec"
	"github.com/alsp/alsp/internal/launch"
	"github.com/alsp/alsp/internal/settings"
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
