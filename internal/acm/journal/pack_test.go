package journal

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/alsp/alsp/internal/acm/record"
)

// someEntries makes runs of any length, whose entries differ in a few places.
func someEntries(rng *rand.Rand) (entries []byte) {
	for range rng.IntN(6) {
		entry := record.End(append(record.Begin(nil, record.Update, record.Dispatch), make([]byte, rng.IntN(70))...))
		for range rng.IntN(20) {
			for range min(rng.IntN(5), len(entry)-4) {
				entry[4+rng.IntN(len(entry)-4)] = byte(rng.Uint32())
			}
			entries = append(entries, entry...)
		}
	}
	return entries
}

func TestWhatIsPackedUnpacks(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var p Packer
	var before, after int
	for range 5000 {
		entries := someEntries(rng)
		p.Add(entries)
		packed := p.Drain(nil)
		if got, err := Unpack(packed, len(entries)); err != nil || !bytes.Equal(got, entries) {
			t.Fatalf("%x became %x: %v", entries, got, err)
		}
		before, after = before+len(entries), after+len(packed)
	}
	if after > before*3/4 {
		t.Errorf("%d bytes were packed into %d", before, after)
	}
}

func TestARunPastTheLimitIsRefused(t *testing.T) {
	packed := append(Mark{}.Append(nil), record.End(begin(nil, OpRun).Int(1<<30))...)
	if _, err := Unpack(packed, 1<<20); err == nil {
		t.Error("accepted")
	}
}

func FuzzUnpack(f *testing.F) {
	var p Packer
	for seed := range uint64(4) {
		p.Add(someEntries(rand.New(rand.NewPCG(seed, 2))))
		f.Add([]byte(p.Drain(nil)))
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		const limit = 1 << 16
		if entries, _ := Unpack(packed, limit); len(entries) > limit+len(packed) {
			t.Fatalf("%d bytes", len(entries))
		}
	})
}
