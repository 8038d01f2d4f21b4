package acm

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/recent"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// A save is a Chandy-Lamport snapshot whose cut lies at a simulation time. Each member cuts at the wait that
// would take it past that time, and puts a marker in its stream. What it gets between its own cut and a sender's
// marker is in flight, and goes into its part. What it gets behind a marker waits for its own cut.
// Nobody coordinates: each member commits the save once it hears that every part is durable.

// SaveInfo describes a save.
type SaveInfo struct {
	ID       uint64
	Label    string
	At       simtime.Time
	Periodic bool
	// Members names those that have a part in it.
	Members []string
	// Federates names those of them that are HLA federates.
	Federates []string
	// Observers names the expected observers that were there.
	Observers []string
	// Left lists the expected members that had gone by then.
	Left []Leaver
}

// Vault stores saves for a Core. Write and Commit must not block; they report to Core.Stored and Core.Committed.
type Vault interface {
	Write(s SaveInfo, part []byte)
	Commit(s SaveInfo)
	// Discard removes our part of a save that nobody can have committed.
	Discard(s SaveInfo)
	// Check reads a committed save, and describes it if our part of it is sound.
	Check(label string) (SaveInfo, error)
}

type save struct {
	SaveInfo
	requested bool      // a marker can get here before the request
	joint     bool      // federates have asked for it: see joint.go
	others    []*member // who take part besides us
	excused   []*member // who resigned instead
	// strays were not asked to take part, but are still with us: they have just joined, or just resigned
	// and their last records are on the way.
	strays  []*member
	marked  map[*member]bool
	durable map[*member]bool
	why     string // why it was aborted

	part       wire.Buffer
	inFlight   map[*member][]byte
	writing    bool
	committing bool
}

type saves struct {
	byID  map[uint64]*save
	list  []*save // requested and not ended, in the order in which members cut for them
	cut   *save   // we have cut for it
	ended recent.Map[uint64, struct{}]
	last  *save // the latest to end, periodic ones aside
	count uint64

	leavers map[string]Leaver

	joint   *save     // that our federate takes part in
	holders []*member // the federates that hold us
	checked uint64    // the nonce of a restart that we have agreed to

	restoredID uint64
	absent     []*member // of a restored save, who have yet to say hello
}

func (s *saves) get(id uint64) *save {
	if s.byID[id] == nil && !s.ended.Has(id) {
		s.byID[id] = &save{ID: id, marked: map[*member]bool{}, durable: map[*member]bool{}}
	}
	return s.byID[id]
}

func (s *saves) awaits(m *member) bool {
	return len(s.list) > 0 && (slices.Contains(s.list[0].others, m) && !s.list[0].durable[m] || slices.Contains(s.list[0].strays, m))
}

// earliestHeld returns the earliest tag that an event can have that waits behind a marker.
func (s *saves) earliestHeld() tag {
	earliest := simtime.Never
	if len(s.byID) == 0 {
		return earliest
	}
	for _, o := range s.byID {
		if o != s.cut && len(o.marked) > 0 && o.why == "" && !o.joint {
			earliest = simtime.Min(earliest, tag{Time: o.At + 1})
		}
	}
	return earliest
}

// log keeps a record that is in flight across our cut.
func (s *saves) log(m *member, r *record.Record) {
	if cut := s.cut; cut != nil && !cut.writing && !cut.marked[m] && r.Kind != record.Report && r.Kind != record.Verify && (slices.Contains(cut.others, m) || slices.Contains(cut.strays, m)) {
		cut.inFlight[m] = append(cut.inFlight[m], r.Whole...)
	}
}

func (c *Core) onSaveRequest(from *member, r *wire.Reader) {
	s := c.saves.get(r.Fixed())
	if s == nil || s.requested {
		return
	}
	s.Label, s.At, s.Periodic, s.requested = r.Text(), record.ReadTime(r), r.Bool(), true
	s.joint = from.federate
	why := s.why
	for _, id := range record.ReadIDs(r) {
		m := c.members.byID[id]
		if c.losses.includes(id) {
			why = "a member was lost"
		} else if m != nil && m.phase != left {
			s.others = append(s.others, m)
		} else if m != nil {
			s.excused = append(s.excused, m)
		}
	}
	order := func(a, b *save) int {
		return cmp.Or(cmp.Compare(a.cutsAfter(), b.cutsAfter()), cmp.Compare(a.ID, b.ID))
	}
	place, _ := slices.BinarySearchFunc(c.saves.list, s, order)
	c.saves.list = slices.Insert(c.saves.list, place, s)
	switch {
	case c.config.Vault == nil:
		why = c.whyNoSaves()
	case s.joint && !c.joining.running:
		why = c.self.Name + " is still waiting to start"
	case CheckLabel(s.Label) != nil:
		why = "its label is malformed"
		r.Fail()
	case c.saves.cut != nil && order(s, c.saves.cut) < 0:
		why = fmt.Sprintf("the save %q was under way", c.saves.cut.Label)
	case len(c.losses.open) > 0:
		why = "a member was lost"
	}
	if why = cmp.Or(s.why, why); why != "" {
		c.abort(s, why)
	}
}

// cutsAfter returns the time that a wait must aim beyond for the save to be due.
func (s *save) cutsAfter() simtime.Time {
	if s.joint {
		return simtime.Untimed
	}
	return s.At
}

// stepSave reports whether a wait that aims at goal must attend to a save first.
func (c *Core) stepSave(goal tag) (_ Step, due bool) {
	i := slices.IndexFunc(c.saves.list, func(s *save) bool { return s != c.saves.cut })
	if i < 0 || c.config.Federate {
		return 0, false
	}
	s := c.saves.list[i]
	if goal.Time <= s.cutsAfter() || s.joint && c.wait.woken {
		return 0, false
	}
	if c.wait.need = (tag{}); c.saves.cut != nil || !s.joint && !c.sureToPass(s.At) { // one at a time
		return Blocked, true
	}
	if s.joint {
		s.At = max(s.At, c.now.Time)
	}
	return NeedState, true
}

// sureToPass reports whether no event can end the wait by t any more.
func (c *Core) sureToPass(t simtime.Time) bool {
	if c.wait.mode != NextEvent {
		return true
	}
	c.wait.need = tag{Time: t, Round: math.MaxUint64}
	return c.wait.need.Before(simtime.Min(c.wait.safe, c.safe()))
}

// DueSave returns the save for which Step has asked for the simulation's state.
func (c *Core) DueSave() SaveInfo { return c.saves.list[0].SaveInfo }

// Cut takes the simulation's state for a save, or the reason why there is none.
func (c *Core) Cut(id uint64, state []byte, failure error) {
	s := c.saves.byID[id]
	if s == nil || c.restart != nil || c.saves.list[0] != s {
		return // it was aborted meanwhile, or an earlier one has come
	}
	if failure != nil {
		c.abort(s, fmt.Sprintf("%s: %v", c.self.Name, failure))
		return
	}
	if c.wait.mode == NextEvent && !s.joint {
		c.promise = simtime.Max(c.promise, tag{Time: s.At + 1})
	}
	c.saves.cut, s.inFlight, s.part = s, map[*member][]byte{}, c.appendState(wire.Buffer(nil).Bytes(state))
	c.tellSave(s, c.control(record.Marker).Fixed(s.ID))
	s.strays = c.filter(func(m *member) bool { return m.regulates() && !slices.Contains(s.others, m) })
	c.tell(c.among(func(m *member) bool { return slices.Contains(s.strays, m) }), c.control(record.Ping).Fixed(s.ID))
	c.release(s)
	c.tryWriting(s)
}

// tellSave also reaches those who have resigned and wait for the outcome.
func (c *Core) tellSave(s *save, b wire.Buffer) {
	c.tell(c.among(func(m *member) bool { return slices.Contains(s.others, m) || slices.Contains(s.excused, m) }), b)
}

func (c *Core) onMarker(m *member, r *wire.Reader) {
	s := c.saves.get(r.Fixed())
	if s == nil || s.why != "" {
		return
	}
	if m.marked != nil {
		c.abort(m.marked, "another save overtook it")
	}
	if s.marked[m] = true; s == c.saves.cut {
		c.tryWriting(s)
	} else if c.self.phase != left {
		m.marked = s
	}
}

// release handles what waited behind the markers of a save.
func (c *Core) release(s *save) {
	for _, m := range c.filter(func(m *member) bool { return m.marked == s }) {
		held := m.held
		m.marked, m.held = nil, nil
		c.absorb(m, held)
	}
}

// abortStalledSave gives up a save that keeps a dispatch from a simulation that waits for dispatches, since
// neither would ever go on.
func (c *Core) abortStalledSave() bool {
	if len(c.saves.byID) == 0 || c.config.Federate { // a federate always polls, and waits for nothing during a save
		return false
	}
	m := c.find(func(m *member) (found bool) {
		record.Each(m.held, func(r *record.Record) { found = found || !r.Timed() })
		return found || m.marked != nil && (c.wait.mode == Verifying || m.marked.joint && c.wait.mode == Syncing && c.owesSync(m))
	})
	if m != nil {
		c.abort(m.marked, fmt.Sprintf("%s waited in %v for %s, which had gone past the save", c.self.Name, c.wait.mode, m.Name))
		c.beginPass()
	}
	return m != nil
}

func (c *Core) tryWriting(s *save) {
	if s == c.saves.cut && !s.writing && len(s.strays) == 0 && !slices.ContainsFunc(s.others, func(m *member) bool { return !s.marked[m] }) {
		s.writing = true
		c.config.Vault.Write(s.SaveInfo, appendInFlight(s.part, s.inFlight))
		s.part, s.inFlight = nil, nil
	}
}

// Stored takes the result of Vault.Write.
func (c *Core) Stored(id uint64, err error) {
	s := c.saves.byID[id]
	switch {
	case s == nil || c.restart != nil:
	case err != nil:
		c.abort(s, fmt.Sprintf("%s: %v", c.self.Name, err))
	default:
		s.durable[c.self] = true
		c.tellSave(s, c.control(record.Durable).Fixed(id))
		c.tryCommitting(s)
	}
}

func (c *Core) onDurable(m *member, r *wire.Reader) {
	if s := c.saves.get(r.Fixed()); s != nil {
		s.durable[m] = true
		c.tryCommitting(s)
	}
}

func (c *Core) tryCommitting(s *save) {
	members := slices.Clone(s.others)
	if c.self.phase != left || s == c.saves.cut {
		members = append(members, c.self)
	}
	switch {
	case !s.requested || s.committing || slices.ContainsFunc(members, func(m *member) bool { return !s.durable[m] }):
	case len(members) == 0:
		c.abort(s, fmt.Sprintf("every member resigned before %v", s.At))
	case s != c.saves.cut: // we resigned first, and leave the commit to those with a part
		c.end(s)
	default:
		s.committing, s.Members = true, names(members)
		s.Federates = names(slices.DeleteFunc(members, func(m *member) bool { return !m.federate }))
		s.Observers = names(c.filter(func(m *member) bool { return m.live() && m.Observer && !m.optional && !m.recorder }))
		s.Left = c.leavers(s.Members)
		c.config.Vault.Commit(s.SaveInfo)
	}
}

// Committed takes the result of Vault.Commit.
func (c *Core) Committed(id uint64, err error) {
	if s := c.saves.byID[id]; s != nil {
		if err != nil {
			s.why = fmt.Sprintf("%s: %v", c.self.Name, err)
		}
		if s.joint {
			c.tellSave(s, c.control(record.Verdict).Fixed(id).Text(s.why))
		}
		c.end(s)
	}
}

func (c *Core) onAbort(_ *member, r *wire.Reader) {
	switch s, why := c.saves.get(r.Fixed()), r.Text(); {
	case s == nil:
	case s.joint && s == c.saves.cut: // whoever holds our records must let them in before our time moves
		c.abort(s, why)
	default:
		c.giveUp(s, why)
	}
}

func (c *Core) abort(s *save, why string) {
	if !s.committing && s.why == "" {
		c.tell(c.among(func(m *member) bool { return m.phase >= started && m.phase != probing && !m.Observer }), c.control(record.Abort).Fixed(s.ID).Text(why))
	}
	c.giveUp(s, why)
}

func (c *Core) giveUp(s *save, why string) {
	if s.committing {
		return
	}
	if s.why = cmp.Or(s.why, why); s.writing && !s.durable[c.self] {
		c.config.Vault.Discard(s.SaveInfo)
	}
	if s.requested {
		c.end(s)
	}
	c.release(s)
}

func (c *Core) end(s *save) {
	if c.saves.cut == s {
		c.saves.cut = nil
	}
	delete(c.saves.byID, s.ID)
	c.saves.list = without(c.saves.list, s)
	c.saves.ended.Add(s.ID, struct{}{})
	if s.part, s.inFlight = nil, nil; !s.Periodic {
		c.saves.last = s
	}
	e := &Event{Type: Committed, Time: simtime.Untimed, Label: s.Label, Reason: s.why}
	if s.why != "" {
		e.Type = Aborted
	}
	c.out.notices = append(c.out.notices, e)
}

// excuse lets a member that resigns before its cut out of the saves. Its last events are in the others' parts.
func (c *Core) excuse(m *member) {
	if s := c.saves.cut; s != nil {
		c.accountFor(m, s.ID)
	}
	for _, s := range slices.Clone(c.saves.list) {
		if i := slices.Index(s.others, m); i >= 0 && !s.marked[m] {
			s.others, s.excused = slices.Delete(s.others, i, i+1), append(s.excused, m)
			c.tryWriting(s)
			c.tryCommitting(s)
		}
	}
}

// accountFor notes that a stray has nothing more in flight that the save needs.
func (c *Core) accountFor(m *member, saveID uint64) {
	if s := c.saves.cut; s != nil && s.ID == saveID {
		s.strays = without(s.strays, m)
		c.tryWriting(s)
	}
}

// leaveSaves keeps, for a member that has resigned, only the saves whose outcome it waits for.
func (c *Core) leaveSaves() {
	for _, s := range slices.Clone(c.saves.list) {
		c.release(s)
		if s.Periodic && s != c.saves.cut {
			c.saves.list = without(c.saves.list, s)
			delete(c.saves.byID, s.ID)
		} else {
			c.tryCommitting(s)
		}
	}
}

// takeSaveOutcome handles a record between two members of which one has left.
func (c *Core) takeSaveOutcome(m *member, r *record.Record) {
	switch {
	case r.Kind == record.Marker || r.Kind == record.Durable || r.Kind == record.Abort || r.Kind == record.Pong:
		c.take(m, r)
	case m.phase != left && !r.Kind.Overtakes() && (m.numbering == nil || !r.Kind.HasSubject() || c.renumber(m, r)):
		c.saves.log(m, r)
	}
}

func (c *Core) abortSavesOf(m *member) {
	for _, s := range slices.Clone(c.saves.list) {
		if slices.Contains(s.others, m) && !s.durable[m] || slices.Contains(s.strays, m) || !m.Observer && m.phase == started && s != c.saves.cut {
			c.abort(s, m.Name+" was lost")
		}
	}
}
