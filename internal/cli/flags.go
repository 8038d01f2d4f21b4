package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/alsp/alsp"
)

// fillFromEnvironment gives each flag that was not typed the value of its
// ALSP_ variable. A repeatable flag (a StringArray, such as --model) takes a
// list of paths, separated as in PATH.
func fillFromEnvironment(flags *pflag.FlagSet) error {
	var failures []error
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "ALSP_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		text := os.Getenv(variable)
		if flag.Changed || text == "" || flag.Name == "help" || flag.Name == "version" {
			return
		}
		values := []string{text}
		if flag.Value.Type() == "stringArray" {
			values = filepath.SplitList(text)
		}
		for _, value := range values {
			if err := flags.Set(flag.Name, value); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", variable, err))
			}
		}
	})
	return errors.Join(failures...)
}

// connectionFlags say where a confederation is and how to reach it safely.
type connectionFlags struct {
	connect       []string
	confederation string
	key           string
	insecure      bool
}

func addConnectionFlags(cmd *cobra.Command) *connectionFlags {
	c := new(connectionFlags)
	flags := cmd.Flags()
	flags.StringSliceVar(&c.connect, "connect", nil, "mailbox: (the default), tcp://, tls:// or nats:// `URL`s, tried in turn")
	flags.StringVar(&c.confederation, "confederation", "", "the confederation's `name` (by default, its model's)")
	flags.StringVar(&c.key, "key", "", "key `file` from alsp keygen, for tls://")
	flags.BoolVar(&c.insecure, "insecure", false, "allow plain text beyond this computer")
	return c
}

func (c *connectionFlags) config() alsp.Config {
	return alsp.Config{Connect: c.connect, Confederation: c.confederation, Key: c.key, Insecure: c.insecure}
}
