package mailbox

import (
	"bytes"
	"sync"
	"testing"

	"github.com/alsp/alsp/internal/wire"
)

// recorder numbers each node by its id.
type recorder struct {
	packets [][]byte
	missed  int
}

func (*recorder) Reached(id wire.NodeID, route func(wire.Peer)) { route(wire.Peer(id)) }
func (*recorder) Ready()                                        {}
func (*recorder) Gone(wire.NodeID, string)                      {}
func (r *recorder) Missed(wire.Peer)                            { r.missed++ }
func (r *recorder) Packet(_ wire.Peer, packet []byte) {
	r.packets = append(r.packets, bytes.Clone(packet))
}

func join(t *testing.T, id wire.NodeID) *Path {
	p, err := OpenMemory(t.Name(), id)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func poll(p *Path) *recorder {
	r := &recorder{}
	_ = p.Poll(r, 0)
	return r
}

func openPair(t *testing.T) (a, b *Path) {
	a, b = join(t, 1), join(t, 2)
	t.Cleanup(func() { _, _ = a.Close(), b.Close() })
	poll(a)
	poll(b)
	return a, b
}

func TestOverrunReaderNeverSeesATornPacket(t *testing.T) {
	a, b := openPair(t)
	write := func(count int) {
		for i := range count {
			a.Send([]wire.Peer{2}, wire.Urgent, nil, bytes.Repeat([]byte{byte(i)}, 20_000+int(byte(i))))
			a.Flush()
		}
	}
	whole, missed := 0, 0
	for round := range 200 {
		write(30 + round%30) // around one lap of the ring
		var writing sync.WaitGroup
		writing.Go(func() { write(30) })
		for b.self.mail.Load() != noMail {
			r := poll(b)
			for _, packet := range r.packets {
				if bytes.Count(packet, packet[:1]) != 20_000+int(packet[0]) {
					t.Errorf("a torn packet of %d bytes", len(packet))
				}
			}
			whole, missed = whole+len(r.packets), missed+r.missed
		}
		writing.Wait()
		for b.self.mail.Load() != noMail {
			poll(b)
		}
	}
	if whole == 0 || missed == 0 {
		t.Errorf("%d packets came and %d overruns were noticed", whole, missed)
	}
}

func TestNewOwnerOfASlotIgnoresMailForTheOld(t *testing.T) {
	a, old := join(t, 1), join(t, 2)
	defer a.Close()
	poll(a)
	_ = old.Close()
	b := join(t, 3)
	defer b.Close()
	a.Send([]wire.Peer{2}, wire.Urgent, []byte("stale"), nil)
	poll(a)
	a.Send([]wire.Peer{3}, wire.Urgent, []byte("fresh"), nil)
	a.Flush()
	if got := poll(b).packets; b.index != old.index || len(got) != 1 || string(got[0]) != "fresh" {
		t.Errorf("got %q", got)
	}
}

func TestWaiterIgnoresMailThatItCannotActOn(t *testing.T) {
	a, b := openPair(t)
	for _, c := range []struct {
		bound, stamp wire.Key
		hint         wire.Hint
		able         bool
	}{
		{10, wire.Never, wire.Hint{Need: 10}, false},
		{11, wire.Never, wire.Hint{Need: 10}, true},
		{10, 9, wire.Hint{Need: 10}, false},
		{10, 9, wire.Hint{Need: 10, NextEvent: true}, true},
		{10, wire.Urgent, wire.Hint{Need: 10}, true},
		{0, wire.Never, wire.Hint{}, true},
	} {
		poll(b)
		b.Hint(c.hint)
		b.Flush()
		b.self.sleep.Store(dozing)
		a.Send([]wire.Peer{2}, c.stamp, []byte{1}, nil)
		a.Hint(wire.Hint{Bound: c.bound})
		a.Flush()
		if woken := b.self.sleep.Load() == awake; woken != c.able || b.able() != c.able {
			t.Errorf("%+v: woken %v, able %v", c, woken, b.able())
		}
	}
}
