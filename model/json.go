package model

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// This file has the lexical part of JSON, less numbers. It works on positions in the
// caller's slice, because a decoder object would cost an allocation for each value.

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
