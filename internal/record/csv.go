package record

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/text"
	"github.com/alsp/alsp/model"
)

// textCell keeps text from being taken for a formula.
func textCell(s string) string {
	s = text.Printable(s)
	if start := strings.TrimSpace(s); start != "" && strings.ContainsRune("=+-@＝＋－＠", []rune(start)[0]) {
		return "'" + s
	}
	return s
}

// column is an attribute, or a field at any depth of one that is a record.
type column struct {
	attribute string
	selector  *model.Selector
}

type table struct {
	class   *model.Class
	isKind  bool
	columns []column
	row     []string
	buffer  bytes.Buffer
	writer  *csv.Writer
}

// CSV returns the heading and the Format of a table of one class or interaction kind, subclasses included.
// A row holds the values that one event carried.
func CSV(m *model.Model, name string) (heading []byte, _ Format, _ error) {
	t := &table{row: []string{"time", "event", "from", "object", "class"}}
	t.writer = csv.NewWriter(&t.buffer)
	class, err := m.Class(name)
	if kind, notKind := m.Kind(name); err != nil && notKind == nil {
		class, t.isKind = kind, true
	} else if err != nil {
		return nil, nil, err
	}
	t.class = class
	for slot, a := range class.Attributes {
		if slot > 0 || t.isKind {
			t.addColumns(a, a.Type, nil)
		}
	}
	return t.flush(nil), t.format, nil
}

// mostColumns keeps records of records from making a table that nothing can open. Past it, records stay JSON.
const mostColumns = 1000

func (t *table) addColumns(a *model.Attribute, part *model.Type, path []string) {
	if part.Kind == model.KindRecord && len(t.columns) < mostColumns {
		for _, f := range part.Fields {
			t.addColumns(a, f.Type, append(slices.Clone(path), f.Name))
		}
	} else if selector, err := a.Type.Select(path...); err == nil {
		t.columns = append(t.columns, column{a.Name, selector})
		t.row = append(t.row, textCell(strings.Join(append([]string{a.Name}, path...), ".")))
	}
}

func (t *table) format(dst []byte, e *alsp.Event) []byte {
	if !e.Class.Is(t.class) {
		return dst
	}
	t.row = append(t.row[:0], "", e.Type.String(), textCell(e.From), "", textCell(e.Class.Name))
	if e.Time != alsp.Untimed {
		t.row[0] = e.Time.String()
	}
	if !t.isKind {
		t.row[3] = textCell(e.Object.String())
	}
	for _, c := range t.columns {
		t.row = append(t.row, c.cell(e))
	}
	return t.flush(dst)
}

func (t *table) flush(dst []byte) []byte {
	t.buffer.Reset()
	_ = t.writer.Write(t.row) // a buffer takes anything
	t.writer.Flush()
	return append(dst, t.buffer.Bytes()...)
}

func (c column) cell(e *alsp.Event) string {
	data, ok := e.Encoded(c.attribute)
	if ok {
		data, ok = c.selector.Locate(data)
	}
	if !ok {
		return ""
	}
	if s, err := c.selector.Type.Text(data); err == nil {
		return textCell(s)
	}
	json, _ := c.selector.Type.ToJSON(nil, data) // a value that is not of its type stays blank
	if unquoted, isString := bytes.CutPrefix(json, []byte(`"`)); isString {
		return textCell(strings.TrimSuffix(string(unquoted), `"`))
	}
	return text.Printable(string(json))
}
