package numbered

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/alsp/alsp/model"
)

func TestTableAgreesWithAMap(t *testing.T) {
	var table Table[uint64]
	plain, random := map[uint64]*uint64{}, rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		number := random.Uint64() >> (random.IntN(3) * 26) // from 12 bits to 64
		if table.Get(number) != plain[number] {
			t.Fatalf("%d has the wrong entry", number)
		}
		if random.IntN(3) == 0 {
			table.Set(number, nil)
			delete(plain, number)
		} else {
			table.Set(number, &number)
			plain[number] = &number
		}
	}
	same := func(entry *uint64, number uint64) bool { return entry == plain[number] }
	if table.Len() != len(plain) || !slices.EqualFunc(table.AppendTo(nil), slices.Sorted(maps.Keys(plain)), same) {
		t.Errorf("the table has %d entries and the map %d, or their order differs", table.Len(), len(plain))
	}
}

func TestIndexKeepsOriginsApartAndForgetsEmptyOnes(t *testing.T) {
	var index Index[string]
	first, second := model.ObjectID{Origin: "a", Number: 7}, model.ObjectID{Origin: "b", Number: 7}
	one, other := new("one"), new("other")
	index.Set(second, other)
	index.Set(first, one)
	if index.Get(first) != one || index.Get(second) != other || !slices.Equal(index.All(), []*string{one, other}) {
		t.Error("the entries are mixed up")
	}
	index.Set(second, nil)
	index.Set(second, nil)
	if index.Get(second) != nil || index.Get(first) != one || len(index.origins) != 1 {
		t.Errorf("%d origins remain", len(index.origins))
	}
}

func TestPagesAgreeWithAMap(t *testing.T) {
	var pages Pages[uint64, int]
	plain, random := map[uint64]*int{}, rand.New(rand.NewPCG(1, 2))
	for i := range 20_000 {
		number := random.Uint64N(3)<<62 - 100 + random.Uint64N(200)
		if pages.Get(number) != plain[number] {
			t.Fatalf("%d has the wrong entry", number)
		}
		if plain[number] = new(i); random.IntN(2) == 0 {
			delete(plain, number)
		}
		pages.Set(number, plain[number])
	}
	numbers := slices.Sorted(maps.Keys(plain))
	if !slices.EqualFunc(pages.All(), numbers, func(entry *int, number uint64) bool { return entry == plain[number] }) {
		t.Error("the entries or their order differ")
	}
	for _, number := range numbers {
		pages.Set(number, nil)
	}
	if len(pages.pages) > 0 {
		t.Errorf("%d empty pages are kept", len(pages.pages))
	}
}
