package hla

import (
	"cmp"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/refusal"
)

// HLA moves ownership outside of time, so the link picks the moments. It divests when the release's time is the
// earliest that it may send at. It asks when it has been granted the request's time, by which all earlier releases
// have been made, and stands still until the RTI answers. It shows the answer one lookahead later.

// attributesOf returns the object and the slots of a request.
func (l *link) attributesOf(id alsp.ObjectID, at alsp.Time, attributes []string) (*object, []int, error) {
	o, err := l.subject(id, at)
	if err != nil {
		return nil, nil, err
	}
	slots, err := slotsOf(o.class.Class, attributes)
	slices.Sort(slots)
	return o, slices.Compact(slots), cmp.Or(err, l.registerPending())
}

// Release gives attributes up.
func (l *link) Release(id alsp.ObjectID, at alsp.Time, attributes []string) error {
	o, slots, err := l.attributesOf(id, at, attributes)
	for i := 0; i < len(slots) && err == nil; i++ {
		err = l.checkOwned(o, slots[i])
	}
	if err != nil {
		return err
	}
	if at <= l.earliest() {
		return l.release(o, slots)
	}
	l.plan(task{At: at - l.config.Lookahead, Job: releasing, object: o, Slots: slots})
	return nil
}

func (l *link) release(o *object, slots []int) error {
	return l.divest(o, slices.DeleteFunc(slots, func(slot int) bool { return !o.owns(slot) }))
}

func (l *link) divest(o *object, slots []int) error {
	if len(slots) == 0 {
		return nil
	}
	for _, slot := range slots {
		o.Slots[slot].Lock = store.Gone
	}
	return l.send(&pb.UnconditionalAttributeOwnershipDivestitureRequest{ObjectInstance: &o.handle, Attributes: o.class.set(slots)})
}

// Acquire asks for attributes. An owner that is no link may hand one over after it was Denied.
func (l *link) Acquire(id alsp.ObjectID, at alsp.Time, attributes []string) error {
	o, slots, err := l.attributesOf(id, at, attributes)
	if err != nil {
		return err
	}
	for _, slot := range slots {
		if name := o.class.Attributes[slot].Name; o.class.published == nil || !o.class.published[slot] {
			return refusal.New(refusal.NotPublished, "%s does not publish %s of %s", l.config.Name, name, o.class.Name)
		} else if o.owns(slot) {
			return refusal.New(refusal.State, "%s owns %s of %v already", l.config.Name, name, id)
		}
	}
	l.plan(task{At: at, Job: acquiring, object: o, Slots: slots})
	return nil
}

// acquisition is a request that only the RTI has yet to answer.
type acquisition struct {
	slots []int
	at    alsp.Time
}

func (l *link) acquire(o *object, slots []int, at alsp.Time) error {
	if l.byID.Get(o.id) != o {
		return nil
	}
	var free, asked []int
	pending := l.acquiring[o]
	for _, slot := range slots {
		switch {
		case o.Slots[slot].Lock != store.Gone || slices.Contains(pending.slots, slot): // the earlier answer serves
		case slices.Contains(o.asking, slot):
			asked = append(asked, slot)
		default:
			free = append(free, slot)
		}
	}
	if l.tell(alsp.Denied, o, asked, at); len(free) == 0 {
		return nil
	}
	l.acquiring[o] = acquisition{append(pending.slots, free...), at}
	return l.send(&pb.AttributeOwnershipAcquisitionIfAvailableRequest{ObjectInstance: &o.handle, DesiredAttributes: o.class.set(free)})
}

// answered takes the RTI's answer to an acquisition, or the owner's to the request that follows a denial.
func (l *link) answered(handle *pb.ObjectInstanceHandle, attributes *pb.AttributeHandleSet, answer alsp.EventType) error {
	o := l.byHandle.get(handle.GetData())
	if o == nil {
		return nil
	}
	slots := o.class.slotsIn(attributes)
	a := l.acquiring[o]
	var first, late []int
	for _, slot := range slots {
		if answer == alsp.Granted {
			o.Slots[slot].Lock = store.Unlocked // ours, but the federate has yet to be told
		}
		if slices.Contains(a.slots, slot) {
			first = append(first, slot)
		} else if answer == alsp.Granted {
			late = append(late, slot)
		}
	}
	isAnswered := func(slot int) bool { return slices.Contains(slots, slot) }
	o.asking, a.slots = slices.DeleteFunc(o.asking, isAnswered), slices.DeleteFunc(a.slots, isAnswered)
	if l.acquiring[o] = a; len(a.slots) == 0 {
		delete(l.acquiring, o)
	}
	l.tell(answer, o, late, alsp.Untimed)
	if l.tell(answer, o, first, a.at); answer == alsp.Granted || len(first) == 0 {
		return nil
	}
	o.asking = append(o.asking, first...)
	return l.send(&pb.AttributeOwnershipAcquisitionRequest{ObjectInstance: &o.handle, DesiredAttributes: o.class.set(first)})
}

// tell shows the outcome of a request that was made at a time.
func (l *link) tell(outcome alsp.EventType, o *object, slots []int, at alsp.Time) {
	if len(slots) == 0 {
		return
	}
	if at == alsp.Untimed {
		l.show(outcome, o, slots, at)
		return
	}
	l.plan(task{At: at.Plus(l.config.Lookahead), Job: showing, object: o, Slots: slots, Outcome: outcome})
}

func (l *link) show(outcome alsp.EventType, o *object, slots []int, at alsp.Time) {
	if l.byID.Get(o.id) != o {
		return
	}
	slices.Sort(slots)
	for _, slot := range slots {
		if l.values = append(l.values, alsp.Field{Attribute: o.class.Attributes[slot], Slot: slot}); outcome == alsp.Granted {
			o.Slots[slot].Lock = store.Locked
		}
	}
	l.event = alsp.Event{Time: at}
	l.deliver(outcome, o.class, o.id, "")
}

// deny refuses to hand attributes over, and tells the federate that they are wanted.
func (l *link) deny(m *pb.RequestAttributeOwnershipRelease) error {
	o := l.byHandle.get(m.GetObjectInstance().GetData())
	if o == nil {
		return nil
	}
	slots := slices.DeleteFunc(o.class.slotsIn(m.CandidateAttributes), func(slot int) bool { return o.Slots[slot].Lock == store.Gone })
	if len(slots) == 0 {
		return nil
	}
	err := l.send(&pb.AttributeOwnershipReleaseDeniedRequest{ObjectInstance: &o.handle, Attributes: o.class.set(slots)})
	l.show(alsp.Wanted, o, slots, alsp.Untimed)
	return err
}
