package record

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/s2"

	"github.com/alsp/alsp/internal/wire"
)

// Writer is a recording in the making.
type Writer struct {
	file   *os.File
	stream *s2.Writer
	header wire.Buffer
	err    error
	bytes  atomic.Uint64
}

// Create makes a recording. It replaces an earlier recording, but no other file.
func Create(path string) (*Writer, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		old, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer old.Close()
		if !hasSignature(old) {
			return nil, fmt.Errorf("%s exists and is not a recording: choose another name", path)
		}
	}
	f, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if _, err := f.Write(binary.LittleEndian.AppendUint32([]byte(signature), version)); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &Writer{file: f, stream: s2.NewWriter(f, s2.WriterBlockSize(blockSize), s2.WriterConcurrency(1))}, nil
}

func (w *Writer) write(kind frameType, node wire.NodeID, payload []byte) {
	w.header = binary.LittleEndian.AppendUint32(w.header[:0].Byte(byte(kind)).Fixed(uint64(node)), uint32(len(payload)))
	_, _ = w.stream.Write(w.header) // an error sticks
	_, w.err = w.stream.Write(payload)
	w.bytes.Add(uint64(len(payload)))
}

// Bytes returns how much has been recorded, before compression.
func (w *Writer) Bytes() uint64 { return w.bytes.Load() }

// Close ends the recording, once every Recorder has ended. If one has failed, it returns that failure,
// and the recording reads as cut short.
func (w *Writer) Close() error {
	if w.err == nil {
		w.write(frameEnd, 0, nil)
	}
	return cmp.Or(w.err, w.stream.Close(), w.file.Close())
}
