package text

import (
	"bytes"
	"io"
	"sync"
	"time"
)

const (
	chunkBytes = 64 << 10
	// maxBacklogBytes bounds the input that has been read but not carried out. Beyond it, reading pauses.
	maxBacklogBytes = 256 << 20
	// standbyDelay is how long the input may go unread.
	standbyDelay = 10 * time.Millisecond
	// lastWaitGrace is how long a wait may last once the input has ended with nothing behind it.
	// Its simulation has most likely died, and the others should hear so.
	lastWaitGrace = time.Second
)

// backlog is a session's unread input. The session reads for itself, since a hand-over between
// goroutines costs more than a step. While it is held up a standby reads on, so that a simulation
// that writes much before it reads cannot deadlock with its ACM, and so that its death is noticed.
type backlog struct {
	source         io.Reader
	beforeBlocking func()
	whenFull       func()
	whenAbandoned  func()

	mu      sync.Mutex
	changed sync.Cond
	bytes   bytes.Buffer
	chunk   [chunkBytes]byte // for whoever is reading
	ended   error
	standby *time.Timer
	armed   bool // the standby's timer is running
	reader  reader
	hungry  bool // the session needs input
	waiting bool // the session is in a wait, and holds no input of its own
}

// reader says who is reading the source.
type reader int

const (
	nobody reader = iota
	theSession
	theStandby
)

func (b *backlog) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.bytes.Len() == 0 {
		b.mu.Unlock()
		b.beforeBlocking()
		b.mu.Lock()
	}
	for b.hungry = true; b.bytes.Len() == 0 && b.ended == nil; {
		if b.reader == nobody {
			b.gather(theSession)
		} else {
			b.changed.Wait()
		}
	}
	if b.hungry = false; b.bytes.Len() == 0 {
		return 0, b.ended
	}
	if !b.armed {
		b.armed = true
		b.standby.Reset(standbyDelay)
	}
	return b.bytes.Read(p)
}

func (b *backlog) standBy() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.armed = false
	for b.reader == nobody && b.ended == nil && !b.hungry {
		if b.bytes.Len() >= maxBacklogBytes {
			b.whenFull()
			return
		}
		b.gather(theStandby)
	}
}

// gather reads once, without the lock.
func (b *backlog) gather(who reader) {
	b.reader = who
	b.mu.Unlock()
	n, err := b.source.Read(b.chunk[:])
	b.mu.Lock()
	if b.reader = nobody; b.ended == nil {
		b.bytes.Write(b.chunk[:n])
		b.ended = err
		b.watch()
	}
	b.changed.Broadcast()
}

// stop ends the input early. It reports whether the session is in a read, which nothing can interrupt.
func (b *backlog) stop(why error) (stuck bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ended = why
	b.bytes.Reset()
	b.changed.Broadcast()
	return b.reader == theSession
}

func (b *backlog) setWaiting(waiting bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = waiting
	b.watch()
}

func (b *backlog) watch() {
	if b.waiting && b.ended != nil && b.bytes.Len() == 0 {
		time.AfterFunc(lastWaitGrace, b.whenAbandoned)
	}
}
