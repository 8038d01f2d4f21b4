// Package backbone links every pair of sites that meet on NATS. A site is an ABE, or a member that has one of its own.
//
// Core NATS may drop any message, and says nothing of who is there. So each site announces itself with beacons, and
// each pair keeps a session that behaves like a TCP connection: it delivers in order or it breaks. After a break the
// ABEs introduce themselves again, and the members send again what was lost, as on any other link.
//
// The subjects are alsp.SPACE.all.FROM for beacons, and alsp.SPACE.TO.FROM for the rest.
package backbone

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/nats-io/nats.go"

	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/internal/wire"
)

const (
	tickInterval   = 50 * time.Millisecond
	beaconInterval = 500 * time.Millisecond
	// searchTime is how long a site looks for the others after it has connected.
	searchTime = 700 * time.Millisecond
	// silenceLimit breaks the session with a site that sends no beacons. Its members are waited for.
	silenceLimit = 3 * time.Second
	forgetAfter  = 10 * time.Minute
	// inboxSize is counted in messages. NATS drops what does not fit, which breaks the sessions concerned.
	inboxSize = 8192
)

// Site identifies a site. The ID of a member's own site is the member's.
type Site struct {
	ID wire.NodeID
	// scope is a hash of a member's confederation, and zero for an ABE, which serves them all.
	scope uint64
	// Name is for people. An ABE gives it to its NATS server, so it is known only from a census.
	Name string
}

// MemberSite is the site of a member that connects to NATS itself.
func MemberSite(id wire.NodeID, confederation string) Site {
	return Site{ID: id, scope: xxhash.Sum64String(confederation) | 1}
}

// IsMember reports whether the site ends when one member does.
func (s Site) IsMember() bool { return s.scope != 0 }

// Serves reports whether members of a confederation may be at the site.
func (s Site) Serves(confederation string) bool { return s.meets(MemberSite(0, confederation)) }

func (s Site) meets(other Site) bool {
	return s.scope == other.scope || s.scope == 0 || other.scope == 0
}

// View is what a site knows of the others.
type View struct {
	// Problem says why there is no connection to NATS.
	Problem error
	// Searching says that there may be sites that have yet to be heard of.
	Searching bool
	// Missing are the sites that exist, but with which there is no session.
	Missing []Site
}

// Options configure a Backbone. The three functions are called from its goroutines.
type Options struct {
	// URLs are servers of one NATS system.
	URLs     []string
	Site     Site
	Security keys.Security
	// Grace is how long a member whose connection to NATS has closed may take to return.
	Grace  time.Duration
	Logger *slog.Logger

	// Linked takes over a greeted connection to another site.
	Linked func(conn net.Conn, site wire.NodeID)
	// Changed hears of a missing site before its connection breaks, and that it is back only after Linked.
	Changed func(View)
	// Ended reports evidence that a member's process has ended.
	Ended func(id wire.NodeID, why string)
}

// Backbone is one site's attachment to NATS. One goroutine owns its state.
type Backbone struct {
	Options
	address
	nc      *nats.Conn
	inbox   chan *nats.Msg
	calls   chan func()
	ctx     context.Context
	running sync.WaitGroup
	carrier carrier

	now, connectedAt, beaconAt, censusAt time.Time
	tickedAt, stalledAt                  time.Time
	attachment                           attachment
	peers                                map[wire.NodeID]*peer
	view                                 View
}

// New checks the URLs and the credentials, and connects to nothing yet.
func New(o Options) (*Backbone, error) {
	b := &Backbone{Options: o, inbox: make(chan *nats.Msg, inboxSize), calls: make(chan func(), 64), peers: map[wire.NodeID]*peer{}}
	b.carrier.site = b
	var err error
	b.address, err = parse(o.URLs, o.Security)
	return b, err
}

// Run serves a connected Backbone until ctx ends, and then until those who took the connections have closed them.
func (b *Backbone) Run(ctx context.Context) {
	b.ctx = ctx
	defer b.close()
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for b.tick(); ; {
		select {
		case m := <-b.inbox:
			b.now = time.Now()
			b.receive(m)
		case call := <-b.calls:
			b.now = time.Now()
			call()
		case <-ticker.C:
			b.tick()
		case <-ctx.Done():
			return
		}
	}
}

func (b *Backbone) close() {
	const linger = 500 * time.Millisecond
	defer time.AfterFunc(2*linger, b.nc.Close).Stop()
	b.running.Wait()
	_ = b.nc.FlushTimeout(linger)
	b.nc.Close()
}

// call has Run's goroutine run f, unless it has ended.
func (b *Backbone) call(f func()) {
	select {
	case b.calls <- f:
	case <-b.ctx.Done():
	}
}

func (b *Backbone) subject(to string, from wire.NodeID) string {
	return b.prefix + to + "." + token(from)
}

func token(id wire.NodeID) string { return strconv.FormatUint(uint64(id), 16) }

func (b *Backbone) subscribe() error {
	for _, to := range []string{"all", token(b.Site.ID)} {
		if _, err := b.nc.ChanSubscribe(b.prefix+to+".>", b.inbox); err != nil {
			return err
		}
	}
	return b.nc.FlushTimeout(keys.HandshakeTimeout)
}

func (b *Backbone) receive(m *nats.Msg) {
	to, rest, _ := strings.Cut(strings.TrimPrefix(m.Subject, b.prefix), ".")
	from, topic, _ := strings.Cut(rest, ".")
	id, _ := strconv.ParseUint(from, 16, 64)
	switch p := b.peers[wire.NodeID(id)]; {
	case to == "all":
		b.onBeacon(wire.NodeID(id), m.Data)
	case topic == censusTopic:
		b.onCensus(m.Data)
	case p == nil:
	case topic == inquestTopic:
		b.onInquest(p, m.Data)
	default:
		b.onSession(p, m.Data)
	}
}

func (b *Backbone) tick() {
	if b.now = time.Now(); b.now.Sub(b.tickedAt) > beaconInterval {
		b.stalledAt = b.now
	}
	b.tickedAt = b.now
	b.noteAttachment()
	if b.attachment.server != "" {
		if b.now.After(b.beaconAt) || b.searching() {
			b.sendBeacon()
		}
		b.takeCensus()
		for _, p := range b.peers {
			b.tend(p)
		}
	}
	b.review()
}

// noteAttachment starts afresh whenever the connection to NATS is another, since messages may have been lost.
func (b *Backbone) noteAttachment() {
	now := attachment{server: b.nc.ConnectedServerId()}
	if now.server != "" {
		now.client, _ = b.nc.GetClientID()
	}
	if now == b.attachment {
		return
	}
	b.attachment, b.connectedAt = now, b.now
	for _, p := range b.peers {
		b.endSession(p, false)
	}
}

func (b *Backbone) searching() bool { return b.now.Sub(b.connectedAt) < searchTime }

func (b *Backbone) review() {
	view := View{Searching: b.searching()}
	if b.attachment.server == "" {
		view = View{Problem: cmp.Or(b.view.Problem, fmt.Errorf("no connection to %s", b))}
	}
	for _, p := range b.peers {
		if p.missing(b.now) {
			view.Missing = append(view.Missing, p.Site)
		}
	}
	slices.SortFunc(view.Missing, func(x, y Site) int { return cmp.Compare(x.ID, y.ID) })
	if (view.Problem == nil) != (b.view.Problem == nil) || view.Searching != b.view.Searching || !slices.Equal(view.Missing, b.view.Missing) {
		b.view = view
		b.Changed(view)
	}
}
