package hla

import (
	"bytes"

	"github.com/alsp/alsp/internal/wire"
)

// topic is the first byte of a signal.
type topic byte

const (
	topicClaim topic = iota
	topicClaimReply
	topicSyncPoint
	topicInterests
	topicProvide
	topicTransportQuery
	topicTransportReport
	topicKnownClass

	// The groups that have files of their own number their topics from these.
	ownershipTopics topic = 32
	regionTopics    topic = 64
	momTopics       topic = 96
	saveTopics      topic = 128
)

// onSignal holds the handler of each topic. The reader's bytes are valid during the call.
var onSignal [256]func(f *federate, from *peer, r *wire.Reader)

func (t topic) begin() wire.Buffer { return wire.Buffer{byte(t)} }

// signal sends to one federate, which may be this one. Signals keep their order with our untimed messages.
func (f *federate) signal(to *peer, b wire.Buffer) {
	if to == f.self {
		f.ownSignals, f.touched = append(f.ownSignals, bytes.Clone(b)), true
	} else if to.federate {
		f.check(f.core.Signal(to.name, b))
	}
}

// broadcast sends to all the other federates.
func (f *federate) broadcast(b wire.Buffer) { f.check(f.core.Signal("", b)) }

// check logs an error that no call is there to report.
func (f *federate) check(err error) {
	if err != nil && f.core.Err() == nil {
		f.federation.server.options.Logger.Warn("internal error", "federate", f.name, "why", err)
	}
}

func (f *federate) hear(from *peer, payload []byte) {
	r := wire.NewReader(payload)
	if handle := onSignal[r.Byte()]; handle != nil {
		handle(f, from, &r)
	}
}

func (f *federate) hearOwnSignals() {
	signals := f.ownSignals
	f.ownSignals = nil
	for _, payload := range signals {
		f.hear(f.self, payload)
	}
}

func appendHandles(b wire.Buffer, attributes []*attribute) wire.Buffer {
	b = b.Int(len(attributes))
	for _, a := range attributes {
		b = b.Fixed(uint64(a.handle))
	}
	return b
}

func readHandles(r *wire.Reader) []handle {
	handles := make([]handle, r.Count())
	for i := range handles {
		handles[i] = handle(r.Fixed())
	}
	return handles
}

// having returns those attributes that the class has.
func (c *class) having(handles []handle) (attributes []*attribute) {
	for _, h := range handles {
		if a := c.byHandle[h]; a != nil {
			attributes = append(attributes, a)
		}
	}
	return attributes
}
