// Package journal lays out a member's account of what its simulation did, in the order that it did it.
//
// A journal is a run of records. Updates, interactions and deletes are the very records that the member sends,
// untrimmed and in its own numbering, so writing them costs one copy. Everything else is a record of the kind
// Journal whose first byte is an Op. Recordings hold journals, so the numbers never change.
package journal

import (
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// Op says what an entry is.
type Op uint8

// The entries that have a layout of their own.
const (
	OpHead Op = iota
	OpModel
	OpMark
	OpGrant
	OpResignation
	OpRun // stands for other entries: see Unpack
	OpTenure
)

// The entries that are a Call.
const (
	Publish Op = iota + 16
	Unpublish
	PublishInteraction
	UnpublishInteraction
	Subscribe
	Unsubscribe
	SubscribeInteraction
	IgnoreInteraction
	UnsubscribeInteraction
	Start
	Register
	Refresh
	RefreshClass
	Lock
	Unlock
	Sync
	Save
	endOfCalls
)

// IsCall reports whether the entry is a Call.
func (op Op) IsCall() bool { return op >= Publish && op < endOfCalls }

// Timed reports whether the call has a stamp.
func (op Op) Timed() bool { return op >= Refresh && op <= Unlock || op == Save }

// String returns the text protocol's words for a call.
func (op Op) String() string {
	return [...]string{"publish", "unpublish", "publish interaction", "unpublish interaction", "subscribe", "unsubscribe",
		"subscribe interaction", "ignore interaction", "unsubscribe interaction", "start", "register", "refresh", "refresh",
		"lock", "unlock", "sync", "save"}[op-Publish]
}

func begin(b wire.Buffer, op Op) wire.Buffer {
	return record.Begin(b, record.Journal, record.Dispatch).Byte(byte(op))
}

// Head opens a journal. The model, the declarations in force and a Start follow it.
// Like every Append here, its Append makes a whole record in place of what the buffer held.
type Head struct {
	Name                 string
	Lookahead            simtime.Time
	Observer, KeepOnLoss bool
	Expect               []string
	// Whole says that the member has done nothing before, and Late that other members were running already.
	Whole, Late bool
	Time        simtime.Time
}

// Append lays the entry out.
func (h Head) Append(b wire.Buffer) wire.Buffer {
	b = begin(b, OpHead).Text(h.Name).Fixed(uint64(h.Lookahead)).Bool(h.Observer).Bool(h.KeepOnLoss)
	return record.End(record.AppendNames(b, h.Expect).Bool(h.Whole).Bool(h.Late).Fixed(uint64(h.Time)))
}

// ReadHead reads what follows OpHead.
func ReadHead(r *wire.Reader) Head {
	return Head{r.Text(), record.ReadTime(r), r.Bool(), r.Bool(), record.ReadNames(r), r.Bool(), r.Bool(), record.ReadTime(r)}
}

// AppendModel lays out the binary form of the model that numbers the messages from here on.
func AppendModel(b wire.Buffer, model []byte) wire.Buffer {
	return record.End(append(begin(b, OpModel), model...))
}

// Mark says that the entries up to the next Mark or Grant were made within a wait for time,
// when the member had that Digest and its latest delivery had that Time.
type Mark struct {
	Set    bool
	Digest uint64
	Time   simtime.Time
}

// Append lays the entry out.
func (m Mark) Append(b wire.Buffer) wire.Buffer {
	return record.End(begin(b, OpMark).Fixed(m.Digest).Fixed(uint64(m.Time)))
}

// ReadMark reads what follows OpMark.
func ReadMark(r *wire.Reader) Mark { return Mark{true, r.Fixed(), simtime.Time(r.Fixed())} }

// Grant is the end of a wait for time, and the member's Digest at that point.
type Grant struct {
	Next    bool
	Target  simtime.Time
	Granted simtime.Tag
	Digest  uint64
}

// Append lays the entry out.
func (g Grant) Append(b wire.Buffer) wire.Buffer {
	return record.End(record.AppendTag(begin(b, OpGrant).Bool(g.Next).Fixed(uint64(g.Target)), g.Granted).Fixed(g.Digest))
}

// ReadGrant reads what follows OpGrant.
func ReadGrant(r *wire.Reader) Grant {
	return Grant{r.Bool(), record.ReadTime(r), record.ReadTag(r), r.Fixed()}
}

// Resignation ends a journal. The deletes that it causes come before it.
type Resignation struct {
	When record.When
	Keep bool
}

// Append lays the entry out.
func (g Resignation) Append(b wire.Buffer) wire.Buffer {
	return record.End(record.Begin(b, record.Journal, g.When).Byte(byte(OpResignation)).Bool(g.Keep))
}

// Tenure says who owns an object, where that does not follow from a Register: no call shows how a lock was answered.
type Tenure struct {
	When   record.When
	Object model.ObjectID
	// Generation counts how often the object has changed hands.
	Generation uint32
	// Ours says that the member owns it. Otherwise another does, or nobody.
	Ours bool
}

// Append lays the entry out.
func (t Tenure) Append(b wire.Buffer) wire.Buffer {
	b = record.Begin(b, record.Journal, t.When).Byte(byte(OpTenure))
	return record.End(b.Text(t.Object.Origin).Uint(t.Object.Number).Uint(uint64(t.Generation)).Bool(t.Ours))
}

// ReadTenure reads what follows OpTenure in a record of that stamp.
func ReadTenure(when record.When, r *wire.Reader) Tenure {
	return Tenure{when, model.ObjectID{Origin: r.Text(), Number: r.Uint()}, uint32(r.Uint()), r.Bool()}
}

// Call is any call that is neither a message nor a wait for time. It has the fields that its Op needs.
type Call struct {
	Op Op
	// Name is that of a class or a kind, or a label.
	Name   string
	Object model.ObjectID
	At     simtime.Time
	// Attributes is nil where that means all. Of a subscription it is the interest set.
	Attributes []string
	Create     []string
	Filter     string
}

// Append lays the entry out.
func (c Call) Append(b wire.Buffer) wire.Buffer {
	b = begin(b, c.Op).Text(c.Name).Text(c.Object.Origin).Uint(c.Object.Number).Uint(uint64(c.At + 1))
	b = record.AppendNames(b, c.Attributes).Bool(c.Attributes != nil)
	return record.End(record.AppendNames(b, c.Create).Text(c.Filter))
}

// ReadCall reads what follows the Op of a call.
func ReadCall(op Op, r *wire.Reader) Call {
	c := Call{Op: op, Name: r.Text(), Object: model.ObjectID{Origin: r.Text(), Number: r.Uint()}, At: simtime.Time(r.Uint()) - 1}
	if c.Attributes = record.ReadNames(r); r.Bool() && c.Attributes == nil {
		c.Attributes = []string{}
	}
	c.Create, c.Filter = record.ReadNames(r), r.Text()
	return c
}
