// Package fedpro speaks the HLA 4 Federate Protocol below the HLA services: framing, sessions, heartbeats and
// resume, over TCP, TLS and WebSocket. A Session is the server's end and a Client the federate's.
//
// Handing a message from one goroutine to another costs more than decoding it. So one loop reads all of a server's
// connections, and handles the frequent calls there and then. On a client, whoever waits for a message reads the
// connection, and a standby goroutine steps in only when nobody has done so for some milliseconds, which keeps
// heartbeats and acknowledgements flowing past a busy caller. Output is queued and never blocks. It leaves in
// one write when the caller starts to wait, calls Flush or has filled a batch, or else after those milliseconds.
//
// A message is encoded before the function that takes it returns, so it may be reused at once. A message that is
// returned belongs to the caller, who may Recycle it.
package fedpro

import (
	"cmp"
	"crypto/tls"
	"errors"
	"log/slog"
	"time"
)

// The reasons for which a session ends.
var (
	// ErrClosed means that one side ended the session in good order.
	ErrClosed = errors.New("the session was closed")
	// ErrLost means that the connection broke and the session could not be resumed.
	ErrLost = errors.New("the session was lost")
	// ErrMalformed means that the other side broke the protocol.
	ErrMalformed = errors.New("malformed Federate Protocol message")
	// ErrTooSlow means that a limit on waiting messages was passed.
	ErrTooSlow = errors.New("the federate does not keep up")
)

// ErrTooLarge refuses a message that is over Options.MaxFrame. The session goes on.
var ErrTooLarge = errors.New("the message is too large")

// Options configure either side. A zero field takes its default.
type Options struct {
	// TLS serves tls:// and wss://. A server needs it; a client without it trusts the system's authorities.
	TLS *tls.Config
	// Handshake limits the opening of a connection, and the wait for its orderly end. Default 10 s.
	Handshake time.Duration
	// Heartbeat is the longest that a client stays silent. Default 60 s.
	Heartbeat time.Duration
	// Silence is how long the other side may send nothing before the connection counts as broken. Default 180 s.
	Silence time.Duration
	// ResumeWindow is how long a session outlives its connection. Default 600 s on a server, 60 s on a client.
	ResumeWindow time.Duration
	// MaxFrame is the size of the largest message. Default 16 MiB.
	MaxFrame int
	// MaxBacklog limits the bytes that a session holds in each direction. Default 128 MiB.
	MaxBacklog int
	// MaxUnanswered is the number of unanswered callbacks past which a server expels a federate. Default 1,000,000.
	MaxUnanswered int
	// MaxSessions limits the sessions of a server. Default 4,096.
	MaxSessions int
	// Logger hears of refused, broken and resumed connections. Default slog.Default.
	Logger *slog.Logger
}

func (o Options) withDefaults(resumeWindow time.Duration) Options {
	o.Handshake = cmp.Or(o.Handshake, 10*time.Second)
	o.Heartbeat = cmp.Or(o.Heartbeat, 60*time.Second)
	o.Silence = cmp.Or(o.Silence, 180*time.Second)
	o.ResumeWindow = cmp.Or(o.ResumeWindow, resumeWindow)
	o.MaxFrame = cmp.Or(o.MaxFrame, 16<<20)
	o.MaxBacklog = cmp.Or(o.MaxBacklog, 128<<20)
	o.MaxUnanswered = cmp.Or(o.MaxUnanswered, 1_000_000)
	o.MaxSessions = cmp.Or(o.MaxSessions, 4096)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	return o
}
