package relay

import (
	"slices"
	"time"

	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/path/socket"
)

// Watch pings an ABE that is overdue, and looks for another if it stays silent. Poll calls it.
func (p *Path) Watch(now time.Duration) {
	if p.conn == nil || p.pulse.Heard(p.conn.Received) || p.beatAt == 0 {
		p.beatAt = now + link.Overdue
	} else if now >= p.beatAt {
		p.beatAt = now + link.Overdue
		p.miss()
	}
}

func (p *Path) miss() {
	p.pulse.Miss()
	p.queue(p.frame[:0].Byte(link.Ping))
	p.Flush()
	// With no alternative, a new connection still helps after a long cut, since TCP retries ever more slowly.
	if !p.redialling && (p.pulse.Silent() && len(p.Dialer.Endpoints) > 1 || p.pulse.Dead()) {
		p.Dialer.Avoid(p.url)
		p.Redial()
	}
}

// takeDialled moves to the new connection, unless the old one has come back to life meanwhile.
//
// A silent connection is left open: its ABE would take a close for our death, and might not hear otherwise
// within the grace time. That ABE closes it once it learns where we are.
func (p *Path) takeDialled() {
	conn := <-p.dialled
	p.redialling = false
	p.failure.Store(nil)
	if p.conn != nil {
		if !p.pulse.Silent() {
			_ = conn.Close()
			return
		}
		p.Logger.Info("the ABE is silent; moving", "from", p.url, "to", p.Dialer.URL())
		p.abandoned = append(p.abandoned, p.conn)
	}
	p.attach(conn)
	p.Logger.Debug("connected to an ABE", "url", p.url)
}

// drainAbandoned discards what comes on the connections that we have moved from, until their ABEs close them.
func (p *Path) drainAbandoned() {
	p.abandoned = slices.DeleteFunc(p.abandoned, func(conn *socket.Conn) bool {
		conn.Flush()
		err := conn.Receive(func([]byte) error { return nil })
		if err != nil {
			conn.Close()
		}
		return err != nil
	})
}
