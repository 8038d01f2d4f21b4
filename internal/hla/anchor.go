package hla

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// A federation exists while it has an anchor or a native member. An anchor is an observer that never starts, so
// nobody waits for it or sends it messages, but it merges every member's model and shows its charter to newcomers.
// Each server that has created or used a federation keeps one, and a second such member in the directory.

const (
	// founder names the anchor that creates a federation. Since the core admits only one member of a name,
	// only one of two servers that try at once succeeds.
	founder = "HLA federation"
	// Directory is the confederation in which servers list their federations.
	Directory = "HLA federations"
	destroyed = "the federation was destroyed"
)

var emptyModel = model.MustParse("<objectModel/>")

// charter is what is fixed when a federation is created. The zero value suits a confederation of native members.
type charter struct {
	created  bool
	clock    clock
	switches switches
}

// card is what a member of ours shows the others.
type card struct {
	// text is the type of a federate, or in the directory the name of a federation.
	text    string
	charter charter
}

func (c card) encode() []byte {
	b := wire.Buffer(nil).Text(c.text).Bool(c.charter.created).Bool(c.charter.clock.integer)
	return c.charter.switches.append(b)
}

func readCard(data []byte) card {
	r := wire.NewReader(data)
	return card{strings.ToValidUTF8(r.Text(), "?"), charter{r.Bool(), clock{r.Bool()}, readSwitches(&r)}}
}

func bystander(name string, m *model.Model, c card) acm.Config {
	if name == "" {
		name = fmt.Sprintf("HLA server %016x", stream.NewID())
	}
	return acm.Config{Name: name, Observer: true, Model: m, Card: c.encode()}
}

// admit attaches a member that never starts, and waits until it has met those that are there.
func (x *federation) admit(session *fedpro.Session, confederation string, config acm.Config, place **member) error {
	m, err := x.attach(confederation, config)
	if err != nil {
		return err
	}
	*place = m
	x.watch(m, always)
	err = x.await(session, func() bool { return m.admitted || m.closed || m.core.Err() != nil })
	if err = errors.Join(err, m.core.Err()); err != nil {
		m.close()
		*place = nil
	}
	return err
}

// find reports whether the federation exists, and if so leaves us with an anchor.
func (x *federation) find(session *fedpro.Session) (bool, error) {
	if x.settle(); x.anchor == nil {
		if err := x.admit(session, x.name, bystander("", emptyModel, card{}), &x.anchor); err != nil {
			return false, err
		}
	}
	for _, m := range x.others() {
		if found := readCard(m.Card).charter; found.created && !x.charter.created && len(x.federates) == 0 {
			x.anchor.core.SetCard(card{charter: found}.encode())
			return true, x.adopt(session, found)
		}
	}
	return x.charter.created || len(x.joined()) > 0, nil
}

func (x *federation) others() []acm.MemberInfo {
	if x.anchor == nil {
		return nil
	}
	return x.anchor.core.Admitted()
}

// joined returns the federates and native simulations.
func (x *federation) joined() []acm.MemberInfo {
	return slices.DeleteFunc(x.others(), func(m acm.MemberInfo) bool { return m.Observer })
}

func (x *federation) adopt(session *fedpro.Session, c charter) error {
	x.charter = c
	return x.admit(session, Directory, bystander("", emptyModel, card{x.name, c}), &x.listing)
}

// found creates the federation, which find has just not found.
func (x *federation) found(session *fedpro.Session, m *model.Model, c charter) error {
	x.dropAnchor()
	if err := x.admit(session, x.name, bystander(founder, m, card{charter: c}), &x.anchor); err != nil {
		return err
	}
	return x.adopt(session, c)
}

// destroy makes every server drop its anchor.
func (x *federation) destroy(session *fedpro.Session) error {
	for _, m := range x.others() {
		if len(m.Card) > 0 {
			_ = x.anchor.core.Evict(m.Name, destroyed) // it was a member a moment ago
		}
	}
	anchor := x.anchor
	err := x.await(session, func() bool { return anchor.closed || anchor.node.Drained() })
	x.dropAnchor()
	return err
}

func (x *federation) dropAnchor() {
	x.anchor.close()
	x.listing.close()
	x.anchor, x.listing, x.charter = nil, nil, charter{}
}

func (x *federation) tendAnchor() (moved bool) {
	moved = x.anchor.tend()
	if x.listing.tend(); x.anchor == nil || !x.anchor.admitted || x.anchor.core.Err() == nil {
		return moved
	}
	// An anchor also fails when the federation is restored, and must then join again.
	old, kept := x.anchor, x.charter
	if old.close(); strings.Contains(old.core.Err().Error(), destroyed) {
		x.dropAnchor()
	}
	x.anchor = nil
	x.server.watchers.Go(func() {
		_ = x.server.visit(x.name, func(x *federation) error { // the next call tries again, and reports why it cannot
			if x.anchor != nil || !x.charter.created && len(x.federates) == 0 {
				return nil
			}
			return x.admit(nil, x.name, bystander("", old.core.Model(), card{charter: kept}), &x.anchor)
		})
	})
	return true
}

// list returns the created federations that any server within reach has an anchor in.
func (s *Server) list(session *fedpro.Session) (map[string]charter, error) {
	x := newFederation(s, Directory)
	x.mu.Lock()
	defer x.mu.Unlock()
	defer x.dropAnchor()
	err := x.admit(session, Directory, bystander("", emptyModel, card{}), &x.listing)
	if err != nil {
		return nil, err
	}
	found := map[string]charter{}
	for _, m := range x.listing.core.Admitted() {
		if c := readCard(m.Card); c.charter.created {
			found[c.text] = c.charter
		}
	}
	return found, nil
}
