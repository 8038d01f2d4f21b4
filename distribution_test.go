package alsp_test

import (
	"errors"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/abe"
)

func TestALinkCarriesNoBytesOfAClassThatNobodyBehindItWants(t *testing.T) {
	s := newSite(t, "sender", "near", "far")
	at := func(server *abe.Server) func(*alsp.Config) {
		return func(c *alsp.Config) { c.Connect = []string{server.URL()} }
	}
	here := s.relay()
	sender, near, far := s.join("sender", at(here)), s.join("near", at(here)), s.join("far", at(s.relay(here.URL())))
	s.ok(far.Unsubscribe("Crate"))
	s.start(sender, near, far)
	crate, err := sender.Register(1, "Crate")
	s.ok(err)

	const size = 1 << 20
	load := make([]byte, size)
	crossed := func(send error, until alsp.Time) (bytes uint64) {
		s.ok(send)
		s.advance(until, sender, near, far)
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

func TestASenderSendsNoAttributeOrKindThatNobodyWants(t *testing.T) {
	s := newSite(t, "sender", "receiver")
	relay := s.relay()
	s.config.Connect = []string{relay.URL()}
	sender, receiver := s.join("sender"), s.join("receiver")
	s.ok(errors.Join(receiver.Subscribe("Crate", alsp.InterestSet("weight")), receiver.IgnoreInteraction("Order")))
	s.start(sender, receiver)
	crate, err := sender.Register(1, "Crate")
	s.ok(err)

	const size = 1 << 20
	load := make([]byte, size)
	advance := func() { s.advance(sender.Now()+alsp.Minute, sender, receiver) }
	sendAll := func() (bytes uint64) {
		at := sender.Now() + alsp.Minute
		s.ok(sender.Update(crate, at, alsp.Float("weight", 1), alsp.Bytes("load", load)))
		s.ok(sender.Interact("Order", at, alsp.Bytes("note", load)))
		advance()
		for _, link := range relay.Links() {
			bytes += link.Received
		}
		return bytes
	}
	if bytes := sendAll(); bytes > size/64 {
		t.Errorf("the ABE got %d bytes, though only the weight is wanted", bytes)
	}
	s.ok(receiver.SubscribeInteraction("Order"))
	advance()
	if bytes := sendAll(); bytes < size || bytes > size+size/64 {
		t.Errorf("the ABE got %d bytes, though the order is wanted now and the load is not", bytes)
	}
}
