// Package record lays out what ACMs say to each other.
//
// A record is a four-byte header (length, kind, and whether a tag follows), the tag of an event, and a body.
// Every record about an object or an interaction has the same body, a Subject and then Entries, so that
// one piece of code can renumber or trim any of them.
package record

import (
	"encoding/binary"

	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// MaxSize is the size of the largest record, in bytes.
const MaxSize = 17 << 20

const (
	headerSize = 4
	timedBit   = 1 << 6
	sizeShift  = 7
)

// Kind says what a record means. Saves hold records, so the numbers never change.
type Kind uint8

// Records with a Subject and Entries.
const (
	Update          Kind = iota
	Interaction          // the subject's class is a kind
	Delete               // Aux: the reason
	Snapshot             // current values, to fill gaps
	Bequest              // values whose holder has left or is leaving
	Refresh              // Aux: what is asked for
	LockRequest          // Aux: the request's number
	LockReply            // Aux: the request's number; each generation carries a verdict
	Took                 // the sender now holds these attributes
	Claim                // what the sender holds, for verify; Aux: the round
	Wanted               // local: the sender was denied these attributes
	Unlock               // local: our timed release
	Handover             // local: our grant has reached its place in the order
	Void                 // a message that was taken back
	lastWithSubject = Void
)

// Other records that take their place among events or dispatches.
const (
	Moved Kind = iota + 15 // attributes were vacated or taken, or a survey has ended
	Interest
	Joined
	Resign
	Loss // local
	Sync
	ClaimsEnd
	SaveDue // local
	Annex   // belongs to the sender's next message
	Signal
	Retracted // local
)

// Records that are handled on arrival, in the order of their sender's stream.
const (
	Report Kind = iota + 26
	Epoch
	Goodbye
	LocksSettled
	Verify
	Retract
	Switches
	Transfer
)

// Records that also pass a sender's other records while those wait for a save.
const (
	Hello Kind = iota + 34
	Accept
	Refuse
	Admitted
	Model
	Start
	Welcome
	Lost
	Settled
	Ping
	Pong
	Ask
	Answer
	SaveRequest
	Marker
	Durable
	Abort
	Restart
	WantNotes // the sender's bound is about to exceed its promise
	WillNote
)

// Records for operators' tools. They too pass what waits for a save.
const (
	Steer Kind = iota + 56
	Journal
)

// Records between federates and the native members in their saves. They too pass what waits for a save.
const (
	Hold Kind = iota + 58
	Standing
	Check
	Verdict
)

// HasSubject reports whether the body is a Subject and Entries.
func (k Kind) HasSubject() bool { return k <= lastWithSubject }

// Introduces reports whether the record can be the first that a member hears of an object.
func (k Kind) Introduces() bool { return k == Update || k == Snapshot || k == Bequest || k == Took }

// Bits of Aux in the records that introduce.
const (
	// Asked marks the answer to a refresh, which is shown even if it is no news.
	Asked = 1 << iota
	// Inherited says that the registrant has left, so that a member that rejoins under its name is not taken for it.
	Inherited
	// RetractionShift places the retraction number of a message above these, and above the reason of a delete.
	RetractionShift = iota
)

// Overtakes reports whether the record is about the running of the confederation rather than its state.
func (k Kind) Overtakes() bool { return k >= Hello }

// When is an event's tag, or Dispatch.
type When = simtime.Tag

// Dispatch is the When of a record that has no place in simulation time.
var Dispatch = When{Time: simtime.Untimed}

// Record is a parsed header. It points into the bytes it came from.
type Record struct {
	Kind  Kind
	When  When
	Body  []byte
	Whole []byte
}

// Timed reports whether the record is an event.
func (r *Record) Timed() bool { return r.When.Time >= 0 }

// Void turns a message into one that does nothing, in place.
func (r *Record) Void() { r.Whole[0] = r.Whole[0]&^(timedBit-1) | byte(Void) }

// Begin starts a record in b, in place of what b held. End completes it.
func Begin(b wire.Buffer, kind Kind, when When) wire.Buffer {
	if when.Time < 0 {
		return append(b[:0], byte(kind), 0, 0, 0)
	}
	return AppendTag(append(b[:0], byte(kind)|timedBit, 0, 0, 0), when)
}

// End writes the length of a record that is no longer than MaxSize.
func End(b wire.Buffer) wire.Buffer {
	binary.LittleEndian.PutUint32(b, uint32(b[0]&(1<<sizeShift-1))|uint32(len(b))<<sizeShift)
	return b
}

// Size returns the length of the first of some whole records.
func Size(data []byte) int { return int(binary.LittleEndian.Uint32(data) >> sizeShift) }

// Parse reads the first record of data into r, and reports whether there is a whole one.
func (r *Record) Parse(data []byte) bool {
	if len(data) < headerSize {
		return false
	}
	header := binary.LittleEndian.Uint32(data)
	size := int(header >> sizeShift)
	if size < headerSize || size > len(data) {
		return false
	}
	r.Kind, r.Whole = Kind(header&(timedBit-1)), data[:size]
	body := data[headerSize:size]
	if header&timedBit == 0 {
		r.When, r.Body = Dispatch, body
		return true
	}
	if len(body) <= 8 {
		return false
	}
	r.When.Time = simtime.Time(binary.LittleEndian.Uint64(body))
	if body[8] == 0 {
		r.When.Round, r.Body = 0, body[9:]
		return r.When.Time >= 0
	}
	n := 0
	r.When.Round, n = binary.Uvarint(body[8:])
	r.Body = body[8+max(n, 0):]
	return n > 0 && r.When.Time >= 0
}

// Each calls visit for the records in data, up to the first that is not whole.
func Each(data []byte, visit func(*Record)) {
	var r Record
	for r.Parse(data) {
		data = data[len(r.Whole):]
		visit(&r)
	}
}

// AppendTag appends a tag.
func AppendTag(b wire.Buffer, t simtime.Tag) wire.Buffer {
	return b.Fixed(uint64(t.Time)).Uint(t.Round)
}

// ReadTag reads what AppendTag wrote.
func ReadTag(r *wire.Reader) simtime.Tag {
	return simtime.Tag{Time: ReadTime(r), Round: r.Uint()}
}

// ReadTime reads a time that was written with Buffer.Fixed.
func ReadTime(r *wire.Reader) simtime.Time {
	t := simtime.Time(r.Fixed())
	if t < 0 {
		r.Fail()
		return 0
	}
	return t
}

// AppendNames appends a list of strings.
func AppendNames(b wire.Buffer, names []string) wire.Buffer {
	b = b.Int(len(names))
	for _, name := range names {
		b = b.Text(name)
	}
	return b
}

// ReadNames reads what AppendNames wrote.
func ReadNames(r *wire.Reader) (names []string) {
	for range r.Count() {
		names = append(names, r.Text())
	}
	return names
}

// AppendIDs appends a list of nodes.
func AppendIDs(b wire.Buffer, ids []wire.NodeID) wire.Buffer {
	b = b.Int(len(ids))
	for _, id := range ids {
		b = b.Fixed(uint64(id))
	}
	return b
}

// ReadIDs reads what AppendIDs wrote.
func ReadIDs(r *wire.Reader) (ids []wire.NodeID) {
	for range r.Count() {
		ids = append(ids, wire.NodeID(r.Fixed()))
	}
	return ids
}
