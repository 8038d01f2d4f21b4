package cli

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp"
)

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
