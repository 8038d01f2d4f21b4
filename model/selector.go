package model

import "fmt"

// Selector finds one part of a value without decoding the rest.
type Selector struct {
	Type  *Type // of the part
	steps []step
}

// step goes from a record or variant to one of its parts.
type step struct {
	from   *Type
	part   int
	offset int // of a record's field, or -1 when it depends on the value
}

// Select compiles a path of names of fields, discriminants and alternatives.
func (t *Type) Select(path ...string) (*Selector, error) {
	s := &Selector{Type: t}
	for _, name := range path {
		from := s.Type
		if from.parts() == 0 {
			return nil, fmt.Errorf("%v has no fields, so no %q", from, name)
		}
		k, err := from.findPart([]byte(name), 0, false)
		if err != nil {
			return nil, err
		}
		s.Type, s.steps = from.part(k).Type, append(s.steps, step{from, k, from.offset(k)})
	}
	return s, nil
}

func (t *Type) offset(part int) (at int) {
	if t.Kind == KindVariant {
		return -1
	}
	for _, f := range t.Fields[:part] {
		if f.Type.Size == 0 {
			return -1
		}
		at = roundUp(at, f.Type.Align) + f.Type.Size
	}
	return roundUp(at, t.Fields[part].Type.Align)
}

// Locate returns the bytes of the part. It reports false when a variant on the
// way holds another alternative, or when the data is short.
func (s *Selector) Locate(data []byte) ([]byte, bool) {
	at := 0
	for _, step := range s.steps {
		var ok bool
		if data, at, ok = step.follow(data, at); !ok {
			return nil, false
		}
	}
	if end := at + s.Type.Size; end > at && end <= len(data) {
		return data[at:end], true
	}
	end, err := s.Type.skip(data, at, uncounted)
	if err != nil {
		return nil, false
	}
	return data[at:end], true
}

// follow returns where the part begins, and data cut where it must have ended.
func (s step) follow(data []byte, at int) ([]byte, int, bool) {
	part := s.from.part(s.part)
	switch {
	case s.from.Kind == KindVariant && s.part == 0:
		return data, at, true
	case s.from.Kind == KindVariant:
		chosen, first, limit, err := s.from.branch(data, at)
		return data[:limit], first, err == nil && chosen != nil && chosen.Name == part.Name && chosen.Type == part.Type
	case part.Count != nil:
		_, end, err := s.from.walkRecord(nil, data, at, s.part+1, reading{})
		if err != nil {
			return nil, 0, false
		}
		data = data[:end]
	}
	if s.offset >= 0 {
		return data, at + s.offset, true
	}
	_, at, err := s.from.walkRecord(nil, data, at, s.part, reading{})
	return data, roundUp(at, part.Type.Align), err == nil
}
