package record

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/text"
)

// A Format appends the whole line for an event, or nothing to leave it out.
type Format func(dst []byte, e *alsp.Event) []byte

// Text is the Format of the text protocol's deliveries.
func Text(dst []byte, e *alsp.Event) []byte {
	return append(tame(text.AppendEvent(dst, e), len(dst)), '\n')
}

// tame makes a line printable from start on. JSON lets through what turns the direction of text.
func tame(line []byte, start int) []byte {
	if !slices.ContainsFunc(line[start:], func(b byte) bool { return b >= utf8.RuneSelf }) {
		return line
	}
	return append(line[:start], text.Printable(string(line[start:]))...)
}

// JSONLines is the Format of one JSON object a line.
func JSONLines(dst []byte, e *alsp.Event) []byte {
	dst = text.AppendString(append(dst, `{"type":`...), e.Type.String())
	if e.Time != alsp.Untimed {
		t, _ := e.Time.MarshalJSON() // it cannot fail
		dst = append(append(dst, `,"time":`...), t...)
	}
	dst = text.AppendString(append(dst, `,"from":`...), e.From)
	if e.Object.Origin != "" {
		dst = text.AppendString(append(dst, `,"object":`...), e.Object.String())
	}
	if e.Class != nil {
		dst = text.AppendString(append(dst, `,"class":`...), e.Class.Name)
	}
	if e.Reason != "" {
		dst = text.AppendString(append(dst, `,"reason":`...), e.Reason)
	} else if e.Class != nil {
		dst = tame(text.AppendValues(append(dst, `,"values":`...), e.Values), len(dst))
	}
	return append(dst, "}\n"...)
}

// Dump prints a recording's events. Of a damaged one it prints what is intact, and returns a *Damage.
func Dump(out io.Writer, path string, format Format) error {
	r, err := Open(path)
	if err != nil {
		return err
	}
	defer r.Close()
	w := bufio.NewWriterSize(out, 64<<10)
	for err == nil {
		var e *alsp.Event
		if e, err = r.Next(); err == nil {
			_, err = w.Write(format(w.AvailableBuffer(), e))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, w.Flush())
}
