package hla

import (
	"slices"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/simtime"
)

// retractions remembers the messages that may yet be taken back. A handle is its sender's plus a count.
type retractions struct {
	// sent holds the stamps of our latest messages. Those before them are past taking back.
	sent  []simtime.Time
	first int // the place in sent of the first that may not be
	count uint64
	// deleted are the objects whose deletion may be taken back.
	deleted map[uint64]*instance

	// early are the messages that were delivered ahead of their time.
	early   []earlyMessage
	pruneAt int
}

type earlyMessage struct {
	handle handle
	stamp  simtime.Time
}

func init() { do(running, (*federate).retract) }

// noteSent counts a message that was sent in time order.
func (f *federate) noteSent(stamp simtime.Time) {
	r := &f.time.retractions
	for earliest := f.core.Earliest(); r.first < len(r.sent) && r.sent[r.first] <= earliest && !f.time.advancing(); r.first++ {
		if len(r.deleted) > 0 {
			delete(r.deleted, r.count-uint64(len(r.sent)-r.first-1))
		}
	}
	if r.first > len(r.sent)/2 {
		r.sent, r.first = slices.Delete(r.sent, 0, r.first), 0
	}
	r.sent, r.count = append(r.sent, stamp), r.count+1
}

func (f *federate) retract(request *pb.RetractRequest) error {
	if err := f.mustRegulate(); err != nil {
		return err
	}
	r := &f.time.retractions
	number := uint64(handleOf(request.GetRetraction()) - f.self.handle)
	if number == 0 || number > r.count {
		return throw("InvalidMessageRetractionHandle", "%s has sent no message with the handle %.16x", f.name, request.GetRetraction().GetData())
	}
	i := len(r.sent) - 1 - int(r.count-number)
	if i < 0 || f.core.Retract(number, r.sent[i]) != nil {
		return throw("MessageCanNoLongerBeRetracted", "a message can be taken back once, and only while its time is after %s", f.clock.text(f.earliest()))
	}
	r.sent[i] = 0
	if o := r.deleted[number]; o != nil {
		delete(r.deleted, number)
		f.addInstance(o)
	}
	return nil
}

// noteEarly remembers a message that its sender could still take back.
func (f *federate) noteEarly(h handle, stamp simtime.Time) {
	r := &f.time.retractions
	if len(r.early) >= r.pruneAt {
		galt, defined := f.core.GALT()
		if f.core.Now() < galt || !defined { // or GALT only repeats our own time
			r.early = slices.DeleteFunc(r.early, func(m earlyMessage) bool { return m.stamp < galt })
		}
		const most = 1 << 20
		r.early = slices.Delete(r.early, 0, max(len(r.early)-most, 0))
		r.pruneAt = 2*len(r.early) + 1024
	}
	r.early = append(r.early, earlyMessage{h, stamp})
}

func (f *federate) onRetracted(h handle) {
	if slices.ContainsFunc(f.time.retractions.early, func(m earlyMessage) bool { return m.handle == h }) {
		f.push(&pb.RequestRetraction{Retraction: &pb.MessageRetractionHandle{Data: h.bytes()}})
	}
}
