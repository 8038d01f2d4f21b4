package hla

import (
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
