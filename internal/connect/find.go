package connect

import (
	"slices"
	"strings"

	"github.com/alsp/alsp/internal/path/mailbox"
)

// Confederations returns the names of those that can be found at the URLs, which only a mailbox can tell.
func Confederations(urls []string) (found []string) {
	name, isMailbox := "", true
	if len(urls) > 0 {
		name, isMailbox = strings.CutPrefix(strings.TrimSpace(urls[0]), "mailbox:")
	}
	for _, opened := range mailbox.Names() {
		if confederation, ok := strings.CutPrefix(opened, name+"\x00"); ok && isMailbox {
			found = append(found, confederation)
		}
	}
	slices.Sort(found)
	return found
}
