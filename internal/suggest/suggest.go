// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// longest bounds the work, which is quadratic in the length of a name.
const longest = 256

// Hint returns ` (did you mean "x"?)` for the known name nearest to name, or
// "" when none is near. The order of known does not matter.
func Hint(name string, known []string) string {
	if name == "" || len(name) > longest {
		return ""
	}
	given := strings.Clone(name) // so that name does not escape
	typed, composed := strings.ToLower(given), norm.NFC.String(given)
	best, least := "", min(1+len(typed)/4, 3)
	for _, candidate := range known {
		if candidate == name || len(candidate) > longest {
			continue
		}
		if norm.NFC.String(candidate) == composed {
			return fmt.Sprintf(" (did you mean %+q? It looks the same as %+q, but its accents are encoded differently)", candidate, given)
		}
		d := distance(typed, strings.ToLower(candidate))
		if d < len(typed) && (d < least || d == least && (best == "" || candidate < best)) {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// distance counts edits. Two swapped neighbours, the commonest slip, are one.
func distance(a, b string) int {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			if a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:] {
				return 1
			}
			break
		}
	}
	return levenshtein.ComputeDistance(a, b)
}
