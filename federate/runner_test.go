package federate

import (
	"slices"
	"strings"
	"testing"

	"github.com/alsp/alsp/model"
)

func TestTheRunnerSaysWhereAndAsWhomToJoin(t *testing.T) {
	for name, value := range map[string]string{"REPORT": t.TempDir(), "NAME": "trucks", "CONFEDERATION": "run-1", "CONNECT": "mailbox:"} {
		t.Setenv("ALSP_"+name, value)
	}
	c := Config{Name: "lorries", Model: new(model.Model), Confederation: "own", Connect: []string{"memory:"}}
	if err := c.complete(); err == nil || !strings.Contains(err.Error(), `"trucks", so it cannot join as "lorries"`) {
		t.Errorf("another name: %v", err)
	}
	if j := c.joining(); j.Confederation != "run-1" || !slices.Equal(j.Connect, []string{"mailbox:"}) {
		t.Errorf("joins %q at %q", j.Confederation, j.Connect)
	}
}
