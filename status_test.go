package alsp_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/abe"
)

func TestStatusSaysFirstWhatCannotBeReached(t *testing.T) {
	s := newSite(t)
	root := s.relay()
	leaf := s.relay(root.URL())
	s.ok(root.Close())
	for !slices.ContainsFunc(leaf.Links(), func(l abe.Link) bool { return l.Problem != "" }) {
		s.ok(s.ctx.Err())
		runtime.Gosched()
	}
	in, err := alsp.Inspect(s.ctx, alsp.Config{Connect: []string{leaf.URL()}, Confederation: "any"})
	s.ok(err)
	defer in.Close()
	status, err := in.Status(s.ctx)
	s.ok(err)
	if !strings.HasPrefix(status.Headline, "Part of the network cannot be reached") ||
		!strings.HasSuffix(status.Headline, "cannot reach "+root.URL()+". No member is in sight.") {
		t.Errorf("the headline is %q", status.Headline)
	}
}
