package text_test

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/alsp/alsp/internal/abe"
)

// paths are the ways in which a story's ACMs meet. open returns the URLs that they take in turn.
var paths = []struct {
	name string
	open func(*testing.T) []string
}{
	{"memory", func(*testing.T) []string { return []string{"memory:"} }},
	{"mailbox", func(*testing.T) []string { return []string{"mailbox:"} }},
	{"abe", func(t *testing.T) []string { return []string{startABE(t)} }},
	{"tree", func(t *testing.T) []string {
		root := startABE(t)
		return []string{startABE(t, root), startABE(t, root), root}
	}},
}

// startABE returns the ABE's URL once it is linked to its peers.
func startABE(t *testing.T, peers ...string) string {
	server, err := abe.Start(abe.Options{Listen: "127.0.0.1:0", Peers: peers, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	down := func(l abe.Link) bool { return l.Problem != "" }
	for deadline := time.Now().Add(*patience); slices.ContainsFunc(server.Links(), down); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("not linked: %+v", server.Links())
		}
	}
	return server.URL()
}
