package model

import (
	"strings"
)

// TypeKind says what a type's values are, and so what their JSON form is.
type TypeKind uint8

// The kinds of type.
const (
	KindRaw     TypeKind = iota // untyped: the whole value, as it is; base64 in JSON
	KindBool                    // Elem holds 0 or 1
	KindInt                     // two's complement, Size bytes
	KindUint                    // Size bytes; octets too
	KindFloat                   // IEEE 754, Size bytes
	KindChar                    // one ISO 8859-1 byte or one UTF-16 unit; a string in JSON
	KindEnum                    // Elem holds the value of one of the Enumerators
	KindString                  // an array of KindChar
	KindObject                  // a string that holds an ObjectID, or is empty
	KindBytes                   // an array of octets; base64 in JSON
	KindArray                   // any other array of Elem
	KindRecord                  // Fields, each on its own boundary
	KindVariant                 // Discriminant, then the alternative that it selects
	KindPadding                 // zeros up to a multiple of Len; left out of JSON
)

// Encoding says how an array ends, or how a variant is framed.
type Encoding uint8

// The encodings. Array elements lie each on its own boundary, with no padding
// after the last, and so none after a count of zero.
const (
	// FixedArray has exactly Len elements. Shorter text is filled with zeros.
	FixedArray Encoding = iota + 1
	// VariableArray begins with a 32-bit big-endian count.
	VariableArray
	// LengthlessArray runs to the end of the value, unless Field.Count is set.
	LengthlessArray
	// NullTerminatedArray ends with an element that is zero.
	NullTerminatedArray
	// PlainVariant pads to a multiple of AlternativeAlign, where the alternative, if any, follows.
	PlainVariant
	// ExtendedVariant puts the alternative's size, in 32 big-endian bits on
	// their own boundary, after the discriminant, and goes on like PlainVariant.
	// The size counts no padding before the alternative.
	ExtendedVariant
)

// Type is a data type and its codec. Values are in the encodings of IEEE
// 1516.2; boundaries count from the first byte of the whole value. A type may
// contain itself by way of a variant or an array that can be empty.
type Type struct {
	Name         string
	Kind         TypeKind
	Encoding     Encoding // of strings, bytes, arrays and variants
	Size         int      // of every value in bytes, or 0 when it varies or a part is an empty record
	Align        int      // the octet boundary value: 1, 2, 4 or 8
	LittleEndian bool

	Elem     *Type // an array's element, or the integer behind an enumeration
	Len      int   // see FixedArray and KindPadding
	Min, Max int   // the elements that may be written to an array

	Fields []Field

	Enumerators []Enumerator
	// Closed is set for YAML enumerations. Any other enumeration also carries
	// values that it does not list, as numbers in JSON.
	Closed bool

	Discriminant     Field
	Alternatives     []Alternative
	AlternativeAlign int

	Semantics string
	Place     Place

	values       map[string]int64
	names        map[int64]int // into Enumerators
	alternatives map[int64]int // into Alternatives
	plain        bool          // any Size bytes are a valid value
}

// Field is a part of a record or of a variant.
type Field struct {
	Name string
	Type *Type
	// Count, when set, gives the number of elements of a lengthless array: the
	// sum of the terms.
	Count     []Term
	Semantics string

	key string // `"Name":`
}

// Term is the product of Factor and some earlier integer fields of a record.
type Term struct {
	Factor int64
	Fields []int
}

// Enumerator is a named value. Of two with one name or value, the first holds.
type Enumerator struct {
	Name  string
	Value int64
}

// Alternative is a branch of a variant. Its Type is nil when it holds nothing.
type Alternative struct {
	Field
	Values []int64 // the discriminants that select it
	Other  bool    // whether all that select no other branch do
}

// String returns the name that a YAML model would use.
func (t *Type) String() string {
	element := strings.TrimLeft(t.Name, "[]")
	for short, full := range shortNames {
		if full == element {
			return strings.TrimSuffix(t.Name, element) + short
		}
	}
	return t.Name
}

// Alternative returns the branch that a discriminant selects, or nil when
// nothing follows that discriminant.
func (t *Type) Alternative(discriminant int64) *Alternative {
	i, ok := t.alternatives[discriminant]
	for j := 0; !ok && j < len(t.Alternatives); j++ {
		i, ok = j, t.Alternatives[j].Other
	}
	if !ok || t.Alternatives[i].Type == nil {
		return nil
	}
	return &t.Alternatives[i]
}

func roundUp(n, boundary int) int { return (n + boundary - 1) &^ (boundary - 1) }

// pad appends zeros until the value that starts at dst[start] is on a boundary.
func pad(dst []byte, start, boundary int) []byte {
	for (len(dst)-start)&(boundary-1) != 0 {
		dst = append(dst, 0)
	}
	return dst
}

// part returns a field of a record. A variant's parts are its discriminant and
// then its alternatives.
func (t *Type) part(k int) *Field {
	switch {
	case t.Kind == KindRecord:
		return &t.Fields[k]
	case k == 0:
		return &t.Discriminant
	}
	return &t.Alternatives[k-1].Field
}

func (t *Type) parts() int {
	if t.Kind == KindVariant {
		return 1 + len(t.Alternatives)
	}
	return len(t.Fields)
}
