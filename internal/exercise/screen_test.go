package exercise

import (
	"io"
	"strings"
	"testing"

	"github.com/alsp/alsp"
)

func TestLinesStayWholeUnderTheirNames(t *testing.T) {
	var out strings.Builder
	s := newScreen(io.Discard, []Member{{Name: "a"}, {Name: "longer"}})
	a, b := s.writer("a", &out), s.writer("longer", &out)
	_, _ = io.WriteString(a, "one ")
	_, _ = io.WriteString(b, "two\r\nthree\n")
	_, _ = io.WriteString(a, "line\nunfinished")
	a.flush()
	b.flush()
	if want := "longer | two\nlonger | three\na      | one line\na      | unfinished\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestProgressFollowsTheSlowestMember(t *testing.T) {
	status := alsp.Status{Members: []alsp.MemberStatus{{Time: 9 * alsp.Second, Received: 4}, {Time: 5 * alsp.Second, Received: 3}}}
	want := strings.Repeat("█", 15) + strings.Repeat("░", 15) + "  50%  time 5, 7 deliveries"
	if got := progress(status, 10*alsp.Second); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
