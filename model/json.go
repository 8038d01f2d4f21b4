package model

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// This file has the lexical part of JSON. It works on positions in the caller's
// slice, because a decoder object would cost an allocation for each value.

var errNested = fmt.Errorf("the value is nested more than %d deep", MaxNesting)

func skipSpace(src []byte, i int) int {
	for i < len(src) && src[i] <= ' ' && (src[i] == ' ' || src[i] == '\t' || src[i] == '\n' || src[i] == '\r') {
		i++
	}
	return i
}

// peek returns the byte at i, or 0 at the end.
func peek(src []byte, i int) byte {
	if i < len(src) {
		return src[i]
	}
	return 0
}

func expected(what string, src []byte, i int) error {
	if i >= len(src) {
		return fmt.Errorf("expected %s, but the JSON ends", what)
	}
	return fmt.Errorf("expected %s at %#q", what, excerpt(src[i:]))
}

// nextItem steps over the bracket or comma at src[i], to the next item of an
// array or object. When there is none it steps over the closing bracket.
func nextItem(src []byte, i int, first bool, closer byte) (next int, more bool, err error) {
	if first {
		if i = skipSpace(src, i+1); peek(src, i) != closer {
			return i, true, nil
		}
	}
	switch i = skipSpace(src, i); peek(src, i) {
	case closer:
		return i + 1, false, nil
	case ',':
		return skipSpace(src, i+1), true, nil
	}
	return i, false, expected("a comma or "+string(rune(closer)), src, i)
}

// skipValue finds the end of a value, which is checked later, when it is read.
func skipValue(src []byte, i int) int {
	for depth := 0; i < len(src); i++ {
		switch src[i] {
		case '"':
			for i++; i < len(src) && src[i] != '"'; i++ {
				if src[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return i
			}
		case ',':
			if depth == 0 {
				return i
			}
		}
	}
	return len(src)
}

// scanString reads the string that opens at src[i]. The result lies in src, or
// in scratch when it had escapes.
func scanString(scratch, src []byte, i int) (s []byte, end int, err error) {
	end = i + 1
	for end < len(src) && src[end] != '"' && src[end] != '\\' && src[end] >= ' ' {
		end++
	}
	if s = src[i+1 : end]; peek(src, end) == '"' {
		return s, end + 1, nil
	}
	for s = append(scratch, s...); peek(src, end) != '"'; {
		switch c := peek(src, end); {
		case c < ' ':
			return nil, 0, expected("the end of the string", src, end)
		case c != '\\':
			s, end = append(s, c), end+1
		default:
			r, n := unescape(src[end:])
			if n == 0 {
				return nil, 0, expected("a valid escape", src, end)
			}
			s, end = utf8.AppendRune(s, r), end+n
		}
	}
	return s, end + 1, nil
}

// unescape reads the escape that src begins with. Its length is 0 if it is wrong.
func unescape(src []byte) (r rune, length int) {
	if k := bytes.IndexByte([]byte(`"\/bfnrt`), peek(src, 1)); k >= 0 {
		return rune("\"\\/\b\f\n\r\t"[k]), 2
	}
	if r = unescapeUnit(src); r < 0 {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		if pair := utf16.DecodeRune(r, unescapeUnit(src[6:])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

func unescapeUnit(src []byte) rune {
	if len(src) >= 6 && src[0] == '\\' && src[1] == 'u' {
		if v, err := strconv.ParseUint(string(src[2:6]), 16, 16); err == nil {
			return rune(v)
		}
	}
	return -1
}

// appendEscaped appends a character of a JSON string. All that could end a line
// or steer a terminal is escaped.
func appendEscaped(dst []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	switch {
	case r == '"' || r == '\\':
		return append(dst, '\\', byte(r))
	case r >= ' ' && r < 0x7F:
		return append(dst, byte(r))
	case r == '\n':
		return append(dst, '\\', 'n')
	case r == '\t':
		return append(dst, '\\', 't')
	case unicode.IsControl(r) || r == '\u2028' || r == '\u2029':
		return append(dst, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
	}
	return utf8.AppendRune(dst, r)
}

func appendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, r := range s {
		dst = appendEscaped(dst, r)
	}
	return append(dst, '"')
}

func skipDigits(src []byte, i int) int {
	for i < len(src) && src[i]-'0' < 10 {
		i++
	}
	return i
}

// scanNumber returns the end of the number at src[i], or -1 if there is none.
func scanNumber(src []byte, i int) int {
	if peek(src, i) == '-' {
		i++
	}
	end := skipDigits(src, i)
	if end > i+1 && src[i] == '0' {
		return -1
	}
	if end > i && peek(src, end) == '.' {
		i = end + 1
		end = skipDigits(src, i)
	}
	if end > i && peek(src, end)|0x20 == 'e' {
		if i = end + 1; peek(src, i) == '+' || peek(src, i) == '-' {
			i++
		}
		end = skipDigits(src, i)
	}
	if end == i {
		return -1
	}
	return end
}

// wholeNumber returns the exact magnitude of an unsigned JSON number, such as
// 4, 4.0 or 4e3, when it is whole and fits 64 bits.
func wholeNumber(number []byte) (v uint64, ok bool) {
	zeros, exponent, fraction := 0, 0, false // zeros are not yet multiplied in
	for i, c := range number {
		if c|0x20 == 'e' {
			e, err := strconv.ParseInt(string(number[i+1:]), 10, 32)
			if errors.Is(err, strconv.ErrRange) && v != 0 {
				return 0, false
			}
			exponent += int(e)
			break
		}
		if fraction {
			exponent--
		}
		switch c {
		case '.':
			fraction = true
		case '0':
			zeros++
		default:
			if v, ok = scale(v, zeros+1); !ok || v+uint64(c-'0') < v {
				return 0, false
			}
			v, zeros = v+uint64(c-'0'), 0
		}
	}
	return scale(v, zeros+exponent)
}

// scale multiplies by a power of ten. The last digit of v is not 0, so a
// negative power leaves a fraction.
func scale(v uint64, power int) (uint64, bool) {
	var high uint64
	for ; v != 0 && power > 0 && high == 0; power-- {
		high, v = bits.Mul64(v, 10)
	}
	return v, high == 0 && (power == 0 || v == 0)
}

// appendJSONFloat writes the shortest digits that read back as v.
func appendJSONFloat(dst []byte, v float64, bitSize int) []byte {
	switch abs := math.Abs(v); {
	case v != v:
		return append(dst, `"NaN"`...)
	case math.IsInf(v, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(v, -1):
		return append(dst, `"-Infinity"`...)
	case abs != 0 && (abs < 1e-6 || abs >= 1e21):
		return strconv.AppendFloat(dst, v, 'e', -1, bitSize)
	}
	return strconv.AppendFloat(dst, v, 'f', -1, bitSize)
}

// nonFinite reads the strings that stand for floats which JSON lacks.
func nonFinite(s []byte) (float64, bool) {
	switch string(s) {
	case "NaN":
		return math.Float64frombits(0x7FF8 << 48), true // the usual quiet NaN, unlike math.NaN
	case "Infinity":
		return math.Inf(1), true
	case "-Infinity":
		return math.Inf(-1), true
	}
	return 0, false
}
