package abe

import (
	"context"
	"net"
	"strings"
	"time"

	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/path/local"
)

const sweepInterval = 500 * time.Millisecond

// serve accepts the members of a local place, and reports those whose processes have ended.
func (s *Server) serve(host *local.Host) {
	s.running.Go(func() { s.accept(host) })
	s.running.Go(func() {
		for live := true; live; live = link.Pause(s.ctx, sweepInterval) {
			for _, id := range host.Sweep() {
				s.call(func() { s.hub.bury(id, "its process ended", nil) })
			}
		}
	})
}

func localName(url string) (name string, ok bool) {
	scheme, name, ok := strings.Cut(strings.TrimSpace(url), ":")
	return name, ok && (scheme == "mailbox" || scheme == "loopback")
}

// bridge serves a local place if nobody else does, and otherwise links to whoever does.
func (s *Server) bridge(u *uplink, url string, place local.Place) {
	var done context.CancelFunc
	u.ctx, done = context.WithCancel(s.ctx)
	dial := func(ctx context.Context) (net.Conn, error) {
		host, err := place.Host()
		if err != nil {
			return nil, err
		}
		if host == nil {
			return place.Dial(ctx)
		}
		s.closeAtEnd(host)
		s.serve(host)
		s.call(func() {
			u.problem = nil
			s.hub.unsettle() // members look for a bridge only now and then
		})
		done()
		return nil, context.Canceled
	}
	u.dialer = &link.Dialer{Endpoints: []link.Endpoint{{URL: url, Dial: dial}}}
}
