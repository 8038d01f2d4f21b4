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

	"github.com/alsp/alsp/internal/syntax"
)

// input yields a simulation's lines.
type input struct {
	backlog *backlog
	reader  *bufio.Reader
	line    []byte
	number  int  // of line, from 1
	again   bool // line is to be yielded once more
}

// newInput reads r. It calls beforeBlocking when it has nothing more to yield for now, and
// abandon when the last wait has outlasted its grace.
func newInput(r io.Reader, log *slog.Logger, beforeBlocking, abandon func()) *input {
	b := &backlog{source: r, beforeBlocking: beforeBlocking, whenAbandoned: abandon}
	b.changed.L, b.standby = &b.mu, stoppedTimer(b.standBy)
	b.whenFull = sync.OnceFunc(func() {
		log.Warn("reading pauses until the statements so far are carried out", "backlog_mib", maxBacklogBytes>>20)
	})
	decoded := transform.NewReader(b, unicode.BOMOverride(transform.Nop))
	return &input{backlog: b, reader: bufio.NewReaderSize(decoded, chunkBytes)}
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
