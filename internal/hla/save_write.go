package hla

import (
	"cmp"
	"path/filepath"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro/pb"
	disk "github.com/alsp/alsp/internal/saves"
)

// Before a federate is told to save, the federation comes to rest. Calls are refused and time stands still, but
// what was under way may still cause answers. So the federates report in rounds, until one in which none of them
// has sent anything else. Then nothing is in flight, and each one's state is taken as it stands.

type resting struct {
	round       int
	quiet       bool
	transmitted uint64 // by the core, as of our latest round
	rounds      map[int]round
	nativesCut  bool // they have been asked to
	part        []byte
	writing     bool // the disk is at work
}

type round struct{ heard, quiet int }

func init() {
	do(notRestoring, func(f *federate, _ *pb.FederateSaveBegunRequest) error {
		if !f.saving() || f.phase() != prepared {
			return throw("SaveNotInitiated", "%s has no save to begin: call this once, after initiateFederateSave", f.name)
		}
		f.reach(begun)
		return nil
	})
	do(notRestoring, func(f *federate, _ *pb.FederateSaveCompleteRequest) error { return f.completeSave(true) })
	do(notRestoring, func(f *federate, _ *pb.FederateSaveNotCompleteRequest) error { return f.completeSave(false) })
	do(anyTime, func(f *federate, _ *pb.AbortFederationSaveRequest) error {
		return f.abort(f.saving(), throw("SaveNotInProgress", "the federation is not being saved"))
	})
	do(notRestoring, (*federate).querySaveStatus)
}

func (x *federation) savesFolder() string {
	return filepath.Join(cmp.Or(x.server.options.Saves, disk.DefaultDir), disk.FolderName(x.name))
}

func (op *operation) count(number int, quiet bool) {
	r := op.rounds[number]
	if r.heard++; quiet {
		r.quiet++
	}
	op.rounds[number] = r
}

func (f *federate) nextRound(quiet bool) {
	op := f.saves.op
	op.round, op.quiet = op.round+1, quiet
	op.count(op.round, quiet)
	f.reach(preparing)
	op.transmitted = f.core.Transmitted()
}

func (f *federate) saveInfo(op *operation) acm.SaveInfo {
	info := acm.SaveInfo{ID: op.id, Label: disk.FolderName(op.label), At: f.core.Now(), Members: op.names()}
	if op.time != untimed {
		info.At = f.clock.native(op.time)
	}
	return info
}

func (f *federate) advanceSave(op *operation) {
	folder, name, info := f.federation.savesFolder(), f.name, f.saveInfo(op)
	write := func(job func() error, then phase) {
		op.writing = true
		f.offload(op, job, func() {
			if op.writing = false; then == stored {
				f.core.TellNatives(acm.IsDurable)
			}
			f.reach(then)
		})
	}
	behind, err := f.nativesBehind(op)
	switch at, latest := f.phase(), op.rounds[op.round]; {
	case err != nil:
		f.fail(rtiUnable, err)
	case op.writing || f.touched || len(behind) > 0:
	case at == preparing && latest.quiet == len(op.members) && len(op.natives) > 0 && !op.nativesCut:
		f.cutNatives(op)
		f.nextRound(false)
	case at == preparing && f.core.Asking():
		if op.nativesCut { // their answers would come only after the save
			f.fail(rtiUnable, errUnsettled)
		}
	case at == preparing && latest.quiet == len(op.members):
		f.initiateSave(op)
	case at == preparing && latest.heard == len(op.members):
		f.nextRound(op.transmitted == f.core.Transmitted())
	case at == complete && op.all(complete):
		write(func() error { return disk.WritePart(folder, info, name, op.part) }, stored)
	case at == stored && op.all(stored):
		write(func() error { return disk.Commit(folder, f.federation.name, info) }, committed)
	case at == committed && op.all(committed):
		f.saved()
	}
}

func (f *federate) initiateSave(op *operation) {
	c := coder{b: []byte{}}
	list(&c, &op.members, c.participant)
	op.part = c.b.Bool(f.clock.integer).Bytes(f.core.Freeze(f.appendState()))
	f.core.TellNatives(acm.HasCut)
	if f.reach(prepared); op.time == untimed {
		f.push(&pb.InitiateFederateSave{Label: op.label})
	} else {
		f.push(&pb.InitiateFederateSaveWithTime{Label: op.label, Time: op.time.wire()})
	}
	op.stale.withholding = true
}

func (f *federate) completeSave(success bool) error {
	if !f.saving() || f.phase() != begun {
		return throw("FederateHasNotBegunSave", "%s is not saving: call federateSaveBegun first, unless the save has failed meanwhile", f.name)
	}
	f.endOwnPart(success)
	return nil
}

func (f *federate) saved() {
	op := f.saves.op
	f.saves.last, op.stale.withholding = op.saveRequest, false
	f.core.EndJointSave("")
	f.reach(succeeded)
	f.push(&pb.FederationSaved{})
	f.endOperation()
}

var saveFailures = map[failure]pb.SaveFailureReason{
	rtiUnable:        pb.SaveFailureReason_RTI_UNABLE_TO_SAVE,
	federateFailed:   pb.SaveFailureReason_FEDERATE_REPORTED_FAILURE_DURING_SAVE,
	federateResigned: pb.SaveFailureReason_FEDERATE_RESIGNED_DURING_SAVE,
	aborted:          pb.SaveFailureReason_SAVE_ABORTED,
}

func (f *federate) notSaved(op *operation, at phase) {
	if at == stored && !op.writing && op.why == aborted { // then nobody can have committed it
		folder, name, info := f.federation.savesFolder(), f.name, f.saveInfo(op)
		f.federation.server.watchers.Go(func() { disk.DiscardPart(folder, info, name) })
	}
	f.push(&pb.FederationNotSaved{Reason: saveFailures[op.why]})
}

func (f *federate) querySaveStatus(*pb.QueryFederationSaveStatusRequest) error {
	all := new(pb.FederateHandleSaveStatusPairArray)
	for _, p := range append(f.federates(), f.self) {
		status := pb.SaveStatus_FEDERATE_WAITING_FOR_FEDERATION_TO_SAVE
		switch {
		case !f.saving():
			status = pb.SaveStatus_NO_SAVE_IN_PROGRESS
		case f.saves.op.phases[p.name] < begun:
			status = pb.SaveStatus_FEDERATE_INSTRUCTED_TO_SAVE
		case f.saves.op.phases[p.name] == begun:
			status = pb.SaveStatus_FEDERATE_SAVING
		}
		all.FederateHandleSaveStatusPair = append(all.FederateHandleSaveStatusPair, &pb.FederateHandleSaveStatusPair{FederateHandle: p.wire, SaveStatus: status})
	}
	f.push(&pb.FederationSaveStatusResponse{Response: all})
	return nil
}
