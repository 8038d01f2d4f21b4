package filter

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
	"unsafe"

	"github.com/alsp/alsp/internal/syntax"
	"github.com/alsp/alsp/model"
)

// reader turns an encoded value into something that Go can order.
type reader[T cmp.Ordered] func(data []byte) (T, bool)

func compileComparison(t *model.Type, node *syntax.Filter) (test, error) {
	switch t.Kind {
	case model.KindFloat:
		return compareAs(floats(t), t, node)
	case model.KindInt, model.KindUint:
		return compareIntegers(t, node)
	case model.KindEnum:
		return compareAs(integers(t), t, node)
	case model.KindBool:
		return compareAs(truths(t), t, node)
	case model.KindString, model.KindChar, model.KindObject, model.KindBytes, model.KindRaw:
		return compareAs(units(t), t, node)
	case model.KindRecord, model.KindVariant:
		return nil, fmt.Errorf("%v is a record: test one of its fields, after a dot", t)
	}
	return nil, fmt.Errorf("%v is an array, which a filter cannot test", t)
}

// compareIntegers is exact if the type can hold the literals. With others, such as 2.5, it compares floats.
func compareIntegers(t *model.Type, node *syntax.Filter) (exact test, err error) {
	if t.Kind == model.KindUint && t.Size == 8 {
		exact, err = compareAs(unsigned64(t), t, node)
	} else {
		exact, err = compareAs(integers(t), t, node)
	}
	if err == nil {
		return exact, nil
	}
	numbers, notNumbers := parseNumbers(node.Literals)
	if notNumbers != nil {
		return nil, err
	}
	return comparison(node.Op, floats(t), numbers), nil
}

func parseNumbers(literals []string) ([]float64, error) {
	numbers := make([]float64, len(literals))
	for i, literal := range literals {
		var err error
		if numbers[i], err = strconv.ParseFloat(literal, 64); err != nil {
			return nil, fmt.Errorf("%.40s is out of range", literal)
		}
	}
	return numbers, nil
}

// compareAs sends the literals through the codec, so that they are checked and rounded as values are.
func compareAs[T cmp.Ordered](read reader[T], t *model.Type, node *syntax.Filter) (test, error) {
	operands := make([]T, len(node.Literals))
	for i, literal := range node.Literals {
		data, err := t.FromJSON(nil, []byte(literal))
		if err != nil {
			return nil, err
		}
		operands[i], _ = read(data)
	}
	return comparison(node.Op, read, operands), nil
}

func comparison[T cmp.Ordered](op syntax.Op, read reader[T], operands []T) test {
	holds := relation(op, operands)
	return func(data []byte) bool {
		v, ok := read(data)
		return ok && holds(v)
	}
}

func relation[T cmp.Ordered](op syntax.Op, operands []T) func(T) bool {
	first, last := operands[0], operands[len(operands)-1]
	switch op {
	case syntax.NotEqual:
		return func(v T) bool { return v != first }
	case syntax.Less:
		return func(v T) bool { return v < first }
	case syntax.AtMost:
		return func(v T) bool { return v <= first }
	case syntax.Greater:
		return func(v T) bool { return v > first }
	case syntax.AtLeast:
		return func(v T) bool { return v >= first }
	case syntax.Equal, syntax.Between:
		return func(v T) bool { return first <= v && v <= last }
	}
	set := make(map[T]bool, len(operands))
	for _, operand := range operands {
		set[operand] = true
	}
	return func(v T) bool { return set[v] }
}

func floats(t *model.Type) reader[float64] {
	return func(data []byte) (float64, bool) {
		v, err := t.Float(data)
		return v, err == nil
	}
}

func integers(t *model.Type) reader[int64] {
	return func(data []byte) (int64, bool) {
		v, err := t.Int(data)
		return v, err == nil
	}
}

// truths reads 1 for whatever the codec takes for true, which is any number but 0.
func truths(t *model.Type) reader[int] {
	return func(data []byte) (int, bool) {
		v, err := t.Bool(data)
		if v {
			return 1, true
		}
		return 0, err == nil
	}
}

func unsigned64(t *model.Type) reader[uint64] {
	return func(data []byte) (uint64, bool) {
		if len(data) != 8 {
			return 0, false
		}
		v := binary.BigEndian.Uint64(data)
		if t.LittleEndian {
			v = bits.ReverseBytes64(v)
		}
		return v, true
	}
}

// units reads text or octets as they are encoded, less the framing, which orders them by code unit.
func units(t *model.Type) reader[string] {
	const countSize = 4
	return func(data []byte) (string, bool) {
		switch {
		case t.Encoding == model.VariableArray && len(data) < countSize:
			return "", false
		case t.Encoding == model.VariableArray:
			// Some encoders fill a value up to its boundary, so the count says where it ends.
			end := countSize + uint64(binary.BigEndian.Uint32(data))*uint64(t.Elem.Size)
			if end > uint64(len(data)) {
				return "", false
			}
			data = data[countSize:end]
		case t.Encoding == model.FixedArray && t.Kind == model.KindString && t.Elem.Size == 1:
			// C programs leave anything behind the end of a short text.
			data, _, _ = bytes.Cut(data, []byte{0})
		}
		return unsafe.String(unsafe.SliceData(data), len(data)), true // compared at once, and not kept
	}
}
