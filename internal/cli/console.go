package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/console"
	"github.com/alsp/alsp/internal/exercise"
	"github.com/alsp/alsp/internal/record"
	"github.com/alsp/alsp/model"
)

func newConsoleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "console [RECORDING]",
		Short: "Show and steer a confederation in a browser, or scrub through a recording",
		Example: `  alsp console --confederation joint
  alsp console joint.alsprec
  alsp console --confederation joint --listen :7480   # for other computers, with a token`,
		Args: cobra.MaximumNArgs(1),
	}
	connection, registry := addConnectionFlags(cmd), addMetricsFlags(cmd)
	models := cmd.Flags().StringArray("model", nil, "a model `file`, whose name is the default confederation")
	view := new(consoleFlags)
	cmd.Flags().StringVar(&view.address, "listen", console.DefaultAddress, "the page's `address`")
	view.addToken(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) == 1 {
			return view.showRecording(cmd, args[0])
		}
		config := connection.config()
		if len(*models) > 0 {
			if config.Model, err = model.Load(*models...); err != nil {
				return err
			}
			config.Confederation = cmp.Or(config.Confederation, config.Model.Name)
		}
		if config.Confederation == "" {
			return errors.New("say what to show: --confederation NAME, --model FILE or a recording")
		}
		registry.Confederation()(config)
		inspector, err := alsp.Inspect(cmd.Context(), config)
		if err != nil {
			return err
		}
		defer inspector.Close()
		live := console.NewLive(config.Confederation)
		return view.show(cmd, live, func() error {
			detach, err := live.Attach(cmd.Context(), config, func() (*alsp.Inspector, error) { return inspector, nil })
			if err != nil {
				return err
			}
			<-cmd.Context().Done()
			return detach()
		})
	}
	return cmd
}

type consoleFlags struct{ address, token string }

// addConsoleFlags is for the commands that run an exercise.
func addConsoleFlags(cmd *cobra.Command) *consoleFlags {
	f := new(consoleFlags)
	cmd.Flags().StringVar(&f.address, "console", "", "show the run in a browser, at this `address`")
	cmd.Flags().Lookup("console").NoOptDefVal = console.DefaultAddress
	f.addToken(cmd)
	return f
}

// around calls what runs an exercise, and gives it a console to attach if one was asked for.
func (f *consoleFlags) around(cmd *cobra.Command, e *exercise.Exercise, run func(...exercise.Attachment) error) error {
	if f.address == "" {
		return run()
	}
	live := console.NewLive(e.Name)
	attach := func(ctx context.Context, where exercise.Venue) (_ func() error, err error) {
		if where.Restore != "" {
			live.Restored(where.Restore, where.RestoredAt)
		}
		if len(e.Models) > 0 { // with the model, it misses none of the first interactions
			if where.Model, err = model.Load(e.Models...); err != nil {
				return nil, err
			}
		}
		return live.Attach(ctx, where.Config, where.Inspector)
	}
	return f.show(cmd, live, func() error {
		err := run(attach)
		if err == nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "The console stays open until you press Ctrl-C.")
		}
		return err
	})
}

func (f *consoleFlags) addToken(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.token, "token", "", "the console's `secret` (by default none on loopback, and a random one elsewhere)")
}

func (f *consoleFlags) showRecording(cmd *cobra.Command, file string) error {
	playback, err := console.NewPlayback(filepath.Base(file), func() (console.Reel, error) { return record.Open(file) })
	if err != nil {
		return err
	}
	defer playback.Close()
	return f.show(cmd, playback, nil)
}

// show serves the page until the user interrupts. If there is a run, that comes first, and its outcome is the result.
func (f *consoleFlags) show(cmd *cobra.Command, source console.Source, run func() error) error {
	server, err := console.Serve(f.address, f.token, source)
	if err != nil {
		return err
	}
	defer server.Close()
	// A collection takes every core for a moment, and a small heap that grows has many. This puts them off, and is never touched.
	defer runtime.KeepAlive(make([]byte, 16<<20))
	fmt.Fprintln(cmd.OutOrStdout(), "console at", server.URL)
	if run != nil {
		if err := run(); err != nil {
			return err
		}
	}
	<-cmd.Context().Done()
	return nil
}
