package hla

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro/pb"
	disk "github.com/alsp/alsp/internal/saves"
	"github.com/alsp/alsp/internal/wire"
)

// A restore changes nothing until every federate has said that its own part has succeeded. Each makes its next core
// beforehand, so that a save that cannot be used fails the request and leaves the federation running.

type restoration struct {
	saveID uint64
	// roles gives each federate the name that its part was saved under, which it will have from then on.
	roles     map[string]string
	successor *acm.Core
	state     []byte
	restarted bool
	limit     *time.Timer
}

func init() {
	do(running, func(f *federate, r *pb.RequestFederationRestoreRequest) error {
		label := r.GetLabel()
		err := checkLabel(label)
		if err == nil {
			f.beginOperation(true, saveRequest{requester: f.name, label: label, time: untimed}, func(won bool) {
				if !won {
					f.push(&pb.RequestFederationRestoreFailed{Label: label})
				}
			})
		}
		return err
	})
	do(notSaving, func(f *federate, _ *pb.FederateRestoreCompleteRequest) error { return f.completeRestore(true) })
	do(notSaving, func(f *federate, _ *pb.FederateRestoreNotCompleteRequest) error { return f.completeRestore(false) })
	do(anyTime, func(f *federate, _ *pb.AbortFederationRestoreRequest) error {
		return f.abort(f.restoring(), throw("RestoreNotInProgress", "the federation is not being restored"))
	})
	do(notSaving, (*federate).queryRestoreStatus)
}

// savedPart is what one federate has in a save.
type savedPart struct {
	members []participant
	clock   clock
	core    []byte
}

func loadPart(folder string, manifest disk.Manifest, name string) (p savedPart, _ error) {
	data, err := disk.ReadPart(folder, manifest, name)
	if err != nil {
		return p, err
	}
	r := wire.NewReader(data)
	c := &coder{r: &r}
	list(c, &p.members, c.participant)
	p.clock.integer, p.core = r.Bool(), r.Bytes()
	return p, r.Err()
}

// loadRole finds out who is to be whom, from any part that is at hand, and loads the part for a federate.
func loadRole(folder string, manifest disk.Manifest, joined []participant, name string) (p savedPart, roles map[string]string, err error) {
	for _, saved := range append([]string{name}, manifest.Members...) {
		if p, err = loadPart(folder, manifest, saved); err != nil {
			continue
		}
		if roles, err = cast(joined, p.members); err == nil && roles[name] != saved {
			p, err = loadPart(folder, manifest, roles[name])
		}
		break
	}
	return p, roles, err
}

// cast pairs the joined federates with saved ones of their type: first those of the same name, then the rest.
func cast(joined, saved []participant) (map[string]string, error) {
	roles := map[string]string{}
	open := those(saved, func(p participant) bool { return !slices.Contains(joined, p) })
	for _, p := range joined {
		switch i := slices.IndexFunc(open, func(s participant) bool { return s.federateType == p.federateType }); {
		case slices.Contains(saved, p):
			roles[p.name] = p.name
		case i < 0:
			return nil, fmt.Errorf("the save has no part left for %s, of the type %q", p.name, p.federateType)
		default:
			roles[p.name] = open[i].name
			open = slices.Delete(open, i, i+1)
		}
	}
	if len(open) > 0 {
		return nil, fmt.Errorf("no federate of the type %q has joined to take the part of %s", open[0].federateType, open[0].name)
	}
	return roles, nil
}

func (f *federate) readPart(op *operation) {
	var manifest disk.Manifest
	var part savedPart
	var roles map[string]string
	folder, name := f.federation.savesFolder(), f.name
	f.offload(op, func() (err error) {
		if manifest, err = disk.ReadManifest(folder, disk.FolderName(op.label)); err == nil {
			part, roles, err = loadRole(folder, manifest, op.members, name)
		}
		return cmp.Or(err, sameNatives(manifest, part.members, op.natives))
	}, func() {
		config := f.config
		config.Name, config.Model = roles[name], f.core.Model()
		var err error
		switch op.successor, op.state, err = acm.Restore(config, f.net, manifest.Info(), part.core); {
		case err != nil:
			f.fail(rtiUnable, err)
		case part.clock != f.clock:
			f.fail(rtiUnable, fmt.Errorf("the save has %v, and the federation %v", part.clock, f.clock))
		case !op.agrees(manifest.ID):
			f.fail(rtiUnable, errDifferentSaves)
		default:
			if op.roles = roles; op.requester == f.name {
				f.core.CheckNatives(op.id, nativeLabel(op.label), manifest.ID)
			}
		}
	})
}

var errDifferentSaves = errors.New("the servers have different saves under that label")

// agrees reports whether a federate has found the save that all before it have.
func (op *operation) agrees(saveID uint64) bool {
	if op.saveID == 0 {
		op.saveID = saveID
	}
	return op.saveID == saveID
}

func (f *federate) advanceRestore(op *operation) {
	switch at := f.phase(); {
	case at == preparing && op.roles != nil:
		f.awaitChecks(op)
	case at == prepared && op.all(prepared):
		if op.requester == f.name {
			f.push(&pb.RequestFederationRestoreSucceeded{Label: op.label})
		}
		role := op.roles[f.name]
		f.push(&pb.FederationRestoreBegun{})
		f.push(&pb.InitiateFederateRestore{Label: op.label, FederateName: role, PostRestoreFederateHandle: &pb.FederateHandle{Data: federateHandle(role).bytes()}})
		op.stale.withholding = true
		f.reach(begun)
		f.placeFence()
	case at == complete && op.all(complete):
		f.core.Restart(nativeLabel(op.label), op.id)
		f.touched = true
	}
}

func (f *federate) completeRestore(success bool) error {
	if !f.restoring() || f.saves.op.restarted || f.phase() != begun {
		return throw("RestoreNotRequested", "%s is not restoring: call this once, after initiateFederateRestore", f.name)
	}
	f.endOwnPart(success)
	return nil
}

// restartLimit is how long restored cores wait for each other. Only a server that dies just then takes so long.
const restartLimit = time.Minute

// restart replaces the core, which has said Restarting.
func (f *federate) restart() {
	op := f.saves.op
	if op == nil || op.successor == nil {
		f.disconnect(errors.New("the others were restored without it"))
		return
	}
	f.core.Successor(op.successor)
	f.core, f.name, op.restarted = op.successor, op.roles[f.name], true
	f.config.Name, f.joined, f.touched, f.roster = f.name, false, true, roster{}
	f.saves.next, f.saves.claiming = nil, false
	f.introduce(f.self.federateType)
	if err := f.readState(op.state); err != nil {
		f.disconnect(fmt.Errorf("its part of the save %q cannot be read: %w", op.label, err))
		return
	}
	op.limit = time.AfterFunc(restartLimit, func() {
		f.later(func() {
			if f.saves.op == op {
				f.disconnect(errors.New("another federate was lost as the federation was restored"))
			}
		})
	})
}

// onStarted runs when the federate's core has started.
func (f *federate) onStarted() {
	if op := f.saves.op; op != nil {
		op.limit.Stop()
		f.push(&pb.FederationRestored{})
		f.endOperation()
	}
	f.showManaged(f.self)
}

var restoreFailures = map[failure]pb.RestoreFailureReason{
	rtiUnable:        pb.RestoreFailureReason_RTI_UNABLE_TO_RESTORE,
	federateFailed:   pb.RestoreFailureReason_FEDERATE_REPORTED_FAILURE_DURING_RESTORE,
	federateResigned: pb.RestoreFailureReason_FEDERATE_RESIGNED_DURING_RESTORE,
	aborted:          pb.RestoreFailureReason_RESTORE_ABORTED,
}

func (f *federate) notRestored(op *operation, at phase) {
	if at >= begun {
		f.push(&pb.FederationNotRestored{Reason: restoreFailures[op.why]})
	} else if op.requester == f.name {
		f.push(&pb.RequestFederationRestoreFailed{Label: op.label})
	}
}

func (f *federate) queryRestoreStatus(*pb.QueryFederationRestoreStatusRequest) error {
	op, all := f.saves.op, new(pb.FederateRestoreStatusArray)
	add := func(name string, status pb.RestoreStatus, role string) {
		entry := &pb.FederateRestoreStatus{PreRestoreHandle: f.peerNamed(name).wire, PostRestoreHandle: new(pb.FederateHandle), RestoreStatus: status}
		if role != "" {
			entry.PostRestoreHandle = f.peerNamed(role).wire
		}
		all.FederateRestoreStatus = append(all.FederateRestoreStatus, entry)
	}
	if op == nil {
		for _, p := range append(f.federates(), f.self) {
			add(p.name, pb.RestoreStatus_NO_RESTORE_IN_PROGRESS, "")
		}
	} else {
		for _, p := range op.members {
			add(p.name, op.restoreStatus(p.name), op.roles[p.name])
		}
	}
	f.push(&pb.FederationRestoreStatusResponse{Response: all})
	return nil
}

func (op *operation) restoreStatus(name string) pb.RestoreStatus {
	switch at := op.phases[name]; {
	case at >= complete || op.restarted:
		return pb.RestoreStatus_FEDERATE_WAITING_FOR_FEDERATION_TO_RESTORE
	case at == begun:
		return pb.RestoreStatus_FEDERATE_RESTORING
	case op.all(prepared):
		return pb.RestoreStatus_FEDERATE_PREPARED_TO_RESTORE
	case name == op.requester:
		return pb.RestoreStatus_FEDERATE_RESTORE_REQUEST_PENDING
	}
	return pb.RestoreStatus_FEDERATE_WAITING_FOR_RESTORE_TO_BEGIN
}
