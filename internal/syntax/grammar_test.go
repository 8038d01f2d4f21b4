package syntax

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestGrammarHasNoConflictsAndTheParserIsCurrent(t *testing.T) {
	fresh := filepath.Join(t.TempDir(), "grammar.go")
	var complaints bytes.Buffer
	goyacc := exec.Command("go", "tool", "goyacc", "-l", "-v", "", "-o", fresh, "grammar.y")
	goyacc.Stderr = &complaints
	report, err := goyacc.Output()
	// goyacc prints conflicts and unused rules, but succeeds.
	if err != nil || len(report) > 0 {
		t.Fatalf("goyacc: %v\n%s%s", err, report, &complaints)
	}
	if !bytes.Equal(generatedCode(t, fresh), generatedCode(t, "grammar.go")) {
		t.Error("grammar.go is stale: run go generate ./internal/syntax")
	}
}

// generatedCode leaves out the first line, which repeats the command, and a checkout's carriage returns.
func generatedCode(t *testing.T, file string) []byte {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	_, code, _ := bytes.Cut(text, []byte("\n"))
	return bytes.ReplaceAll(code, []byte("\r"), nil)
}
