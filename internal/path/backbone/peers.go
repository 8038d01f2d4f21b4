package backbone

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/wire"
)

// Beacons cannot show a site that is stopped, one whose subscription has yet to spread, or the difference between
// death and a partition. The servers can: each tells any client about the connections of that client's account.
const (
	connectionsSubject = "$SYS.REQ.ACCOUNT.PING.CONNZ"
	censusTopic        = "census"
	inquestTopic       = "inquest"
	askInterval        = 250 * time.Millisecond
	maxPeers           = 4096
)

// attachment names one connection to one NATS server.
type attachment struct {
	server string
	client uint64
}

// peer is another site.
type peer struct {
	Site
	attachment attachment
	heard      time.Time // its latest beacon
	listed     time.Time // in a census
	askAt      time.Time
	closedAt   time.Time // when we learnt that its connection was closed

	session  *session
	number   uint64 // of the latest session
	retryAt  time.Time
	pause    time.Duration
	declined bool // an ABE closed the latest session: it is leaving, or is linked to us some other way
	warned   bool
}

func (p *peer) audible(now time.Time) bool { return now.Sub(p.heard) < silenceLimit }

// overdue says that an ABE has missed a beacon. If it has died, we must find out even though we have nothing to send it:
// the ABEs that were behind it turn up elsewhere, and would look like a loop.
func (p *peer) overdue(now time.Time) bool {
	return !p.IsMember() && now.Sub(p.heard) > beaconInterval+tickInterval
}

func (p *peer) missing(now time.Time) bool {
	return (p.session == nil || !p.session.admitted) && !p.declined && (p.audible(now) || now.Sub(p.listed) < silenceLimit)
}

func (s Site) label() string {
	return strings.TrimSpace(fmt.Sprintf("%x.%x %s", uint64(s.ID), s.scope, s.Name))
}

// meet returns nil for a site that is of no concern.
func (b *Backbone) meet(s Site) *peer {
	if b.peers[s.ID] == nil && s.ID != 0 && s.ID != b.Site.ID && s.meets(b.Site) && len(b.peers) < maxPeers {
		b.peers[s.ID] = &peer{Site: s}
	}
	return b.peers[s.ID]
}

func (b *Backbone) sendBeacon() {
	b.beaconAt = b.now.Add(beaconInterval - tickInterval)
	_ = b.nc.Publish(b.subject("all", b.Site.ID), wire.Buffer(nil).Fixed(b.Site.scope).Text(b.attachment.server).Uint(b.attachment.client))
}

func (b *Backbone) onBeacon(id wire.NodeID, data []byte) {
	r := wire.NewReader(data)
	site, at := Site{ID: id, scope: r.Fixed()}, attachment{link.ReadText(&r), r.Uint()}
	if r.Err() != nil {
		return
	}
	p := b.meet(site)
	if p == nil {
		return
	}
	returned, moved := !p.audible(b.now), at != p.attachment
	if p.attachment, p.heard, p.closedAt = at, b.now, (time.Time{}); moved {
		b.endSession(p, false)
	}
	if returned || moved {
		b.sendBeacon()
		p.retryAt = time.Time{}
		b.tendSession(p)
		b.review()
	}
}

func (b *Backbone) tend(p *peer) {
	b.tendSession(p)
	switch silence := b.now.Sub(p.heard); {
	case silence > forgetAfter && b.now.Sub(p.listed) > silenceLimit:
		delete(b.peers, p.ID)
	case p.IsMember() && silence > beaconInterval+askInterval && b.now.After(p.askAt):
		p.askAt = b.now.Add(max(askInterval, min(silence/8, 4*askInterval)))
		b.ask(p.ID, inquestTopic, fmt.Appendf(nil, `{"cid":%d,"state":2}`, p.attachment.client))
	}
}

func (b *Backbone) ask(about wire.NodeID, topic string, question []byte) {
	_ = b.nc.PublishRequest(connectionsSubject, b.subject(token(b.Site.ID), about)+"."+topic, question)
}

// takeCensus goes on for as long as the answer matters.
func (b *Backbone) takeCensus() {
	if (b.searching() || len(b.view.Missing) > 0) && b.now.After(b.censusAt) {
		b.censusAt = b.now.Add(askInterval)
		b.ask(0, censusTopic, fmt.Appendf(nil, `{"limit":%d}`, maxPeers))
	}
}

// report is one server's answer.
type report struct {
	Data struct {
		Server      string `json:"server_id"`
		Connections []struct {
			Client uint64 `json:"cid"`
			Name   string `json:"name"`
			Reason string `json:"reason"` // why it was closed
		} `json:"connections"`
	} `json:"data"`
}

func (b *Backbone) onCensus(data []byte) {
	var r report
	if json.Unmarshal(data, &r) != nil {
		return
	}
	for _, c := range r.Data.Connections {
		var site Site
		label, ours := strings.CutPrefix(c.Name, b.prefix)
		if _, err := fmt.Sscanf(label, "%x.%x", &site.ID, &site.scope); err != nil || !ours {
			continue
		}
		if p := b.meet(site); p != nil {
			_, p.Name, _ = strings.Cut(label, " ")
			if p.listed = b.now; p.heard.IsZero() {
				p.attachment = attachment{r.Data.Server, c.Client}
			}
		}
	}
	b.review()
}

// onInquest takes a member for dead only on the word of its own server, which a partition would keep from us.
func (b *Backbone) onInquest(p *peer, data []byte) {
	var r report
	if json.Unmarshal(data, &r) != nil || r.Data.Server != p.attachment.server {
		return
	}
	if p.closedAt.IsZero() && b.hungUp(p, r) {
		p.closedAt = b.now
	}
	if p.closedAt.IsZero() || b.now.Sub(p.closedAt) < b.Grace/2 || min(b.now.Sub(p.heard), b.now.Sub(b.connectedAt)) < b.Grace {
		return
	}
	b.Ended(p.ID, fmt.Sprintf("its connection to NATS closed and it did not return within %v", b.Grace))
	b.endSession(p, true)
	delete(b.peers, p.ID)
	b.review()
}

// hungUp tells a connection that the member closed from one that the server gave up on. A server without accounts
// gives no reason, but none gives up on a connection as soon as the silence limit.
func (b *Backbone) hungUp(p *peer, r report) bool {
	if len(r.Data.Connections) == 0 {
		return p.audible(b.now)
	}
	c := r.Data.Connections[0]
	return c.Client == p.attachment.client && (c.Reason == "Client Closed" || c.Reason == "Read Error" || c.Reason == "Write Error")
}
