package fedpro

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/path/socket"
)

// A client waits before it sends while this many calls, or bytes, are on their way.
const (
	windowCalls = 4096
	windowBytes = 2 << 20
)

// Client is a federate's end of a session. It resumes by itself, and any goroutine may use it.
type Client struct {
	endpoint
	address     Address
	pending     queue[pendingCall]
	late        error // the first failure of a Send that nobody has been told of
	postponed   []pb.Message
	terminating bool
	polling     bool // a goroutine waits in the poller
}

type pendingCall struct {
	sequence sequence
	number   int
	result   *result // nil after Send
	frame    frame   // in the history, which keeps it until it is answered
}

type result struct {
	response pb.Message
	err      error
	arrived  bool
}

// Call makes one of the calls in pb.Calls and waits for its response. A refusal is an *Exception.
// If ctx ends first the call may still take effect.
func (c *Client) Call(ctx context.Context, request pb.Message) (pb.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := new(result)
	if err := c.request(ctx, request, r); err != nil {
		return nil, err
	}
	if err := c.await(ctx, func() bool { return r.arrived }); err != nil {
		return nil, err
	}
	return r.response, r.err
}

// AskAll is Call for many requests with one type of response, which share their round trips. It returns the first refusal.
func AskAll[Response pb.Message](ctx context.Context, c *Client, requests []pb.Message) ([]Response, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	results, responses := make([]result, len(requests)), make([]Response, len(requests))
	for i, request := range requests {
		if err := c.request(ctx, request, &results[i]); err != nil {
			return nil, err
		}
	}
	for i := range results {
		r := &results[i]
		if err := c.await(ctx, func() bool { return r.arrived }); err != nil {
			return nil, err
		}
		if r.err != nil {
			return nil, r.err
		}
		var ok bool
		if responses[i], ok = r.response.(Response); !ok {
			return nil, fmt.Errorf("a %T is answered by a %T, not a %T", requests[i], r.response, responses[i])
		}
	}
	return responses, nil
}

// Send queues a call whose response does not matter, and waits only while too many are on their way.
// If the server refuses it, the next Sync or Callback returns the exception; of several, the first. But see Postponed.
func (c *Client) Send(ctx context.Context, request pb.Message) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.request(ctx, request, nil)
}

// Sync waits until every call has been answered, and reports a refused Send.
func (c *Client) Sync(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.await(ctx, func() bool { return len(c.pending.items()) == 0 }); err != nil {
		return err
	}
	return c.takeLate()
}

func (c *Client) takeLate() (err error) {
	err, c.late = c.late, nil
	return err
}

func (c *Client) request(ctx context.Context, request pb.Message, r *result) error {
	body, err := calls.wrap(request)
	if err != nil {
		return err
	}
	err = c.await(ctx, func() bool {
		n := len(c.pending.items())
		return n == 0 || n < windowCalls && c.history.held < windowBytes
	})
	if err == nil {
		err = c.send(kindCall, body)
	}
	if err == nil {
		c.pending.push(pendingCall{c.history.sent, body.number, r, c.history.latest})
	}
	return err
}

// Callback waits for the next of the callbacks in pb.Callbacks, and acknowledges it. It returns early to report
// a refused Send, since the callback that the caller hopes for may then never come.
func (c *Client) Callback(ctx context.Context) (pb.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		if err := c.await(ctx, func() bool { return c.inbox.size > 0 || c.late != nil }); err != nil {
			return nil, err
		}
		if c.late != nil {
			return nil, c.takeLate()
		}
		f := c.inbox.pop()
		callback, err := callbacks.decode(f.body())
		if err != nil {
			c.inbox = inbox{}
			c.end(err)
			return nil, err
		}
		if callback.message != nil {
			_ = c.sendSoon(kindCallbackResponse, alternative{number: callbackSucceeded}, uint32(f.sequence()))
			return callback.message, nil
		}
		failure := exceptionData(Throw("FederateInternalError", "there is no callback number %d", callback.number), false)
		_ = c.send(kindCallbackResponse, alternative{callbackFailed, failure}, uint32(f.sequence()))
	}
}

// Activity is what a client is doing.
type Activity struct {
	// Waits counts the times that a caller has had to wait, and Waiting says that one does now.
	Waits   uint64
	Waiting bool
	// Connected is false while the client tries to resume.
	Connected bool
}

// Activity lets another goroutine watch for a wait that lasts.
func (c *Client) Activity() Activity {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Activity{c.waits, c.waiters > 0, c.conn != nil}
}

// Close ends the session after the calls already made. It returns an error if the server did not confirm that.
func (c *Client) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), c.options.Handshake)
	defer cancel()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.terminating = true
	_ = c.send(kindTerminate, alternative{})
	err := c.await(ctx, func() bool { return false })
	c.end(ErrClosed)
	if errors.Is(err, ErrClosed) {
		return nil
	}
	return err
}

func (c *Client) receive(f frame) error {
	switch f.kind() {
	case kindCallResponse:
		return c.settle(f)
	case kindCallback:
		if c.inbox.push(f); c.inbox.size > c.options.MaxBacklog {
			return fmt.Errorf("%w: over %d bytes of callbacks wait", ErrTooSlow, c.options.MaxBacklog)
		}
	case kindTerminated:
		return ErrClosed
	case kindHeartbeatResponse:
	default:
		return unexpected(f)
	}
	return nil
}

func (c *Client) settle(f frame) error {
	answered := sequence(f.word(0))
	i := slices.IndexFunc(c.pending.items(), func(p pendingCall) bool { return p.sequence == answered })
	if i < 0 {
		return fmt.Errorf("%w: it answers call %d, which is not waiting", ErrMalformed, answered)
	}
	call := c.pending.items()[i]
	r, err := call.decode(f.body())
	if err != nil {
		return err
	}
	switch name := ExceptionName(r.err); {
	case call.result != nil:
		*call.result = r
	case name == "SaveInProgress" || name == "RestoreInProgress":
		request, _ := calls.decode(call.frame.body()) // we encoded it
		c.postponed = append(c.postponed, request.message)
	case r.err != nil && c.late == nil:
		c.late = fmt.Errorf("an earlier %s: %w", pb.Calls[call.number].Name, r.err)
	}
	c.pending.remove(i)
	c.history.acknowledge(c.settled(answered))
	return nil
}

func (c *Client) settled(received sequence) sequence {
	if open := c.pending.items(); len(open) > 0 && !open[0].sequence.after(received) {
		return (open[0].sequence + none - 1) % none
	}
	return received
}

// Postponed returns, once, what Send has sent and a save or a restore was in the way of.
func (c *Client) Postponed() (requests []pb.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	requests, c.postponed = c.postponed, nil
	return requests
}

func (p pendingCall) decode(body []byte) (result, error) {
	r := result{arrived: true}
	number, content, err := openUnion(body)
	switch {
	case err != nil:
	case number == responseException:
		data := new(pb.ExceptionData)
		err = decode(content, data)
		r.err = &Exception{data.ExceptionName, data.Details}
	case number != p.number+1:
		err = fmt.Errorf("%w: response %d does not answer %s", ErrMalformed, number, pb.Calls[p.number].Name)
	case p.result != nil:
		r.response = pb.Calls[p.number].Response()
		err = decode(content, r.response)
	}
	return r, err
}

func (c *Client) quiet() {
	_ = c.send(kindHeartbeat, alternative{})
	c.flush()
}

func (c *Client) wait() {
	if c.polling {
		c.changed.Wait()
	} else if !c.serve() {
		c.poll(c.poller.Wait)
	}
}

func (c *Client) standBy() {
	for !c.attended && !c.polling && c.err == nil {
		c.poll(c.poller.Sleep)
	}
}

func (c *Client) poll(wait func(time.Duration) []*socket.Conn) {
	c.polling = true
	c.poller.users.Add(1)
	c.mu.Unlock()
	wait(longestPoll)
	c.poller.users.Done()
	c.mu.Lock()
	c.polling = false
	c.serve()
	c.changed.Broadcast()
}

func (c *Client) sated() bool   { return false }
func (c *Client) disconnected() { go c.resume() }
func (c *Client) shared() bool  { return false }
