package record

import (
	"encoding/binary"

	"github.com/alsp/alsp/internal/wire"
)

// Subject names what a record is about. Classes and slots are numbered as in the sender's model.
type Subject struct {
	Origin []byte // empty for an object of the sender's own
	Number uint64
	Class  int
	Aux    uint64
}

// AppendSubject appends a subject.
func AppendSubject(b wire.Buffer, origin string, number uint64, class int, aux uint64) wire.Buffer {
	return b.Text(origin).Uint(number).Int(class).Uint(aux)
}

// Parse reads a subject from the front of a body, and returns the entries behind it.
func (s *Subject) Parse(body []byte) (entries []byte, ok bool) {
	if len(body) >= 4 && body[0] == 0 && body[1]|body[2]|body[3] < 0x80 {
		s.Origin, s.Number, s.Class, s.Aux = nil, uint64(body[1]), int(body[2]), uint64(body[3])
		return body[4:], true
	}
	r := wire.NewReader(body)
	s.Origin, s.Number, s.Class, s.Aux = r.Bytes(), r.Uint(), r.Int(), r.Uint()
	return r.Rest(), r.Err() == nil
}

// Entry is one attribute or parameter in a record.
type Entry struct {
	Slot int
	// Generation counts how often the attribute has changed hands. It decides between values from two
	// holders, which reach a third member in no fixed order.
	Generation uint32
	// Value is nil if the entry only names the attribute.
	Value []byte
}

// Append appends the entry.
func (e Entry) Append(b wire.Buffer) wire.Buffer {
	b = b.Int(e.Slot).Uint(uint64(e.Generation))
	if e.Value == nil {
		return append(b, 0)
	}
	return append(b.Int(len(e.Value)+1), e.Value...)
}

// OpenValue appends the head of an entry whose value the caller encodes in place, from len of the result on.
func OpenValue(b wire.Buffer, slot int, generation uint32) wire.Buffer {
	if uint32(slot)|generation < 0x80 {
		return append(b, byte(slot), byte(generation), 0)
	}
	return append(b.Int(slot).Uint(uint64(generation)), 0)
}

// CloseValue writes the length of the value that begins at start.
func CloseValue(b wire.Buffer, start int) wire.Buffer {
	size := len(b) - start
	if size+1 < 0x80 {
		b[start-1] = byte(size + 1)
		return b
	}
	var length [binary.MaxVarintLen64]byte
	extra := binary.PutUvarint(length[:], uint64(size+1)) - 1
	b = append(b, length[:extra]...)
	copy(b[start+extra:], b[start:start+size])
	copy(b[start-1:], length[:extra+1])
	return b
}

// Parse reads the first entry of data, whose slot must be less than slots, and returns the rest.
func (e *Entry) Parse(data []byte, slots int) (rest []byte, ok bool) {
	var size uint64
	if len(data) >= 3 && data[0]|data[1]|data[2] < 0x80 {
		e.Slot, e.Generation, size, data = int(data[0]), uint32(data[1]), uint64(data[2]), data[3:]
	} else {
		r := wire.NewReader(data)
		e.Slot, e.Generation, size = r.Int(), uint32(r.Uint()), r.Uint()
		if data = r.Rest(); r.Err() != nil {
			return nil, false
		}
	}
	if e.Slot >= slots || size > uint64(len(data))+1 {
		return nil, false
	}
	if size == 0 {
		e.Value = nil
		return data, true
	}
	e.Value = data[: size-1 : size-1]
	return data[size-1:], true
}

// ParseEntries appends the entries in data to list.
func ParseEntries(list []Entry, data []byte, slots int) (_ []Entry, ok bool) {
	for len(data) > 0 {
		list = append(list, Entry{})
		if data, ok = list[len(list)-1].Parse(data, slots); !ok {
			return list, false
		}
	}
	return list, true
}

// ReadEntry reads an entry that stands among other items.
func ReadEntry(r *wire.Reader, slots int) Entry {
	var e Entry
	rest, ok := e.Parse(r.Rest(), slots)
	if *r = wire.NewReader(rest); !ok {
		r.Fail()
		return Entry{}
	}
	return e
}
