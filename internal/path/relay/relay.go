// Package relay is a member's path through an ABE. After a break it connects again, to the same ABE or another,
// and tells it all that it needs to know; the stream layer sends again what was lost.
package relay

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/path/socket"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// Options say who connects where.
type Options struct {
	ID            wire.NodeID
	Confederation string
	// Visitor says that the node only looks: it waits for no missing node, and none waits for it.
	Visitor bool
	// Watched says that the ABE finds out by itself when the node's process ends.
	Watched bool
	Dialer  *link.Dialer
	Logger  *slog.Logger
}

// Path implements stream.Path.
type Path struct {
	Options
	poller   *socket.Poller
	conn     *socket.Conn // nil while reconnecting
	url      string
	epoch    uint64
	ready    bool
	dropped  bool
	obstacle string // what keeps it from being ready
	hint     wire.Hint
	frame    wire.Buffer

	ids      link.Table[wire.NodeID] // by peer
	senders  link.Table[sender]      // by the ABE's index
	bound    link.Table[bool]        // by peer: whether this connection's ABE knows its number
	excused  link.Table[bool]        // by peer
	departed stream.Departed

	pulse     link.Pulse
	beatAt    time.Duration
	troubles  []link.Trouble // as of the last Pong
	abandoned []*socket.Conn

	redialling bool // until the result is taken from dialled
	ctx        context.Context
	cancel     context.CancelFunc
	dialling   sync.WaitGroup
	dialled    chan net.Conn
	failure    atomic.Pointer[error]
}

type sender struct {
	peer wire.Peer
	id   wire.NodeID
}

// New starts a path on a connection that has been greeted. Without one, it does nothing until Redial.
func New(o Options, conn net.Conn) (*Path, error) {
	poller, err := socket.NewPoller()
	if err != nil {
		if conn != nil {
			_ = conn.Close()
		}
		return nil, err
	}
	p := &Path{Options: o, poller: poller, hint: wire.Hint{Bound: wire.Never}, dialled: make(chan net.Conn, 1)}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	if conn != nil {
		p.attach(conn)
	}
	return p, nil
}

// Redial keeps dialling in the background until there is a connection.
func (p *Path) Redial() {
	if p.redialling {
		return
	}
	p.redialling = true
	p.dialling.Go(func() {
		if conn := p.Dialer.Redial(p.ctx, func(err error) { p.failure.Store(&err) }); conn != nil {
			p.dialled <- conn
			p.poller.Wake()
		}
	})
}

// attach introduces this node. The ABE may be new, and we may have been away, so news of departures goes both ways.
func (p *Path) attach(conn net.Conn) {
	p.conn, p.url = p.poller.Add(conn), p.Dialer.URL()
	p.pulse, p.beatAt, p.troubles = link.Pulse{}, 0, nil
	p.epoch++
	clear(p.senders)
	clear(p.bound)
	p.queue(link.Announcement{ID: p.ID, Epoch: p.epoch, Confederation: p.Confederation}.Append(p.frame[:0]))
	p.Hint(p.hint)
	for id, why := range p.departed.All() {
		p.queue(link.AppendGone(p.frame[:0], id, why))
	}
	for peer, id := range p.ids {
		if id != 0 {
			p.queue(link.AppendID(p.frame[:0], link.Ask, id))
		}
		if p.excused.Get(peer) {
			p.Excuse(wire.Peer(peer))
		}
	}
	if p.Visitor {
		p.queue(link.AppendID(p.frame[:0], link.Excuse, p.ID))
	}
	if !p.ready {
		p.queue(link.Wave{Confederation: p.Confederation, Visitor: p.Visitor}.Append(p.frame[:0]))
	}
	p.Flush()
}

func (p *Path) queue(frame wire.Buffer) {
	if p.frame = frame; p.conn != nil {
		p.conn.Queue(frame)
	}
}

// Send implements stream.Path.
func (p *Path) Send(to []wire.Peer, stamp wire.Key, head, body []byte) {
	if p.conn == nil || p.conn.Backlog() > link.MaxBacklog {
		return
	}
	count := 0
	for _, peer := range to {
		if p.bound.Get(int(peer)) {
			count++
		}
	}
	frame := p.frame[:0].Byte(link.Route).Int(0).Fixed(uint64(stamp)).Int(count)
	for _, peer := range to {
		if p.bound.Get(int(peer)) {
			frame = frame.Int(int(peer))
		}
	}
	p.frame = frame
	p.conn.Queue(frame, head, body)
}

// Hint implements stream.Path.
func (p *Path) Hint(h wire.Hint) {
	if p.hint = h; p.conn != nil && p.conn.Backlog() <= link.MaxBacklog {
		p.queue(link.AppendHint(p.frame[:0], 0, h))
	}
}

// Flush implements stream.Path.
func (p *Path) Flush() {
	if p.conn != nil {
		p.conn.Flush()
	}
}

// Report passes on evidence, from elsewhere, that a node has ended.
func (p *Path) Report(id wire.NodeID, why string) {
	if p.departed.Add(id, why) {
		p.queue(link.AppendGone(p.frame[:0], id, why))
		p.Flush()
	}
}

// Excuse implements stream.Path. An ABE takes it to mean that nobody waits for the peer, which a visitor cannot say.
func (p *Path) Excuse(peer wire.Peer) {
	if id := p.ids.Get(int(peer)); id != 0 && !p.Visitor {
		p.excused.Set(int(peer), true)
		p.queue(link.AppendID(p.frame[:0], link.Excuse, id))
	}
}

// Forget implements stream.Path.
func (p *Path) Forget(peer wire.Peer) {
	p.excused.Set(int(peer), false)
	p.ids.Set(int(peer), 0)
	p.bound.Set(int(peer), false)
}

// Peers returns the ids of the nodes that were reached on this path, by peer, with zero for the others.
func (p *Path) Peers() []wire.NodeID { return p.ids }

// Connected reports whether there is a connection now.
func (p *Path) Connected() bool { return p.conn != nil }

// Wait implements stream.Path.
func (p *Path) Wait(limit time.Duration) { p.poller.Wait(limit) }

// Sleep is Wait without the polling.
func (p *Path) Sleep(limit time.Duration) { p.poller.Sleep(limit) }

// Wake implements stream.Path.
func (p *Path) Wake() { p.poller.Wake() }

// Limits implements stream.Path. The largest record goes to all its receivers at once.
func (p *Path) Limits() stream.Limits {
	return stream.Limits{Window: 2 << 20, Flight: 24 << 20, Idle: link.Overdue}
}

// Health implements stream.Path.
func (p *Path) Health() string {
	switch failure := p.failure.Load(); {
	case p.conn == nil && failure != nil:
		return "reconnecting to " + p.Dialer.String() + " (" + (*failure).Error() + ")"
	case p.conn == nil:
		return "reconnecting to " + p.Dialer.String()
	case p.pulse.Silent():
		return "no answer from " + p.url + " (" + link.ErrSilent.Error() + ")"
	case p.obstacle != "":
		return p.obstacle
	case len(p.troubles) > 0:
		return p.troubles[0].Text
	case !p.ready:
		return "the ABE at " + p.url + " has yet to hear from the ABEs that it links to"
	}
	return ""
}
