package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/internal/abe"
	"github.com/alsp/alsp/internal/metrics"
)

func newABECommand() *cobra.Command {
	options := abe.Options{Restarted: true}
	var registry *metrics.Registry
	cmd := &cobra.Command{
		Use:   "abe",
		Short: "Relay between members, and link computers and sites",
		Long: `Relay between members, and link computers and sites.

One ABE serves any number of confederations. It keeps nothing that matters: if it is killed,
its members carry on when it is back, or at another ABE that they were given.`,
		Example: `  alsp abe --listen 127.0.0.1:7400
  alsp abe --listen 127.0.0.1:7401 --peer tcp://127.0.0.1:7400 --peer mailbox:
  alsp abe --listen 127.0.0.1:7402 --peer nats://127.0.0.1:4222`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			server, err := abe.Start(options)
			if err != nil {
				return err
			}
			registry.Relay(server)
			if server.URL() != "" {
				fmt.Fprintln(cmd.OutOrStdout(), "listening on", server.URL())
			}
			<-cmd.Context().Done()
			return server.Close()
		},
	}
	registry = addMetricsFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:7400", "the `HOST:PORT` to listen on; port 0 picks a free one")
	flags.Func("peer", "link to the ABE or NATS server at this `URL` (commas between alternatives), or bridge mailbox:; may be repeated", func(peers string) error {
		options.Peers = append(options.Peers, strings.Fields(strings.ReplaceAll(peers, ", ", ","))...)
		return nil
	})
	flags.StringVar(&options.Key, "key", "", "key `file` from alsp keygen: listen with TLS, and link to tls:// peers")
	flags.BoolVar(&options.Insecure, "insecure", false, "allow plain text on addresses other than loopback")
	flags.DurationVar(&options.Grace, "grace", abe.DefaultGrace, "how long a member whose connection closed may take to return before it is lost")
	return cmd
}
