package alsp

import (
	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/model"
)

// ObjectID names an object by the simulation that registered it and a number. It prints as "NAME:NUMBER".
type ObjectID = model.ObjectID

// Value is a named attribute or parameter to send. It is encoded as its type in the model requires, and
// copied before the call that takes it returns. Only [Any] allocates.
type Value = acm.Value

// Float is a value for any numeric type that can hold v.
func Float(name string, v float64) Value { return acm.Float(name, v) }

// Int is a value for any numeric type that can hold v.
func Int(name string, v int64) Value { return acm.Int(name, v) }

// Bool is a value for a boolean type.
func Bool(name string, v bool) Value { return acm.Bool(name, v) }

// String is a value for a string, an enumeration or an object id.
func String(name, v string) Value { return acm.String(name, v) }

// Bytes is a value for an array of bytes, or for an attribute with no type.
func Bytes(name string, v []byte) Value { return acm.Bytes(name, v) }

// JSON is a value of any type, written as in the text protocol.
func JSON(name string, text []byte) Value { return acm.JSON(name, text) }

// Encoded is a value that is in the IEEE 1516.2 encoding of its type already.
func Encoded(name string, data []byte) Value { return acm.Encoded(name, data) }

// Any is a value of any type, from a struct, map, slice or whatever else encoding/json would turn into its JSON form.
func Any(name string, v any) Value { return acm.Any(name, v) }
