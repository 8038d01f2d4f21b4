package acm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// Joining is settled pair by pair. Two nodes say hello to each other, and each accepts the other unless their
// names or models clash. A node is admitted once all that were there before it have accepted. In a clash an
// admitted member wins, and otherwise the lower node id. Of any two nodes at least one waits for the other,
// so two that clash are never both admitted.

// protocol changes whenever two versions of the core would misread each other.
const protocol = 3

const (
	roleRegulating = iota
	roleObserver
	roleOptional
	roleProbe
)

// handshake is the state of joining and starting between us and one other member.
type handshake struct {
	awaited  bool // we are not admitted until it accepts
	refused  bool // it may have been admitted since its hello, so we still await its end or its refusal of us
	restored bool // it resumes from the same save as we do

	late     bool   // it said start when we were running
	startsAt tag    // the earliest start that we allow it
	welcomed uint64 // our latest start attempt that it has answered
	findsUs  bool   // it was running when we said start
}

type joining struct {
	ready     bool // we know every node that was there before us
	awaited   int
	attempt   uint64
	running   bool
	from      tag // the latest start that any welcome has named
	startedAt tag
	sawAny    bool            // some regulating member has started
	expected  map[string]bool // and whether each has
	unstarted int             // of those
}

func newJoining(expect []string) joining {
	expected := make(map[string]bool, len(expect))
	for _, name := range expect {
		expected[name] = false
	}
	return joining{expected: expected, unstarted: len(expected)}
}

// Up greets a node that has attached.
func (c *Core) Up(peer wire.Peer, id wire.NodeID) {
	m := &member{id: id, peer: peer, connected: true, clock: c.clock.Meet(id)}
	if missing := int(peer) + 1 - len(c.members.byPeer); missing > 0 {
		c.members.byPeer = append(c.members.byPeer, make([]*member, missing)...)
	}
	c.members.byPeer[peer] = m
	c.enrol(m)
	c.members.everyone = nil
	if c.losses.includes(id) { // word of its loss has come before it
		c.setPhase(m, left)
		c.net.Drop(peer, "it was declared lost")
		return
	}
	if !c.joining.ready {
		m.awaited = true
		c.joining.awaited++
	}
	if c.self.phase == left { // we only stay for the outcome of a save
		c.tell(c.to(m), c.control(record.Hello).Int(protocol).Byte(roleProbe))
	}
	if c.self.phase == left || c.restart != nil {
		return
	}
	role := byte(roleRegulating)
	if c.self.optional {
		role = roleOptional
	} else if c.self.Observer {
		role = roleObserver
	}
	b := c.control(record.Hello).Int(protocol).Byte(role).Text(c.self.Name).Fixed(uint64(c.self.lookahead))
	c.tell(c.to(m), b.Bool(c.self.keepOnLoss).Bool(c.self.federate).Bool(c.self.phase >= admitted).Fixed(c.saves.restoredID).Bytes(c.config.Card).Bytes(c.modelBytes()))
	if c.config.Journal != nil {
		c.tell(c.to(m), c.control(record.Journal))
	}
	if c.clock.WantsNotes() {
		c.tell(c.to(m), c.control(record.WantNotes))
	}
	if c.self.phase >= admitted {
		c.tell(c.to(m), c.control(record.Admitted))
	}
	if c.self.phase == started {
		c.sayStart(c.to(m))
	}
}

// Ready notes that every earlier node has been announced.
func (c *Core) Ready() {
	c.joining.ready = true
	c.tryAdmission()
}

func (c *Core) onHello(m *member, r *wire.Reader) {
	if m.phase != unmet {
		r.Fail()
		return
	}
	if version := r.Int(); version != protocol {
		c.clash(m, false, fmt.Errorf("%w: one member speaks version %d of the protocol and another %d", ErrConflict, version, protocol))
		return
	}
	role := r.Byte()
	if role == roleProbe {
		c.setPhase(m, probing)
		c.members.bystanders = append(c.members.bystanders, m)
		c.net.Optional(m.peer)
		c.stopAwaiting(m)
		return
	}
	c.members.name(m, r.Text())
	m.lookahead, m.keepOnLoss, m.federate = record.ReadTime(r), r.Bool(), r.Bool()
	m.Key, m.Observer, m.optional = xxhash.Sum64String(m.Name), role != roleRegulating, role == roleOptional && !c.expects(m.Name)
	if m.optional {
		c.members.bystanders = append(c.members.bystanders, m)
	}
	senior, restoredID := r.Bool(), r.Fixed()
	m.card = bytes.Clone(r.Bytes())
	if c.readModel(m, r); r.Err() != nil || c.self.phase == left {
		return
	}
	m.phase = met
	err := c.vet(m)
	if err == nil {
		m, err = c.vetRestore(m, restoredID)
	}
	if err != nil {
		c.clash(m, senior, err)
		return
	}
	if m.optional {
		c.net.Optional(m.peer)
	}
	c.members.unanswered = append(c.members.unanswered, m)
	c.accept(m)
}

func (c *Core) readModel(m *member, r *wire.Reader) {
	data := r.Bytes()
	if m.model = nil; !bytes.Equal(data, c.modelBytes()) {
		var err error
		if m.model, err = model.Unmarshal(data); err != nil {
			r.Fail()
		}
	}
}

func (c *Core) modelBytes() []byte {
	data, err := c.model.MarshalBinary()
	if err != nil {
		c.Fail(err)
	}
	return data
}

// vet returns the reason why m and we cannot both be members.
func (c *Core) vet(m *member) error {
	if m.Name == c.self.Name {
		return refusal.New(refusal.Duplicate, "the name %q is taken by another member: choose another", m.Name)
	}
	if m.model == nil {
		return nil
	}
	_, err := c.extended(m)
	return err
}

// extended returns our model with what m's adds to it.
func (c *Core) extended(m *member) (*model.Model, error) {
	merged, err := c.model.Extend(m.model)
	if err != nil {
		return nil, fmt.Errorf("%w: the models of %s and %s differ: %w", ErrConflict, c.self.Name, m.Name, err)
	}
	return merged, nil
}

// clash refuses m, or gives way to it.
func (c *Core) clash(m *member, senior bool, why error) {
	if weAre := c.self.phase >= admitted; senior && !weAre || senior == weAre && m.id < c.self.id {
		c.Fail(why)
		return
	}
	c.tell(c.to(m), c.control(record.Refuse).Bool(errors.Is(why, refusal.Duplicate)).Text(why.Error()))
	m.refused = true
	c.leave(m)
}

// accept answers m's hello, unless the member that had its name has yet to leave.
func (c *Core) accept(m *member) {
	stays := func(o *member) bool {
		return o.accepted() || c.losses.pending(o.id) || c.sharesDoomedObjects(o)
	}
	if !slices.Contains(c.members.unanswered, m) || m.phase == met && c.members.hasNamesake(m, stays) {
		return
	}
	c.members.unanswered = without(c.members.unanswered, m)
	// A stopped observer cannot say that it need not be waited for, so we say it.
	bystanders := slices.DeleteFunc(slices.Clone(c.members.bystanders), func(o *member) bool { return !o.connected || o.Name == m.Name })
	c.tell(c.to(m), record.AppendIDs(c.control(record.Accept).Bool(c.expects(m.Name)), ids(bystanders)))
}

func (c *Core) onAccept(m *member, r *wire.Reader) {
	if expected := r.Bool(); expected {
		c.self.optional = false
	}
	for _, id := range record.ReadIDs(r) {
		if bystander := c.members.byID[id]; bystander != nil && bystander.phase == unmet {
			c.stopAwaiting(bystander)
		}
	}
	c.stopAwaiting(m)
}

func (c *Core) onRefuse(_ *member, r *wire.Reader) {
	cause := ErrConflict
	if r.Bool() {
		cause = refusal.Duplicate
	}
	if why := r.Text(); c.self.phase < admitted {
		c.Fail(relayed{cause, why})
	}
}

// relayed is an error in another member's words.
type relayed struct {
	cause error
	text  string
}

func (e relayed) Error() string { return e.text }
func (e relayed) Unwrap() error { return e.cause }

func (c *Core) stopAwaiting(m *member) {
	if m.awaited {
		m.awaited = false
		c.joining.awaited--
		c.tryAdmission()
	}
}

func (c *Core) tryAdmission() {
	if c.self.phase == met && c.joining.ready && c.joining.awaited == 0 && c.err == nil && c.restart == nil {
		c.self.phase = admitted
		c.tell(c.toEveryone(), c.control(record.Admitted))
	}
}

func (c *Core) onAdmitted(m *member, _ *wire.Reader) {
	if m.phase == met {
		c.setPhase(m, admitted)
		c.accept(m)
		c.merge(m)
	}
}

func (c *Core) onModel(m *member, r *wire.Reader) {
	if c.readModel(m, r); r.Err() == nil && m.phase >= admitted {
		c.merge(m)
	}
}

// merge takes in an admitted member's model. Only then, so that a refused one leaves no trace.
func (c *Core) merge(m *member) {
	if m.numbering = nil; m.model == nil {
		return
	}
	merged, err := c.extended(m)
	if err != nil {
		c.clash(m, true, err)
		return
	}
	c.grow(merged)
	m.numbering, m.model = newNumbering(m.model, merged), nil
}

func (c *Core) grow(merged *model.Model) {
	if merged != c.model {
		c.adopt(merged)
		c.journalModel()
		c.tell(c.toEveryone(), c.control(record.Model).Bytes(c.modelBytes()))
	}
}

func (c *Core) expects(name string) bool {
	_, expected := c.joining.expected[name]
	return expected
}
