package model

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// binaryVersion is the first byte of the binary form. Saves hold that form, so
// any change to it needs a new version.
const binaryVersion = 1

var errDamaged = errors.New("the binary form of the model is damaged")

// MarshalBinary returns a compact form of the model, the same for the same
// model, which keeps numbering and places but no semantics. The result is
// cached and must not be changed.
func (m *Model) MarshalBinary() ([]byte, error) { return m.binaryFormOf(), nil }

// Unmarshal is the inverse of MarshalBinary. It is safe on any input.
func Unmarshal(data []byte) (*Model, error) {
	switch {
	case len(data) == 0 || len(data) > maxFileSize:
		return nil, errDamaged
	case data[0] != binaryVersion:
		return nil, fmt.Errorf("the model is in binary format %d, and this program reads format %d", data[0], binaryVersion)
	}
	c, s := &coder{data: data[1:], reading: true}, new(schema)
	if s.code(c); c.damaged || len(c.data) > 0 {
		return nil, errDamaged
	}
	return link(s, nil)
}

func (s *schema) marshal() []byte { return s.write(false) }

// content is the same for two copies of one model, wherever their files lie.
func (s *schema) content() []byte { return s.write(true) }

func (s *schema) write(placeless bool) []byte {
	c := &coder{data: []byte{binaryVersion}, numbers: map[string]uint64{}, placeless: placeless}
	s.code(c)
	return c.data[:len(c.data):len(c.data)]
}

// coder reads or writes, so that one description serves both directions. A
// string is spelled out once, and given by its number from then on.
type coder struct {
	data             []byte
	reading, damaged bool
	placeless        bool
	strings          []string
	numbers          map[string]uint64
	items            int
}

func number[T ~int | ~int64 | ~uint8 | ~uint64](c *coder, v *T) {
	if !c.reading {
		c.data = binary.AppendUvarint(c.data, uint64(*v))
		return
	}
	n, size := binary.Uvarint(c.data)
	if size <= 0 {
		c.damaged = true
		return
	}
	*v, c.data = T(n), c.data[size:]
}

// choice is a number from 0 to last.
func choice[T ~uint8](c *coder, v *T, last T) {
	if number(c, v); *v > last {
		c.damaged = true
	}
}

func (c *coder) flag(v *bool) {
	var n uint8
	if *v {
		n = 1
	}
	if number(c, &n); c.reading {
		*v = n != 0
	}
}

// text is twice the length followed by the bytes, or twice the number plus one.
func (c *coder) text(s *string) {
	if !c.reading {
		tag, known := c.numbers[*s]
		if known {
			number(c, &tag)
			return
		}
		c.numbers[*s] = uint64(2*len(c.numbers) + 1)
		c.data = append(binary.AppendUvarint(c.data, uint64(2*len(*s))), *s...)
		return
	}
	var tag uint64
	switch number(c, &tag); {
	case tag%2 == 1 && tag/2 < uint64(len(c.strings)):
		*s = c.strings[tag/2]
	case tag%2 == 0 && tag/2 <= uint64(len(c.data)):
		*s, c.data = string(c.data[:tag/2]), c.data[tag/2:]
		c.strings = append(c.strings, *s)
	default:
		c.damaged = true
	}
}

func list[T any](c *coder, items *[]T, each func(*T)) {
	n := uint64(len(*items))
	number(c, &n)
	for i := uint64(0); i < n && !c.damaged; i++ {
		if c.reading {
			c.items++
			*items, c.damaged = append(*items, *new(T)), c.items > maxSlots
		}
		each(&(*items)[i])
	}
}

func (c *coder) declared(name *string, place *Place) {
	c.text(name)
	if !c.placeless {
		c.text(&place.File)
		number(c, &place.Line)
	}
}

func (c *coder) delivery(d *Delivery, dimensions *[]string) {
	choice(c, &d.Order, Receive)
	c.text(&d.Transportation)
	list(c, dimensions, c.text)
}

func (s *schema) code(c *coder) {
	c.text(&s.name)
	s.objects.code(c)
	s.interactions.code(c)
	list(c, &s.types, func(d *typeDecl) { d.code(c) })
	list(c, &s.dimensions, func(d *Dimension) {
		c.declared(&d.Name, &d.Place)
		number(c, &d.UpperBound)
	})
	list(c, &s.rates, func(r *UpdateRate) {
		c.declared(&r.Name, &r.Place)
		bits := math.Float64bits(r.Hertz)
		if number(c, &bits); c.reading {
			r.Hertz = math.Float64frombits(bits)
		}
	})
}

func (t *tree) code(c *coder) {
	list(c, &t.classes, func(d *classDecl) {
		c.declared(&d.name, &d.place)
		c.delivery(&d.Delivery, &d.dimensions)
		list(c, &d.directed, c.text)
	})
	list(c, &t.attributes, func(d *attributeDecl) {
		c.declared(&d.name, &d.place)
		c.delivery(&d.Delivery, &d.dimensions)
		c.text(&d.class)
		c.text(&d.typ)
	})
}

func (d *typeDecl) code(c *coder) {
	c.declared(&d.name, &d.place)
	choice(c, &d.form, variantForm)
	c.text(&d.base)
	c.text(&d.encoding)
	choice(c, &d.kind, KindChar)
	number(c, &d.bits)
	c.flag(&d.littleEndian)
	c.text(&d.cardinality)
	c.text(&d.discriminant)
	c.flag(&d.closed)
	list(c, &d.enumerators, func(e *enumeratorDecl) {
		c.declared(&e.Name, &e.place)
		number(c, &e.Value)
	})
	list(c, &d.members, func(m *memberDecl) {
		c.declared(&m.name, &m.place)
		c.text(&m.typ)
		c.text(&m.rule)
	})
}
