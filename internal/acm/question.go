package acm

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// Question is what a Probe asks of a member.
type Question struct {
	// Filters asks for the member's filters.
	Filters bool `json:",omitempty"`
	// About lists nodes that do not answer for themselves.
	About []wire.NodeID `json:",omitempty"`
	// Evict names a member to declare lost.
	Evict string `json:",omitempty"`
	// Save is the label of a save to ask for, at the earliest time that the member can, unless that is after SaveBy.
	Save   string       `json:",omitempty"`
	SaveBy simtime.Time `json:",omitempty"`
	// Outcome is the label of the latest save that was asked for. If that was aborted, the answer is an error.
	Outcome string `json:",omitempty"`
	// Check is the label of a save that the member should be able to restore.
	Check string `json:",omitempty"`
	// Restore is the label of a save to return to.
	Restore string `json:",omitempty"`
	// Order replaces the order in force, if it is the later one.
	Order *Order `json:",omitempty"`
}

// Answer is a member's reply to any Question.
type Answer struct {
	// Host says that this is no simulation, but the observer that an HLA server keeps in a federation.
	Host    bool
	Filters map[string]string `json:",omitempty"`
	Status  MemberStatus
	Missing []string                     `json:",omitempty"`
	About   map[wire.NodeID]MemberStatus `json:",omitempty"`
	// Earliest is the earliest time for which the member could ask for a save.
	Earliest simtime.Time
	// Late says that it did not ask for the save, since it has moved past SaveBy.
	Late bool `json:",omitempty"`
	// Saving says that the save whose Outcome was asked for is under way.
	Saving bool `json:",omitempty"`
	// Saved names the members of the save that was checked.
	Saved []string `json:",omitempty"`
	Error string   `json:",omitempty"`

	Order Order
	// Horizon is how far the member has handled events, Position how far the order has let time run on, and Goal what it waits for.
	Horizon, Position, Goal simtime.Time
	// Costs says how long the member has waited for each of the others.
	Costs map[string]time.Duration
}

func (c *Core) onAsk(m *member, r *wire.Reader) {
	number, text := r.Uint(), r.Bytes()
	var q Question
	if json.Unmarshal(text, &q) != nil {
		r.Fail()
		return
	}
	a := Answer{About: map[wire.NodeID]MemberStatus{}, Costs: map[string]time.Duration{}}
	if err := c.obey(q, &a); err != nil {
		a.Error = err.Error()
	}
	a.Host = c.self.Observer && len(c.config.Card) > 0
	a.Status, a.Missing, a.Earliest = c.Status(), c.missing(), c.bound().Time
	a.Order, a.Horizon, a.Position, a.Goal = c.steering.Order, c.horizon.Time, c.position(), c.goal().Time
	for _, o := range c.members.list {
		a.Costs[o.Name] += o.cost
	}
	a.Saving = slices.ContainsFunc(c.saves.list, func(s *save) bool { return s.Label == q.Outcome })
	if last := c.saves.last; !a.Saving && a.Error == "" && last != nil && last.Label == q.Outcome && last.why != "" {
		a.Error = fmt.Sprintf("the save %q was aborted: %s", last.Label, last.why)
	}
	for _, id := range q.About {
		if o := c.members.byID[id]; o != nil && o.greeted() {
			a.About[id] = o.status()
		}
	}
	text, _ = json.Marshal(a) // it holds nothing that could fail
	c.tell(c.to(m), c.control(record.Answer).Uint(number).Bytes(text))
	if q.Restore != "" {
		c.Restart(q.Restore, uint64(m.id)+number)
	}
}

func (c *Core) obey(q Question, a *Answer) (err error) {
	switch {
	case q.Filters:
		a.Filters = c.filters()
	case q.Order != nil:
		c.follow(steer{Order: *q.Order, Anchored: c.joining.running && c.regulating()})
	case q.Evict != "":
		err = c.Evict(q.Evict, "evicted by an operator")
	case q.Save != "":
		if a.Late = c.bound().Time > q.SaveBy; a.Late {
			break
		}
		if err = c.maySave(q.Save); err == nil {
			err = c.requestSave(q.Save, c.bound().Time, false)
		}
	case q.Check != "" && (c.regulating() || c.config.Federate):
		var info SaveInfo
		info, err = c.check(q.Check)
		a.Saved = info.Members
	}
	return err
}

// filters returns the text of each of our filters, by class.
func (c *Core) filters() map[string]string {
	texts := map[string]string{}
	for class, s := range c.declared().Classes {
		if s.Filter != "" {
			texts[class] = s.Filter
		}
	}
	return texts
}
