package relay

import (
	"time"

	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// linger bounds Close. It is enough to connect to an alternative, and for an ABE that has restarted to settle.
const linger = 1500 * time.Millisecond

// Close implements stream.Path. Word that we have left must outlive any one relay, since the others would wait for us
// for ever. So if some of them are out there, Close waits until it has reached every ABE, and otherwise only ours.
func (p *Path) Close() error {
	everywhere := !p.Watched && !p.Visitor && p.ready && !p.dropped && p.awaited()
	var toldOn uint64 // the epoch of the connection
	for deadline := time.Now().Add(linger); time.Now().Before(deadline); p.poller.Sleep(time.Until(deadline)) {
		if p.drainAbandoned(); len(p.dialled) > 0 {
			p.takeDialled()
		}
		if p.conn != nil && toldOn != p.epoch {
			toldOn = p.epoch
			p.sayGone(everywhere)
		}
		if p.conn != nil && p.confirmed(everywhere) || p.conn == nil && !everywhere {
			break
		}
	}
	p.cancel()
	p.dialling.Wait()
	if len(p.dialled) > 0 {
		_ = (<-p.dialled).Close()
	}
	if p.conn != nil {
		p.conn.Close()
	}
	for _, conn := range p.abandoned {
		conn.Close()
	}
	p.poller.Close()
	return nil
}

func (p *Path) awaited() bool {
	for peer, id := range p.ids {
		if id != 0 && !p.excused.Get(peer) {
			return true
		}
	}
	return false
}

func (p *Path) sayGone(everywhere bool) {
	p.queue(link.AppendGone(p.frame[:0], p.ID, stream.Closed))
	if everywhere {
		p.queue(link.Wave{Confederation: p.Confederation}.Append(p.frame[:0]))
	} else {
		p.queue(link.AppendID(p.frame[:0], link.Ask, p.ID))
	}
}

func (p *Path) confirmed(everywhere bool) (done bool) {
	p.conn.Flush()
	err := p.conn.Receive(func(frame []byte) error {
		switch r := wire.NewReader(frame); r.Byte() {
		case link.Answer:
			r.Uint()
			done = done || everywhere && link.ReadText(&r) == ""
		case link.Gone:
			done = done || !everywhere && link.ReadID(&r) == p.ID
		}
		return nil
	})
	if err != nil {
		p.conn.Close()
		if p.conn = nil; everywhere {
			p.Redial()
		}
	}
	return done
}
