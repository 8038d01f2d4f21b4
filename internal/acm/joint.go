package acm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// A joint save is one that federates make with native members among them. Federates save standing still, so they
// hold the native members too: each stops in a wait for time that has delivered no event, while its ACM goes on
// answering. Once the federates are at rest, the natives cut where they stand. The federates cut behind their markers,
// so nothing is in flight towards them. Nobody's time moves until it is over, so no report passes a held event.

// jointState is what a federate and a native member keep about each other.
type jointState struct {
	hold   fence // where the federate wants the native member to stand
	stands bool  // and it does
	// verdict is the native member's latest word on whether it has committed a save, or can restore one.
	verdictOn uint64
	verdict   string
}

func (m *member) native() bool { return m.active() && !m.federate }

// Natives names the members that a federate's save has to include besides the federates.
func (c *Core) Natives() []string { return names(c.filter((*member).native)) }

// HoldNatives stops the native members in the wait that would take them past t, as Fence stops us.
func (c *Core) HoldNatives(t simtime.Time) {
	hold := fence{}
	if t != simtime.End {
		hold = fence{true, t}
	}
	for _, m := range c.members.list {
		if m.native() && m.hold != hold && c.restart == nil {
			m.hold, m.stands = hold, false
			c.tell(c.to(m), c.control(record.Hold).Bool(hold.up).Fixed(uint64(t)))
		}
	}
}

// NativesAstir names the native members that have yet to come to where they are held.
func (c *Core) NativesAstir() []string {
	return names(c.filter(func(m *member) bool { return m.native() && !m.stands }))
}

// Asking reports whether a lock request or a survey of ours is unanswered. A federate's part has no room for those.
func (c *Core) Asking() bool { return c.locks.open.count > 0 || len(c.transfers.surveys) > 0 }

func (c *Core) onHold(m *member, r *wire.Reader) {
	m.hold, m.stands = fence{r.Bool(), simtime.Time(r.Fixed())}, false
	switch c.saves.holders = without(c.saves.holders, m); {
	case !m.hold.up:
	case c.config.Vault == nil: // the save will fail, and need not wait for us to do so
		c.stand(m)
	default:
		c.saves.holders = append(c.saves.holders, m)
	}
}

func (c *Core) stand(m *member) {
	if !m.stands {
		m.stands = true
		c.tell(c.to(m), c.control(record.Standing).Fixed(uint64(m.hold.at)))
	}
}

func (c *Core) onStanding(m *member, r *wire.Reader) {
	m.stands = m.hold == fence{true, simtime.Time(r.Fixed())}
}

// heldByFederates reports whether a wait that aims at goal must stand still.
func (c *Core) heldByFederates(goal tag) bool {
	c.saves.holders = slices.DeleteFunc(c.saves.holders, func(m *member) bool { return !m.live() })
	at := simtime.End
	for _, m := range c.saves.holders {
		at = min(at, m.hold.at)
	}
	if c.wait.woken || goal.Time <= at {
		return false
	}
	if c.wait.need = (tag{}); at == simtime.Untimed || c.sureToPass(at) {
		c.standAt(at)
	}
	return true
}

func (c *Core) standAt(t simtime.Time) {
	for _, m := range c.saves.holders {
		if m.hold.at == t {
			c.stand(m)
		}
	}
}

// SaveNatives has the native members of a save cut where they stand. Every federate of it calls this, and in the
// end EndJointSave.
func (c *Core) SaveNatives(info SaveInfo) {
	s, listed := c.saves.get(info.ID), func(m *member) bool { return m.live() && slices.Contains(info.Members, m.Name) }
	s.SaveInfo, s.requested, s.joint = info, true, true
	s.others = c.filter(func(m *member) bool { return listed(m) && m.native() })
	if c.saves.joint, c.saves.list = s, append(c.saves.list, s); s.why != "" {
		c.end(s)
		return
	}
	b := c.control(record.SaveRequest).Fixed(s.ID).Text(s.Label).Fixed(uint64(s.At)).Bool(false)
	c.tellSave(s, record.AppendIDs(b, ids(append(c.filter(listed), c.self))))
}

// JointStage is how far a member has come in a joint save.
type JointStage uint8

// The stages, in their order.
const (
	HasCut JointStage = iota
	IsDurable
	HasCommitted
)

// NativesShortOf names the native members of the joint save that have yet to reach a stage, or says why it has failed.
func (c *Core) NativesShortOf(stage JointStage) (behind []string, _ error) {
	s := c.saves.joint
	switch {
	case s == nil:
		return nil, nil
	case s.why != "":
		return nil, errors.New(s.why)
	}
	for _, m := range s.others {
		if m.verdictOn == s.ID && m.verdict != "" {
			return nil, errors.New(m.verdict)
		}
		if reached := [...]bool{s.marked[m], s.durable[m], m.verdictOn == s.ID || !m.live()}; !reached[stage] {
			behind = append(behind, m.Name)
		}
	}
	return behind, nil
}

// TellNatives lets the native members know that we have cut, or that our part is durable.
func (c *Core) TellNatives(stage JointStage) {
	if s := c.saves.joint; s != nil {
		c.tellSave(s, c.control([...]record.Kind{record.Marker, record.Durable}[stage]).Fixed(s.ID))
	}
}

// EndJointSave lets in what the native members have sent since their cuts. With a reason, it aborts their save.
func (c *Core) EndJointSave(why string) {
	s := c.saves.joint
	switch c.saves.joint = nil; {
	case s == nil || s.why != "":
	case why != "":
		c.abort(s, why)
	default:
		c.end(s)
		c.release(s)
	}
}

// CheckNatives asks whether the native members can return to a save. Those that can will obey a Restart with that
// nonce even if they are still waiting to start.
func (c *Core) CheckNatives(nonce uint64, label string, saveID uint64) {
	c.tell(c.among((*member).native), c.control(record.Check).Fixed(nonce).Text(label).Fixed(saveID))
}

// NativesChecked reports whether all have answered CheckNatives, or why one cannot return.
func (c *Core) NativesChecked(nonce uint64) (bool, error) {
	if m := c.find(func(m *member) bool { return m.native() && m.verdictOn == nonce && m.verdict != "" }); m != nil {
		return false, errors.New(m.verdict)
	}
	return c.find(func(m *member) bool { return m.native() && m.verdictOn != nonce }) == nil, nil
}

func (c *Core) onCheck(m *member, r *wire.Reader) {
	nonce, label, saveID := r.Fixed(), r.Text(), r.Fixed()
	info, err := c.check(label)
	if err == nil && info.ID != saveID {
		err = fmt.Errorf("%s has another save under the label %q", c.self.Name, label)
	}
	why := ""
	if c.saves.checked = nonce; err != nil {
		why, c.saves.checked = err.Error(), 0
	}
	c.tell(c.to(m), c.control(record.Verdict).Fixed(nonce).Text(why))
}

func (c *Core) onVerdict(m *member, r *wire.Reader) { m.verdictOn, m.verdict = r.Fixed(), r.Text() }
