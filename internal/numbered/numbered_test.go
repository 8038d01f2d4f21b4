package numbered

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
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
