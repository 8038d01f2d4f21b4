package abe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"

	"github.com/alsp/alsp/internal/path/backbone"
	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/path/socket"
	"github.com/alsp/alsp/internal/wire"
)

// mesh is the links to the other sites on one NATS system. They are all linked to each other,
// so what comes from one is never passed to another, and the tree stays free of loops.
type mesh struct {
	*backbone.Backbone

	// For the loop alone:
	view   backbone.View
	silent map[wire.NodeID]string // the names of the missing sites that are ABEs
}

// feeds reports whether what comes from p is passed on to q. A nil p is this ABE itself.
func (p *port) feeds(q *port) bool { return p != q && (p == nil || p.mesh == nil || p.mesh != q.mesh) }

// level keeps the comings and goings of the sites on NATS, any of which may be a member, out of the usual log.
func (p *port) level() slog.Level {
	if p.mesh != nil {
		return slog.LevelDebug
	}
	return slog.LevelInfo
}

func (s *Server) newMesh(urls []string, site backbone.Site, o Options) (*mesh, error) {
	m := &mesh{view: backbone.View{Problem: errNotYet}}
	var err error
	m.Backbone, err = backbone.New(backbone.Options{
		URLs: urls, Site: site, Security: keys.Security{Insecure: o.Insecure}, Grace: o.Grace, Logger: s.log,
		Linked: func(conn net.Conn, site wire.NodeID) {
			s.admit(conn, &port{name: "a site on NATS", mesh: m, site: site})
		},
		Changed: func(view backbone.View) { s.call(func() { s.hub.setView(m, view) }) },
		Ended:   func(id wire.NodeID, why string) { s.call(func() { s.hub.bury(id, why, nil) }) },
	})
	return m, err
}

// join keeps trying, since the NATS servers may be started later.
func (s *Server) join(m *mesh) {
	for live := true; live; live = link.Pause(s.ctx, loopPause) {
		err := m.Connect(s.ctx)
		if err == nil {
			m.Run(s.ctx)
		} else if s.ctx.Err() == nil {
			m.Changed(backbone.View{Problem: err})
		}
	}
}

func (h *hub) setView(m *mesh, view backbone.View) {
	switch was := m.view.Problem; {
	case view.Problem == nil && was != nil:
		h.log.Info("connected to NATS", "at", m.String())
	case view.Problem != nil && (was == nil || was.Error() != view.Problem.Error()):
		h.log.Warn("not linked; trying again", "peer", m.String(), "cause", view.Problem)
	}
	silent := map[wire.NodeID]string{}
	for _, site := range view.Missing {
		if h.own && !slices.Contains(m.view.Missing, site) { // it may have ended before our time
			h.flood(nil, link.AppendID(h.frame[:0], link.Ask, site.ID))
		}
		if !site.IsMember() {
			silent[site.ID] = cmp.Or(site.Name, h.linkedAs(site.ID), m.silent[site.ID], "an ABE")
		}
	}
	m.view, m.silent = view, silent
}

// linkedAs is empty, or the name that a site gave on a link that has yet to break. A dead one is in no census.
func (h *hub) linkedAs(site wire.NodeID) string {
	if i := slices.IndexFunc(h.trunks, func(p *port) bool { return p.site == site }); i >= 0 {
		return h.trunks[i].name
	}
	return ""
}

// StartOwn starts an ABE for one member that connects to NATS itself. It fails soon if no server lets it in.
// The member reaches it by Dial.
func StartOwn(ctx context.Context, urls []string, id wire.NodeID, confederation string, o Options) (*Server, error) {
	o.own = true
	s := newServer(&o)
	m, err := s.newMesh(urls, backbone.MemberSite(id, confederation), o)
	if err == nil {
		err = link.Persist(ctx, func() (final bool, err error) {
			err = m.Connect(ctx)
			return errors.Is(err, keys.ErrMismatch), err
		})
	}
	if err != nil {
		s.cancel()
		return nil, err
	}
	s.url = m.String()
	err = s.run(fmt.Sprintf("node %016x", id), o, nil, []*mesh{m})
	if err != nil {
		s.cancel()
		m.Run(s.ctx) // only to disconnect
		return nil, err
	}
	s.running.Go(func() { m.Run(s.ctx) })
	return s, nil
}

// Dial connects to the ABE from within this process.
func (s *Server) Dial(context.Context) (net.Conn, error) {
	near, far := socket.NewPipe()
	s.running.Go(func() { s.greet(far) })
	return near, nil
}
