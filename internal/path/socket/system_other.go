//go:build !linux

package socket

import (
	"net"
	"time"
)

// system has no sockets of its own here; the pumps wake it.
type system struct {
	bell  chan struct{}
	timer *time.Timer
}

func newSystem() (*system, error) {
	return &system{bell: make(chan struct{}, 1), timer: time.NewTimer(0)}, nil
}

func (*system) adopt(net.Conn, *Conn) endpoint { return nil }

func (*system) hasFew() bool { return false }

func (s *system) wait(ready []*Conn, limit time.Duration, _, _ bool) ([]*Conn, bool) {
	if limit <= 0 && len(s.bell) == 0 {
		return ready, false
	}
	s.timer.Reset(limit)
	defer s.timer.Stop()
	select {
	case <-s.bell:
		return ready, true
	case <-s.timer.C:
		return ready, false
	}
}

func (s *system) wake() {
	select {
	case s.bell <- struct{}{}:
	default:
	}
}

func (*system) close() {}
