package model

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/alsp/alsp/internal/suggest"
)

// put appends the low Size bytes of v in the type's byte order.
func (t *Type) put(dst []byte, v uint64) []byte {
	if t.LittleEndian {
		v = bits.ReverseBytes64(v) >> (64 - 8*t.Size)
	}
	switch t.Size {
	case 8:
		return binary.BigEndian.AppendUint64(dst, v)
	case 4:
		return binary.BigEndian.AppendUint32(dst, uint32(v))
	case 2:
		return binary.BigEndian.AppendUint16(dst, uint16(v))
	}
	return append(dst, byte(v))
}

// get is the inverse of put. The caller has checked the length of data.
func (t *Type) get(data []byte) (v uint64) {
	switch t.Size {
	case 8:
		v = binary.BigEndian.Uint64(data)
	case 4:
		v = uint64(binary.BigEndian.Uint32(data))
	case 2:
		v = uint64(binary.BigEndian.Uint16(data))
	default:
		return uint64(data[0])
	}
	if t.LittleEndian {
		v = bits.ReverseBytes64(v) >> (64 - 8*t.Size)
	}
	return v
}

func (t *Type) signed() bool { return t.Kind == KindInt || t.Elem != nil && t.Elem.Kind == KindInt }

// integer reads an integer or enumeration. A uint64 keeps its bits.
func (t *Type) integer(data []byte) int64 {
	v := int64(t.get(data))
	if spare := 64 - 8*t.Size; t.signed() {
		return v << spare >> spare
	}
	return v
}

func (t *Type) float(data []byte) float64 {
	if t.Size == 4 {
		return float64(math.Float32frombits(uint32(t.get(data))))
	}
	return math.Float64frombits(t.get(data))
}

func (t *Type) floatBits(v float64) uint64 {
	if t.Size == 4 {
		return uint64(math.Float32bits(float32(v)))
	}
	return math.Float64bits(v)
}

// AppendFloat appends v as any numeric type that can hold it.
func (t *Type) AppendFloat(dst []byte, v float64) ([]byte, error) {
	switch {
	case t.Kind == KindFloat:
		if t.Size == 8 || !math.IsInf(float64(float32(v)), 0) || math.IsInf(v, 0) {
			return t.put(dst, t.floatBits(v)), nil
		}
	case v == math.Trunc(v) && math.Abs(v) < 1<<64:
		return t.appendInteger(dst, uint64(math.Abs(v)), v < 0)
	}
	return dst, t.cannotHold(strconv.FormatFloat(v, 'g', -1, 64))
}

// AppendInt appends v as any numeric type or enumeration that can hold it.
func (t *Type) AppendInt(dst []byte, v int64) ([]byte, error) {
	if v < 0 {
		return t.appendInteger(dst, -uint64(v), true)
	}
	return t.appendInteger(dst, uint64(v), false)
}

func (t *Type) appendInteger(dst []byte, magnitude uint64, negative bool) ([]byte, error) {
	v, sign := magnitude, ""
	if negative = negative && magnitude != 0; negative {
		v, sign = -magnitude, "-"
	}
	switch t.Kind {
	case KindFloat:
		if negative {
			return t.put(dst, t.floatBits(-float64(magnitude))), nil
		}
		return t.put(dst, t.floatBits(float64(magnitude))), nil
	case KindInt, KindUint, KindEnum:
		if t.holds(magnitude, negative) && t.allows(int64(v)) {
			return t.put(dst, v), nil
		}
	}
	return dst, t.cannotHold(sign + strconv.FormatUint(magnitude, 10))
}

func (t *Type) holds(magnitude uint64, negative bool) bool {
	largest := uint64(math.MaxUint64) >> (64 - 8*t.Size)
	switch {
	case !t.signed():
		return !negative && magnitude <= largest
	case negative:
		return magnitude <= largest/2+1
	}
	return magnitude <= largest/2
}

func (t *Type) allows(v int64) bool {
	if !t.Closed {
		return true
	}
	_, listed := t.names[v]
	return listed
}

// AppendBool appends a truth value.
func (t *Type) AppendBool(dst []byte, v bool) ([]byte, error) {
	switch {
	case t.Kind != KindBool:
		return dst, t.cannotHold(strconv.FormatBool(v))
	case v:
		return t.put(dst, 1), nil
	}
	return t.put(dst, 0), nil
}

func (t *Type) appendEnumerator(dst, name []byte) ([]byte, error) {
	if v, ok := t.values[string(name)]; ok {
		return t.put(dst, uint64(v)), nil
	}
	unknown := excerpt(name)
	return dst, fmt.Errorf("%v has no enumerator %q%s", t, unknown, suggest.Hint(unknown, slices.Collect(maps.Keys(t.values))))
}

// Float reads a value of any numeric type.
func (t *Type) Float(data []byte) (float64, error) {
	switch {
	case t.Kind != KindFloat && t.Kind != KindInt && t.Kind != KindUint:
		return 0, fmt.Errorf("%v is not a number", t)
	case len(data) != t.Size:
		return 0, t.wrongSize(len(data))
	case t.Kind == KindFloat:
		return t.float(data), nil
	case t.Kind == KindUint:
		return float64(t.get(data)), nil
	}
	return float64(t.integer(data)), nil
}

// Int reads an integer, a whole float, or the number behind an enumerator or a
// truth value.
func (t *Type) Int(data []byte) (int64, error) {
	switch {
	case t.Kind < KindBool || t.Kind > KindEnum:
		return 0, fmt.Errorf("%v is not a number", t)
	case len(data) != t.Size:
		return 0, t.wrongSize(len(data))
	case t.Kind == KindFloat:
		v := t.float(data)
		if v != math.Trunc(v) || v < -(1<<63) || v >= 1<<63 {
			return 0, fmt.Errorf("%v is not a 64-bit integer", v)
		}
		return int64(v), nil
	}
	v := t.integer(data)
	if v < 0 && t.Kind == KindUint {
		return 0, fmt.Errorf("%d is too large for a signed 64-bit integer", uint64(v))
	}
	return v, nil
}

// Bool reads a truth value.
func (t *Type) Bool(data []byte) (bool, error) {
	if t.Kind != KindBool {
		return false, fmt.Errorf("%v is not a truth value", t)
	}
	v, err := t.Int(data)
	return v != 0, err
}

func (t *Type) wrongSize(n int) error { return fmt.Errorf("%v takes %d bytes, not %d", t, t.Size, n) }
