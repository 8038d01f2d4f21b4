package mailbox

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/alsp/alsp/internal/path/spin"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

const (
	reapInterval = 250 * time.Millisecond
	reapAtOnce   = 32
)

// Path implements stream.Path.
type Path struct {
	host  host
	board *board
	index int
	self  *slot
	born  uint32

	version  uint32       // of the board, as neighbours reflects it
	bySlot   []*neighbour // nil where there is none
	byPeer   []*neighbour
	others   []*neighbour
	firstUse []uint64 // where each ring stood when we came
	reapAt   time.Duration
	reapNext int

	writer
	packet   []byte
	recalled [mirrorSize]byte

	spinner *spin.Spinner
	cores   int
	woken   atomic.Bool
	blocker int // the slot that last kept Wait waiting
}

// neighbour is another member on the board.
type neighbour struct {
	slot   *slot
	ring   []byte
	index  int
	id     wire.NodeID
	born   uint32
	peer   wire.Peer
	cursor uint64
	stamp  uint64 // the earliest among the packets written for it since the last Flush

	forgotten bool
	fence     uint32
}

func attach(h host, id wire.NodeID, inProcess bool) (*Path, error) {
	p := &Path{host: h, board: h.board(), index: -1, packet: make([]byte, stream.MaxPacket), cores: runtime.GOMAXPROCS(0)}
	p.reap(MaxMembers)
	if err := p.claim(); err != nil {
		_ = h.close()
		return nil, err
	}
	for i := range int(p.board.used.Load()) {
		p.firstUse = append(p.firstUse, p.board.slots[i].head.Load())
	}
	p.publish(id)
	p.spinner, p.reapNext = spin.New(inProcess), p.index
	p.rouseAll()
	return p, nil
}

func (p *Path) claim() error {
	for i := range MaxMembers {
		if p.board.slots[i].id.Load() == 0 && p.host.lock(i) {
			p.index, p.self = i, &p.board.slots[i]
			return p.host.provide(i)
		}
	}
	return fmt.Errorf("the mailbox is full: it has room for %d members", MaxMembers)
}

func (p *Path) publish(id wire.NodeID) {
	for used := p.board.used.Load(); int(used) <= p.index; used = p.board.used.Load() {
		p.board.used.CompareAndSwap(used, uint32(p.index+1))
	}
	s := p.self
	p.board.vacate(p.index)
	p.writer = writer{ring: p.host.ring(p.index), at: s.head.Load(), reserved: s.reserved.Load()}
	s.start.Store(p.at)
	s.mirror.from.Store(p.at)
	s.mail.Store(uint64(wire.Urgent))
	s.bridged.Store(false)
	p.publishHint(wire.Hint{Bound: wire.Never})
	p.born = p.board.version.Add(1)
	s.born.Store(p.born)
	s.id.Store(uint64(id))
	p.board.version.Add(1)
}

// reap frees the slots of dead processes, looking at up to count slots.
func (p *Path) reap(count int) {
	used := int(p.board.used.Load())
	for range min(count, used) {
		p.reapNext = (p.reapNext + 1) % used
		if i := p.reapNext; i != p.index && p.board.slots[i].id.Load() != 0 && p.host.lock(i) {
			p.board.vacate(i)
			p.host.unlock(i)
			p.rouseAll()
		}
	}
}

// Poll implements stream.Path.
func (p *Path) Poll(s stream.Sink, now time.Duration) error {
	if now >= p.reapAt {
		p.reapAt = now + reapInterval
		p.reap(reapAtOnce)
	}
	if p.self.mail.Load() == noMail && p.board.version.Load() == p.version {
		return nil
	}
	p.self.mail.Store(noMail)
	if p.board.version.Load() != p.version {
		p.refresh(s)
	}
	for _, n := range p.others {
		if n.slot.head.Load() != n.cursor && !p.read(n, s, pollBytes) {
			p.self.post(uint64(wire.Urgent))
		}
	}
	return nil
}

// refresh brings the neighbours up to date. Packets carry the version that they were addressed under, so that
// a slot's new owner can ignore what was meant for the old one. Hence it changes only after a consistent look.
func (p *Path) refresh(s stream.Sink) {
	var version uint32
	var found []*neighbour
	for consistent := false; !consistent; consistent = version == p.board.version.Load() {
		version, found = p.board.version.Load(), p.survey()
	}
	for i, old := range p.bySlot {
		if old != nil && old != found[i] {
			p.farewell(old, s)
		}
	}
	p.version, p.bySlot, p.others = version, found, p.others[:0]
	for _, n := range found {
		if n != nil {
			p.others = append(p.others, n)
		}
	}
	for _, n := range p.others {
		if n.peer < 0 {
			p.welcome(n, s)
		}
	}
	s.Ready()
}

func (p *Path) survey() []*neighbour {
	found := make([]*neighbour, p.board.used.Load())
	for i := range found {
		s := &p.board.slots[i]
		switch id := wire.NodeID(s.id.Load()); {
		case id == 0 || i == p.index:
		case i < len(p.bySlot) && p.bySlot[i] != nil && p.bySlot[i].id == id:
			found[i] = p.bySlot[i]
		default:
			found[i] = &neighbour{slot: s, ring: p.host.ring(i), index: i, id: id, born: s.born.Load(), peer: -1, cursor: s.start.Load(), stamp: noMail}
			if i < len(p.firstUse) {
				found[i].cursor = max(found[i].cursor, p.firstUse[i])
			}
		}
	}
	return found
}

func (p *Path) welcome(n *neighbour, s stream.Sink) {
	s.Reached(n.id, func(peer wire.Peer) {
		for int(peer) >= len(p.byPeer) {
			p.byPeer = append(p.byPeer, nil)
		}
		n.peer, p.byPeer[peer] = peer, n
	})
}

func (p *Path) farewell(n *neighbour, s stream.Sink) {
	p.read(n, s, ringSize)
	why := "its process ended"
	if wire.NodeID(n.slot.closedID.Load()) == n.id {
		why = stream.Closed
	}
	s.Gone(n.id, why)
}

// Has reports whether a peer is on the board.
func (p *Path) Has(peer wire.Peer) bool { return int(peer) < len(p.byPeer) && p.byPeer[peer] != nil }

// Excuse implements stream.Path. Nobody on a mailbox is ever out of sight.
func (p *Path) Excuse(wire.Peer) {}

// Forget implements stream.Path.
func (p *Path) Forget(peer wire.Peer) {
	if p.Has(peer) {
		p.byPeer[peer].forgotten = true
		p.byPeer[peer] = nil
	}
}

// SetBridged tells the other members whether this one has peers beyond the mailbox.
func (p *Path) SetBridged(bridged bool) { p.self.bridged.Store(bridged) }

// Bridged reports whether any member has peers beyond the mailbox.
func (p *Path) Bridged() bool {
	for i := range p.board.used.Load() {
		if s := &p.board.slots[i]; s.id.Load() != 0 && s.bridged.Load() {
			return true
		}
	}
	return false
}

// Limits implements stream.Path. A reader that keeps within them is not overrun by its own traffic.
func (p *Path) Limits() stream.Limits {
	return stream.Limits{Window: ringSize / 2, Flight: ringSize * 3 / 4}
}

// Health implements stream.Path.
func (p *Path) Health() string { return "" }

// Close implements stream.Path.
func (p *Path) Close() error {
	p.self.closedID.Store(p.self.id.Load())
	p.board.vacate(p.index)
	p.host.unlock(p.index)
	p.rouseAll()
	p.spinner.Close()
	return p.host.close()
}
