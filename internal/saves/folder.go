package saves

import (
	"fmt"
	"regexp"

	"github.com/cespare/xxhash/v2"
)

var unfitForAName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// FolderName turns any text into a name that every system takes, and that no other text gets.
func FolderName(text string) string {
	return fmt.Sprintf("%.60s-%016x", unfitForAName.ReplaceAllString(text, "_"), xxhash.Sum64String(text))
}
