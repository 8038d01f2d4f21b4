package cli

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/examples/joint"
	"github.com/alsp/alsp/internal/saves"
)

func newDemoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the built-in exercise: ground, air, naval, logistics and sensor models",
		Example: `  alsp demo
  alsp demo --console
  alsp demo --pace 600  # slow enough to watch`,
		Args: cobra.NoArgs,
	}
	flags := addRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dir, err := os.MkdirTemp("", "alsp-demo-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if err := os.CopyFS(dir, joint.Files); err != nil {
			return err
		}
		flags.saves = cmp.Or(flags.saves, saves.DefaultDir) // not beside the exercise file, which is temporary
		var env []string
		if flags.console.address != "" && !cmd.Flags().Changed("pace") {
			env = append(env, "ALSP_PACE=300") // or it would be over before the page opens
		}
		return flags.run(cmd, filepath.Join(dir, "exercise.yaml"), env...)
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "member NAME",
		Short:   "Run one member of the built-in exercise",
		Example: "  ALSP_EXPECT=ground,air alsp demo member air",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return joint.Run(cmd.Context(), args[0], cmd.OutOrStdout())
		},
	})
	return cmd
}
