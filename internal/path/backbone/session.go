package backbone

import (
	"encoding/binary"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/path/socket"
	"github.com/alsp/alsp/internal/wire"
)

// A message is one of these bytes, the session's number and a count. Of two sites, the one with the lower id opens
// the sessions, by sending the first data of one with a higher number.
const (
	// the count of earlier data messages, then bytes.
	messageData byte = iota + 1
	// the count of data messages sent. It finds a lost last one.
	messageCheck
	// the count of a check that was right.
	messageConfirm
	// one if the ABE closed the session, zero if it broke.
	messageEnd
)

const (
	headSize = 1 + 8 + 8
	maxChunk = 64 << 10
	// checkInterval and retryInterval bound the pause after a loss that NATS does not report.
	checkInterval = 100 * time.Millisecond
	retryInterval = 50 * time.Millisecond
	// The pause doubles up to this while sessions are declined. At first the loop that an ABE sees may be stale news.
	longestPause = 400 * time.Millisecond
	// A session that lasts this long was not declined at sight, and the pauses start afresh.
	settledAfter = time.Second
)

// session is the near end of a pipe whose far end the ABE has.
type session struct {
	peer             *peer
	pipe             *socket.Pipe
	subject          string
	number           uint64
	sent             atomic.Uint64
	greeted          atomic.Bool
	queued, finished bool // the carrier's

	received, confirmed uint64
	began, checkAt      time.Time
	admitted            bool
}

func appendHead(b []byte, kind byte, number, count uint64) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(append(b, kind), number), count)
}

// say asks for an answer on the peer's own subject, so that NATS sends an empty one if the peer does not listen.
func (b *Backbone) say(p *peer, kind byte, count uint64) {
	m := &nats.Msg{Subject: b.subject(token(p.ID), b.Site.ID), Data: appendHead(nil, kind, p.number, count)}
	if kind == messageCheck {
		m.Reply = b.subject(token(b.Site.ID), p.ID)
	}
	_ = b.nc.PublishMsg(m) // it is said again if it matters
}

func (b *Backbone) opens(p *peer) bool { return b.Site.ID < p.ID }

func (b *Backbone) tendSession(p *peer) {
	switch s := p.session; {
	case !p.audible(b.now):
		if b.now.Sub(b.stalledAt) > silenceLimit { // or the silence may be our own
			b.endSession(p, false)
		}
	case s != nil:
		if sent := s.sent.Load(); (sent > s.confirmed || p.overdue(b.now)) && b.now.After(s.checkAt) {
			s.checkAt = b.now.Add(checkInterval)
			b.say(p, messageCheck, sent)
		}
	case b.now.Before(p.retryAt):
	case b.opens(p):
		// The clock keeps the numbers rising even if we have forgotten the peer and it has not forgotten us.
		b.startSession(p, max(p.number+1, uint64(b.now.UnixMicro())))
	default: // it may not have heard of the end
		b.sayEnd(p)
	}
}

func (b *Backbone) startSession(p *peer, number uint64) {
	near, far := socket.NewPipe()
	s := &session{peer: p, pipe: near, subject: b.subject(token(p.ID), b.Site.ID), number: number, began: b.now, checkAt: b.now.Add(checkInterval)}
	p.session, p.number = s, number
	b.running.Add(1) // until the carrier has finished with it
	near.Watch(func() { b.carrier.attend(s) })
	b.running.Go(func() {
		if err := link.Greet(b.ctx, far); err != nil {
			b.warnOfMismatch(p, err)
			_ = far.Close()
			return
		}
		s.greeted.Store(true)
		b.Linked(far, p.ID)
		b.call(func() {
			s.admitted = true
			b.review()
		})
	})
}

func (b *Backbone) warnOfMismatch(p *peer, err error) {
	if errors.Is(err, keys.ErrMismatch) {
		b.call(func() {
			if !p.warned {
				p.warned = true
				b.Logger.Warn("cannot link to a site on NATS", "site", token(p.ID), "cause", err)
			}
		})
	}
}

// finish is for a session of which nothing more can be carried.
func (b *Backbone) finish(s *session, cause error) {
	defer b.running.Done()
	_ = s.pipe.Close()
	closed := errors.Is(cause, io.EOF) && s.greeted.Load()
	if closed {
		_ = b.nc.Publish(s.subject, appendHead(nil, messageEnd, s.number, 1)) // even if Run has ended
	}
	b.call(func() {
		if s.peer.session == s {
			b.endSession(s.peer, closed)
		}
	})
}

func (b *Backbone) endSession(p *peer, declined bool) {
	s := p.session
	if s == nil {
		return
	}
	p.session, p.declined = nil, declined || p.declined && !s.admitted
	if !p.declined || b.now.Sub(s.began) > settledAfter {
		p.pause = 0
	}
	p.pause = min(max(2*p.pause, retryInterval), longestPause)
	b.sayEnd(p)
	b.review()
	_ = s.pipe.Close()
}

func (b *Backbone) sayEnd(p *peer) {
	var declined uint64
	if p.declined {
		declined = 1
	}
	p.retryAt = b.now.Add(p.pause)
	b.say(p, messageEnd, declined)
}

func (b *Backbone) onSession(p *peer, message []byte) {
	if len(message) < headSize { // nobody listens there
		b.endSession(p, false)
		return
	}
	r := wire.NewReader(message)
	kind, number, count := r.Byte(), r.Fixed(), r.Fixed()
	if number > p.number && !b.opens(p) {
		b.endSession(p, false)
		if p.number = number; kind == messageData && count == 0 {
			b.startSession(p, number)
		}
	}
	switch s := p.session; {
	case number != p.number:
	case s == nil:
		if kind == messageCheck {
			b.sayEnd(p)
		}
	case kind == messageData && count == s.received:
		s.received++
		_, _ = s.pipe.Write(r.Rest()) // if the ABE has closed its end, the carrier finds out
	case kind == messageCheck && count <= s.received:
		b.say(p, messageConfirm, count)
	case kind == messageConfirm:
		s.confirmed = max(s.confirmed, count)
	default:
		b.endSession(p, kind == messageEnd && count == 1)
	}
}
