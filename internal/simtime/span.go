package simtime

import (
	"strings"

	"github.com/alsp/alsp/internal/refusal"
)

var units = map[string]Time{"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}

// ParseSpan reads a span as people write it in settings: seconds, or a number and a unit.
func ParseSpan(text string) (Time, error) {
	number := strings.TrimRight(text, "dhimns")
	suffix := text[len(number):]
	if number = strings.TrimSpace(number); suffix == "ms" {
		number, suffix = number+"e-3", "s"
	}
	t, err := Parse(number)
	if unit, known := units[suffix]; err == nil && known && t < End/unit {
		return t * unit, nil
	}
	return 0, refusal.New(refusal.Syntax, "%q is not a time: write a number of seconds, or one such as 90s, 30m, 6h or 1.5d", text)
}
