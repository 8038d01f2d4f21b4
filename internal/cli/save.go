package cli

import (
	"github.com/spf13/cobra"

	"github.com/alsp/alsp"
)

func newSaveCommand() *cobra.Command {
	return inspecting(&cobra.Command{
		Use:     "save LABEL",
		Short:   "Save a running confederation, and wait until the save is committed",
		Example: "  alsp save before-landing",
		Args:    cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, in *alsp.Inspector, args []string) error {
		return report(cmd, in.Save(cmd.Context(), args[0]), "committed %s", args[0])
	})
}
