// Package modeltest makes random valid values for property tests.
package modeltest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/alsp/alsp/model"
)

// JSON returns the JSON form of a random value of t. Numbers favour the ends of
// their range. An enumeration's value is always one that it lists.
func JSON(t *model.Type, r *rand.Rand) []byte { return []byte(generator{r, 0}.value(t, anyLength)) }

// Value returns the encoding of a random value of t.
func Value(t *model.Type, r *rand.Rand) []byte {
	text := JSON(t, r)
	data, err := t.FromJSON(nil, text)
	if err != nil {
		panic(fmt.Sprintf("modeltest: %v refuses %s: %v", t, text, err))
	}
	return data
}

const (
	anyLength = -1
	deepest   = 8 // arrays below this depth are as short as they may be
)

type generator struct {
	*rand.Rand
	depth int
}

func quote(s string) string {
	text, _ := json.Marshal(s) // a string cannot fail
	return string(text)
}

func (g generator) value(t *model.Type, length int) string {
	if g.depth++; length == anyLength {
		if length = t.Min; g.depth < deepest {
			length += g.IntN(min(t.Max-t.Min, 4) + 1)
		}
	}
	switch t.Kind {
	case model.KindBool:
		return strconv.FormatBool(g.IntN(2) == 0)
	case model.KindInt:
		return strconv.FormatInt(int64(g.bits())>>(64-8*t.Size), 10)
	case model.KindUint:
		return strconv.FormatUint(g.bits()>>(64-8*t.Size), 10)
	case model.KindFloat:
		return g.float(t.Size)
	case model.KindChar:
		return g.text(t, 1)
	case model.KindEnum:
		if len(t.Enumerators) == 0 {
			return "0"
		}
		return quote(t.Enumerators[g.IntN(len(t.Enumerators))].Name)
	case model.KindString:
		return g.text(t.Elem, length)
	case model.KindObject:
		return quote(model.ObjectID{Origin: "origin", Number: g.bits()}.String())
	case model.KindRaw:
		return g.octets(g.IntN(9))
	case model.KindBytes:
		return g.octets(length)
	case model.KindArray:
		elements := make([]string, length)
		for i := range elements {
			elements[i] = g.value(t.Elem, anyLength)
			if t.Encoding == model.NullTerminatedArray && isZero(t.Elem, elements[i]) {
				elements[i] = map[bool]string{true: "true", false: "1"}[t.Elem.Kind == model.KindBool]
			}
		}
		return "[" + strings.Join(elements, ",") + "]"
	case model.KindRecord:
		return g.record(t)
	case model.KindVariant:
		return g.variant(t)
	}
	return "null"
}

func isZero(t *model.Type, text string) bool {
	data, _ := t.FromJSON(nil, []byte(text)) // it was made to fit
	return slices.Max(data) == 0
}

func (g generator) bits() uint64 {
	return []uint64{0, math.MaxUint64, 1 << 63, math.MaxInt64, g.Uint64(), g.Uint64()}[g.IntN(6)]
}

func (g generator) float(size int) string {
	v := math.Float64frombits(g.Uint64())
	if size == 4 {
		v = float64(math.Float32frombits(g.Uint32()))
	}
	if g.IntN(4) == 0 || math.IsNaN(v) || math.IsInf(v, 0) {
		return []string{`"NaN"`, `"Infinity"`, `"-Infinity"`, "0", "-0", "1", "0.5"}[g.IntN(7)]
	}
	return strconv.FormatFloat(v, 'g', -1, 8*size)
}

// text returns a string of n characters of the given type.
func (g generator) text(character *model.Type, n int) string {
	alphabet := []rune("aZ9 \"\\\n")
	if character.Size == 2 {
		alphabet = append(alphabet, 'é', '語', '😀')
	}
	var s []rune
	for n > 0 {
		r, units := alphabet[g.IntN(len(alphabet))], 1
		if r > 0xFFFF {
			units = 2
		}
		if units <= n {
			s, n = append(s, r), n-units
		}
	}
	return quote(string(s))
}

// octets avoids zero, which a null-terminated array cannot hold.
func (g generator) octets(n int) string {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(1 + g.IntN(255))
	}
	return quote(base64.StdEncoding.EncodeToString(data))
}

func (g generator) record(t *model.Type) string {
	counts := map[int]int{} // the fields that give a length, and their values
	lengths := make([]int, len(t.Fields))
	for k, f := range t.Fields {
		if f.Count == nil {
			lengths[k] = anyLength
		}
		for _, term := range f.Count {
			product := int(term.Factor)
			for _, factor := range term.Fields {
				if counts[factor] == 0 {
					counts[factor] = 1 + g.IntN(3)
				}
				product *= counts[factor]
			}
			lengths[k] += product
		}
	}
	var members []string
	for k, f := range t.Fields {
		if n, ok := counts[k]; ok {
			members = append(members, quote(f.Name)+":"+strconv.Itoa(n))
		} else if f.Type.Kind != model.KindPadding {
			members = append(members, quote(f.Name)+":"+g.value(f.Type, lengths[k]))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (g generator) variant(t *model.Type) string {
	enum := t.Discriminant.Type
	discriminant := g.value(enum, anyLength)
	data, _ := enum.FromJSON(nil, []byte(discriminant)) // it was made to fit
	v, _ := enum.Int(data)
	members := quote(t.Discriminant.Name) + ":" + discriminant
	if a := t.Alternative(v); a != nil {
		members += "," + quote(a.Name) + ":" + g.value(a.Type, anyLength)
	}
	return "{" + members + "}"
}
