package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/internal/exercise"
	"github.com/alsp/alsp/internal/metrics"
	"github.com/alsp/alsp/internal/record"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run EXERCISE.yaml",
		Short: "Run the members of an exercise, and print the run's digest",
		Example: `  alsp run examples/lanchester/exercise.yaml
  alsp run examples/joint/exercise.yaml --path tree`,
		Args: cobra.ExactArgs(1),
	}
	flags := addRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return flags.run(cmd, args[0])
	}
	return cmd
}

type runFlags struct {
	*connectionFlags
	console              *consoleFlags
	path, saves, restore string
	record               string
	pace                 float64
	metrics              *metrics.Registry
}

func addRunFlags(cmd *cobra.Command) *runFlags {
	f := &runFlags{connectionFlags: addConnectionFlags(cmd), console: addConsoleFlags(cmd)}
	flags := cmd.Flags()
	flags.Lookup("confederation").Usage = "the confederation's `name` (by default, a new one for each run)"
	flags.StringVar(&f.path, "path", "mailbox", "how the members meet: mailbox, tcp (one relay) or tree (three relays)")
	flags.StringVar(&f.saves, "saves", "", "`folder` for saves, in place of the exercise's")
	flags.StringVar(&f.restore, "restore", "", "start from the save with this `label`")
	flags.StringVar(&f.record, "record", "", "record the run in this `file`")
	flags.Float64Var(&f.pace, "pace", 0, "simulated seconds a second (by default, as fast as possible)")
	f.metrics = addMetricsFlags(cmd)
	return f
}

func (f *runFlags) run(cmd *cobra.Command, file string, env ...string) error {
	if cmd.Flags().Changed("path") && len(f.connect) > 0 {
		return errors.New("--path starts relays and --connect uses running ones: give only one")
	}
	if slices.ContainsFunc(f.connect, func(url string) bool { return strings.HasPrefix(strings.TrimSpace(url), "hla") }) {
		return errors.New("an exercise cannot be supervised through an RTI: start each member yourself, with ALSP_CONNECT=hla://HOST:PORT and ALSP_EXPECT")
	}
	if !(f.pace >= 0) || math.IsInf(f.pace, 0) {
		return fmt.Errorf("--pace must be 0 or more, not %g", f.pace)
	}
	e, err := exercise.Load(file)
	if err != nil {
		return err
	}
	if f.saves != "" {
		if e.Saves, err = filepath.Abs(f.saves); err != nil {
			return err
		}
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	config := f.config()
	config.Restore = f.restore
	options := exercise.Options{
		Binary: binary, Path: f.path, Config: config, Env: env, Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(),
	}
	if f.pace > 0 {
		options.Env = append(options.Env, fmt.Sprint("ALSP_PACE=", f.pace))
	}
	return f.console.around(cmd, e, func(console ...exercise.Attachment) (err error) {
		options.Attach = append(options.Attach, scraping(f.metrics))
		if f.record != "" {
			writer, failure := record.Create(f.record)
			if failure != nil {
				return failure
			}
			defer func() { err = cmp.Or(err, writer.Close()) }()
			options.Attach = append(options.Attach, recording(writer))
		}
		options.Attach = append(options.Attach, console...)
		return exercise.Run(cmd.Context(), e, options)
	})
}
