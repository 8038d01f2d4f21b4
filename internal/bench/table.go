package bench

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A row is a workload with its targets, as multiples of the best peer's rate.
type row struct {
	workload       string
	members, bytes int
	tcp, mailbox   float64
	// lead and leadInOne are how far the best open peer was ahead of OpenRTI when all were measured
	// together, as separate processes and in one. They scale OpenRTI's fresh figure.
	lead, leadInOne float64
}

const memoryTarget = 3

// hlaTargets hold through the HLA link and server, as multiples of OpenRTI over TCP. The other rows must match it.
var hlaTargets = map[string]float64{"stream": 3, "exercise": 3, "step-8": 2, "step-32": 2}

var rows = []row{
	{"step", 2, 0, 3, 50, 1, 1},
	{"step", 8, 0, 3, 30, 1, 1},
	{"step", 32, 0, 5, 30, 400. / 239, 0},
	{"stream", 2, 64, 20, 50, 1, 1},
	{"stream", 2, 1024, 5, 20, 1, 1},
	{"stream", 5, 64, 20, 50, 1, 1},
	{"stream", 5, 1024, 5, 20, 1, 1},
	{"ping", 2, 64, 2.5, 30, 12_000. / 5750, 1},
	{"exercise", 2, 0, 15, 30, 181_000. / 137_000, 0},
	{"exercise", 8, 0, 20, 30, 1, 0},
	{"phold", 2, 0, 10, 50, 1, 1},
	{"phold", 8, 0, 20, 50, 14_400. / 11_900, 1},
	{"sparse", 4, 0, 2, 20, 8300. / 1990, 1},
	{"register", 3, 0, 20, 20, 29_800. / 9800, 1},
}

// recorded holds the best peer's rates on two cores, as separate processes and in one. They stand in
// when there is no fresh figure: no peer was given, or HELICS led and its lead is not known.
var recorded = map[string][2]float64{
	"step-2": {11_400, 26_000}, "step-8": {2800, 10_900}, "step-32": {400, 2070},
	"stream-2-64": {177_000, 2_010_000}, "stream-2-1024": {146_000, 958_000},
	"stream-5-64": {307_000, 2_410_000}, "stream-5-1024": {282_000, 1_750_000},
	"ping-2-64":  {12_000, 13_200},
	"exercise-2": {181_000, 2_290_000}, "exercise-8": {281_000, 3_590_000},
	"phold-2": {30_300, 407_000}, "phold-8": {14_400, 130_000},
	"sparse-4": {8300, 7600}, "register-3": {29_800, 35_000},
}

func (r row) name() string {
	name := fmt.Sprintf("%s-%d", r.workload, r.members)
	if r.bytes > 0 {
		name += "-" + strconv.Itoa(r.bytes)
	}
	return name
}

// A Comparison measures every row on every path, beside a peer if there is one.
type Comparison struct {
	Binary   string
	Peer     Peer
	Only     []string // workloads or rows, such as step or step-8
	Paths    []string
	Duration time.Duration
}

// Run prints the table in Markdown, a line as each is measured.
func (c Comparison) Run(ctx context.Context, out io.Writer) error {
	chosen, err := c.choose()
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "| Workload | Path | alsp | Peer | Best peer | Ratio | Target | Met | Recorded peer | Notes |")
	fmt.Fprintln(out, "|---|---|--:|--:|--:|--:|--:|---|--:|---|")
	for _, r := range chosen {
		if err := c.compare(ctx, out, r); err != nil {
			return err
		}
	}
	_, err = fmt.Fprint(out, legend)
	return err
}

const legend = `
Rates are per second. Peer is the best of the peer's transports and tunings in this run. Best peer is that
figure times the lead that another peer had over OpenRTI. Recorded peer is the best of OpenRTI, CERTI, Portico
and HELICS as measured once on two cores; * marks where it stands in for a fresh figure.
The path hla is the HLA link and server over TCP, and is set against the peer itself over TCP.
`

func (c Comparison) choose() ([]row, error) {
	var chosen []row
	var names []string
	for _, r := range rows {
		if !slices.Contains(names, r.workload) {
			names = append(names, r.workload)
		}
		names = append(names, r.name())
		if len(c.Only) == 0 || slices.Contains(c.Only, r.workload) || slices.Contains(c.Only, r.name()) {
			chosen = append(chosen, r)
		}
	}
	for _, name := range c.Only {
		if !slices.Contains(names, name) {
			return nil, unknown("row", name, names)
		}
	}
	for _, path := range c.Paths {
		if known := ([]string{"memory", "mailbox", "tcp", "hla"}); !slices.Contains(known, path) {
			return nil, unknown("path", path, known)
		}
	}
	return chosen, nil
}

func (c Comparison) compare(ctx context.Context, out io.Writer, r row) error {
	peers := map[string]Result{}
	for _, path := range c.Paths {
		spec := Spec{Workload: r.workload, Members: r.members, Bytes: r.bytes, Path: path, Interface: "go", Duration: c.Duration}
		if path == "hla" {
			spec.Interface = path
		}
		rival := strings.Join(c.Peer.paths(path), " ")
		peer, measured := peers[rival]
		if !measured && c.Peer.Federate != "" {
			var err error
			if peer, err = c.Peer.best(ctx, spec); err != nil {
				return fmt.Errorf("the peer: %w", err)
			}
			peers[rival] = peer
		}
		result, err := Run(ctx, c.Binary, spec)
		if err != nil {
			return err
		}
		fmt.Fprintln(out, c.line(r, result, peer))
	}
	return nil
}

// best gives each of the peer's setups a short trial, and measures the winner in full.
func (p Peer) best(ctx context.Context, spec Spec) (Result, error) {
	spec.Interface = "1516e"
	trial := spec
	trial.Duration /= 4
	if w := workloads[spec.Workload]; w.fixedCount {
		trial.Count = w.count / 20
	}
	var winner peerSetup
	var fastest float64
	for _, setup := range p.setups(spec.Path) {
		result, err := measure(ctx, trial, setup)
		if err != nil {
			return result, err
		}
		if result.Rate > fastest {
			winner, fastest = setup, result.Rate
		}
	}
	return measure(ctx, spec, winner)
}

func (c Comparison) line(r row, ours, peer Result) string {
	target, lead, standIn := r.tcp, r.lead, recorded[r.name()][0]
	switch ours.Path {
	case "mailbox":
		target = r.mailbox
	case "memory":
		target, lead, standIn = memoryTarget, r.leadInOne, recorded[r.name()][1]
	}
	if ours.Interface == "hla" {
		ours.Path, target, lead = "hla", max(1, hlaTargets[r.workload], hlaTargets[r.name()]), 1
	}
	best, mark := peer.Rate*max(lead, 1), ""
	if c.Peer.Server == "" {
		best = peer.Rate // the leads are over OpenRTI, and say nothing of another RTI
	}
	if peer.Rate == 0 || lead == 0 && standIn > best {
		best, mark = standIn, "*"
	}
	fresh, notes := "", ours.details()
	if peer.Rate > 0 {
		fresh = figure(peer.Rate)
	}
	if details := peer.details(); len(details) > 0 {
		notes = append(notes, "peer: "+strings.Join(details, ", "))
	}
	ratio, met := ours.Rate/best, "no"
	if ratio >= target {
		met = "yes"
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s%s | %.1f× | %g× | %s | %s (%.1f×) | %s |",
		r.name(), ours.Path, figure(ours.Rate), fresh, figure(best), mark, ratio, target, met, figure(standIn), ours.Rate/standIn, strings.Join(notes, "; "))
}

// figure prints three significant digits, with commas between thousands.
func figure(rate float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(rate, 'e', 2, 64), 64)
	text := strconv.FormatFloat(rounded, 'f', -1, 64)
	for i := len(text) - 3; rounded >= 1000 && i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
