package console

import (
	"sync"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/model"
)

// tombstones is how many deletions are remembered. A page that has missed more starts again.
const tombstones = 1 << 14

// world is the confederation as the events so far have left it. Every change has a number, and a page asks for
// what has changed since the last one that it saw, so nothing is ever queued for a page.
type world struct {
	mu sync.Mutex
	state
	// holders names who holds an object's attributes. It is nil for a recording, which knows only who sent what.
	holders func(alsp.ObjectID) ([]string, error)
}

type state struct {
	change uint64
	// oldest is the earliest change from which a page can still catch up.
	oldest       uint64
	now          alsp.Time
	events       uint64
	objects      map[alsp.ObjectID]*object
	sorted       []*object // nil until it is needed
	series       int       // the attributes that have a history
	layouts      map[*model.Class]*layout
	deleted      ring[tombstone]
	buried       map[alsp.ObjectID]bool // the ids in deleted
	resignations map[string]alsp.Time   // when each took effect
	journal
}

type tombstone struct {
	id          alsp.ObjectID
	key, change uint64
}

type object struct {
	id alsp.ObjectID
	// key stands for the id in frames: the change that created the object.
	key uint64
	*layout
	values []value
	// resigned objects went with their member. They stay, so that a finished run leaves its last picture.
	resigned bool

	label, side, owner string
	lat, lon           float64
	placed             bool
	// The latest changes to anything, to the position, and to how the object is shown.
	updated, moved, restyled uint64
	summary                  summary
}

type value struct {
	data    []byte // nil if unknown
	from    string
	history history
}

func newWorld() *world {
	w := new(world)
	w.reset()
	return w
}

// reset forgets everything but the count of changes. Like every method of world, it needs the mutex held.
func (w *world) reset() {
	w.state = state{
		change: w.change + 1, oldest: w.change + 1, objects: map[alsp.ObjectID]*object{}, buried: map[alsp.ObjectID]bool{},
		layouts: map[*model.Class]*layout{}, deleted: ring[tombstone]{limit: tombstones}, journal: newJournal(),
		resignations: map[string]alsp.Time{},
	}
}

func (w *world) apply(e *alsp.Event) {
	w.change++
	w.events++
	if e.Time != alsp.End {
		w.now = max(w.now, e.Time)
	}
	o := w.objects[e.Object]
	switch e.Type {
	case alsp.Create, alsp.Update:
		if o == nil && e.Type == alsp.Update && w.buried[e.Object] {
			return // a recording keeps an update that crossed the delete
		}
		if o == nil || o.resigned {
			w.remove(o)
			o = &object{id: e.Object, key: w.change, restyled: w.change, owner: e.Object.Origin}
			w.objects[o.id], w.sorted = o, nil
		}
		if w.update(o, e); e.Type == alsp.Update {
			return
		}
	case alsp.Resigned:
		w.resignations[e.From] = w.now
	case alsp.Delete:
		if o != nil && e.Reason == "resigned" {
			o.resigned, o.restyled = true, w.change
			return
		}
		w.remove(o)
	}
	w.note(e, o)
}

func (w *world) update(o *object, e *alsp.Event) {
	if o.layout == nil || o.class != e.Class { // a model that grows makes its classes anew
		o.layout = w.layoutOf(e.Class)
		o.values = append(o.values, make([]value, max(0, len(e.Class.Attributes)-len(o.values)))...)
	}
	o.updated = w.change
	for _, f := range e.Values {
		v, t := &o.values[f.Slot], f.Attribute.Type
		if v.data == nil {
			v.data = []byte{}
		}
		v.data, v.from = append(v.data[:0], f.Data...), e.From
		if plottable(t, f.Data) {
			if v.history.count == 0 {
				w.series++
			}
			v.history.add(w.now, f.Data, sampleBudget/w.series)
		}
		switch f.Slot {
		case o.positionSlot:
			o.lat, o.lon, o.placed = o.locator.Locate(f.Data)
			o.moved = w.change
		case o.labelSlot:
			w.restyle(o, &o.label, textOf(t, f.Data))
		case o.sideSlot:
			w.restyle(o, &o.side, textOf(t, f.Data))
		}
	}
}

func (w *world) restyle(o *object, field *string, text string) {
	if *field != text {
		*field, o.restyled = text, w.change
	}
}

// holdersOf returns a name for each attribute, and notes the owner.
func (w *world) holdersOf(o *object) []string {
	if w.holders != nil && !o.resigned {
		if names, err := w.holders(o.id); err == nil && len(names) >= len(o.values) {
			if names[0] != o.owner {
				w.change++
				w.restyle(o, &o.owner, names[0])
			}
			return names
		}
	}
	names := make([]string, len(o.values))
	for slot, v := range o.values {
		names[slot] = v.from
	}
	names[0] = o.owner
	return names
}

func (w *world) remove(o *object) {
	if o == nil {
		return
	}
	delete(w.objects, o.id)
	w.sorted = nil
	for i := range o.values {
		if o.values[i].history.count > 0 {
			w.series--
		}
	}
	slot := w.deleted.push()
	delete(w.buried, slot.id)
	w.oldest, *slot, w.buried[o.id] = max(w.oldest, slot.change), tombstone{o.id, o.key, w.change}, true
}

// ring keeps the latest items.
type ring[T any] struct {
	items         []T
	limit, pushed int
}

// push returns the place for a new item, which still holds the one that it displaces.
func (r *ring[T]) push() *T {
	if len(r.items) < r.limit {
		r.items = append(r.items, *new(T))
	}
	r.pushed++
	return &r.items[(r.pushed-1)%r.limit]
}

func (r *ring[T]) newestFirst(yield func(*T) bool) {
	for i := range r.items {
		if !yield(&r.items[(r.pushed-1-i)%r.limit]) {
			return
		}
	}
}
