package codec

import (
	"encoding/binary"
	"math"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/alsp/alsp/model"
)

// Encoder writes values one after the other into a buffer that it reuses. The zero value is ready.
type Encoder struct {
	progress
	buf     []byte
	start   int // of the current value, from which boundaries count
	omitted bool
}

// Reset forgets the values written so far.
func (e *Encoder) Reset() { e.buf = e.buf[:0] }

// Value encodes one slot of m. The result is valid until Reset, and nil for a parameter that is left out.
func (e *Encoder) Value(m Message, slot int) ([]byte, error) {
	if e.buf == nil {
		e.buf = make([]byte, 0, 256)
	}
	e.start = len(e.buf)
	m.Encode(e, slot)
	if err := e.err; err != nil || e.omitted {
		e.progress, e.omitted = progress{}, false
		return nil, err
	}
	return e.buf[e.start:], nil
}

// Omit leaves the current value out.
func (e *Encoder) Omit() { e.omitted = true }

// Align appends zeros up to a boundary.
func (e *Encoder) Align(boundary int) {
	for (len(e.buf)-e.start)&(boundary-1) != 0 {
		e.buf = append(e.buf, 0)
	}
}

// Uint8 appends an octet.
func (e *Encoder) Uint8(v uint8) { e.buf = append(e.buf, v) }

// Uint16 appends a big-endian number on its boundary.
func (e *Encoder) Uint16(v uint16) { e.Align(2); e.buf = binary.BigEndian.AppendUint16(e.buf, v) }

// Uint32 appends a big-endian number on its boundary.
func (e *Encoder) Uint32(v uint32) { e.Align(4); e.buf = binary.BigEndian.AppendUint32(e.buf, v) }

// Uint64 appends a big-endian number on its boundary.
func (e *Encoder) Uint64(v uint64) { e.Align(8); e.buf = binary.BigEndian.AppendUint64(e.buf, v) }

// Float32 appends a big-endian number on its boundary.
func (e *Encoder) Float32(v float32) { e.Uint32(math.Float32bits(v)) }

// Float64 appends a big-endian number on its boundary.
func (e *Encoder) Float64(v float64) { e.Uint64(math.Float64bits(v)) }

// Raw appends an untyped value.
func (e *Encoder) Raw(v []byte) { e.buf = append(e.buf, v...) }

// Char appends one character of 1 or 2 bytes.
func (e *Encoder) Char(size int, r rune) {
	switch {
	case r < 0 || r >= 1<<(8*size):
		e.fail("a character of %d bits cannot hold %q", 8*size, r)
	case size == 1:
		e.Uint8(uint8(r))
	default:
		e.Uint16(uint16(r))
	}
}

// Open begins an array of n elements, and returns what Close needs.
func (e *Encoder) Open(a *Array, n int) (first int) {
	switch count := e.takeCount(); {
	case count >= 0 && n != count:
		e.fail("%s has %d elements, but the fields before it call for %d", a.Name, n, count)
	case n < a.Min || n > a.Max:
		e.fail("%s takes %d to %d elements, not %d", a.Name, a.Min, a.Max, n)
	}
	if e.Align(a.Align); a.Encoding == model.VariableArray {
		e.Uint32(uint32(n))
	}
	return len(e.buf)
}

// Close ends an array.
func (e *Encoder) Close(a *Array, first int) {
	if a.Encoding != model.NullTerminatedArray {
		return
	}
	if a.terminator(e.buf[first:]) >= 0 {
		e.fail("%s cannot hold a zero, which would end it", a.Name)
	}
	e.buf = append(e.buf, make([]byte, a.Unit)...)
}

// Bytes appends an array of octets.
func (e *Encoder) Bytes(a *Array, v []byte) {
	first := e.Open(a, len(v))
	e.Raw(v)
	e.Close(a, first)
}

// Text appends a string.
func (e *Encoder) Text(a *Array, v string) {
	if !utf8.ValidString(v) {
		e.fail("the text is not valid UTF-8")
	}
	units, filling := 0, 0
	for _, r := range v {
		units += utf16.RuneLen(r)
	}
	if a.Encoding == model.FixedArray {
		filling = max(0, a.Min-units)
	}
	first := e.Open(a, units+filling)
	for _, r := range v {
		if r > math.MaxUint16 && a.Unit == 2 {
			var high rune
			high, r = utf16.EncodeRune(r)
			e.Char(2, high)
		}
		e.Char(a.Unit, r)
	}
	e.buf = append(e.buf, make([]byte, filling*a.Unit)...)
	e.Close(a, first)
}

var objectText = Array{Name: "object", Encoding: model.VariableArray, Max: math.MaxInt32, Align: countSize, Unit: 2}

// Object appends an object id.
func (e *Encoder) Object(id model.ObjectID) {
	if id.Origin == "" && id.Number != 0 {
		e.fail("the object id %v has no origin", id)
	}
	var scratch [32]byte
	text, _ := id.AppendText(scratch[:0]) // it cannot fail
	e.Text(&objectText, string(text))
}

// OpenExtension leaves room for the size of an extendable variant's alternative, and returns what CloseExtension needs.
func (e *Encoder) OpenExtension() (after int) {
	e.Uint32(0)
	return len(e.buf)
}

// CloseExtension fills in the size, which counts no padding before the alternative.
func (e *Encoder) CloseExtension(after, boundary int) {
	size := max(0, len(e.buf)-e.start-roundUp(after-e.start, boundary))
	binary.BigEndian.PutUint32(e.buf[after-countSize:], uint32(size))
}
