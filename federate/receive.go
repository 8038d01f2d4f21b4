package federate

import (
	"fmt"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate/codec"
)

// receive is the Handler of every wait.
func (f *Federate) receive(e *alsp.Event) {
	defer f.catchPanic()
	if e.Time != alsp.Untimed && e.Type <= alsp.Wanted {
		if f.promised = max(f.promised, f.now, e.Time); e.Time > f.now {
			f.moveTo(e.Time)
		}
	}
	for _, m := range f.open {
		m.pending = append(m.pending, e.Clone())
	}
	if f.handOver(e, false); len(f.replays) > 0 {
		f.replay()
	}
}

// handOver applies a message and calls its callbacks. One that comes again after a return has been applied.
func (f *Federate) handOver(e *alsp.Event, again bool) {
	f.event = e
	switch e.Type {
	case alsp.Interaction:
		f.receiveInteraction(e)
	case alsp.Create, alsp.Update:
		f.receiveValues(e, again)
	case alsp.Delete:
		if o := f.find(e.Object); o != nil && !o.hidden && !again {
			f.forget(o, e.Reason == "filtered")
			f.notify(o, removed, nil)
		}
	case alsp.Granted:
		f.receiveOwnership(e, granted, again)
	case alsp.Denied:
		f.receiveOwnership(e, denied, again)
	case alsp.Wanted:
		f.receiveOwnership(e, wanted, again)
	case alsp.Aborted:
		f.config.Logger.Warn("a save has failed", "member", f.config.Name, "label", e.Label, "reason", e.Reason)
		fallthrough
	default:
		f.callEach(f.general[noticing], nil, nil)
	}
	f.event = nil
}

// decode stores the values of an event that have a place among so many slots. It marks them in an object's flags.
func (f *Federate) decode(e *alsp.Event, v *view, into codec.Message, slots int, flags []flags) {
	d := &f.decoder
	for i := range e.Values {
		field := &e.Values[i]
		slot := v.slots[field.Slot]
		if slot < 0 || slot >= slots {
			continue
		}
		if d.Fresh = false; flags != nil {
			d.Fresh, flags[slot] = flags[slot]&lent != 0, flags[slot]&^(lent|changed)|known
		}
		d.Begin(field.Data)
		into.Decode(d, slot)
		if err := d.End(); err != nil {
			f.cannotDecode(e, field, err)
		}
	}
}

func (f *Federate) cannotDecode(e *alsp.Event, field *alsp.Field, err error) {
	subject := e.Class.Name
	if e.Type != alsp.Interaction {
		subject += " " + e.Object.String()
	}
	f.must(fmt.Errorf("%s of %s from %s is no valid %v: %w", field.Attribute.Name, subject, e.From, field.Attribute.Type, err))
}

func (f *Federate) receiveValues(e *alsp.Event, again bool) {
	v, o := f.viewOf(e.Class, false), f.find(e.Object)
	if e.Type == alsp.Create && !again && v.class != nil {
		if o == nil || o.isGone() { // a member that rejoined may have used its number again
			o = f.newObject(v.class, e.Object)
		}
		o.hidden = false
	}
	if o == nil {
		return
	}
	if !again {
		f.decode(e, v, o.self, len(o.flags), o.flags)
	}
	if e.Type == alsp.Create {
		f.notify(o, discovered, nil)
	}
	f.notify(o, updated, nil)
}

// notify calls the callbacks of an object's class, and then those of each class above.
func (f *Federate) notify(o *Object, kind int, a Attribute) {
	for c, part := o.class, o.self; ; c, part = c.parent, c.Up(part) {
		if a == nil || a.Describe().Slot < len(c.attributes) {
			f.callEach(c.callbacks[kind], part, a)
		}
		if c.parent == nil {
			return
		}
	}
}

func (f *Federate) receiveOwnership(e *alsp.Event, kind int, again bool) {
	v, o := f.viewOf(e.Class, false), f.find(e.Object)
	if o == nil {
		if kind == granted && !again {
			f.giveBack(e)
		}
		return
	}
	var slots []int
	for _, field := range e.Values {
		if v.slots[field.Slot] >= 0 {
			slots = append(slots, v.slots[field.Slot])
		}
	}
	for i := 0; i < len(slots) && kind == granted && !again; i++ {
		o.flags[slots[i]] = o.flags[slots[i]]&^sent | owned
	}
	for _, slot := range slots {
		f.notify(o, kind, o.class.attributes[slot])
	}
}

// giveBack releases what was granted after its ghost had failed the filter, or nobody could ever have it.
func (f *Federate) giveBack(e *alsp.Event) {
	var names []string
	for _, field := range e.Values {
		names = append(names, field.Attribute.Name)
	}
	_ = f.link.Release(e.Object, f.Earliest(), names) // refused if we have deleted it; a broken link fails the wait
}

// receiveInteraction decodes an interaction once for each kind, at or above its own, that has callbacks.
func (f *Federate) receiveInteraction(e *alsp.Event) {
	v := f.viewOf(e.Class, true)
	for c := v.class; c != nil; c = c.parent {
		if len(c.callbacks[received]) == 0 {
			continue
		}
		missing := len(c.names)
		for i := range e.Values {
			if slot := v.slots[e.Values[i].Slot]; slot >= 0 && slot < len(c.names) {
				missing--
			}
		}
		if missing > 0 {
			c.clear()
		}
		f.decode(e, v, c.incoming, len(c.names), nil)
		f.callEach(c.callbacks[received], c.incoming, nil)
	}
}
