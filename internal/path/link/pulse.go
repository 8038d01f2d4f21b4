package link

import (
	"errors"
	"time"

	"github.com/alsp/alsp/internal/wire"
)

const (
	// Beat spaces the Pongs that an ABE sends unasked. They are all that wakes an idle member.
	Beat = time.Second
	// Overdue is how long a member waits for one.
	Overdue     = Beat + Beat/8
	silentBeats = 2
	// maxTroubles keeps a Pong within a frame.
	maxTroubles = 64
)

// ErrSilent is the fault of a connection that is open, but on which pings go unanswered.
var ErrSilent = errors.New("it has been silent for over 2 seconds: stopped, or cut off")

// Pulse finds out that an ABE has fallen silent. It counts beats rather than time,
// so a process that was itself stopped or starved does not blame the other end.
type Pulse struct {
	received uint64
	missed   int
}

// Heard takes the count of bytes received so far, and reports whether it has grown.
func (p *Pulse) Heard(received uint64) bool {
	if received == p.received {
		return false
	}
	p.received, p.missed = received, 0
	return true
}

// Miss counts a beat in which nothing came.
func (p *Pulse) Miss() { p.missed++ }

// Silent reports whether nothing has come for about two seconds.
func (p *Pulse) Silent() bool { return p.missed >= silentBeats }

// Dead reports whether nothing has come for about ten.
func (p *Pulse) Dead() bool { return p.missed >= 4*silentBeats }

// Trouble says what some ABE cannot reach.
type Trouble struct {
	// Confederation is empty if any may be affected.
	Confederation string
	Text          string
}

// AppendPong appends a Pong frame.
func AppendPong(b wire.Buffer, troubles []Trouble) wire.Buffer {
	troubles = troubles[:min(len(troubles), maxTroubles)]
	b = b.Byte(Pong).Int(len(troubles))
	for _, t := range troubles {
		b = b.Text(t.Confederation).Text(t.Text[:min(len(t.Text), MaxText)])
	}
	return b
}

// ReadPong reads the fields of a Pong frame.
func ReadPong(r *wire.Reader) []Trouble {
	troubles := make([]Trouble, r.Below(maxTroubles+1))
	for i := range troubles {
		troubles[i] = Trouble{Confederation: ReadText(r), Text: ReadText(r)}
	}
	return troubles
}
