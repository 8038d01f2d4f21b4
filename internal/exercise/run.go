package exercise

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/launch"
	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/process"
	"github.com/alsp/alsp/internal/saves"
)

// Options say where and how an exercise runs.
type Options struct {
	// Binary is the alsp executable, for relays and for members whose command is alsp.
	Binary string
	// Path is mailbox, tcp (one relay) or tree (three). Config.Connect, if given, takes its place.
	Path string
	// Config gives Connect, Confederation, Key, Insecure and Restore.
	Config alsp.Config
	// Env is added to every member's environment.
	Env    []string
	Attach []Attachment

	Stdout, Stderr io.Writer
}

// Attachment is called before each attempt's members are launched. What it returns is called once they have ended.
type Attachment func(context.Context, Venue) (detach func() error, err error)

// Venue is where the members of one attempt meet.
type Venue struct {
	// Config.Restore names the save that the attempt starts from, if any, and RestoredAt is its time.
	alsp.Config
	RestoredAt alsp.Time
	// Inspector connects at the first call. There is one for all who ask, since the members must greet each.
	Inspector func() (*alsp.Inspector, error)
}

type runner struct {
	*Exercise
	Options
	screen  *screen
	reports string
	relays  []*process.Process
	// entries are the ways in to the confederation, which the members take in turn.
	entries [][]string

	// open says that the user named the confederation, so that members from elsewhere may be meant to join.
	open bool

	began time.Time
	// from is the save that an attempt starts from, if it has a label; earlier is the attempt before.
	from    saves.Manifest
	earlier []*running
}

// Run runs an exercise to its end and prints the summary.
func Run(ctx context.Context, e *Exercise, options Options) error {
	r := &runner{Exercise: e, Options: options, screen: newScreen(options.Stderr, e.Members)}
	r.open = r.Config.Confederation != ""
	// A new name keeps runs apart, on the path and in the saves folder.
	r.Config.Confederation = cmp.Or(r.Config.Confederation, e.Name+"-"+strings.ToLower(rand.Text()[:8]))
	r.began = time.Now()
	if r.Config.Restore != "" {
		if err := r.restore(r.Config.Restore); err != nil {
			return err
		}
	}
	for restarts := 0; ; restarts++ {
		var lost *lossError
		isLast := func(err error) bool {
			return e.OnLoss != Restart || !errors.As(err, &lost) || restarts == e.MaxRestarts
		}
		members, err := r.attempt(ctx, isLast)
		if isLast(err) {
			if lost != nil && restarts > 0 {
				return fmt.Errorf("%w, and max_restarts (%d) is used up", err, restarts)
			}
			return err
		}
		r.rewind(lost, members)
	}
}

// attempt runs the members once, and leaves no process and no mailbox behind. The last attempt prints the
// summary, which does not wait for whatever is attached to finish.
func (r *runner) attempt(ctx context.Context, isLast func(error) bool) (members []*running, err error) {
	if r.reports, err = os.MkdirTemp("", "alsp-run-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(r.reports)
	defer r.closePath()
	if err := r.openPath(ctx); err != nil {
		return nil, err
	}
	where, leave := r.venue(ctx)
	defer leave()
	reach := fmt.Sprintf("alsp status --confederation %s --connect %s", where.Confederation, link.Redact(where.Connect...))
	if where.Key != "" {
		reach += fmt.Sprintf(" --key %q", where.Key)
	}
	r.screen.note("reach this run with: %s", reach)
	for _, attach := range r.Attach {
		detach, failure := attach(ctx, where)
		if failure != nil {
			return nil, failure
		}
		defer func() { err = cmp.Or(err, detach()) }()
	}
	defer func() {
		if r.stop(members); members != nil && isLast(err) {
			summarise(r.Stdout, members, err == nil)
		}
	}()
	for i, m := range r.Members {
		if done := r.finished(i); done != nil {
			members = append(members, done)
			continue
		}
		member, err := r.start(m, r.entries[i%len(r.entries)])
		if err != nil {
			r.stop(members)
			return nil, fmt.Errorf("member %s cannot start: %w", m.Name, err)
		}
		members = append(members, member)
	}
	return members, r.supervise(ctx, where, members)
}

func (r *runner) venue(ctx context.Context) (v Venue, leave func()) {
	ctx, cancel := context.WithCancel(ctx)
	v.Config = r.Config
	v.Connect, v.Restore, v.RestoredAt = r.entries[0], r.from.Label, r.from.Time
	v.Inspector = sync.OnceValues(func() (*alsp.Inspector, error) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return alsp.Inspect(ctx, v.Config)
	})
	return v, func() {
		cancel()
		if inspector, err := v.Inspector(); err == nil {
			_ = inspector.Close()
		}
	}
}

func (r *runner) start(m Member, urls []string) (*running, error) {
	program := m.Command[0]
	if program == "alsp" {
		program = r.Binary
	}
	cmd := exec.Command(program, m.Command[1:]...)
	stdout, stderr := r.screen.writer(m.Name, r.Stdout), r.screen.writer(m.Name, r.Stderr)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = m.Dir, r.environment(m, urls), stdout, stderr
	if m.Text != "" {
		statements, err := os.Open(m.Text)
		if err != nil {
			return nil, err
		}
		defer statements.Close()
		cmd.Stdin = statements
	}
	p, err := process.Start(cmd)
	reportFile := launch.ReportFile(r.reports, m.Name)
	return &running{Member: m, process: p, output: []*lineWriter{stdout, stderr}, reportFile: reportFile}, err
}

func (r *runner) environment(m Member, urls []string) []string {
	member := launch.Member{
		Binary: r.Binary, Reports: r.reports, Name: m.Name, Models: r.Models,
		Confederation: r.Config.Confederation, Connect: urls, Expect: r.expected(), Key: r.Config.Key, Insecure: r.Config.Insecure,
		Saves: r.Saves, SaveEvery: r.SaveEvery,
		OnLoss: string(Halt), // so that no survivor saves a world with a member missing
	}
	if r.OnLoss.goesOn() {
		member.OnLoss = string(r.OnLoss)
	}
	if r.inSave(m) {
		member.Restore = r.from.Label
	}
	unbuffered := []string{"PYTHONUNBUFFERED=1"} // Python would otherwise keep its output back until it ends
	return slices.Concat(process.Environment(), unbuffered, member.Variables(), r.Env, m.Env)
}
