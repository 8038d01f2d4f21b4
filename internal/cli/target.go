package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/hla"
	"github.com/alsp/alsp/model"
)

// targetFlags name a confederation to look at or steer, or leave it to be found.
type targetFlags struct {
	*connectionFlags
	models []string
}

func addTargetFlags(cmd *cobra.Command) *targetFlags {
	t := &targetFlags{connectionFlags: addConnectionFlags(cmd)}
	cmd.Flags().Lookup("confederation").Usage = "the confederation's `name` (by default its model's, or the only one on this computer)"
	cmd.Flags().StringArrayVar(&t.models, "model", nil, "a model `file`, whose name is the default confederation")
	_ = cmd.RegisterFlagCompletionFunc("confederation", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return t.running(), cobra.ShellCompDirectiveNoFileComp
	})
	return t
}

func (t *targetFlags) running() []string {
	return slices.DeleteFunc(connect.Confederations(t.connect), func(name string) bool { return name == hla.Directory })
}

func (t *targetFlags) find() (alsp.Config, error) {
	config := t.config()
	if config.Confederation != "" {
		return config, nil
	}
	if len(t.models) > 0 {
		m, err := model.Load(t.models...)
		if err == nil {
			config.Confederation = m.Name
		}
		return config, err
	}
	switch found := t.running(); len(found) {
	case 0:
		if len(t.connect) > 0 {
			return config, errors.New("no confederation was found there: name one with --confederation, since relays and NATS do not list theirs")
		}
		return config, errors.New("no confederation was found: name one with --confederation, and say where it is with --connect")
	case 1:
		config.Confederation = found[0]
		return config, nil
	default:
		return config, fmt.Errorf("%d confederations are running on this computer: choose one of %q with --confederation", len(found), found)
	}
}

// inspecting completes a command that works through an Inspector.
func inspecting(cmd *cobra.Command, run func(cmd *cobra.Command, in *alsp.Inspector, args []string) error) *cobra.Command {
	target := addTargetFlags(cmd)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := target.find()
		if err != nil {
			return err
		}
		inspector, err := alsp.Inspect(cmd.Context(), config)
		if err != nil {
			return err
		}
		defer inspector.Close()
		return run(cmd, inspector, args)
	}
	return cmd
}

// report prints what a command has done, unless it has failed.
func report(cmd *cobra.Command, err error, format string, args ...any) error {
	if err == nil {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), format+"\n", args...)
	}
	return err
}
