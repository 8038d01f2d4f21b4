package bench

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/alsp/alsp/internal/process"
)

// Tally is the line of JSON that each member prints when it is done.
type Tally struct {
	Index int `json:"index"`
	// Start and End bound the timed part, in nanoseconds of Unix time. A member that only serves the others has no Start.
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	// Done is this member's share of what the rate counts.
	Done int64 `json:"done"`
	// Sent counts the deliveries that this member's messages should cause.
	Sent     int64 `json:"sent"`
	Received int64 `json:"received"`

	Median      time.Duration `json:"median"`
	P99         time.Duration `json:"p99"`
	FilterNanos float64       `json:"filter_ns"`
	Grown       int64         `json:"grown"` // peak resident bytes, less those at Start
	Allocations uint64        `json:"allocations"`
}

// cueLine, printed by a member, makes the harness close every member's standard
// input. That is how one that must come late learns that the moment has come.
const cueLine = "cue"

// A system is middleware that can be measured.
type system interface {
	// serve starts what the run needs beside the members.
	serve(ctx context.Context, job Job, s *site) error
	member(job Job) *exec.Cmd
}

// Job is one process's part in a run.
type Job struct {
	Spec
	Index         int // or everyMember
	Address, Name string
	scratch       string
}

func (job Job) modelFile() string { return filepath.Join(job.scratch, "bench.yaml") }
func (job Job) keyFile() string   { return filepath.Join(job.scratch, "bench.key") }

const everyMember = -1

// arguments is the command line that every kind of member takes.
func (job Job) arguments() []string {
	index := strconv.Itoa(job.Index)
	if job.Index == everyMember {
		index = "all"
	}
	return []string{job.Workload, index, strconv.Itoa(job.Members), strconv.FormatInt(job.Count, 10), strconv.Itoa(max(job.Bytes, 8)), job.Address, job.Name}
}

type run struct {
	tallies  []Tally
	elapsed  time.Duration
	cpuShare float64
}

func runOnce(ctx context.Context, spec Spec, count int64, system system) (run, error) {
	scratch, err := os.MkdirTemp("", "alsp-bench-")
	if err != nil {
		return run{}, err
	}
	defer os.RemoveAll(scratch)
	job := Job{Spec: spec, Name: "bench-" + rand.Text()[:10], scratch: scratch}
	job.Count = count
	if err := os.WriteFile(job.modelFile(), []byte(modelText(spec.Members)), 0o600); err != nil {
		return run{}, err
	}
	if spec.Workload == "restore" {
		saving := job
		saving.Workload = "save"
		if _, err := saving.run(ctx, system); err != nil {
			return run{}, err
		}
	}
	return job.run(ctx, system)
}

func (job Job) run(ctx context.Context, system system) (run, error) {
	spec := job.Spec
	var site site
	defer site.stop()
	if err := system.serve(ctx, job, &site); err != nil {
		return run{}, err
	}
	h := harness{tallies: make([]Tally, spec.Members), watchCPU: spec.Workload == "idle"}
	for _, server := range site.servers {
		h.pids = append(h.pids, server.PID())
	}
	var commands []*exec.Cmd
	if spec.Path == "memory" {
		job.Index, job.Address = everyMember, site.entries[0]
		commands = append(commands, system.member(job))
	} else {
		for job.Index = range spec.Members {
			job.Address = site.entries[job.Index%len(site.entries)]
			commands = append(commands, system.member(job))
		}
	}
	if err := h.runAll(ctx, commands); err != nil {
		return run{}, err
	}
	return h.run, h.account(spec)
}

type harness struct {
	run
	watchCPU bool
	started  sync.WaitGroup
	pids     []int
	release  func() error
}

func (h *harness) runAll(ctx context.Context, commands []*exec.Cmd) error {
	input, release, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	defer release.Close()
	h.release = release.Close

	group, ctx := errgroup.WithContext(ctx)
	h.started.Add(1)
	for i, cmd := range commands {
		cmd.Stdin, cmd.Stderr = input, os.Stderr
		member, output, err := process.StartReading(cmd)
		if err != nil {
			group.Go(func() error { return err })
			break
		}
		h.pids = append(h.pids, member.PID())
		group.Go(func() error {
			defer output.Close()
			defer member.Stop()
			defer context.AfterFunc(ctx, member.Stop)()
			if err := h.listen(bufio.NewScanner(output)); err != nil {
				return err
			}
			if err := member.Wait(); err != nil && ctx.Err() == nil {
				return fmt.Errorf("member %d: %w", i, err)
			}
			return ctx.Err()
		})
	}
	h.started.Done()
	return group.Wait()
}

func (h *harness) listen(lines *bufio.Scanner) error {
	for lines.Scan() {
		if lines.Text() == cueLine {
			if err := h.cue(); err != nil {
				return err
			}
			continue
		}
		var t Tally
		if err := json.Unmarshal(lines.Bytes(), &t); err != nil || t.Index < 0 || t.Index >= len(h.tallies) {
			fmt.Fprintln(os.Stderr, lines.Text()) // some RTIs greet on standard output
			continue
		}
		h.tallies[t.Index] = t
	}
	return lines.Err()
}

func (h *harness) cue() (err error) {
	h.started.Wait()
	if h.watchCPU {
		if h.cpuShare, err = cpuShare(h.pids); err != nil {
			return err
		}
	}
	return h.release()
}

// account finds the timed span, and checks that all that was sent arrived.
func (h *harness) account(spec Spec) error {
	var sent, received, last int64
	first := int64(math.MaxInt64)
	for i, t := range h.tallies {
		if t.End == 0 {
			return fmt.Errorf("member %d printed no result", i)
		}
		sent, received = sent+t.Sent, received+t.Received
		if !isLate(spec.Workload, i) && t.Start != 0 {
			first, last = min(first, t.Start), max(last, t.End)
		}
	}
	h.elapsed = time.Duration(max(last-first, 1))
	if sent != received {
		return fmt.Errorf("%d deliveries were due and %d arrived", sent, received)
	}
	return nil
}
