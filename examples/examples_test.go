// Package examples_test runs every example as its user would.
package examples_test

import (
	"flag"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/alsptest"
)

var runs = flag.Int("runs", 1, "how many times to run an example on each path")

func TestMain(m *testing.M) { alsptest.Main(m) }

func wantLines(t *testing.T, output string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^" + pattern + "$").MatchString(output) {
			t.Errorf("no line is like %q in:\n%s", pattern, output)
		}
	}
}

// onEveryPath checks that the digest never changes, and returns one run's output.
func onEveryPath(t *testing.T, args ...string) (first string) {
	for _, path := range []string{"mailbox", "tcp", "tree"} {
		for range *runs {
			output := alsptest.Output(t, append(args, "--path", path)...)
			if first == "" {
				first = output
			}
			if alsptest.Digest(t, output) != alsptest.Digest(t, first) {
				t.Fatalf("a run on %s differs:\n%s\nfrom the first:\n%s", path, output, first)
			}
		}
	}
	return first
}

func TestFirst(t *testing.T) {
	output := alsptest.Output(t, "run", "first/exercise.yaml")
	wantLines(t, output, `alice \| interaction from bob at 1`, `bob   \| interaction from alice at 3`, `alice +3 +3 +\d+ +\w{16} +resigned`)
}

func TestScripted(t *testing.T) {
	output := alsptest.Output(t, "run", "scripted/exercise.yaml")
	wantLines(t, output, `alice  \| interaction from script at 2.5`, `script \| interaction Greeting from alice at 2 \{\}`)
}

func TestCivil(t *testing.T) {
	alsptest.NeedPython(t)
	output := alsptest.Output(t, "run", "civil/exercise.yaml")
	wantLines(t, output, `town  \| hour \d+: opening the sluice`, `town  \| hour \d+: closing the sluice`, `river \| the river peaked at 3\.\d\d m`)
}

func TestLanchesterMatchesTheExactSolution(t *testing.T) {
	output := onEveryPath(t, "run", "lanchester/exercise.yaml")
	for side, exact := range map[string]float64{"attacker": 51_985.2, "defender": 216.8} {
		_, rest, _ := strings.Cut(output, side+" | strength at day 36: ")
		number, _, _ := strings.Cut(rest, "\n")
		if got, err := strconv.ParseFloat(number, 64); err != nil || math.Abs(got-exact) > 25 {
			t.Errorf("%s ends at %q, want within 25 of %v", side, number, exact)
		}
	}
}

func TestJoint(t *testing.T) {
	output := onEveryPath(t, "demo")
	wantLines(t, output,
		`logistics \| 12 battalions ferried, [1-9]\d+ in supply at the end`,
		`air       \| blue flew [1-9]\d+ sorties, red [1-9]\d+`,
		`naval     \| 10 ships fired [1-9]\d+ salvos`,
		`sensor    \| [1-9]\d+ contact reports, .*`)
}

func TestAggregateEntitiesOfTheRPRFOM(t *testing.T) {
	modules, _ := filepath.Glob(filepath.Join(os.Getenv("ALSP_TEST_FOMS"), "rpr2-modules", "*.xml"))
	if len(modules) == 0 {
		alsptest.Lacking(t, "ALSP_TEST_FOMS to name a folder that holds rpr2-modules")
	}
	spatial := func(x string) string {
		return `{"Spatial":{"DeadReckoningAlgorithm":"Static","SpatialStatic":{"WorldLocation":{"X":` + x +
			`,"Y":608000.25,"Z":4862789},"IsFrozen":false,"Orientation":{"Psi":1.5,"Theta":0,"Phi":0}}}}`
	}
	script := func(name, x string) string {
		return "join " + name + " lookahead 1\npublish BaseEntity.AggregateEntity\nsubscribe BaseEntity.AggregateEntity\nstart\n" +
			"register 1 BaseEntity.AggregateEntity\nupdate " + name + ":1 at 1 " + spatial(x) + "\nadvance 1\nresign\n"
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"east.txt":      script("east", "4060000.5"),
		"west.txt":      script("west", "4070000.5"),
		"exercise.yaml": "model: ['" + strings.Join(modules, "', '") + "']\nmembers: {east: {text: east.txt}, west: {text: west.txt}}\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	wantLines(t, alsptest.Output(t, "run", filepath.Join(dir, "exercise.yaml")),
		regexp.QuoteMeta("west | create east:1 BaseEntity.AggregateEntity from east at 1 "+spatial("4060000.5")),
		regexp.QuoteMeta("east | create west:1 BaseEntity.AggregateEntity from west at 1 "+spatial("4070000.5")))
}
