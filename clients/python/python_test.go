// Package python_test runs the Python client's tests, so that go test covers the whole product.
package python_test

import (
	"context"
	"os/exec"
	"testing"
	"time"

	"github.com/alsp/alsp/internal/alsptest"
	"github.com/alsp/alsp/internal/process"
)

func TestMain(m *testing.M) { alsptest.Main(m) }

func TestPythonClient(t *testing.T) {
	alsptest.NeedPython(t)
	environment := append(process.Environment(), "ALSP_BIN="+alsptest.Binary(t))
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	tests := exec.CommandContext(ctx, "python3", "-B", "-W", "error", "-m", "unittest", "-v")
	tests.Env, tests.WaitDelay = environment, time.Second
	if output, err := tests.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
