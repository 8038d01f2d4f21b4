package hla

import (
	"encoding/binary"

	"github.com/alsp/alsp/internal/numbered"
)

// byHandle finds objects. A handle is opaque, but those of alsp hla are eight bytes that count up, and
// finding them as numbers spares a million objects a miss of the cache each.
type byHandle struct {
	counted numbered.Pages[uint64, object]
	others  map[string]*object
}

func (b *byHandle) get(handle []byte) *object {
	if len(handle) == 8 {
		return b.counted.Get(binary.BigEndian.Uint64(handle))
	}
	return b.others[string(handle)]
}

// set adds an object, or with nil removes one.
func (b *byHandle) set(handle []byte, o *object) {
	switch {
	case len(handle) == 8:
		b.counted.Set(binary.BigEndian.Uint64(handle), o)
	case o == nil:
		delete(b.others, string(handle))
	default:
		b.others[string(handle)] = o
	}
}
