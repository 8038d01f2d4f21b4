package model

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// AppendString appends a string, a character, an enumerator or an object id.
func (t *Type) AppendString(dst []byte, v string) ([]byte, error) {
	out, err := t.appendText(dst, unsafe.Slice(unsafe.StringData(v), len(v))) // only read
	return allOrNothing(dst, out, err)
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
