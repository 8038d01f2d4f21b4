package backbone

import "sync"

// carrier publishes what the ABE writes to the sessions. One goroutine does so for all of them, so that what
// the ABE writes in one turn reaches the server in one write, and the server wakes each receiver once.
type carrier struct {
	site *Backbone

	mu      sync.Mutex
	queue   []*session
	working bool

	batch   []*session
	message []byte
}

// attend notes that a session has something to carry, and does not block.
func (c *carrier) attend(s *session) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !s.queued {
		s.queued, c.queue = true, append(c.queue, s)
	}
	if !c.working {
		c.working = true
		go c.work()
	}
}

func (c *carrier) work() {
	for c.takeBatch() {
		for _, s := range c.batch {
			if s.finished {
				continue
			}
			if err := c.carry(s); err != nil {
				s.finished = true
				go c.site.finish(s, err)
			}
		}
	}
}

func (c *carrier) takeBatch() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.batch)
	c.batch, c.queue = c.queue, c.batch[:0]
	for _, s := range c.batch {
		s.queued = false
	}
	c.working = len(c.batch) > 0
	return c.working
}

// carry publishes one piece of a size that the server takes. If there is more, the pipe says so again.
func (c *carrier) carry(s *session) error {
	nc := c.site.nc
	if c.message == nil {
		c.message = make([]byte, maxChunk)
	}
	n, err := s.pipe.Poll(c.message[headSize:max(min(int(nc.MaxPayload()), maxChunk), 2*headSize)])
	if n == 0 {
		return err
	}
	appendHead(c.message[:0], messageData, s.number, s.sent.Load())
	if err := nc.Publish(s.subject, c.message[:headSize+n]); err != nil {
		return err
	}
	s.sent.Add(1)
	return nil
}
