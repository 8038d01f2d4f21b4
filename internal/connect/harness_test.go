package connect_test

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/alsp/alsp/internal/abe"
	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/path/backbone/natstest"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // most of these tests only wait for timers
	m.Run()
}

var silent = slog.New(slog.DiscardHandler)

// member records what its node is handed.
type member struct {
	*stream.Node
	t     testing.TB
	ready bool
	err   error
	peers map[wire.NodeID]wire.Peer
	ids   map[wire.Peer]wire.NodeID
	got   map[wire.NodeID][]byte
	sent  map[wire.NodeID][]byte
	down  map[wire.NodeID]string
	count uint64
}

func open(t testing.TB, confederation string, urls ...string) *member {
	t.Helper()
	return openWith(t, connect.Options{URLs: urls, Confederation: confederation})
}

func visit(t testing.TB, confederation, url string) *member {
	t.Helper()
	return openWith(t, connect.Options{URLs: []string{url}, Confederation: confederation, Visitor: true})
}

func openWith(t testing.TB, o connect.Options) *member {
	t.Helper()
	o.Logger = silent
	node, err := connect.Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = node.Close() })
	return &member{Node: node, t: t, peers: map[wire.NodeID]wire.Peer{}, ids: map[wire.Peer]wire.NodeID{},
		got: map[wire.NodeID][]byte{}, sent: map[wire.NodeID][]byte{}, down: map[wire.NodeID]string{}}
}

func (m *member) Up(p wire.Peer, id wire.NodeID) {
	if _, again := m.peers[id]; again || m.ids[p] != 0 || m.down[id] != "" {
		m.t.Errorf("a second Up for peer %d", p)
	}
	m.peers[id], m.ids[p] = p, id
}

func (m *member) Ready() { m.ready = true }

func (m *member) Data(p wire.Peer, records []byte) {
	if m.ids[p] == 0 {
		m.t.Errorf("data from peer %d, which is not up", p)
	}
	m.got[m.ids[p]] = append(m.got[m.ids[p]], records...)
}

func (m *member) Down(p wire.Peer, why string) {
	m.down[m.ids[p]] = why
	delete(m.peers, m.ids[p])
	delete(m.ids, p)
}

// send sends a record that is unlike any other.
func (m *member) send(size int, stamp wire.Key, to ...*member) {
	m.count++
	record := bytes.Repeat(wire.Buffer(nil).Fixed(m.count), size/8+1)
	var peers []wire.Peer
	for _, other := range to {
		peers, m.sent[other.ID()] = append(peers, m.peers[other.ID()]), append(m.sent[other.ID()], record...)
	}
	m.Send(peers, record, stamp)
}

func (m *member) poll() (got bool) {
	m.Flush()
	got, m.err = m.Poll(m)
	return got
}

// group is driven by the test's goroutine. A member that is left out of it is as good as stopped.
type group []*member

func (g group) without(m *member) group {
	return slices.DeleteFunc(slices.Clone(g), func(other *member) bool { return other == m })
}

func (g group) until(what string, done func() bool) {
	g[0].t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); {
		if time.Now().After(deadline) {
			g[0].t.Fatalf("never: %s", what)
		}
		busy := false
		for _, m := range g {
			busy = m.poll() || busy
		}
		if !busy {
			g[0].Wait(time.Millisecond)
		}
	}
}

func (g group) each(what string, done func(*member) bool) {
	g[0].t.Helper()
	for _, m := range g {
		g.until(what, func() bool { return done(m) })
	}
}

// settle checks that everybody ends up with exactly what was sent.
func (g group) settle() {
	g[0].t.Helper()
	g.each("drained", (*member).Drained)
	for i, from := range g {
		for j, to := range g {
			if sent, got := from.sent[to.ID()], to.got[from.ID()]; !bytes.Equal(sent, got) {
				from.t.Fatalf("%d sent %d bytes to %d, which got %d or different ones", i, len(sent), j, len(got))
			}
		}
	}
}

// assemble opens size members, spread over the places.
func assemble(t testing.TB, size int, places ...[]string) group {
	t.Helper()
	var g group
	for i := range size {
		g = append(g, open(t, "test", places[i%len(places)]...))
	}
	g.each("acquainted", func(m *member) bool { return m.ready && len(m.peers) == size-1 })
	return g
}

func startABE(t testing.TB, listen string, peers ...string) *abe.Server {
	t.Helper()
	return startWith(t, abe.Options{Listen: listen, Peers: peers})
}

func startWith(t testing.TB, o abe.Options) *abe.Server {
	t.Helper()
	o.Logger = cmp.Or(o.Logger, silent)
	server, err := abe.Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server
}

func await(t testing.TB, what string, done func() bool) {
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never: %s", what)
		}
	}
}

const anyPort = "127.0.0.1:0"

func unique(t testing.TB, scheme string) string {
	return fmt.Sprintf("%s:%s-%d", scheme, t.Name(), os.Getpid())
}

// layouts set up each kind of network, and return the places where members can attach.
var layouts = map[string]func(testing.TB) [][]string{
	"memory":   func(t testing.TB) [][]string { return [][]string{{unique(t, "memory")}} },
	"mailbox":  func(t testing.TB) [][]string { return [][]string{{unique(t, "mailbox")}} },
	"loopback": func(t testing.TB) [][]string { return [][]string{{unique(t, "loopback")}} },
	"tcp":      func(t testing.TB) [][]string { return [][]string{{startABE(t, anyPort).URL()}} },
	"tree": func(t testing.TB) [][]string {
		root := startABE(t, anyPort).URL()
		return [][]string{{startABE(t, anyPort, root).URL()}, {startABE(t, anyPort, root).URL()}, {root}}
	},
	"nats": func(t testing.TB) [][]string {
		nodes := natstest.Cluster(t)
		return [][]string{{startABE(t, anyPort, nodes[0].ClientURL()).URL()}, {nodes[1].ClientURL()}, {nodes[2].ClientURL()}}
	},
	"bridge": func(t testing.TB) [][]string {
		mailbox := unique(t, "mailbox")
		bridge := startABE(t, anyPort, mailbox)
		await(t, "bridged", func() bool { return len(bridge.Links()) == 0 }) // until then the mailbox is a world of its own
		return [][]string{{mailbox}, {bridge.URL()}}
	},
}

func onEveryPath(t *testing.T, test func(t *testing.T, places [][]string)) {
	t.Parallel()
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, layout(t))
		})
	}
}
