package hla

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/fedpro"
)

// A wait that lasts is logged at doubling intervals between these.
var firstComplaint, lastComplaint = 3 * time.Second, time.Minute

const watchInterval = 250 * time.Millisecond

// wait is what the link is doing. The zero wait stands for the calls between waits.
type wait struct {
	in, label string
	now       alsp.Time
	missing   string // the expected member that has not joined
}

// polling is a wait that is expected to last.
const polling = "poll"

// watch logs the waits that last. It looks at intervals, so that a wait needs neither a timer nor the clock.
type watch struct {
	stop func()

	mu      sync.Mutex
	current wait
	changes uint64
}

// note sets the current wait and returns the one before.
func (w *watch) note(next wait) (before wait) {
	w.mu.Lock()
	before, w.current = w.current, next
	w.changes++
	w.mu.Unlock()
	return before
}

func (w *watch) start(config alsp.Config, client *fedpro.Client) {
	stop, stopped := make(chan struct{}), make(chan struct{})
	w.stop = sync.OnceFunc(func() {
		close(stop)
		<-stopped
	})
	go func() {
		defer close(stopped)
		w.run(&config, client, stop)
	}()
}

func (w *watch) run(config *alsp.Config, client *fedpro.Client, stop <-chan struct{}) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	var seen [2]uint64
	for began, complaint := time.Now(), firstComplaint; ; {
		select {
		case <-stop:
			return
		case <-client.Done():
			return
		case <-ticker.C:
		}
		w.mu.Lock()
		current, identity := w.current, [2]uint64{w.changes}
		w.mu.Unlock()
		activity := client.Activity()
		if current.in == "" {
			identity[1] = activity.Waits
		}
		switch lasted := time.Since(began); {
		case identity != seen:
			seen, began, complaint = identity, time.Now(), firstComplaint
		case lasted >= complaint && current.in != polling && (activity.Waiting || current.missing != ""):
			complaint = lasted + min(lasted, lastComplaint)
			current.complain(config, lasted, activity.Connected)
		}
	}
}

// complain cannot always name a member, since no service of the standard tells who holds a wait.
func (w wait) complain(config *alsp.Config, lasted time.Duration, connected bool) {
	attributes := []any{"member", config.Name, "for", lasted.Round(time.Second)}
	if w.in == "" {
		attributes = append(attributes, "in", "a call to the RTI")
	} else {
		attributes = append(attributes, "in", strings.TrimSpace(w.in+" "+w.label), "time", w.now)
	}
	const most = 8
	partners := slices.DeleteFunc(slices.Clone(config.Expect), func(name string) bool { return name == config.Name })
	if len(partners) > most {
		partners = append(partners[:most], "...")
	}
	switch {
	case !connected:
		attributes = append(attributes, "network", "the connection to the RTI is broken")
	case w.missing != "":
		attributes = append(attributes, "expected", w.missing)
	case len(partners) > 0:
		attributes = append(attributes, "partners", strings.Join(partners, ", "))
		fallthrough
	default:
		attributes = append(attributes, "hint", "the RTI knows for whom: with alsp hla, run alsp status on the server's --connect")
	}
	config.Logger.Warn("still waiting", attributes...)
}
