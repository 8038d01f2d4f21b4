package text

import (
	"io"
	"sync"
	"time"
)

// flushDelay bounds how long a delivery is held for company while its wait goes on.
const flushDelay = time.Millisecond

// output batches lines into few writes.
type output struct {
	w      io.Writer
	failed func(error)
	timer  *time.Timer

	mu     sync.Mutex
	buffer []byte
	timed  bool // the timer is running
}

func newOutput(w io.Writer, failed func(error)) *output {
	o := &output{w: w, failed: failed}
	o.timer = stoppedTimer(o.tick)
	return o
}

// add queues a line, and blocks while the simulation is behind with its reading.
func (o *output) add(l line) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.buffer = append(append(o.buffer, l...), '\n')
	switch {
	case len(o.buffer) >= chunkBytes:
		o.write()
	case !o.timed:
		o.timed = true
		o.timer.Reset(flushDelay)
	}
}

// tick is left to fire even if all has been written, which is cheaper than setting a timer for each step.
func (o *output) tick() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.timed = false
	o.write()
}

func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.write()
}

func (o *output) write() {
	if len(o.buffer) == 0 {
		return
	}
	if _, err := o.w.Write(o.buffer); err != nil {
		o.failed(err)
	}
	o.buffer = o.buffer[:0]
}
