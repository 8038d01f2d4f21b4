package fedpro

import "bytes"

// keptBuffer is the most memory that an empty buffer keeps after a burst.
const keptBuffer = 4 << 20

// inbox queues calls or callbacks. Most are taken before the next read, so until then they stay where they came.
type inbox struct {
	older  bytes.Buffer
	latest queue[frame]
	size   int // in bytes
}

func (q *inbox) push(f frame) {
	q.latest.push(f)
	q.size += len(f)
}

// pop returns a frame that is valid until the next read.
func (q *inbox) pop() (f frame) {
	if q.older.Len() == 0 {
		f = q.latest.items()[0]
		q.latest.remove(0)
	} else if f = q.older.Next(frameSize(q.older.Bytes())); q.older.Len() == 0 && q.older.Cap() > keptBuffer {
		q.older = bytes.Buffer{}
	}
	q.size -= len(f)
	return f
}

// vacate frees the connection's buffer for the next read.
func (q *inbox) vacate() {
	for ; len(q.latest.items()) > 0; q.latest.remove(0) {
		q.older.Write(q.latest.items()[0])
	}
}
