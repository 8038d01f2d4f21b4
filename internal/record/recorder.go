package record

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

const (
	// flushEvery bounds what a crash of the recorder loses.
	flushEvery = 200 * time.Millisecond
	// gather is how long the recorder lets journals pile up, so that it is not woken at every step of the run.
	// Much longer, and a fast member would run out of credit meanwhile.
	gather = 250 * time.Microsecond
	// parting is how long it goes on reading once it is told to stop, and then waits for its goodbye to arrive.
	parting = time.Second
)

// Recorder is a Writer's place in a confederation. It has no simulation, so it drives a core itself.
type Recorder struct {
	*Writer
	config    acm.Config
	node      *stream.Node
	core      *acm.Core
	ids       map[wire.Peer]wire.NodeID
	drops     drops
	watermark simtime.Tag
	tag       wire.Buffer // scratch space
	started   bool
}

// Attach joins a confederation as an observer that holds no time back, but is never outrun. Members that start
// afterwards are recorded whole. A later Attach to the same Writer records a run that takes this one's place.
func (w *Writer) Attach(ctx context.Context, where alsp.Config) (*Recorder, error) {
	node, err := connect.Open(ctx, connect.Options{URLs: where.Connect, Confederation: where.Confederation, Key: where.Key, Insecure: where.Insecure})
	if err != nil {
		return nil, err
	}
	name := "recorder-" + strings.ToLower(rand.Text()[:4])
	r := &Recorder{Writer: w, node: node, ids: map[wire.Peer]wire.NodeID{}, drops: drops{Node: node, waiting: map[wire.Peer]string{}}}
	r.config = acm.Config{
		ID: node.ID(), Name: name, Observer: true, Expect: []string{name}, Model: emptyModel(),
		Journal: func(from wire.NodeID, entries []byte) { w.write(frameJournal, from, entries) },
	}
	r.core = acm.New(r.config, &r.drops)
	w.write(frameBegin, 0, nil)
	if err := r.drive(ctx, func() bool { return r.started }); err != nil {
		return nil, errors.Join(err, node.Close())
	}
	return r, nil
}

// Run records until ctx ends or, with untilOver, until the last regulating member has left. Then it leaves.
func (r *Recorder) Run(ctx context.Context, untilOver bool) error {
	defer r.node.Close()
	defer context.AfterFunc(ctx, r.node.Wake)()
	err := r.drive(ctx, func() bool { return untilOver && r.core.Over() })
	if err != nil && !errors.Is(err, ctx.Err()) {
		r.err = err
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), parting)
	defer cancel()
	for got := true; got && ctx.Err() == nil; {
		got, _ = r.turn()
	}
	if r.core.Resign(false) == nil {
		_ = r.drive(ctx, r.node.Drained) // the recording is complete whether or not the others hear us go
	}
	return r.stream.Flush()
}

func (r *Recorder) drive(ctx context.Context, done func() bool) error {
	for flushed := time.Now(); ; {
		got, err := r.turn()
		if time.Since(flushed) > flushEvery {
			flushed, r.err = time.Now(), r.stream.Flush()
		}
		if err = cmp.Or(err, r.err, ctx.Err()); err != nil || done() {
			return err
		}
		if !got {
			time.Sleep(gather)
			r.node.Wait(flushEvery / 4)
		}
	}
}

// turn takes in what has come, and reports whether there was anything.
func (r *Recorder) turn() (bool, error) {
	got, err := (*receiver)(r).poll()
	if err == nil {
		err = r.step()
	}
	if mark, ok := r.core.Watermark(); ok && mark != r.watermark {
		r.watermark = mark
		r.tag = record.AppendTag(r.tag[:0], mark)
		r.write(frameWatermark, 0, r.tag)
	}
	r.core.Report()
	r.node.Flush()
	return got, err
}

// step keeps the core in a wait, so that it answers its peers and its queues stay empty.
func (r *Recorder) step() (err error) {
	for err == nil {
		switch r.core.Step() {
		case acm.Blocked:
			return nil
		case acm.Failed:
			return r.core.Err()
		case acm.Restarting:
			next := acm.New(r.config, &r.drops)
			r.write(frameBegin, 0, nil)
			r.core.Successor(next)
			r.core, r.started = next, false
		case acm.Done:
			if r.core.Resigned() || r.core.Now() == alsp.End {
				return nil
			}
			if r.started {
				err = r.core.Advance(acm.NextEvent, alsp.End)
			} else {
				r.started, err = true, r.core.Start()
			}
		}
	}
	return err
}
