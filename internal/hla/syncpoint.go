package hla

import (
	"bytes"
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// Every federate follows every synchronisation point, and finds for itself that all have achieved it. So the point
// outlives its registrar, and what a federate sent before achieving it comes before the callback. Every signal about
// a point describes all of it, since signals from different federates come in any order. Federates may disagree on
// whether a newcomer is in time, so the first to finish tells the others whom it has waited for.

type syncPoint struct {
	id    uint64
	label string
	tag   []byte
	// set names those to wait for, unless it is everyone.
	set      []string
	everyone bool
	closed   bool // some federate has finished
	// announced says that our federate takes part.
	announced bool
	achieved  map[string]bool // with or without success
}

type syncPoints struct {
	open     []*syncPoint
	finished map[uint64]bool
}

func init() {
	do(running, func(f *federate, r *pb.RegisterFederationSynchronizationPointRequest) error {
		return f.registerSyncPoint(r.GetSynchronizationPointLabel(), r.GetUserSuppliedTag(), nil)
	})
	do(running, func(f *federate, r *pb.RegisterFederationSynchronizationPointWithSetRequest) error {
		return f.registerSyncPoint(r.GetSynchronizationPointLabel(), r.GetUserSuppliedTag(), r.GetSynchronizationSet().GetFederateHandle())
	})
	do(running, (*federate).achieve)
	holds[syncLabels] = func(f *federate, label string) bool {
		return slices.ContainsFunc(f.syncPoints.open, func(p *syncPoint) bool { return p.label == label && !p.closed })
	}
	onSignal[topicSyncPoint] = (*federate).onSyncPoint
	onPeerJoined = append(onPeerJoined, func(f *federate, newcomer *peer) {
		for _, p := range those(f.syncPoints.open, func(p *syncPoint) bool { return !p.closed }) {
			f.signal(newcomer, f.describe(p))
		}
	})
	onPeerLeft = append(onPeerLeft, func(f *federate, gone *peer) {
		for _, p := range slices.Clone(f.syncPoints.open) {
			p.set = slices.DeleteFunc(p.set, func(name string) bool { return name == gone.name })
			delete(p.achieved, gone.name)
			f.finishSyncPoint(p)
		}
	})
}

// mostSyncBytes keeps a point within one signal.
const mostSyncBytes = 64 << 10

func (p *syncPoint) includes(name string) bool { return p.everyone || slices.Contains(p.set, name) }

func (f *federate) registerSyncPoint(label string, tag []byte, set []*pb.FederateHandle) error {
	if len(label)+len(tag) > mostSyncBytes {
		return throw("RTIinternalError", "a synchronization point's label and tag are limited to %d KiB", mostSyncBytes>>10)
	}
	fail := func(why pb.SynchronizationPointFailureReason) {
		f.push(&pb.SynchronizationPointRegistrationFailed{SynchronizationPointLabel: label, Reason: why})
	}
	p := &syncPoint{id: uint64(stream.NewID()), label: label, tag: tag, everyone: len(set) == 0}
	for _, h := range set {
		member, err := f.peer(h)
		if err != nil {
			return err
		}
		if !member.present || !member.federate {
			fail(pb.SynchronizationPointFailureReason_SYNCHRONIZATION_SET_MEMBER_NOT_JOINED)
			return nil
		}
		p.set = append(p.set, member.name)
	}
	f.claim(syncLabels, []string{label}, func(won bool) {
		if !won {
			fail(pb.SynchronizationPointFailureReason_SYNCHRONIZATION_POINT_LABEL_NOT_UNIQUE)
			return
		}
		f.push(&pb.SynchronizationPointRegistrationSucceeded{SynchronizationPointLabel: label})
		f.broadcast(f.describe(p))
		f.openSyncPoint(p)
	})
	return nil
}

// describe tells of a point, and of how our federate stands with it.
func (f *federate) describe(p *syncPoint) wire.Buffer {
	success, achieved := p.achieved[f.name]
	b := topicSyncPoint.begin().Fixed(p.id).Text(p.label).Bytes(p.tag)
	return record.AppendNames(b, p.set).Bool(p.everyone).Bool(p.closed).Bool(achieved).Bool(success)
}

func (f *federate) openSyncPoint(p *syncPoint) {
	p.achieved, f.syncPoints.open = map[string]bool{}, append(f.syncPoints.open, p)
	if p.announced = p.includes(f.name); p.announced {
		f.push(&pb.AnnounceSynchronizationPoint{SynchronizationPointLabel: p.label, UserSuppliedTag: p.tag})
	}
}

func (f *federate) onSyncPoint(from *peer, r *wire.Reader) {
	told := &syncPoint{id: r.Fixed(), label: r.Text(), tag: bytes.Clone(r.Bytes()), set: record.ReadNames(r), everyone: r.Bool(), closed: r.Bool()}
	if f.syncPoints.finished[told.id] {
		return
	}
	p := told
	if i := slices.IndexFunc(f.syncPoints.open, func(p *syncPoint) bool { return p.id == told.id }); i >= 0 {
		p = f.syncPoints.open[i]
	} else {
		f.openSyncPoint(p)
	}
	if told.closed {
		p.set, p.everyone, p.closed = told.set, false, true
	}
	if achieved, success := r.Bool(), r.Bool(); achieved {
		p.achieved[from.name] = success
	}
	f.finishSyncPoint(p)
}

func (f *federate) achieve(r *pb.SynchronizationPointAchievedRequest) error {
	for _, p := range f.syncPoints.open {
		if _, achieved := p.achieved[f.name]; p.label == r.GetSynchronizationPointLabel() && p.announced && !achieved {
			p.achieved[f.name] = r.GetSuccessfully()
			f.broadcast(f.describe(p))
			f.finishSyncPoint(p)
			return nil
		}
	}
	return throw("SynchronizationPointLabelNotAnnounced", "%q has not been announced to %s, or it has achieved it already", r.GetSynchronizationPointLabel(), f.name)
}

// finishSyncPoint ends a point if nobody is left to wait for.
func (f *federate) finishSyncPoint(p *syncPoint) {
	members := those(f.federates(), func(m *peer) bool { return p.includes(m.name) })
	if p.announced {
		members = append(members, f.self)
	}
	var set []string
	failed := new(pb.FederateHandleSet)
	for _, m := range members {
		success, achieved := p.achieved[m.name]
		if !achieved {
			return
		}
		if set = append(set, m.name); !success {
			failed.FederateHandle = append(failed.FederateHandle, m.wire)
		}
	}
	f.syncPoints.open = slices.DeleteFunc(f.syncPoints.open, func(o *syncPoint) bool { return o == p })
	if f.syncPoints.finished[p.id] = true; p.announced {
		p.set, p.everyone, p.closed = set, false, true
		f.broadcast(f.describe(p))
		f.push(&pb.FederationSynchronized{SynchronizationPointLabel: p.label, FailedToSyncSet: failed})
	}
}
