package socket

import (
	"bytes"
	"net"
	"sync"
	"time"
)

const (
	pumpBuffer = 256 << 10
	pumpLinger = 250 * time.Millisecond
)

// pump makes an endpoint of any net.Conn.
type pump struct {
	conn net.Conn
	flag func()

	mu                sync.Mutex
	changed           sync.Cond
	in                bytes.Buffer
	out               []byte
	readErr, writeErr error
	full, closed      bool
}

func startPump(conn net.Conn, flag func()) *pump {
	p := &pump{conn: conn, flag: flag}
	p.changed.L = &p.mu
	go p.readLoop()
	go p.writeLoop()
	return p
}

func (p *pump) readLoop() {
	chunk := make([]byte, 64<<10)
	for {
		n, err := p.conn.Read(chunk)
		p.mu.Lock()
		p.in.Write(chunk[:n])
		p.readErr = err
		p.flag()
		for p.in.Len() >= pumpBuffer && !p.closed {
			p.changed.Wait()
		}
		stop := err != nil || p.closed
		p.mu.Unlock()
		if stop {
			return
		}
	}
}

func (p *pump) writeLoop() {
	defer p.conn.Close()
	var chunk []byte
	for {
		if chunk = p.take(chunk[:0]); len(chunk) == 0 {
			return
		}
		if _, err := p.conn.Write(chunk); err != nil {
			p.mu.Lock()
			p.writeErr = err
			p.mu.Unlock()
		}
	}
}

// take waits for output and exchanges it for the spare buffer. It returns none once the pump is closed.
func (p *pump) take(spare []byte) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.out) == 0 && !p.closed {
		p.changed.Wait()
	}
	if p.full {
		p.full = false
		p.flag()
	}
	spare, p.out = p.out, spare
	return spare
}

func (p *pump) read(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.in.Len() == 0 {
		return 0, p.readErr
	}
	if p.in.Len() >= pumpBuffer {
		p.changed.Broadcast()
	}
	n, _ := p.in.Read(b)
	if p.in.Len() > 0 || p.readErr != nil {
		p.flag()
	}
	return n, nil
}

func (p *pump) write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := min(len(b), pumpBuffer-len(p.out))
	p.out, p.full = append(p.out, b[:n]...), n < len(b)
	p.changed.Broadcast()
	return n, p.writeErr
}

// mute has nothing to do, since a pump reports each arrival once.
func (*pump) mute(bool) {}

func (p *pump) close() {
	_ = p.conn.SetWriteDeadline(time.Now().Add(pumpLinger))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.changed.Broadcast()
}
