//go:build linux

package exercise

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/alsp/alsp/internal/alsptest"
	"github.com/alsp/alsp/internal/path/mailbox"
)

func TestMain(m *testing.M) { alsptest.Main(m) }

// scripted writes an exercise whose member "steady" advances to 10 and resigns.
func scripted(t *testing.T, rest string) string {
	return filepath.Join(writeFiles(t, map[string]string{
		"x.yaml":     "model: model.yaml\nmembers:\n  steady: {text: steady.txt}\n" + rest,
		"model.yaml": "name: m\nobjects: {A: {b: bool}}",
		"steady.txt": "join steady lookahead 1\npublish A\nstart\nregister 1 A\nupdate steady:1 at 1 {\"b\":true}\nadvance 10\nresign\n",
		"frail.txt":  "join frail lookahead 1\nstart\nadvance 2\n",
		"eye.txt":    "join eye observer\nsubscribe A\nstart\nadvance 5\nresign\n",
	}), "x.yaml")
}

func TestALossFailsTheRunByName(t *testing.T) {
	for name, c := range map[string]struct{ rest, want string }{
		"by default":              {"  frail: {text: frail.txt}", "alsp: member frail failed: exit status 1"},
		"before the start":        {"  frail: sh -c 'exit 3'", "alsp: member frail failed: exit status 3"},
		"without resigning":       {"  frail: sh -c 'exit 0'", "alsp: member frail failed: it ended without resigning"},
		"no such program":         {"  frail: ./missing", "alsp: member frail cannot start"},
		"awaited in vain":         {"  frail: sh -c 'exit 3'\non_loss: continue", "the others cannot start without it"},
		"another name":            {"  other: sh -c '$ALSP_BIN acm <frail.txt'", `calls this member "other", so it cannot join as "frail"`},
		"a stranger":              {"  other: sh -c '(echo join x lookahead 1; sleep 600) | ALSP_REPORT= $ALSP_BIN acm'", `"x" has joined, which the exercise does not name`},
		"no observer":             {"  frail: {text: frail.txt, observer: true}", "member frail has observer: true"},
		"never saved":             {"save_every: 2", "without one save: member steady takes no part in saves"},
		"the survivor ends first": {"  frail: sh -c '$ALSP_BIN acm <frail.txt; sleep 0.3; kill -9 $$'", "alsp: member frail failed: signal: killed"},
		"too often":               {"  frail: {text: frail.txt}\non_loss: restart\nmax_restarts: 1", "max_restarts (1) is used up"},
	} {
		t.Run(name, func(t *testing.T) {
			output, err := alsptest.Command(t, "run", scripted(t, c.rest)).CombinedOutput()
			if err == nil || !strings.Contains(string(output), c.want) || strings.Contains(string(output), "\ndigest ") {
				t.Errorf("got %v, want a failure with %q and no digest:\n%s", err, c.want, output)
			}
		})
	}
}

func TestContinueReportsTheLoss(t *testing.T) {
	output := alsptest.Output(t, "run", scripted(t, "  frail: {text: frail.txt}\non_loss: continue"))
	for _, want := range []string{"steady | member frail lost", "steady | grant 10", "failed: exit status 1"} {
		if !strings.Contains(output, want) {
			t.Errorf("no %q in:\n%s", want, output)
		}
	}
}

func TestContinueStopsAMemberThatHangsAfterItsLoss(t *testing.T) {
	output := alsptest.Output(t, "run", scripted(t, "  frail: sh -c '$ALSP_BIN acm <frail.txt; sleep 600'\non_loss: continue"))
	if !strings.Contains(output, "failed: the confederation declared it lost") {
		t.Error(output)
	}
}

func TestObserversLeaveTheDigestAlone(t *testing.T) {
	alone := alsptest.Output(t, "run", scripted(t, ""))
	watched := alsptest.Output(t, "run", scripted(t, "  eye: {text: eye.txt, observer: true}\n  display: {run: sleep 600, observer: true, expect: false}"))
	if alsptest.Digest(t, alone) != alsptest.Digest(t, watched) || !strings.Contains(watched, "create steady:1") {
		t.Errorf("alone:\n%s\nwatched:\n%s", alone, watched)
	}
}

func TestInterruptLeavesNothingBehind(t *testing.T) {
	confederation := "interrupted-" + strconv.Itoa(os.Getpid())
	// The member ignores the request to end, and has a child that holds the pipe open.
	file := scripted(t, `  deaf: [sh, -c, "trap '' TERM; sleep 600 >held & wait"]`)
	shared := mailbox.FileName("\x00" + confederation) // the unnamed mailbox
	held := filepath.Join(filepath.Dir(file), "held")
	if err := syscall.Mkfifo(held, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := alsptest.Command(t, "run", file, "--confederation", confederation)
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start", err)
	}
	pipe, err := os.Open(held)
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	for lines := bufio.NewScanner(stdout); lines.Scan() && !strings.Contains(lines.Text(), "joined steady"); {
		t.Log(lines.Text())
	}
	if _, err := os.Stat(shared); err != nil {
		t.Error(err)
	}
	_ = cmd.Process.Signal(os.Interrupt)
	_, _ = io.Copy(io.Discard, stdout)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("got %v, want exit status 130", cmd.ProcessState)
	}
	// This returns only once the member's child has gone.
	_, _ = io.Copy(io.Discard, pipe)
	if _, err := os.Stat(shared); err == nil {
		t.Error("the mailbox is left")
	}
}
