package settings

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/alsp/alsp/internal/path/link"
)

// FromRunner returns an environment variable if "alsp run" launched this program, and otherwise nothing.
// Such a value goes before the member's own setting, or the others would wait for it where it never comes.
func FromRunner(variable string) string {
	if os.Getenv("ALSP_REPORT") == "" {
		return ""
	}
	return os.Getenv(variable)
}

// CheckName refuses a name other than the one that "alsp run" has told the other members to expect.
func CheckName(name string) error {
	if want := FromRunner("ALSP_NAME"); want != "" && name != want {
		return fmt.Errorf("the exercise calls this member %q, so it cannot join as %q: make the two names the same", want, name)
	}
	return nil
}

func listFromRunner(variable string) (list []string) {
	for item := range strings.SplitSeq(FromRunner(variable), ",") {
		if item = strings.TrimSpace(item); item != "" {
			list = append(list, item)
		}
	}
	return list
}

// joined says that this process has joined under its name in the exercise.
var joined atomic.Bool

// CheckJoin refuses, under "alsp run", a simulation that would not be where the others wait for this program.
// An observer that nobody waits for may have any name, and so may those that the program adds beside its member.
func CheckJoin(name string, observer bool, confederation string, connect []string) error {
	want := FromRunner("ALSP_NAME")
	if name != want {
		if joined.Load() || observer && !slices.Contains(listFromRunner("ALSP_EXPECT"), want) {
			return nil
		}
		return CheckName(name)
	}
	if want := FromRunner("ALSP_CONFEDERATION"); want != "" && confederation != want {
		return fmt.Errorf("the exercise runs as the confederation %q, so %s cannot join %q: leave Confederation empty", want, name, confederation)
	}
	if want := listFromRunner("ALSP_CONNECT"); len(want) > 0 && !slices.Equal(connect, want) {
		return fmt.Errorf("the exercise meets at %s, so %s cannot connect to %s: leave Connect empty", link.Redact(want...), name, link.Redact(connect...))
	}
	joined.Store(true)
	return nil
}
