package model_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/big"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/alsp/alsp/model"
	"github.com/alsp/alsp/model/modeltest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still choose another
	os.Exit(m.Run())
}

// roundTrip takes a random value from JSON to bytes and back, twice.
func roundTrip(typ *model.Type, r *rand.Rand) error {
	text := modeltest.JSON(typ, r)
	data, err := typ.FromJSON(nil, text)
	if err != nil {
		return fmt.Errorf("%v refuses %s: %w", typ, text, err)
	}
	if typ.Size > 0 && len(data) != typ.Size {
		return fmt.Errorf("%v has size %d, but %s takes %d", typ, typ.Size, text, len(data))
	}
	back, err := typ.ToJSON(nil, data)
	again, _ := typ.FromJSON(nil, back)
	if err != nil || typ.Check(data) != nil || !json.Valid(back) || !bytes.Equal(again, data) {
		return fmt.Errorf("%v: %s came back as %s: %w", typ, text, back, err)
	}
	return nil
}

func TestRandomValuesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		for _, typ := range zoo.Types {
			if typ.Kind == model.KindPadding {
				continue
			}
			if err := roundTrip(typ, r); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestIntegersAgreeWithExactArithmetic(t *testing.T) {
	long := typeNamed("int64")
	numbers := rapid.StringMatching(`-?(0|[1-9][0-9]{0,19})(\.[0-9]?0{1,3})?(e-?[0-9]{1,2})?`)
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(numbers, 20, 20).Draw(t, "numbers") {
			exact, _ := new(big.Rat).SetString(text)
			data, err := long.FromJSON(nil, []byte(text))
			if fits := exact.IsInt() && exact.Num().IsInt64(); fits != (err == nil) || fits && must(long.Int(data)) != exact.Num().Int64() {
				t.Fatalf("%s gave %x, %v", text, data, err)
			}
		}
	})
}

// randomModel declares some of a fixed set of classes and attributes, so that
// any two such models agree.
func randomModel(t *rapid.T) *model.Model {
	var source strings.Builder
	source.WriteString("objects:\n")
	for _, class := range rapid.Permutation([]string{"A", "A.B", "A.B.C", "A.D", "E"}).Draw(t, "classes") {
		fmt.Fprintf(&source, "  %s:\n", class)
		for _, n := range rapid.SliceOfDistinct(rapid.IntRange(0, 3), rapid.ID).Draw(t, "attributes") {
			fmt.Fprintf(&source, "    %s%d: int32\n", class, n)
		}
	}
	return model.MustParse(source.String())
}

func TestExtendKeepsEveryNumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old := randomModel(t)
		for range 3 {
			other := randomModel(t)
			grown := must(model.Unmarshal(must(must(old.Extend(other)).MarshalBinary())))
			for i, c := range old.Classes {
				for slot, a := range c.Attributes {
					if now := grown.Classes[i].Attributes[slot]; now.Name != a.Name || now.Index != a.Index || !grown.Classes[i].Is(c) {
						t.Fatalf("slot %d of %s was %s and is %s", slot, c.Name, a.Name, now.Name)
					}
				}
			}
			if must(grown.Extend(other)) != grown || must(grown.Extend(old)) != grown {
				t.Fatal("a model grew by what it had already")
			}
			old = grown
		}
	})
}

// exercise runs arbitrary input through a type, as JSON and as bytes.
func exercise(t *testing.T, typ *model.Type, input []byte) {
	if data, err := typ.FromJSON(nil, input); err == nil && (!json.Valid(input) || typ.Check(data) != nil) {
		t.Fatalf("%v accepted %q as %x", typ, input, data)
	}
	text, err := typ.ToJSON(nil, input)
	if (err == nil) != (typ.Check(input) == nil) || err == nil && !json.Valid(text) {
		t.Fatalf("%v printed %x as %s, %v", typ, input, text, err)
	}
	parts := append([]model.Field{typ.Discriminant}, typ.Fields...)
	for _, a := range typ.Alternatives {
		parts = append(parts, a.Field)
	}
	for _, f := range parts {
		if s, err := typ.Select(f.Name); err == nil {
			s.Locate(input)
		}
	}
	_, _ = typ.Text(input)
	_, _ = typ.Bytes(input)
	_, _ = typ.Int(input)
}

func FuzzValues(f *testing.F) {
	for i, v := range vectors {
		f.Add(uint8(i), []byte(v.json))
		f.Add(uint8(i), octets(v.hex))
	}
	f.Fuzz(func(t *testing.T, i uint8, input []byte) {
		exercise(t, typeNamed(vectors[int(i)%len(vectors)].typ), input)
	})
}

// useFully does with a model all that must not panic.
func useFully(t *testing.T, m *model.Model) {
	if _, err := model.Unmarshal(must(m.MarshalBinary())); err != nil {
		t.Fatal(err)
	}
	_, _ = m.Export(io.Discard)
	_, _ = zoo.Extend(m)
	for _, typ := range m.Types {
		_, _ = typ.ToJSON(nil, make([]byte, 32))
		_, _ = typ.FromJSON(nil, []byte(`"a"`))
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{joint, fed, string(must(os.ReadFile("testdata/radio.xml"))), string(must(os.ReadFile("testdata/encodings.xml")))} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := model.Parse("fuzz", data); err == nil {
			useFully(t, m)
		}
	})
}

func FuzzUnmarshal(f *testing.F) {
	f.Add(must(zoo.MarshalBinary()))
	f.Add(must(must(model.Load("testdata/radio.xml")).MarshalBinary()))
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := model.Unmarshal(data); err == nil {
			useFully(t, m)
		}
	})
}
