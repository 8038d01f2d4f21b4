//go:build linux

package cli

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/alsptest"
)

func TestMain(m *testing.M) { alsptest.Main(m) }

func contains(t *testing.T, output string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(output, want) {
			t.Errorf("%q is not in:\n%s", want, output)
		}
	}
}

func startCommand(t *testing.T, cmd *exec.Cmd) *exec.Cmd {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd
}

func awaitStatus(t *testing.T, mailbox string, holds func(alsp.Status) bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		var status alsp.Status
		output, _ := alsptest.Command(t, "status", "--json", mailbox).CombinedOutput()
		if json.Unmarshal(output, &status) == nil && holds(status) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the status stays %s", output)
		}
	}
}

func TestTheDemoIsSteeredRecordedAndReplayed(t *testing.T) {
	t.Parallel()
	mailbox, dir := "--connect=mailbox:"+rand.Text(), t.TempDir()
	free, steered := filepath.Join(dir, "free"), filepath.Join(dir, "steered")
	digest := alsptest.Digest(t, alsptest.Output(t, "demo", "--record", free, "--path", "tcp"))

	var output strings.Builder
	demo := alsptest.Command(t, "demo", "--record", steered, "--pace", "300", "--metrics", ":0", "--pprof", mailbox)
	demo.Stdout, demo.Dir = &output, dir
	log, _ := demo.StderrPipe()
	startCommand(t, demo)
	first, _ := bufio.NewReader(log).ReadString('\n')
	awaitStatus(t, mailbox, func(s alsp.Status) bool { return s.Time > 0 && s.Pace == 300 })
	contains(t, alsptest.Output(t, "pause", mailbox, "--at", "12h"), "will pause at 43200")
	alsptest.Output(t, "pace", "0", mailbox)
	awaitStatus(t, mailbox, func(s alsp.Status) bool { return s.Headline == "Paused at 43200." })
	awaitStatus(t, mailbox, func(s alsp.Status) bool {
		return slices.ContainsFunc(s.Members, func(m alsp.MemberStatus) bool { return m.Mode == "recording" && m.Time > 0 && len(m.WaitingFor) == 0 })
	})
	contains(t, alsptest.Output(t, "step", mailbox), "paused at 432")
	alsptest.Output(t, "save", "noon", mailbox)
	site := strings.TrimSuffix(strings.TrimPrefix(first, "metrics at "), "/metrics\n")
	for path, want := range map[string]string{"/metrics": `alsp_member_up{member="air"} 1`, "/healthz": "ok", "/debug/pprof/": "goroutine"} {
		response, err := http.Get(site + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		contains(t, string(body), want)
	}
	alsptest.Output(t, "resume", mailbox)
	if err := demo.Wait(); err != nil || alsptest.Digest(t, output.String()) != digest {
		t.Fatalf("%v; want the digest %s:\n%s", err, digest, &output)
	}

	saves := filepath.Join(dir, "saves") // they outlast the demo, and an aborted one is no fault
	if err := os.Mkdir(filepath.Join(saves, "aborted"), 0o700); err != nil {
		t.Fatal(err)
	}
	contains(t, alsptest.Output(t, "saves", "--saves", saves), "noon", "air, ground, logistics, naval, sensor")
	contains(t, alsptest.Output(t, "diff", free, steered), "the runs are the same")
	contains(t, alsptest.Output(t, "replay", steered, mailbox, "--except", "logistics", "--", alsptest.Binary(t), "demo", "member", "logistics"), "as in the recording")
}

func TestAReplayGivesTheCommandItsRecordedModel(t *testing.T) {
	dir, mailbox := t.TempDir(), "--connect=mailbox:"+rand.Text()
	for name, text := range map[string]string{
		"model.yaml": "name: farm\ninteractions: {Rain: {mm: float64, on: string}}",
		"run.yaml":   "model: model.yaml\nmembers: {sky: {text: sky.txt}, tank: {text: tank.txt}}",
		"sky.txt":    "join sky lookahead 1\npublish interaction Rain\nstart\ninteraction Rain at 5 {\"mm\": 3, \"on\": \"hay\"}\nresign\n",
		"tank.txt":   "join tank lookahead 1\nsubscribe interaction Rain\nstart\nadvance 9\nresign\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	recording := filepath.Join(dir, "farm.alsprec")
	alsptest.Output(t, "run", filepath.Join(dir, "run.yaml"), "--record", recording)
	output := alsptest.Output(t, "replay", recording, mailbox, "--except", "tank", "--", "sh", "-c", `"$ALSP_BIN" acm < "$0"`, filepath.Join(dir, "tank.txt"))
	contains(t, output, `at 5 {"mm":3,"on":"hay"}`, "as in the recording")
}

// startMember starts "fast" or "slow", and leaves its input open.
func startMember(t *testing.T, mailbox, name, statements string) (*exec.Cmd, io.Writer) {
	cmd := alsptest.Command(t, "acm", "--model", "../../examples/first/model.yaml", "--expect", "fast,slow", mailbox)
	input, _ := cmd.StdinPipe()
	_, _ = io.WriteString(input, "join "+name+" lookahead 1\nstart\n"+statements)
	return startCommand(t, cmd), input
}

func TestAStoppedMemberBlamesNobodyForItsStop(t *testing.T) {
	t.Parallel()
	const stop = 2 * time.Second // with the second that shows it silent, longer than any one sleep of a member
	mailbox := "--connect=mailbox:" + rand.Text()
	fast, _ := startMember(t, mailbox, "fast", "advance 10\n")
	awaitStatus(t, mailbox, func(s alsp.Status) bool { return slices.Equal(s.Missing, []string{"slow"}) })
	began := time.Now()
	_, slow := startMember(t, mailbox, "slow", "")
	awaitStatus(t, mailbox, func(s alsp.Status) bool { return len(s.Members) == 2 && s.Members[0].Mode == "advance" })
	_ = fast.Process.Signal(syscall.SIGSTOP)
	awaitStatus(t, mailbox, func(s alsp.Status) bool { return len(s.Members) == 2 && s.Members[0].Silent })
	_, _ = io.WriteString(slow, "advance 20\n")
	time.Sleep(stop)
	_ = fast.Process.Signal(syscall.SIGCONT)
	awaitStatus(t, mailbox, func(s alsp.Status) bool {
		if len(s.Members) < 2 || s.Members[0].Time == 0 {
			return false
		}
		if most := time.Since(began) - stop; s.Members[1].Cost > most.Seconds() {
			t.Errorf("slow cannot have cost more than %v: %+v", most, s)
		}
		return true
	})
}

func TestAStoppedMemberIsNamedAndEvicted(t *testing.T) {
	t.Parallel()
	mailbox := "--connect=mailbox:" + rand.Text()
	fast, _ := startMember(t, mailbox, "fast", "advance 10\nresign\n")
	awaitStatus(t, mailbox, func(s alsp.Status) bool { return slices.Equal(s.Missing, []string{"slow"}) })
	contains(t, alsptest.Output(t, "status", mailbox), "slow is expected", "not joined")
	slow, _ := startMember(t, mailbox, "slow", "")
	awaitStatus(t, mailbox, func(s alsp.Status) bool {
		return slices.Equal(s.Holders, []string{"slow"}) && s.Members[0].Mode == "advance" && s.Members[1].Mode == "busy"
	})

	_ = slow.Process.Signal(syscall.SIGSTOP)
	awaitStatus(t, mailbox, func(s alsp.Status) bool {
		return strings.HasPrefix(s.Headline, "Held at 0 by slow, which does not answer")
	})
	_ = fast.Process.Signal(syscall.SIGSTOP)
	awaitStatus(t, mailbox, func(s alsp.Status) bool { return strings.HasPrefix(s.Headline, "No member answers") })
	_ = fast.Process.Signal(syscall.SIGCONT)
	alsptest.Output(t, "evict", "slow", mailbox)
	if err := fast.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestARecordingIsWholeWhileTheConsoleStaysOpen(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "run.alsprec")
	demo := alsptest.Command(t, "demo", "--record", file, "--console=127.0.0.1:0", "--pace", "0")
	log, _ := demo.StderrPipe()
	startCommand(t, demo)
	for lines := bufio.NewScanner(log); lines.Scan() && !strings.Contains(lines.Text(), "stays open"); {
		t.Log(lines.Text())
	}
	contains(t, alsptest.Output(t, "diff", file, file), "the runs are the same")
}

func TestAHaltNamesTheEvictedMember(t *testing.T) {
	t.Parallel()
	mailbox := "--connect=mailbox:" + rand.Text()
	var output strings.Builder
	demo := alsptest.Command(t, "demo", "--pace", "300", mailbox)
	demo.Stderr = &output
	startCommand(t, demo)
	awaitStatus(t, mailbox, func(s alsp.Status) bool { return s.Time > 0 })
	alsptest.Output(t, "evict", "naval", mailbox)
	if demo.Wait() == nil {
		t.Error("the run succeeded")
	}
	contains(t, output.String(), "alsp: member naval failed")
}

func TestRequestsThatCannotBeMetSayWhatToDo(t *testing.T) {
	for command, want := range map[string]string{
		"demo --connect hla://127.0.0.1:1":            "start each member yourself",
		"status --connect tcp://127.0.0.1:1":          "found there: name one with --confederation",
		"hla --listen 127.0.0.1:0 --resume-window 0s": "must be more than 0",
	} {
		if output, err := alsptest.Command(t, strings.Fields(command)...).CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
			t.Errorf("alsp %s: %v: %s", command, err, output)
		}
	}
}

func TestCompletionAndVersion(t *testing.T) {
	contains(t, alsptest.Output(t, "completion", "bash"), "__start_alsp")
	contains(t, alsptest.Output(t, "__complete", "re"), "record", "replay", "restore", "resume")
	contains(t, alsptest.Output(t, "--version"), "alsp version ")
}
