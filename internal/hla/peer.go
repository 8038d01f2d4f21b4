package hla

import (
	"bytes"
	"slices"
	"strings"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/wire"
)

// peer is a member as one federate knows it. It outlives the member, so that its handle keeps a name.
type peer struct {
	name     string
	handle   handle
	wire     *pb.FederateHandle
	id       wire.NodeID
	toldLost wire.NodeID // the latest member of this name whose loss our federate has been told of
	// present says that it has joined and not left. federate says that it is no native member.
	present, federate bool
	federateType      string
	// interests are its active subscriptions, with their update rates.
	interests map[interestKey]string
	// knows gives the class that it knows each object as, if advisories go by that.
	knows map[handle]handle
}

type roster struct {
	peers        []*peer // the others that are present, by name
	peerByName   map[string]*peer
	peerByHandle map[handle]*peer
	lastPeer     *peer
	met, parted  uint64 // the versions of the core's membership that have been gone through
	ownSignals   [][]byte
}

// peerNamed returns the peer of that name, which need not be present.
func (f *federate) peerNamed(name string) *peer {
	if f.lastPeer != nil && f.lastPeer.name == name {
		return f.lastPeer
	}
	p := f.peerByName[name]
	if p == nil {
		if f.peerByName == nil {
			f.peerByName, f.peerByHandle = map[string]*peer{}, map[handle]*peer{}
		}
		h := federateHandle(name)
		p = &peer{name: name, handle: h, wire: &pb.FederateHandle{Data: h.bytes()}}
		f.peerByName[name], f.peerByHandle[h] = p, p
	}
	f.lastPeer = p
	return p
}

// federates returns the other federates that are present, without the native members.
func (f *federate) federates() []*peer {
	return those(f.peers, func(p *peer) bool { return p.federate })
}

// meetPeers comes before the deliveries, and partFromPeers after, so that all of a peer's signals find it present.
func (f *federate) meetPeers() {
	if f.met == f.core.Version() {
		return
	}
	f.met, f.advisories.stale = f.core.Version(), true
	for _, m := range f.core.Members() {
		p := f.peerNamed(m.Name)
		if p.present && p.id == m.ID {
			continue
		}
		if p.present {
			f.part(p)
		}
		p.id, p.present, p.federate, p.federateType = m.ID, true, m.Federate, typeOf(m)
		f.peers = append(f.peers, p)
		slices.SortFunc(f.peers, func(a, b *peer) int { return strings.Compare(a.name, b.name) })
		for _, greet := range onPeerJoined {
			greet(f, p)
		}
	}
}

func typeOf(m acm.MemberInfo) string {
	if m.Federate {
		return readCard(m.Card).text
	}
	return "ALSP"
}

func (f *federate) partFromPeers() {
	if f.parted == f.core.Version() {
		return
	}
	f.parted = f.core.Version()
	members := f.core.Members()
	for _, p := range slices.Clone(f.peers) {
		if !slices.ContainsFunc(members, func(m acm.MemberInfo) bool { return m.ID == p.id }) {
			f.part(p)
		}
	}
}

func (f *federate) part(p *peer) {
	p.present, p.interests, p.knows, f.advisories.stale = false, nil, nil, true
	f.peers = slices.DeleteFunc(f.peers, func(o *peer) bool { return o == p })
	f.tellLoss(p)
	for _, forget := range onPeerLeft {
		forget(f, p)
	}
}

// Each group of services adds what it does when another member, native or not, comes and goes.
var onPeerJoined, onPeerLeft []func(*federate, *peer)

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
