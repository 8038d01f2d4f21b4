package stream

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/alsp/alsp/internal/wire"
)

var seeds = flag.Int("seeds", 60, "how many lossy networks to simulate")

// network is a simulated path that loses, doubles and reorders packets.
type network struct {
	random *rand.Rand
	now    time.Duration
	loss   float64
	jitter time.Duration
	ends   []*end
}

type flying struct {
	from   int
	at     time.Duration
	packet []byte
}

// end is one node's Path and Receiver.
type end struct {
	*network
	*Node
	t       testing.TB
	index   int
	inbox   []flying
	peerOf  map[int]wire.Peer
	indexOf map[wire.Peer]int
	sent    map[int][]byte
	got     map[int][]byte
	down    map[int]string
	stopped bool
}

type fakePath struct{ *end }

func newNetwork(t testing.TB, seed uint64, size int) *network {
	w := &network{random: rand.New(rand.NewPCG(seed, 0))}
	for i := range size {
		e := &end{network: w, t: t, index: i, peerOf: map[int]wire.Peer{}, indexOf: map[wire.Peer]int{},
			sent: map[int][]byte{}, got: map[int][]byte{}, down: map[int]string{}}
		e.Node = New(wire.NodeID(i+1), fakePath{e}, func() time.Duration { return w.now })
		w.ends = append(w.ends, e)
	}
	w.step()
	return w
}

func (p fakePath) Send(to []wire.Peer, _ wire.Key, head, body []byte) {
	packet := slices.Concat(head, body)
	for _, peer := range to {
		target := p.ends[p.indexOf[peer]]
		for copies := 1 + p.random.IntN(20)/19; copies > 0 && p.random.Float64() >= p.loss; copies-- {
			target.inbox = append(target.inbox, flying{p.index, p.now + time.Duration(p.random.Int64N(int64(p.jitter)+1)), packet})
		}
	}
}

func (p fakePath) Poll(s Sink, now time.Duration) error {
	for i := range p.ends {
		if _, known := p.peerOf[i]; !known && i != p.index {
			s.Reached(wire.NodeID(i+1), func(peer wire.Peer) { p.peerOf[i], p.indexOf[peer] = peer, i })
		}
	}
	p.inbox = slices.DeleteFunc(p.inbox, func(f flying) bool {
		if f.at <= now {
			s.Packet(p.peerOf[f.from], f.packet)
		}
		return f.at <= now
	})
	return nil
}

func (fakePath) Hint(wire.Hint)     {}
func (fakePath) Flush()             {}
func (fakePath) Forget(wire.Peer)   {}
func (fakePath) Excuse(wire.Peer)   {}
func (fakePath) Wait(time.Duration) {}
func (fakePath) Wake()              {}
func (fakePath) Limits() Limits     { return Limits{Window: 128 << 10, Flight: 256 << 10} }
func (fakePath) Health() string     { return "" }
func (fakePath) Close() error       { return nil }

func (*end) Up(wire.Peer, wire.NodeID)      {}
func (*end) Ready()                         {}
func (e *end) Down(p wire.Peer, why string) { e.down[e.indexOf[p]] = why }

func (e *end) Data(from wire.Peer, records []byte) {
	e.got[e.indexOf[from]] = append(e.got[e.indexOf[from]], records...)
	for r := wire.NewReader(records); r.More(); {
		if r.Bytes(); r.Err() != nil {
			e.t.Fatal("a record was split")
		}
	}
}

func (e *end) send(size int, to ...int) {
	content := make([]byte, size+8)
	binary.LittleEndian.PutUint64(content[size:], e.random.Uint64())
	record := wire.Buffer(nil).Bytes(content)
	var peers []wire.Peer
	for _, i := range to {
		peers, e.sent[i] = append(peers, e.peerOf[i]), append(e.sent[i], record...)
	}
	e.Send(peers, record, wire.Urgent)
}

func (w *network) step() {
	w.now += time.Millisecond
	for _, e := range w.ends {
		if !e.stopped {
			e.Flush()
			_, _ = e.Poll(e)
		}
	}
}

func (w *network) until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := w.now + 10*time.Minute; !done(); w.step() {
		if w.now > deadline {
			t.Fatalf("never: %s", what)
		}
	}
}

func (w *network) chatter() {
	e := w.ends[w.random.IntN(len(w.ends))]
	e.Hold(w.random.IntN(4) == 0)
	to := slices.DeleteFunc(w.random.Perm(len(w.ends)), func(i int) bool { return i == e.index || w.random.IntN(3) == 0 })
	for range w.random.IntN(4) {
		size := w.random.IntN(100)
		if w.random.IntN(40) == 0 {
			size = w.random.IntN(3 * maxBatch)
		}
		e.send(size, to...)
	}
}

func TestLossyNetworkDeliversExactlyOnceInOrder(t *testing.T) {
	for seed := range uint64(*seeds) {
		w := newNetwork(t, seed, 2+int(seed%4))
		w.loss, w.jitter = w.random.Float64()*0.3, time.Duration(w.random.IntN(3))*time.Millisecond
		for range 150 {
			w.chatter()
			if w.random.IntN(3) == 0 {
				w.step()
			}
		}
		for _, e := range w.ends {
			e.Hold(false)
		}
		for _, e := range w.ends {
			w.until(t, "drained with credit", func() bool { return e.Drained() && !e.Congested() })
			for i, sent := range e.sent {
				if got := w.ends[i].got[e.index]; !bytes.Equal(got, sent) {
					t.Fatalf("seed %d: %d sent %d bytes to %d, which got %d or different ones", seed, e.index, len(sent), i, len(got))
				}
			}
		}
	}
}

func TestLostLastRecordComesByTimer(t *testing.T) {
	w := newNetwork(t, 1, 2)
	w.loss = 1
	w.ends[0].send(10, 1)
	w.step()
	w.loss = 0
	w.until(t, "resent", func() bool { return len(w.ends[1].got[0]) > 0 })
	if w.now > 300*time.Millisecond {
		t.Errorf("it took %v", w.now)
	}
}

func TestHoldWithholdsCreditButNotData(t *testing.T) {
	w := newNetwork(t, 1, 3)
	a, b := w.ends[0], w.ends[1]
	b.Hold(true)
	a.send(1<<20, 1, 2)
	w.until(t, "drained", a.Drained)
	if got := a.Congestion(); !slices.Equal(got, []wire.Peer{a.peerOf[1]}) || !bytes.Equal(b.got[0], a.sent[1]) {
		t.Fatalf("congestion %v, with %d bytes received", got, len(b.got[0]))
	}
	b.Hold(false)
	w.step()
	if a.Congested() {
		t.Error("still congested")
	}
}

func TestStoppedPeerPinsOnlyItsOwnRecords(t *testing.T) {
	w := newNetwork(t, 1, 3)
	a := w.ends[0]
	w.ends[2].stopped = true
	for range 100 {
		a.send(10, 2)
		a.send(40<<10, 1)
		w.until(t, "credit", func() bool { return !a.Congested() })
	}
	pinned := 0
	for _, b := range a.peers[a.peerOf[2]].queue {
		pinned += cap(b.records)
	}
	if pinned == 0 || pinned > 100*64 {
		t.Errorf("%d bytes are pinned", pinned)
	}
}

func TestOptionalPeerIsDroppedAndToldSoDespiteLoss(t *testing.T) {
	w := newNetwork(t, 1, 2)
	a, b := w.ends[0], w.ends[1]
	a.Optional(a.peerOf[1])
	w.loss = 1
	record, to := make([]byte, 1<<20), []wire.Peer{a.peerOf[1]}
	for range optionalBacklog>>20 + 1 {
		if a.Send(to, record, wire.Urgent); a.Congested() || !a.Drained() {
			t.Fatal("an optional peer holds the sender back")
		}
	}
	w.until(t, "down", func() bool { return a.down[1] != "" })
	w.loss = 0
	w.until(t, "told", func() bool { return errors.Is(b.err, ErrDropped) })
}

type discard struct{ *end }

func (discard) Data(wire.Peer, []byte) {}

func FuzzPacket(f *testing.F) {
	f.Add([]byte{packetStatus, 1, 0, 0, 1}, []byte{packetPart, 1, 1, 7})
	f.Add([]byte{packetProbe, 9, 1}, []byte{packetDropped, 1, 'x'})
	f.Fuzz(func(t *testing.T, first, second []byte) {
		a := newNetwork(t, 1, 2).ends[0]
		a.send(10, 1)
		a.Flush()
		a.inbox = []flying{{from: 1, packet: first}, {from: 1, packet: second}}
		if _, err := a.Poll(discard{a}); err != nil && !errors.Is(err, ErrDropped) {
			t.Fatal(err)
		}
	})
}
