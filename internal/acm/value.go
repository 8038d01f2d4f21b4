package acm

import (
	"math"
	"unsafe"

	"github.com/alsp/alsp/model"
)

// Value is an attribute or parameter on its way out, in whatever form the simulation has it.
// Like slog.Value it keeps strings and slices as pointer and length, since every call copies several of them.
type Value struct {
	name   string
	form   form
	number uint64 // or the length of data
	data   *byte
	any    any
}

type form uint8

const (
	formAny form = iota
	formFloat
	formInt
	formBool
	formString
	formBytes
	formJSON
	formEncoded
	formOpaque
)

// Float returns a Value for any numeric type that can hold v.
func Float(name string, v float64) Value {
	return Value{name: name, form: formFloat, number: math.Float64bits(v)}
}

// Int returns a Value for any numeric type that can hold v.
func Int(name string, v int64) Value { return Value{name: name, form: formInt, number: uint64(v)} }

// Bool returns a Value for a boolean type.
func Bool(name string, v bool) Value {
	if v {
		return Value{name: name, form: formBool, number: 1}
	}
	return Value{name: name, form: formBool}
}

// String returns a Value for a string, an enumeration or an object id.
func String(name, v string) Value {
	return Value{name: name, form: formString, number: uint64(len(v)), data: unsafe.StringData(v)}
}

func ofBytes(name string, f form, v []byte) Value {
	return Value{name: name, form: f, number: uint64(len(v)), data: unsafe.SliceData(v)}
}

// Bytes returns a Value for an array of bytes.
func Bytes(name string, v []byte) Value { return ofBytes(name, formBytes, v) }

// JSON returns a Value that is written as JSON.
func JSON(name string, v []byte) Value { return ofBytes(name, formJSON, v) }

// Encoded returns a Value that is in the encoding of its type already.
func Encoded(name string, v []byte) Value { return ofBytes(name, formEncoded, v) }

// Opaque is Encoded without the check, for HLA, whose federates may send any bytes.
func Opaque(name string, v []byte) Value { return ofBytes(name, formOpaque, v) }

// Any returns a Value for whatever model.Type.Append takes.
func Any(name string, v any) Value { return Value{name: name, any: v} }

func (v *Value) bytes() []byte { return unsafe.Slice(v.data, v.number) }

func (v *Value) append(b []byte, t *model.Type) ([]byte, error) {
	switch v.form {
	case formFloat:
		return t.AppendFloat(b, math.Float64frombits(v.number))
	case formInt:
		return t.AppendInt(b, int64(v.number))
	case formBool:
		return t.AppendBool(b, v.number != 0)
	case formString:
		return t.AppendString(b, unsafe.String(v.data, v.number))
	case formBytes:
		return t.AppendBytes(b, v.bytes())
	case formJSON:
		return t.FromJSON(b, v.bytes())
	case formEncoded:
		return append(b, v.bytes()...), t.Check(v.bytes())
	case formOpaque:
		return append(b, v.bytes()...), nil
	default:
		return t.Append(b, v.any)
	}
}

// NameOfValue returns the attribute or parameter that v is for. It is no method, as Value is public.
func NameOfValue(v *Value) string { return v.name }

// AppendValue appends the encoding of v as a type.
func AppendValue(b []byte, v *Value, t *model.Type) ([]byte, error) { return v.append(b, t) }
