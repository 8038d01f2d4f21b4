package text

import "github.com/alsp/alsp"

// The parts of a line, for tools that print what was recorded. None appends anything that a terminal would obey.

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
