//go:build !linux

package socket

import (
	"net"
	"time"
)

// system adopts no socket here, so it is never waited on.
type system struct{}

func newSystem() (*system, error) { return new(system), nil }

func (*system) adopt(net.Conn, *Conn) endpoint                          { return nil }
func (*system) hasFew() bool                                            { return false }
func (*system) wait([]*Conn, time.Duration, bool, bool) ([]*Conn, bool) { return nil, false }
func (*system) wake()                                                   {}
func (*system) close()                                                  {}
