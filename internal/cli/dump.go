package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/internal/record"
)

func newDumpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dump RECORDING",
		Short: "Print a recording as text, JSON Lines or CSV",
		Example: `  alsp dump joint.alsprec
  alsp dump joint.alsprec --json
  alsp dump joint.alsprec --csv Unit.Ground > ground.csv
  alsp dump joint.alsprec --member air`,
		Args: cobra.ExactArgs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object for each event")
	class := cmd.Flags().String("csv", "", "print this `class` or interaction kind as CSV")
	member := cmd.Flags().String("member", "", "print every call of the member with this `name`")
	cmd.MarkFlagsMutuallyExclusive("json", "csv", "member")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		out, path := cmd.OutOrStdout(), args[0]
		switch {
		case *asJSON:
			return record.Dump(out, path, record.JSONLines)
		case *class == "" && *member == "":
			return record.Dump(out, path, record.Text)
		}
		contents, err := record.Survey(path)
		if err != nil {
			return err
		}
		if *member != "" {
			journal, err := contents.Member(*member)
			if err != nil {
				return err
			}
			return cmp.Or(journal.Dump(out), contents.Damage)
		}
		heading, format, err := record.CSV(contents.Model, *class)
		if err == nil {
			_, err = out.Write(heading)
		}
		if err != nil {
			return err
		}
		return record.Dump(out, path, format)
	}
	return cmd
}
