// Package alsptest helps tests that run the alsp program.
package alsptest

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/alsp/alsp/internal/process"
)

var scratch string

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", binary(), "github.com/alsp/alsp/cmd/alsp").CombinedOutput()
})

// Windows needs the suffix, and the others do not mind it.
func binary() string { return filepath.Join(scratch, "alsp.exe") }

// Main is the TestMain of a package that uses Binary.
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "alsp-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// Binary builds the program, once, and returns its path.
func Binary(t testing.TB) string {
	t.Helper()
	if scratch == "" {
		t.Fatal("TestMain must call alsptest.Main")
	}
	if output, err := build(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary()
}

// Command prepares a run of the program that is interrupted if it takes too long.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	program := Binary(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.WaitDelay = process.Environment(), 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

// Output runs the program, which must succeed, and returns its standard output.
func Output(t testing.TB, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := Command(t, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("alsp %q: %v\n%s%s", args, err, stdout, &stderr)
	}
	return string(stdout)
}

var lastLineDigest = regexp.MustCompile(`\ndigest ([0-9a-f]{16})\n$`)

// Digest takes the digest from the last line of what alsp run printed.
func Digest(t testing.TB, output string) string {
	t.Helper()
	match := lastLineDigest.FindStringSubmatch(output)
	if match == nil {
		t.Fatalf("the last line is no digest:\n%s", output)
	}
	return match[1]
}

// Lacking skips a test that cannot run here, but fails it in CI, which must run everything.
func Lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal("this test needs", what)
	}
	t.Skip("this test needs", what)
}

// NeedPython makes sure of python3.
func NeedPython(t testing.TB) {
	t.Helper()
	if _, err := exec.LookPath("python3"); err != nil {
		Lacking(t, "python3")
	}
}
