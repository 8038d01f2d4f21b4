package acm

import (
	"maps"
	"slices"

	"github.com/alsp/alsp/internal/acm/journal"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// A recorder is an observer that subscribes to nothing. It greets each member with an empty Journal record, and
// from then on gets a journal of what that member's simulation does. The journal travels ahead of the member's
// reports, so the recorder has every event that is stamped before its own safe time.

// journalBatch is how many bytes of entries are sent without waiting for a flush.
const journalBatch = 16 << 10

type journaling struct {
	to              *audience // nil while nobody records
	batch           journal.Packer
	packed, scratch wire.Buffer
	marked          journal.Mark
}

func (c *Core) onJournal(m *member, r *wire.Reader) {
	switch {
	case !r.More():
		if m.recorder = true; c.joining.running && c.self.phase == started {
			c.openJournal(c.to(m), false)
		}
	case c.config.Journal != nil:
		c.config.Journal(m.id, r.Rest())
	}
}

// Watermark returns, for a recorder, a tag before which every event is in the journals that it has had.
func (c *Core) Watermark() (simtime.Tag, bool) {
	return c.safe(), c.joining.running && len(c.clock.Peers()) > 0
}

// LossTime returns, for a recorder, when the loss of the member behind a peer falls by all that we have heard so far.
// It is zero for a member that holds no time back.
func (c *Core) LossTime(peer wire.Peer) simtime.Tag {
	m := c.members.byPeer[peer]
	at, _ := c.losses.closed.Get(m.id)
	if l := c.losses.find(m.id); l != nil {
		at = l.at
	}
	if m.clock == nil || m.Observer || m.dormant {
		return simtime.Tag{}
	}
	return simtime.Max(at, m.clock.Promise())
}

// Over reports whether regulating members have come, and all have gone.
func (c *Core) Over() bool {
	return c.joining.sawAny && c.find(func(m *member) bool { return m.connected && m.greeted() && !m.Observer }) == nil
}

func (c *Core) recorders() *audience {
	return c.among(func(m *member) bool { return m.recorder && m.phase < left })
}

// openJournal tells new recorders who we are and, as if we were doing it now, all that we have done so far.
func (c *Core) openJournal(to *audience, whole bool) {
	if len(to.peers) == 0 || c.config.Journal != nil {
		return
	}
	j := &c.journal
	c.FlushJournal()
	j.to, j.marked = to, journal.Mark{}
	head := journal.Head{
		Name: c.self.Name, Lookahead: c.self.lookahead, Observer: c.self.Observer, KeepOnLoss: c.self.keepOnLoss, Expect: c.config.Expect,
		Whole: whole, Late: !whole || c.find(func(m *member) bool { return m.findsUs && !m.Observer }) != nil, Time: c.now.Time,
	}
	if c.saves.restoredID != 0 && c.wait.mode == Starting {
		head.Late = false
	}
	c.write(head.Append(j.scratch))
	c.journalModel()
	c.journalDeclarations()
	c.writeCall(journal.Call{Op: journal.Start})
	c.journalObjects()
	c.FlushJournal()
	j.to = c.recorders()
}

func (c *Core) journalModel() {
	if c.journal.to != nil {
		c.write(journal.AppendModel(c.journal.scratch, c.modelBytes()))
	}
}

func (c *Core) journalDeclarations() {
	for _, class := range slices.Sorted(maps.Keys(c.published.classes)) {
		c.writeCall(journal.Call{Op: journal.Publish, Name: class, Attributes: c.published.classes[class]})
	}
	for _, kind := range slices.Sorted(maps.Keys(c.published.kinds)) {
		c.writeCall(journal.Call{Op: journal.PublishInteraction, Name: kind})
	}
	declared := c.declared()
	for _, class := range slices.Sorted(maps.Keys(declared.Classes)) {
		s := declared.Classes[class]
		c.writeCall(journal.Call{Op: journal.Subscribe, Name: class, Create: s.Create, Attributes: s.Interest, Filter: s.Filter})
	}
	for _, kind := range slices.Sorted(maps.Keys(declared.Kinds)) {
		call := journal.Call{Op: journal.IgnoreInteraction, Name: kind}
		if declared.Kinds[kind] {
			call.Op = journal.SubscribeInteraction
		}
		c.writeCall(call)
	}
}

// journalObjects gives the present values of what we hold, as dispatches, and then what we have stamped for later.
func (c *Core) journalObjects() {
	heir := c.heir() == c.self
	for _, o := range c.objects.All() {
		b := c.about(record.Update, record.Dispatch, o, 0)
		empty := len(b)
		for slot := range o.Slots {
			if value := o.Value(slot); slot > 0 && value != nil && (o.Slots[slot].Lock != store.Gone || heir && orphaned(o, slot)) {
				b = record.Entry{Slot: slot, Value: value}.Append(b)
			}
		}
		if c.buf = b; len(b) > empty || o.Holds() {
			c.writeCall(journal.Call{Op: journal.Register, Object: idOf(o), Name: c.classes[o.Class].Name})
			c.noteTenure(o, record.Dispatch)
		}
		if len(b) > empty && len(b) <= record.MaxSize {
			c.write(record.End(b))
		}
	}
	for _, own := range c.own.Runs() {
		c.eachOwn(own, func(r record.Record, _ *store.Object, _ []byte) {
			if r.Kind == record.Update || r.Kind == record.Delete {
				c.write(r.Whole)
			}
		})
	}
}

// Note puts a call that has succeeded in the journal, if there is one. The core itself notes messages and waits.
func (c *Core) Note(call journal.Call) {
	if c.journal.to != nil {
		c.mark()
		c.writeCall(call)
	}
}

// note puts a finished record of a message in the journal, which there must be.
func (c *Core) note(b wire.Buffer) {
	c.mark()
	c.write(b)
}

// mark says, of a call that is made within a wait for time, which deliveries came before it.
func (c *Core) mark() {
	j, w := &c.journal, &c.wait
	if w.mode != Advancing && w.mode != NextEvent {
		return
	}
	if mark := (journal.Mark{Set: true, Digest: c.out.digest, Time: c.out.event.Time}); mark != j.marked {
		j.marked = mark
		c.write(mark.Append(j.scratch))
	}
}

func (c *Core) noteGrant() {
	j, w := &c.journal, &c.wait
	j.marked = journal.Mark{}
	j.scratch = journal.Grant{Next: w.mode == NextEvent, Target: w.target.Time, Granted: c.now, Digest: c.out.digest}.Append(j.scratch)
	c.write(j.scratch)
}

// noteTenure says whether we own an object, unless we have done so ever since we registered it.
func (c *Core) noteTenure(o *store.Object, when tag) {
	t := o.Tenure(0)
	if ours := t.Holder == &c.self.Holder; c.journal.to != nil && (t.Generation > 0 || !ours) {
		c.write(journal.Tenure{When: when, Object: idOf(o), Generation: t.Generation, Ours: ours}.Append(c.journal.scratch))
	}
}

func (c *Core) noteResignation(when tag, keep bool) {
	if c.journal.to == nil {
		return
	}
	for _, o := range c.objects.All() {
		if !keep && o.Slots[0].Lock == store.Locked {
			c.write(record.End(c.about(record.Delete, when, o, uint64(resigned))))
		}
	}
	c.write(journal.Resignation{When: when, Keep: keep}.Append(c.journal.scratch))
}

func (c *Core) writeCall(call journal.Call) {
	c.journal.scratch = call.Append(c.journal.scratch)
	c.write(c.journal.scratch)
}

func (c *Core) write(entry []byte) {
	j := &c.journal
	if j.batch.Len()+len(entry) > journalBatch {
		c.FlushJournal()
	}
	j.batch.Add(entry)
}

// FlushJournal sends the entries that have been batched, as Report does too.
func (c *Core) FlushJournal() {
	if j := &c.journal; j.batch.Len() > 0 {
		j.packed = record.End(j.batch.Drain(record.Begin(j.packed, record.Journal, record.Dispatch)))
		c.net.Send(j.to.peers, j.packed, wire.Never)
	}
}

// dropRecorder stops writing to a recorder that has left, since its peer may be used again.
func (c *Core) dropRecorder() {
	if j := &c.journal; j.to != nil {
		if j.to = c.recorders(); len(j.to.peers) == 0 {
			*j = journaling{}
		}
	}
}
