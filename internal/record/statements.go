package record

import (
	"bufio"
	"fmt"
	"io"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/journal"
	"github.com/alsp/alsp/internal/text"
)

// Dump prints the member's calls as the statements of the text protocol. Comments show how each wait ended.
func (j *Journal) Dump(out io.Writer) error {
	w := bufio.NewWriter(out)
	for step, err := range j.steps() {
		if err == nil {
			if line := j.statement(w.AvailableBuffer(), step); len(line) > 0 {
				_, err = w.Write(append(line, '\n'))
			}
		}
		if err != nil {
			return err
		}
	}
	return w.Flush()
}

// statement appends nothing for an entry that is no call.
func (j *Journal) statement(dst []byte, s *step) []byte {
	switch {
	case s.isMessage():
		return tame(appendMessage(dst, s, j.Name), len(dst))
	case s.op == journal.OpHead && j.Observer:
		return append(text.AppendName(append(dst, "join"...), j.Name), " observer"...)
	case s.op == journal.OpHead:
		return fmt.Appendf(text.AppendName(append(dst, "join"...), j.Name), " lookahead %v", j.Lookahead)
	case s.op == journal.OpGrant:
		verb := "advance"
		if s.grant.Next {
			verb = "next"
		}
		return fmt.Appendf(dst, "%s %v\n# grant %v, digest %016x", verb, s.grant.Target, s.grant.Granted.Time, s.grant.Digest)
	case s.op == journal.OpResignation && s.keep:
		return append(dst, "resign keep"...)
	case s.op == journal.OpResignation:
		return append(dst, "resign"...)
	case s.op.IsCall():
		return appendCall(dst, s.call)
	}
	return dst
}

func appendMessage(dst []byte, s *step, from string) []byte {
	var e alsp.Event
	switch {
	case !decode(&e, &s.Record, from, s.numbering):
		return append(dst, "# a message that cannot be read"...)
	case e.Type == alsp.Interaction:
		dst = text.AppendName(append(dst, "interaction"...), e.Class.Name)
	case e.Type == alsp.Update:
		dst = text.AppendObject(append(dst, "update"...), e.Object)
	case e.Reason == "deleted":
		return text.AppendStamp(text.AppendObject(append(dst, "delete"...), e.Object), e.Time)
	default:
		return dst
	}
	return text.AppendValues(text.AppendStamp(dst, e.Time), e.Values)
}

func appendCall(dst []byte, c journal.Call) []byte {
	dst = append(dst, c.Op.String()...)
	switch {
	case c.Op == journal.Register:
		dst = text.AppendName(fmt.Appendf(dst, " %d", c.Object.Number), c.Name)
	case c.Object.Origin != "":
		dst = text.AppendObject(dst, c.Object)
	case c.Op != journal.Start:
		dst = text.AppendName(dst, c.Name)
	}
	if len(c.Create) > 0 {
		dst = appendNames(append(dst, " create"...), c.Create)
	}
	switch {
	case c.Op == journal.Subscribe && c.Attributes != nil:
		dst = appendNames(append(dst, " interest"...), c.Attributes)
	case c.Op == journal.Register && len(c.Attributes) > 0:
		dst = appendNames(append(dst, " unlocked"...), c.Attributes)
	case len(c.Attributes) > 0:
		dst = appendNames(dst, c.Attributes)
	}
	if c.Filter != "" {
		dst = append(append(dst, " where "...), text.Printable(c.Filter)...)
	}
	if c.Op.Timed() {
		dst = text.AppendStamp(dst, c.At)
	}
	return dst
}

func appendNames(dst []byte, names []string) []byte {
	var list []byte
	for _, name := range names {
		list = text.AppendName(append(list, ','), name)
	}
	return append(append(append(dst, " ("...), list[min(len(list), len(", ")):]...), ')')
}
