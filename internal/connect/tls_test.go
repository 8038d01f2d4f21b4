package connect_test

import (
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/abe"
	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/internal/wire"
)

func newKey(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "key")
	key, err := keys.Generate()
	if err == nil {
		err = os.WriteFile(path, key, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestMembersAndLinksUseTLS(t *testing.T) {
	t.Parallel()
	key := newKey(t)
	root := startWith(t, abe.Options{Listen: anyPort, Key: key}).URL()
	leaf := startWith(t, abe.Options{Listen: "tcp://" + anyPort, Key: key, Peers: []string{root}}).URL()
	var g group
	for _, url := range []string{root, root, leaf} {
		g = append(g, openWith(t, connect.Options{URLs: []string{url}, Key: key}))
	}
	if !strings.HasPrefix(root, "tls://") {
		t.Fatal(root)
	}
	g.each("acquainted", func(m *member) bool { return m.ready && len(m.peers) == 2 })
	g.chatter(rand.New(rand.NewPCG(13, 14)), 300)
	g[0].send(5<<20, wire.Urgent, g[1], g[2])
	g.settle()
}

func TestHandshakeSaysWhatDiffers(t *testing.T) {
	t.Parallel()
	key := newKey(t)
	secure, plain := startWith(t, abe.Options{Listen: anyPort, Key: key}).URL(), startABE(t, anyPort).URL()
	mute := serve(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	for _, c := range []struct{ url, key, want string }{
		{secure, newKey(t), "has a different key"},
		{secure, "", "tls:// needs a key"},
		{"tcp" + secure[3:], key, "this end uses plain text and the other TLS"},
		{"tls" + plain[3:], key, "this end uses tls:// and the other plain text"},
		{"tls" + mute[3:], key, "no TLS handshake in time"},
	} {
		if _, err := connect.Open(t.Context(), connect.Options{URLs: []string{c.url}, Key: c.key}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
