package fedpro

import (
	"bytes"
	"fmt"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/alsp/alsp/internal/fedpro/pb"
)

// One grant or one subscription can set off millions of callbacks at once. A federate is sent half of what the limits
// allow, and the rest as it answers. The limits end only one that has stopped answering, until burstFactor times as much waits.
const (
	burstFactor  = 8
	stoppedAfter = 2 * time.Second
)

// callbackFlow holds what a federate has yet to work through.
type callbackFlow struct {
	unanswered queue[sentCallback]
	sentBytes  int

	waiting           bytes.Buffer // alternatives, end to end
	waitingCount      int
	onTrial, answered bool // it is past the limits; it has answered since it was last looked at
}

type sentCallback struct {
	sequence sequence
	size     int32
}

// encoded is a message whose encoding is at hand.
type encoded struct {
	pb.Message
	data []byte
}

func (e *encoded) SizeVT() int                                  { return len(e.data) }
func (e *encoded) MarshalToSizedBufferVT(b []byte) (int, error) { return copy(b, e.data), nil }
func (e *encoded) UnmarshalVT([]byte) error                     { return ErrMalformed }

// Push queues one of the callbacks in pb.Callbacks. It never blocks: a federate that has stopped and is past
// Options.MaxUnanswered or Options.MaxBacklog, or any that is past burstFactor times those, is expelled with ErrTooSlow.
func (s *Session) Push(callback pb.Message) error {
	body, err := callbacks.wrap(callback)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil || s.waitingCount == 0 && s.hasRoom() {
		return s.sendCallback(body)
	}
	size := body.size()
	if err := s.checkSize(size); err != nil {
		return err
	}
	data, err := body.append(s.waiting.AvailableBuffer(), size)
	if err != nil {
		return err
	}
	s.waiting.Write(data)
	if s.waitingCount++; s.exceeds(burstFactor) {
		s.expelAsSlow()
	} else if !s.onTrial {
		s.beginTrial()
	}
	return s.err
}

func (s *Session) expelAsSlow() {
	s.expel(fmt.Errorf("%w: it has left %d callbacks unanswered", ErrTooSlow, s.outstanding()))
}

func (s *Session) outstanding() int { return len(s.unanswered.items()) + s.waitingCount }

func (s *Session) hasRoom() bool {
	return len(s.unanswered.items()) <= s.options.MaxUnanswered/2 && s.sentBytes <= s.options.MaxBacklog/2
}

func (s *Session) exceeds(factor int) bool {
	return s.outstanding()/factor > s.options.MaxUnanswered || (s.sentBytes+s.waiting.Len())/factor > s.options.MaxBacklog
}

func (s *Session) beginTrial() {
	if s.onTrial, s.answered = s.err == nil && s.exceeds(1), false; s.onTrial {
		time.AfterFunc(stoppedAfter, s.judge)
	}
}

// judge ends a trial. A federate passes if it has answered, or if its answers may lie behind calls that we do not read yet.
func (s *Session) judge() {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The goroutine that reads the answers may have been pushing all this time.
	for !s.answered && s.serve() && s.conn != nil {
		s.poller.Report(s.conn.Conn) // for the calls that came too
	}
	if unread := s.conn != nil && s.conn.muted; !s.answered && !unread && s.err == nil {
		s.expelAsSlow()
	}
	s.beginTrial()
}

func (s *Session) sendCallback(body alternative) error {
	err := s.send(kindCallback, body)
	if size := len(s.history.latest); err == nil {
		s.unanswered.push(sentCallback{s.history.sent, int32(size)})
		s.sentBytes += size
	}
	return err
}

// settle takes an answer. Callbacks run in order, and one that throws may get none, so it settles the earlier ones too.
func (s *Session) settle(answered sequence) {
	for open := s.unanswered.items(); len(open) > 0 && !open[0].sequence.after(answered); open = open[1:] {
		s.sentBytes -= int(open[0].size)
		s.unanswered.remove(0)
		s.answered = true
	}
	for s.waitingCount > 0 && s.hasRoom() && s.err == nil {
		number, _, head := protowire.ConsumeTag(s.waiting.Bytes())
		data, rest := protowire.ConsumeBytes(s.waiting.Bytes()[head:])
		_ = s.sendCallback(alternative{int(number), &encoded{data: data}}) // a failure ends the session
		s.waiting.Next(head + rest)
		if s.waitingCount--; s.waitingCount == 0 {
			s.waiting = bytes.Buffer{}
		}
	}
}

// Unanswered returns the number of callbacks that the federate has yet to work through.
func (s *Session) Unanswered() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.outstanding()
}
