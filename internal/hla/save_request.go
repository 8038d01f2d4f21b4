package hla

import (
	"cmp"
	"slices"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// A request for a save waits until every constrained federate has come to its time, and a later request replaces
// it. Each federate repeats the request when it is ready, and the one with the lowest name then begins the save.

type saveRequest struct {
	serial    uint64 // from a Lamport clock
	requester string
	label     string
	time      logical
}

type wanted struct {
	serial   uint64 // the highest heard of
	next     *saveRequest
	ready    map[string]bool
	claiming bool
}

func init() {
	do(running, func(f *federate, r *pb.RequestFederationSaveRequest) error {
		return f.requestSave(r.GetLabel(), untimed)
	})
	do(running, func(f *federate, r *pb.RequestFederationSaveWithTimeRequest) error {
		t, err := f.clock.time(r.GetTime())
		if err == nil {
			err = f.maySaveAt(t)
		}
		if err != nil {
			return err
		}
		return f.requestSave(r.GetLabel(), t)
	})
	onSignal[topicSaveWanted] = (*federate).onSaveWanted
	onPeerJoined = append(onPeerJoined, func(f *federate, newcomer *peer) {
		if f.saves.serial > 0 {
			f.signal(newcomer, f.describeWanted())
		}
	})
	onPeerLeft = append(onPeerLeft, func(f *federate, gone *peer) { delete(f.saves.ready, gone.name) })
}

func (r *saveRequest) code(c *coder) {
	number(c, &r.serial)
	c.texts(&r.requester, &r.label)
	number(c, &r.time)
}

func (f *federate) maySaveAt(t logical) error {
	galt, defined := f.core.GALT()
	switch earliest := f.earliest(); {
	case f.time.regulating && t < earliest:
		return throw("LogicalTimeAlreadyPassed", "%s is before %s, the earliest time that the federate's time and lookahead allow", f.clock.text(t), f.clock.text(earliest))
	case !f.time.regulating && !defined:
		return throw("FederateUnableToUseTime", "no federate regulates, so the federation has no time to save at: leave the time out")
	case !f.time.regulating && t <= f.clock.logical(galt):
		return throw("LogicalTimeAlreadyPassed", "%s is not after %s, which federates may have reached", f.clock.text(t), f.clock.text(f.clock.logical(galt)))
	case f.clock.native(t) == simtime.End:
		return throw("InvalidLogicalTime", "%s is too late for a save: the limit is about 292 years", f.clock.text(t))
	}
	return nil
}

func checkLabel(label string) error {
	if len(label) > mostSyncBytes {
		return throw("RTIinternalError", "the label of a save is limited to %d KiB", mostSyncBytes>>10)
	}
	return nil
}

func (f *federate) requestSave(label string, t logical) error {
	err := checkLabel(label)
	if err == nil {
		f.want(&saveRequest{f.saves.serial + 1, f.name, label, t})
		f.broadcast(f.describeWanted())
	}
	return err
}

func (f *federate) want(r *saveRequest) {
	f.saves.serial, f.saves.next, f.saves.ready = r.serial, r, map[string]bool{}
	f.placeFence()
}

func (w *wanted) carriedOut(serial uint64) {
	if serial >= w.serial {
		w.serial, w.next = serial, nil
	}
}

func (f *federate) describeWanted() wire.Buffer {
	s := &f.saves
	c := coder{b: topicSaveWanted.begin().Bool(s.next != nil).Bool(s.ready[f.name])}
	cmp.Or(s.next, &saveRequest{serial: s.serial}).code(&c)
	return c.b
}

func (f *federate) onSaveWanted(from *peer, r *wire.Reader) {
	s, told := &f.saves, new(saveRequest)
	open, ready := r.Bool(), r.Bool()
	switch told.code(&coder{r: r}); {
	case !open:
		s.carriedOut(told.serial)
		f.placeFence()
	case told.serial > s.serial, told.serial == s.serial && s.next != nil && told.requester < s.next.requester:
		f.want(told)
	}
	if s.next != nil && *s.next == *told && ready {
		s.ready[from.name] = true
	}
}

// saveTime returns the time of a save that the federate must not pass, if there is one.
func (f *federate) saveTime() (logical, bool) {
	if next := f.saves.next; next != nil && next.time != untimed && f.time.constrained {
		return next.time, true
	}
	return 0, false
}

func (f *federate) placeFence() {
	f.holdNatives()
	switch t, due := f.saveTime(); {
	case f.saving() || f.restoring():
		f.core.Fence(simtime.Untimed)
	case due:
		f.core.Fence(f.clock.native(t))
	default:
		f.core.Fence(simtime.End)
	}
}

// holdsAdvance reports whether a request for time must not go to the core yet. The core's fence stops all but a
// flush, which is first granted no further than the time of a save, and then held.
func (f *federate) holdsAdvance() bool {
	if f.saves.op == nil && f.saves.next == nil || !f.time.flushing() {
		return false
	}
	t, due := f.saveTime()
	if due && f.time.now < t {
		f.time.request.to = min(f.time.request.to, t)
	}
	return f.saving() || f.restoring() || due && f.time.request.to > t
}

func (f *federate) readyToSave() bool {
	if f.saves.next.time != untimed && len(f.core.NativesAstir()) > 0 {
		return false
	}
	t, due := f.saveTime()
	if due && f.holdsAdvance() {
		galt, defined := f.core.GALT()
		return !defined || galt > f.clock.native(t)
	}
	return !due || f.time.now > t || f.core.AtFence()
}

func (f *federate) advanceWanted() {
	s := &f.saves
	if s.next == nil {
		return
	}
	if f.placeFence(); !s.ready[f.name] && f.readyToSave() {
		s.ready[f.name] = true
		f.broadcast(f.describeWanted())
	}
	if !s.claiming && s.ready[f.name] && !slices.ContainsFunc(f.federates(), func(p *peer) bool { return !s.ready[p.name] || p.name < f.name }) {
		s.claiming = true
		f.beginOperation(false, *s.next, func(bool) { s.claiming = false })
	}
}
