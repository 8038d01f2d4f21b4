package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/internal/gen"
	"github.com/alsp/alsp/model"
)

func newGenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gen FILE...",
		Short: "Write Go types for a model, for use with package federate",
		Example: `  alsp gen model.yaml -o model_gen.go
  alsp gen foms/ --class GroundVehicle,WeaponFire --package rpr -o rpr/model_gen.go`,
	}
	output := cmd.Flags().StringP("output", "o", "", "the file to write, instead of standard output")
	name := cmd.Flags().String("package", "", "the Go package (by default the one that go generate runs in, or main)")
	classes := cmd.Flags().StringSlice("class", nil, "only these classes and interaction kinds, with those above and below them")
	return withModel(cmd, func(m *model.Model) error {
		source, err := gen.Source(m, cmp.Or(*name, os.Getenv("GOPACKAGE"), "main"), *classes)
		if err != nil {
			return err
		}
		if *output != "" {
			return generatedGo.write(*output, source, cmd.Flags().Args())
		}
		_, err = cmd.OutOrStdout().Write(source)
		return err
	})
}
