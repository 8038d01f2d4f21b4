package acm

import (
	"cmp"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// This file holds what HLA adds to messages, and what its front end asks about members and objects.

// Extras is what came with the latest delivery besides the Event. It is valid as long as that.
type Extras struct {
	// Stamp is the time that the sender gave the message, even if it was not delivered in time order.
	Stamp simtime.Time
	// Retraction is the number under which the sender can take the message back, or 0.
	Retraction uint64
	// Annex is what the sender gave to Annotate, or the payload of a Signal.
	Annex []byte
	// Recalled says that the values come from what a member has stored, not from an update.
	Recalled bool
}

// Extras returns the rest of the latest delivery.
func (c *Core) Extras() *Extras { return &c.out.extras }

// Annotate gives the next Update, Interact or Delete an annex and a retraction number, either of which may be empty.
// The annex must not change until then. It applies to that call only, even if the call is refused.
func (c *Core) Annotate(annex []byte, retraction uint64) {
	c.annotation = annotation{annex, retraction << record.RetractionShift}
}

type annotation struct {
	annex []byte
	aux   uint64
}

func (c *Core) takeAnnotation() (a annotation) {
	if c.config.Federate {
		a, c.annotation = c.annotation, annotation{}
	}
	return a
}

// transmitMessage sends a finished message behind its annex.
func (c *Core) transmitMessage(to *audience, when tag, b, annex []byte) {
	if len(annex) > 0 {
		c.annexed = record.End(append(record.Begin(c.annexed, record.Annex, when), annex...))
		c.transmit(to, when, c.annexed)
	}
	c.transmit(to, when, b)
}

// noteExtras prepares for a delivery from r, whose turn has come. It reports whether there is anything left to handle.
func (c *Core) noteExtras(r *record.Record) bool {
	if r.Kind == record.Annex {
		c.out.annex = r.Body
		return false
	}
	c.out.extras, c.out.annex = Extras{Stamp: r.When.Time, Annex: c.out.annex, Recalled: r.Kind > record.Delete}, nil
	if r.Kind <= record.Delete {
		var s record.Subject
		s.Parse(r.Body)
		c.out.extras.Retraction = s.Aux >> record.RetractionShift
	}
	if c.wait.run.Tag.Time < 0 {
		r.When = record.Dispatch
	}
	return true
}

// Announce makes an object known at once, under a name that everyone who learns of it can read with NameOf.
func (c *Core) Announce(id model.ObjectID, name string) error {
	c.announcing = append(c.announcing[:0], name...)
	defer func() { c.announcing = c.announcing[:0] }()
	return c.Update(id, simtime.Untimed, nil)
}

// NameOf returns the name that an object was announced under, or "".
func (c *Core) NameOf(id model.ObjectID) string {
	if o := c.known(id); o != nil {
		return string(o.Value(0))
	}
	return ""
}

// HolderOf returns the member that owns an attribute or last did, as far as we have heard, or "" if it has left.
func (c *Core) HolderOf(id model.ObjectID, slot int) string {
	if o := c.known(id); o != nil && slot < len(o.Slots) {
		return holderName(o, slot)
	}
	return ""
}

// MemberInfo describes another member that has started and has not left.
type MemberInfo struct {
	Name     string
	ID       wire.NodeID
	Federate bool
	Observer bool
	Card     []byte
}

// Members returns the other members.
func (c *Core) Members() []MemberInfo { return describeMembers(c.filter((*member).live)) }

// Admitted is Members with those that have yet to start.
func (c *Core) Admitted() []MemberInfo { return describeMembers(c.filter((*member).accepted)) }

func describeMembers(members []*member) (infos []MemberInfo) {
	for _, m := range members {
		infos = append(infos, MemberInfo{m.Name, m.id, m.federate, m.Observer, m.card})
	}
	return infos
}

// Attached counts the other nodes, whether they are members or not.
func (c *Core) Attached() (count int) {
	for _, m := range c.members.byPeer {
		if m != nil {
			count++
		}
	}
	return count
}

// Version changes whenever the members or their subscriptions may have.
func (c *Core) Version() uint64 { return c.members.version }

// SetCard changes Config.Card for the members that we have yet to meet.
func (c *Core) SetCard(card []byte) { c.config.Card = card }

// Owns reports whether we may update an attribute.
func (c *Core) Owns(id model.ObjectID, slot int) bool { return lockOf(c.known(id), slot).Owned() }

// NativesWant reports whether a member that is no federate subscribes to an attribute of a class.
func (c *Core) NativesWant(class *model.Class, slot int) bool {
	return c.find(func(m *member) bool { return m.live() && !m.federate && m.wants.Wants[class.Index].Has(slot) }) != nil
}

// NativesWantKind is NativesWant for interactions.
func (c *Core) NativesWantKind(kind *model.Class) bool {
	return c.find(func(m *member) bool { return m.live() && !m.federate && m.wants.Passes[kind.Index] }) != nil
}

// Signal sends a payload to one federate, or with "" to all the others. It arrives as a Signal, among our dispatches.
func (c *Core) Signal(to string, payload []byte) error {
	b := append(c.control(record.Signal), payload...)
	if err := cmp.Or(c.ready(), checkSize(b)); err != nil {
		return err
	}
	c.tell(c.among(func(m *member) bool { return m.live() && m.federate && (to == "" || m.Name == to) }), b)
	return nil
}

func (c *Core) deliverBare(t EventType, from *member) {
	c.out.event, c.out.ready = Event{Type: t, Time: simtime.Untimed, From: from.Name}, true
}

// Retract takes back a message that was sent with that retraction number and stamp. Whoever has had it
// already gets a Retracted.
func (c *Core) Retract(retraction uint64, stamp simtime.Time) error {
	if err := c.ready(); err != nil {
		return err
	}
	if floor := c.floor(); stamp <= floor.Time || retraction == 0 {
		return refusal.New(refusal.TooEarly, "a message stamped %v can no longer be taken back: only those after %v can", stamp, floor.Time)
	}
	c.outlook = nil
	void(c.own.Runs(), c.self, retraction, stamp, func(r *record.Record, s *record.Subject) {
		if o := c.originOf(c.self, s.Origin).Get(s.Number); o != nil && r.Kind == record.Delete {
			o.Doomed = false
			delete(c.doomed, o)
		}
	})
	c.tell(c.toStarted(), c.control(record.Retract).Uint(retraction).Fixed(uint64(stamp)))
	return nil
}

// void blanks a message in the runs, and reports whether it was there.
func void(runs []*run, from *member, retraction uint64, stamp simtime.Time, before func(*record.Record, *record.Subject)) (found bool) {
	for _, queued := range runs {
		if queued.From != from || queued.Tag.Time != stamp {
			continue
		}
		record.Each(queued.Data, func(r *record.Record) {
			var s record.Subject
			if _, ok := s.Parse(r.Body); ok && r.Kind <= record.Delete && s.Aux>>record.RetractionShift == retraction {
				before(r, &s)
				r.Void()
				found = true
			}
		})
	}
	return found
}

func (c *Core) onRetract(m *member, r *wire.Reader) {
	retraction, stamp := r.Uint(), record.ReadTime(r)
	if !void(c.events.Runs(), m, retraction, stamp, func(*record.Record, *record.Subject) {}) && c.config.Federate {
		c.enqueue(m, record.Dispatch, c.control(record.Retracted).Uint(retraction))
	}
}
