//go:build unix

package exercise

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/alsptest"
	"github.com/alsp/alsp/internal/saves"
)

var kills = flag.Int("kills", 2, "how many runs of the joint example to kill members in")

// mortal runs a member of the joint example. The first time, it kills it: so many seconds after the first save,
// and after looking so many times for a part that is being written. Until then it slows the run, so that the kill is in time.
const mortal = `
if [ -e killed ]; then exec "$ALSP_BIN" demo member "$ALSP_NAME"; fi
ALSP_PACE=40000 "$ALSP_BIN" demo member "$ALSP_NAME" &
until ls saves/*/manifest.json >/dev/null 2>&1; do sleep 0.005; done
sleep "$1"
tries=${2:-0}
until set -- saves/*/*/.writing-*; [ -e "$1" ] || [ $((tries -= 1)) -lt 0 ]; do :; done
kill -9 $!
case $1 in *'*') ;; *) [ -e "${1%/*/*}/manifest.json" ] || : >mid-save ;; esac
touch killed
exit 1
`

func TestRestartEndsWithTheUndisturbedDigest(t *testing.T) {
	want := alsptest.Digest(t, alsptest.Output(t, "demo"))
	names := []string{"ground", "air", "naval", "logistics", "sensor"}
	midSave := 0
	for seed := range uint64(*kills) {
		random := rand.New(rand.NewPCG(seed, 0))
		victim, moment := names[random.IntN(len(names))], fmt.Sprintf("%.3f", 0.6*random.Float64())
		if seed%5 == 1 || seed%5 == 3 {
			moment += " 3000"
		}
		text := "on_loss: restart\nsave_every: 2h\nmembers:\n"
		for _, name := range names {
			if everyone := seed%4 == 1; everyone || name == victim {
				text += fmt.Sprintf("  %s: sh mortal.sh %s\n", name, moment)
			} else {
				text += fmt.Sprintf("  %s: alsp demo member %[1]s\n", name)
			}
		}
		dir := writeFiles(t, map[string]string{"x.yaml": text, "mortal.sh": mortal})
		run := []string{"run", filepath.Join(dir, "x.yaml"), "--path", []string{"mailbox", "tcp", "tree"}[seed%3]}
		output, err := alsptest.Command(t, run...).CombinedOutput()
		if err != nil || !strings.Contains(string(output), "restarting from the save auto-") || alsptest.Digest(t, string(output)) != want {
			t.Fatalf("seed %d: %v, want a restart and the digest %s:\n%s", seed, err, want, output)
		}
		if _, err := os.Stat(filepath.Join(dir, "mid-save")); err == nil {
			midSave++
		}
		if seed == 0 {
			kept, _ := saves.List(filepath.Join(dir, "saves"))
			if got := alsptest.Digest(t, alsptest.Output(t, append(run, "--restore", kept[0].Label)...)); got != want {
				t.Errorf("--restore %s ends with %s, want %s", kept[0].Label, got, want)
			}
		}
	}
	if t.Logf("in %d of %d runs the kill came between a save's first part and its commit", midSave, *kills); midSave == 0 && *kills >= 50 {
		t.Error("saves were never interrupted")
	}
}

func TestAMemberThatResignedBeforeTheSaveIsNotRestarted(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"x.yaml":     "model: model.yaml\non_loss: restart\nsave_every: 2h\nmembers:\n  ground: sh mortal.sh 0\n  early: {text: early.txt}",
		"model.yaml": "name: joint", "mortal.sh": mortal, "early.txt": "join early lookahead 1\nstart\nadvance 5\nresign\n",
	})
	output := alsptest.Output(t, "run", filepath.Join(dir, "x.yaml"))
	undisturbed := alsptest.Output(t, "run", filepath.Join(dir, "x.yaml"))
	if strings.Count(output, "joined early") != 1 || alsptest.Digest(t, output) != alsptest.Digest(t, undisturbed) {
		t.Errorf("restarted:\n%s\nundisturbed:\n%s", output, undisturbed)
	}
	// The second restore is of a save that the first has made.
	for range 2 {
		kept, _ := saves.List(filepath.Join(dir, "saves"))
		kept = slices.DeleteFunc(kept, func(m saves.Manifest) bool { return m.Confederation != kept[len(kept)-1].Confederation })
		restored := alsptest.Output(t, "run", filepath.Join(dir, "x.yaml"), "--restore", kept[0].Label)
		if strings.Contains(restored, "joined early") || alsptest.Digest(t, restored) != alsptest.Digest(t, undisturbed) {
			t.Errorf("restored:\n%s\nundisturbed:\n%s", restored, undisturbed)
		}
	}
}

func TestAnObserverOfTheSavedRunChangesNoFigureAfterARestore(t *testing.T) {
	const members = "model: model.yaml\nsave_every: 2h\nmembers:\n  ground: alsp demo member ground\n"
	dir := writeFiles(t, map[string]string{
		"alone.yaml": members, "watched.yaml": members + "  eye: {text: eye.txt, observer: true}",
		"model.yaml": "name: joint", "eye.txt": "join eye observer\nstart\nadvance end\nresign\n",
	})
	row := regexp.MustCompile(`(?m)^ground +\d.*`)
	watched := alsptest.Output(t, "run", filepath.Join(dir, "watched.yaml"))
	kept, _ := saves.List(filepath.Join(dir, "saves"))
	restored := alsptest.Output(t, "run", filepath.Join(dir, "alone.yaml"), "--restore", kept[0].Label)
	if want := row.FindString(watched); want == "" || row.FindString(restored) != want {
		t.Errorf("restored:\n%s\nunbroken:\n%s", restored, watched)
	}
}

func TestRestoreRefusesAMemberThatIsNotInTheSave(t *testing.T) {
	dir, save := t.TempDir(), saves.Manifest{ID: 1, Label: "noon", Members: []string{"old"}}
	if err := saves.Commit(dir, "c", save.Info()); err != nil {
		t.Fatal(err)
	}
	r := runner{Exercise: &Exercise{Saves: dir, Members: []Member{{Name: "old", Expected: true}, {Name: "new", Expected: true}}}}
	if err := r.restore("noon"); err == nil || !strings.Contains(err.Error(), "member new is not in the save") {
		t.Error(err)
	}
}
