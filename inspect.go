package alsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/stream"
)

// patience is how long an Inspector waits for the next answer before it takes the remaining members for silent.
const patience = time.Second

// networkPatience is how long Inspect waits for a network that is in trouble, before it makes do with the part in reach.
// It is longer than ABEs take to give up a silent link, since they can then name it.
const networkPatience = 4 * time.Second

// Inspector looks at a running confederation and steers it, without joining. Nobody ever waits for it.
type Inspector struct {
	mu    sync.Mutex
	node  *stream.Node // nil once closed
	probe *acm.Probe
	log   *slog.Logger
}

// Inspect connects to a confederation. Of the Config it uses only what says where that is.
func Inspect(ctx context.Context, config Config) (*Inspector, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	if config.Confederation == "" && config.Model == nil {
		return nil, refusal.New(refusal.State, "name the confederation, or give its model")
	}
	node, err := config.open(ctx, true)
	if err != nil {
		return nil, err
	}
	in := &Inspector{node: node, probe: acm.NewProbe(node), log: config.Logger}
	began := time.Now()
	ready := func() bool { return in.probe.IsReady() || time.Since(began) > networkPatience && node.Health() != "" }
	if err := in.until(ctx, ready); err != nil {
		return nil, errors.Join(err, node.Close())
	}
	go in.standBy()
	return in, nil
}

// standBy greets members that join between two questions, who would otherwise wait to hear what we are.
func (in *Inspector) standBy() {
	for open := true; open; time.Sleep(longestLook) {
		in.mu.Lock()
		if open = in.node != nil; open {
			_, _ = in.node.Poll(in.probe) // the next question gets the same error
			in.node.Flush()
		}
		in.mu.Unlock()
	}
}

// Close disconnects.
func (in *Inspector) Close() error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if node := in.node; node != nil {
		in.node = nil
		return node.Close()
	}
	return nil
}

func (in *Inspector) health() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.node == nil {
		return ""
	}
	return in.node.Health()
}

func (in *Inspector) until(ctx context.Context, done func() bool) error {
	for {
		in.node.Flush()
		got, err := in.node.Poll(in.probe)
		if err = errors.Join(err, ctx.Err()); err != nil || done() {
			return err
		}
		if !got {
			in.node.Flush()
			in.node.Wait(10 * time.Millisecond)
		}
	}
}

// ask puts a question to the chosen members, or with nil to all, and returns those that answered and those that did not.
func (in *Inspector) ask(ctx context.Context, q acm.Question, chosen []acm.Respondent) (answered, silent []acm.Respondent, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.node == nil {
		return nil, nil, ErrClosed
	}
	if q.Order != nil {
		q.Order.By = in.node.ID()
	}
	in.probe.Ask(q, func(r *acm.Respondent) bool {
		return chosen == nil || slices.ContainsFunc(chosen, func(c acm.Respondent) bool { return c.ID == r.ID })
	})
	progress, slow := time.Now(), newSlowWait()
	err = in.until(ctx, func() bool {
		before := len(answered)
		answered, silent = nil, nil
		for _, r := range in.probe.Respondents() {
			if r.Answer != nil {
				answered = append(answered, r)
			} else {
				silent = append(silent, r)
			}
		}
		if len(answered) > before {
			progress = time.Now()
		}
		if lasted, due := slow.due(); due {
			in.log.Warn("still waiting", "for", lasted, "waiting_for", nameAll(silent))
		}
		return len(silent) == 0 || q.Check == "" && time.Since(progress) > patience
	})
	if err == nil && len(answered) == 0 {
		err = in.probe.Foreign()
	}
	slices.SortFunc(answered, func(a, b acm.Respondent) int { return cmp.Compare(a.Answer.Status.Name, b.Answer.Status.Name) })
	return answered, silent, err
}

// slowWait says when a wait that lasts should be logged.
type slowWait struct {
	began time.Time
	next  time.Duration
}

func newSlowWait() slowWait { return slowWait{time.Now(), firstComplaint} }

func (w *slowWait) due() (lasted time.Duration, due bool) {
	if lasted = time.Since(w.began); lasted >= w.next {
		w.next, due = nextComplaint(lasted), true
	}
	return lasted.Round(time.Second), due
}

func nameOf(r acm.Respondent) string { return cmp.Or(r.Name, fmt.Sprintf("node %016x", r.ID)) }

func nameAll(respondents []acm.Respondent) string {
	var names []string
	for _, r := range respondents {
		names = append(names, nameOf(r))
	}
	return strings.Join(names, ", ")
}

var errNobody = refusal.New(refusal.State, "no member of the confederation answers")
