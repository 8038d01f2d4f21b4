package hla

import (
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/path/mailbox"
)

// federation is what one server has of a federation execution.
type federation struct {
	server   *Server
	name     string
	visitors int        // guarded by the server's mutex
	gate     sync.Mutex // held for a visit, which lets go of mu to wait; taken before mu
	direct   bool       // what a node flushes can be polled by another at once

	mu        sync.Mutex // guards all below, and the members
	charter   charter
	anchor    *member // nil unless the federation is known to exist
	listing   *member // in the directory
	federates []*federate
	lull      lull
	parked    sync.Cond // the watchers that have nothing to watch
}

func newFederation(s *Server, name string) *federation {
	x := &federation{server: s, name: name}
	x.parked.L = &x.mu
	urls := strings.Join(s.options.Network.URLs, " ")
	x.direct = strings.HasPrefix(urls, "memory:") || mailbox.Shared && (urls == "" || strings.HasPrefix(urls, "mailbox:"))
	return x
}

// Limits on how long a watcher sleeps.
const (
	idleWatch    = 250 * time.Millisecond
	holdingWatch = time.Millisecond
)

// watch drives the federation whenever something comes for m that no call on this server has caused.
func (x *federation) watch(m *member, needed func() bool) {
	x.server.watchers.Go(func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		for !m.closed {
			if !needed() {
				x.parked.Wait()
				continue
			}
			limit := min(idleWatch, m.core.Patience())
			if m.holding {
				limit = holdingWatch
			}
			x.mu.Unlock()
			m.node.Wait(limit)
			x.mu.Lock()
			x.settle()
		}
	})
}

func always() bool { return true }

// exposed reports whether anything can come for a federate behind our back. While all the nodes are ours it cannot,
// and the anchor alone looks out for others.
func (x *federation) exposed() bool {
	return !x.direct || x.anchor == nil || x.anchor.core.Attached() > len(x.federates)
}

// settle drives every member until nothing moves, and sends the callbacks. It stops early under a flood from
// elsewhere, which the watchers then take up.
func (x *federation) settle() { x.driveAll(true) }

// driveAll is settle, but unless it is thorough it leaves alone those who have nothing to act on.
func (x *federation) driveAll(thorough bool) {
	const mostRounds = 64
	for _, f := range x.federates {
		if f.touched {
			f.drive()
		}
	}
	for round, moved := 0, true; moved && (round < mostRounds || !x.exposed()); round++ {
		moved = x.tendAnchor()
		barrier, lazy := x.barrier()
		lazy, x.lull.urgent = lazy && !thorough, false
		for _, f := range x.federates {
			if lazy && f.heldBy(barrier) {
				f.leaveAlone()
				continue
			}
			f.lulled = 0
			if !f.closed && (f.pump() || f.touched || f.joined && f.core.Err() != nil) {
				moved = true
				f.drive()
			}
		}
	}
	for _, f := range x.federates {
		f.flushCallbacks()
	}
	if x.exposed() {
		x.parked.Broadcast()
	}
}

var errStopping = errors.New("the server is stopping")

// await drives the federation until done. It lets go of the mutex meanwhile, and gives up when the session ends.
func (x *federation) await(session *fedpro.Session, done func() bool) error {
	for pause := 20 * time.Microsecond; ; pause = min(pause+pause/4, 5*time.Millisecond) {
		switch x.settle(); {
		case done():
			return nil
		case x.server.ctx.Err() != nil:
			return errStopping
		case session != nil && session.Err() != nil:
			return session.Err()
		}
		x.mu.Unlock()
		time.Sleep(pause)
		x.mu.Lock()
	}
}
