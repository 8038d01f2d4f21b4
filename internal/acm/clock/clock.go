// Package clock works out which simulation time is safe: the time before which no event can still arrive.
//
// Each regulating member broadcasts reports. A report holds its promise (nothing earlier from me,
// whatever happens) and its bound (nothing earlier from me, unless an event wakes me). Bounds let time jump
// over idle stretches at a cost that does not depend on the lookahead, but an event in flight would make
// them false. So a report also notes the earliest stamp sent to each member since the last one, and
// acknowledges the notes addressed to its sender. Whoever sees a note without its acknowledgement lowers
// the addressee's bound to what that event could cause.
//
// The least of the others' bounds, so lowered, is safe. Suppose not, and take the first event that is sent
// with an earlier stamp. Its sender was woken by a still earlier event. That one was queued when the sender
// reported (so its bound covers it), or sent before its own sender's report (so a note covers it), or sent
// after it (so ours was not the first).
//
// A member that only steps has no bound but its promise, so it needs no notes, which in a crowd would far outweigh
// the events. A member asks for them before its bound first exceeds its promise. Until another has agreed, it reckons
// with an unnoted event from that one, as early as that one's promise allows.
//
// Nobody waits for a round: a member reports when the others would otherwise think too little of it.
package clock

import (
	"maps"
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

type tag = simtime.Tag

// Peer is what we know of another regulating member's time.
type Peer struct {
	ID  wire.NodeID
	Now simtime.Time // its current time, for people to read

	lookahead simtime.Time
	promise   tag
	reported  tag // its bound as it reported it
	bound     tag // that, lowered by the flights
	flights   []flight
	acked     map[wire.NodeID]uint64 // an acknowledgement can get here before its note

	wantsNotes bool
	doubted    bool   // it has yet to agree to note its events for us
	unnoted    tag    // the earliest stamp we have sent it since our last report
	everSent   bool   // whether a newcomer could have missed a note of ours to it
	noteSeq    uint64 // its latest report with a note for us
	owed       bool   // we have not acknowledged that one
}

// flight is a note that its addressee has not acknowledged.
type flight struct {
	from wire.NodeID
	seq  uint64
	tag  tag
}

// Promise returns the stamp before which the member sends nothing, whatever happens.
func (p *Peer) Promise() simtime.Tag { return p.promise }

// Bound returns the stamp before which the member sends nothing unless an event that we know nothing of wakes it.
func (p *Peer) Bound() simtime.Tag { return p.bound }

const goneKept = 256

// Clock is one member's view of everyone's time.
type Clock struct {
	self  Peer // promise, reported and bound are what the others derive from our last report
	seq   uint64
	peers []*Peer
	byID  map[wire.NodeID]*Peer
	// gone holds the latest to leave, whose last notes may have reached a listener that we have yet to count.
	gone    []*Peer
	unswept int // those that have left since the early acknowledgements were last pruned

	doubts   bool // some peer may be doubted
	noted    []*Peer
	owing    []*Peer
	mustSay  bool
	safe     tag
	safeKept bool
}

// New returns the clock of a member that knows no others yet.
func New(id wire.NodeID, lookahead simtime.Time) *Clock {
	return &Clock{self: Peer{ID: id, lookahead: lookahead}, byID: map[wire.NodeID]*Peer{}}
}

// Meet starts to collect the notes for a node. They can get here before its own word that it has started.
func (c *Clock) Meet(id wire.NodeID) *Peer {
	c.byID[id] = &Peer{ID: id, unnoted: simtime.Never}
	return c.byID[id]
}

// Add counts a member in. Nothing is safe until its first report.
func (c *Clock) Add(p *Peer, lookahead simtime.Time) {
	p.lookahead, c.peers, c.safeKept = lookahead, append(c.peers, p), false
	p.promise, p.reported, p.bound, c.doubts = tag{}, tag{}, tag{}, c.doubts || p.doubted
}

// Pass stops counting a member that stays but no longer regulates. Events sent to it meanwhile go unnoted,
// so a Recap must follow if it is added again.
func (c *Clock) Pass(p *Peer) {
	if i := slices.Index(c.peers, p); i >= 0 {
		c.peers = slices.Delete(c.peers, i, i+1)
	}
	p.everSent, c.safeKept = true, false
}

// SetLookahead changes a member's lookahead, or with nil our own.
func (c *Clock) SetLookahead(p *Peer, lookahead simtime.Time) {
	if p == nil {
		c.self.lookahead, c.mustSay = lookahead, true
		return
	}
	p.lookahead = lookahead
	c.derive(p)
}

// Certain is Safe for a member that may itself send, from the tag ours on, and so wake the others.
func (c *Clock) Certain(ours tag) simtime.Tag {
	certain, first := simtime.Never, simtime.Min(ours, c.Safe())
	for _, p := range c.peers {
		certain = simtime.Min(certain, simtime.Max(p.promise, simtime.Min(p.bound, first.After(p.lookahead))))
	}
	return certain
}

// Remove counts a member out. Its notes stand, since its events may still be in flight.
func (c *Clock) Remove(p *Peer) {
	c.Pass(p)
	if c.byID[p.ID] != nil && p.noteSeq > 0 {
		c.gone = append(c.gone[max(0, len(c.gone)-goneKept):], &Peer{ID: p.ID, noteSeq: p.noteSeq})
	}
	delete(c.byID, p.ID)
	// A sweep looks at every peer, so in a crowd it waits for several departures.
	if c.unswept++; c.unswept > len(c.peers)/16 {
		c.unswept = 0
		for _, q := range c.peers {
			maps.DeleteFunc(q.acked, func(id wire.NodeID, _ uint64) bool { return c.byID[id] == nil })
		}
	}
}

// DropNotes forgets the notes of a lost member, once every survivor has accounted for what it got from it.
func (c *Clock) DropNotes(from wire.NodeID) {
	for _, p := range c.byID {
		p.flights = slices.DeleteFunc(p.flights, func(f flight) bool { return f.from == from })
		c.derive(p)
	}
}

// Peers returns the members that count, in the order they were added.
func (c *Clock) Peers() []*Peer { return c.peers }

// Safe returns the earliest tag at which an event may still come.
func (c *Clock) Safe() simtime.Tag {
	if !c.safeKept {
		c.safe, c.safeKept = simtime.Never, true
		for _, p := range c.peers {
			c.safe = simtime.Min(c.safe, p.bound)
		}
	}
	return c.safe
}

// WantsNotes reports whether we have asked for notes.
func (c *Clock) WantsNotes() bool { return c.self.wantsNotes }

// WantNotes records that we ask everyone for notes. Those whom we meet later must be asked at once.
func (c *Clock) WantNotes() {
	c.self.wantsNotes, c.doubts = true, true
	for _, p := range c.byID {
		p.doubted = true
	}
}

// NoteFromNow records that a member has asked for notes.
func (p *Peer) NoteFromNow() { p.wantsNotes = true }

// Assured records that a member notes its events for us from now on.
func (p *Peer) Assured() { p.doubted = false }

// Unnoted returns the earliest tag at which an event without a note could make us send something.
func (c *Clock) Unnoted() simtime.Tag {
	earliest := simtime.Never
	if c.doubts {
		c.doubts = false
		for _, p := range c.peers {
			if p.doubted {
				earliest, c.doubts = simtime.Min(earliest, p.promise.After(c.self.lookahead)), true
			}
		}
	}
	return earliest
}

// Sent accounts for an event that we have sent to p.
func (c *Clock) Sent(p *Peer, stamp tag) {
	if !p.wantsNotes || !stamp.Before(p.unnoted) {
		return
	}
	if p.unnoted == simtime.Never {
		c.noted = append(c.noted, p)
	}
	p.unnoted, p.everSent = stamp, true
	c.note(p, flight{c.self.ID, c.seq + 1, stamp})
}

func (c *Clock) note(p *Peer, f flight) {
	if n := len(p.flights) - 1; n >= 0 && p.flights[n].from == f.from && !p.flights[n].tag.Before(f.tag) {
		p.flights = p.flights[:n]
	}
	p.flights = append(p.flights, f)
	c.lower(p, f.tag)
}

func (c *Clock) lower(p *Peer, stamp tag) {
	if caused := simtime.Max(p.promise, stamp.After(p.lookahead)); caused.Before(p.bound) {
		p.bound, c.safeKept = caused, false
	}
}

func (c *Clock) derive(p *Peer) {
	p.bound, c.safeKept = p.reported, false
	for i := range p.flights {
		c.lower(p, p.flights[i].tag)
	}
}

// Recap makes the next report stand on its own, for a listener that has missed the earlier ones.
// It doubts every bound that one of our events could still lower, and repeats every acknowledgement.
func (c *Clock) Recap() {
	for _, p := range c.peers {
		if p.everSent {
			c.Sent(p, tag{})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.byID)) {
		if p := c.byID[id]; p.noteSeq > 0 {
			c.owe(p)
		}
	}
	for _, p := range c.gone {
		c.owe(p)
	}
	c.Insist()
}

// Insist makes the next Due true.
func (c *Clock) Insist() { c.mustSay = true }

func (c *Clock) owe(p *Peer) {
	if !p.owed {
		p.owed, c.owing = true, append(c.owing, p)
	}
}

// Due reports whether the others think less of us than this promise and bound, or have notes to acknowledge.
func (c *Clock) Due(promise, bound tag) bool {
	return c.mustSay || len(c.noted) > 0 || c.self.promise != promise || c.self.bound.Before(bound)
}

// Reported returns the bound in our last report.
func (c *Clock) Reported() simtime.Tag { return c.self.reported }

// AppendReport appends our next report. The bound must cover every event received so far.
func (c *Clock) AppendReport(b wire.Buffer, now simtime.Time, promise, bound tag) wire.Buffer {
	c.seq++
	c.self.promise, c.self.reported, c.self.bound, c.mustSay = promise, bound, bound, false
	b = record.AppendTag(record.AppendTag(b.Uint(c.seq).Fixed(uint64(now)), promise), bound)
	b = b.Int(len(c.noted))
	for _, p := range c.noted {
		b, p.unnoted = record.AppendTag(b.Fixed(uint64(p.ID)), p.unnoted), simtime.Never
	}
	for _, p := range c.owing {
		b, p.owed = b.Fixed(uint64(p.ID)).Uint(p.noteSeq), false
	}
	c.noted, c.owing = c.noted[:0], c.owing[:0]
	return b
}

// Hear takes in a report from p.
func (c *Clock) Hear(p *Peer, r *wire.Reader) {
	seq := r.Uint()
	p.Now, p.promise, p.reported = record.ReadTime(r), record.ReadTag(r), record.ReadTag(r)
	for range r.Int() {
		id, stamp := wire.NodeID(r.Fixed()), record.ReadTag(r)
		if r.Err() != nil {
			break
		}
		if id == c.self.ID {
			p.noteSeq = seq
			c.owe(p)
			c.lower(&c.self, stamp)
		} else if to := c.byID[id]; to != nil && to.acked[p.ID] < seq {
			c.note(to, flight{p.ID, seq, stamp})
		}
	}
	for r.More() {
		p.acknowledge(wire.NodeID(r.Fixed()), r.Uint())
	}
	c.derive(p)
}

func (p *Peer) acknowledge(from wire.NodeID, seq uint64) {
	kept, matched := p.flights[:0], false
	for _, f := range p.flights {
		if f.from != from || f.seq > seq {
			kept = append(kept, f)
		}
		matched = matched || f.from == from && f.seq >= seq
	}
	if p.flights = kept; matched {
		return
	}
	if p.acked == nil {
		p.acked = map[wire.NodeID]uint64{}
	}
	p.acked[from] = seq
}
