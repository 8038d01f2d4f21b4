package socket

// Read is for a user with frames of its own, in place of Receive. It returns 0, nil where it would block.
func (c *Conn) Read(p []byte) (int, error) { return c.read(p) }

// Offer is the same in place of Queue and Flush. It returns how much the connection took, and the Poller says when
// it takes more. A failure shows in Read.
func (c *Conn) Offer(p []byte) int {
	n, _ := c.write(p)
	return n
}

// Mute keeps input that is left unread from being reported over and over.
func (p *Poller) Mute(c *Conn, muted bool) {
	if c.mute(muted); !muted {
		p.Report(c)
	}
}
