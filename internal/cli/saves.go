package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/internal/saves"
	"github.com/alsp/alsp/internal/text"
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
		listed, faults := listSaves(*dir)
		for i, fault := range faults {
			if errors.Is(fault, saves.ErrUncommitted) {
				cmd.PrintErrln(text.Printable(fault.Error()) + "; unless it is under way, its folder can be deleted")
				faults[i] = nil
			}
		}
		switch {
		case *asJSON:
			line, err := json.Marshal(listed)
			faults = append(faults, report(cmd, err, "%s", text.Printable(string(line))))
		case len(listed) == 0:
			faults = append(faults, report(cmd, nil, "no saves in %q", *dir))
		default:
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "label\ttime\twritten\tconfederation\tmembers\tparts")
			for _, m := range listed {
				fmt.Fprintf(table, "%s\t%v\t%s\t%s\t%s\t%s\n", text.Printable(m.Label), m.Time, m.Written.Local().Format(time.DateTime),
					text.Printable(m.Confederation), text.Printable(strings.Join(m.Members, ", ")), text.Printable(m.parts()))
			}
			faults = append(faults, table.Flush())
		}
		return errors.Join(faults...)
	}
	return cmd
}

// listedSave is a save, and the members whose parts cannot be used from this folder.
type listedSave struct {
	saves.Manifest
	Damaged []string `json:"damaged,omitempty"`
	// Absent parts are no fault, since each computer keeps those of its own members.
	Absent []string `json:"absent,omitempty"`
}

// listSaves includes the saves of HLA federations, whose labels it gives as FOLDER/LABEL.
func listSaves(dir string) (listed []listedSave, faults []error) {
	listed = []listedSave{}
	for _, federation := range append([]string{""}, saves.Federations(dir)...) {
		folder := filepath.Join(dir, federation)
		committed, others := saves.List(folder)
		faults = append(faults, others...)
		for _, m := range committed {
			save, damage := examineSave(folder, m)
			save.Label = path.Join(federation, m.Label)
			listed, faults = append(listed, save), append(faults, damage)
		}
	}
	return listed, faults
}

func examineSave(dir string, m saves.Manifest) (save listedSave, damage error) {
	save.Manifest = m
	for _, member := range m.Members {
		switch _, err := saves.ReadPart(dir, m, member); {
		case errors.Is(err, fs.ErrNotExist):
			save.Absent = append(save.Absent, member)
		case err != nil:
			save.Damaged, damage = append(save.Damaged, member), errors.Join(damage, err)
		}
	}
	return save, damage
}

func (s listedSave) parts() string {
	var remarks []string
	if len(s.Damaged) > 0 {
		remarks = append(remarks, "damaged: "+strings.Join(s.Damaged, ", "))
	}
	if len(s.Absent) > 0 {
		remarks = append(remarks, "not in this folder: "+strings.Join(s.Absent, ", "))
	}
	return cmp.Or(strings.Join(remarks, "; "), "all sound")
}
