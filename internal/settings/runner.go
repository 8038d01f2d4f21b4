package settings

import (
	"fmt"
	"os"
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
