package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/model"
)

func newModelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "model",
		Short: "Check, show or export an object model",
		Long: `Check, show or export an object model.

A model is one or more files, which are merged: YAML, HLA FOM modules (IEEE 1516
of 2000, 2010 or 2025) or HLA 1.3 .fed. A folder stands for the model files in it.`,
		Example: "  alsp model check model.yaml\n  alsp model show foms/",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newModelCheckCommand(), newModelShowCommand(), newModelExportCommand())
	return cmd
}

// withModel completes a command whose arguments are model files.
func withModel(cmd *cobra.Command, run func(*model.Model) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		m, err := model.Load(files...)
		if err != nil {
			return err
		}
		printModelWarnings(cmd, m.Warnings)
		return run(m)
	}
	return cmd
}

func printModelWarnings(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
}

func newModelCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check FILE...",
		Short:   "Merge model files, report their mistakes and count what they declare",
		Example: "  alsp model check base.xml extension.yaml\n  alsp model check foms/ --json",
	}
	asJSON := cmd.Flags().Bool("json", false, "print the counts as one JSON object")
	return withModel(cmd, func(m *model.Model) error {
		n := m.Counts()
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(n)
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n  object classes       %d\n  attributes           %d\n  interaction classes  %d\n  parameters           %d\n",
			m.Name, n.ObjectClasses, n.Attributes, n.InteractionClasses, n.Parameters)
		return err
	})
}

func newModelShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show FILE...",
		Short:   "Print the class tree, with what each class adds to its parent",
		Example: "  alsp model show model.yaml\n  alsp model show foms/ --class AggregateEntity",
	}
	only := cmd.Flags().String("class", "", "show only this class or interaction kind, with all it inherits, and those below it")
	return withModel(cmd, func(m *model.Model) error {
		out := cmd.OutOrStdout()
		if *only == "" {
			printClassTree(out, m.Classes, m.Classes[0], "objects", 0)
			printClassTree(out, m.Kinds, m.Kinds[0], "interactions", 0)
			return nil
		}
		class, noClass := m.Class(*only)
		kind, noKind := m.Kind(*only)
		if noClass != nil && noKind != nil {
			return fmt.Errorf("%w; %w", noClass, noKind)
		}
		if noClass == nil {
			printClassTree(out, m.Classes, class, class.Name, 0)
		}
		if noKind == nil {
			printClassTree(out, m.Kinds, kind, kind.Name, 0)
		}
		return nil
	})
}

func printClassTree(out io.Writer, all []*model.Class, c *model.Class, title string, depth int) {
	indent := strings.Repeat("  ", depth)
	fmt.Fprintf(out, "%s%s\n", indent, title)
	for _, a := range c.Attributes {
		if a.Index > 0 && (a.Class == c || depth == 0) {
			fmt.Fprintf(out, "%s  - %s: %v\n", indent, a.Name, a.Type)
		}
	}
	for _, child := range all[c.Index:] {
		if child.Parent == c {
			printClassTree(out, all, child, child.Leaf(), depth+1)
		}
	}
}

func newModelExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export FILE...",
		Short:   "Write the merged model as one HLA FOM",
		Example: "  alsp model export model.yaml -o model.xml",
	}
	output := cmd.Flags().StringP("output", "o", "", "the file to write, instead of standard output")
	return withModel(cmd, func(m *model.Model) error {
		var fom bytes.Buffer
		warnings, err := m.Export(&fom)
		if err != nil {
			return err
		}
		printModelWarnings(cmd, warnings)
		if *output != "" {
			return exportedFOM.write(*output, fom.Bytes(), cmd.Flags().Args())
		}
		_, err = fom.WriteTo(cmd.OutOrStdout())
		return err
	})
}
