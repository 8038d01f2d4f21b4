package fedpro

import (
	"log/slog"
	"time"
)

// readAhead is how many bytes of calls may wait for a busy handler before TCP holds the federate back.
const readAhead = 4 << 20

// Session is the server's end of one federate's session. Any goroutine may use it.
type Session struct {
	endpoint
	evolved   bool
	pipelined bool
	owed      int // bytes of calls whose answers may not have left, which count against the client's window
	callbackFlow

	turn     turn
	handled  int // bytes in the handler's turn
	shortcut func(Call) bool
	declined Call // by the shortcut
}

// turn says who takes the calls, which run one at a time.
type turn uint8

const (
	handlersTurn turn = iota
	nobodysTurn
	loopsTurn
)

// Shortcut has the server's loop offer updates, interactions and requests for time to try, while the handler waits
// in Next. All sessions wait for try, so it must not block. Next returns the calls for which it reports false.
func (s *Session) Shortcut(try func(Call) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shortcut = try
}

// Next returns the next call in order of arrival, and flushes the output if it has to wait.
// Once the session has ended for good, and the calls that came before are used up, it returns the cause.
func (s *Session) Next() (Call, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		if s.handled > fullInput && s.shortcut != nil && s.conn != nil { // or a flood would keep it from the loop for good
			s.rest()
			s.poller.Report(s.conn.Conn)
		}
		if s.turn == handlersTurn || s.turn == nobodysTurn && s.err != nil {
			if call, ok := s.take(); ok {
				s.handled += call.Size
				return call, nil
			}
			if s.err != nil {
				return Call{}, s.err
			}
			s.rest()
		}
		s.changed.Wait()
	}
}

func (s *Session) rest() {
	if s.turn, s.handled = nobodysTurn, 0; s.due {
		s.flush()
	}
}

// attend is the loop's visit.
func (s *Session) attend() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.serve(); s.turn != nobodysTurn || s.err != nil {
		return
	}
	s.turn = loopsTurn
	call, ok := s.take()
	for ok && s.tryShortcut(call) {
		call, ok = s.take()
	}
	if ok || s.err != nil {
		s.declined, s.turn = call, handlersTurn
		s.changed.Broadcast()
	} else {
		s.rest()
	}
}

func (s *Session) tryShortcut(call Call) bool {
	try := s.shortcut
	s.mu.Unlock()
	defer s.mu.Lock()
	return try != nil && call.frequent && try(call)
}

// take returns the next call, if one has arrived.
func (s *Session) take() (call Call, ok bool) {
	call, s.declined = s.declined, Call{}
	for call.Request == nil && s.inbox.size > 0 {
		if f := s.inbox.pop(); f.kind() == kindTerminate {
			s.terminate()
		} else {
			call = s.open(f)
		}
		s.regulateInput()
	}
	return call, call.Request != nil
}

func (s *Session) terminate() {
	_ = s.send(kindTerminated, alternative{})
	if s.conn != nil {
		s.conn.linger = 250 * time.Millisecond // Pitch's WebSocket client can notice a close before the message ahead of it
	}
	s.expel(ErrClosed)
}

// Evolved reports whether the federate's connect call announced the HLA Evolved API.
// Answer gives such a federate the exception names that it knows.
func (s *Session) Evolved() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.evolved
}

// SetLogger replaces the logger that hears of this session's connections.
func (s *Session) SetLogger(logger *slog.Logger) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.options.Logger = logger
}

// Broken reports whether the session lives on without a connection, and for how much longer it may resume.
func (s *Session) Broken() (left time.Duration, broken bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(time.Until(s.windowEnds), 0), s.window != nil && s.err == nil
}

// Expel ends the session with a cause that is not nil. The connection closes after what is queued,
// and a resume is refused. Clients hang if they are told in any other way.
func (s *Session) Expel(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expel(cause)
}

func (s *Session) expel(cause error) {
	s.inbox, s.declined, s.callbackFlow = inbox{}, Call{}, callbackFlow{}
	s.end(cause)
}

func (s *Session) receive(f frame) error {
	switch f.kind() {
	case kindCall, kindTerminate:
		s.inbox.push(f)
	case kindHeartbeat:
		_ = s.send(kindHeartbeatResponse, alternative{}, uint32(f.sequence()))
		s.flush()
	case kindCallbackResponse:
		s.settle(sequence(f.word(0)))
	default:
		return unexpected(f)
	}
	return nil
}

func (s *Session) sated() bool   { return s.inbox.size >= readAhead }
func (s *Session) quiet()        {}
func (s *Session) disconnected() {}
func (s *Session) standBy()      {}
func (s *Session) wait()         { s.changed.Wait() }
func (s *Session) shared() bool  { return true }

func (s *Session) settled(received sequence) sequence { return received }
