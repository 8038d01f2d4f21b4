package mailbox

import "sync/atomic"

// mirrorSize holds the reports of a few steps.
const mirrorSize = 256

// mirror repeats the end of a ring on the board, if that is made of small entries. The rings lie far apart, and when
// many members share a core, each page that one touches costs a walk of the page tables. With the mirrors side by side,
// a time step reads a few pages instead of one for each member.
type mirror struct {
	from, to atomic.Uint64 // the part of the ring that has been, or is being, copied here without a break
	words    [mirrorSize / 8]atomic.Uint64
}

// reflect copies what was written from a position on. It comes before that is published.
func (m *mirror) reflect(ring []byte, from, to uint64) {
	if to-from > mirrorSize/2 || from/ringSize != to/ringSize {
		m.from.Store(to)
		return
	}
	m.to.Store(to)
	for at := from; at < to; at += 8 {
		m.words[at%mirrorSize/8].Store(le.Uint64(ring[at%ringSize:]))
	}
}

// recall copies a published part of the ring, and reports whether the mirror had it.
func (m *mirror) recall(into *[mirrorSize]byte, from, to uint64) bool {
	if to-from > mirrorSize {
		return false
	}
	for at := from; at < to; at += 8 {
		le.PutUint64(into[at-from:], m.words[at%mirrorSize/8].Load())
	}
	return m.from.Load() <= from && m.to.Load()-from <= mirrorSize
}
