package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/internal/exercise"
	"github.com/alsp/alsp/internal/record"
)

func newRecordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record FILE",
		Short: "Record a confederation until its last member leaves",
		Long: `Record a confederation until its last member leaves, or until interrupted.

Start it before the members to be able to replay them exactly. In mid-run it records the objects
as they stand and all that is sent from then on, but not interactions that were sent earlier.`,
		Example: "  alsp record joint.alsprec --confederation joint",
		Args:    cobra.ExactArgs(1),
	}
	target, registry := addTargetFlags(cmd), addMetricsFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := target.find()
		if err != nil {
			return err
		}
		writer, err := record.Create(args[0])
		if err != nil {
			return err
		}
		registry.Confederation()(config)
		registry.Counter("alsp_recorded_bytes_total", "Bytes recorded, before compression.", writer.Bytes)
		recorder, err := writer.Attach(cmd.Context(), config)
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "recording %q\n", config.Confederation)
			err = recorder.Run(cmd.Context(), true)
		}
		return cmp.Or(err, writer.Close())
	}
	return cmd
}

// recording records each attempt of an exercise. It outlasts an interrupt, so as to get the members' last words.
func recording(writer *record.Writer) exercise.Attachment {
	return func(ctx context.Context, where exercise.Venue) (func() error, error) {
		recorder, err := writer.Attach(ctx, where.Config)
		if err != nil {
			return nil, err
		}
		ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
		ended := make(chan error, 1)
		go func() { ended <- recorder.Run(ctx, false) }()
		return func() error {
			stop()
			return <-ended
		}, nil
	}
}
