package fedpro

import "bytes"

// keptBuffer is the most memory that an empty buffer keeps after a burst.
const keptBuffer = 4 << 20

// frames is a queue.
type frames struct{ bytes.Buffer }

func (q *frames) first() frame { return firstFrame(q.Bytes()) }

// pop returns a frame that is valid until the next write.
func (q *frames) pop() frame {
	f := q.Next(frameSize(q.Bytes()))
	if q.Len() == 0 && q.Cap() > keptBuffer {
		q.Buffer = bytes.Buffer{}
	}
	return f
}

// history numbers what one side sends, and keeps its HLA messages until the other side has them.
type history struct {
	held      frames
	sent      sequence // the last message of any kind
	forgotten sequence // the last HLA message that is no longer held
}

func (h *history) forgetOldest() { h.forgotten = h.held.pop().sequence() }

func (h *history) acknowledge(received sequence) {
	if received.after(h.sent) {
		return
	}
	for h.held.Len() > 0 && received.valid() && !h.held.first().sequence().after(received) {
		h.forgetOldest()
	}
}

// reaches reports whether everything that followed received is still held.
func (h *history) reaches(received sequence) bool {
	return !h.forgotten.after(received) && !received.after(h.sent)
}
