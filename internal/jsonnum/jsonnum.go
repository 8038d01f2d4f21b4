// Package jsonnum reads and writes the numbers of JSON in the caller's slice, so that no value costs an allocation.
package jsonnum

import (
	"errors"
	"math"
	"math/bits"
	"strconv"
)

// peek returns the byte at i, or 0 at the end.
func peek(src []byte, i int) byte {
	if i < len(src) {
		return src[i]
	}
	return 0
}

// SkipDigits returns the end of the digits at src[i].
func SkipDigits(src []byte, i int) int {
	for i < len(src) && src[i]-'0' < 10 {
		i++
	}
	return i
}

// End returns the end of the number at src[i], or -1 if there is none.
func End(src []byte, i int) int {
	if peek(src, i) == '-' {
		i++
	}
	end := SkipDigits(src, i)
	if end > i+1 && src[i] == '0' {
		return -1
	}
	if end > i && peek(src, end) == '.' {
		i = end + 1
		end = SkipDigits(src, i)
	}
	if end > i && peek(src, end)|0x20 == 'e' {
		if i = end + 1; peek(src, i) == '+' || peek(src, i) == '-' {
			i++
		}
		end = SkipDigits(src, i)
	}
	if end == i {
		return -1
	}
	return end
}

// Whole returns the exact magnitude of an unsigned JSON number, such as
// 4, 4.0 or 4e3, when it is whole and fits 64 bits.
func Whole(number []byte) (v uint64, ok bool) {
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

// AppendFloat writes the shortest digits that read back as v.
func AppendFloat(dst []byte, v float64, bitSize int) []byte {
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

// NonFinite reads the strings that stand for floats which JSON lacks.
func NonFinite(s []byte) (float64, bool) {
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
