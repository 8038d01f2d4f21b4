package acm

import (
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/wire"
)

// Limits on what waits for the simulation, in bytes.
const (
	// creditBytes of what the simulation could take now make us withhold credit from the senders.
	creditBytes = 2 << 20
	// queueLimit ends the run. Events that wait for time cannot be held back at their sender without deadlock.
	queueLimit = 2 << 30
	// observerQueueLimit ends the run of an observer that nobody waits for.
	observerQueueLimit = 256 << 20
)

// Data takes in records from a peer.
func (c *Core) Data(from wire.Peer, data []byte) {
	m := c.members.byPeer[from]
	m.heard++
	c.absorb(m, data)
	limit, advice := queueLimit, "it sends faster than this member's time lets it consume"
	if c.self.optional {
		limit, advice = observerQueueLimit, "this observer has fallen behind; name it among the expected members to make the others wait"
	}
	if c.queued()+len(m.held) > limit {
		c.Fail(refusal.New(refusal.Limit, "more than %d MiB are queued, the latest from %v: %s", limit>>20, m, advice))
	}
}

func (c *Core) queued() int { return c.events.Bytes() + c.dispatches.Bytes() }

// Saturated reports whether the simulation has so much to take that its senders should pause.
func (c *Core) Saturated() bool {
	if c.queued() <= creditBytes || c.self.optional || c.wait.blocked {
		return false
	}
	if c.dispatches.Bytes() > creditBytes {
		return true
	}
	head := c.events.Head()
	return c.wait.stepping && c.events.Bytes() > 8*creditBytes && head.Tag.Before(c.safe())
}

func (c *Core) absorb(m *member, data []byte) {
	var r record.Record
	for len(data) > 0 && c.err == nil {
		if !r.Parse(data) {
			c.malformed(m)
			return
		}
		if r.Kind <= record.Interaction && c.plain(m) {
			data = c.queueAlike(m, &r, data)
			continue
		}
		data = data[len(r.Whole):]
		if c.screen(m, &r); r.Kind == record.Hello {
			m = c.members.byPeer[m.peer] // a restored member has taken its saved place
		}
	}
}

// plain reports whether a member's messages go straight into the queues.
func (c *Core) plain(m *member) bool {
	return m.phase == started && m.numbering == nil && len(m.annex) == 0 && m.marked == nil && c.saves.cut == nil && c.restart == nil
}

// queueAlike queues the messages at the front of data that share r's tag in one piece, and returns the rest.
func (c *Core) queueAlike(m *member, r *record.Record, data []byte) []byte {
	const piece = 16 << 10
	when, size := r.When, len(r.Whole)
	for size < piece && r.Parse(data[size:]) && r.Kind <= record.Interaction && r.When == when {
		size += len(r.Whole)
	}
	c.queue(m, when, data[:size])
	return data[size:]
}

func (c *Core) queue(from *member, when tag, records []byte) {
	if when.Time < 0 || c.unconstrained {
		c.dispatches.Push(from, from.epoch, records)
	} else {
		c.events.Push(from, when, from.epoch, records)
	}
}

// screen decides whether a record is ignored, kept for later or taken now.
func (c *Core) screen(m *member, r *record.Record) {
	switch {
	case c.restart != nil || m.stale || r.Kind == record.Restart:
		c.screenRestart(m, r)
	case m.phase == unmet && r.Kind != record.Hello, m.phase == probing && r.Kind != record.Ask:
	case r.Kind == record.Refuse:
		c.take(m, r)
	case m.phase == left || c.self.phase == left && !heededAfterResigning(r.Kind):
		c.takeSaveOutcome(m, r)
	case r.Kind.Overtakes() || r.Kind == record.Report: // our bound allows for what is held
		c.take(m, r)
	case m.marked != nil:
		if m.held, m.parting = append(m.held, r.Whole...), r.Kind == record.Goodbye; m.parting {
			c.settleLosses()
		}
	case m.numbering != nil && r.Kind.HasSubject() && !c.renumber(m, r):
		c.malformed(m)
	default:
		c.saves.log(m, r)
		c.take(m, r)
	}
}

func heededAfterResigning(kind record.Kind) bool {
	return kind == record.Goodbye || kind == record.Hello || kind == record.Ping
}

// take handles a record now, or queues it for its turn.
func (c *Core) take(m *member, r *record.Record) {
	if handle := onArrival[r.Kind]; handle != nil {
		body := wire.NewReader(r.Body)
		if handle(c, m, &body); body.Err() != nil {
			c.malformed(m)
		}
		return
	}
	switch r.Kind {
	case record.Report:
		body := wire.NewReader(r.Body)
		if c.clock.Hear(m.clock, &body); body.Err() != nil {
			c.malformed(m)
		}
		return
	case record.Annex:
		if c.config.Federate {
			m.annex = append(m.annex[:0], r.Whole...)
		}
		return
	case record.Update, record.Interaction, record.Delete:
		if len(m.annex) > 0 {
			both := append(m.annex, r.Whole...)
			c.queue(m, r.When, both)
			m.annex = both[:0]
			return
		}
	case record.Resign:
		c.members.depart(m, r.When)
	case record.Took:
		if r.Timed() {
			m.tookAt = r.When
		}
	case record.Bequest:
		if !r.Timed() { // so that a member that rejoins knows its kept objects before its first wait
			c.handle(m, r, silently)
		}
	}
	if isRequest(r.Kind) && (!r.Timed() || !c.inOrder() && m != c.self) {
		c.handle(m, r, m.epoch) // others must not have to wait until our simulation does
	} else {
		c.queue(m, r.When, r.Whole)
	}
}

func isRequest(kind record.Kind) bool {
	return kind == record.Interest || kind == record.Refresh || kind == record.LockRequest || kind == record.Took
}

var onArrival [64]func(*Core, *member, *wire.Reader)

func init() { // not in the declaration, since the handlers refer back to the table
	onArrival = [64]func(*Core, *member, *wire.Reader){
		record.Hello: (*Core).onHello, record.Accept: (*Core).onAccept, record.Refuse: (*Core).onRefuse,
		record.Admitted: (*Core).onAdmitted, record.Model: (*Core).onModel,
		record.Start: (*Core).onStart, record.Welcome: (*Core).onWelcome, record.Epoch: (*Core).onEpoch,
		record.Goodbye: (*Core).onGoodbye, record.Lost: (*Core).onLost, record.Settled: (*Core).onSettled,
		record.LocksSettled: (*Core).onLocksSettled, record.Verify: (*Core).onVerify,
		record.Retract: (*Core).onRetract, record.Switches: (*Core).onSwitches, record.Transfer: (*Core).onTransfer,
		record.Ping: (*Core).onPing, record.Pong: (*Core).onPong, record.Ask: (*Core).onAsk,
		record.SaveRequest: (*Core).onSaveRequest, record.Marker: (*Core).onMarker,
		record.Durable: (*Core).onDurable, record.Abort: (*Core).onAbort,
		record.WantNotes: (*Core).onWantNotes, record.WillNote: (*Core).onWillNote,
		record.Steer: (*Core).onSteer, record.Journal: (*Core).onJournal,
		record.Hold: (*Core).onHold, record.Standing: (*Core).onStanding,
		record.Check: (*Core).onCheck, record.Verdict: (*Core).onVerdict,
	}
}

// handle carries out a record whose turn has come. It was sent under that epoch of our subscriptions.
func (c *Core) handle(from *member, r *record.Record, epoch uint32) {
	if r.Kind == record.Void {
		return
	}
	if !r.Kind.HasSubject() {
		c.handleOther(from, r)
		return
	}
	var in incoming
	in.from, in.epoch, in.record.Kind, in.record.When = from, epoch, r.Kind, r.When
	if !c.parse(&in, r.Body) {
		c.malformed(from)
		return
	}
	switch r.Kind {
	case record.Update:
		c.onUpdate(&in)
	case record.Snapshot, record.Bequest:
		c.onSnapshot(&in)
	case record.Interaction:
		c.onInteraction(&in)
	case record.Delete:
		c.onDelete(&in)
	case record.Refresh:
		c.onRefresh(&in)
	case record.LockRequest:
		c.onLockRequest(&in)
	case record.LockReply:
		c.onLockReply(&in)
	case record.Took:
		c.onTook(&in)
	case record.Wanted:
		c.onWanted(&in)
	case record.Claim:
		c.onClaim(&in)
	}
}

func (c *Core) handleOther(from *member, r *record.Record) {
	body := wire.NewReader(r.Body)
	switch r.Kind {
	case record.Interest:
		c.onInterest(from, r, &body)
	case record.Joined:
		c.notify(Joined, from, r.When)
	case record.Resign, record.Loss:
		c.onDeparture(from, r, &body)
	case record.Sync:
		c.onSync(from, &body)
	case record.ClaimsEnd:
		c.onClaimsEnd(from, &body)
	case record.Signal:
		c.out.extras.Annex = r.Body
		c.deliverBare(Signal, from)
	case record.Retracted:
		c.out.extras.Retraction = body.Uint()
		c.deliverBare(Retracted, from)
	case record.Moved:
		c.onMoved(from, &body)
	case record.SaveDue:
		c.onSaveDue()
	default:
		body.Fail()
	}
	if body.Err() != nil {
		c.malformed(from)
	}
}

// incoming is a parsed record about an object or an interaction.
type incoming struct {
	record.Subject
	from    *member
	record  record.Record // its header
	epoch   uint32
	class   *classInfo
	rest    []byte
	entries []record.Entry // rest, parsed into scratch space, except for updates and interactions
}

func (c *Core) parse(in *incoming, body []byte) bool {
	rest, ok := in.Parse(body)
	infos := c.classes
	if in.record.Kind == record.Interaction {
		infos = c.kinds
	}
	if !ok || in.Class >= len(infos) {
		return false
	}
	if in.class, in.rest = &infos[in.Class], rest; in.record.Kind <= record.Interaction {
		return true
	}
	c.entries, ok = record.ParseEntries(c.entries[:0], rest, len(in.class.Attributes))
	in.entries = c.entries
	return ok
}

func (c *Core) malformed(m *member) {
	if m == c.self {
		c.Fail(wire.ErrMalformed)
	} else {
		c.expel(m, "it sent a malformed record")
	}
}
