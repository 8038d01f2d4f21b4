package model_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/alsp/alsp/model"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var zoo = must(must(model.Load("testdata/encodings.xml")).Extend(model.MustParse(joint)))

func typeNamed(name string) *model.Type { return must(zoo.Type(name)) }

// octets reads hex in which "__" is a byte of padding.
func octets(s string) []byte {
	return must(hex.DecodeString(strings.NewReplacer(" ", "", "_", "0").Replace(s)))
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// The bytes were worked out from the rules, not produced by the codec.
var vectors = []struct{ rule, typ, json, hex string }{
	{"big-endian integer", "int32", `-2`, "fffffffe"},
	{"little-endian integer", "HLAinteger16LE", `-2`, "feff"},
	{"signed octet", "Tiny", `-128`, "80"},
	{"least int64", "int64", `-9223372036854775808`, "8000000000000000"},
	{"largest uint64", "HLAunsignedInteger64BE", `18446744073709551615`, "ffffffffffffffff"},
	{"beyond a float's precision", "int64", `9007199254740993`, "0020000000000001"},
	{"little-endian float", "Metres", `1.5`, "0000c03f"},
	{"float32 prints short", "float32", `0.1`, "3dcccccd"},
	{"not a number", "float64", `"NaN"`, "7ff8000000000000"},
	{"infinity", "float32", `"-Infinity"`, "ff800000"},
	{"boolean takes four bytes", "bool", `true`, "00000001"},
	{"one-byte boolean", "Flag", `true`, "01"},
	{"enumerator", "Side", `"red"`, "00000001"},
	{"unlisted enumerator", "Letter", `9`, "09"},
	{"character", "HLAunicodeChar", `"é"`, "00e9"},
	{"string counts UTF-16 units", "string", `"a😀"`, "00000003 0061 d83d de00"},
	{"control characters stay escaped", "HLAASCIIstring", `"\u001b\n\""`, "00000003 1b 0a 22"},
	{"object id", "object", `"a:1"`, "00000003 0061 003a 0031"},
	{"bytes", "bytes", `"AQI="`, "00000002 01 02"},

	{"fields lie on their boundaries", "Rising", `{"o":1,"b":true,"s":3,"d":1}`, "01______ 00000001 0003____________ 3ff0000000000000"},
	{"no padding after the last field", "Uneven", `{"i":1,"o":2}`, "00000001 02"},
	{"a record's boundary is its fields' largest", "Nested", `{"o":1,"u":{"i":2,"o":3},"p":4}`, "01______ 00000002 03 04"},
	{"padding follows the actual length", "AroundText", `{"o":1,"t":"a","s":2}`, "01______ 00000001 61__ 0002"},
	{"fixed array pads between elements only", "TwoUneven", `[{"i":1,"o":2},{"i":3,"o":4}]`, "00000001 02______ 00000003 04"},
	{"fixed array has no count", "ThreeOctets", `"AQID"`, "010203"},
	{"fixed array of two dimensions", "Grid", `[1,2,3,4]`, "0001 0002 0003 0004"},
	{"fixed text is filled with zeros", "Marking", `"ab"`, "61 62 00 00"},
	{"variable array pads after its count", "Doubles", `[1]`, "00000001 ________ 3ff0000000000000"},
	{"empty variable array is its count", "Doubles", `[]`, "00000000"},
	{"variable array pads between elements", "Unevens", `[{"i":1,"o":2},{"i":3,"o":4}]`, "00000002 00000001 02______ 00000003 04"},
	{"a variable array's boundary is at least 4", "Strings", `["a","b"]`, "00000002 00000001 61______ 00000001 62"},
	{"recursive type", "Tree", `{"below":[{"below":[],"d":0}],"d":1}`, "00000001________ 00000000________ 0000000000000000 3ff0000000000000"},
	{"variant pads for its widest alternative", "Plain", `{"k":"A","s":7}`, "01______________ 0007"},
	{"variant selected by a range", "Plain", `{"k":"C","d":1}`, "03______________ 3ff0000000000000"},
	{"variant without alternative is padded too", "AroundVariant", `{"o":1,"v":{"k":"D"},"p":2}`, "01______________ 04______________ 02"},
	{"HLAother", "WithOther", `{"k":"E","s":7}`, "05__ 0007"},
	{"alternative that holds nothing", "WithOther", `{"k":"A"}`, "01__"},
	{"empty record", "WithOther", `{"k":"B","e":{}}`, "02__"},
	{"extendable variant", "AroundExtended", `{"o":1,"v":{"k":"A","u":{"i":2,"o":3}},"p":4}`, "01______________ 01______ 00000005 00000002 03 04"},

	{"RPR lengthless array", "LengthlessUnevens", `[{"i":1,"o":2},{"i":3,"o":4}]`, "00000001 02______ 00000003 04"},
	{"RPR lengthless array, empty", "LengthlessShorts", `[]`, ""},
	{"RPR lengthless array with a formula", "Counted", `{"n":1,"list":[5,6],"o":7}`, "01__ 0005 0006 07"},
	{"RPR null-terminated text", "Terminated", `"ab"`, "61 62 00"},
	{"RPR null-terminated numbers", "TerminatedShorts", `[256]`, "0100 0000"},
	{"RPR padding to 32 and 64 bits", "Padded", `{"t":"a","o":1}`, "6100____ 01______"},
	{"RPR padding of no bytes", "Padded", `{"t":"abcdefg","o":1}`, "6162636465666700 01______________"},
	{"RPR extended variant", "Extended", `{"k":true,"list":[1,2]}`, "00000001 00000004 0001 0002"},
	{"RPR extended variant, empty", "Extended", `{"k":false}`, "00000000 00000000"},
}

func TestByteVectors(t *testing.T) {
	for _, v := range vectors {
		t.Run(v.rule, func(t *testing.T) {
			typ, want := typeNamed(v.typ), octets(v.hex)
			// Boundaries count from the value, not from the buffer.
			if got, err := typ.FromJSON([]byte("x"), []byte(v.json)); err != nil || !bytes.Equal(got[1:], want) {
				t.Errorf("encoded as %x, %v; want %x", got[1:], err, want)
			}
			if got, err := typ.ToJSON(nil, want); err != nil || string(got) != v.json {
				t.Errorf("decoded as %s, %v; want %s", got, err, v.json)
			}
		})
	}
}

func TestOtherSpellingsOfJSON(t *testing.T) {
	for _, c := range [][3]string{
		{"int32", ` 4.0 `, `4`}, {"int32", `0.04e2`, `4`}, {"int32", `400E-2`, `4`}, {"int32", `-0`, `0`},
		{"int64", `9223372036854775807.000`, `9223372036854775807`}, {"int32", `0e999999999999`, `0`},
		{"string", `"\u0041\/\ud83d\ude00"`, `"A/😀"`}, {"Flag", `"False"`, `false`}, {"Letter", `2`, `"B"`},
		{"Position", "{ \"lon\" : 2 ,\r\n\"l\\u0061t\":1e0 }", `{"lat":1,"lon":2}`},
		{"Plain", `{"s": 7, "k": "A"}`, `{"k":"A","s":7}`}, {"Doubles", `[ ]`, `[]`},
	} {
		typ := typeNamed(c[0])
		data, err := typ.FromJSON(nil, []byte(c[1]))
		if got, _ := typ.ToJSON(nil, data); err != nil || string(got) != c[2] {
			t.Errorf("%s became %s, %v; want %s", c[1], got, err, c[2])
		}
	}
}

func TestRefusedJSON(t *testing.T) {
	for _, c := range [][3]string{
		{"int16", `32768`, "int16 cannot hold 32768"}, {"int32", `4.5`, "cannot hold 4.5"}, {"HLAoctet", `-1`, "cannot hold -1"},
		{"int64", `9223372036854775808`, "cannot hold"}, {"int64", `1e400`, "cannot hold"}, {"float32", `1e39`, "cannot hold"},
		{"int32", `01`, "takes an integer"}, {"int32", `"4"`, "takes an integer"}, {"float64", `null`, "takes a number"},
		{"float64", `1 2`, "expected the end"}, {"bool", `1`, "true or false"}, {"string", `"a`, "the JSON ends"},
		{"string", "\"\xff\"", "UTF-8"}, {"HLAASCIIstring", `"語"`, "cannot hold '語'"}, {"Terminated", `"a\u0000"`, "would end it"},
		{"Side", `"rde"`, `did you mean "red"`}, {"Side", `1`, "enumerator's name"}, {"object", `"nobody"`, "NAME:NUMBER"},
		{"bytes", `"*"`, "base64"}, {"Marking", `"abcde"`, "takes 4 elements, not 5"}, {"Unevens", `[]`, "1 to 2 elements"},
		{"Position", `{"lat":1}`, `"lon" is missing`}, {"Position", `{"lat":1,"lng":2}`, `no field "lng"`},
		{"Position", `{"lat":1,"lat":2}`, "twice"}, {"Position", `{"lat":1 1,"lon":2}`, "lat: expected a comma"},
		{"Doubles", `[1,]`, "[1]: "}, {"Plain", `{"k":"A","d":1}`, `does not select "d"`}, {"Plain", `{"k":"A"}`, `"s" is missing`},
		{"Counted", `{"n":2,"list":[1],"o":0}`, "list: the fields before it call for 5"},
		{"Tree", `{"d":0,"below":[{"below":[],"d":true}]}`, "below[0].d: float64 takes a number"},
		{"Tree", strings.Repeat(`{"below":[`, 40) + strings.Repeat(`],"d":0}`, 40), "nested more than 64"},
	} {
		got, err := typeNamed(c[0]).FromJSON([]byte("kept"), []byte(c[1]))
		if wantError(t, err, c[2]); string(got) != "kept" {
			t.Errorf("%s left %q in the buffer", c[1], got)
		}
	}
}

func TestRefusedBytes(t *testing.T) {
	for _, c := range [][3]string{
		{"int32", "000000", "too soon"}, {"int32", "0000000000", "left over"}, {"Side", "00000002", "no enumerator"},
		{"string", "7fffffff 0061", "too soon"}, {"string", "ffffffff", "negative"}, {"Terminated", "61", "closing zero"},
		{"AroundText", "01______ 00000001 61__ 00", "s: "}, {"Extended", "00000001 00000009 0001", "too soon"},
		{"LengthlessShorts", "0001 00", "[1]"}, {"Uneven", "00000001 02 000001", "left over"},
		{"Tree", strings.Repeat("00000001________", 99), "nested more than 64"},
	} {
		wantError(t, typeNamed(c[0]).Check(octets(c[1])), c[2])
	}
}

func TestBytesOfOtherEncoders(t *testing.T) {
	for _, c := range [][3]string{
		{"Uneven", "00000001 02______", `{"i":1,"o":2}`},
		{"Doubles", "00000000________", `[]`},
		{"AroundExtended", "01______________ 09______ 00000002 abcd 04", `{"o":1,"v":{"k":9},"p":4}`},
	} {
		if got, err := typeNamed(c[0]).ToJSON(nil, octets(c[1])); string(got) != c[2] {
			t.Errorf("%s became %s, %v; want %s", c[1], got, err, c[2])
		}
	}
}

func TestScalarsConvertOnlyWithoutLoss(t *testing.T) {
	short, double := typeNamed("int16"), typeNamed("float64")
	if got := must(short.Float(must(short.AppendFloat(nil, -7)))); got != -7 {
		t.Error(got)
	}
	if got := must(double.Int(must(double.AppendInt(nil, -7)))); got != -7 {
		t.Error(got)
	}
	for _, v := range []float64{0.5, 1e6, math.NaN(), math.Inf(1)} {
		_, err := short.AppendFloat(nil, v)
		wantError(t, err, "int16 cannot hold")
	}
	_, err := double.Int(must(double.AppendFloat(nil, 0.5)))
	wantError(t, err, "not a 64-bit integer")
	for name, text := range map[string]string{"string": "é😀", "Side": "red", "object": "a:b:1", "Marking": "ab", "HLAASCIIchar": "x"} {
		if got := must(typeNamed(name).Text(must(typeNamed(name).AppendString(nil, text)))); got != text {
			t.Errorf("%s: got %q", name, got)
		}
	}
	if got := must(typeNamed("bytes").Bytes(must(typeNamed("bytes").AppendBytes(nil, []byte("abc"))))); string(got) != "abc" {
		t.Errorf("got %q", got)
	}
	if flag := typeNamed("Flag"); !must(flag.Bool(must(flag.AppendBool(nil, true)))) {
		t.Error("true became false")
	}
}

func TestGoValues(t *testing.T) {
	type degrees float64
	type position struct{ Lat, Lon degrees }
	type tree struct {
		Children []tree  `json:"below"`
		D        float64 `json:"d"`
	}
	for name, v := range map[string]any{
		"Position": position{1, degrees(math.Inf(-1))}, "object": model.ObjectID{Origin: "a", Number: 7},
		"int64": int64(math.MaxInt64), "ThreeOctets": [3]byte{1, 2, 3}, "Doubles": []float64{math.Inf(1)},
		"Uneven": map[string]any{"i": 1.0, "o": 2.0}, "Tree": tree{Children: []tree{}}, "Strings": json.RawMessage(`["<"]`),
	} {
		back := reflect.New(reflect.TypeOf(v))
		err := typeNamed(name).Decode(must(typeNamed(name).Append(nil, v)), back.Interface())
		if got := back.Elem().Interface(); err != nil || !reflect.DeepEqual(got, v) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, v)
		}
	}
	if got := must(typeNamed("Tree").Append(nil, tree{})); len(got) != 16 {
		t.Errorf("a nil slice gave %x", got)
	}
	data := must(typeNamed("Position").Append(nil, map[string]any{"lat": math.NaN(), "lon": json.Number("2")}))
	if got := must(typeNamed("Position").ToJSON(nil, data)); string(got) != `{"lat":"NaN","lon":2}` {
		t.Errorf("got %s", got)
	}
}

func TestSelectors(t *testing.T) {
	for _, c := range [][4]string{
		{"Nested", `{"o":1,"u":{"i":2,"o":3},"p":4}`, "u.o", `3`},
		{"AroundText", `{"o":1,"t":"a","s":2}`, "s", `2`},
		{"AroundText", `{"o":1,"t":"a","s":2}`, "t", `"a"`},
		{"AroundVariant", `{"o":1,"v":{"k":"A","s":5},"p":2}`, "v.k", `"A"`},
		{"AroundVariant", `{"o":1,"v":{"k":"A","s":5},"p":2}`, "v.s", `5`},
		{"AroundVariant", `{"o":1,"v":{"k":"A","s":5},"p":2}`, "v.d", ``},
		{"AroundExtended", `{"o":1,"v":{"k":"A","u":{"i":2,"o":3}},"p":4}`, "v.u.i", `2`},
		{"Counted", `{"n":1,"list":[5,6],"o":7}`, "list", `[5,6]`},
		{"Counted", `{"n":1,"list":[5,6],"o":7}`, "o", `7`},
	} {
		s := must(typeNamed(c[0]).Select(strings.Split(c[2], ".")...))
		part, found := s.Locate(must(typeNamed(c[0]).FromJSON(nil, []byte(c[1]))))
		if got, _ := s.Type.ToJSON(nil, part); string(got) != c[3] || found != (c[3] != "") {
			t.Errorf("%s of %s is %s, %v", c[2], c[1], got, found)
		}
		if _, found := s.Locate([]byte{1}); found {
			t.Errorf("found %s in one byte", c[2])
		}
	}
	_, err := typeNamed("Position").Select("lta")
	wantError(t, err, `did you mean "lat"`)
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	buffer := make([]byte, 0, 256)
	for _, v := range vectors {
		typ, value := typeNamed(v.typ), octets(v.hex)
		allocations := testing.AllocsPerRun(10, func() {
			var in [128]byte // it stays on the stack unless the codec lets its input escape
			_, _ = typ.FromJSON(buffer, append(in[:0], v.json...))
			data := append(in[:0], value...)
			_, _ = typ.ToJSON(buffer, data)
			_ = typ.Check(data)
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations", v.rule, allocations)
		}
	}
	text, opaque, double := typeNamed("string"), typeNamed("bytes"), typeNamed("float64")
	if n := testing.AllocsPerRun(10, func() {
		var in, out [64]byte
		_, _ = text.AppendString(out[:0], string(in[:3]))
		data, _ := opaque.AppendBytes(out[:0], in[:3])
		_, _ = opaque.Bytes(data)
		data, _ = double.AppendInt(out[:0], 1)
		_, _ = double.Float(data)
	}); n > 0 {
		t.Errorf("scalars: %v allocations", n)
	}
}

// BenchmarkUpdate converts the four attributes of one update.
func BenchmarkUpdate(b *testing.B) {
	var types []*model.Type
	var texts, values [][]byte
	for _, a := range [][2]string{{"string", `"1st Armoured"`}, {"Side", `"red"`}, {"Position", `{"lat":50.123456,"lon":8.654321}`}, {"float64", `912.5`}} {
		types, texts = append(types, typeNamed(a[0])), append(texts, []byte(a[1]))
		values = append(values, must(typeNamed(a[0]).FromJSON(nil, []byte(a[1]))))
	}
	buffer := make([]byte, 0, 256)
	b.Run("FromJSON", func(b *testing.B) {
		for b.Loop() {
			for i, typ := range types {
				_, _ = typ.FromJSON(buffer, texts[i])
			}
		}
	})
	b.Run("ToJSON", func(b *testing.B) {
		for b.Loop() {
			for i, typ := range types {
				_, _ = typ.ToJSON(buffer, values[i])
			}
		}
	})
}

func BenchmarkAppendFloat(b *testing.B) {
	double, buffer := typeNamed("float64"), make([]byte, 0, 8)
	for b.Loop() {
		_, _ = double.AppendFloat(buffer, 1.5)
	}
}
