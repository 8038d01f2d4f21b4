package acm

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/model"
)

// EventType says what a delivery is. It prints as its word in the text protocol.
type EventType uint8

// The types of deliveries. Those up to Wanted end a wait for the next event, and count for the digest.
const (
	Create EventType = iota + 1
	Update
	Delete
	Interaction
	Granted
	Denied
	Wanted
	Joined
	Resigned
	Lost
	Committed
	Aborted
	Signal // for federates only, as are the rest
	Retracted
	Vacated
	Taken
	Surveyed
)

func (t EventType) String() string {
	return [...]string{"", "create", "update", "delete", "interaction", "locked", "denied", "wanted",
		"joined", "resigned", "lost", "committed", "aborted", "signal", "retracted", "vacated", "taken", "surveyed"}[t]
}

// Field is an attribute or parameter in a delivery.
type Field struct {
	Attribute *model.Attribute
	// Slot is the attribute's position in the Attributes of the event's class.
	Slot int
	// Data is the value in the encoding of the attribute's type.
	Data []byte
}

// Event is a delivery. Package alsp documents the fields.
type Event struct {
	Type   EventType
	Time   simtime.Time
	From   string
	Object model.ObjectID
	Class  *model.Class
	Values []Field
	Reason string
	Label  string
}

// Clone returns a copy that shares no memory with the core.
func (e *Event) Clone() *Event {
	clone := *e
	clone.Values = slices.Clone(e.Values)
	for i := range clone.Values {
		clone.Values[i].Data = slices.Clone(e.Values[i].Data)
	}
	return &clone
}

// reason says why an object is deleted.
type reason uint8

const (
	deleted reason = iota
	filtered
	resigned
	lost
)

var reasons = [...]string{"deleted", "filtered", "resigned", "lost"}

// output holds deliveries. Most records make one, which is built in place. The few that make several,
// and whatever happens while the simulation is busy, leave notices.
type output struct {
	event   Event
	extras  Extras
	annex   []byte // for the next record of the run
	ready   bool
	fields  []Field
	values  []byte // copies of stored values, which the simulation's own updates could change under it
	notices []*Event
	digest  uint64
}

func (o *output) popNotice() {
	o.extras = Extras{Stamp: o.notices[0].Time, Recalled: true}
	o.event, o.notices[0], o.notices = *o.notices[0], nil, o.notices[1:]
}

// Event returns the latest delivery. It is valid until the next Step.
func (c *Core) Event() *Event { return &c.out.event }

// Digest sums up the timed deliveries so far. It depends on names and values, not on how a model is numbered.
func (c *Core) Digest() uint64 { return c.out.digest }

func (c *Core) addField(ci *classInfo, slot int, data []byte) {
	c.out.fields = appendField(c.out.fields, ci.slots[slot].Attribute, slot, data)
}

// appendField fills the field in place; building it first and copying it costs three times as much.
func appendField(fields []Field, a *model.Attribute, slot int, data []byte) []Field {
	n := len(fields)
	fields = slices.Grow(fields, 1)[:n+1]
	f := &fields[n]
	f.Attribute, f.Slot, f.Data = a, slot, data
	return fields
}

func (c *Core) addStoredField(ci *classInfo, o *store.Object, slot int) {
	if len(c.out.fields) == 0 {
		c.out.values = c.out.values[:0]
	}
	start := len(c.out.values)
	c.out.values = append(c.out.values, o.Value(slot)...)
	c.addField(ci, slot, slices.Clip(c.out.values[start:]))
}

// deliveredAt returns the time to show for a record. A late joiner can be sent events that were stamped before
// it started; it gets those at the time that it has reached.
func (c *Core) deliveredAt(when tag) simtime.Time {
	if when.Time < 0 {
		return simtime.Untimed
	}
	return c.horizon.Time
}

// deliver hands over the fields added so far. The object is nil for an interaction.
func (c *Core) deliver(t EventType, when tag, from *store.Holder, ci *classInfo, o *store.Object, why reason) {
	out := &c.out
	e := &out.event
	e.Type, e.Time, e.From, e.Class, e.Values = t, c.deliveredAt(when), from.Name, ci.Class, out.fields
	e.Object, e.Reason, e.Label = model.ObjectID{}, "", ""
	key := ci.key
	if o != nil {
		e.Object, key = idOf(o), key^mix(o.Origin.Key, o.Number)
	}
	if t == Delete {
		e.Reason = reasons[why]
	}
	out.fields, out.ready = out.fields[:0], true
	if when.Time < 0 {
		return
	}
	c.wait.woken = true
	for i := range e.Values { // a sum, since the order of slots depends on how models were merged
		key += mix(ci.slots[e.Values[i].Slot].key, hash(e.Values[i].Data))
	}
	out.digest = mix(out.digest^key, mix(from.Key+uint64(t)<<8+uint64(why), uint64(e.Time)))
}

// postpone turns the delivery just made, if there is one, into a notice, which makes room for another.
func (c *Core) postpone() {
	if c.out.ready {
		c.out.notices, c.out.ready = append(c.out.notices, c.out.event.Clone()), false
	}
}

// notify tells the simulation about a member.
func (c *Core) notify(t EventType, m *member, when tag) {
	c.out.notices = append(c.out.notices, &Event{Type: t, Time: c.deliveredAt(when), From: m.Name})
}

// mix combines two hashes by a wide multiplication. The constants are the golden ratio and the root of two.
func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0x6a09e667f3bcc909)
	return high ^ low + a - b
}

func hash(data []byte) uint64 {
	if len(data) == 8 { // most values are one number, which can stand for itself
		return binary.LittleEndian.Uint64(data)
	}
	return xxhash.Sum64(data)
}
