package model

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// This file has the framing that all arrays share, and arrays of octets.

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
