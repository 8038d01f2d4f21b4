// Package record writes recordings of a confederation, and reads, compares and replays them.
//
// A recording holds each member's journal: the calls that its simulation made, in order. That is less than what
// the members were handed, and yet says more. Sorting the journals' messages gives the events of the run, and since
// runs repeat, making the calls again brings back every lock answer, refresh and filter decision as well.
//
// The file is a signature and a version, then an S2 stream, whose blocks carry checksums and stand alone. The stream
// is a run of frames: a type, a node, a length and a payload.
package record

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/s2"

	"github.com/alsp/alsp/internal/acm/journal"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/wire"
)

const (
	signature = "ALSPREC\n"
	// Version 2 had no tenures and no tag in a frameGone. Version 1 had no packed runs either.
	version = 3

	frameHeader = 1 + 8 + 4
	maxFrame    = 2 * record.MaxSize
	blockSize   = 256 << 10
)

type frameType byte

const (
	frameBegin     frameType = iota // the run begins, or begins again from a save
	frameJournal                    // entries of the node's journal, packed
	frameWatermark                  // every event before this tag is in the frames so far
	frameGone                       // the node has detached; if it was lost, then at this tag, unless that is zero
	frameEnd                        // the recording was closed in good order
)

type frame struct {
	kind    frameType
	node    wire.NodeID
	payload []byte
}

// file reads the frames of a recording.
type file struct {
	*os.File
	stream *bufio.Reader
	ended  bool
}

func hasSignature(r io.Reader) bool {
	start := make([]byte, len(signature))
	_, err := io.ReadFull(r, start)
	return err == nil && string(start) == signature
}

func openFile(path string) (*file, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var found uint32
	if !hasSignature(f) || binary.Read(f, binary.LittleEndian, &found) != nil {
		err = fmt.Errorf("%s is not a recording: make one with alsp record, or alsp run --record", path)
	} else if found == 0 || found > version {
		err = fmt.Errorf("%s is a recording of version %d, and this alsp reads versions up to %d", path, found, version)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &file{File: f, stream: bufio.NewReader(s2.NewReader(f, s2.ReaderMaxBlockSize(blockSize)))}, nil
}

var errCut = errors.New("it is cut short")

// next returns a frame whose payload is the caller's to keep, or io.EOF after the last frame of a whole recording.
// The payload is nil for the journal of any node but only, unless that is 0.
func (f *file) next(only wire.NodeID) (frame, error) {
	if f.ended {
		return frame{}, io.EOF
	}
	header, err := f.stream.Peek(frameHeader)
	if err != nil {
		return frame{}, f.fault(err)
	}
	fr, size := frame{kind: frameType(header[0]), node: wire.NodeID(binary.LittleEndian.Uint64(header[1:]))}, int(binary.LittleEndian.Uint32(header[9:]))
	if size < 0 || size > maxFrame || fr.kind > frameEnd {
		return frame{}, wire.ErrMalformed
	}
	_, _ = f.stream.Discard(frameHeader) // they have been peeked at
	if f.ended = fr.kind == frameEnd; fr.kind == frameJournal && only != 0 && fr.node != only {
		_, err = f.stream.Discard(size)
		return fr, f.fault(err)
	}
	fr.payload = make([]byte, size)
	if _, err = io.ReadFull(f.stream, fr.payload); err != nil || fr.kind != frameJournal {
		return fr, f.fault(err)
	}
	fr.payload, err = journal.Unpack(fr.payload, maxFrame)
	return fr, err
}

func (f *file) fault(err error) error {
	if err == nil {
		return nil
	}
	at, _ := f.Seek(0, io.SeekCurrent)
	if info, _ := f.Stat(); info != nil && at >= info.Size() && !errors.Is(err, s2.ErrCRC) {
		return errCut
	}
	return fmt.Errorf("it is damaged before byte %d: %w", at, err)
}
