package cli

import (
	"github.com/spf13/cobra"

	"github.com/alsp/alsp"
)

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
