package connect_test

import (
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alsp/alsp/internal/abe"
)

// freezer makes a server look stopped: while it is locked, connections stay open and nothing passes, not even a close.
type freezer struct {
	sync.RWMutex
	url string
}

func newFreezer(t *testing.T, url string) *freezer {
	f := &freezer{}
	f.url = standBefore(t, url, func(near net.Conn, address string) {
		if far, err := net.Dial("tcp", address); err == nil {
			go f.pass(far, near)
			f.pass(near, far)
		}
	})
	return f
}

func (f *freezer) pass(to, from net.Conn) {
	_, _ = io.Copy(to, frozenReader{f, from})
	_ = to.Close()
}

type frozenReader struct {
	*freezer
	from io.Reader
}

func (r frozenReader) Read(b []byte) (int, error) {
	n, err := r.from.Read(b)
	r.RLock()
	defer r.RUnlock()
	return n, err
}

func healthy(m *member) bool { return m.Health() == "" }

func reports(text string) func(*member) bool {
	return func(m *member) bool { return strings.Contains(m.Health(), text) }
}

func TestMembersAndLinksLeaveASilentABEAndNobodyIsLost(t *testing.T) {
	t.Parallel()
	first := startWith(t, abe.Options{Listen: anyPort, Grace: time.Nanosecond}) // any close would be fatal
	f := newFreezer(t, first.URL())
	second := startABE(t, anyPort, f.url)
	leaf := startABE(t, anyPort, f.url+","+second.URL())
	g := assemble(t, 4, []string{f.url, second.URL()}, []string{leaf.URL()})
	random := rand.New(rand.NewPCG(11, 12))
	f.Lock()
	g.chatter(random, 200)
	g.settle()
	g.each("told of the broken link", reports("cannot reach "+f.url))
	f.Unlock()
	g.each("mended", healthy)
	g.until("old connections closed", func() bool {
		return !slices.ContainsFunc(first.Links(), func(l abe.Link) bool { return !l.ABE })
	})
	g.chatter(random, 200)
	g.settle()
	g.noneDown()
}

func TestSilentABEWithNoAlternativeIsNamedAndWaitedFor(t *testing.T) {
	t.Parallel()
	f := newFreezer(t, startABE(t, anyPort).URL())
	g := assemble(t, 2, []string{f.url})
	f.Lock()
	g.chatter(rand.New(rand.NewPCG(13, 14)), 50)
	g.each("named", reports("no answer from "+f.url))
	f.Unlock()
	g.settle()
	g.each("mended", healthy)
	g.noneDown()
}

func TestVisitorAndNewcomerHearOfADistantSilentLink(t *testing.T) {
	t.Parallel()
	f := newFreezer(t, startABE(t, anyPort).URL())
	leaf := startABE(t, anyPort, startABE(t, anyPort, f.url).URL()).URL()
	assemble(t, 1, []string{leaf})
	f.Lock()
	visitor, newcomer := visit(t, "other", leaf), open(t, "other", leaf)
	g, named := group{visitor, newcomer}, reports("cannot reach "+f.url)
	if g.until("ready", func() bool { return visitor.ready }); !named(visitor) {
		t.Errorf("the visitor is told %q", visitor.Health())
	}
	g.until("held back", func() bool { return named(newcomer) && !newcomer.ready })
	f.Unlock()
	g.each("mended", func(m *member) bool { return m.ready && healthy(m) })
}
