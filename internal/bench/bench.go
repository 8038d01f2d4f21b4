// Package bench measures alsp, and any IEEE 1516e RTI beside it, on the same
// workloads.
//
// A run starts one process for each member. Every member, in whatever language,
// does a fixed amount of work and prints a Tally, so one harness times them all
// in the same way. The harness raises the amount until a run is long enough.
package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/suggest"
)

// Spec says what to measure. Zero fields take the workload's defaults.
type Spec struct {
	Workload  string `json:"workload"`
	Members   int    `json:"members"`
	Bytes     int    `json:"bytes,omitempty"`
	Path      string `json:"path"`
	Interface string `json:"interface"`
	// Record has alsp record run beside the members.
	Record bool `json:"record,omitempty"`

	// Duration is the least time to measure for.
	Duration time.Duration `json:"-"`
	// Count fixes the amount of work: steps, messages or objects.
	Count int64 `json:"-"`
	// Profiles names a folder that gets a CPU profile of each process.
	Profiles string `json:"-"`
}

// Result is one measurement. Fields that a workload does not measure are left out.
type Result struct {
	Spec
	Rate    float64 `json:"rate"`
	Unit    string  `json:"unit"`
	Seconds float64 `json:"seconds"`
	Done    int64   `json:"done"`

	Allocations     *float64 `json:"allocations_each,omitempty"`
	MedianMicros    float64  `json:"median_us,omitempty"`
	P99Micros       float64  `json:"p99_us,omitempty"`
	LateJoinSeconds float64  `json:"late_join_seconds,omitempty"`
	BytesPerObject  []int64  `json:"bytes_per_object,omitempty"`
	CPUPercent      *float64 `json:"cpu_percent,omitempty"`
	FilterNanos     *float64 `json:"filter_ns,omitempty"`
}

func (r Result) String() string {
	text := fmt.Sprintf("%s, %d members, %s, %s: %s %s", r.Workload, r.Members, r.Path, r.Interface, figure(r.Rate), r.Unit)
	return strings.Join(append([]string{text}, r.details()...), "; ")
}

func (r Result) details() []string {
	var parts []string
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	if r.MedianMicros > 0 {
		add("median %.1f µs, p99 %.1f µs", r.MedianMicros, r.P99Micros)
	}
	if r.LateJoinSeconds > 0 {
		add("late join %.2f s", r.LateJoinSeconds)
	}
	if r.BytesPerObject != nil {
		add("%d bytes an object in each member", r.BytesPerObject)
	}
	if r.FilterNanos != nil {
		add("the filter costs %.0f ns an update", *r.FilterNanos)
	}
	if r.Allocations != nil {
		add("%.2f allocations each", *r.Allocations)
	}
	return parts
}

// Workloads lists the names that Spec.Workload takes.
func Workloads() []string { return slices.Sorted(maps.Keys(workloads)) }

// Run measures alsp, whose executable is binary.
func Run(ctx context.Context, binary string, spec Spec) (Result, error) {
	spec, err := spec.complete()
	if err != nil {
		return Result{}, err
	}
	if spec.Profiles != "" {
		if err := os.MkdirAll(spec.Profiles, 0o755); err != nil {
			return Result{}, err
		}
	}
	defer connect.Cleanup() // members that were stopped leave their mailbox
	return measure(ctx, spec, ours{binary})
}

const maxMembers = 1000

func (s Spec) complete() (Spec, error) {
	w, ok := workloads[s.Workload]
	if !ok {
		return s, unknown("workload", s.Workload, Workloads())
	}
	if s.Members == 0 {
		s.Members = w.members
	}
	if s.Bytes == 0 && w.sized {
		s.Bytes = 64
	}
	if s.Interface == "hla" && !slices.Contains([]string{"tls", "tree", "nats"}, s.Path) {
		s.Path = "tcp" // to the server, which chooses the path behind it
	}
	switch {
	case !slices.Contains(paths, s.Path):
		return s, unknown("path", s.Path, paths)
	case !slices.Contains(interfaces, s.Interface):
		return s, unknown("interface", s.Interface, interfaces)
	case w.fixedMembers && s.Members != w.members:
		return s, fmt.Errorf("%s has %d members, not %d", s.Workload, w.members, s.Members)
	case s.Members < 2 || s.Members > maxMembers:
		return s, fmt.Errorf("--members must be from 2 to %d, not %d", maxMembers, s.Members)
	case !w.sized && s.Bytes != 0:
		return s, fmt.Errorf("%s takes no --bytes", s.Workload)
	case w.sized && (s.Bytes < 8 || s.Bytes > 1<<20):
		return s, fmt.Errorf("--bytes must be from 8 to %d, not %d", 1<<20, s.Bytes)
	case s.Record && s.Path == "memory":
		return s, errors.New("the recorder is a process of its own: use --path mailbox or tcp")
	case s.Count < 0:
		return s, fmt.Errorf("--count must be positive, not %d", s.Count)
	case !slices.Contains(runs(s.Interface), s.Workload):
		return s, fmt.Errorf("the %s interface runs only %s", s.Interface, strings.Join(runs(s.Interface), ", "))
	case s.Interface == "federate" && s.Workload == "phold" && s.Members > len(typedInboxes):
		return s, fmt.Errorf("the federate interface runs phold with up to %d members", len(typedInboxes))
	case (s.Interface == "text" || s.Interface == "python") && s.Path == "memory":
		return s, fmt.Errorf("the %s interface needs several processes: use --path mailbox or tcp", s.Interface)
	}
	return s, nil
}

var (
	paths      = []string{"memory", "mailbox", "tcp", "tls", "tree", "nats"}
	interfaces = []string{"go", "federate", "text", "python", "hla"}
)

func unknown(what, name string, known []string) error {
	return fmt.Errorf("no %s is called %q%s; there are %s", what, name, suggest.Hint(name, known), strings.Join(known, ", "))
}

// measure repeats a workload, with more work each time unless its size is
// fixed, until it has been timed for spec.Duration.
func measure(ctx context.Context, spec Spec, system system) (Result, error) {
	w := workloads[spec.Workload]
	count, fixed := w.count, w.fixedCount
	if spec.Count > 0 {
		count, fixed = spec.Count, true
	}
	var runs []run
	var timed time.Duration
	for {
		r, err := runOnce(ctx, spec, count, system)
		if err != nil {
			return Result{}, fmt.Errorf("%s on %s: %w", spec.Workload, spec.Path, err)
		}
		if !fixed {
			runs, timed = nil, 0
		}
		runs, timed = append(runs, r), timed+r.elapsed
		if timed >= spec.Duration || spec.Count > 0 {
			return summarise(spec, count, runs), nil
		}
		if !fixed {
			growth := 1.3 * float64(spec.Duration) / float64(r.elapsed)
			count = int64(float64(count)*min(growth, 300)) + 1
		}
	}
}

func summarise(spec Spec, count int64, runs []run) Result {
	w := workloads[spec.Workload]
	result := Result{Spec: spec, Unit: w.unit}
	var allocations uint64
	for _, r := range runs {
		result.Seconds += r.elapsed.Seconds()
		for _, t := range r.tallies {
			result.Done += t.Done
			allocations += t.Allocations
		}
	}
	result.Rate = float64(result.Done) / result.Seconds
	if spec.Path == "memory" {
		allocations /= uint64(spec.Members) // each member counted the whole process
	}
	if slices.Contains([]string{"go", "federate", "hla"}, spec.Interface) && result.Done > 0 {
		result.Allocations = new(float64(allocations) / float64(result.Done))
	}
	if w.summarise != nil {
		w.summarise(&result, count, runs[len(runs)-1])
	}
	return result
}
