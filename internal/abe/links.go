package abe

// Link describes one connection.
type Link struct {
	// Name gives the URL and computer of an ABE, or the address of a member.
	Name string
	// ABE says that the other end is an ABE.
	ABE bool
	// Sent and Received count the bytes on this connection.
	Sent, Received uint64
	// Messages counts the frames sent.
	Messages uint64
	// Problem says why a link to one of the Peers is down. It is empty for a link that works.
	Problem string
}

// Links returns the connections, oldest first, followed by the Peers that are not linked.
func (s *Server) Links() []Link {
	result := make(chan []Link, 1)
	s.call(func() { result <- s.hub.links() })
	select {
	case links := <-result:
		return links
	case <-s.ctx.Done():
		return nil
	}
}

func (h *hub) links() []Link {
	var links []Link
	for _, p := range h.ports {
		if p.member != nil || p.isTrunk() {
			links = append(links, Link{Name: p.name, ABE: p.isTrunk(), Sent: p.conn.Sent, Received: p.conn.Received, Messages: p.conn.Queued})
		}
	}
	for _, u := range h.uplinks {
		if u.problem != nil {
			links = append(links, Link{Name: u.dialer.String(), ABE: true, Problem: u.problem.Error()})
		}
	}
	for _, m := range h.meshes {
		if m.view.Problem != nil {
			links = append(links, Link{Name: m.String(), ABE: true, Problem: m.view.Problem.Error()})
		}
	}
	return links
}
