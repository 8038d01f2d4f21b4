package exercise

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"

	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/process"
	"github.com/alsp/alsp/internal/suggest"
)

var relayCounts = map[string]int{"mailbox": 0, "tcp": 1, "tree": 3}

func (r *runner) openPath(ctx context.Context) error {
	relays, known := relayCounts[r.Path]
	switch {
	case len(r.Config.Connect) > 0:
		r.entries = [][]string{r.Config.Connect}
		return nil
	case !known:
		return fmt.Errorf("the path is mailbox, tcp or tree, not %q%s", r.Path, suggest.Hint(r.Path, []string{"mailbox", "tcp", "tree"}))
	case relays == 0:
		r.entries = [][]string{{"mailbox:"}}
	}
	for i := range relays {
		cmd := exec.Command(r.Binary, "abe", "--listen", "127.0.0.1:0", "--log-level", "warn")
		if i > 0 {
			cmd.Args = append(cmd.Args, "--peer", r.entries[0][0])
		}
		cmd.Env, cmd.Stderr = process.Environment(), r.screen.writer("abe"+strconv.Itoa(i+1), r.Stderr)
		url, relay, err := process.StartServer(ctx, cmd)
		if err != nil {
			return err
		}
		r.relays, r.entries = append(r.relays, relay), append(r.entries, []string{url})
	}
	return nil
}

func (r *runner) closePath() {
	// Leaves go first, or they would complain of losing the root.
	for _, relay := range slices.Backward(r.relays) {
		relay.Stop()
	}
	r.relays, r.entries = nil, nil
	connect.Cleanup()
}
