package text

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/syntax"
)

// line builds one line of output. Every part but the first brings the space before it.
type line []byte

func (l line) word(w string) line { return append(append(l, ' '), w...) }

func (l line) number(n int) line { return strconv.AppendInt(append(l, ' '), int64(n), 10) }

func (l line) time(t alsp.Time) line { return t.Append(append(l, ' ')) }

// stamp adds nothing for a dispatch.
func (l line) stamp(t alsp.Time) line {
	if t == alsp.Untimed {
		return l
	}
	return l.word("at").time(t)
}

func (l line) name(name string) line { return append(l, ' ').appendName(name) }

func (l line) class(name string) line {
	if name == "interaction" {
		return l.text(name)
	}
	return l.name(name)
}

func (l line) text(s string) line { return append(l, ' ').appendQuoted(s) }

func (l line) object(id alsp.ObjectID) line {
	return strconv.AppendUint(append(l.name(id.Origin), ':'), id.Number, 10)
}

func (l line) attributes(fields []alsp.Field) line {
	l = append(l, " ("...)
	for i, f := range fields {
		if i > 0 {
			l = append(l, ", "...)
		}
		l = l.appendName(f.Attribute.Name)
	}
	return append(l, ')')
}

// values writes null for data that is not of its type, which only a faulty member can have sent.
func (l line) values(fields []alsp.Field) line {
	l = append(l, " {"...)
	for i, f := range fields {
		l = l.key(i, f.Attribute.Name)
		if with, err := f.Attribute.Type.ToJSON(l, f.Data); err == nil {
			l = with
		} else {
			l = append(l, "null"...)
		}
	}
	return append(l, '}')
}

func (l line) locks(locks []alsp.Lock) line {
	l = append(l, " {"...)
	for i, lock := range locks {
		l = l.key(i, lock.Attribute).appendQuoted(lock.State.String())
	}
	return append(l, '}')
}

func (l line) key(position int, name string) line {
	if position > 0 {
		l = append(l, ',')
	}
	return append(l.appendQuoted(name), ':')
}

func (l line) appendName(name string) line {
	if syntax.IsBare(name) {
		return append(l, name...)
	}
	return l.appendQuoted(name)
}

// appendQuoted writes a JSON string. It escapes more than JSON asks for: all that a terminal would
// obey, or that some languages take for the end of a line.
func (l line) appendQuoted(s string) line {
	l = append(l, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			l = append(l, '\\', byte(r))
		case ' ' <= r && r <= '~':
			l = append(l, byte(r))
		case r == '\n':
			l = append(l, `\n`...)
		case r == '\t':
			l = append(l, `\t`...)
		case isObeyed(r):
			l = fmt.Appendf(l, `\u%04x`, r)
		default:
			l = utf8.AppendRune(l, r)
		}
	}
	return append(l, '"')
}

// event builds the whole line for a delivery. It stays empty for one that the protocol has no words for.
func (l line) event(e *alsp.Event) line {
	switch e.Type {
	case alsp.Create:
		return append(l, "create"...).object(e.Object).class(e.Class.Name).origin(e).values(e.Values)
	case alsp.Update:
		return append(l, "update"...).object(e.Object).origin(e).values(e.Values)
	case alsp.Delete:
		return append(l, "delete"...).object(e.Object).origin(e).word(e.Reason)
	case alsp.Interaction:
		return append(l, "interaction"...).name(e.Class.Name).origin(e).values(e.Values)
	case alsp.Granted:
		return append(l, "locked"...).object(e.Object).attributes(e.Values).stamp(e.Time)
	case alsp.Denied:
		return append(l, "denied"...).object(e.Object).attributes(e.Values).stamp(e.Time)
	case alsp.Wanted:
		return append(l, "wanted"...).object(e.Object).attributes(e.Values).word("by").name(e.From).stamp(e.Time)
	case alsp.Joined:
		return l.member(e, "joined")
	case alsp.Resigned:
		return l.member(e, "resigned")
	case alsp.Lost:
		return l.member(e, "lost")
	case alsp.Committed:
		return append(l, "committed"...).name(e.Label)
	case alsp.Aborted:
		return append(l, "aborted"...).name(e.Label).text(e.Reason)
	}
	return l
}

func (l line) origin(e *alsp.Event) line { return l.word("from").name(e.From).stamp(e.Time) }

func (l line) member(e *alsp.Event, news string) line {
	return append(l, "member"...).name(e.From).word(news).stamp(e.Time)
}
