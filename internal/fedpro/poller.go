package fedpro

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/alsp/alsp/internal/path/socket"
)

const longestPoll = time.Minute

// poller watches all the connections of a server, or the one of a client.
type poller struct {
	*socket.Poller
	users  sync.WaitGroup
	owners sync.Mutex // a connection may be reported before its owner is noted
}

func newPoller() (*poller, error) {
	p, err := socket.NewPoller()
	if err != nil {
		return nil, err
	}
	return &poller{Poller: p}, nil
}

func (p *poller) closeWhenUnused() {
	p.users.Wait()
	p.Close()
}

func (p *poller) add(conn net.Conn, owner role) *connection {
	p.owners.Lock()
	defer p.owners.Unlock()
	c := &connection{peer: conn.RemoteAddr()}
	c.Conn = p.Add(conn)
	c.Owner = owner
	return c
}

// serveSessions is a server's loop.
func (p *poller) serveSessions(ctx context.Context) {
	context.AfterFunc(ctx, p.Wake)
	for ctx.Err() == nil {
		for _, conn := range p.Next(longestPoll) {
			p.owners.Lock()
			session := conn.Owner.(*Session)
			p.owners.Unlock()
			session.attend()
		}
	}
}

// connection is the state that dies with one network connection.
type connection struct {
	*socket.Conn
	peer     net.Addr
	in       []byte
	parsed   int
	muted    bool
	full     bool          // some output waits for room
	draining bool          // a goroutine writes with the endpoint unlocked
	replaced bool          // the session no longer uses it
	linger   time.Duration // between the last write and closing
}

// giveUp closes the connection, or has its drain do so.
func (c *connection) giveUp() {
	if c.replaced = true; !c.draining {
		c.Close()
	}
}
