package scale

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/abe"
	"github.com/alsp/alsp/internal/process"
	"github.com/alsp/alsp/model"
)

var full = flag.Bool("full", false, "run at full size")

func size(small, large int) int {
	if *full {
		return large
	}
	return small
}

// job is what one process does. Its members are numbered from First.
type job struct {
	Play                  string
	First, Count, Members int
	Objects, Steps        int
	Work                  int // rounds of arithmetic in a step
	URL, Confederation    string
	Saves, Restore        string

	onLap func() // hears, in the test's process, of each lap of the first member
}

// result is how one member fared. Spans are named by the play.
type result struct {
	Spans    map[string]time.Duration
	Received int
	Digest   uint64
	PeakMiB  int
}

type member struct {
	job
	*alsp.Simulation
	result
	index int
	last  time.Time
}

// lap notes the time since the last lap.
func (m *member) lap(name string) {
	if m.Spans[name], m.last = time.Since(m.last), time.Now(); m.index == 0 {
		fmt.Print(lapMark)
	}
}

const lapMark = "\t" // which JSON ignores

// output is what a process prints: marks, and then its results.
type output struct {
	text  []byte
	onLap func()
}

func (o *output) Write(p []byte) (int, error) {
	for i := bytes.Count(p, []byte(lapMark)); i > 0 && o.onLap != nil; i-- {
		o.onLap()
	}
	o.text = append(o.text, p...)
	return len(p), nil
}

var (
	plays = map[string]func(context.Context, *member) error{"hoard": hoard, "crowd": crowd, "campaign": campaign, "compute": compute}
	world = model.MustParse(`{name: scale, objects: {Unit: {a: float64, b: float64, c: float64, d: float64}}}`)
)

const jobVariable = "SCALE_JOB"

func TestMain(m *testing.M) {
	var j job
	if json.Unmarshal([]byte(os.Getenv(jobVariable)), &j) != nil {
		os.Exit(m.Run())
	}
	if err := j.run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// command returns the process that does the job.
func (j job) command(t *testing.T) *exec.Cmd {
	text, err := json.Marshal(j)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), jobVariable+"="+string(text)), os.Stderr
	return cmd
}

// relayPlay is the job of an ABE, which runs until it is stopped.
const relayPlay = "relay"

func serve() error {
	relay, err := abe.Start(abe.Options{Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	fmt.Println("listening on", relay.URL())
	select {}
}

func (j job) run() error {
	if j.Play == relayPlay {
		return serve()
	}
	results, faults := make([]result, j.Count), make([]error, j.Count)
	var running sync.WaitGroup
	for i := range j.Count {
		running.Go(func() { results[i], faults[i] = j.play(context.Background(), j.First+i) })
	}
	running.Wait()
	return errors.Join(errors.Join(faults...), json.NewEncoder(os.Stdout).Encode(results))
}

func name(index int) string { return "m" + strconv.Itoa(index) }

func (j job) play(ctx context.Context, index int) (_ result, err error) {
	m := &member{job: j, index: index, last: time.Now(), Spans: map[string]time.Duration{}}
	config := alsp.Config{
		Name: name(index), Lookahead: alsp.Minute, Model: world, Connect: []string{j.URL}, Confederation: j.Confederation,
		Saves: j.Saves, Restore: j.Restore, Logger: slog.New(slog.DiscardHandler),
	}
	if j.Saves != "" {
		config.State = stateless{}
	}
	for i := range j.Members {
		config.Expect = append(config.Expect, name(i))
	}
	if m.Simulation, err = alsp.Join(ctx, config); err != nil {
		return m.result, err
	}
	defer m.Close()
	if err = plays[j.Play](ctx, m); err == nil {
		m.result.Digest, m.PeakMiB = m.Simulation.Digest(), peakMiB()
		err = m.Resign(ctx)
		m.lap("resign")
	}
	return m.result, err
}

type stateless struct{}

func (stateless) Save(string, alsp.Time) ([]byte, error)  { return nil, nil }
func (stateless) Restore(string, alsp.Time, []byte) error { return nil }

// peakMiB returns the process's peak resident memory, or 0 where the system does not tell.
func peakMiB() (mib int) {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &mib)
	return mib >> 10
}

// spread runs a job's members in that many processes, which take turns among the URLs.
func spread(t *testing.T, j job, processes int, urls ...string) (all []result) {
	t.Helper()
	j.Confederation = t.TempDir()
	outputs, children := slices.Repeat([]output{{onLap: j.onLap}}, processes), make([]*process.Process, processes)
	for p := range processes {
		j.First, j.Count, j.URL = p*j.Members/processes, (p+1)*j.Members/processes-p*j.Members/processes, urls[p%len(urls)]
		cmd := j.command(t)
		cmd.Stdout = &outputs[p]
		var err error
		if children[p], err = process.Start(cmd); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(children[p].Stop)
	}
	for p, child := range children {
		var results []result
		if err := errors.Join(child.Wait(), json.Unmarshal(outputs[p].text, &results)); err != nil {
			t.Fatal(err)
		}
		all = append(all, results...)
	}
	return all
}

func longest(results []result, span string) (most time.Duration) {
	for _, r := range results {
		most = max(most, r.Spans[span])
	}
	return most.Round(10 * time.Microsecond)
}

func (m *member) startWithUnits(ctx context.Context) error {
	if err := errors.Join(m.Publish("Unit"), m.Subscribe("Unit")); err != nil {
		return err
	}
	_, err := m.Start(ctx)
	m.lap("start")
	return err
}

func (m *member) report(number int, at alsp.Time) error {
	v := at.Seconds() + float64(number)
	return m.Update(alsp.ObjectID{Origin: m.Name(), Number: uint64(number)}, at, alsp.Float("a", v), alsp.Float("b", v), alsp.Float("c", v), alsp.Float("d", v))
}

func (m *member) count(e *alsp.Event) {
	if a, _ := e.Float("a"); a == e.Time.Seconds()+float64(e.Object.Number) && len(e.Values) == 4 {
		m.Received++
	}
}
