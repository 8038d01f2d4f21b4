package abe

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/alsp/alsp/internal/path/backbone"
	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/path/local"
	"github.com/alsp/alsp/internal/stream"
)

// loopPause is the longest time between attempts at a link that would make a loop. It takes over if the tree breaks elsewhere.
const loopPause = 400 * time.Millisecond

var (
	errLoop   = errors.New("this link would make a loop")
	errNotYet = errors.New("not yet connected")
)

// uplink is a link that this ABE is to keep up.
type uplink struct {
	dialer *link.Dialer
	ended  chan error
	ctx    context.Context // ends when the link is no longer needed

	// For the loop alone:
	problem error // nil when linked, or when no link is needed
}

func (s *Server) peers(o Options, security keys.Security) (uplinks []*uplink, meshes []*mesh, err error) {
	for _, peer := range o.Peers {
		urls := strings.Split(peer, ",")
		if slices.ContainsFunc(urls, backbone.IsURL) {
			m, err := s.newMesh(urls, backbone.Site{ID: stream.NewID()}, o)
			if err != nil {
				return nil, nil, err
			}
			meshes = append(meshes, m)
			continue
		}
		u := &uplink{ended: make(chan error, 1), ctx: s.ctx, problem: errNotYet}
		if name, ok := localName(peer); ok && len(urls) == 1 {
			s.bridge(u, peer, local.Named(name))
		} else if u.dialer, err = link.NewDialer(urls, security); err != nil {
			return nil, nil, err
		}
		uplinks = append(uplinks, u)
	}
	return uplinks, meshes, nil
}

func (s *Server) maintain(u *uplink) {
	failed := func(err error) {
		if u.ctx.Err() == nil {
			s.call(func() { s.hub.setProblem(u, err) })
		}
	}
	for pause := loopPause / 8; ; {
		conn := u.dialer.Redial(u.ctx, failed)
		if conn == nil {
			return
		}
		s.admit(conn, &port{name: conn.RemoteAddr().String(), uplink: u})
		select {
		case <-u.ctx.Done():
		case err := <-u.ended:
			if errors.Is(err, link.ErrSilent) {
				u.dialer.Avoid(u.dialer.URL())
			}
			if !errors.Is(err, errLoop) {
				pause = loopPause / 8 // the loop may be one only until the other end hears of a break
				continue
			}
			link.Pause(u.ctx, pause)
			pause = min(pause*3/2, loopPause)
		}
	}
}

func (h *hub) setProblem(u *uplink, err error) {
	if u.problem == nil || u.problem.Error() != err.Error() {
		h.log.Warn("not linked; trying again", "peer", u.dialer.String(), "cause", err)
	}
	u.problem = err
}

// missing reports whether part of the tree is out of reach for want of this link.
func (u *uplink) missing() bool { return u.problem != nil && !errors.Is(u.problem, errLoop) }
