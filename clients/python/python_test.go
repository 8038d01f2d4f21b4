// Package python_test runs the Python client's tests, so that go test covers the whole product.
package python_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestPythonClient(t *testing.T) {
	python, err := exec.LookPath("python3")
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip("the Python client's tests need python3")
	}
	// Windows needs the suffix, and the others do not mind it.
	program := filepath.Join(t.TempDir(), "alsp.exe")
	if output, err := exec.Command("go", "build", "-o", program, "../../cmd/alsp").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	tests := exec.CommandContext(ctx, python, "-B", "-W", "error", "-m", "unittest", "-v")
	tests.Env = append(os.Environ(), "ALSP_BIN="+program)
	tests.WaitDelay = time.Second
	if output, err := tests.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
