package model

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/alsp/alsp/internal/jsonnum"
	"github.com/alsp/alsp/internal/suggest"
)

// writing is what the encoder knows of its surroundings.
type writing struct {
	start     int // of the whole value in dst
	depth     int
	looseCase bool // match field names as encoding/json does
}

// FromJSON appends the encoding of one JSON value. With a dst that is reused it
// does not allocate. On an error it returns dst unchanged, as all Append methods do.
func (t *Type) FromJSON(dst, json []byte) ([]byte, error) {
	return t.fromJSON(dst, json, writing{start: len(dst)})
}

func (t *Type) fromJSON(dst, src []byte, w writing) ([]byte, error) {
	out, i, err := t.encode(dst, src, skipSpace(src, 0), w)
	if i = skipSpace(src, i); err == nil && i < len(src) {
		err = expected("the end of the value", src, i)
	}
	return allOrNothing(dst, out, err)
}

// encode appends the value at src[i], on its boundary, and returns its end in src.
func (t *Type) encode(dst, src []byte, i int, w writing) ([]byte, int, error) {
	dst = pad(dst, w.start, t.Align)
	c := peek(src, i)
	switch {
	case c == '"':
		return t.encodeString(dst, src, i)
	case t.Kind < KindArray:
		return t.encodeLiteral(dst, src, i)
	case w.depth >= MaxNesting:
		return dst, i, errNested
	}
	w.depth++
	switch {
	case t.Kind == KindArray && c == '[':
		return t.encodeArray(dst, src, i, w)
	case t.Kind == KindRecord && c == '{':
		return t.encodeRecord(dst, src, i, w)
	case t.Kind == KindVariant && c == '{':
		return t.encodeVariant(dst, src, i, w)
	}
	return dst, i, t.mismatch(src, i)
}

var jsonForms = [...]string{
	KindRaw: "a base64 string", KindBool: "true or false", KindInt: "an integer", KindUint: "an integer",
	KindFloat: "a number", KindChar: "a string", KindEnum: "an enumerator's name", KindString: "a string",
	KindObject: `an object id, "NAME:NUMBER"`, KindBytes: "a base64 string", KindArray: "an array",
	KindRecord: "an object", KindVariant: "an object", KindPadding: "no value",
}

func (t *Type) mismatch(src []byte, i int) error {
	return fmt.Errorf("%v takes %s, not %#q", t, jsonForms[t.Kind], excerpt(bytes.TrimSpace(src[i:skipValue(src, i)])))
}

func (t *Type) encodeString(dst, src []byte, i int) ([]byte, int, error) {
	var scratch [128]byte
	s, end, err := scanString(scratch[:0], src, i)
	if err != nil {
		return dst, i, err
	}
	switch t.Kind {
	case KindBool, KindChar, KindEnum, KindString, KindObject:
		dst, err = t.appendText(dst, s)
		return dst, end, err
	case KindRaw, KindBytes:
		dst, err = t.appendBase64(dst, s)
		return dst, end, err
	case KindFloat:
		if v, ok := jsonnum.NonFinite(s); ok {
			dst, err = t.AppendFloat(dst, v)
			return dst, end, err
		}
	}
	return dst, i, t.mismatch(src, i)
}

func (t *Type) appendBase64(dst, s []byte) ([]byte, error) {
	opened := t.openArray(dst)
	out, err := base64.StdEncoding.AppendDecode(opened, s)
	if err != nil {
		return dst, fmt.Errorf("%v takes base64: %w", t, err)
	}
	if t.Kind == KindRaw {
		return out, nil
	}
	return t.closeArray(out, len(dst), len(out)-len(opened))
}

func (t *Type) encodeLiteral(dst, src []byte, i int) (out []byte, end int, err error) {
	switch end = jsonnum.End(src, i); {
	case t.Kind == KindBool && bytes.HasPrefix(src[i:], []byte("true")):
		return t.put(dst, 1), i + len("true"), nil
	case t.Kind == KindBool && bytes.HasPrefix(src[i:], []byte("false")):
		return t.put(dst, 0), i + len("false"), nil
	case end < 0:
	case t.Kind == KindFloat:
		v, err := strconv.ParseFloat(string(src[i:end]), 8*t.Size)
		if err != nil {
			return dst, i, t.cannotHold(excerpt(src[i:end]))
		}
		out, err = t.AppendFloat(dst, v)
		return out, end, err
	case t.Kind == KindInt, t.Kind == KindUint, t.Kind == KindEnum && !t.Closed:
		digits, negative := bytes.CutPrefix(src[i:end], []byte("-"))
		magnitude, ok := jsonnum.Whole(digits)
		if !ok {
			return dst, i, t.cannotHold(excerpt(src[i:end]))
		}
		out, err = t.appendInteger(dst, magnitude, negative)
		return out, end, err
	}
	return dst, i, t.mismatch(src, i)
}

func (t *Type) encodeArray(dst, src []byte, i int, w writing) (out []byte, end int, err error) {
	at := len(dst)
	dst = t.openArray(dst)
	for n := 0; ; n++ {
		var more bool
		if i, more, err = nextItem(src, i, n == 0, ']'); err != nil {
			return dst, i, err
		}
		if !more {
			dst, err = t.closeArray(dst, at, n)
			return dst, i, err
		}
		before := len(dst)
		if dst, i, err = t.Elem.encode(dst, src, i, w); err == nil && len(dst) == before {
			err = errEmptyElement
		}
		if err != nil {
			return dst, i, withinElement(n, err)
		}
	}
}

// findPart tries the likely part first.
func (t *Type) findPart(name []byte, likely int, looseCase bool) (int, error) {
	if likely < len(t.Fields) && t.Fields[likely].Name == string(name) && t.Fields[likely].Type.Kind != KindPadding {
		return likely, nil
	}
	found := -1
	for k := range t.parts() {
		switch f := t.part(k); {
		case f.Type == nil || f.Type.Kind == KindPadding:
		case f.Name == string(name):
			return k, nil
		case looseCase && strings.EqualFold(f.Name, string(name)):
			found = k
		}
	}
	if found >= 0 {
		return found, nil
	}
	unknown, known := excerpt(name), make([]string, t.parts())
	for k := range known {
		known[k] = t.part(k).Name
	}
	return 0, fmt.Errorf("%v has no field %q%s", t, unknown, suggest.Hint(unknown, known))
}

// members notes in positions where in src the value of each part begins, since
// JSON may give them in any order. It returns the end of the object.
func (t *Type) members(positions []int, src []byte, i int, looseCase bool) (int, error) {
	var scratch [64]byte
	for n := 0; ; n++ {
		at, more, err := nextItem(src, i, n == 0, '}')
		if !more {
			return at, err
		}
		if peek(src, at) != '"' {
			return 0, expected("a field name in quotes", src, at)
		}
		name, end, err := scanString(scratch[:0], src, at)
		if err != nil {
			return 0, err
		}
		k, err := t.findPart(name, n, looseCase)
		if err != nil {
			return 0, err
		}
		if positions[k] != 0 {
			return 0, fmt.Errorf("field %q is given twice", t.part(k).Name)
		}
		if end = skipSpace(src, end); peek(src, end) != ':' {
			return 0, expected("a colon", src, end)
		}
		positions[k] = skipSpace(src, end+1)
		i = skipValue(src, positions[k])
	}
}

// fewParts is the number of parts that records and variants handle on the stack.
const fewParts = 32

func zeroed(few []int, n int) []int {
	if n > len(few) {
		return make([]int, n)
	}
	return few[:n]
}

// encode appends the member at src[i], which is 0 when it was not given.
func (f *Field) encode(dst, src []byte, i, count int, w writing) ([]byte, error) {
	if i == 0 {
		return dst, fmt.Errorf("field %q is missing", f.Name)
	}
	at := roundUp(len(dst)-w.start, f.Type.Align)
	dst, i, err := f.Type.encode(dst, src, i, w)
	if i = skipSpace(src, i); err == nil && peek(src, i) != ',' && peek(src, i) != '}' {
		err = expected("a comma or }", src, i)
	}
	if value := dst[w.start:]; err == nil && count != uncounted {
		if end, e := f.Type.skip(value, at, count); e != nil || end != len(value) {
			err = fmt.Errorf("the fields before it call for %d elements", count)
		}
	}
	if err != nil {
		return dst, within(f.Name, err)
	}
	return dst, nil
}

func (t *Type) encodeRecord(dst, src []byte, i int, w writing) ([]byte, int, error) {
	var few [fewParts]int
	positions := zeroed(few[:], len(t.Fields))
	end, err := t.members(positions, src, i, w.looseCase)
	for k := 0; k < len(t.Fields) && err == nil; k++ {
		f := &t.Fields[k]
		if f.Type.Kind == KindPadding {
			dst = pad(dst, w.start, f.Type.Len)
			continue
		}
		// Once a field is written, its entry says where it lies in the value.
		i, positions[k] = positions[k], roundUp(len(dst)-w.start, f.Type.Align)
		dst, err = f.encode(dst, src, i, t.count(f, dst[w.start:], positions), w)
	}
	return dst, end, err
}

func (t *Type) encodeVariant(dst, src []byte, i int, w writing) ([]byte, int, error) {
	var few [fewParts]int
	positions := zeroed(few[:], t.parts())
	end, err := t.members(positions, src, i, w.looseCase)
	if err != nil {
		return dst, i, err
	}
	at := len(dst)
	if dst, err = t.Discriminant.encode(dst, src, positions[0], uncounted, w); err != nil {
		return dst, i, err
	}
	chosen, given := t.Alternative(t.Discriminant.Type.integer(dst[at:])), 0
	for k, position := range positions[1:] {
		if name := t.Alternatives[k].Name; position != 0 && (chosen == nil || name != chosen.Name) {
			return dst, i, fmt.Errorf("this %s does not select %q", t.Discriminant.Name, name)
		}
		given = max(given, position)
	}
	if t.Encoding == ExtendedVariant {
		dst = append(pad(dst, w.start, countSize), 0, 0, 0, 0)
	}
	if chosen == nil && t.Encoding == PlainVariant {
		dst = pad(dst, w.start, t.AlternativeAlign)
	}
	if chosen == nil {
		return dst, end, nil
	}
	sizeAt := len(dst) - countSize
	dst = pad(dst, w.start, t.AlternativeAlign)
	first := len(dst)
	if dst, err = chosen.encode(dst, src, given, uncounted, w); t.Encoding == ExtendedVariant {
		binary.BigEndian.PutUint32(dst[sizeAt:], uint32(len(dst)-first))
	}
	return dst, end, err
}
