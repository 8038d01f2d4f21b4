package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/internal/launch"
	"github.com/alsp/alsp/internal/process"
	"github.com/alsp/alsp/internal/record"
	"github.com/alsp/alsp/internal/text"
)

func newReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay RECORDING [--except NAME [-- COMMAND...]]",
		Short: "Play a recording into a confederation, or everyone but one member",
		Long: `Play a recording into a confederation, or everyone but one member.

With --except, that member is handed exactly what it was in the recorded run. Start it yourself,
in a debugger for instance, or give its command, and its digest is checked as well.`,
		Example: `  alsp replay joint.alsprec --pace 600
  alsp replay joint.alsprec --except air
  alsp replay joint.alsprec --except air -- alsp demo member air`,
		Args: cobra.MinimumNArgs(1),
	}
	connection, flags := addConnectionFlags(cmd), cmd.Flags()
	except := flags.String("except", "", "leave the member with this `name` to its own program")
	pace := flags.Float64("pace", 0, "simulated seconds a second (by default, as fast as possible)")
	expect := flags.StringSlice("expect", nil, "`names` of other members to wait for before starting")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 && (*except == "" || cmd.ArgsLenAtDash() != 1) {
			return errors.New("give one recording; a member's command goes after --except NAME and --")
		}
		contents, err := record.Survey(args[0])
		if err != nil {
			return err
		}
		if contents.Damage != nil {
			slog.Warn("playing what is intact", "why", contents.Damage)
		}
		replay := &record.Replay{Config: connection.config(), Except: *except}
		replay.Config.Pace, replay.Config.Expect = *pace, *expect
		if len(args) > 1 {
			return replayAround(cmd, replay, contents, args[1:])
		}
		replay.Ready = func() { announceReplay(cmd, replay, contents) }
		outcomes, err := replay.Run(cmd.Context(), contents)
		if err != nil {
			return err
		}
		return printOutcomes(cmd, outcomes)
	}
	return cmd
}

func announceReplay(cmd *cobra.Command, replay *record.Replay, contents *record.Contents) {
	fmt.Fprintf(cmd.OutOrStdout(), "playing into %q\n", replay.Config.Confederation)
	if journal, err := contents.Member(replay.Except); err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "waiting for %q, whose recorded digest is %016x\n", journal.Name, journal.Digest)
	}
}

// replayAround plays the others for as long as the member's command runs, and then checks its digest.
func replayAround(cmd *cobra.Command, replay *record.Replay, contents *record.Contents, command []string) error {
	reports, err := os.MkdirTemp("", "alsp-replay-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(reports)
	journal, err := contents.Member(replay.Except)
	if err != nil {
		return err
	}
	models, err := modelFiles(journal, reports)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	ready, played := make(chan struct{}), make(chan error, 1)
	replay.Ready = func() { close(ready) }
	go func() {
		_, err := replay.Run(ctx, contents)
		played <- err
	}()
	select {
	case err := <-played:
		return err
	case <-ready:
	}
	// It stays in the terminal's foreground, so that it can be a debugger.
	member := exec.Command(command[0], command[1:]...)
	member.Stdin, member.Stdout, member.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	member.Env = append(process.Environment(), memberEnvironment(replay, models, reports)...)
	failure := member.Run()
	stop()
	if err := <-played; err != nil && !errors.Is(err, context.Canceled) {
		return err
	}
	if failure != nil {
		return fmt.Errorf("%s: %w", command[0], failure)
	}
	return checkDigest(cmd, journal, reports)
}

// modelFiles names those of ALSP_MODEL, or else writes the member's recorded model into a folder.
func modelFiles(journal *record.Journal, folder string) ([]string, error) {
	if files := filepath.SplitList(os.Getenv("ALSP_MODEL")); len(files) > 0 {
		return files, nil
	}
	var fom bytes.Buffer
	file := filepath.Join(folder, "model.xml")
	_, err := journal.FirstModel.Export(&fom)
	return []string{file}, errors.Join(err, os.WriteFile(file, fom.Bytes(), 0o600))
}

func memberEnvironment(replay *record.Replay, models []string, reports string) []string {
	c := replay.Config
	binary, _ := os.Executable() // without it, clients look for alsp in PATH
	return launch.Member{
		Binary: binary, Reports: reports, Name: replay.Except, Models: models,
		Confederation: c.Confederation, Connect: c.Connect, Expect: c.Expect, Key: c.Key, Insecure: c.Insecure,
	}.Variables()
}

func checkDigest(cmd *cobra.Command, journal *record.Journal, reports string) error {
	name := journal.Name
	ended, err := launch.ReadReport(launch.ReportFile(reports, name))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the command ended without having been the member %q", name)
	}
	if err != nil {
		return err
	}
	if recorded := fmt.Sprintf("%016x", journal.Digest); ended.Digest != recorded {
		return fmt.Errorf("%q ended with the digest %s, and in the recording with %s", name, ended.Digest, recorded)
	}
	return report(cmd, nil, "%q ended with the digest %s, as in the recording", name, ended.Digest)
}

func printOutcomes(cmd *cobra.Command, outcomes []record.Outcome) error {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nmember\ttime\tdigest\toutcome")
	for _, o := range outcomes {
		outcome := "as recorded"
		if o.Digest != o.Recorded {
			outcome = fmt.Sprintf("recorded with %016x", o.Recorded)
		}
		if o.Refused > 0 {
			outcome += fmt.Sprintf(", %d calls refused", o.Refused)
		}
		fmt.Fprintf(table, "%s\t%v\t%016x\t%s\n", text.Printable(o.Name), o.Time, o.Digest, outcome)
	}
	return table.Flush()
}
