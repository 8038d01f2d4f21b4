package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/alsp/alsp/internal/text/syntax"
)

const (
	chunkBytes = 64 << 10
	// maxBacklogBytes bounds the input that has been read but not carried out. Beyond it, reading pauses.
	maxBacklogBytes = 256 << 20
	// lastWaitGrace is how long a wait may last once the input has ended with nothing behind it.
	// Its simulation has most likely died, and the others should hear so.
	lastWaitGrace = time.Second
)

// backlog reads on a goroutine of its own, so that a simulation that writes much before it reads
// cannot deadlock with its ACM.
type backlog struct {
	beforeBlocking func()
	abandoned      *time.Timer

	mu      sync.Mutex
	changed sync.Cond
	bytes   bytes.Buffer
	ended   error
	waiting bool // the session is in a wait, and holds no input of its own
}

func (b *backlog) fill(r io.Reader, log *slog.Logger) {
	r = transform.NewReader(bufio.NewReaderSize(r, chunkBytes), unicode.BOMOverride(transform.Nop))
	warn := sync.OnceFunc(func() {
		log.Warn("reading pauses until the statements so far are carried out", "backlog_mib", maxBacklogBytes>>20)
	})
	for chunk, open := make([]byte, chunkBytes), true; open; {
		n, err := r.Read(chunk)
		b.mu.Lock()
		b.bytes.Write(chunk[:n])
		b.changed.Broadcast()
		for b.bytes.Len() >= maxBacklogBytes && b.ended == nil {
			warn()
			b.changed.Wait()
		}
		open = b.ended == nil
		b.mu.Unlock()
		if err != nil {
			b.end(err)
			return
		}
	}
}

func (b *backlog) end(why error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended == nil {
		b.ended = why
		b.changed.Broadcast()
		b.watch()
	}
}

func (b *backlog) setWaiting(waiting bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = waiting
	b.watch()
}

func (b *backlog) watch() {
	if b.waiting && b.ended != nil && b.bytes.Len() == 0 {
		b.abandoned.Reset(lastWaitGrace)
	}
}

func (b *backlog) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.bytes.Len() == 0 {
		b.mu.Unlock()
		b.beforeBlocking()
		b.mu.Lock()
	}
	for b.bytes.Len() == 0 {
		if b.ended != nil {
			return 0, b.ended
		}
		b.changed.Wait()
	}
	b.changed.Broadcast()
	return b.bytes.Read(p)
}

// input yields a simulation's lines.
type input struct {
	backlog backlog
	reader  *bufio.Reader
	line    []byte
	number  int  // of line, from 1
	again   bool // line is to be yielded once more
}

// newInput starts to read r. It calls beforeBlocking when it has nothing more to yield for now, and
// abandon when the last wait has outlasted its grace.
func newInput(r io.Reader, log *slog.Logger, beforeBlocking, abandon func()) *input {
	in := &input{}
	b := &in.backlog
	b.changed.L, b.beforeBlocking, b.abandoned = &b.mu, beforeBlocking, stoppedTimer(abandon)
	in.reader = bufio.NewReaderSize(b, chunkBytes)
	go b.fill(r, log)
	return in
}

// next returns a line without its ending, valid until the next call. One that is too long is
// passed over and gives syntax.ErrLongLine.
func (in *input) next() ([]byte, error) {
	if in.again {
		in.again = false
		return in.line, nil
	}
	line, err := in.reader.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		line, err = in.finishLong(line)
	}
	if err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)) {
		return nil, err
	}
	in.number++
	in.line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	if len(in.line) > syntax.MaxLineBytes {
		return nil, syntax.ErrLongLine
	}
	return in.line, nil
}

// finishLong keeps only enough of an overlong line to show that it is so.
func (in *input) finishLong(start []byte) ([]byte, error) {
	line := bytes.Clone(start)
	for {
		more, err := in.reader.ReadSlice('\n')
		if len(line) <= syntax.MaxLineBytes+len("\r\n") {
			line = append(line, more...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func (in *input) beginWait() { in.backlog.setWaiting(!in.again && in.reader.Buffered() == 0) }
func (in *input) endWait()   { in.backlog.setWaiting(false) }

func stoppedTimer(f func()) *time.Timer {
	t := time.AfterFunc(time.Hour, f)
	t.Stop()
	return t
}
