// Package simtime defines simulation time: a count of nanoseconds, and a tag that pairs it with a round.
package simtime

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/alsp/alsp/internal/refusal"
)

// Time is a point or a span of simulation time, in nanoseconds.
type Time int64

// Units and special values of Time.
const (
	Second Time = 1e9
	// End is later than any time.
	End Time = math.MaxInt64
	// Untimed stands in for the stamp of a dispatch.
	Untimed Time = -1
)

// FromSeconds rounds s to the nanosecond. What is too large becomes End, and what is negative or
// not a number becomes a time that every call refuses.
func FromSeconds(s float64) Time {
	switch ns := math.Round(s * 1e9); {
	case ns >= float64(End):
		return End
	case math.IsNaN(ns):
		return -End
	case ns >= 0:
		return Time(ns)
	default:
		return min(-2, Time(max(ns, -float64(End))))
	}
}

// Seconds returns t in seconds.
func (t Time) Seconds() float64 { return float64(t) / 1e9 }

// Plus adds a span that is not negative, and stops at End.
func (t Time) Plus(span Time) Time {
	if t > End-span {
		return End
	}
	return t + span
}

// Append appends t as decimal seconds in the shortest plain form, or "end".
func (t Time) Append(dst []byte) []byte {
	if t == End {
		return append(dst, "end"...)
	}
	ns := uint64(t)
	if t < 0 {
		dst, ns = append(dst, '-'), -ns
	}
	dst = strconv.AppendUint(dst, ns/1e9, 10)
	if ns%1e9 == 0 {
		return dst
	}
	point := len(dst)
	dst = strconv.AppendUint(dst, 1e9+ns%1e9, 10)
	dst[point] = '.'
	return bytes.TrimRight(dst, "0")
}

func (t Time) String() string {
	if t == Untimed {
		return "untimed"
	}
	return string(t.Append(nil))
}

// MarshalJSON writes a number of seconds, or "end".
func (t Time) MarshalJSON() ([]byte, error) {
	if t == End {
		return []byte(`"end"`), nil
	}
	return t.Append(nil), nil
}

// UnmarshalJSON reads what MarshalJSON writes.
func (t *Time) UnmarshalJSON(text []byte) error { return t.UnmarshalText(bytes.Trim(text, `"`)) }

// UnmarshalText reads what Parse reads.
func (t *Time) UnmarshalText(text []byte) (err error) {
	*t, err = Parse(string(text))
	return err
}

// Parse reads decimal seconds, with an exponent if wanted, or "end". It rounds to the nanosecond
// in decimal, because a float64 is too coarse for that after about a hundred days.
func Parse(text string) (Time, error) {
	if text == "end" {
		return End, nil
	}
	number, exponent := strings.TrimPrefix(text, "-"), int64(0)
	negative := len(number) < len(text)
	var err error
	if e := strings.IndexAny(number, "eE"); e >= 0 {
		exponent, err = strconv.ParseInt(number[e+1:], 10, 32)
		number = number[:e]
	}
	whole, fraction, _ := strings.Cut(number, ".")
	if err != nil || len(whole)+len(fraction) == 0 || !allDigits(whole) || !allDigits(fraction) {
		return 0, refusal.New(refusal.Syntax, "%q is not a time: write seconds, such as 5, 0.25 or 1e3, or end", strings.Clone(text))
	}
	t, fits := scale(whole, fraction, int64(len(whole))+exponent+9)
	if !fits || negative && t != 0 {
		return 0, refusal.New(refusal.Type, "%s is out of range: times run from 0 to %v seconds", strings.Clone(text), End-1)
	}
	return t, nil
}

func allDigits(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}

// scale reads the first count digits of whole and fraction, padded with zeros, and rounds by the next.
func scale(whole, fraction string, count int64) (t Time, fits bool) {
	given := int64(len(whole) + len(fraction))
	digit := func(i int64) Time {
		switch {
		case i < 0 || i >= given:
			return 0
		case i < int64(len(whole)):
			return Time(whole[i] - '0')
		}
		return Time(fraction[i-int64(len(whole))] - '0')
	}
	for i := int64(0); i < count && (t != 0 || i < given); i++ {
		if t > (End-1-digit(i))/10 {
			return 0, false
		}
		t = t*10 + digit(i)
	}
	if digit(count) >= 5 {
		t++
	}
	return t, t != End
}
