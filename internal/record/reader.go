package record

import (
	"cmp"
	"container/heap"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/journal"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// Damage is how a recording ends that was not closed in good order. All that is intact comes before it.
type Damage struct {
	Path string
	// Before is the time before which no event is missing.
	Before alsp.Time
	Cause  error
}

func (d *Damage) Error() string {
	return fmt.Sprintf("%s: %v; it has every event before time %v, and may lack any from then on", d.Path, d.Cause, d.Before)
}

// Reader gives the events of a recording in the order of delivery, and its dispatches as they reached the recorder.
// They are what the members sent, whoever subscribed: an object's first update is its Create, and the
// regulating members' own coming and going are events too. Its memory does not grow with the length of the recording.
type Reader struct {
	path    string
	file    *file
	models  models
	authors map[wire.NodeID]*sender
	// awaited are the members that start together: false until a journal begins. Watermarks may overlook those.
	awaited map[string]bool

	pending   pieces
	count     uint64
	watermark simtime.Tag
	complete  simtime.Tag // the latest watermark of all
	err       error       // how the file ended

	current piece
	objects objects
	ready   []alsp.Event
	event   alsp.Event
}

type sender struct {
	author
	resigned, lost bool
	promise        simtime.Tag
}

// Open opens a recording, and reads on to its first event.
func Open(path string) (*Reader, error) {
	f, err := openFile(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{path: path, file: f, objects: objects{}}
	r.begin()
	r.fill()
	return r, nil
}

// Close closes the file.
func (r *Reader) Close() error { return r.file.Close() }

// Next returns an event that is valid until the next call. The error is io.EOF or a *Damage.
func (r *Reader) Next() (*alsp.Event, error) {
	for {
		switch {
		case len(r.ready) > 0:
			r.event, r.ready = r.ready[0], r.ready[1:]
			return &r.event, nil
		case len(r.current.data) > 0:
			if r.nextMessage() {
				return &r.event, nil
			}
		case r.due():
			r.open(heap.Pop(&r.pending).(piece))
		case r.err != nil:
			return nil, r.err
		default:
			r.fill()
		}
	}
}

// Owner names the member that owns an object as of the latest event, or returns "" if there is none.
func (r *Reader) Owner(id alsp.ObjectID) string {
	if o := r.objects[id]; o != nil && o.owner != nil {
		return o.owner.Name
	}
	return ""
}

func (r *Reader) due() bool {
	return len(r.pending) > 0 && (r.err != nil || r.pending[0].when.Before(r.watermark))
}

func (r *Reader) fill() {
	for r.err == nil && !r.due() && len(r.ready) == 0 {
		fr, err := r.file.next(0)
		if err == nil {
			err = r.take(fr)
		}
		r.fail(err)
	}
}

func (r *Reader) fail(err error) {
	if r.err = err; err != nil && !errors.Is(err, io.EOF) {
		r.err = &Damage{r.path, r.complete.Time, err}
	}
}

func (r *Reader) take(fr frame) error {
	switch s := r.authors[fr.node]; fr.kind {
	case frameBegin:
		r.begin()
	case frameJournal:
		if s == nil {
			s = new(sender)
			r.authors[fr.node] = s
		}
		return r.takeJournal(s, fr.payload)
	case frameWatermark:
		body := wire.NewReader(fr.payload)
		if mark := record.ReadTag(&body); !slices.Contains(slices.Collect(maps.Values(r.awaited)), false) {
			r.watermark, r.complete = mark, simtime.Max(r.complete, mark)
		}
		return body.Err()
	case frameGone:
		if delete(r.authors, fr.node); s == nil || s.resigned {
			break
		}
		body := wire.NewReader(fr.payload)
		if body.More() {
			s.promise = cmp.Or(record.ReadTag(&body), s.promise)
		}
		r.push(piece{when: simtime.Max(s.promise, r.watermark), from: s, notice: alsp.Lost})
		return body.Err()
	}
	return nil
}

// begin forgets a run that has gone back to a save: what it had stamped for later never happened.
func (r *Reader) begin() {
	r.remove(func(*object) bool { return true }, "", alsp.Untimed, "restored")
	clear(r.objects)
	r.authors, r.awaited, r.pending = map[wire.NodeID]*sender{}, map[string]bool{}, nil
	r.watermark, r.complete = simtime.Tag{}, simtime.Tag{}
}

func (r *Reader) takeJournal(s *sender, data []byte) (err error) {
	var e entry
	for len(data) > 0 {
		start := data
		if data, err = s.parse(&e, data, &r.models); err != nil {
			return err
		}
		switch {
		case e.isMessage():
			for when := e.When; e.Parse(data) && e.Kind <= record.Delete && e.When == when; {
				data = data[len(e.Whole):]
			}
			e.Parse(start)
			r.push(piece{when: e.When, from: s, data: start[:len(start)-len(data)], numbering: s.model})
		case e.op == journal.OpHead:
			r.meet(s)
		case e.op == journal.OpGrant:
			s.promise = e.grant.Granted.After(s.Lookahead)
		case e.op == journal.OpResignation:
			s.resigned = true
			r.push(piece{when: e.When, from: s, notice: alsp.Resigned})
		case e.op == journal.Register:
			r.objects.register(e.call.Object, s)
		case e.op == journal.OpTenure && e.tenure.Ours:
			r.objects.add(e.tenure.Object) // the registrant's journal may come later
			r.push(piece{when: e.When, from: s, tenure: new(e.tenure)})
		case e.op == journal.OpTenure:
			r.objects.disown(e.tenure.Object, s)
		}
	}
	return nil
}

func (r *Reader) meet(s *sender) {
	s.promise = simtime.Tag{Time: s.Time}.After(s.Lookahead)
	if !s.Late {
		for _, name := range s.Expect {
			if !r.awaited[name] {
				r.awaited[name] = false
			}
		}
	} else if s.Whole {
		r.push(piece{when: s.promise, from: s, notice: alsp.Joined})
	}
	r.awaited[s.Name] = true
}

func (r *Reader) push(p piece) {
	r.count++
	p.count = r.count
	heap.Push(&r.pending, p)
}

func (r *Reader) open(p piece) {
	s := p.from
	if s.lost { // what it had stamped beyond its loss was never delivered
		return
	}
	if s.lost = p.notice == alsp.Lost; s.lost && !s.KeepOnLoss {
		r.remove(func(o *object) bool { return o.owner == s }, s.Name, p.when.Time, "lost")
	}
	switch r.current = p; {
	case p.tenure != nil:
		r.objects.assign(p.tenure, s)
	case p.data == nil && !s.Observer:
		r.ready = append(r.ready, alsp.Event{Type: p.notice, Time: p.when.Time, From: s.Name})
	}
}

func (r *Reader) remove(match func(*object) bool, by string, at alsp.Time, reason string) {
	ids := slices.SortedFunc(maps.Keys(r.objects), func(a, b alsp.ObjectID) int {
		return cmp.Or(cmp.Compare(a.Origin, b.Origin), cmp.Compare(a.Number, b.Number))
	})
	for _, id := range ids {
		o := r.objects[id]
		if !match(o) {
			continue
		}
		if o.class != nil {
			r.ready = append(r.ready, alsp.Event{Type: alsp.Delete, Time: at, From: cmp.Or(by, id.Origin), Object: id, Class: o.class, Reason: reason})
		}
		r.objects.erase(id)
	}
}

// nextMessage decodes a message of the current piece, and reports whether it is one to show.
func (r *Reader) nextMessage() bool {
	var message record.Record
	p, e := &r.current, &r.event
	message.Parse(p.data)
	p.data = p.data[len(message.Whole):]
	if !decode(e, &message, p.from.Name, p.numbering) || p.numbering != r.models.merged && !translate(e, r.models.merged) {
		r.pending, p.data, r.complete = nil, nil, simtime.Min(r.complete, simtime.Max(p.when, simtime.Tag{}))
		r.fail(wire.ErrMalformed)
		return false
	}
	return e.Type == alsp.Interaction || r.objects.apply(e, p.from)
}
