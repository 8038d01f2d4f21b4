package relay

import (
	"testing"

	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/wire"
)

// onePeer gives every node the number 0.
type onePeer struct {
	t       *testing.T
	reached bool
}

func (s *onePeer) Reached(_ wire.NodeID, route func(wire.Peer)) { s.reached = true; route(0) }
func (*onePeer) Ready()                                         {}
func (*onePeer) Missed(wire.Peer)                               {}
func (*onePeer) Gone(wire.NodeID, string)                       {}

func (s *onePeer) Packet(from wire.Peer, _ []byte) {
	if !s.reached || from != 0 {
		s.t.Errorf("a packet from peer %d, which was never announced", from)
	}
}

func FuzzFrames(f *testing.F) {
	f.Add([]byte(link.Announcement{Index: 3, ID: 2}.Append(nil)), []byte{link.Deliver, 3, 9})
	f.Add([]byte{link.Deliver, 0}, []byte(link.AppendGone(nil, 1, "why")))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		p, sink := &Path{ID: 1}, &onePeer{t: t}
		if p.handle(sink, first) == nil {
			_ = p.handle(sink, second)
		}
	})
}
