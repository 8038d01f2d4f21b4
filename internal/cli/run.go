package cli

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/internal/exercise"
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
	path, saves, restore string
}

func addRunFlags(cmd *cobra.Command) *runFlags {
	f := &runFlags{connectionFlags: addConnectionFlags(cmd)}
	flags := cmd.Flags()
	flags.Lookup("confederation").Usage = "the confederation's `name` (by default, a new one for each run)"
	flags.StringVar(&f.path, "path", "mailbox", "how the members meet: mailbox, tcp (one relay) or tree (three relays)")
	flags.StringVar(&f.saves, "saves", "", "`folder` for saves, in place of the exercise's")
	flags.StringVar(&f.restore, "restore", "", "start from the save with this `label`")
	return f
}

func (f *runFlags) run(cmd *cobra.Command, file string, env ...string) error {
	if cmd.Flags().Changed("path") && len(f.connect) > 0 {
		return errors.New("--path starts relays and --connect uses running ones: give only one")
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
	return exercise.Run(cmd.Context(), e, exercise.Options{
		Binary: binary, Path: f.path, Config: config, Env: env, Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(),
	})
}
