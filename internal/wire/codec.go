package wire

import (
	"encoding/binary"
	"errors"
	"math"
)

// ErrMalformed is the error of a Reader that met bytes it could not read.
var ErrMalformed = errors.New("malformed record")

// Buffer builds a record by appending. Reader reads the same items back.
type Buffer []byte

// Roomy doubles the room of a buffer that is nearly full. It is for one that may become huge: append adds only
// a quarter each time, and so copies everything five times over.
func (b Buffer) Roomy() Buffer {
	if cap(b)-len(b) > len(b)/16 {
		return b
	}
	return append(make(Buffer, 0, 2*cap(b)+64), b...)
}

// Byte appends one byte.
func (b Buffer) Byte(v byte) Buffer { return append(b, v) }

// Bool appends a truth value.
func (b Buffer) Bool(v bool) Buffer {
	if v {
		return append(b, 1)
	}
	return append(b, 0)
}

// Uint appends a number, in fewer bytes the smaller it is.
func (b Buffer) Uint(v uint64) Buffer { return binary.AppendUvarint(b, v) }

// Int appends a count or an index, which is not negative.
func (b Buffer) Int(v int) Buffer { return binary.AppendUvarint(b, uint64(v)) }

// Fixed appends a number in eight bytes.
func (b Buffer) Fixed(v uint64) Buffer { return binary.LittleEndian.AppendUint64(b, v) }

// Bytes appends a length and the bytes.
func (b Buffer) Bytes(v []byte) Buffer { return append(b.Int(len(v)), v...) }

// Text appends a length and the string.
func (b Buffer) Text(v string) Buffer { return append(b.Int(len(v)), v...) }

// Reader reads what a Buffer wrote. After a fault it yields zeros, so that callers check Err once, at the end.
type Reader struct {
	data   []byte
	at     int
	failed bool
}

// NewReader reads from data, and returns parts of it without copying.
func NewReader(data []byte) Reader { return Reader{data: data} }

// More reports whether bytes remain.
func (r *Reader) More() bool { return r.at < len(r.data) }

// Rest returns the unread bytes, and leaves them unread.
func (r *Reader) Rest() []byte { return r.data[r.at:] }

// Fail marks the input as malformed.
func (r *Reader) Fail() { r.at, r.failed = len(r.data), true }

// Err returns ErrMalformed after a fault.
func (r *Reader) Err() error {
	if r.failed {
		return ErrMalformed
	}
	return nil
}

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if r.at >= len(r.data) {
		r.failed = true
		return 0
	}
	r.at++
	return r.data[r.at-1]
}

// Bool reads a truth value.
func (r *Reader) Bool() bool { return r.Byte() != 0 }

// Uint reads a number.
func (r *Reader) Uint() uint64 {
	if r.at < len(r.data) && r.data[r.at] < 0x80 {
		r.at++
		return uint64(r.data[r.at-1])
	}
	v, n := binary.Uvarint(r.data[r.at:])
	if n <= 0 {
		r.Fail()
		return 0
	}
	r.at += n
	return v
}

// Int reads a count or an index.
func (r *Reader) Int() int { return r.Below(math.MaxInt32) }

// Below reads an index that must be less than limit.
func (r *Reader) Below(limit int) int {
	v := r.Uint()
	if v >= uint64(limit) {
		r.Fail()
		return 0
	}
	return int(v)
}

// Count reads the number of the items that follow, each of which takes at least a byte.
func (r *Reader) Count() int { return r.Below(len(r.data) - r.at) }

// Fixed reads a number of eight bytes.
func (r *Reader) Fixed() uint64 {
	if len(r.data)-r.at < 8 {
		r.Fail()
		return 0
	}
	r.at += 8
	return binary.LittleEndian.Uint64(r.data[r.at-8:])
}

// Bytes reads a length and that many bytes.
func (r *Reader) Bytes() []byte {
	n := r.Uint()
	if n > uint64(len(r.data)-r.at) {
		r.Fail()
		return nil
	}
	start := r.at
	r.at += int(n)
	return r.data[start:r.at:r.at]
}

// Text reads a length and a string.
func (r *Reader) Text() string { return string(r.Bytes()) }
