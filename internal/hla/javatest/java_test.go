// Package javatest runs Java federates against the server, through Pitch's Federate Protocol client
// (github.com/Pitch-Technologies/FedProClient). ALSP_TEST_FEDPRO_CLASSPATH gives the client's class path.
package javatest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alsp/alsp/internal/alsptest"
	"github.com/alsp/alsp/internal/process"
)

var (
	patience = flag.Int("patience", 30, "how many seconds a Java federate waits for a callback")
	groups   = flag.String("groups", "federation synchronisation saveAndRestore declaration objects ownership "+
		"floatTime integerTime regions support management resume", "the service groups to run")

	client  = os.Getenv("ALSP_TEST_FEDPRO_CLASSPATH")
	classes string
)

type edition struct{ name, api, chat, chatFOM string }

var editions = []edition{
	{"HLA4", "hla.rti1516_2025", "se.pitch.oss.chat1516_4.Chat", "sample/Chat-hla4.xml"},
	{"Evolved", "hla.rti1516e", "se.pitch.oss.chat1516e.Chat", "sample_evolved/Chat-evolved.xml"},
}

func TestMain(m *testing.M) {
	var err error
	if classes, err = os.MkdirTemp("", "alsp-java-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(classes)
	alsptest.Main(m)
}

var compile = sync.OnceValues(func() ([]byte, error) {
	sources, _ := filepath.Glob("testdata/*.java")
	return exec.Command("javac", append([]string{"-J-XX:TieredStopAtLevel=1", "-d", classes}, sources...)...).CombinedOutput()
})

// inEachEdition is skipped without the client even in CI, since the client is not ours to fetch.
func inEachEdition(t *testing.T, test func(*testing.T, edition)) {
	if client == "" {
		t.Skip("this test needs ALSP_TEST_FEDPRO_CLASSPATH to give the class path of Pitch's FedProClient")
	}
	if output, err := compile(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, e := range editions {
		t.Run(e.name, func(t *testing.T) { test(t, e) })
	}
}

// java prepares a run in a folder of its own, where the client writes its logs, with a copy of each file.
func java(t *testing.T, files []string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "java", append([]string{
		"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", fmt.Sprint("-Dpatience=", *patience), fmt.Sprint("-DFedPro.FED_TIMEOUT_RECONNECT=", *patience),
		"-cp", classes + string(filepath.ListSeparator) + client,
	}, args...)...)
	cmd.Dir = t.TempDir()
	for _, file := range files {
		content, err := os.ReadFile(file)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(cmd.Dir, filepath.Base(file)), content, 0o600))
	}
	return cmd
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve starts alsp hla in front of a path, and returns its HOST:PORT.
func serve(t *testing.T, path string) string {
	cmd := exec.Command(alsptest.Binary(t), "hla", "--listen", "127.0.0.1:0", "--connect", path, "--log-level", "warn")
	cmd.Dir, cmd.Env, cmd.Stderr = t.TempDir(), process.Environment(), os.Stderr
	url, server, err := process.StartServer(t.Context(), cmd)
	must(t, err)
	t.Cleanup(server.Stop)
	return strings.TrimPrefix(url, "tcp://")
}

func TestServiceGroups(t *testing.T) {
	inEachEdition(t, func(t *testing.T, e edition) {
		args := append([]string{"Services", e.api, serve(t, "memory:")}, strings.Fields(*groups)...)
		output, err := java(t, []string{"testdata/harbour.xml"}, args...).CombinedOutput()
		for group := range strings.FieldsSeq(*groups) {
			if !strings.Contains(string(output), "passed "+group) {
				t.Fatalf("%s has failed (%v):\n%s", group, err, output)
			}
		}
	})
}
