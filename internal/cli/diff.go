package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/internal/record"
	"github.com/alsp/alsp/internal/text"
)

func newDiffCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "diff A B",
		Short:   "Find the first event at which two recorded runs differ",
		Long:    "Find the first event at which two recorded runs differ, and who sent it.\n\nThe exit status is 0 only if they are the same.",
		Example: "  alsp diff monday.alsprec tuesday.alsprec",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			agreed, d, err := record.Diff(args[0], args[1])
			if _, damaged := errors.AsType[*record.Damage](err); damaged {
				return fmt.Errorf("the first %d events are the same, but %w", agreed, err)
			}
			if d == nil {
				return report(cmd, err, "the runs are the same: %d events", agreed)
			}
			out := cmd.OutOrStdout()
			if d.Event == 0 {
				fmt.Fprintf(out, "the %d events are the same, but the calls of %q differ from time %v\n", agreed, d.Member, d.Time)
			} else {
				fmt.Fprintf(out, "the runs differ at event %d, time %v, sent by %q\n", d.Event, d.Time, d.Member)
			}
			for i, line := range d.Lines {
				fmt.Fprintf(out, "%s: %s\n", text.Printable(args[i]), cmp.Or(line, "(nothing more)"))
			}
			if len(d.Values) > 0 {
				fmt.Fprintf(out, "values that differ: %q\n", d.Values)
			}
			return errReported
		},
	}
}
