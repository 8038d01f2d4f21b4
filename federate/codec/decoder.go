package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/alsp/alsp/model"
)

// Decoder reads values. After a fault it yields zeros. The zero value is ready.
type Decoder struct {
	progress
	// Fresh stops it from writing over the slices that a value holds already, for when they may be the user's.
	Fresh bool

	data  []byte
	at    int
	text  []byte
	known map[string]string // short texts that came before, so that names cost no allocation
}

const mostKnownTexts, longestKnownText = 4096, 64

// Begin starts on one whole value.
func (d *Decoder) Begin(data []byte) { d.data, d.at = data, 0 }

// End reports whether the value was valid. Some encoders fill a value up to its boundary, so a few zeros may remain.
func (d *Decoder) End() error {
	if d.at == len(d.data) && d.err == nil {
		return nil
	}
	return d.fault()
}

func (d *Decoder) fault() error {
	if d.at > len(d.data) {
		d.short()
	}
	if rest := d.data[d.at:]; len(rest) > 7 || len(bytes.Trim(rest, "\x00")) > 0 {
		d.fail("%d bytes are left over", len(rest))
	}
	err := d.err
	d.progress = progress{}
	return err
}

func (d *Decoder) short() {
	d.fail("the data ends too soon")
	d.at = len(d.data)
}

// Align skips to a boundary.
func (d *Decoder) Align(boundary int) { d.at = roundUp(d.at, boundary) }

// Padding skips to a boundary, or to the end if that comes first.
func (d *Decoder) Padding(boundary int) { d.at = max(d.at, min(roundUp(d.at, boundary), len(d.data))) }

var zeros [8]byte

func (d *Decoder) scalar(size int) []byte {
	at := roundUp(d.at, size)
	if d.at = at + size; at+size > len(d.data) {
		return zeros[:size] // End finds that the data was short
	}
	return d.data[at : at+size]
}

// Uint8 reads an octet.
func (d *Decoder) Uint8() uint8 { return d.scalar(1)[0] }

// Uint16 reads a big-endian number on its boundary.
func (d *Decoder) Uint16() uint16 { return binary.BigEndian.Uint16(d.scalar(2)) }

// Uint32 reads a big-endian number on its boundary.
func (d *Decoder) Uint32() uint32 { return binary.BigEndian.Uint32(d.scalar(4)) }

// Uint64 reads a big-endian number on its boundary.
func (d *Decoder) Uint64() uint64 { return binary.BigEndian.Uint64(d.scalar(8)) }

// Float32 reads a big-endian number on its boundary.
func (d *Decoder) Float32() float32 { return math.Float32frombits(d.Uint32()) }

// Float64 reads a big-endian number on its boundary.
func (d *Decoder) Float64() float64 { return math.Float64frombits(d.Uint64()) }

// Raw reads an untyped value.
func (d *Decoder) Raw(v *[]byte) {
	Empty(d, v)
	*v, d.at = append(*v, d.data...), len(d.data)
}

// Empty prepares a slice to be read into.
func Empty[S ~[]T, T any](d *Decoder, v *S) {
	if *v = (*v)[:0]; d.Fresh {
		*v = nil
	}
}

// Grow lengthens a slice by one element, whose own slices may be used again, and returns it.
func Grow[S ~[]T, T any](v *S) *T {
	n := len(*v)
	*v = slices.Grow(*v, 1)[:n+1]
	return &(*v)[n]
}

// Elements steps through an array.
type Elements struct {
	d        *Decoder
	a        *Array
	left     int // below 0 for an array that runs to the end of the data
	previous int
}

// Open begins an array.
func (d *Decoder) Open(a *Array) Elements {
	n := d.takeCount()
	if d.Align(a.Align); d.at > len(d.data) {
		d.short()
	}
	switch a.Encoding {
	case model.FixedArray:
		n = a.Min
	case model.VariableArray:
		n = int(min(d.Uint32(), math.MaxInt32))
	case model.NullTerminatedArray:
		if n = a.terminator(d.data[d.at:]); n < 0 {
			d.fail("%s lacks its closing zero", a.Name)
		}
	}
	if max(n, 0) > len(d.data)-d.at {
		d.short()
	}
	return Elements{d: d, a: a, left: n, previous: -1}
}

// Next reports whether there is another element to read.
func (e *Elements) Next() bool {
	d := e.d
	switch {
	case d.at > len(d.data):
		d.short()
	case d.at == e.previous:
		d.fail("an element of %s must take at least one byte", e.a.Name)
	}
	if d.err == nil && (e.left > 0 || e.left < 0 && roundUp(d.at, e.a.Unit) < len(d.data)) {
		e.left, e.previous = e.left-1, d.at
		return true
	}
	e.close()
	return false
}

func (e *Elements) close() {
	if e.a.Encoding == model.NullTerminatedArray {
		e.d.at += e.a.Unit
	}
}

// Units returns the octets or characters of an array, without copying them.
func (d *Decoder) Units(a *Array) []byte {
	e := d.Open(a)
	if e.left < 0 {
		e.left = (len(d.data) - d.at) / a.Unit
	}
	if e.left > (len(d.data)-d.at)/a.Unit {
		d.short()
	}
	if d.err != nil {
		return nil
	}
	units := d.data[d.at:][:e.left*a.Unit]
	d.at += len(units)
	e.close()
	return units
}

// Bytes reads an array of octets.
func (d *Decoder) Bytes(a *Array, v *[]byte) {
	Empty(d, v)
	*v = append(*v, d.Units(a)...)
}

func (d *Decoder) utf8(a *Array) []byte {
	units := d.Units(a)
	d.text = d.text[:0]
	for i := 0; i < len(units); i += a.Unit {
		r := rune(units[i])
		if a.Unit == 2 {
			r = r<<8 | rune(units[i+1])
		}
		if utf16.IsSurrogate(r) && i+3 < len(units) {
			if pair := utf16.DecodeRune(r, rune(binary.BigEndian.Uint16(units[i+2:]))); pair != utf8.RuneError {
				r, i = pair, i+2
			}
		}
		d.text = utf8.AppendRune(d.text, r)
	}
	if a.Encoding == model.FixedArray {
		return bytes.TrimRight(d.text, "\x00")
	}
	return d.text
}

func (d *Decoder) store(v *string, text []byte) {
	if *v == string(text) {
		return
	}
	var ok bool
	if *v, ok = d.known[string(text)]; ok {
		return
	}
	if d.known == nil || len(d.known) == mostKnownTexts {
		d.known = map[string]string{}
	}
	if *v = string(text); len(text) <= longestKnownText {
		d.known[*v] = *v
	}
}

// Text reads a string.
func (d *Decoder) Text(a *Array, v *string) { d.store(v, d.utf8(a)) }

// Object reads an object id.
func (d *Decoder) Object(id *model.ObjectID) {
	var text string
	d.store(&text, d.utf8(&objectText))
	if *id = (model.ObjectID{}); text == "" {
		return
	}
	var err error
	if *id, err = model.ParseObjectID(text); err != nil {
		d.fail("%w", err)
	}
}

// OpenExtension reads the size of an extendable variant's alternative and confines the Decoder to it.
// It returns what CloseExtension needs.
func (d *Decoder) OpenExtension(boundary int) (whole []byte) {
	size := int(min(d.Uint32(), math.MaxInt32))
	if size > 0 {
		d.Align(boundary)
	}
	if whole = d.data; size > len(d.data)-d.at {
		d.short()
	} else {
		d.data = d.data[:d.at+size]
	}
	return whole
}

// CloseExtension skips what is left of the alternative, which is all of one that the model does not know.
func (d *Decoder) CloseExtension(whole []byte) {
	if d.at > len(d.data) {
		d.short()
	}
	d.at, d.data = len(d.data), whole
}
