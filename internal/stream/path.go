package stream

import (
	"time"

	"github.com/alsp/alsp/internal/wire"
)

// MaxPacket is the size of the largest packet, head and body together, that a Node gives to its Path.
const MaxPacket = maxBatch + 32

// Closed is the reason that paths give for a node that left in good order.
const Closed = "it closed its connection"

// Path carries packets between the nodes of one confederation. It may lose, double or reorder them,
// but never alters one. Only Wait and Wake are called concurrently with the other methods, and neither after Close.
// Send, Flush, Excuse and Forget may be called from inside Poll.
type Path interface {
	// Send queues one packet, head followed by body, for each peer in to. It keeps none of the slices.
	Send(to []wire.Peer, stamp wire.Key, head, body []byte)
	// Hint queues a hint behind the packets sent so far.
	Hint(wire.Hint)
	// Flush sets what is queued on its way, without blocking.
	Flush()
	// Poll hands over a bounded amount of what has come, without blocking. An error is final.
	Poll(s Sink, now time.Duration) error
	// Excuse says that we do not wait for a peer, because it is optional or was dropped.
	Excuse(wire.Peer)
	// Forget says that a peer's number may now be given to another node.
	Forget(wire.Peer)
	// Wait returns when Poll may have something, after a Wake, or after limit.
	Wait(limit time.Duration)
	// Wake ends the current or the next Wait.
	Wake()
	// Limits says how much the path can take.
	Limits() Limits
	// Health is empty, or says what keeps the path from working.
	Health() string
	// Close tells the other nodes that this one has left, if it can do so promptly.
	Close() error
}

// Limits are counted in bytes for each peer, but for Idle.
type Limits struct {
	// Window is how much may lack credit before the node is congested.
	Window int
	// Flight is how much may be on the path unacknowledged. The rest waits at the sender.
	Flight int
	// Idle is how long the path can go without a Poll, if that is longer than usual.
	Idle time.Duration
}

// Sink is a Node as its Path sees it.
type Sink interface {
	// Reached says that a node can be reached, for the first time or again after a break.
	// It passes the node's number to route before it sends anything there.
	Reached(id wire.NodeID, route func(wire.Peer))
	// Ready says that every node attached earlier has been reached. Repeats are ignored.
	Ready()
	// Packet hands over one packet, which is valid during the call.
	Packet(from wire.Peer, packet []byte)
	// Missed says that packets from a peer may have been lost. It only hastens recovery.
	Missed(from wire.Peer)
	// Gone reports evidence that a node has ended. Repeats and unknown nodes are ignored.
	Gone(id wire.NodeID, why string)
}
