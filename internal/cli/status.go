package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/text"
)

const (
	// rateInterval lies between the two looks that give a table its rates.
	rateInterval  = 200 * time.Millisecond
	watchInterval = time.Second
	clearScreen   = "\x1b[H\x1b[2J"
)

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show each member's time, and what holds the confederation",
		Example: `  alsp status
  alsp status --watch --confederation joint
  alsp status --json --connect tcp://127.0.0.1:7400 --confederation joint`,
		Args: cobra.NoArgs,
	}
	watch := cmd.Flags().Bool("watch", false, "look again every second, until interrupted")
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object for each look")
	return inspecting(cmd, func(cmd *cobra.Command, in *alsp.Inspector, _ []string) error {
		var before look
		for pause := rateInterval; ; pause = watchInterval {
			status, err := in.Status(cmd.Context())
			now := look{status, time.Now()}
			due := *asJSON || !before.at.IsZero() || !now.hasRates()
			if err == nil && due {
				err = now.print(cmd.OutOrStdout(), before, *asJSON, *watch)
			}
			if *watch && cmd.Context().Err() != nil {
				return nil
			}
			if err == nil && due && !*watch && status.Unreachable != "" {
				return errors.New("the status may be incomplete, since part of the network cannot be reached")
			}
			if err != nil || due && !*watch {
				return err
			}
			select {
			case <-time.After(pause):
			case <-cmd.Context().Done():
			}
			before = now
		}
	})
}

type look struct {
	alsp.Status
	at time.Time
}

// hasRates reports whether a second look is worth waiting for. A silent member makes each look slow.
func (l look) hasRates() bool {
	return len(l.Members) > 0 && !slices.ContainsFunc(l.Members, func(m alsp.MemberStatus) bool { return m.Silent })
}

func (l look) print(out io.Writer, before look, asJSON, watching bool) error {
	var page bytes.Buffer
	if asJSON {
		line, err := json.Marshal(l.Status)
		if err != nil {
			return err
		}
		fmt.Fprintln(&page, text.Printable(string(line)))
	} else {
		if f, ok := out.(*os.File); ok && watching && term.IsTerminal(int(f.Fd())) {
			page.WriteString(clearScreen)
		}
		l.table(&page, before)
	}
	_, err := page.WriteTo(out)
	return err
}

func (l look) table(page *bytes.Buffer, before look) {
	if fmt.Fprintln(page, text.Printable(l.Headline)); len(l.Members) == 0 {
		return
	}
	table := tabwriter.NewWriter(page, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nmember\ttime\tlookahead\tmode\tqueued\tsent/s\treceived/s\tcost\twaiting for")
	for _, m := range l.Members {
		lookahead := m.Lookahead.String()
		if m.Observer {
			lookahead = "observer"
		}
		fmt.Fprintf(table, "%s\t%v\t%s\t%s\t%s\t%.1fs\t%s\n", text.Printable(m.Name), m.Time, lookahead, text.Printable(m.Mode),
			l.traffic(m, before), m.Cost, cmp.Or(text.Printable(strings.Join(m.WaitingFor, ", ")), "-"))
	}
	unlisted := func(names []string, mode string) {
		for _, name := range names {
			if !slices.ContainsFunc(l.Members, func(m alsp.MemberStatus) bool { return m.Name == name }) {
				fmt.Fprintf(table, "%s\t-\t-\t%s\t-\t-\t-\t-\t-\n", text.Printable(name), mode)
			}
		}
	}
	unlisted(l.Holders, "out of reach")
	unlisted(l.Missing, "not joined")
	_ = table.Flush() // into a buffer
}

func (l look) traffic(m alsp.MemberStatus, before look) string {
	if m.Silent {
		return "-\t-\t-"
	}
	queued := fmt.Sprintf("%.1f kB", float64(m.QueuedBytes)/1000)
	for _, was := range before.Members {
		if seconds := l.at.Sub(before.at).Seconds(); was.Name == m.Name && !was.Silent && was.Sent <= m.Sent && was.Received <= m.Received {
			return fmt.Sprintf("%s\t%.0f\t%.0f", queued, float64(m.Sent-was.Sent)/seconds, float64(m.Received-was.Received)/seconds)
		}
	}
	return queued + "\t-\t-"
}
