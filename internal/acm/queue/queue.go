// Package queue holds received records until they are due.
//
// Records wait in runs: neighbours from one sender with one tag, copied end to end. A time step's worth of
// updates is then one entry to order, and runs are reused, so that nothing is allocated per message.
package queue

import (
	"slices"

	"github.com/alsp/alsp/internal/simtime"
)

const (
	runBytes  = 32 << 10 // a run grows no further than this, unless one record does
	poolBytes = 8 << 20  // what a burst leaves beyond this goes to the garbage collector
)

// Sender is where a run came from.
type Sender interface {
	comparable
	SenderName() string
}

// Run is a sequence of whole records.
type Run[S Sender] struct {
	Tag  simtime.Tag
	From S
	// Epoch is the version of our subscriptions that the sender went by.
	Epoch uint32
	Data  []byte
	seq   uint64
}

// Before is the total order of events: by tag, then by the sender's name, then as sent.
func (r *Run[S]) Before(o *Run[S]) bool {
	if r.Tag != o.Tag {
		return r.Tag.Before(o.Tag)
	}
	if r.From != o.From && r.From.SenderName() != o.From.SenderName() {
		return r.From.SenderName() < o.From.SenderName()
	}
	return r.seq < o.seq
}

// Compare is Before, for sorting. No two runs are equal.
func (r *Run[S]) Compare(o *Run[S]) int {
	if r.Before(o) {
		return -1
	}
	return 1
}

// Pool makes and reuses the runs of the queues that share it.
type Pool[S Sender] struct {
	free  []*Run[S]
	bytes int
	seq   uint64
}

const runOverhead = 96

// Release takes back a run that was popped.
func (p *Pool[S]) Release(r *Run[S]) {
	if size := cap(r.Data) + runOverhead; p.bytes+size <= poolBytes {
		*r = Run[S]{Data: r.Data[:0]}
		p.free, p.bytes = append(p.free, r), p.bytes+size
	}
}

func (p *Pool[S]) take() *Run[S] {
	last := len(p.free) - 1
	if last < 0 {
		return new(Run[S])
	}
	r := p.free[last]
	p.free, p.bytes = p.free[:last], p.bytes-cap(r.Data)-runOverhead
	return r
}

// tail is the part that both kinds of queue share: the run that may still grow, and the count of bytes.
type tail[S Sender] struct {
	Pool  *Pool[S]
	open  *Run[S]
	bytes int
}

// add copies records in, and returns their run if it is a new one.
func (t *tail[S]) add(from S, tag simtime.Tag, epoch uint32, records []byte) *Run[S] {
	t.bytes += len(records)
	// Only the newest run of all may grow, or records would overtake their sender's others in another queue.
	r := t.open
	alike := r != nil && r.seq == t.Pool.seq && r.Tag == tag && r.From == from && r.Epoch == epoch
	if alike && len(r.Data)+len(records) <= runBytes {
		r.Data = append(r.Data, records...)
		return nil
	}
	if r = t.Pool.take(); alike && cap(r.Data) < runBytes && len(records) < runBytes/2 {
		r.Data = make([]byte, 0, runBytes) // it is likely to fill up like the last
	}
	t.Pool.seq++
	r.Tag, r.From, r.Epoch, r.seq, r.Data = tag, from, epoch, t.Pool.seq, append(r.Data, records...)
	t.open = r
	return r
}

func (t *tail[S]) remove(r *Run[S]) *Run[S] {
	if t.bytes -= len(r.Data); t.open == r {
		t.open = nil
	}
	return r
}

// Bytes returns the size of the queued records.
func (t *tail[S]) Bytes() int { return t.bytes }

// Events yields runs in the total order.
type Events[S Sender] struct {
	tail[S]
	heap []*Run[S]
}

// Push copies in records that share a tag.
func (q *Events[S]) Push(from S, tag simtime.Tag, epoch uint32, records []byte) {
	r := q.add(from, tag, epoch, records)
	if r == nil {
		return
	}
	i := len(q.heap)
	q.heap = append(q.heap, r)
	for ; i > 0 && r.Before(q.heap[(i-1)/2]); i = (i - 1) / 2 {
		q.heap[i] = q.heap[(i-1)/2]
	}
	q.heap[i] = r
}

// Head returns the first run, or nil.
func (q *Events[S]) Head() *Run[S] {
	if len(q.heap) == 0 {
		return nil
	}
	return q.heap[0]
}

// Pop removes and returns the Head.
func (q *Events[S]) Pop() *Run[S] {
	head, n := q.heap[0], len(q.heap)-1
	last, i := q.heap[n], 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && q.heap[child+1].Before(q.heap[child]) {
			child++
		}
		if !q.heap[child].Before(last) {
			break
		}
		q.heap[i], i = q.heap[child], child
	}
	q.heap[i], q.heap[n] = last, nil
	q.heap = q.heap[:n]
	return q.remove(head)
}

// Runs returns the queued runs in order.
func (q *Events[S]) Runs() []*Run[S] {
	return slices.SortedFunc(slices.Values(q.heap), (*Run[S]).Compare)
}

// Dispatches yields runs as they came.
type Dispatches[S Sender] struct {
	tail[S]
	runs []*Run[S]
	head int
}

// Push copies in records.
func (q *Dispatches[S]) Push(from S, epoch uint32, records []byte) {
	if r := q.add(from, simtime.Tag{Time: simtime.Untimed}, epoch, records); r != nil {
		q.runs = append(q.runs, r)
	}
}

// Len returns the number of runs.
func (q *Dispatches[S]) Len() int { return len(q.runs) - q.head }

// Pop removes and returns the first run.
func (q *Dispatches[S]) Pop() *Run[S] {
	r := q.runs[q.head]
	if q.head++; 2*q.head >= len(q.runs) {
		q.runs, q.head = slices.Delete(q.runs, 0, q.head), 0
	}
	return q.remove(r)
}

// Runs returns the queued runs in order.
func (q *Dispatches[S]) Runs() []*Run[S] { return q.runs[q.head:] }
