package hla

import (
	"fmt"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/numbered"
	"github.com/alsp/alsp/internal/refusal"
)

// registrationBatch is how many objects and updates wait for registration before it is begun without a wait.
const registrationBatch = 2048

// object is one of ours or a ghost. Its values are those last sent or received.
type object struct {
	store.Object
	id        alsp.ObjectID
	class     *class
	handle    pb.ObjectInstanceHandle // empty until it is registered
	announced bool                    // we have sent an update of it
	gone      bool
	asking    []int // slots whose owner has yet to answer us
}

func (o *object) owns(slot int) bool { return o.Slots[slot].Lock.Owned() }

type objects struct {
	byID     numbered.Index[object]
	byHandle byHandle
	numbers  store.Numbers // of the objects that we have registered

	acquiring map[*object]acquisition

	// Naming an object takes two round trips, so many share them, and their updates wait.
	unregistered []*object
	postponed    []update
}

func newObjects() objects {
	return objects{byHandle: byHandle{others: map[string]*object{}}, numbers: store.Numbers{}, acquiring: map[*object]acquisition{}}
}

func (l *link) add(id alsp.ObjectID, c *class) *object {
	o := &object{id: id, class: c}
	o.Latest.Time = alsp.Untimed
	o.Fit(len(c.Attributes))
	l.byID.Set(id, o)
	return o
}

func (l *link) OwnsPart(id alsp.ObjectID) bool {
	o := l.byID.Get(id)
	return o != nil && slices.ContainsFunc(o.Slots, func(s store.Slot) bool { return s.Lock.Owned() })
}

func (l *link) remove(o *object) {
	o.gone = true
	l.byHandle.set(o.handle.Data, nil)
	delete(l.acquiring, o)
	if l.byID.Get(o.id) == o {
		l.byID.Set(o.id, nil)
	}
}

func (l *link) known(id alsp.ObjectID) (*object, error) {
	if o := l.byID.Get(id); o != nil && o.Shown {
		return o, nil
	}
	return nil, refusal.New(refusal.Unknown, "%s knows no object %v", l.config.Name, id)
}

// Register makes the object instance named NAME:number. The RTI hears of it at the next wait at the latest.
func (l *link) Register(number uint64, className string, unowned []string) error {
	c, err := l.publishedClass(className, false)
	if err != nil {
		return err
	}
	slots, err := slotsOf(c.Class, unowned)
	if err != nil {
		return err
	}
	id := alsp.ObjectID{Origin: l.config.Name, Number: number}
	if l.numbers.Has(number) || l.byID.Get(id) != nil {
		return refusal.New(refusal.Duplicate, "%v has been registered already", id)
	}
	o := l.add(id, c)
	for slot, published := range c.published {
		if published && !slices.Contains(slots, slot) {
			o.Slots[slot].Lock = store.Locked
		}
	}
	l.numbers.Add(number)
	o.Shown, l.unregistered = true, append(l.unregistered, o)
	return l.limitPending()
}

func (l *link) limitPending() error {
	if len(l.unregistered)+len(l.postponed) < registrationBatch {
		return nil
	}
	return l.registerPending()
}

func (l *link) registerPending() error {
	if len(l.unregistered) == 0 {
		return nil
	}
	batch, updates := l.unregistered, l.postponed
	l.unregistered, l.postponed = nil, nil
	err := l.registerAll(batch)
	for i := 0; i < len(updates) && err == nil; i++ {
		err = l.sendUpdate(&updates[i])
	}
	return err
}

func (l *link) registerAll(batch []*object) error {
	names, requests := make([]string, len(batch)), make([]pb.Message, len(batch))
	for i, o := range batch {
		names[i] = o.id.String()
		requests[i] = &pb.RegisterObjectInstanceWithNameRequest{ObjectClass: o.class.asObjectClass(), ObjectInstanceName: names[i]}
	}
	if err := l.reserve(names); err != nil {
		return err
	}
	answers, err := fedpro.AskAll[*pb.RegisterObjectInstanceWithNameResponse](l.ctx, l.client, requests)
	for i := 0; i < len(batch) && err == nil; i++ {
		o := batch[i]
		o.handle.Data = answers[i].GetResult().GetData()
		l.byHandle.set(o.handle.Data, o)
		err = l.divest(o, slotsWhere(o.class.Class, func(slot int) bool { return o.class.published[slot] && !o.owns(slot) }))
	}
	return err
}

// reserve may run inside a handler, so it puts other callbacks aside.
func (l *link) reserve(names []string) error {
	if err := l.send(&pb.ReserveMultipleObjectInstanceNamesRequest{ObjectInstanceNames: names}); err != nil {
		return err
	}
	for {
		callback, err := l.callback()
		if err != nil {
			return fmt.Errorf("reserving the name %s: %w", names[0], err)
		}
		switch m := callback.(type) {
		case *pb.MultipleObjectInstanceNameReservationSucceeded:
			return nil
		case *pb.MultipleObjectInstanceNameReservationFailed:
			return refusal.New(refusal.Duplicate, "the RTI has given away one of the object names %.200q", fmt.Sprint(m.ObjectInstanceNames))
		}
		if _, err := l.putAside(callback); err != nil {
			return err
		}
	}
}
