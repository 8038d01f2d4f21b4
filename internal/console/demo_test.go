//go:build unix

package console

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/alsp/alsp/internal/alsptest"
	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/saves"
)

func start(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test interrupts it
}

// startConsole runs a command that serves a console, and returns its address and the rest of its output.
func startConsole(t *testing.T, args ...string) (string, *bufio.Scanner) {
	t.Helper()
	cmd := alsptest.Command(t, args...)
	cmd.Stderr = t.Output()
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	start(t, cmd)
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	address, ok := strings.CutPrefix(lines.Text(), "console at ")
	if !ok {
		t.Fatalf("alsp %q began with %q", args, lines.Text())
	}
	return address, lines
}

func signal(t *testing.T, p *os.Process, s syscall.Signal) {
	t.Helper()
	if err := p.Signal(s); err != nil {
		t.Fatal(err)
	}
}

func TestPageShowsAndSteersTheDemo(t *testing.T) {
	b := newBrowser(t)
	t.Cleanup(connect.Cleanup)
	confederation, folder := "joint-"+strings.ToLower(rand.Text()[:6]), t.TempDir()
	members := map[string]*os.Process{}
	launch := func(name string) {
		cmd := alsptest.Command(t, "demo", "member", name)
		cmd.Env = append(cmd.Env, "ALSP_CONFEDERATION="+confederation, "ALSP_EXPECT=ground,air,naval,logistics,sensor", "ALSP_PACE=300", "ALSP_SAVES="+folder)
		start(t, cmd)
		members[name] = cmd.Process
	}
	// The console is given no model, and comes before there is one.
	address, _ := startConsole(t, "console", "--confederation", confederation, "--listen", "127.0.0.1:0", "--token", "a b&c")
	b.open(address)
	b.until(`text("#headline") == "No member has joined."`)
	for _, name := range []string{"ground", "air", "naval", "logistics"} {
		launch(name)
	}
	b.until(`text("[data-member=sensor] .doing") == "has not started"`)
	launch("sensor")

	b.until(`text("#state") == "running" && [...scene.objects.values()].filter((o) => o.placed && o.side == "red").length > 20`)
	b.until(`text("#legend").includes("Ship") && scene.status.filters.flatMap((f) => f.areas.map((a) => a.shape)).join() == "box,box,circle"`)

	b.press("]")
	b.until(`scene.status.pace == 1000 && scene.time > 1900 && text("#log").includes("Contact")`)
	b.press("[")
	b.until(`scene.status.pace == 300`)

	b.press(" ")
	b.until(`text("#state") == "paused" && text("#toggle") == "Resume"`)
	pausedAt := evaluate[string](b, `text("#clock")`)

	b.fillIn("/", "ground:3 side=blue")
	b.until(`text("#matches").includes(" of ") && document.querySelector("#rows .row")?.dataset.id.startsWith("ground:3")`)
	b.press(kb.ArrowDown)
	b.until(`/supply[\d.]+logistics/.test(text("#attributes")) && /strength[\d.]+ground/.test(text("#attributes"))`)
	b.until(`text("#series").includes("position.lat") && / at /.test(document.getElementById("plot").ariaLabel)`)
	if now := evaluate[string](b, `text("#clock")`); now != pausedAt {
		t.Errorf("the clock went from %s to %s during the pause", pausedAt, now)
	}

	b.press(".")
	b.until(`text("#state") == "paused" && text("#clock") > "` + pausedAt + `"`)
	b.fillIn("s", "drill\r")
	b.until(`text("#toast") == "Saved drill."`)
	if _, err := os.Stat(folder + "/drill/manifest.json"); err != nil {
		t.Error(err)
	}
	b.click("#toggle")
	b.until(`text("#state") == "running"`)

	signal(t, members["naval"], syscall.SIGSTOP)
	t.Cleanup(func() { _ = members["naval"].Signal(syscall.SIGCONT) })
	b.until(`text("#state") == "stalled" && text("#headline").includes("by naval") && text("[data-member=naval] .doing").startsWith("silent")`)
	b.until(`text("[data-member=ground] .doing").includes("waits for") && document.querySelector(".cost.most")?.parentNode.dataset.member == "naval"`)
	b.photograph("stalled", 1440, 900, "light")
	late, _ := startConsole(t, "console", "--confederation", confederation, "--listen", "127.0.0.1:0")
	b.open(late) // it cannot join yet, and must say why
	b.until(`text("#state") == "stalled" && text("#headline").includes("by naval")`)
	signal(t, members["naval"], syscall.SIGCONT)
	b.until(`text("#state") == "running"`)

	b.do(chromedp.SetValue(chromedp.CSS("#pace"), "0"))
	b.until(`text("#state") == "ended" && text("#clock").startsWith("1d") && scene.objects.size > 20`)
}

func TestAConsoleChangesNoDigestAndOutlastsTheRun(t *testing.T) {
	address, lines := startConsole(t, "demo", "--console=127.0.0.1:0", "--pace", "0")
	for lines.Scan() {
		if strings.HasPrefix(lines.Text(), "digest ") {
			break
		}
	}
	if want := "digest " + alsptest.Digest(t, alsptest.Output(t, "demo")); lines.Text() != want {
		t.Errorf("with a console %q, without %q", lines.Text(), want)
	}
	b := newBrowser(t)
	b.open(address)
	b.until(`text("#state") == "ended" && text("#clock").startsWith("1d") && text("#rows").includes("battalion")`)
}

func TestTheLogNamesTheSaveThatARunBeganFrom(t *testing.T) {
	b := newBrowser(t)
	dir := t.TempDir()
	file := dir + "/x.yaml"
	check(t, os.WriteFile(file, []byte("save_every: 10h\nmembers: {ground: alsp demo member ground}"), 0o600))
	alsptest.Output(t, "run", file)
	kept, _ := saves.List(dir + "/saves")
	address, _ := startConsole(t, "run", file, "--restore", kept[0].Label, "--console=127.0.0.1:0")
	b.open(address)
	b.do(chromedp.SetValue(chromedp.CSS("#topic"), "members"))
	b.until(fmt.Sprintf(`text("#state") == "ended" && /^10:00:..Restored%s$/.test(text("#log li:last-child"))`, kept[0].Label))
}

func TestPageScrubsARecording(t *testing.T) {
	b := newBrowser(t)
	file := t.TempDir() + "/joint.alsprec"
	alsptest.Output(t, "demo", "--record", file)
	address, _ := startConsole(t, "console", file, "--listen", "127.0.0.1:0")
	b.open(address)
	b.until(`text("#toggle") == "Play" && scene.objects.size > 200 && text("#lanes").includes("logistics")`)
	first := evaluate[string](b, `text("#rows .row")`)
	b.do(chromedp.SetValue(chromedp.CSS("#scrubber"), "4000"))
	b.until(fmt.Sprintf(`text("#clock").startsWith("09:3") && text("#rows .row") != %q`, first))
	b.photograph("recording", 1440, 900, "light")
	b.press(" ")
	b.until(`text("#state") == "playing" && scene.time > 35000`)
	b.press(" ")
	b.until(`text("#state") == "paused"`)
	b.do(chromedp.SetValue(chromedp.CSS("#scrubber"), "0"))
	b.until(fmt.Sprintf(`text("#rows .row") == %q`, first))
}

// TestScreenshots takes the pictures for the docs.
func TestScreenshots(t *testing.T) {
	if os.Getenv("ALSP_TEST_SCREENSHOTS") == "" {
		t.Skip("set ALSP_TEST_SCREENSHOTS to a folder")
	}
	b := newBrowser(t)
	address, _ := startConsole(t, "demo", "--console=127.0.0.1:0")
	b.open(address)
	b.until(`scene.status.pace == 300`)
	b.do(chromedp.SetValue(chromedp.CSS("#pace"), "3600"))
	b.until(`scene.time > 5.5 * 3600`)
	b.do(chromedp.SetValue(chromedp.CSS("#pace"), "300"))
	b.fillIn("/", "battalion")
	b.until(`text("#matches").includes(" of ") && text("#rows .row").includes("battalion")`)
	b.press(kb.ArrowDown + "f")
	b.until(`document.getElementById("plot").ariaLabel`)
	for _, theme := range []string{"dark", "light"} {
		b.photograph("laptop-"+theme, 1440, 900, theme)
		b.photograph("wall-"+theme, 3840, 2160, theme)
	}
}
