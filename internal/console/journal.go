package console

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/model"
)

// journalLength is how many entries of each topic are kept.
const journalLength = 200

// restored is the type of the one entry that is no delivery.
const restored alsp.EventType = 0

// journal is the event log. Its topics are kept apart, so that a flood of interactions cannot hide a lost member.
type journal map[string]*ring[entry]

func newJournal() journal {
	return journal{"interactions": {limit: journalLength}, "objects": {limit: journalLength}, "members": {limit: journalLength}}
}

// entry keeps an event as it came. Most are never shown, so decoding waits until one is.
type entry struct {
	change uint64
	event  alsp.Event
	data   []byte // of the event's values
	label  string
}

func (w *world) note(e *alsp.Event, o *object) {
	topic := "members"
	switch {
	case e.Type == alsp.Interaction:
		topic = "interactions"
	case e.Class != nil:
		topic = "objects"
	}
	n := w.journal[topic].push()
	fields := n.event.Values[:0]
	n.change, n.event, n.data, n.label = w.change, *e, n.data[:0], ""
	if o != nil {
		n.label = o.label
	}
	if e.Type == alsp.Interaction {
		for _, f := range e.Values {
			start := len(n.data)
			n.data = append(n.data, f.Data[:min(len(f.Data), shownBytes+1)]...)
			f.Data = n.data[start:]
			fields = append(fields, f)
		}
	}
	n.event.Time, n.event.Values = w.now, fields
}

// line is an entry as the page gets it.
type line struct {
	Change uint64    `json:"change"`
	Topic  string    `json:"topic"`
	Type   string    `json:"type"`
	Time   alsp.Time `json:"time"`
	From   string    `json:"from"`
	Class  string    `json:"class,omitempty"`
	// Object is what the event is about, or the first object that an interaction names.
	Object string    `json:"object,omitempty"`
	Label  string    `json:"label,omitempty"`
	Reason string    `json:"reason,omitempty"`
	Values []pair    `json:"values,omitempty"`
	At     []float64 `json:"at,omitempty"`
}

type pair struct {
	Name  string          `json:"name"`
	Value json.RawMessage `json:"value"`
}

func (w *world) linesSince(since uint64) []line {
	lines := []line{}
	for topic, entries := range w.journal {
		for n := range entries.newestFirst {
			if n.change <= since {
				break
			}
			lines = append(lines, w.lineOf(topic, n))
		}
	}
	slices.SortFunc(lines, func(a, b line) int { return cmp.Compare(a.Change, b.Change) })
	return lines
}

func (w *world) lineOf(topic string, n *entry) line {
	e := &n.event
	l := line{
		Change: n.change, Topic: topic, Type: e.Type.String(), Time: e.Time, From: e.From,
		Label: cmp.Or(n.label, e.Label), Reason: e.Reason,
	}
	if e.Type == restored {
		l.Type = "restored"
	}
	if e.Class != nil {
		l.Class = e.Class.Name
	}
	if topic == "objects" {
		l.Object = e.Object.String()
	}
	for _, f := range e.Values {
		if layout := w.layoutOf(e.Class); f.Slot == layout.positionSlot {
			if lat, lon, ok := layout.locator.Locate(f.Data); ok {
				l.At = []float64{lat, lon}
			}
		}
		value := jsonOf(f.Attribute.Type, f.Data)
		if o := w.named(f); o != nil && l.Object == "" {
			l.Object, l.Label = o.id.String(), o.label
			if l.At == nil && o.placed {
				l.At = []float64{o.lat, o.lon}
			}
		}
		l.Values = append(l.Values, pair{f.Attribute.Name, value})
	}
	return l
}

// named returns the object that a parameter names, or nil.
func (w *world) named(f alsp.Field) *object {
	var id alsp.ObjectID
	if f.Attribute.Type.Kind != model.KindObject || f.Attribute.Type.Decode(f.Data, &id) != nil {
		return nil
	}
	return w.objects[id]
}
