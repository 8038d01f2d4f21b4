package cli

import (
	"github.com/spf13/cobra"

	"github.com/alsp/alsp"
)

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
