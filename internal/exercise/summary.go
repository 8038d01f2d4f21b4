package exercise

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/cespare/xxhash/v2"
)

// summarise prints a row for each member, and the digest of a run that succeeded.
func summarise(out io.Writer, members []*running, succeeded bool) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nmember\ttime\tsent\treceived\tdigest\toutcome")
	for _, m := range members {
		figures := "-\t-\t-\t-"
		if r := m.report; r != nil {
			figures = fmt.Sprintf("%s\t%d\t%d\t%s", r.Time, r.Sent, r.Received, r.Digest)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", m.Name, figures, m.outcome())
	}
	_ = table.Flush()
	if succeeded {
		fmt.Fprintf(out, "\ndigest %016x\n", digest(members))
	}
}

func (m *running) outcome() string {
	switch {
	case m.stopped:
		return "stopped"
	case m.failure != nil:
		return "failed: " + m.failure.Error()
	case m.process == nil && m.report == nil:
		return "resigned before the save"
	case !m.resigned():
		return "ended"
	}
	return "resigned"
}

// digest stands for all that the members were handed. It leaves observers out,
// since watching a run does not change it.
func digest(members []*running) uint64 {
	var lines []string
	for _, m := range members {
		if !m.Observer && m.failure == nil && m.resigned() {
			lines = append(lines, m.Name+" "+m.report.Digest+"\n")
		}
	}
	slices.Sort(lines)
	return xxhash.Sum64String(strings.Join(lines, ""))
}
