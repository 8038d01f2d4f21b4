// Command roundtrip holds generated code equal to the codec of package model. The test adds a file that fills models.
package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/alsp/alsp/federate/codec"
	"github.com/alsp/alsp/model"
	"github.com/alsp/alsp/model/modeltest"
)

var (
	random = rand.New(rand.NewPCG(1, 2))
	e      codec.Encoder
	d      codec.Decoder
)

func main() {
	for path, classes := range models {
		m, err := model.Load(path)
		must(err)
		values := 0
		for _, c := range classes {
			values += checkClass(m, c)
		}
		fmt.Println(path, len(classes), values)
	}
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// checkClass reads every value into the same message, which shows whatever an earlier one leaves behind.
func checkClass(m *model.Model, c *codec.Class) (values int) {
	find := m.Class
	if c.Interaction {
		find = m.Kind
	}
	class, err := find(c.Name)
	must(err)
	message := c.New()
	for i, a := range c.Attributes {
		member := a.Describe()
		slot, err := class.Slot(member.Name)
		must(err)
		t, field := class.Attributes[slot].Type, i+1
		if c.Interaction {
			field = member.Slot
		}
		for range 40 {
			data := modeltest.Value(t, random)
			if err := checkValue(t, message, member.Slot, field, data); err != nil {
				log.Panicf("%s of %s of %s, %x: %v", member.Name, c.Name, m.Name, data, err)
			}
			values++
		}
	}
	return values
}

func decode(message codec.Message, slot int, data []byte) error {
	d.Begin(data)
	message.Decode(&d, slot)
	return d.End()
}

func checkValue(t *model.Type, message codec.Message, slot, field int, data []byte) error {
	if err := decode(message, slot, data); err != nil {
		return err
	}
	text := toJSON(t, reflect.ValueOf(message).Elem().Field(field))
	if meant, err := t.FromJSON(nil, []byte(text)); err != nil || !bytes.Equal(meant, data) {
		return fmt.Errorf("it is decoded as %s (%v)", text, err)
	}
	e.Reset()
	e.Uint8(1) // boundaries count from the value's own start
	if again, err := e.Value(message, slot); err != nil || !bytes.Equal(again, data) {
		return fmt.Errorf("it is encoded again as %x (%v)", again, err)
	}
	damaged := slices.Clone(data[:random.IntN(len(data)+1)])
	if len(data) > 0 && random.IntN(2) == 0 {
		damaged = slices.Clone(data)
		damaged[random.IntN(len(data))] ^= 1 << random.IntN(8)
	}
	ours, theirs := decode(message, slot, damaged), t.Check(damaged)
	excused := strings.Contains(fmt.Sprint(ours), "not an object id") || ours == nil && strings.Contains(fmt.Sprint(theirs), "left over")
	if (ours == nil) != (theirs == nil) && !excused {
		return fmt.Errorf("of %x the generated code says %v, and the codec %v", damaged, ours, theirs)
	}
	return nil
}

func quote(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}

func toJSON(t *model.Type, v reflect.Value) string {
	switch v = reflect.Indirect(v); t.Kind {
	case model.KindChar:
		return quote(string(rune(v.Int())))
	case model.KindString:
		return quote(v.String())
	case model.KindObject:
		return quote(fmt.Sprint(v.Field(0), ":", v.Field(1)))
	case model.KindRaw, model.KindBytes:
		octets := make([]byte, v.Len())
		for i := range octets {
			octets[i] = byte(v.Index(i).Uint())
		}
		return quote(base64.StdEncoding.EncodeToString(octets))
	case model.KindFloat:
		if x := v.Float(); math.IsNaN(x) || math.IsInf(x, 0) {
			return quote(strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(x)))
		}
		return strconv.FormatFloat(v.Float(), 'g', -1, 8*t.Size)
	case model.KindArray:
		var elements []string
		for i := range v.Len() {
			elements = append(elements, toJSON(t.Elem, v.Index(i)))
		}
		return "[" + strings.Join(elements, ",") + "]"
	case model.KindRecord, model.KindVariant:
		return "{" + strings.Join(members(t, v), ",") + "}"
	}
	if t.Closed {
		return quote(t.Enumerators[v.Int()].Name)
	}
	switch {
	case v.CanInt():
		return fmt.Sprint(v.Int())
	case v.CanUint():
		return fmt.Sprint(v.Uint())
	}
	return fmt.Sprint(v.Bool())
}

func members(t *model.Type, v reflect.Value) (texts []string) {
	add := func(f model.Field, i int) { texts = append(texts, quote(f.Name)+":"+toJSON(f.Type, v.Field(i))) }
	for _, f := range t.Fields {
		if f.Type.Kind != model.KindPadding {
			add(f, len(texts))
		}
	}
	if t.Kind != model.KindVariant {
		return texts
	}
	add(t.Discriminant, 0)
	encoded, err := t.Discriminant.Type.FromJSON(nil, []byte(toJSON(t.Discriminant.Type, v.Field(0))))
	must(err)
	selector, _ := t.Discriminant.Type.Int(encoded)
	field := 0
	for i, a := range t.Alternatives {
		if a.Type == nil {
			continue
		}
		if field++; &t.Alternatives[i] == t.Alternative(selector) {
			add(a.Field, field)
		} else if !v.Field(field).IsZero() {
			log.Panicf("%s of %v is left over from an earlier value", a.Name, t)
		}
	}
	return texts
}
