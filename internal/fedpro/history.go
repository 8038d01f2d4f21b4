package fedpro

import "sync"

// chunk holds whole frames. A full one is a batch, which is written without waiting for more.
type chunk struct {
	data []byte
	last sequence // of its HLA messages
}

const chunkSize = 128 << 10

var chunks = sync.Pool{New: func() any { return &chunk{data: make([]byte, 0, chunkSize)} }}

// log is the output. A frame is encoded into it, written from it and replayed from it, and never moved.
type log struct {
	chunks          queue[*chunk]
	writing, offset int // the chunk and the byte that the connection takes next
	held, unwritten int // bytes
	latest          frame
}

// history numbers what one side sends, and keeps its HLA messages until the other side has them.
type history struct {
	log
	sent      sequence // the last message of any kind
	forgotten sequence // the last HLA message that is no longer held
}

// fits reports whether the last chunk has room for so many bytes.
func (l *log) fits(size int) bool {
	all := l.chunks.items()
	return len(all) > 0 && cap(all[len(all)-1].data)-len(all[len(all)-1].data) >= size
}

// room returns an empty slice for a frame of up to that size, which commit then adds.
func (l *log) room(size int) []byte {
	switch {
	case l.fits(size):
	case size > chunkSize:
		l.chunks.push(&chunk{make([]byte, 0, size), none})
	default:
		c := chunks.Get().(*chunk)
		c.data, c.last = c.data[:0], none
		l.chunks.push(c)
	}
	all := l.chunks.items()
	data := all[len(all)-1].data
	return data[len(data):]
}

func (l *log) commit(f frame) {
	all := l.chunks.items()
	c := all[len(all)-1]
	c.data, l.held, l.unwritten = c.data[:len(c.data)+len(f)], l.held+len(f), l.unwritten+len(f)
	if l.latest = f; f.kind().isHLA() {
		c.last = f.sequence()
	}
}

func (l *log) add(f frame) { l.commit(append(l.room(len(f)), f...)) }

// next returns what the connection is to take next. It stays valid until it has been taken.
func (l *log) next() []byte {
	for ; l.unwritten > 0; l.writing, l.offset = l.writing+1, 0 {
		if rest := l.chunks.items()[l.writing].data[l.offset:]; len(rest) > 0 {
			return rest
		}
	}
	return nil
}

func (l *log) taken(n int) { l.offset, l.unwritten = l.offset+n, l.unwritten-n }

// forgetOldest drops a chunk, unless it is yet to be written.
func (h *history) forgetOldest() bool {
	c := h.chunks.items()[0]
	switch {
	case h.writing > 0:
		h.writing--
	case h.offset < len(c.data):
		return false
	default:
		h.offset = 0
	}
	if h.held -= len(c.data); c.last.valid() {
		h.forgotten = c.last
	}
	if h.chunks.remove(0); cap(c.data) == chunkSize {
		chunks.Put(c)
	}
	return true
}

func (h *history) acknowledge(received sequence) {
	for h.held > 0 && !h.chunks.items()[0].last.after(received) && !received.after(h.sent) {
		if !h.forgetOldest() {
			return
		}
	}
}

// reaches reports whether everything that followed received is still held.
func (h *history) reaches(received sequence) bool {
	return !h.forgotten.after(received) && !received.after(h.sent)
}

// rewind begins the output of a new connection: the greeting, if any, and the HLA messages that followed received.
func (h *history) rewind(greeting frame, received sequence) {
	old := h.chunks.items()
	if h.log = (log{}); greeting != nil {
		h.add(greeting)
	}
	for _, c := range old {
		for rest := c.data; len(rest) > 0; rest = rest[frameSize(rest):] {
			switch f := firstFrame(rest); {
			case !f.kind().isHLA():
			case f.sequence().after(received):
				h.add(f)
			default:
				h.forgotten = f.sequence()
			}
		}
	}
}
