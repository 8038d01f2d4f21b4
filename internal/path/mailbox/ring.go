package mailbox

import (
	"encoding/binary"
	"runtime"
	"sync/atomic"

	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// An entry in a ring is four 32-bit fields, a bit for each slot that it is addressed to, and the packet.
// It starts on a multiple of headerSize and never wraps.
const (
	atLength  = 0 // of the packet, or wrapMark
	atMapSize = 4
	atBorn    = 8  // which owner of the slot wrote it
	atVersion = 12 // of the board, as the writer knew it

	headerSize = 16
	wrapMark   = 1<<32 - 1

	ringSize    = 1 << 20
	reserveStep = 32 << 10
	pollBytes   = 128 << 10 // from each ring in one Poll
	// largeBatch is how much may be written before the receivers are woken regardless of time.
	largeBatch = 128 << 10
)

var le = binary.LittleEndian

type writer struct {
	ring     []byte
	at       uint64
	reserved uint64
	unwoken  int
	touched  []*neighbour
	hint     wire.Hint
	hinted   bool
}

func entrySize(mapSize, length int) int {
	return (headerSize + mapSize + length + headerSize - 1) &^ (headerSize - 1)
}

// Send implements stream.Path.
func (p *Path) Send(to []wire.Peer, stamp wire.Key, head, body []byte) {
	mapSize, length := (len(p.bySlot)+7)/8, len(head)+len(body)
	entry := p.allocate(entrySize(mapSize, length))
	le.PutUint32(entry[atLength:], uint32(length))
	le.PutUint32(entry[atMapSize:], uint32(mapSize))
	le.PutUint32(entry[atBorn:], p.born)
	le.PutUint32(entry[atVersion:], p.version)
	addressed := entry[headerSize : headerSize+mapSize]
	clear(addressed)
	copy(entry[headerSize+mapSize:], head)
	copy(entry[headerSize+mapSize+len(head):], body)
	for _, peer := range to {
		if !p.Has(peer) {
			continue
		}
		n := p.byPeer[peer]
		addressed[n.index/8] |= 1 << (n.index % 8)
		if n.stamp == noMail {
			p.touched = append(p.touched, n)
		}
		n.stamp = min(n.stamp, uint64(stamp), noMail-1)
	}
	p.unwoken += length
}

func (p *Path) allocate(size int) []byte {
	offset := int(p.at % ringSize)
	skipped := 0
	if offset+size > ringSize {
		skipped = ringSize - offset
	}
	if p.at += uint64(skipped + size); p.at > p.reserved {
		p.reserved = p.at + reserveStep
		p.self.reserved.Swap(p.reserved) // unlike a Store, this also keeps later writes behind it
	}
	if skipped > 0 {
		le.PutUint32(p.ring[offset+atLength:], wrapMark)
		offset = 0
	}
	return p.ring[offset : offset+size]
}

// Hint implements stream.Path.
func (p *Path) Hint(h wire.Hint) { p.hint, p.hinted = h, true }

func (p *Path) publishHint(h wire.Hint) {
	if p.self.nextEvent.Load() != h.NextEvent {
		p.self.nextEvent.Store(h.NextEvent)
	}
	p.self.need.Store(uint64(h.Need))
	p.self.bound.Store(uint64(h.Bound))
}

// Flush implements stream.Path.
func (p *Path) Flush() {
	if head := p.self.head.Load(); head != p.at {
		p.self.mirror.reflect(p.ring, head, p.at)
		p.self.head.Store(p.at)
	}
	if p.hinted {
		p.hinted = false
		p.publishHint(p.hint)
	}
	ceiling := noMail
	if p.unwoken >= largeBatch {
		p.unwoken, ceiling = 0, uint64(wire.Urgent)
	}
	for _, n := range p.touched {
		n.slot.post(min(n.stamp, ceiling))
		n.stamp = noMail
	}
	p.touched = p.touched[:0]
	p.rouseAble()
}

// read hands over what a neighbour has addressed to us, up to about limit bytes, and reports whether that was all.
// The writer may overwrite an entry while we look at it, so nothing is believed until the ring proves intact afterwards.
func (p *Path) read(n *neighbour, s stream.Sink, limit int) bool {
	start, head := n.cursor, n.slot.head.Load()
	mirrored := start < head && n.slot.mirror.recall(&p.recalled, start, head)
	for stop := start + uint64(limit); n.cursor < head && !n.forgotten; {
		if n.cursor >= stop {
			return false
		}
		entry := n.ring[n.cursor%ringSize:]
		if mirrored {
			entry = p.recalled[n.cursor-start:]
		}
		size, packet, foreign := p.parseEntry(n, entry)
		if !mirrored {
			packet = p.packet[:copy(p.packet, packet)]
		}
		if size == 0 || !mirrored && !n.intact() {
			n.cursor = head
			s.Missed(n.peer)
			break
		}
		if foreign { // the slot has changed hands, as the next refresh will find
			break
		}
		n.cursor += uint64(size)
		if len(packet) > 0 {
			s.Packet(n.peer, packet)
		}
	}
	return true
}

// parseEntry returns the size of the next entry, or zero if it makes no sense, and its packet if that is for us.
func (p *Path) parseEntry(n *neighbour, entry []byte) (size int, packet []byte, foreign bool) {
	length, mapSize := le.Uint32(entry[atLength:]), le.Uint32(entry[atMapSize:])
	if length == wrapMark {
		return len(entry), nil, false
	}
	if size = entrySize(int(mapSize), int(length)); length > stream.MaxPacket || mapSize > MaxMembers/8 || size > len(entry) {
		return 0, nil, false
	}
	addressed := p.index/8 < int(mapSize) && entry[headerSize+p.index/8]&(1<<(p.index%8)) != 0
	if addressed && int32(le.Uint32(entry[atVersion:])-p.born) >= 0 {
		packet = entry[headerSize+mapSize:][:length]
	}
	return size, packet, le.Uint32(entry[atBorn:]) != n.born
}

func (n *neighbour) intact() bool {
	if runtime.GOARCH != "amd64" { // elsewhere, earlier loads may otherwise finish after the one below
		atomic.AddUint32(&n.fence, 1)
	}
	return n.slot.reserved.Load()-n.cursor <= ringSize
}
