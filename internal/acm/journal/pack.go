package journal

import (
	"encoding/binary"
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/wire"
)

// A simulation updates its objects in a loop, so entries of one size tend to follow each other and to differ only
// in their values. Think of such a run as a table with an entry in each row. It travels and is stored as its first
// row and an OpRun: the count of the other rows, and then each column in which they differ from the first, as an
// offset, a width and the cells. That takes a fifth of the time of the fastest general compressor, and the members
// do it side by side. A recorder that did it for all would hold up whichever member lost its core, and so the rest.

const (
	// word is the width of the widest column, which is moved by one instruction.
	word = 8
	// fewestRows is how many must follow the first. Shorter runs are left to the recorder's compression.
	fewestRows = 7
)

var le = binary.LittleEndian

// Packer collects entries.
type Packer struct {
	entries, varies []byte
	run             wire.Buffer
}

// Add takes a whole entry.
func (p *Packer) Add(entry []byte) { p.entries = append(p.entries, entry...) }

// Len returns how many bytes have been added since the last Drain.
func (p *Packer) Len() int { return len(p.entries) }

// Drain appends the entries to b, with their runs packed, and forgets them.
func (p *Packer) Drain(b wire.Buffer) wire.Buffer {
	p.entries = slices.Grow(p.entries, word) // a cell is read as a whole word
	for rest := p.entries; len(rest) > 0; {
		size := record.Size(rest)
		end := size
		for end < len(rest) && record.Size(rest[end:]) == size {
			end += size
		}
		if end <= fewestRows*size {
			b = append(b, rest[:end]...)
		} else {
			b = append(append(b, rest[:size]...), p.pack(rest[:end+word], size, end)...)
		}
		rest = rest[end:]
	}
	p.entries = p.entries[:0]
	return b
}

func (p *Packer) pack(table []byte, size, end int) wire.Buffer {
	p.varies = p.varies[:0]
	for offset := 0; offset < size; offset += word {
		p.varies = le.AppendUint64(p.varies, differences(table[offset:], size, end))
	}
	b := begin(p.run, OpRun).Int(end/size - 1)
	for offset := 0; offset < size; {
		width := 0
		for width < word && offset+width < size && p.varies[offset+width] != 0 {
			width++
		}
		if width > 0 {
			b = appendColumn(b.Int(offset).Int(width), table[offset:], width, size, end)
		}
		offset += max(width, 1)
	}
	p.run = record.End(b)
	return p.run
}

// differences returns the bits of its first word in which any row differs from the first.
func differences(table []byte, size, end int) (bits uint64) {
	first := le.Uint64(table)
	for at := size; at < end; at += size {
		bits |= le.Uint64(table[at:at+word]) ^ first
	}
	return bits
}

func appendColumn(b wire.Buffer, table []byte, width, size, end int) wire.Buffer {
	b = slices.Grow(b, end/size*width+word)
	n, room := len(b), b[:cap(b)]
	for at := size; at < end; at += size {
		le.PutUint64(room[n:n+word], le.Uint64(table[at:at+word]))
		n += width
	}
	return b[:n]
}

// Unpack returns the entries that were drained. Their runs may bring them up to limit bytes.
func Unpack(packed []byte, limit int) ([]byte, error) {
	entries, size := make([]byte, 0, len(packed)), 0
	for r := (record.Record{}); len(packed) > 0; packed = packed[len(r.Whole):] {
		if !r.Parse(packed) {
			return nil, wire.ErrMalformed
		}
		if r.Kind != record.Journal || len(r.Body) == 0 || Op(r.Body[0]) != OpRun {
			entries, size = append(entries, r.Whole...), len(r.Whole)
			continue
		}
		body, start := wire.NewReader(r.Body[1:]), len(entries)
		rows := body.Int()
		if size == 0 || rows > (limit-start)/size {
			return nil, wire.ErrMalformed
		}
		for entries = slices.Grow(entries, rows*size); len(entries) < start+rows*size; {
			entries = append(entries, entries[start-size:start]...)
		}
		if !fillColumns(entries[start:], size, body) {
			return nil, wire.ErrMalformed
		}
	}
	return entries, nil
}

func fillColumns(table []byte, size int, columns wire.Reader) bool {
	for columns.More() {
		offset, width, cells := columns.Int(), columns.Int(), columns.Rest()
		if columns.Err() != nil || width > word || offset > size-width || len(cells) < len(table)/size*width {
			return false
		}
		for at := offset; at-offset < len(table); at += size {
			cells = cells[copy(table[at:at+width], cells):]
		}
		columns = wire.NewReader(cells)
	}
	return columns.Err() == nil
}
