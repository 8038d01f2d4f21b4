package text

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/alsp/alsp"
)

// The parts of a line, for tools that print what was recorded. None appends a control character, but values may
// hold marks that turn the direction of text: Printable spells those out too.

// AppendEvent appends the line for a delivery, without its end.
func AppendEvent(dst []byte, e *alsp.Event) []byte { return line(dst).event(e) }

// AppendValues appends a space and the values as a JSON object.
func AppendValues(dst []byte, values []alsp.Field) []byte { return line(dst).values(values) }

// AppendString appends a JSON string.
func AppendString(dst []byte, s string) []byte { return line(dst).appendQuoted(s) }

// AppendName appends a space and a name, in quotes unless it is an identifier.
func AppendName(dst []byte, name string) []byte { return line(dst).name(name) }

// AppendObject appends a space and an object id.
func AppendObject(dst []byte, id alsp.ObjectID) []byte { return line(dst).object(id) }

// AppendStamp appends " at T", or nothing for a dispatch.
func AppendStamp(dst []byte, t alsp.Time) []byte { return line(dst).stamp(t) }

// Printable spells out, as \u001b and the like, every character that a terminal would obey.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if isObeyed(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// isObeyed reports whether a character steers a terminal, turns the direction of text or ends a line.
func isObeyed(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}
