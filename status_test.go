package alsp_test

import (
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/abe"
)

func TestStatusSaysFirstWhatCannotBeReached(t *testing.T) {
	options := abe.Options{Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}
	root, err := abe.Start(options)
	succeed(t, err)
	options.Peers = []string{root.URL()}
	leaf, err := abe.Start(options)
	succeed(t, err)
	defer leaf.Close()
	succeed(t, root.Close())
	for !slices.ContainsFunc(leaf.Links(), func(l abe.Link) bool { return l.Problem != "" }) {
		runtime.Gosched()
	}
	in, err := alsp.Inspect(t.Context(), alsp.Config{Connect: []string{leaf.URL()}, Confederation: "any"})
	succeed(t, err)
	defer in.Close()
	status, err := in.Status(t.Context())
	succeed(t, err)
	if !strings.HasPrefix(status.Headline, "Part of the network cannot be reached") ||
		!strings.HasSuffix(status.Headline, "cannot reach "+root.URL()+". No member is in sight.") {
		t.Errorf("the headline is %q", status.Headline)
	}
}
