package model

import "encoding/json"

// Append appends a Go value whose JSON form fits the type.
func (t *Type) Append(dst []byte, v any) ([]byte, error) {
	switch v := v.(type) {
	case float64:
		return t.AppendFloat(dst, v)
	case json.RawMessage:
		return t.FromJSON(dst, v)
	}
	src, err := json.Marshal(v)
	if err != nil {
		return dst, err
	}
	return t.fromJSON(dst, src, writing{start: len(dst), looseCase: true})
}

// Decode stores a value as json.Unmarshal would store its JSON form.
func (t *Type) Decode(data []byte, into any) error {
	src, err := t.ToJSON(nil, data)
	if err != nil {
		return err
	}
	return json.Unmarshal(src, into)
}
