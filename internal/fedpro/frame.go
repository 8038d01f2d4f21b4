package fedpro

import (
	"encoding/binary"
	"fmt"
	"io"
)

const (
	headerSize = 24
	wordSize   = 4
	version    = 1
)

type kind uint32

const (
	kindOpen              kind = 1
	kindOpened            kind = 2
	kindHeartbeat         kind = 3
	kindHeartbeatResponse kind = 4
	kindTerminate         kind = 5
	kindTerminated        kind = 6
	kindResume            kind = 10
	kindResumed           kind = 11
	kindCall              kind = 20
	kindCallResponse      kind = 21
	kindCallback          kind = 22
	kindCallbackResponse  kind = 23
)

// The answers to kindOpen and kindResume.
const (
	statusAccepted   = 0
	statusBadVersion = 1
	statusFull       = 2
	statusNoSession  = 1
	statusForgotten  = 2
)

// isHLA tells the messages that are acknowledged and replayed from control messages.
func (k kind) isHLA() bool { return k >= kindCall && k <= kindCallbackResponse }

// words returns how many integers start the payload, or -1 for an unknown kind.
func (k kind) words() int {
	switch k {
	case kindHeartbeat, kindTerminate, kindTerminated, kindCall, kindCallback:
		return 0
	case kindOpen, kindOpened, kindHeartbeatResponse, kindCallResponse, kindCallbackResponse:
		return 1
	case kindResume, kindResumed:
		return 2
	}
	return -1
}

// sequence numbers messages modulo 2³¹.
type sequence uint32

const none sequence = 1 << 31

func (s sequence) valid() bool { return s < none }

func (s sequence) next() sequence {
	if !s.valid() {
		return 0
	}
	return (s + 1) % none
}

// after reports whether s is later than t. Every number is later than none.
func (s sequence) after(t sequence) bool {
	if !s.valid() || !t.valid() {
		return s.valid()
	}
	return s != t && (s-t)%none < none/2
}

// frame is one whole message, header included.
type frame []byte

func frameSize(b []byte) int { return int(binary.BigEndian.Uint32(b)) }

// firstFrame returns the frame with which b starts.
func firstFrame(b []byte) frame { return b[:frameSize(b)] }

func (f frame) sequence() sequence { return sequence(binary.BigEndian.Uint32(f[4:])) }
func (f frame) session() uint64    { return binary.BigEndian.Uint64(f[8:]) }
func (f frame) received() sequence { return sequence(binary.BigEndian.Uint32(f[16:])) }
func (f frame) kind() kind         { return kind(binary.BigEndian.Uint32(f[20:])) }
func (f frame) word(i int) uint32  { return binary.BigEndian.Uint32(f[headerSize+i*wordSize:]) }
func (f frame) body() []byte       { return f[headerSize+f.kind().words()*wordSize:] }

// seal sets the length field.
func (f frame) seal() { binary.BigEndian.PutUint32(f, uint32(len(f))) }

type header struct {
	kind               kind
	session            uint64
	sequence, received sequence
}

// append adds a frame that has no body yet.
func (h header) append(b []byte, words ...uint32) []byte {
	b = binary.BigEndian.AppendUint32(b, uint32(headerSize+len(words)*wordSize))
	b = binary.BigEndian.AppendUint32(b, uint32(h.sequence))
	b = binary.BigEndian.AppendUint64(b, h.session)
	b = binary.BigEndian.AppendUint32(b, uint32(h.received))
	b = binary.BigEndian.AppendUint32(b, uint32(h.kind))
	for _, word := range words {
		b = binary.BigEndian.AppendUint32(b, word)
	}
	return b
}

// cutFrame returns the frame with which b starts, or nil if it is incomplete. It judges a header as soon as it can.
func cutFrame(b []byte, limit int) (frame, error) {
	if len(b) < wordSize {
		return nil, nil
	}
	size := frameSize(b)
	if size < headerSize || size > limit {
		return nil, fmt.Errorf("%w: its length is %d, outside %d to %d", ErrMalformed, uint32(size), headerSize, limit)
	}
	if len(b) < headerSize {
		return nil, nil
	}
	kind := frame(b).kind()
	switch least := headerSize + kind.words()*wordSize; {
	case least < headerSize:
		return nil, fmt.Errorf("%w: type %d is unknown", ErrMalformed, kind)
	case size < least, size > least && !kind.isHLA():
		return nil, fmt.Errorf("%w: type %d cannot have length %d", ErrMalformed, kind, size)
	case len(b) < size:
		return nil, nil
	}
	return b[:size], nil
}

// readGreeting reads the first frame of a connection and not a byte more.
func readGreeting(r io.Reader) (frame, error) {
	var b [headerSize + 2*wordSize]byte
	for have, want := 0, wordSize; ; have, want = want, frameSize(b[:]) {
		if _, err := io.ReadFull(r, b[have:want]); err != nil {
			return nil, err
		}
		if f, err := cutFrame(b[:want], len(b)); f != nil || err != nil {
			return f, err
		}
	}
}

func unexpected(f frame) error {
	return fmt.Errorf("%w: type %d is out of place", ErrMalformed, f.kind())
}
