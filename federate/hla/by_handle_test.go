package hla

import "testing"

func TestObjectsAreFoundByHandlesOfAnyLength(t *testing.T) {
	table := newObjects().byHandle
	handles := map[string]*object{"\x01": {}, "\x00\x00\x00\x01": {}, "\x00\x00\x00\x00\x00\x00\x00\x01": {}, "a longer handle": {}}
	for handle, o := range handles {
		table.set([]byte(handle), o)
	}
	for handle, o := range handles {
		if table.get([]byte(handle)) != o {
			t.Errorf("%q finds another object", handle)
		}
		if table.set([]byte(handle), nil); table.get([]byte(handle)) != nil {
			t.Errorf("%q finds a removed object", handle)
		}
	}
}
