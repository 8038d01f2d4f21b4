package cli

import (
	"github.com/spf13/cobra"

	"github.com/alsp/alsp"
)

func newEvictCommand() *cobra.Command {
	return inspecting(&cobra.Command{
		Use:     "evict NAME",
		Short:   "Declare a member lost, so that the others stop waiting for it",
		Example: "  alsp evict air",
		Args:    cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, in *alsp.Inspector, args []string) error {
		return report(cmd, in.Evict(cmd.Context(), args[0]), "evicted %q", args[0])
	})
}
