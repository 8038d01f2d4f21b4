package fedpro

import (
	"cmp"
	"crypto/tls"
	"log/slog"
	"time"
)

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
	// MaxUnanswered is the number of unanswered callbacks past which a server expels a federate that has stopped. Default 1,000,000.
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
