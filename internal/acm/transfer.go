package acm

import (
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// This file holds what HLA adds to locks. None of it gives anybody an attribute: that takes a lock request, as ever.
//
// Federates hear whenever an attribute is unlocked or taken, so one that was denied knows when to ask again. An
// unlock can be reserved for one member, which only makes the holder refuse the others. A survey finds the owners.

// Move is what comes with a Vacated, a Taken or a Surveyed.
type Move struct {
	// Attributes are those that were vacated or taken.
	Attributes []string
	// For is the member that they are reserved for, or "".
	For string
	// Tag is what the owner gave to Divest.
	Tag []byte
	// Owners has a member's name, or "", for each attribute of the survey.
	Owners []string
}

type transfers struct {
	reserved map[slotRef]*member
	surveys  []*survey // each member answers in order, so they end in order
	move     Move
}

type survey struct {
	waiting []*member
	owners  []string
}

// What a Transfer record says.
const (
	whoOwns = iota
	weOwn
	declined
)

// Move returns the rest of the latest Vacated, Taken or Surveyed. It is valid as long as the Event.
func (c *Core) Move() *Move { return &c.transfers.move }

// Divest is an untimed Unlock that tells the federates a tag. Unless to is "", only that member can lock the
// attributes, until it does, declines or leaves.
func (c *Core) Divest(id model.ObjectID, attributes []string, to string, tag []byte) error {
	acquirer := c.find(func(m *member) bool { return m.live() && m.Name == to })
	if len(tag) > record.MaxSize/2 {
		return refusal.New(refusal.Limit, "the tag takes %d bytes, and the limit is %d", len(tag), record.MaxSize/2)
	}
	o, slots, err := c.unlock(id, simtime.Untimed, attributes)
	if err != nil {
		return err
	}
	if acquirer == nil {
		to = ""
	} else {
		for _, slot := range slots {
			c.transfers.reserved[slotRef{o, slot}] = acquirer
		}
	}
	c.sayVacated(o, slots, to, tag)
	return nil
}

// withholds reports whether an attribute is reserved for another member than m.
func (t *transfers) withholds(o *store.Object, slot int, m *member) bool {
	acquirer := t.reserved[slotRef{o, slot}]
	return acquirer != nil && acquirer != m
}

// Decline gives up attributes that a holder has reserved for us.
func (c *Core) Decline(holder string, id model.ObjectID, attributes []string) {
	to := c.among(func(m *member) bool { return m.live() && m.Name == holder })
	c.tell(to, appendNamed(c.control(record.Transfer).Byte(declined), id, attributes))
}

// lapse opens to everyone those of the chosen slots that were reserved for m.
func (c *Core) lapse(m *member, o *store.Object, choose func(slot int) bool) {
	var slots []int
	for slot := range o.Slots {
		if ref := (slotRef{o, slot}); c.transfers.reserved[ref] == m && choose(slot) {
			delete(c.transfers.reserved, ref)
			slots = append(slots, slot)
		}
	}
	c.sayVacated(o, slots, "", nil)
}

// dropFromTransfers stops counting on a member that has left.
func (c *Core) dropFromTransfers(m *member) {
	if len(c.transfers.reserved) > 0 {
		for _, o := range c.objects.All() {
			c.lapse(m, o, func(int) bool { return true })
		}
	}
	for _, s := range c.transfers.surveys {
		s.waiting = without(s.waiting, m)
	}
	c.endSurveys()
}

// appendNamed names attributes, so that members whose models differ need not renumber them.
func appendNamed(b wire.Buffer, id model.ObjectID, attributes []string) wire.Buffer {
	return record.AppendNames(b.Text(id.Origin).Uint(id.Number), attributes)
}

func readNamed(r *wire.Reader) (model.ObjectID, []string) {
	return model.ObjectID{Origin: r.Text(), Number: r.Uint()}, record.ReadNames(r)
}

func (c *Core) moved(t EventType, o *store.Object, slots []int) wire.Buffer {
	attributes := make([]string, len(slots))
	for i, slot := range slots {
		attributes[i] = c.classes[o.Class].slots[slot].Name
	}
	return appendNamed(c.control(record.Moved).Byte(byte(t)), idOf(o), attributes)
}

func (c *Core) sayVacated(o *store.Object, slots []int, to string, tag []byte) {
	if federate := func(m *member) bool { return m.federate && m.live() }; len(slots) > 0 && c.find(federate) != nil {
		c.tell(c.among(federate), c.moved(Vacated, o, slots).Text(to).Bytes(tag))
	}
}

func (c *Core) noteTaken(by *member, o *store.Object, entries []record.Entry) {
	if c.config.Federate {
		slots := make([]int, len(entries))
		for i := range entries {
			slots[i] = entries[i].Slot
		}
		c.enqueue(by, record.Dispatch, c.moved(Taken, o, slots))
	}
}

func (c *Core) onMoved(from *member, r *wire.Reader) {
	t, move := EventType(r.Byte()), &c.transfers.move
	id, names := readNamed(r)
	switch t {
	case Vacated:
		*move = Move{Attributes: names, For: r.Text(), Tag: r.Bytes()}
	case Taken:
		*move = Move{Attributes: names}
	case Surveyed:
		*move = Move{Owners: names}
	default:
		r.Fail()
	}
	if r.Err() == nil && c.config.Federate {
		c.deliverBare(t, from)
		c.out.event.Object = id
	}
}

// Survey asks every member which of the attributes it owns. The answer is a Surveyed, which comes behind the
// dispatches that those members had sent when they heard the question. So a survey of nothing is a round trip.
func (c *Core) Survey(id model.ObjectID, attributes []string) {
	s := &survey{c.filter((*member).active), make([]string, len(attributes))}
	for i, name := range attributes {
		if c.owns(id, name) {
			s.owners[i] = c.self.Name
		}
	}
	c.transfers.surveys = append(c.transfers.surveys, s)
	c.tell(c.among((*member).active), appendNamed(c.control(record.Transfer).Byte(whoOwns), id, attributes))
	c.endSurveys()
}

func (c *Core) owns(id model.ObjectID, attribute string) bool {
	o := c.known(id)
	if o == nil {
		return false
	}
	slot, err := c.classes[o.Class].Slot(attribute)
	return err == nil && o.Slots[slot].Lock.Owned()
}

func (c *Core) endSurveys() {
	for t := &c.transfers; len(t.surveys) > 0 && len(t.surveys[0].waiting) == 0; t.surveys = t.surveys[1:] {
		c.enqueue(c.self, record.Dispatch, appendNamed(c.control(record.Moved).Byte(byte(Surveyed)), model.ObjectID{}, t.surveys[0].owners))
	}
}

func (c *Core) onTransfer(m *member, r *wire.Reader) {
	switch r.Byte() {
	case whoOwns:
		id, attributes := readNamed(r)
		b := c.control(record.Transfer).Byte(weOwn)
		for _, name := range attributes {
			b = b.Bool(c.owns(id, name))
		}
		c.tell(c.to(m), b)
	case weOwn:
		c.countAnswer(m, r)
	case declined:
		id, attributes := readNamed(r)
		if o := c.known(id); o != nil {
			c.lapse(m, o, func(slot int) bool { return slices.Contains(attributes, c.classes[o.Class].slots[slot].Name) })
		}
	default:
		r.Fail()
	}
}

func (c *Core) countAnswer(m *member, r *wire.Reader) {
	for _, s := range c.transfers.surveys {
		if at := slices.Index(s.waiting, m); at >= 0 {
			for i := range s.owners {
				if r.Bool() {
					s.owners[i] = m.Name
				}
			}
			s.waiting = slices.Delete(s.waiting, at, at+1)
			c.endSurveys()
			return
		}
	}
}
