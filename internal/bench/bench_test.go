package bench

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/alsptest"
)

func TestMain(m *testing.M) { alsptest.Main(m) }

// These check that each workload does the work it counts. They assert nothing about speed.
func TestWorkloadsCountTheirWork(t *testing.T) {
	for _, c := range []struct {
		spec Spec
		done int64
	}{
		{Spec{Workload: "step", Members: 3, Path: "tcp"}, 20},
		{Spec{Workload: "stream", Members: 3, Bytes: 1024}, 2 * 20},
		{Spec{Workload: "ping", Path: "memory"}, 20},
		{Spec{Workload: "exercise", Members: 3}, 3 * 2 * owned * 20},
		{Spec{Workload: "exercise", Interface: "federate"}, 2 * owned * 20},
		{Spec{Workload: "exercise", Interface: "text"}, 2 * owned * 20},
		{Spec{Workload: "exercise", Interface: "python"}, 2 * owned * 20},
		{Spec{Workload: "exercise", Path: "tree", Record: true}, 2 * owned * 20},
		{Spec{Workload: "step", Path: "tls"}, 20},
		{Spec{Workload: "step", Path: "tls", Interface: "hla", Record: true}, 20},
		{Spec{Workload: "sparse"}, 4 * 20},
		{Spec{Workload: "filter"}, 2 * 5000 * 20},
		{Spec{Workload: "exercise", Interface: "hla"}, 2 * owned * 20},
		{Spec{Workload: "ping", Interface: "hla"}, 20},
		{Spec{Workload: "step", Interface: "hla", Path: "tree"}, 20},
	} {
		t.Run(c.spec.Workload+c.spec.Interface, func(t *testing.T) {
			if result := brief(t, c.spec); result.Done != c.done || result.Rate <= 0 {
				t.Errorf("got %+v, want %d done", result, c.done)
			}
		})
	}
}

func TestEveryInterfaceDoesTheSameWorkOnObjects(t *testing.T) {
	for workload, done := range map[string]int64{"register": 20, "locks": 20, "refresh": 20, "churn": 20 * churnSteps, "restore": 20} {
		for _, face := range interfaces {
			if slices.Contains(runs(face), workload) {
				t.Run(workload+"/"+face, func(t *testing.T) { // restore runs save first
					if result := brief(t, Spec{Workload: workload, Interface: face}); result.Done != done {
						t.Errorf("got %+v, want %d done", result, done)
					}
				})
			}
		}
	}
}

func brief(t *testing.T, spec Spec) Result {
	t.Helper()
	if spec.Interface == "python" {
		alsptest.NeedPython(t)
		t.Setenv("PYTHONPATH", "../../clients/python")
	}
	spec.Count, spec.Path, spec.Interface = 20, cmp.Or(spec.Path, "mailbox"), cmp.Or(spec.Interface, "go")
	result, err := Run(t.Context(), alsptest.Binary(t), spec)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestPholdKeepsItsEventsAlive(t *testing.T) {
	// 64 events that take 2 on average for each hop make about 600 hops by time 20.
	if done := brief(t, Spec{Workload: "phold", Members: 4}).Done; done < 500 || done > 700 {
		t.Errorf("%d events", done)
	}
}

func TestCPUTimeOfThisProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	if used, err := cpuTime([]int{os.Getpid()}); err != nil || used <= 0 {
		t.Errorf("got %v, %v", used, err)
	}
}

func TestALostDeliveryFailsTheRun(t *testing.T) {
	h := harness{tallies: []Tally{{End: 1, Sent: 5}, {End: 1, Received: 4}}}
	if err := h.account(Spec{}); err == nil {
		t.Error("accepted")
	}
}

func TestBadSpecsAreRefused(t *testing.T) {
	for want, spec := range map[string]Spec{
		`did you mean "stream"`: {Workload: "straem"},
		`no path is called`:     {Workload: "step", Path: "udp"},
		"ping has 2 members":    {Workload: "ping", Members: 3, Path: "tcp", Interface: "go"},
		"step takes no --bytes": {Workload: "step", Bytes: 8, Path: "tcp", Interface: "go"},
	} {
		if _, err := spec.complete(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTableScalesThePeerWhereAnotherLeads(t *testing.T) {
	c := Comparison{Peer: Peer{Server: "rtinode"}}
	ping := row{workload: "ping", members: 2, bytes: 64, tcp: 2.5, lead: 2}
	ours := Result{Path: "tcp", Rate: 24_049}
	for peer, want := range map[float64]string{
		4000: "| ping-2-64 | tcp | 24,000 | 4,000 | 8,000 | 3.0× | 2.5× | yes | 12,000 (2.0×) |  |",
		0:    "| ping-2-64 | tcp | 24,000 |  | 12,000* | 2.0× | 2.5× | no | 12,000 (2.0×) |  |",
	} {
		if got := c.line(ping, ours, Result{Rate: peer}); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
