// Package mailbox is the path between members that share memory: processes of one user, or goroutines of one process.
//
// Each member owns a slot on a common board, and a ring that it alone writes and everybody reads. Nobody ever waits
// for anybody. A writer that is killed has not published its last packet; a reader that is stopped is overrun,
// notices, and has the stream layer send again. The operating system's file locks say which slots are alive.
package mailbox

import (
	"sync/atomic"
	"time"

	"github.com/alsp/alsp/internal/wire"
)

// MaxMembers is the number of slots on a board.
const MaxMembers = 1024

const noMail = uint64(wire.Never)

// The states of slot.sleep.
const (
	awake uint32 = iota
	// dozing members wake themselves soon, so only mail that they can act on is worth a wake.
	dozing
	asleep
)

// board is shared between processes. All zeros is an empty board.
type board struct {
	version atomic.Uint32 // changes whenever a slot does
	used    atomic.Uint32 // no slot from here on was ever taken
	_       [56]byte
	slots   [MaxMembers]slot
}

// slot gives a cache line each to what others write, what its owner writes often, and what rarely changes.
type slot struct {
	mail  atomic.Uint64 // the earliest stamp among the unread packets
	sleep atomic.Uint32
	_     [52]byte

	head      atomic.Uint64 // the ring is complete up to here
	bound     atomic.Uint64
	need      atomic.Uint64
	nextEvent atomic.Bool
	_         [36]byte

	id       atomic.Uint64 // zero while the slot is free
	start    atomic.Uint64 // where this owner began to write
	reserved atomic.Uint64 // the ring may have been written up to here
	closedID atomic.Uint64 // the last owner that left in good order
	born     atomic.Uint32 // the board's version when this owner came
	bridged  atomic.Bool
	_        [8]byte
	mirror   mirror
}

// host is what differs between a board in a file and one in a process.
type host interface {
	board() *board
	ring(index int) []byte
	// lock takes a slot unless a live member has it.
	lock(index int) bool
	unlock(index int)
	// provide backs a locked slot's ring with memory.
	provide(index int) error
	// sleep blocks for at most limit while the slot's sleep word is state.
	sleep(index int, state uint32, limit time.Duration)
	wake(index int)
	close() error
}

// post notes unread mail.
func (s *slot) post(stamp uint64) {
	for {
		mail := s.mail.Load()
		if mail <= stamp || s.mail.CompareAndSwap(mail, stamp) {
			return
		}
	}
}

// threshold returns what the bounds of all the others must exceed before the owner can use its mail.
func (s *slot) threshold(mail uint64) uint64 {
	if need := s.need.Load(); mail != uint64(wire.Urgent) && (need < mail || !s.nextEvent.Load()) {
		return need
	}
	return mail
}

// vacate frees a slot whose lock the caller holds.
func (b *board) vacate(index int) {
	s := &b.slots[index]
	s.id.Store(0)
	s.sleep.Store(awake)
	b.version.Add(1)
}
