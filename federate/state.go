package federate

import (
	"bytes"
	"encoding"
	"encoding/gob"
	"fmt"
	"reflect"
)

// Keep names state of the program's own that belongs in every save and mark. The pointer's target is stored with
// encoding/gob, so its fields must be exported; a *rand.PCG will do too. Keep the ID of an object, not a pointer.
// Objects, callbacks, scheduled work and what check functions need are kept anyway.
func (f *Federate) Keep(name string, pointer any) {
	t := reflect.TypeOf(pointer)
	switch {
	case f.ctx != nil:
		f.must(fmt.Errorf("the state %q is named too late: call Keep before Run", name))
	case t == nil || t.Kind() != reflect.Pointer || reflect.ValueOf(pointer).IsNil():
		f.must(fmt.Errorf("the state %q is a %T: Keep needs a pointer", name, pointer))
	case f.kept[name] != nil:
		f.must(fmt.Errorf("the state %q is named twice", name))
	case f.must(storable(name, t, map[reflect.Type]bool{})):
		if f.kept == nil {
			f.kept = map[string]any{}
		}
		f.kept[name] = pointer
	}
}

// storable refuses what gob would leave out without a word.
func storable(path string, t reflect.Type, seen map[reflect.Type]bool) error {
	pointer := reflect.PointerTo(t)
	if seen[t] || pointer.Implements(reflect.TypeFor[encoding.BinaryMarshaler]()) || pointer.Implements(reflect.TypeFor[gob.GobEncoder]()) {
		return nil
	}
	if seen[t] = true; pointer.Implements(reflect.TypeFor[Instance]()) && t.Kind() == reflect.Struct {
		return fmt.Errorf("%s cannot be saved, because it is an object: keep its ID", path)
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return storable(path, t.Elem(), seen)
	case reflect.Func, reflect.Chan:
		return fmt.Errorf("%s cannot be saved, because it is a %v", path, t.Kind())
	case reflect.Struct:
		for field := range t.Fields() {
			if !field.IsExported() {
				return fmt.Errorf("%s.%s cannot be saved, because it is not exported", path, field.Name)
			}
			if err := storable(path+"."+field.Name, field.Type, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

func pack(pointers ...any) ([]byte, error) {
	var data bytes.Buffer
	encoder := gob.NewEncoder(&data)
	for _, pointer := range pointers {
		if err := encoder.Encode(pointer); err != nil {
			return nil, err
		}
	}
	return data.Bytes(), nil
}

// unpack zeroes its targets first, because gob stores no zeros.
func unpack(data []byte, pointers ...any) error {
	decoder := gob.NewDecoder(bytes.NewReader(data))
	for _, pointer := range pointers {
		reflect.ValueOf(pointer).Elem().SetZero()
		if err := decoder.Decode(pointer); err != nil {
			return err
		}
	}
	return nil
}

func (f *Federate) packKept() (packed map[string][]byte, err error) {
	packed = map[string][]byte{}
	for name, pointer := range f.kept {
		if packed[name], err = pack(pointer); err != nil {
			return nil, fmt.Errorf("the state %q: %w", name, err)
		}
	}
	return packed, nil
}

func (f *Federate) unpackKept(packed map[string][]byte) error {
	for name, pointer := range f.kept {
		if packed[name] == nil {
			return fmt.Errorf("the save has no state %q", name)
		}
		if err := unpack(packed[name], pointer); err != nil {
			return fmt.Errorf("the state %q: %w", name, err)
		}
	}
	return nil
}
