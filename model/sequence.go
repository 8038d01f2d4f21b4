package model

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// This file has the framing that all arrays share, and the two sorts of array
// that are one string in JSON: text and octets.

const (
	countSize = 4  // bytes in the count of a variable array
	uncounted = -1 // no field gives the length of a lengthless array
)

var (
	errShort        = errors.New("the data ends too soon")
	errEmptyElement = errors.New("an element must take at least one byte")
)

// openArray leaves room for the count, where there is one.
func (t *Type) openArray(dst []byte) []byte {
	if t.Encoding == VariableArray {
		return append(dst, 0, 0, 0, 0)
	}
	return dst
}

// closeArray finishes the array of n elements that was opened at dst[at].
func (t *Type) closeArray(dst []byte, at, n int) ([]byte, error) {
	switch {
	case t.Min == t.Max && n != t.Min:
		return dst, fmt.Errorf("%v takes %d elements, not %d", t, t.Min, n)
	case n < t.Min || n > t.Max:
		return dst, fmt.Errorf("%v takes %d to %d elements, not %d", t, t.Min, t.Max, n)
	case t.Encoding == VariableArray:
		binary.BigEndian.PutUint32(dst[at:], uint32(n))
	case t.Encoding == NullTerminatedArray:
		if t.terminator(dst[at:]) >= 0 {
			return dst, t.cannotHold("a zero, which would end it")
		}
		return t.Elem.put(dst, 0), nil
	}
	return dst, nil
}

// terminator returns the number of elements before the first zero, or -1.
func (t *Type) terminator(data []byte) int {
	for n, size := 0, t.Elem.Size; (n+1)*size <= len(data); n++ {
		if t.Elem.get(data[n*size:]) == 0 {
			return n
		}
	}
	return -1
}

// frame finds the number of elements of the array at data[at], where they
// begin, and how many bytes follow the last. The number stays uncounted for an
// array that runs to the end of data.
func (t *Type) frame(data []byte, at, count int) (n, first, trailer int, err error) {
	switch t.Encoding {
	case FixedArray:
		count = t.Len
	case VariableArray:
		if len(data)-at < countSize {
			return 0, 0, 0, errShort
		}
		if count = int(int32(binary.BigEndian.Uint32(data[at:]))); count < 0 {
			return 0, 0, 0, fmt.Errorf("%v has a negative count", t)
		}
		at += countSize
	case NullTerminatedArray:
		if count, trailer = t.terminator(data[at:]), t.Elem.Size; count < 0 {
			return 0, 0, 0, fmt.Errorf("%v lacks its closing zero", t)
		}
	}
	if count > len(data)-at {
		return 0, 0, 0, errShort
	}
	return count, at, trailer, nil
}

// units returns the characters or octets of the array at data[at], and its end.
func (t *Type) units(data []byte, at, count int) (units []byte, end int, err error) {
	n, first, trailer, err := t.frame(data, at, count)
	if n == uncounted {
		n = (len(data) - first) / t.Elem.Size
	}
	if end = first + n*t.Elem.Size; err == nil && end > len(data) {
		err = errShort
	}
	if err != nil {
		return nil, 0, err
	}
	return data[first:end], end + trailer, nil
}

// AppendBytes appends v as an array of octets, or unchanged for an untyped value.
func (t *Type) AppendBytes(dst, v []byte) ([]byte, error) {
	switch t.Kind {
	case KindRaw:
		return append(dst, v...), nil
	case KindBytes:
		out, err := t.closeArray(append(t.openArray(dst), v...), len(dst), len(v))
		return allOrNothing(dst, out, err)
	}
	return dst, t.cannotHold("bytes")
}

// Bytes returns the octets in data, without copying them.
func (t *Type) Bytes(data []byte) ([]byte, error) {
	switch t.Kind {
	case KindRaw:
		return data, nil
	case KindBytes:
		octets, end, err := t.units(data, 0, uncounted)
		if err != nil {
			return nil, err
		}
		return octets, t.checkEnd(data, end)
	}
	return nil, fmt.Errorf("%v is not bytes", t)
}

// AppendString appends a string, a character, an enumerator or an object id.
func (t *Type) AppendString(dst []byte, v string) ([]byte, error) {
	out, err := t.appendText(dst, unsafe.Slice(unsafe.StringData(v), len(v))) // only read
	return allOrNothing(dst, out, err)
}

func allOrNothing(dst, out []byte, err error) ([]byte, error) {
	if err != nil {
		return dst, err
	}
	return out, nil
}

func (t *Type) appendText(dst, v []byte) ([]byte, error) {
	at := len(dst)
	switch t.Kind {
	case KindEnum, KindBool:
		return t.appendEnumerator(dst, v)
	case KindChar:
		dst, err := t.appendCharacters(dst, v)
		if err == nil && len(dst)-at != t.Size {
			err = fmt.Errorf("%v takes one character, not %q", t, excerpt(v))
		}
		return dst, err
	case KindObject:
		if !isObjectID(v) {
			return dst, notObjectID(v)
		}
	case KindString:
	default:
		return dst, t.cannotHold("the string " + strconv.Quote(excerpt(v)))
	}
	dst = t.openArray(dst)
	first := len(dst)
	dst, err := t.Elem.appendCharacters(dst, v)
	if err != nil {
		return dst, err
	}
	n := (len(dst) - first) / t.Elem.Size
	for ; n < t.Len; n++ {
		dst = t.Elem.put(dst, 0)
	}
	return t.closeArray(dst, at, n)
}

func isObjectID(v []byte) bool {
	colon := bytes.LastIndexByte(v, ':')
	_, err := strconv.ParseUint(string(v[colon+1:]), 10, 64)
	return len(v) == 0 || colon > 0 && err == nil
}

// appendCharacters turns UTF-8 into characters of type t.
func (t *Type) appendCharacters(dst, v []byte) ([]byte, error) {
	for len(v) > 0 {
		r, n := utf8.DecodeRune(v)
		switch v = v[n:]; {
		case r == utf8.RuneError && n == 1:
			return dst, errors.New("the text is not valid UTF-8")
		case t.Size == 1 && r > 0xFF:
			return dst, t.cannotHold(strconv.QuoteRune(r))
		case t.Size == 1:
			dst = append(dst, byte(r))
		case r > 0xFFFF:
			high, low := utf16.EncodeRune(r)
			dst = append(dst, byte(high>>8), byte(high), byte(low>>8), byte(low))
		default:
			dst = append(dst, byte(r>>8), byte(r))
		}
	}
	return dst, nil
}

// characters is units for text, without the zeros that fill a fixed array.
func (t *Type) characters(data []byte, at, count int) (units []byte, end int, err error) {
	units, end, err = t.units(data, at, count)
	for size := t.Elem.Size; t.Encoding == FixedArray && len(units) > 0 && t.Elem.get(units[len(units)-size:]) == 0; {
		units = units[:len(units)-size]
	}
	return units, end, err
}

// appendUTF8 is the inverse of appendCharacters. Half a surrogate pair becomes U+FFFD.
func (t *Type) appendUTF8(dst, units []byte, escaped bool) []byte {
	for i := 0; i < len(units); i += t.Size {
		r := rune(units[i])
		if t.Size == 2 {
			r = r<<8 | rune(units[i+1])
		}
		if utf16.IsSurrogate(r) && i+3 < len(units) {
			if pair := utf16.DecodeRune(r, rune(t.get(units[i+2:]))); pair != utf8.RuneError {
				r, i = pair, i+2
			}
		}
		if escaped {
			dst = appendEscaped(dst, r)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// Text reads a string, a character, an object id or an enumerator's name. A
// value that its enumeration does not list is given in decimal.
func (t *Type) Text(data []byte) (string, error) {
	if t.Kind < KindChar || t.Kind > KindObject {
		return "", fmt.Errorf("%v is not text", t)
	}
	if err := t.Check(data); err != nil {
		return "", err
	}
	var scratch [128]byte
	switch t.Kind {
	case KindChar:
		return string(t.appendUTF8(scratch[:0], data, false)), nil
	case KindEnum:
		if i, ok := t.names[t.integer(data)]; ok {
			return t.Enumerators[i].Name, nil
		}
		return string(t.appendDecimal(scratch[:0], data)), nil
	}
	units, _, err := t.characters(data, 0, uncounted)
	return string(t.Elem.appendUTF8(scratch[:0], units, false)), err
}
