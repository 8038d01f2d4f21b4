package cli

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/simtime"
)

func newPauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "pause",
		Short:   "Stop every member at one simulation time",
		Example: "  alsp pause\n  alsp pause --at 2h",
		Args:    cobra.NoArgs,
	}
	at := cmd.Flags().String("at", "", "run up to and including this `time`, such as 3600 or 90m, and pause there")
	return inspecting(cmd, func(cmd *cobra.Command, in *alsp.Inspector, _ []string) error {
		if *at == "" {
			t, err := in.Pause(cmd.Context())
			return report(cmd, err, "paused at %v", t)
		}
		t, err := simtime.ParseSpan(*at)
		if err != nil {
			return fmt.Errorf("--at: %w", err)
		}
		return report(cmd, in.PauseAt(cmd.Context(), t), "will pause at %v", t)
	})
}

func newResumeCommand() *cobra.Command {
	return inspecting(&cobra.Command{
		Use:     "resume",
		Short:   "End a pause",
		Example: "  alsp resume",
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, in *alsp.Inspector, _ []string) error {
		return report(cmd, in.Resume(cmd.Context()), "resumed")
	})
}

func newStepCommand() *cobra.Command {
	return inspecting(&cobra.Command{
		Use:     "step",
		Short:   "Move a paused confederation on to the next time that a member waits for",
		Example: "  alsp pause\n  alsp step",
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, in *alsp.Inspector, _ []string) error {
		t, err := in.Step(cmd.Context())
		return report(cmd, err, "paused at %v", t)
	})
}

func newPaceCommand() *cobra.Command {
	return inspecting(&cobra.Command{
		Use:   "pace SCALE",
		Short: "Limit a run to so many simulated seconds a second",
		Example: `  alsp pace 1    # real time
  alsp pace 60   # a minute a second
  alsp pace 0    # as fast as possible`,
		Args: cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, in *alsp.Inspector, args []string) error {
		scale, err := strconv.ParseFloat(args[0], 64)
		if err != nil {
			return fmt.Errorf("%q is no pace: give simulated seconds a second, such as 1 or 0.5, or 0 for no limit", args[0])
		}
		if scale == 0 {
			return report(cmd, in.Pace(cmd.Context(), 0), "not paced")
		}
		return report(cmd, in.Pace(cmd.Context(), scale), "paced at %g times real time", scale)
	})
}
