package abe

import (
	"errors"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/path/socket"
	"github.com/alsp/alsp/internal/wire"
)

// bench is a hub whose clock stands still and whose frames are handed to it directly.
type bench struct {
	*hub
	t       *testing.T
	poller  *socket.Poller
	members []*port
}

func newBench(t *testing.T, members int) *bench {
	poller, err := socket.NewPoller()
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{hub: newHub("test", Options{Grace: DefaultGrace, Logger: slog.New(slog.DiscardHandler)}), t: t, poller: poller}
	t.Cleanup(func() {
		b.shutDown()
		poller.Close()
	})
	for i := range members {
		p := b.connect()
		b.members = append(b.members, p)
		b.feed(p, link.Announcement{ID: wire.NodeID(i + 1), Epoch: 1}.Append(nil))
	}
	for _, p := range b.members {
		for i := range members {
			b.feed(p, link.AppendBind(nil, i, wire.NodeID(i+1)))
		}
	}
	return b
}

func (b *bench) connect() *port {
	near, far := net.Pipe()
	b.t.Cleanup(func() { _ = far.Close() })
	b.open(b.poller.Add(near), &port{name: "test"})
	return b.ports[len(b.ports)-1]
}

func (b *bench) feed(p *port, frame []byte) {
	if p.closed {
		return
	}
	if err := b.handle(p, frame); err != nil {
		b.close(p, err)
	}
	b.finishTurn()
}

func routeFrame(stamp wire.Key, to int) []byte {
	return wire.Buffer{link.Route}.Int(0).Fixed(uint64(stamp)).Int(1).Int(to).Text("packet")
}

func (b *bench) hint(member int, h wire.Hint) { b.feed(b.members[member], link.AppendHint(nil, 0, h)) }

func TestTimedTrafficIsHeldUntilItsReceiverCanAct(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*bench)
		held bool
	}{
		"one bound passes":   {func(b *bench) { b.hint(1, wire.Hint{Bound: 11}) }, true},
		"all bounds pass":    {func(b *bench) { b.hint(1, wire.Hint{Bound: 11}); b.hint(2, wire.Hint{Bound: 11}) }, false},
		"the laggard leaves": {func(b *bench) { b.hint(1, wire.Hint{Bound: 11}); b.feed(b.members[2], link.AppendGone(nil, 3, "left")) }, false},
		"an early event":     {func(b *bench) { b.feed(b.members[1], routeFrame(9, 0)) }, true},
		"the next event": {func(b *bench) {
			b.hint(0, wire.Hint{Need: 10, NextEvent: true})
			b.feed(b.members[1], routeFrame(9, 0))
		}, false},
		"an urgent record":    {func(b *bench) { b.feed(b.members[1], routeFrame(wire.Urgent, 0)) }, false},
		"the need is urgent":  {func(b *bench) { b.hint(0, wire.Hint{}) }, false},
		"the hold time is up": {func(b *bench) { b.now += 2 * holdTime; b.finishTurn() }, false},
	} {
		b := newBench(t, 3)
		for i := range b.members {
			b.hint(i, wire.Hint{Bound: 10, Need: 10})
		}
		b.feed(b.members[1], routeFrame(wire.Never, 0))
		c.then(b)
		if held := b.members[0].conn.Backlog() > 0; held != c.held {
			t.Errorf("%s: held is %v", name, held)
		}
	}
}

func TestGraceDoesNotRunWhileTheABEIsStopped(t *testing.T) {
	b := newBench(t, 1)
	b.close(b.members[0], net.ErrClosed)
	b.finishTurn()
	b.now += 10 * DefaultGrace
	b.renewGrace()
	if b.finishTurn(); len(b.absent) != 1 {
		t.Error("the member had no chance to return")
	}
	b.now += DefaultGrace
	if b.finishTurn(); len(b.nodes) != 0 {
		t.Error("the member is never lost")
	}
}

func TestIdleMembersHearFromTheABEOnceABeat(t *testing.T) {
	b := newBench(t, 1)
	conn := b.members[0].conn
	before := conn.Queued
	for range 3 {
		b.now += b.finishTurn()
	}
	if b.finishTurn(); conn.Queued != before+3 {
		t.Errorf("%d frames in 3 turns", conn.Queued-before)
	}
}

func TestALoopPutsTheOlderLinkToTheTest(t *testing.T) {
	b := newBench(t, 0)
	old, aside, fresh := b.connect(), b.connect(), b.connect()
	b.feed(old, wire.Buffer{link.Relays}.Bool(false).Int(2).Fixed(1).Text("dead").Fixed(2).Text("leaf"))
	b.feed(aside, wire.Buffer{link.Relays}.Bool(false).Int(1).Fixed(3).Text("other"))
	err := b.handle(fresh, wire.Buffer{link.Relays}.Bool(false).Int(1).Fixed(2).Text("leaf"))
	if !errors.Is(err, errLoop) || old.conn.Backlog() == 0 || aside.conn.Backlog() > 0 {
		t.Errorf("got %v, with %d bytes for the older link and %d for another", err, old.conn.Backlog(), aside.conn.Backlog())
	}
}

func TestPlainTextOffLoopbackNeedsConsent(t *testing.T) {
	server, err := Start(Options{Listen: "0.0.0.0:0"})
	if err == nil {
		_ = server.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "--insecure") {
		t.Errorf("got %v", err)
	}
}

func TestMailboxIsNoAlternativeToAnotherPeer(t *testing.T) {
	s := newServer(&Options{})
	defer s.cancel()
	_, _, err := s.peers(Options{Peers: []string{"mailbox:,tcp://127.0.0.1:7400"}}, keys.Security{})
	if err == nil || !strings.Contains(err.Error(), "on its own") {
		t.Errorf("got %v", err)
	}
}

func FuzzFrames(f *testing.F) {
	relays := wire.Buffer{link.Relays}.Bool(false).Int(1).Fixed(7).Text("other")
	up := link.Announcement{ID: 2, Epoch: 2}.Append(nil)
	f.Add(uint8(0), []byte(relays), []byte(up), routeFrame(5, 0))
	f.Add(uint8(2), []byte(up), []byte(link.AppendGone(nil, 2, "why")), []byte(link.Wave{Token: 1}.Append(nil)))
	f.Add(uint8(7), []byte(link.AppendHint(nil, 0, wire.Hint{})), routeFrame(5, 1), []byte(wire.Buffer{link.Away}.Fixed(1)))
	f.Fuzz(func(t *testing.T, sources uint8, first, second, third []byte) {
		b := newBench(t, 2)
		ports := []*port{b.connect(), b.members[0]}
		for i, frame := range [][]byte{first, second, third} {
			b.feed(ports[sources>>i&1], frame)
		}
		b.now += 2 * DefaultGrace
		b.finishTurn()
		for id, n := range b.nodes {
			if n.via == nil || n.via.closed {
				t.Errorf("node %d is kept without a way to it", id)
			}
		}
	})
}
