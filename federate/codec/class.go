// Package codec is what the code from "alsp gen" is built on: descriptions of classes, and the pieces of the
// IEEE 1516.2 encodings. Programs have no need to import it.
//
// An Encoder and a Decoder keep their first error, so that generated code is a plain list of fields.
// Package model has the same rules for types that are known only at run time, and a test holds the two equal.
package codec

import (
	"fmt"
	"hash/fnv"
	"io"

	"github.com/alsp/alsp/model"
)

// Class describes a generated object class or interaction kind.
type Class struct {
	Name        string // dotted
	Index       int    // in the generated list, where a parent comes before its children
	Interaction bool
	Parent      *Class
	// Attributes are those that the class adds to its parent's. An object's slots start at 1, and a kind's at 0.
	Attributes []Attribute
	New        func() Message
	// Up returns the part of an object that is its parent class.
	Up func(Message) Message
}

// Message is a generated object or interaction.
type Message interface {
	// Describe works on a nil pointer too.
	Describe() *Class
	Encode(e *Encoder, slot int)
	Decode(d *Decoder, slot int)
}

// Attribute is an attribute or parameter of any type.
type Attribute interface{ Describe() *Member }

// Member describes an attribute or a parameter.
type Member struct {
	Name   string
	Slot   int
	Layout uint32 // of its type
}

// Describe returns m.
func (m *Member) Describe() *Member { return m }

// String returns the name in the model.
func (m *Member) String() string { return m.Name }

// Typed is an attribute whose values are of type V.
type Typed[V any] struct {
	Member
	Decode func(*Decoder, *V)
}

// Layout sums up how a type is encoded, which shows when generated code is older than its model. It leaves out
// what another module may add without harm: open enumerators, and the alternatives of extendable variants.
func Layout(t *model.Type) uint32 {
	sum := fnv.New32a()
	writeLayout(sum, t, map[*model.Type]int{})
	return sum.Sum32()
}

func writeLayout(w io.Writer, t *model.Type, seen map[*model.Type]int) {
	if n, ok := seen[t]; ok || t == nil {
		fmt.Fprint(w, "#", n)
		return
	}
	seen[t] = len(seen) + 1
	fmt.Fprintf(w, "(%d %d %d %d %d %v", t.Kind, t.Encoding, t.Size, t.Align, t.Len, t.LittleEndian)
	if t.Closed {
		fmt.Fprint(w, t.Enumerators)
	}
	writeLayout(w, t.Elem, seen)
	writeLayout(w, t.Discriminant.Type, seen)
	for _, f := range t.Fields {
		fmt.Fprint(w, f.Name)
		writeLayout(w, f.Type, seen)
	}
	for i := 0; t.Encoding == model.PlainVariant && i < len(t.Alternatives); i++ {
		fmt.Fprint(w, t.Alternatives[i].Values)
		writeLayout(w, t.Alternatives[i].Type, seen)
	}
	fmt.Fprint(w, ")")
}

// Array describes how an array, a string or a run of octets is framed.
type Array struct {
	Name     string
	Encoding model.Encoding
	Min, Max int
	Align    int
	// Unit is an element's boundary, which for characters, octets and other scalars is also its size.
	Unit int
}

const countSize = 4

func roundUp(n, boundary int) int { return (n + boundary - 1) &^ (boundary - 1) }

// terminator returns the number of units before the first that is zero, or -1.
func (a *Array) terminator(data []byte) int {
	var zero [8]byte
	for at := 0; at+a.Unit <= len(data); at += a.Unit {
		if string(data[at:at+a.Unit]) == string(zero[:a.Unit]) {
			return at / a.Unit
		}
	}
	return -1
}

// progress is what an Encoder and a Decoder have in common.
type progress struct {
	err     error
	depth   int
	counted bool
	count   int
}

func (p *progress) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

// Count gives the length of the lengthless array that follows. It is a float so that products cannot wrap around.
func (p *progress) Count(n float64) { p.counted, p.count = true, int(min(n, 1<<31-1)) }

func (p *progress) takeCount() int {
	if !p.counted {
		return -1
	}
	p.counted = false
	return p.count
}

// Enter goes into a value that may contain its own type, and reports whether to go on. Leave must follow if so.
func (p *progress) Enter() bool {
	if p.depth >= model.MaxNesting {
		p.fail("the value is nested more than %d deep", model.MaxNesting)
	}
	if p.err != nil {
		return false
	}
	p.depth++
	return true
}

// Leave undoes Enter.
func (p *progress) Leave() { p.depth-- }

// Listed fails unless a value of a closed enumeration is one of the first n.
func (p *progress) Listed(name string, v, n int64) {
	if v < 0 || v >= n {
		p.fail("%s has no enumerator with the value %d", name, v)
	}
}

// Bit returns 1 for true and 0 for false.
func Bit(v bool) uint8 {
	if v {
		return 1
	}
	return 0
}

// Filled returns *p, after pointing it at a zero value if it was nil.
func Filled[T any](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}
