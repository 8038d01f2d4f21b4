package fedpro

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"
)

const (
	firstRetry = 20 * time.Millisecond
	lastRetry  = 2 * time.Second
)

var (
	openRefusals   = map[uint32]string{statusBadVersion: ": it speaks another version", statusFull: ": it is full"}
	resumeRefusals = map[uint32]string{statusNoSession: ": it has ended the session", statusForgotten: ": the messages needed are gone"}
)

// Dial opens a session. The HLA connect call is the caller's to make.
func Dial(ctx context.Context, address Address, options Options) (*Client, error) {
	options = options.withDefaults(60 * time.Second)
	greeting := header{kind: kindOpen, received: none}.append(nil, version)
	conn, answer, err := handshake(ctx, address, options, greeting, kindOpened)
	if err == nil && answer.word(0) != statusAccepted {
		_ = conn.Close()
		err = fmt.Errorf("refused with status %d%s", answer.word(0), openRefusals[answer.word(0)])
	}
	if err != nil {
		return nil, fmt.Errorf("HLA server %v: %w", address, err)
	}
	p, err := newPoller()
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	c := &Client{address: address}
	c.start(c, options, answer.session(), p)
	go p.closeWhenUnused()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.attach(conn, nil, none)
	return c, nil
}

func handshake(ctx context.Context, address Address, options Options, greeting []byte, want kind) (net.Conn, frame, error) {
	ctx, cancel := context.WithTimeout(ctx, options.Handshake)
	defer cancel()
	conn, err := address.dial(ctx, options.TLS)
	if err != nil {
		return nil, nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Unix(1, 0)) })
	var answer frame
	if _, err = conn.Write(greeting); err == nil {
		answer, err = readGreeting(conn)
	}
	if !stop() {
		err = ctx.Err()
	} else if err == nil && answer.kind() != want {
		err = unexpected(answer)
	}
	if err != nil {
		_ = conn.Close()
		return nil, nil, err
	}
	return conn, answer, nil
}

// resume tries until the server answers or the resume window ends the session.
func (c *Client) resume() {
	c.mu.Lock()
	oldest := c.receivedByServer().next()
	greeting := header{kindResume, c.id, none, c.received}.append(nil, uint32(c.received), uint32(oldest))
	c.mu.Unlock()
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		conn, answer, err := handshake(context.Background(), c.address, c.options, greeting, kindResumed)
		if err == nil {
			c.resumed(conn, answer.word(0), sequence(answer.word(1)))
			return
		}
		select {
		case <-c.done:
			return
		case <-time.After(pause):
		}
	}
}

// receivedByServer returns the last message that the server is known to have: at least the one that opened the session.
func (c *Client) receivedByServer() sequence {
	if c.history.forgotten.valid() {
		return c.history.forgotten
	}
	return 0
}

func (c *Client) resumed(conn net.Conn, status uint32, received sequence) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if status != statusAccepted {
		c.end(fmt.Errorf("%w: the server refused to resume with status %d%s", ErrLost, status, resumeRefusals[status]))
	} else if !c.history.reaches(received) {
		c.end(fmt.Errorf("%w: the server lacks messages that are gone", ErrLost))
	}
	if c.err != nil {
		go conn.Close()
		return
	}
	c.attach(conn, nil, received)
	if c.terminating { // control messages are not replayed
		_ = c.send(kindTerminate, alternative{})
		c.flush()
	}
}
