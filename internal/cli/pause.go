package cli

import (
	"fmt"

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
