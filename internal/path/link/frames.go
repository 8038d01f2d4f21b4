// Package link is what the two ends of a connection to an ABE say to each other, and how such a connection is made.
//
// Each end refers to nodes by small indexes of its own, and says what an index stands for before it uses it.
// So a set of destinations is short, and reusing an index cannot race with frames from the other end.
package link

import "github.com/alsp/alsp/internal/wire"

// A frame is one of these bytes and the fields named beside it.
const (
	// Route goes to an ABE: sender's index (zero from a member), stamp, count and indexes of the destinations, packet.
	Route byte = iota + 1
	// Deliver goes to a member: sender's index, packet.
	Deliver
	// Hint goes to an ABE: node's index (zero from a member), bound, need, next-event switch.
	Hint
	// Up says that a node is at or behind the sender: an Announcement. It is a member's first frame.
	Up
	// Bind answers an Up: the index that the sender will address the node by, its id.
	Bind
	// Away says that a node is no longer behind the sending ABE: id.
	Away
	// Gone says that a node has ended: id, reason.
	Gone
	// Ask has the ABE repeat a node's Gone, if there was one: id.
	Ask
	// Echo goes to an ABE, which answers once all the ABEs behind it have: a Wave.
	Echo
	// Answer ends an Echo, or says what holds it up: token, obstacle (empty at the end).
	Answer
	// Relays lists the ABEs on the sender's side of a link: whether it is a member's own, count, then id and name of each.
	// It is an ABE's first frame.
	Relays
	// Loop says that the sender closes a link between ABEs because it would make a loop: reason.
	Loop
	// Excuse says that nobody waits for a node, so newcomers need not either: id.
	Excuse
	// Ping asks an ABE for a Pong.
	Ping
	// Pong, also sent at every Beat, shows that an ABE runs, and says what is out of reach on its side: count, then each Trouble.
	Pong
)

const (
	// MaxIndex bounds the indexes, and so the number of nodes in a tree of ABEs.
	MaxIndex = 1 << 16
	// MaxText bounds names and reasons.
	MaxText = 1024
	// MaxBacklog is how much may queue for a connection before packets for it are dropped, to be sent again later.
	MaxBacklog = 48 << 20
)

// Announcement is the content of an Up frame.
type Announcement struct {
	Index int
	ID    wire.NodeID
	// Epoch counts the node's connections. The highest tells where it is now.
	Epoch         uint64
	Confederation string
}

// Append appends the whole frame.
func (a Announcement) Append(b wire.Buffer) wire.Buffer {
	return b.Byte(Up).Int(a.Index).Fixed(uint64(a.ID)).Uint(a.Epoch).Text(a.Confederation)
}

// ReadAnnouncement reads the fields of an Up frame.
func ReadAnnouncement(r *wire.Reader) Announcement {
	return Announcement{Index: r.Below(MaxIndex), ID: ReadID(r), Epoch: r.Uint(), Confederation: ReadText(r)}
}

// Wave is the content of an Echo frame.
type Wave struct {
	Token         uint64
	Confederation string
	// Visitor says that the newcomer only looks, and makes do with the nodes that can be reached.
	Visitor bool
}

// Append appends the whole frame.
func (w Wave) Append(b wire.Buffer) wire.Buffer {
	return b.Byte(Echo).Uint(w.Token).Text(w.Confederation).Bool(w.Visitor)
}

// ReadWave reads the fields of an Echo frame.
func ReadWave(r *wire.Reader) Wave {
	return Wave{Token: r.Uint(), Confederation: ReadText(r), Visitor: r.Bool()}
}

// AppendID appends a frame whose only field is an id.
func AppendID(b wire.Buffer, kind byte, id wire.NodeID) wire.Buffer {
	return b.Byte(kind).Fixed(uint64(id))
}

// ReadID reads a node's id.
func ReadID(r *wire.Reader) wire.NodeID {
	id := wire.NodeID(r.Fixed())
	if id == 0 {
		r.Fail()
	}
	return id
}

// ReadText reads a name or a reason.
func ReadText(r *wire.Reader) string {
	text := r.Bytes()
	if len(text) > MaxText {
		r.Fail()
		return ""
	}
	return string(text)
}

// AppendGone appends a Gone frame.
func AppendGone(b wire.Buffer, id wire.NodeID, why string) wire.Buffer {
	return b.Byte(Gone).Fixed(uint64(id)).Text(why)
}

// AppendBind appends a Bind frame.
func AppendBind(b wire.Buffer, index int, id wire.NodeID) wire.Buffer {
	return b.Byte(Bind).Int(index).Fixed(uint64(id))
}

// AppendHint appends a Hint frame.
func AppendHint(b wire.Buffer, index int, h wire.Hint) wire.Buffer {
	return b.Byte(Hint).Int(index).Fixed(uint64(h.Bound)).Fixed(uint64(h.Need)).Bool(h.NextEvent)
}

// Table maps indexes to what they stand for, and to the zero value if nothing.
type Table[T any] []T

// Get looks an index up.
func (t Table[T]) Get(index int) (value T) {
	if index < len(t) {
		return t[index]
	}
	return value
}

// Set defines an index.
func (t *Table[T]) Set(index int, value T) {
	if missing := index + 1 - len(*t); missing > 0 {
		*t = append(*t, make([]T, missing)...)
	}
	(*t)[index] = value
}
