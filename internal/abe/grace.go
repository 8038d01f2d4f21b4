package abe

import (
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"
)

// While a grace time runs, the ABE takes a turn every graceLook. A gap as long as stall shows that it was itself stopped.
const (
	graceLook = 250 * time.Millisecond
	stall     = time.Second
)

// onDisconnect starts the grace time if the connection was closed. One that only fell silent is no evidence of death.
func (h *hub) onDisconnect(n *node, cause error) {
	var failure net.Error
	if errors.As(cause, &failure) && failure.Timeout() || errors.Is(cause, errStuck) ||
		errors.Is(cause, syscall.EHOSTUNREACH) || errors.Is(cause, syscall.ENETUNREACH) {
		h.loseSight(n, n.via.name)
		return
	}
	n.via, n.graceEnds = nil, h.now+h.grace
	h.absent = append(h.absent, n)
}

// expireAbsent returns when it is next due.
func (h *hub) expireAbsent() time.Duration {
	for h.lookedAt = h.now; len(h.absent) > 0; {
		n := h.absent[0]
		if n.graceEnds > h.now {
			return min(n.graceEnds, h.now+graceLook)
		}
		h.log.Info("a member is lost", "confederation", n.Confederation)
		h.bury(n.ID, fmt.Sprintf("its connection closed and it did not return within %v", h.grace), nil)
	}
	return h.never()
}

// renewGrace starts the grace times again after a stall, during which nobody could return.
func (h *hub) renewGrace() {
	if h.now > h.lookedAt+stall {
		for _, n := range h.absent {
			n.graceEnds = h.now + h.grace
		}
	}
}
