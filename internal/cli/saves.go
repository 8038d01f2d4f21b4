package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/internal/record"
	"github.com/alsp/alsp/internal/saves"
)

func newSavesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "saves",
		Short:   "List the committed saves in a folder",
		Example: "  alsp saves\n  alsp saves --saves /srv/joint/saves --json",
		Args:    cobra.NoArgs,
	}
	dir := cmd.Flags().String("saves", saves.DefaultDir, "`folder` that holds the saves")
	asJSON := cmd.Flags().Bool("json", false, "print a JSON array")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		committed, faults := saves.List(*dir)
		switch {
		case *asJSON:
			line, err := json.Marshal(append([]saves.Manifest{}, committed...))
			faults = append(faults, report(cmd, err, "%s", record.Printable(string(line))))
		case len(committed) == 0:
			faults = append(faults, report(cmd, nil, "no saves in %q", *dir))
		default:
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "label\ttime\twritten\tconfederation\tmembers")
			for _, m := range committed {
				fmt.Fprintf(table, "%s\t%v\t%s\t%s\t%s\n", record.Printable(m.Label), m.Time, m.Written.Local().Format(time.DateTime),
					record.Printable(m.Confederation), record.Printable(strings.Join(m.Members, ", ")))
			}
			faults = append(faults, table.Flush())
		}
		return errors.Join(faults...)
	}
	return cmd
}
