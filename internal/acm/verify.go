package acm

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// Inconsistency is a fault in the distributed object database.
type Inconsistency struct {
	Object    model.ObjectID
	Attribute string
	Why       string
}

// verification compares what every member says that it holds. Members answer at different moments, so a lock
// in flight can look like a fault; only one that shows twice running counts.
type verification struct {
	round   uint64
	waiting []*member
	claims  map[model.ObjectID][]claim
	faults  []Inconsistency
	second  bool
}

type claim struct {
	by         *member
	class      int
	slot       int
	generation uint32
	owned      bool
}

// Verify begins the wait for a check of the distributed object database. Faults returns the result.
func (c *Core) Verify() error {
	err := c.free()
	if err == nil {
		c.beginWait(Verifying)
		c.askForClaims(nil)
	}
	return err
}

// Faults returns what the last Verify found.
func (c *Core) Faults() []Inconsistency { return c.verify.faults }

func (c *Core) askForClaims(suspected []Inconsistency) {
	c.calls++
	c.verify = &verification{c.calls, append(c.filter((*member).active), c.self), map[model.ObjectID][]claim{}, suspected, suspected != nil}
	to := c.among((*member).active)
	to.self = true
	c.tell(to, c.control(record.Verify).Uint(c.calls))
}

func (c *Core) onVerify(m *member, r *wire.Reader) {
	round := r.Uint()
	for _, o := range c.objects.All() {
		b := c.about(record.Claim, record.Dispatch, o, round)
		empty, asking := len(b), c.locks.open.byObject.Get(idOf(o)) != nil
		for slot := range o.Slots {
			e := record.Entry{Slot: slot, Generation: o.Tenure(slot).Generation << 1}
			if o.Slots[slot].Lock.Owned() {
				e.Generation |= 1
			}
			if o.Slots[slot].Lock != store.Gone || asking {
				b = e.Append(b)
			}
		}
		if len(b) > empty {
			c.tell(c.to(m), b)
		}
	}
	c.tell(c.to(m), c.control(record.ClaimsEnd).Uint(round))
}

func (c *Core) onClaim(in *incoming) {
	if v := c.verify; v != nil && v.round == in.Aux && v.claims != nil {
		id := model.ObjectID{Origin: c.originOf(in.from, in.Origin).Name, Number: in.Number}
		for _, e := range in.entries {
			v.claims[id] = append(v.claims[id], claim{in.from, in.Class, e.Slot, e.Generation >> 1, e.Generation&1 != 0})
		}
	}
}

func (c *Core) onClaimsEnd(from *member, r *wire.Reader) {
	if v := c.verify; v != nil && v.round == r.Uint() {
		v.waiting = without(v.waiting, from)
	}
}

func (c *Core) owesClaims(m *member) bool {
	return (m == c.self || m.live()) && slices.Contains(c.verify.waiting, m)
}

func (c *Core) stepVerify() Step {
	v := c.verify
	if c.owesClaims(c.self) || c.find(c.owesClaims) != nil {
		return Blocked
	}
	found := append(c.conflictingClaims(), c.unclaimed()...)
	if !v.second && len(found) > 0 {
		c.askForClaims(found)
		return Blocked
	}
	v.claims, v.faults = nil, slices.DeleteFunc(found, func(f Inconsistency) bool { return !slices.Contains(v.faults, f) })
	slices.SortFunc(v.faults, func(a, b Inconsistency) int {
		return cmp.Or(cmp.Compare(a.Object.Origin, b.Object.Origin), cmp.Compare(a.Object.Number, b.Object.Number),
			cmp.Compare(a.Attribute, b.Attribute), cmp.Compare(a.Why, b.Why))
	})
	return Done
}

func (c *Core) conflictingClaims() (faults []Inconsistency) {
	for id, claims := range c.verify.claims {
		slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Or(a.slot-b.slot, cmp.Compare(a.by.Name, b.by.Name)) })
		for i, a := range claims {
			ci := &c.classes[a.class]
			for _, b := range claims[i+1:] {
				if a.slot != b.slot {
					break
				}
				if a.owned && b.owned {
					faults = append(faults, Inconsistency{id, ci.slots[a.slot].Name, fmt.Sprintf("locked by both %v and %v", a.by, b.by)})
				}
			}
			if o := c.known(id); o != nil && int(o.Class) != a.class && (i == 0 || claims[i-1].class != a.class) {
				why := fmt.Sprintf("of class %s at %v, but %s at %v", ci.Name, a.by, c.classes[o.Class].Name, c.self)
				faults = append(faults, Inconsistency{id, ci.slots[0].Name, why})
			}
		}
	}
	return faults
}

// unclaimed finds attributes whose holder knows nothing of them. One that is ahead of us in time may have
// deleted the object or bequeathed it, so whatever our queue still mentions is left out.
func (c *Core) unclaimed() (faults []Inconsistency) {
	changing := map[*store.Object]bool{}
	for _, queued := range c.events.Runs() {
		record.Each(queued.Data, func(r *record.Record) {
			var s record.Subject
			if _, ok := s.Parse(r.Body); ok && (r.Kind == record.Delete || r.Kind == record.Bequest || r.Kind == record.Took) {
				changing[c.originOf(queued.From, s.Origin).Get(s.Number)] = true
			}
		})
	}
	for _, o := range c.objects.All() {
		claims := c.verify.claims[idOf(o)]
		for slot := range o.Slots {
			holder := o.Tenure(slot).Holder
			answered := c.find(func(m *member) bool { return &m.Holder == holder && m.regulates() }) != nil
			if answered && !changing[o] && c.ownerAnswers(o) && !slices.ContainsFunc(claims, func(cl claim) bool { return cl.slot == slot }) {
				faults = append(faults, Inconsistency{idOf(o), c.classes[o.Class].slots[slot].Name, "its holder " + holder.Name + " does not have it"})
			}
		}
	}
	return faults
}

// ownerAnswers reports whether the object is not about to go with its owner's departure.
func (c *Core) ownerAnswers(o *store.Object) bool {
	return !o.Doomed && c.find(func(m *member) bool { return &m.Holder == o.Owner() && m.phase == left }) == nil
}
