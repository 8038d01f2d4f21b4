// Package cli is the alsp command line: one file for each command, listed in
// addCommands. The commands only parse flags and print; the work is done elsewhere.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/pprof"
	"syscall"

	"github.com/spf13/cobra"
)

func addCommands(root *cobra.Command) {
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Run an exercise", newDemoCommand(), newRunCommand())
	group("Watch and steer", newConsoleCommand(), newStatusCommand(), newPauseCommand(), newResumeCommand(),
		newStepCommand(), newPaceCommand(), newEvictCommand())
	group("Save and record", newSaveCommand(), newSavesCommand(), newRestoreCommand(),
		newRecordCommand(), newDumpCommand(), newReplayCommand(), newDiffCommand())
	group("Work with models", newModelCommand(), newGenCommand())
	group("Connect languages and computers", newACMCommand(), newHLACommand(), newABECommand(), newKeygenCommand())
	root.AddCommand(newBenchCommand(), newVersionCommand())
}

// errReported makes the exit status 1 when a command has already said why.
var errReported = errors.New("failed")

// Main runs the command that os.Args names and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks for an orderly end; a second one ends the process.
	context.AfterFunc(ctx, stop)

	defer pprof.StopCPUProfile()
	err := newRootCommand().ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "alsp: interrupted")
		return 130
	case !errors.Is(err, errReported):
		fmt.Fprintln(os.Stderr, "alsp:", err)
	}
	return 1
}

func newRootCommand() *cobra.Command {
	var logLevel, profile string
	root := &cobra.Command{
		Use:   "alsp",
		Short: "Make independent simulations run as one",
		Long: `Make independent simulations run as one.

Every flag falls back to an environment variable: --log-level to ALSP_LOG_LEVEL, and so on.`,
		Example:       "  alsp demo\n  alsp run examples/lanchester/exercise.yaml",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := fillFromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			return errors.Join(startLogging(cmd, logLevel), startProfile(profile))
		},
	}
	root.PersistentFlags().StringVar(&logLevel, "log-level", "info", "the least important messages to log: debug, info, warn or error")
	root.PersistentFlags().StringVar(&profile, "cpu-profile", "", "write a CPU profile to this `file`")
	root.PersistentFlags().Lookup("cpu-profile").Hidden = true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	addCommands(root)
	return root
}

func startLogging(cmd *cobra.Command, levelName string) error {
	var level slog.Level
	if err := level.UnmarshalText([]byte(levelName)); err != nil {
		return fmt.Errorf("--log-level %q is not debug, info, warn or error", levelName)
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level})))
	return nil
}

func startProfile(file string) error {
	if file == "" {
		return nil
	}
	if err := cpuProfile.mayReplace(file); err != nil {
		return err
	}
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	return pprof.StartCPUProfile(out)
}
