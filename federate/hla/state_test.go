package hla

import (
	"bytes"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/model"
)

var fleet = model.MustParse("name: fleet\nobjects:\n  Ship: {speed: float64, name: string}")

// installed is a link without an RTI, into which packed objects have been restored.
func installed(packed []byte) (*link, error) {
	l := &link{config: alsp.Config{Model: fleet}, handles: newHandles(), objects: newObjects()}
	for _, c := range fleet.Classes {
		l.classOf[c] = &class{Class: c}
	}
	return l, l.installObjects(&saved{Packed: packed})
}

func packedShip(t testing.TB, asking int) []byte {
	l, _ := installed(nil)
	ship, err := l.classNamed("Ship", false)
	if err != nil {
		t.Fatal(err)
	}
	o := l.add(alsp.ObjectID{Origin: "a", Number: 7}, ship)
	o.handle.Data, o.Shown, o.asking, o.Slots[1].Lock = []byte("handle"), true, []int{asking}, store.Locked
	l.acquiring[o] = acquisition{[]int{0}, alsp.Hour}
	keep(o, []alsp.Field{{Slot: 1, Data: []byte("8 bytes.")}})
	return l.packObjects()
}

func TestDamagedObjectsAreRefused(t *testing.T) {
	whole := packedShip(t, 2)
	if l, err := installed(whole); err != nil || !bytes.Equal(l.packObjects(), whole) {
		t.Fatalf("the whole ship did not come back: %v", err)
	}
	damaged := [][]byte{packedShip(t, 3), bytes.Repeat(whole, 2), bytes.Replace(whole, []byte("Ship"), []byte("Shop"), 1)}
	for size := 1; size < len(whole); size++ {
		damaged = append(damaged, whole[:size])
	}
	for _, packed := range damaged {
		if _, err := installed(packed); err == nil {
			t.Errorf("%q was taken for objects", packed)
		}
	}
}

func TestPlansThatFitNoObjectAreRefused(t *testing.T) {
	l, _ := installed(packedShip(t, 2))
	for _, s := range []saved{
		{Agenda: []savedTask{{task{Job: releasing, Slots: []int{1}}, []byte("another")}}},
		{Agenda: []savedTask{{task{Job: acquiring, Slots: []int{3}}, []byte("handle")}}},
		{Ties: []savedTie{{What: alsp.Update, Kind: "Ship", Object: []byte("another")}}},
	} {
		if l.installPlans(&s) == nil {
			t.Errorf("%v and %v were taken for plans", s.Agenda, s.Ties)
		}
	}
}

func FuzzPackedObjects(f *testing.F) {
	f.Add(packedShip(f, 2))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := installed(data)
		if err != nil {
			return
		}
		packed := first.packObjects()
		if second, err := installed(packed); err != nil || !bytes.Equal(second.packObjects(), packed) {
			t.Errorf("objects that were taken do not survive a save: %v", err)
		}
	})
}
