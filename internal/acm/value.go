package acm

import (
	"github.com/alsp/alsp/model"
)

// Value is an attribute or parameter on its way out, in whatever form the simulation has it.
type Value struct {
	name  string
	form  form
	float float64
	int   int64
	text  string
	data  []byte
	any   any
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
)

// Float returns a Value for any numeric type that can hold v.
func Float(name string, v float64) Value { return Value{name: name, form: formFloat, float: v} }

// Int returns a Value for any numeric type that can hold v.
func Int(name string, v int64) Value { return Value{name: name, form: formInt, int: v} }

// Bool returns a Value for a boolean type.
func Bool(name string, v bool) Value {
	if v {
		return Value{name: name, form: formBool, int: 1}
	}
	return Value{name: name, form: formBool}
}

// String returns a Value for a string, an enumeration or an object id.
func String(name, v string) Value { return Value{name: name, form: formString, text: v} }

// Bytes returns a Value for an array of bytes.
func Bytes(name string, v []byte) Value { return Value{name: name, form: formBytes, data: v} }

// JSON returns a Value that is written as JSON.
func JSON(name string, v []byte) Value { return Value{name: name, form: formJSON, data: v} }

// Encoded returns a Value that is in the encoding of its type already.
func Encoded(name string, v []byte) Value { return Value{name: name, form: formEncoded, data: v} }

// Any returns a Value for whatever model.Type.Append takes.
func Any(name string, v any) Value { return Value{name: name, any: v} }

func (v *Value) append(b []byte, t *model.Type) ([]byte, error) {
	switch v.form {
	case formFloat:
		return t.AppendFloat(b, v.float)
	case formInt:
		return t.AppendInt(b, v.int)
	case formBool:
		return t.AppendBool(b, v.int != 0)
	case formString:
		return t.AppendString(b, v.text)
	case formBytes:
		return t.AppendBytes(b, v.data)
	case formJSON:
		return t.FromJSON(b, v.data)
	case formEncoded:
		return append(b, v.data...), t.Check(v.data)
	default:
		return t.Append(b, v.any)
	}
}
