package region

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/alsp/alsp/internal/wire"
)

func random(rng *rand.Rand, dimensions []uint32, world, widest uint32) (r Region) {
	for _, d := range dimensions {
		lower := rng.Uint32N(world)
		r = append(r, Range{d, lower, lower + 1 + rng.Uint32N(widest)})
	}
	return r
}

func TestOverlapNeedsASharedDimensionAndAMeetingOnEach(t *testing.T) {
	square := Region{{1, 10, 20}, {2, 10, 20}}
	for _, c := range []struct {
		other Region
		want  bool
	}{
		{Region{{1, 19, 30}, {2, 0, 11}}, true},
		{Region{{1, 20, 30}, {2, 10, 20}}, false},
		{Region{{1, 10, 20}, {2, 0, 10}}, false},
		{Region{{2, 15, 16}, {3, 0, 1}}, true},
		{Region{{3, 10, 20}}, false},
		{nil, false},
	} {
		if square.Overlaps(c.other) != c.want || c.other.Overlaps(square) != c.want {
			t.Errorf("%v and %v: want %v", square, c.other, c.want)
		}
	}
}

func TestIndexAgreesWithTryingEveryRegion(t *testing.T) {
	shapes := [][]uint32{{}, {0}, {0, 1}, {0, 1}, {0, 1}, {1, 2}, {0, 1, 2}, {3}}
	for seed := range uint64(20) {
		rng, keys := rand.New(rand.NewPCG(seed, 1)), 1+int(seed*seed)
		index, twin := Index[int]{}, map[int]Region{}
		for range 3000 {
			key, r := rng.IntN(keys), random(rng, shapes[rng.IntN(len(shapes))], 100, 20)
			switch rng.IntN(8) {
			case 0:
				index.Delete(key)
				delete(twin, key)
			case 1, 2:
				index.Set(key, r)
				twin[key] = r
			default:
				var got, want []int
				index.Search(r, func(key int) bool { got = append(got, key); return false })
				for key, other := range twin {
					if other.Overlaps(r) {
						want = append(want, key)
					}
				}
				slices.Sort(got)
				slices.Sort(want)
				if some := index.Search(r, func(int) bool { return true }); !slices.Equal(got, want) || some != (len(want) > 0) {
					t.Fatalf("seed %d: %v overlaps %v, and the index says %v", seed, r, want, got)
				}
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(Region{{1, 2, 3}, {4, 5, 1 << 31}}.Append(nil)))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := wire.NewReader(data)
		first := Read(&r, nil)
		again := wire.NewReader(first.Append(nil))
		if second := Read(&again, nil); !slices.Equal(first, second) {
			t.Errorf("%v came back as %v", first, second)
		}
	})
}

// BenchmarkSearch looks for every overlap among 10,000 regions that cover about a quarter of a plane.
func BenchmarkSearch(b *testing.B) {
	for name, movesEvery := range map[string]int{"still": 0, "moving": 10} {
		b.Run(name, func(b *testing.B) {
			rng, plane := rand.New(rand.NewPCG(1, 1)), []uint32{0, 1}
			index, regions, probes := Index[int]{}, make([]Region, 10_000), make([]Region, 4096)
			for i := range regions {
				regions[i], probes[i%len(probes)] = random(rng, plane, 100_000, 1000), random(rng, plane, 100_000, 100)
				index.Set(i, regions[i])
			}
			for i := 0; b.Loop(); i++ {
				if movesEvery > 0 && i%movesEvery == 0 {
					key := rng.IntN(len(regions))
					x := &regions[key][i/movesEvery%2]
					x.Lower, x.Upper = x.Lower+50, x.Upper+50
					index.Set(key, regions[key])
				}
				index.Search(probes[i%len(probes)], func(int) bool { return false })
			}
		})
	}
}
