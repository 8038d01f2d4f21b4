package cli

import (
	"github.com/spf13/cobra"

	"github.com/alsp/alsp"
)

func newRestoreCommand() *cobra.Command {
	return inspecting(&cobra.Command{
		Use:     "restore LABEL",
		Short:   "Make a running confederation return to a save",
		Example: "  alsp restore before-landing",
		Args:    cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, in *alsp.Inspector, args []string) error {
		return report(cmd, in.Restore(cmd.Context(), args[0]), "restoring %s", args[0])
	})
}
