package hla

import (
	"encoding/binary"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/alsp/alsp/model"
)

// handle is a hash of what it stands for, so it is the same on every server and whatever the model grows into.
// Zero stands for nothing.
type handle uint64

// hash returns the handle for a name. The sort keeps a class and a federate of the same name apart.
func hash(sort, name string) handle { return handle(xxhash.Sum64String(sort + "\x00" + name)) }

func federateHandle(name string) handle { return hash("federate", name) }

func objectHandle(id model.ObjectID) handle { return federateHandle(id.Origin) + handle(id.Number) }

// handleOf reads any of the protocol's handles, which may be nil.
func handleOf[H interface{ GetData() []byte }](h H) handle {
	if data := h.GetData(); len(data) == 8 {
		return handle(binary.BigEndian.Uint64(data))
	}
	return 0
}

func (h handle) append(b []byte) []byte { return binary.BigEndian.AppendUint64(b, uint64(h)) }

func (h handle) bytes() []byte { return h.append(make([]byte, 0, 8)) }

func (h handle) String() string { return fmt.Sprintf("%016x", uint64(h)) }
