package model

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"math"
	"reflect"

	"github.com/alsp/alsp/internal/jsonnum"
)

// goValues are the rules of encoding/json, except that floats need not be
// finite, a nil slice is empty, and an array of bytes is like a slice of them.
var goValues = json.JoinOptions(
	jsonv1.DefaultOptionsV1(), jsonv1.FormatByteArrayAsArray(false), json.FormatNilSliceAsNull(false),
	json.WithMarshalers(json.MarshalToFunc(marshalNumber)), json.WithUnmarshalers(json.UnmarshalFromFunc(unmarshalNonFinite)),
)

func marshalNumber(e *jsontext.Encoder, pointer any) error {
	if n, ok := pointer.(*jsonv1.Number); ok {
		return e.WriteValue([]byte(*n))
	}
	if v := reflect.ValueOf(pointer).Elem(); v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)) {
		return e.WriteValue(jsonnum.AppendFloat(nil, v.Float(), 64))
	}
	return errors.ErrUnsupported
}

func unmarshalNonFinite(d *jsontext.Decoder, pointer any) error {
	v := reflect.ValueOf(pointer).Elem()
	if !v.CanFloat() || d.PeekKind() != '"' {
		return errors.ErrUnsupported
	}
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	f, ok := jsonnum.NonFinite([]byte(token.String()))
	if !ok {
		return errors.New("a string cannot be stored in a float")
	}
	v.SetFloat(f)
	return nil
}

// Append appends any Go value whose JSON form fits the type: maps, structs,
// slices, an ObjectID, a json.RawMessage. Field names match in any case.
func (t *Type) Append(dst []byte, v any) ([]byte, error) {
	switch v := v.(type) {
	case float64:
		return t.AppendFloat(dst, v)
	case jsonv1.RawMessage:
		return t.FromJSON(dst, v)
	}
	src, err := json.Marshal(v, goValues)
	if err != nil {
		return dst, err
	}
	return t.fromJSON(dst, src, writing{start: len(dst), looseCase: true})
}

// Decode stores a value as json.Unmarshal would store its JSON form. Floats
// that are not finite can be stored too.
func (t *Type) Decode(data []byte, into any) error {
	src, err := t.ToJSON(nil, data)
	if err != nil {
		return err
	}
	return json.Unmarshal(src, into, goValues)
}
