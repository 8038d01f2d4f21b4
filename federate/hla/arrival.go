package hla

import (
	"cmp"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/fedpro/pb"
)

// message is a callback that carries an update, an interaction or a removal.
type message interface {
	pb.Message
	GetProducingFederate() *pb.FederateHandle
	GetUserSuppliedTag() []byte
}

// arrival is a message in our terms. A decoded callback is scattered over dozens of objects, which is too slow to hold.
type arrival struct {
	what   alsp.EventType
	class  *class  // nil if the message is about something that we do not know
	object *object // nil for an interaction
	values []value
	at     alsp.Time
	from   string
	tagged bool // as repeated or resigned
}

type value struct {
	slot int
	data []byte
}

type arrivals struct {
	read []value // of the message at hand

	// ties are events of one time, held until there can be no more of them. They point into the next two.
	ties       []arrival
	tiedValues []value
	tiedData   []byte
}

func (l *link) stamp(at *pb.LogicalTime, order pb.OrderType) alsp.Time {
	if order != pb.OrderType_TIMESTAMP {
		return alsp.Untimed
	}
	return l.decode(at)
}

func (l *link) removal(handle *pb.ObjectInstanceHandle) arrival {
	o := l.byHandle.get(handle.GetData())
	if o == nil {
		return arrival{}
	}
	return arrival{what: alsp.Delete, class: o.class, object: o}
}

func (l *link) reflection(handle *pb.ObjectInstanceHandle, values *pb.AttributeHandleValueMap) arrival {
	a := l.removal(handle)
	if a.what, a.values = alsp.Update, l.read[:0]; a.class != nil {
		for _, pair := range values.GetAttributeHandleValue() {
			a.add(pair.GetAttributeHandle().GetData(), pair.Value, 1)
		}
	}
	l.read = a.values
	return a
}

func (l *link) interaction(kind *pb.InteractionClassHandle, values *pb.ParameterHandleValueMap) arrival {
	a := arrival{what: alsp.Interaction, class: l.kinds[string(kind.GetData())], values: l.read[:0]}
	if a.class != nil {
		for _, pair := range values.GetParameterHandleValue() {
			a.add(pair.GetParameterHandle().GetData(), pair.Value, 0)
		}
	}
	l.read = a.values
	return a
}

func (a *arrival) add(handle, data []byte, firstSlot int) {
	if slot, ok := a.class.slotOf(handle, firstSlot+len(a.values)); ok {
		a.values = append(a.values, value{slot, data})
	}
}

func (l *link) receive(m message, a arrival, at alsp.Time) {
	tag := m.GetUserSuppliedTag()
	a.at, a.from = at, l.nameOf(m.GetProducingFederate())
	a.tagged = a.what == alsp.Update && string(tag) == repeatedTag || a.what == alsp.Delete && string(tag) == resignedTag
	switch {
	case a.class == nil:
	case at == alsp.Untimed:
		l.apply(&a)
	default:
		if len(l.ties) > 0 && l.ties[0].at != at {
			l.applyTies()
		}
		l.hold(a)
	}
	pb.Recycle(m)
}

func (h *arrivals) hold(a arrival) {
	first := len(h.tiedValues)
	for _, v := range a.values {
		start := len(h.tiedData)
		h.tiedData = append(h.tiedData, v.data...)
		h.tiedValues = append(h.tiedValues, value{v.slot, slices.Clip(h.tiedData[start:])})
	}
	a.values = h.tiedValues[first:]
	h.ties = append(h.ties, a)
}

// applyTies orders by sender what HLA leaves in any order.
func (l *link) applyTies() {
	slices.SortStableFunc(l.ties, func(a, b arrival) int { return cmp.Compare(a.from, b.from) })
	for i := range l.ties {
		l.apply(&l.ties[i])
	}
	clear(l.ties)
	l.ties, l.tiedValues, l.tiedData = l.ties[:0], l.tiedValues[:0], l.tiedData[:0]
}

func (l *link) apply(a *arrival) {
	switch l.event = (alsp.Event{Time: a.at, From: a.from}); {
	case a.object == nil:
		l.interacted(a)
	case a.object.gone:
	case a.what == alsp.Delete:
		l.removed(a)
	default:
		l.reflect(a)
	}
}
