package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/alsp/alsp"
)

// RunMember is the body of a member's process. Its arguments are the interface
// and then those of Job.arguments; profile is the file of its own CPU profile, if any.
func RunMember(ctx context.Context, args []string, profile string) error {
	job, err := parseJob(args)
	if err != nil {
		return err
	}
	if profile != "" {
		job.Profiles = filepath.Dir(profile)
	}
	play := playGo
	switch job.Interface {
	case "text":
		play = playText
	case "federate":
		play = playFederate
	}
	group, ctx := errgroup.WithContext(ctx)
	for index := range job.Members {
		if job.Index != everyMember && job.Index != index {
			continue
		}
		m := &member{Job: job}
		m.Index, m.tally.Index = index, index
		group.Go(func() error {
			if isLate(m.Workload, m.Index) {
				m.awaitCue()
			}
			m.startClock() // most workloads start it again once they are ready
			if err := play(ctx, m); err != nil {
				return fmt.Errorf("%s: %w", memberName(index), err)
			}
			return json.NewEncoder(os.Stdout).Encode(m.tally)
		})
	}
	return group.Wait()
}

func parseJob(args []string) (job Job, err error) {
	if len(args) != 8 {
		return job, errors.New("want INTERFACE WORKLOAD INDEX|all MEMBERS COUNT BYTES ADDRESS CONFEDERATION")
	}
	job.Interface, job.Workload, job.Address, job.Name = args[0], args[1], args[6], args[7]
	if _, ok := workloads[job.Workload]; !ok {
		return job, unknown("workload", job.Workload, Workloads())
	}
	numbers := strings.Replace(strings.Join(args[2:6], " "), "all", strconv.Itoa(everyMember), 1)
	_, err = fmt.Sscan(numbers, &job.Index, &job.Members, &job.Count, &job.Bytes)
	return job, err
}

func memberName(index int) string { return "m" + strconv.Itoa(index) }

// inbox is the interaction kind that only one member subscribes to.
func inbox(index int) string { return "To" + strconv.Itoa(index) }

func modelText(members int) string {
	var text strings.Builder
	text.WriteString(`name: bench
types:
  Position: {lat: float64, lon: float64}
objects:
  Stream: {data: bytes}
  Entity: {a: float64, b: float64, c: float64, d: float64}
  Plain: {position: Position}
  Filtered: {position: Position}
interactions:
`)
	for i := range members {
		fmt.Fprintf(&text, "  %s: {data: bytes}\n", inbox(i))
	}
	return text.String()
}

// A member keeps the first failure in err, so that a workload reads as the
// plain list of its calls and handlers can fail too.
type member struct {
	Job
	sim      simulation // one of the next two
	native   *alsp.Simulation
	hla      *hlaSimulation
	now      alsp.Time // as of the last wait for an event
	tally    Tally
	resident int64
	err      error
}

func playGo(ctx context.Context, m *member) error {
	w := workloads[m.Workload]
	config := m.config()
	if m.Interface == "hla" {
		m.hla, m.err = joinHLA(ctx, config, m.Members)
		m.sim = m.hla
	} else {
		m.native, m.err = alsp.Join(ctx, config)
		m.sim = m.native
	}
	if m.err != nil {
		return m.err
	}
	defer m.sim.Close()
	w.play(m, ctx)
	m.tally.Grown = residentBytes("VmHWM") - m.resident
	if m.err == nil && m.now != alsp.End {
		m.must(m.sim.Sync(ctx, "done", nil))
	}
	if m.err != nil {
		return m.err
	}
	return m.resign(ctx)
}

func (m *member) config() alsp.Config {
	config := alsp.Config{
		Name: memberName(m.Index), Lookahead: workloads[m.Workload].lookahead,
		Connect: []string{m.Address}, Confederation: m.Name, Expect: m.expected(), Key: os.Getenv("ALSP_KEY"),
	}
	if m.saves() {
		config.State = stateless{}
	}
	return config
}

func (m *member) saves() bool { return m.Workload == "save" || m.Workload == "restore" }

func (m *member) expected() []string {
	var names []string
	for i := range m.Members {
		if !isLate(m.Workload, i) {
			names = append(names, memberName(i))
		}
	}
	return names
}

// must notes a failure, and says whether all is well so far.
func (m *member) must(err error) bool {
	if m.err == nil {
		m.err = err
	}
	return m.err == nil
}

func (m *member) check(ok bool, failure string) {
	if !ok {
		m.must(fmt.Errorf("%s, after %d deliveries", failure, m.tally.Received))
	}
}

func (m *member) start(ctx context.Context) {
	_, err := m.sim.Start(ctx)
	m.must(err)
}

// begin starts the clock once every member is ready.
func (m *member) begin(ctx context.Context, h alsp.Handler) {
	m.tally.Allocations, m.resident = allocations(), residentBytes("VmRSS")
	if m.err == nil {
		m.must(m.sim.Sync(ctx, "go", h))
	}
	m.tally.Start = time.Now().UnixNano()
}

func (m *member) startClock() {
	m.tally.Allocations, m.resident = allocations(), residentBytes("VmRSS")
	m.tally.Start = time.Now().UnixNano()
}

func (m *member) stopClock() {
	m.tally.End = time.Now().UnixNano()
	m.tally.Allocations = allocations() - m.tally.Allocations
}

func (m *member) advance(ctx context.Context, t alsp.Time, h alsp.Handler) {
	granted, err := m.sim.Advance(ctx, t, h)
	m.must(err)
	m.check(granted == t, "wrong grant")
}

func (m *member) next(ctx context.Context, t alsp.Time, h alsp.Handler) alsp.Time {
	granted, err := m.sim.Next(ctx, t, h)
	m.must(err)
	m.now = granted
	return granted
}

// pollUntil takes dispatches until so many have been received.
func (m *member) pollUntil(ctx context.Context, received int64, h alsp.Handler) {
	for m.tally.Received < received && m.err == nil {
		m.must(m.sim.Poll(ctx, time.Second, h))
	}
}

func (m *member) register(number int64, class string) alsp.ObjectID {
	id, err := m.sim.Register(uint64(number), class)
	m.must(err)
	return id
}

func (m *member) cue() { fmt.Println(cueLine) }

func (m *member) awaitCue() {
	_, err := io.Copy(io.Discard, os.Stdin)
	m.must(err)
}
