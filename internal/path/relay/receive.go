package relay

import (
	"errors"
	"time"

	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// Poll implements stream.Path.
func (p *Path) Poll(s stream.Sink, now time.Duration) error {
	if p.redialling && len(p.dialled) > 0 {
		p.takeDialled()
	}
	if len(p.abandoned) > 0 {
		p.drainAbandoned()
	}
	if p.conn == nil {
		return nil
	}
	err := p.conn.Receive(func(frame []byte) error { return p.handle(s, frame) })
	if err == nil {
		p.Watch(now)
		p.conn.Flush()
		return nil
	}
	p.conn.Close()
	p.conn = nil
	if errors.Is(err, stream.ErrDropped) {
		return err
	}
	p.Logger.Info("lost the connection to the ABE; reconnecting", "url", p.url, "cause", err)
	p.Redial()
	return nil
}

func (p *Path) handle(s stream.Sink, frame []byte) error {
	r := wire.NewReader(frame)
	switch r.Byte() {
	case link.Deliver:
		if from := p.senders.Get(r.Int()); r.Err() == nil && from.id != 0 && p.ids[from.peer] == from.id {
			s.Packet(from.peer, r.Rest())
		}
	case link.Up:
		if a := link.ReadAnnouncement(&r); r.Err() == nil && a.ID != p.ID {
			s.Reached(a.ID, func(peer wire.Peer) { p.bind(a, peer) })
		}
	case link.Gone:
		if id, why := link.ReadID(&r), link.ReadText(&r); r.Err() == nil {
			return p.gone(s, id, why)
		}
	case link.Answer:
		r.Uint()
		if p.obstacle = link.ReadText(&r); p.obstacle == "" && r.Err() == nil {
			p.ready = true
			s.Ready()
		}
	case link.Pong:
		p.troubles = link.ReadPong(&r)
	default:
		r.Fail()
	}
	return r.Err()
}

func (p *Path) bind(a link.Announcement, peer wire.Peer) {
	p.ids.Set(int(peer), a.ID)
	p.bound.Set(int(peer), true)
	p.senders.Set(a.Index, sender{peer, a.ID})
	p.queue(link.AppendBind(p.frame[:0], int(peer), a.ID))
}

func (p *Path) gone(s stream.Sink, id wire.NodeID, why string) error {
	if id == p.ID {
		p.dropped = true
		return stream.Dropped(why)
	}
	p.departed.Add(id, why)
	s.Gone(id, why)
	return nil
}
