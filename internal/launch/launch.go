// Package launch holds what a member and the program that launched it agree on. "alsp run" and "alsp replay" tell a
// member where to join through its environment, and learn how it ended from a report that its ACM leaves behind.
// That works for programs in any language.
package launch

import (
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/settings"
)

// Given returns an environment variable if "alsp run" launched this program, and otherwise nothing.
// Such a value goes before the member's own setting, or the others would wait for it where it never comes.
func Given(variable string) string {
	if os.Getenv("ALSP_REPORT") == "" {
		return ""
	}
	return os.Getenv(variable)
}

// CheckName refuses a name other than the one that "alsp run" has told the other members to expect.
func CheckName(name string) error {
	if want := Given("ALSP_NAME"); want != "" && name != want {
		return fmt.Errorf("the exercise calls this member %q, so it cannot join as %q: make the two names the same", want, name)
	}
	return nil
}

func givenList(variable string) []string { return settings.Split(Given(variable)) }

// joined says that this process has joined under its name in the exercise.
var joined atomic.Bool

// CheckJoin refuses, under "alsp run", a simulation that would not be where the others wait for this program.
// An observer that nobody waits for may have any name, and so may those that the program adds beside its member.
func CheckJoin(name string, observer bool, confederation string, connect []string) error {
	want := Given("ALSP_NAME")
	if name != want {
		if joined.Load() || observer && !slices.Contains(givenList("ALSP_EXPECT"), want) {
			return nil
		}
		return CheckName(name)
	}
	if want := Given("ALSP_CONFEDERATION"); want != "" && confederation != want {
		return fmt.Errorf("the exercise runs as the confederation %q, so %s cannot join %q: leave Confederation empty", want, name, confederation)
	}
	if want := givenList("ALSP_CONNECT"); len(want) > 0 && !slices.Equal(connect, want) {
		return fmt.Errorf("the exercise meets at %s, so %s cannot connect to %s: leave Connect empty", link.Redact(want...), name, link.Redact(connect...))
	}
	joined.Store(true)
	return nil
}
