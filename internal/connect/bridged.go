package connect

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/path/local"
	"github.com/alsp/alsp/internal/path/mailbox"
	"github.com/alsp/alsp/internal/path/relay"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// lookInterval spaces the looks for a bridge, which ride on polls that happen anyway.
const lookInterval = 200 * time.Millisecond

// bridged reaches the members on this computer through the mailbox, and any others through the ABE that bridges it.
// A bridge is thus an ordinary ABE on a socket that the members keep looking for, and may come and go.
type bridged struct {
	*mailbox.Path
	far     *relay.Path
	remote  bool // some peer is not in the mailbox
	hint    wire.Hint
	farTo   []wire.Peer
	nearEnd sideSink
	farEnd  sideSink
	ready   bool

	place   local.Place
	sighted bool // there has been a bridge, so far keeps dialling
	lookAt  time.Duration

	// One cannot sleep on a futex and a socket at once, so a goroutine watches the socket.
	farNews  atomic.Bool
	polled   chan struct{}
	watching sync.WaitGroup
}

// sideSink sees the news of one of the two paths on its way to the stream.
type sideSink struct {
	stream.Sink
	far            *relay.Path
	ready, changed bool
}

func (s *sideSink) Ready() { s.ready = true }

func (s *sideSink) Reached(id wire.NodeID, route func(wire.Peer)) {
	s.changed = true
	s.Sink.Reached(id, route)
}

func (s *sideSink) Gone(id wire.NodeID, why string) {
	s.changed = true
	s.far.Report(id, why)
	s.Sink.Gone(id, why)
}

func (o Options) openMailbox(ctx context.Context, name string, id wire.NodeID) (stream.Path, error) {
	local.Cleanup()
	near, err := mailbox.Open(name+"\x00"+o.Confederation, id)
	if err != nil {
		return nil, err
	}
	place := local.Named(name)
	dialer := &link.Dialer{Endpoints: []link.Endpoint{{URL: "the bridge of " + o.URLs[0], Dial: place.Dial}}}
	conn, _, _ := dialer.Try(ctx, keys.HandshakeTimeout) // usually there is no bridge
	far, err := relay.New(o.relayOptions(dialer, id), conn)
	if err != nil {
		_ = near.Close()
		return nil, err
	}
	b := &bridged{Path: near, far: far, place: place, sighted: conn != nil, hint: wire.Hint{Bound: wire.Never}, polled: make(chan struct{}, 1)}
	b.nearEnd.far, b.farEnd.far = far, far
	b.watching.Go(b.watch)
	return b, nil
}

func (b *bridged) watch() {
	for open := true; open; _, open = <-b.polled {
		b.far.Sleep(time.Hour)
		b.farNews.Store(true)
		b.Wake()
	}
}

func (b *bridged) Send(to []wire.Peer, stamp wire.Key, head, body []byte) {
	b.farTo = b.farTo[:0]
	if b.far.Connected() {
		for _, peer := range to {
			if !b.Has(peer) {
				b.farTo = append(b.farTo, peer)
			}
		}
	}
	if len(b.farTo) > 0 {
		b.far.Send(b.farTo, stamp, head, body)
	}
	if len(b.farTo) < len(to) {
		b.Path.Send(to, stamp, head, body)
	}
}

func (b *bridged) Hint(h wire.Hint) {
	b.hint = h
	b.Path.Hint(h)
	if b.remote {
		b.far.Hint(h)
	}
}

func (b *bridged) Flush() {
	b.Path.Flush()
	b.far.Flush()
}

func (b *bridged) Poll(s stream.Sink, now time.Duration) error {
	b.nearEnd.Sink, b.farEnd.Sink = s, s
	if !b.sighted && now >= b.lookAt {
		if b.lookAt, b.sighted = now+lookInterval, b.place.Served(); b.sighted {
			b.far.Redial()
		}
	}
	err := b.Path.Poll(&b.nearEnd, now)
	if err == nil && b.farNews.Load() {
		b.farNews.Store(false)
		err = b.far.Poll(&b.farEnd, now)
		b.polled <- struct{}{}
	}
	b.far.Watch(now)
	if b.nearEnd.changed || b.farEnd.changed {
		b.recount()
	}
	if !b.ready && b.nearEnd.ready && (b.farEnd.ready || !b.far.Connected() && !b.Bridged()) {
		b.ready = true
		s.Ready()
	}
	return err
}

func (b *bridged) recount() {
	b.nearEnd.changed, b.farEnd.changed = false, false
	was := b.remote
	b.remote = false
	for peer, id := range b.far.Peers() {
		b.remote = b.remote || id != 0 && !b.Has(wire.Peer(peer))
	}
	if b.remote != was {
		b.SetBridged(b.remote)
		b.far.Hint(b.hint)
		b.far.Flush()
	}
}

func (b *bridged) Excuse(peer wire.Peer) { b.far.Excuse(peer) }

func (b *bridged) Forget(peer wire.Peer) {
	b.Path.Forget(peer)
	b.far.Forget(peer)
}

func (b *bridged) Health() string {
	if b.remote || !b.ready || b.far.Connected() {
		return b.far.Health()
	}
	return ""
}

func (b *bridged) Close() error {
	select {
	case <-b.polled:
	default:
	}
	close(b.polled)
	b.far.Wake()
	b.watching.Wait()
	_ = b.far.Close()
	return b.Path.Close()
}
