package hla

import (
	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// member is a core and its node.
type member struct {
	core     *acm.Core
	node     *stream.Node
	net      wire.Sender // for a core that takes this one's place
	config   acm.Config
	admitted bool
	closed   bool
	holding  bool // it withholds credit
}

// attach opens a member, and lets go of the mutex meanwhile. The caller has yet to watch it.
func (x *federation) attach(confederation string, config acm.Config) (*member, error) {
	network := x.server.options.Network
	network.Confederation = confederation
	x.mu.Unlock()
	node, err := connect.Open(x.server.ctx, network)
	x.mu.Lock()
	if err != nil {
		return nil, err
	}
	config.ID = node.ID()
	net := outlet{node, &x.lull}
	return &member{core: acm.New(config, net), node: node, net: net, config: config}, nil
}

// pump moves what has come into the core, and reports whether there was anything.
func (m *member) pump() bool {
	got, err := m.node.Poll(m.core)
	if err != nil {
		m.core.Fail(err)
	}
	return got
}

func (m *member) flush() {
	m.core.Report()
	m.node.Flush()
}

// tend drives a member that never starts.
func (m *member) tend() (moved bool) {
	if m == nil || m.closed {
		return false
	}
	moved = m.pump()
	m.admitted = m.admitted || m.core.Step() == acm.Done
	m.node.Flush()
	return moved
}

// close leaves the confederation, in good order if the member had not started.
func (m *member) close() {
	if m != nil && !m.closed {
		m.closed = true
		_ = m.core.Resign(false) // it may have failed or resigned already
		_ = m.node.Close()       // nothing is left to lose
	}
}
