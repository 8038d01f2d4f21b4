// Package wire is what the ACM core and the layers that move its bytes agree on:
// how nodes are named, what each side may ask of the other, and the primitive encodings.
package wire

import "math"

// NodeID names one attachment of one process to a confederation. It is random, never zero and never reused.
type NodeID uint64

// Peer is a small local number for another node. It may be reused after the node's Down.
type Peer int32

// Key is a point of simulation time, coarsened so that a path can guess when a member could act.
// A wrong guess may cost delay, never correctness.
type Key uint64

const (
	// Urgent marks a record that no path may hold back.
	Urgent Key = 0
	// Never is later than every point of time.
	Never Key = math.MaxUint64
)

// Hint tells the paths how a member stands in time. A member can act on timed traffic once the
// Bound of every other node is greater than its Need.
type Hint struct {
	// Bound is the earliest stamp that the member expects to send. Until a node says otherwise it is Never.
	Bound Key
	// Need is the time that the member waits for. With Urgent, the default, nothing is held back from it.
	Need Key
	// NextEvent says that a record with an earlier stamp lowers Need to that stamp.
	NextEvent bool
}

// Sender is the network as the core uses it: reliable, in order for each pair of nodes, and never blocking.
type Sender interface {
	// Send copies one record into the stream of each peer in to. The stamp is Urgent, the record's time,
	// or Never for a time report, which may be held back but lowers nobody's Need.
	// The caller never changes a slice that it has passed as to.
	Send(to []Peer, record []byte, stamp Key)
	// Hint takes effect behind the records sent so far.
	Hint(Hint)
	// Optional says that a peer must never slow this node down. It is dropped if it falls too far behind.
	Optional(Peer)
	// Drop cuts a peer off for good and tells it why, now or when it comes back. No Data follows; its Down does.
	Drop(p Peer, why string)
}

// Receiver is the core as the network uses it. Its methods may call the Sender.
type Receiver interface {
	// Up announces another node, before any of its Data. Any two attached nodes get an Up for each other,
	// and at least one of the two gets it before its Ready.
	Up(Peer, NodeID)
	// Ready says, once, that every node that was attached earlier has been announced.
	Ready()
	// Data hands over one or more whole records, joined end to end. The bytes are valid during the call.
	Data(from Peer, records []byte)
	// Down says that a node is gone for good. If it closed in good order, all its records came first;
	// otherwise a prefix of them did.
	Down(p Peer, why string)
}
