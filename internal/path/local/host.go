package local

import (
	"net"
	"os"
	"sync"

	"github.com/alsp/alsp/internal/wire"
)

// Host is the right to serve a place, and its socket.
type Host struct {
	net.Listener
	place Place
	claim *claim

	mu   sync.Mutex
	dead []*claim
}

// Host takes the place over. It returns nil, nil if another process serves it.
func (p Place) Host() (*Host, error) {
	c, err := p.lock(hostName)
	if c == nil {
		return nil, err
	}
	_ = os.Remove(p.file(socketName))
	listener, err := net.Listen("unix", p.file(socketName))
	if err != nil {
		c.release()
		return nil, err
	}
	return &Host{Listener: listener, place: p, claim: c}, nil
}

// Members counts those that have enrolled.
func (h *Host) Members() int { return len(h.place.roll()) }

// Sweep returns the members whose processes have ended. Their files stay until the next Sweep,
// in case this host dies before it has told anybody.
func (h *Host) Sweep() []wire.NodeID {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.releaseDead()
	if h.claim == nil {
		return nil
	}
	var ids []wire.NodeID
	for id, name := range h.place.roll() {
		if c, _ := h.place.lock(name); c != nil {
			ids, h.dead = append(ids, id), append(h.dead, c)
		}
	}
	return ids
}

func (h *Host) releaseDead() {
	for _, c := range h.dead {
		c.release()
	}
	h.dead = nil
}

// Close gives the place up.
func (h *Host) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.claim == nil {
		return nil
	}
	err := h.Listener.Close()
	h.releaseDead()
	h.claim.release()
	h.claim = nil
	return err
}
