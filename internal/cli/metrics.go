package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/internal/exercise"
	"github.com/alsp/alsp/internal/metrics"
)

// addMetricsFlags gives a long-running command --metrics and --pprof. It takes the command's PreRunE.
func addMetricsFlags(cmd *cobra.Command) *metrics.Registry {
	registry := metrics.New()
	address := cmd.Flags().String("metrics", "", "serve /metrics and /healthz at this `address`; :PORT is on loopback")
	profiles := cmd.Flags().Bool("pprof", false, "also serve /debug/pprof/ there")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if *address == "" {
			if *profiles {
				return errors.New("--pprof needs an address: add --metrics :9400")
			}
			return nil
		}
		url, err := registry.Serve(cmd.Context(), *address, *profiles)
		if err != nil {
			return fmt.Errorf("--metrics %s: %w", *address, err)
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "metrics at %s/metrics\n", url)
		return nil
	}
	return registry
}

// scraping points the metrics at each attempt of an exercise.
func scraping(registry *metrics.Registry) exercise.Attachment {
	watch := registry.Confederation()
	return func(_ context.Context, where exercise.Venue) (func() error, error) {
		watch(where.Config)
		return func() error { return nil }, nil
	}
}
