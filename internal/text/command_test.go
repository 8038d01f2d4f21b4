package text_test

import (
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/alsptest"
)

func TestMain(m *testing.M) { alsptest.Main(m) }

func TestCommand(t *testing.T) {
	const flags = "acm --connect memory: --model testdata/joint.yaml"
	for _, c := range []struct {
		arguments, input string
		status           int
		says             string
	}{
		{flags, script, 0, answers},
		{flags, "dance\n" + script, 1, answers + "alsp: not every statement was accepted (1 refused, the first on line 1: "},
		{flags, "join a observer\n", 1, "without resign"},
		{"acm --model testdata/joint.yaml --connect nowhere:", "join a observer\nstart\nresign\n", 1, "alsp: the join on line 1 failed: "},
		{flags, "join a lookahead 1\npublish interaction Unit\n", 1, "not an interaction kind: write publish Unit"},
		{"acm", "", 1, "--model"},
		{flags + " --listen 7400", "", 1, "HOST:PORT"},
		{flags + " --listen :0", "", 1, "--insecure"},
	} {
		cmd := alsptest.Command(t, strings.Fields(c.arguments)...)
		cmd.Stdin = strings.NewReader(c.input)
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != c.status || !strings.Contains(string(output), c.says) {
			t.Errorf("alsp %s with %q: %v\n%s", c.arguments, c.input, err, output)
		}
	}
}
