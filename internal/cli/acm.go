package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/launch"
	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/internal/text"
	"github.com/alsp/alsp/model"
)

func newACMCommand() *cobra.Command {
	var (
		models, expect         []string
		saves, restore, listen string
	)
	cmd := &cobra.Command{
		Use:   "acm",
		Short: "Serve a simulation in any language, through the text protocol",
		Long: `Serve a simulation in any language, through the text protocol.

It reads statements on standard input and answers on standard output, or with
--listen serves one simulation on each connection. The exit status is 0 only if
the simulation resigned and nothing was refused.`,
		Example: `  alsp acm --model joint.yaml --expect ground,radar < radar.txt
  alsp acm --model joint.yaml --listen 127.0.0.1:7400`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&models, "model", nil, "model `file`, YAML or an HLA FOM; repeat it to merge several")
	flags.StringSliceVar(&expect, "expect", nil, "`names` of the members that start together")
	flags.StringVar(&saves, "saves", "", "`folder` that holds the saves")
	flags.StringVar(&restore, "restore", "", "`label` of the save to begin from")
	flags.StringVar(&listen, "listen", "", "serve connections at `HOST:PORT`, in place of standard input")
	connection, registry := addConnectionFlags(cmd), addMetricsFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if len(models) == 0 {
			return errors.New("no model: name its file with --model or ALSP_MODEL")
		}
		config := connection.config()
		config.Expect, config.Saves, config.Restore = expect, saves, restore
		if launch.Given("ALSP_CONNECT") != "" {
			config.Connect, config.Expect = nil, nil // so they come from the environment
			config.Confederation, config.Saves = launch.Given("ALSP_CONFEDERATION"), cmp.Or(launch.Given("ALSP_SAVES"), saves)
		}
		if config.Model, err = model.Load(models...); err != nil {
			return err
		}
		registry.Confederation()(config)
		if listen != "" {
			return listenForSimulations(cmd, config, listen)
		}
		return text.Serve(cmd.Context(), config, cmd.InOrStdin(), cmd.OutOrStdout())
	}
	return cmd
}

func listenForSimulations(cmd *cobra.Command, config alsp.Config, hostPort string) error {
	listener, url, err := keys.Security{Key: config.Key, Insecure: config.Insecure}.Listen(hostPort)
	if err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), "listening on", url)
	return text.ServeAll(cmd.Context(), config, listener)
}
