package connect_test

import (
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alsp/alsp/internal/abe"
	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

func (g group) noneDown() {
	g[0].t.Helper()
	for _, m := range g {
		if len(m.down) > 0 || m.err != nil {
			m.t.Fatalf("down: %v, error: %v", m.down, m.err)
		}
	}
}

func TestStreamsSurviveRestartsOfEveryABE(t *testing.T) {
	t.Parallel()
	root := startABE(t, anyPort)
	peers := [][]string{nil, {root.URL()}, {root.URL(), unique(t, "mailbox")}}
	servers := []*abe.Server{root, startABE(t, anyPort, peers[1]...), startABE(t, anyPort, peers[2]...)}
	g := assemble(t, 5, []string{root.URL()}, []string{servers[1].URL()}, []string{unique(t, "mailbox")})
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 9 {
		i := round % len(servers)
		g.chatter(random, 100)
		_ = servers[i].Close()
		g.chatter(random, 50)
		servers[i] = startABE(t, servers[i].URL(), peers[i]...)
		if round%2 == 0 {
			g.settle()
		}
	}
	g.noneDown()
}

func TestMembersAndLinksMoveToAnAlternative(t *testing.T) {
	t.Parallel()
	first, second := startABE(t, anyPort), startABE(t, anyPort)
	leaf := startABE(t, anyPort, first.URL()+","+second.URL())
	g := assemble(t, 3, []string{first.URL(), second.URL()}, []string{leaf.URL()})
	random := rand.New(rand.NewPCG(5, 6))
	g.chatter(random, 200)
	_ = first.Close()
	g.chatter(random, 200)
	g.settle()
	g.noneDown()
	_ = second.Close()
	g.until("health", func() bool { return strings.HasPrefix(g[0].Health(), "reconnecting to "+first.URL()) })
}

func trunkBytes(server *abe.Server) (total uint64) {
	for _, l := range server.Links() {
		if l.ABE {
			total += l.Received
		}
	}
	return total
}

func TestLinkCarriesARecordOnceAndOnlyIfWanted(t *testing.T) {
	t.Parallel()
	root := startABE(t, anyPort)
	wanted, unwanted := startABE(t, anyPort, root.URL()), startABE(t, anyPort, root.URL())
	g := assemble(t, 4, []string{root.URL()}, []string{wanted.URL()}, []string{wanted.URL()}, []string{unwanted.URL()})
	const size = 1 << 20
	g[0].send(size, wire.Urgent, g[1], g[2])
	g.settle()
	if once, none := trunkBytes(wanted), trunkBytes(unwanted); once < size || once > size*11/10 || none > 2000 {
		t.Errorf("the links carried %d and %d bytes", once, none)
	}
}

func TestLoopIsRefusedByName(t *testing.T) {
	t.Parallel()
	a := startABE(t, anyPort)
	b := startABE(t, anyPort, a.URL())
	c := startABE(t, anyPort, a.URL(), b.URL())
	g := assemble(t, 3, []string{a.URL()}, []string{b.URL()}, []string{c.URL()})
	g.until("refused", func() bool {
		return slices.ContainsFunc(append(b.Links(), c.Links()...), func(l abe.Link) bool {
			return strings.Contains(l.Problem, "loop") && strings.Contains(l.Problem, l.Name)
		})
	})
	g.chatter(rand.New(rand.NewPCG(7, 8)), 200)
	g.settle()
}

// serve runs handle for each connection to a new port, and returns its URL.
func serve(t *testing.T, handle func(net.Conn)) string {
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return "tcp://" + listener.Addr().String()
}

// standBefore serves in place of the server at a URL, and returns the URL to use instead.
func standBefore(t *testing.T, url string, handle func(near net.Conn, address string)) string {
	scheme, address, _ := strings.Cut(url, "://")
	return scheme + strings.TrimPrefix(serve(t, func(near net.Conn) { handle(near, address) }), "tcp")
}

// cable stands between a member and its ABE.
type cable struct {
	unplugged sync.RWMutex
	conns     chan net.Conn
}

func newCable(t *testing.T, url string) (*cable, string) {
	c := &cable{conns: make(chan net.Conn, 100)}
	return c, standBefore(t, url, func(near net.Conn, address string) {
		c.unplugged.RLock()
		far, err := net.Dial("tcp", address)
		c.unplugged.RUnlock()
		if err == nil {
			c.conns <- far
			go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
			_, _ = io.Copy(near, far)
		}
	})
}

func TestMemberThatReturnsInTimeIsKept(t *testing.T) {
	t.Parallel()
	server := startWith(t, abe.Options{Listen: anyPort, Grace: time.Minute})
	c, url := newCable(t, server.URL())
	g := assemble(t, 3, []string{url}, []string{server.URL()}, []string{server.URL()})
	c.unplugged.Lock()
	_ = (<-c.conns).Close()
	g.chatter(rand.New(rand.NewPCG(9, 10)), 200)
	_ = g[2].Close()
	c.unplugged.Unlock()
	g[:2].settle()
	g[:2].each("the one departure", func(m *member) bool { return len(m.down) == 1 && m.down[g[2].ID()] == stream.Closed })
}

func TestMemberThatReturnsLateIsToldItWasDropped(t *testing.T) {
	t.Parallel()
	server := startABE(t, anyPort)
	c, url := newCable(t, server.URL())
	g := assemble(t, 2, []string{url}, []string{server.URL()})
	c.unplugged.Lock()
	_ = (<-c.conns).Close()
	g.until("down", func() bool { return len(g[1].down) == 1 })
	c.unplugged.Unlock()
	g.until("told", func() bool { return errors.Is(g[0].err, stream.ErrDropped) })
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	says := func(text string) string {
		return serve(t, func(conn net.Conn) {
			_, _ = io.WriteString(conn, text)
			_, _ = io.Copy(io.Discard, conn)
		})
	}
	hangsUp := serve(t, func(net.Conn) {})
	for want, urls := range map[string][]string{
		`not alsp: it said "SSH-2.0`:     {says("SSH-2.0-OpenSSH\r\n")},
		"speaks version '9'":             {says("ALSP link 9\n")},
		"no ABE answers at " + hangsUp:   {hangsUp},
		`"localhost:7400" is not an add`: {"localhost:7400"},
		"mailbox: on its own":            {"mailbox:", hangsUp},
	} {
		if _, err := connect.Open(t.Context(), connect.Options{URLs: urls}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", urls, err, want)
		}
	}
}

func TestGarbageClosesOnlyThatConnection(t *testing.T) {
	t.Parallel()
	server := startABE(t, anyPort)
	g := assemble(t, 2, []string{server.URL()})
	for garbage, greeted := range map[string]bool{"GET / HTTP/1.1\r\n": false, "\xff\xff\xff\x7f": true, "\x02\x00\x00\x00\x63\x63": true} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(server.URL(), "tcp://"))
		if err == nil && greeted {
			err = link.Greet(t.Context(), conn)
		}
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(conn, garbage)
		_, _ = io.Copy(io.Discard, conn)
		_ = conn.Close()
	}
	g[0].send(10, wire.Urgent, g[1])
	g.settle()
	g.noneDown()
}
