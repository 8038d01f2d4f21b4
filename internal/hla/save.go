package hla

import (
	"fmt"
	"slices"

	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// A save or a restore is an operation that every federate goes through phase by phase, telling the others as it
// does. Nobody leads it once it has begun. Every signal describes all of the operation, since those of different
// federates come in any order, and whoever learns the outcome passes it on before it does anything else.

const (
	topicProgress = saveTopics + iota
	topicAbort
	topicSaveWanted
)

type phase uint8

const (
	preparing phase = iota // coming to rest for a save, or reading the part to restore
	prepared               // the federate has been told to save, or its part is sound
	begun                  // it saves or restores its own state
	complete
	stored
	committed
	succeeded
	failed
)

// failure is why an operation has failed.
type failure uint8

const (
	rtiUnable failure = iota
	federateFailed
	federateResigned
	aborted
)

type participant struct{ name, federateType string }

type operation struct {
	stale staleCallbacks

	id      uint64
	restore bool
	saveRequest
	members []participant
	natives []string

	phases map[string]phase
	why    failure
	resting
	restoration
}

type saves struct {
	op    *operation
	ended []uint64 // the latest operations, whose signals may still come
	// refusal is what a federate gets that joins in the middle of an operation.
	refusal error
	wanted
	last saveRequest
}

func init() {
	holds[saveClaims] = func(f *federate, _ string) bool { return f.saves.op != nil }
	onSignal[topicProgress] = (*federate).onProgress
	onSignal[topicAbort] = func(f *federate, _ *peer, r *wire.Reader) {
		// Only one that still holds the others back can be sure that none of them has gone ahead.
		if op := f.saves.op; op != nil && op.id == r.Fixed() && (f.phase() < complete || !op.restore && f.phase() < stored) {
			f.fail(aborted, nil)
		}
	}
	onPeerJoined = append(onPeerJoined, func(f *federate, newcomer *peer) {
		if op := f.saves.op; op != nil && !op.includes(newcomer.name) {
			f.signal(newcomer, op.describe(f.name))
		}
	})
	onPeerLeft = append(onPeerLeft, func(f *federate, gone *peer) {
		switch op := f.saves.op; {
		case op == nil:
		case slices.Contains(op.natives, gone.name) && f.phase() < stored:
			f.fail(federateResigned, nil)
		case !op.includes(gone.name):
		case op.phases[gone.name] >= stored:
			op.phases[gone.name] = committed
		default:
			f.fail(federateResigned, nil)
		}
	})
}

func (op *operation) includes(name string) bool {
	return slices.ContainsFunc(op.members, func(p participant) bool { return p.name == name })
}

// names lists all who have a part.
func (op *operation) names() (names []string) {
	for _, p := range op.members {
		names = append(names, p.name)
	}
	return append(names, op.natives...)
}

func (op *operation) all(reached phase) bool {
	return !slices.ContainsFunc(op.members, func(p participant) bool { return op.phases[p.name] < reached })
}

func (op *operation) inProgress() error {
	if op.restore {
		return throw("RestoreInProgress", "the federation is being restored to %q: join when that is over", op.label)
	}
	return throw("SaveInProgress", "the federation is being saved as %q: join when that is over", op.label)
}

func (f *federate) phase() phase { return f.saves.op.phases[f.name] }

func (f *federate) saving() bool { return f.saves.op != nil && !f.saves.op.restore }

// restoring leaves the others in peace while a request may still fail.
func (f *federate) restoring() bool {
	op := f.saves.op
	return op != nil && op.restore && (op.requester == f.name || f.phase() >= begun || op.restarted)
}

// suspended reports whether callbacks must wait, because the federate saves or restores its state.
func (f *federate) suspended() bool { return f.restoring() || f.saving() && f.phase() > preparing }

// mayJoin throws SaveInProgress or RestoreInProgress, as far as this server knows of them.
func (x *federation) mayJoin() error {
	for _, f := range x.federates {
		if op := f.saves.op; op != nil && !f.closed {
			return op.inProgress()
		}
	}
	return nil
}

// beginOperation begins one, unless another federate is first.
func (f *federate) beginOperation(restore bool, request saveRequest, done func(won bool)) {
	f.claim(saveClaims, []string{""}, func(won bool) {
		if done(won); !won {
			return
		}
		op := &operation{id: uint64(stream.NewID()), restore: restore, saveRequest: request, natives: f.core.Natives()}
		for _, p := range append(f.federates(), f.self) {
			op.members = append(op.members, participant{p.name, p.federateType})
		}
		f.enter(op)
	})
}

func (f *federate) enter(op *operation) {
	op.phases, op.rounds, f.saves.op = map[string]phase{}, map[int]round{}, op
	if !op.restore {
		f.saves.carriedOut(op.serial)
	}
	f.placeFence()
	switch observer := f.observer(); {
	case op.restore && observer != "":
		f.fail(rtiUnable, fmt.Errorf("the observer %s must leave first", observer))
	case slices.ContainsFunc(op.names(), func(name string) bool { return !f.peerNamed(name).present }):
		f.fail(federateResigned, nil)
	case op.restore:
		f.reach(preparing)
		f.readPart(op)
	default:
		f.explainLater(op)
		f.nextRound(false)
	}
}

// observer names one. It has no state to save, but a restore would wait for it.
func (f *federate) observer() string {
	for _, m := range f.core.Members() {
		if m.Observer {
			return m.Name
		}
	}
	return ""
}

func (op *operation) code(c *coder) {
	number(c, &op.id)
	c.flags(&op.restore)
	op.saveRequest.code(c)
	list(c, &op.members, c.participant)
	list(c, &op.natives, func(name *string) { c.texts(name) })
}

func (op *operation) describe(sender string) wire.Buffer {
	c := coder{b: topicProgress.begin()}
	op.code(&c)
	return c.b.Byte(byte(op.phases[sender])).Byte(byte(op.why)).Int(op.round).Bool(op.quiet).Fixed(op.saveID)
}

// reach tells the others that the federate has come to a phase.
func (f *federate) reach(p phase) {
	f.saves.op.phases[f.name], f.touched = p, true
	f.broadcast(f.saves.op.describe(f.name))
}

func (f *federate) onProgress(from *peer, r *wire.Reader) {
	op := new(operation)
	op.code(&coder{r: r})
	at, why, round, quiet, saveID := phase(r.Byte()), failure(r.Byte()), r.Int(), r.Bool(), r.Fixed()
	switch {
	case r.Err() != nil || slices.Contains(f.saves.ended, op.id):
		return
	case !op.includes(f.name):
		f.saves.refusal = op.inProgress()
		return
	case f.saves.op == nil:
		f.enter(op)
	}
	if current := f.saves.op; current == nil || current.id != op.id {
		return
	}
	switch op = f.saves.op; {
	case at == failed:
		f.fail(why, nil)
	case at == succeeded:
		f.saved()
	case at == preparing && !op.restore:
		op.count(round, quiet)
	case op.restore && at == prepared && !op.agrees(saveID):
		f.fail(rtiUnable, errDifferentSaves)
	default:
		op.phases[from.name] = at
	}
}

// advanceSaves takes whatever step the others' progress allows. The core has nothing to deliver meanwhile.
func (f *federate) advanceSaves() {
	switch op := f.saves.op; {
	case op == nil:
		f.advanceWanted()
	case op.restore:
		f.advanceRestore(op)
	default:
		f.advanceSave(op)
	}
}

// endOwnPart takes the federate's word on how saving or restoring its own state has gone.
func (f *federate) endOwnPart(success bool) {
	if success {
		f.reach(complete)
	} else {
		f.fail(federateFailed, nil)
	}
}

func (f *federate) abort(inProgress bool, otherwise error) error {
	if !inProgress {
		return otherwise
	}
	if b := topicAbort.begin().Fixed(f.saves.op.id); !f.saves.op.restarted {
		f.broadcast(b)
		f.signal(f.self, b)
	}
	return nil
}

// fail ends the operation. The protocol has no room for the cause, so that is logged.
func (f *federate) fail(why failure, cause error) {
	op, at := f.saves.op, f.phase()
	if cause != nil {
		f.federation.server.options.Logger.Warn("save or restore failed", "federation", f.federation.name, "federate", f.name, "label", op.label, "why", cause)
	}
	f.core.EndJointSave(abortReason(why, cause))
	op.why, op.stale.withholding = why, false
	if f.reach(failed); op.restore {
		f.notRestored(op, at)
	} else {
		f.notSaved(op, at)
	}
	f.endOperation()
}

func (f *federate) endOperation() {
	const remembered = 64
	s := &f.saves
	if !s.op.restarted {
		for _, callback := range s.op.stale.withheld {
			f.push(callback)
		}
	}
	s.ended, s.op = append(s.ended[max(len(s.ended)-remembered, 0):], s.op.id), nil
	f.touched = true
	f.placeFence()
	f.releaseHeld()
}

// later runs then with the federation locked, from any goroutine.
func (f *federate) later(then func()) {
	x := f.federation
	x.mu.Lock()
	defer x.mu.Unlock()
	if !f.closed && !f.core.Resigned() {
		then()
		f.touched = true
		x.settle()
	}
}

// offload does disk work for the operation without holding up the federation.
func (f *federate) offload(op *operation, job func() error, then func()) {
	f.federation.server.watchers.Go(func() {
		err := job()
		f.later(func() {
			switch {
			case f.saves.op != op:
			case err != nil:
				f.fail(rtiUnable, err)
			default:
				then()
			}
		})
	})
}
