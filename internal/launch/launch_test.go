package launch

import (
	"fmt"
	"strings"
	"testing"
)

func TestASimulationMustBeWhereTheExerciseWaitsForIt(t *testing.T) {
	for name, value := range map[string]string{"REPORT": "r", "NAME": "ann", "CONFEDERATION": "run", "CONNECT": "tcp://a:1, tcp://b:1"} {
		t.Setenv("ALSP_"+name, value)
	}
	joined.Store(false)
	there := []string{"tcp://a:1", "tcp://b:1"}
	for _, c := range []struct {
		expect, name  string
		observer      bool
		confederation string
		connect       []string
		want          string
	}{
		{"ann", "bob", false, "run", there, `cannot join as "bob"`},
		{"ann", "bob", true, "run", there, `cannot join as "bob"`},
		{"cat", "bob", true, "run", there, "<nil>"},
		{"ann", "ann", false, "own", there, "leave Confederation empty"},
		{"ann", "ann", false, "run", []string{"nats://me:secret@c"}, "nats://***@c: leave Connect empty"},
		{"ann", "ann", false, "run", there, "<nil>"},
		{"ann", "bob", false, "own", nil, "<nil>"}, // now that ann has joined
	} {
		t.Setenv("ALSP_EXPECT", c.expect)
		if got := fmt.Sprint(CheckJoin(c.name, c.observer, c.confederation, c.connect)); !strings.Contains(got, c.want) {
			t.Errorf("%v: got %s", c, got)
		}
	}
}
