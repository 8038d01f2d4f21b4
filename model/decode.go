package model

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/alsp/alsp/internal/jsonnum"
)

// One walk serves checking, skipping and printing, so they cannot disagree.

// reading is what the walk knows of its surroundings.
type reading struct {
	depth int
	count int  // the length of a lengthless array, or uncounted
	print bool // whether to append JSON
}

func (r reading) write(dst []byte, s string) []byte {
	if r.print {
		return append(dst, s...)
	}
	return dst
}

// Check reports whether data is one whole valid value.
func (t *Type) Check(data []byte) error {
	if t.plain && len(data) == t.Size {
		return nil
	}
	end, err := t.skip(data, 0, uncounted)
	if err != nil {
		return err
	}
	return t.checkEnd(data, end)
}

// ToJSON appends the compact JSON form of one whole value.
func (t *Type) ToJSON(dst, data []byte) ([]byte, error) {
	out, end, err := t.walk(dst, data, 0, reading{count: uncounted, print: true})
	if err == nil {
		err = t.checkEnd(data, end)
	}
	return allOrNothing(dst, out, err)
}

// checkEnd lets zeros fill a value up to its boundary, as some encoders do.
func (t *Type) checkEnd(data []byte, end int) error {
	if end == len(data) || len(data) == roundUp(end, t.Align) && slices.Max(data[end:]) == 0 {
		return nil
	}
	return fmt.Errorf("%d bytes are left over after a value of %v", len(data)-end, t)
}

func (t *Type) skip(data []byte, at, count int) (end int, err error) {
	_, end, err = t.walk(nil, data, at, reading{count: count})
	return end, err
}

// walk reads the value on the first boundary from data[at] and returns its end.
func (t *Type) walk(dst, data []byte, at int, r reading) (out []byte, end int, err error) {
	at = roundUp(at, t.Align)
	switch {
	case t.Size > len(data)-at:
		return dst, 0, errShort
	case t.plain && !r.print:
		return dst, at + t.Size, nil
	}
	switch t.Kind {
	case KindPadding:
		return r.write(dst, "null"), min(roundUp(at, t.Len), len(data)), nil
	case KindRaw, KindBytes, KindString, KindObject:
		return t.walkString(dst, data, at, r)
	case KindArray, KindRecord, KindVariant:
		if r.depth++; r.depth > MaxNesting {
			return dst, 0, errNested
		}
	default:
		dst, err = t.walkScalar(dst, data[at:at+t.Size], r)
		return dst, at + t.Size, err
	}
	switch t.Kind {
	case KindArray:
		return t.walkArray(dst, data, at, r)
	case KindRecord:
		return t.walkRecord(dst, data, at, len(t.Fields), r)
	}
	return t.walkVariant(dst, data, at, r)
}

func (t *Type) walkScalar(dst, data []byte, r reading) ([]byte, error) {
	switch {
	case t.Closed && !t.allows(t.integer(data)):
		return dst, fmt.Errorf("%v has no enumerator with the value %d", t, t.integer(data))
	case !r.print:
		return dst, nil
	}
	switch t.Kind {
	case KindFloat:
		return jsonnum.AppendFloat(dst, t.float(data), 8*t.Size), nil
	case KindBool:
		return strconv.AppendBool(dst, t.get(data) != 0), nil
	case KindChar:
		return append(t.appendUTF8(append(dst, '"'), data, true), '"'), nil
	case KindEnum:
		if i, ok := t.names[t.integer(data)]; ok {
			return appendQuoted(dst, t.Enumerators[i].Name), nil
		}
	}
	return t.appendDecimal(dst, data), nil
}

func (t *Type) appendDecimal(dst, data []byte) []byte {
	if t.signed() {
		return strconv.AppendInt(dst, t.integer(data), 10)
	}
	return strconv.AppendUint(dst, t.get(data), 10)
}

func (t *Type) walkString(dst, data []byte, at int, r reading) (out []byte, end int, err error) {
	var units []byte
	switch t.Kind {
	case KindRaw:
		units, end = data[at:], len(data)
	case KindBytes:
		units, end, err = t.units(data, at, r.count)
	default:
		units, end, err = t.characters(data, at, r.count)
	}
	switch {
	case err != nil || !r.print:
		return dst, end, err
	case t.Kind == KindRaw || t.Kind == KindBytes:
		dst = base64.StdEncoding.AppendEncode(append(dst, '"'), units)
	default:
		dst = t.Elem.appendUTF8(append(dst, '"'), units, true)
	}
	return append(dst, '"'), end, nil
}

func (t *Type) walkArray(dst, data []byte, at int, r reading) ([]byte, int, error) {
	n, at, trailer, err := t.frame(data, at, r.count)
	if err != nil {
		return dst, 0, err
	}
	if t.Elem.plain && !r.print && n > 0 { // only the last element can be wrong, by being cut short
		at, n = roundUp(at, t.Elem.Align)+(n-1)*roundUp(t.Elem.Size, t.Elem.Align), 1
	}
	r.count = uncounted
	dst = r.write(dst, "[")
	for i := 0; i < n || n == uncounted && roundUp(at, t.Elem.Align) < len(data); i++ {
		if i > 0 {
			dst = r.write(dst, ",")
		}
		before := at
		if dst, at, err = t.Elem.walk(dst, data, at, r); err != nil {
			return dst, 0, withinElement(i, err)
		}
		if at == before {
			return dst, 0, withinElement(i, errEmptyElement)
		}
	}
	return r.write(dst, "]"), at + trailer, nil
}

// count works out the length of f from the fields at the given offsets.
func (t *Type) count(f *Field, data []byte, offsets []int) int {
	if f.Count == nil {
		return uncounted
	}
	sum := 0.0 // a float, which cannot wrap around
	for _, term := range f.Count {
		product := float64(term.Factor)
		for _, k := range term.Fields {
			product *= float64(t.Fields[k].Type.get(data[offsets[k]:]))
		}
		sum += product
	}
	if sum < math.MaxInt32 {
		return int(sum)
	}
	return math.MaxInt32
}

// walkRecord reads the first n fields.
func (t *Type) walkRecord(dst, data []byte, at, n int, r reading) (out []byte, end int, err error) {
	var few [fewParts]int
	offsets := zeroed(few[:], n)
	dst = r.write(dst, "{")
	opened := len(dst)
	for k := range n {
		f, inner := &t.Fields[k], r
		offsets[k] = roundUp(at, f.Type.Align)
		inner.count = t.count(f, data, offsets)
		if inner.print = r.print && f.Type.Kind != KindPadding; len(dst) > opened {
			dst = inner.write(dst, ",")
		}
		if dst, at, err = f.Type.walk(inner.write(dst, f.key), data, at, inner); err != nil {
			return dst, 0, within(f.Name, err)
		}
	}
	return r.write(dst, "}"), at, nil
}

// branch finds the alternative of the variant at data[at], which may be nil,
// and its bounds. A plain variant's alternative is bounded only by the data.
func (t *Type) branch(data []byte, at int) (chosen *Alternative, first, limit int, err error) {
	if first = at + t.Discriminant.Type.Size; first > len(data) {
		return nil, 0, 0, errShort
	}
	chosen = t.Alternative(t.Discriminant.Type.integer(data[at:]))
	if t.Encoding == PlainVariant {
		// Some encoders leave the padding out if nothing follows, which is harmless at the end.
		if first = min(roundUp(first, t.AlternativeAlign), len(data)); chosen == nil {
			return nil, first, first, nil
		}
		return chosen, first, len(data), nil
	}
	if first = roundUp(first, countSize) + countSize; first > len(data) {
		return nil, 0, 0, errShort
	}
	size := int(int32(binary.BigEndian.Uint32(data[first-countSize:])))
	if chosen != nil || size != 0 {
		first = roundUp(first, t.AlternativeAlign)
	}
	if size < 0 || size > len(data)-first {
		return nil, 0, 0, errShort
	}
	return chosen, first, first + size, nil
}

func (t *Type) walkVariant(dst, data []byte, at int, r reading) ([]byte, int, error) {
	chosen, first, end, err := t.branch(data, at)
	if err != nil {
		return dst, 0, err
	}
	r.count = uncounted
	d := &t.Discriminant
	if dst, _, err = d.Type.walk(r.write(r.write(dst, "{"), d.key), data, at, r); err != nil {
		return dst, 0, within(d.Name, err)
	}
	if chosen != nil {
		if dst, at, err = chosen.Type.walk(r.write(r.write(dst, ","), chosen.key), data[:end], first, r); err != nil {
			return dst, 0, within(chosen.Name, err)
		}
		if t.Encoding == PlainVariant {
			end = at
		}
	}
	return r.write(dst, "}"), end, nil
}
