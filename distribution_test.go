package alsp_test

import (
	"log/slog"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/abe"
)

func TestALinkCarriesNoBytesOfAClassThatNobodyBehindItWants(t *testing.T) {
	s := newSite(t, "sender", "near", "far")
	relay := func(peers ...string) *abe.Server {
		server, err := abe.Start(abe.Options{Listen: "127.0.0.1:0", Peers: peers, Logger: slog.New(slog.DiscardHandler)})
		s.ok(err)
		t.Cleanup(func() { _ = server.Close() })
		return server
	}
	at := func(server *abe.Server) func(*alsp.Config) {
		return func(c *alsp.Config) { c.Connect = []string{server.URL()} }
	}
	here := relay()
	sender, near, far := s.join("sender", at(here)), s.join("near", at(here)), s.join("far", at(relay(here.URL())))
	s.ok(far.Unsubscribe("Crate"))
	s.start(sender, near, far)
	crate, err := sender.Register(1, "Crate")
	s.ok(err)

	const size = 1 << 20
	load := make([]byte, size)
	crossed := func(send error, until alsp.Time) (bytes uint64) {
		s.ok(send)
		s.together(func(sim *alsp.Simulation) error { return second(sim.Advance(s.ctx, until, nil)) }, sender, near, far)
		for _, link := range here.Links() {
			if link.ABE {
				bytes += link.Sent
			}
		}
		return bytes
	}
	if bytes := crossed(sender.Update(crate, alsp.Second, alsp.Bytes("load", load)), alsp.Second); bytes > size/64 {
		t.Errorf("%d bytes crossed, though nobody there wants crates", bytes)
	}
	if bytes := crossed(sender.Interact("Order", 2*alsp.Second, alsp.Bytes("note", load)), 2*alsp.Second); bytes < size {
		t.Errorf("only %d bytes crossed, though an order is wanted there", bytes)
	}
}
