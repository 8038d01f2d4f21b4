package hla

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/alsp/alsp/internal/acm"
	disk "github.com/alsp/alsp/internal/saves"
	"github.com/alsp/alsp/internal/simtime"
)

// Native members take part in the federates' saves and restores through their cores. They hear no signals and
// have no phases, so each federate looks to them itself before it goes on to its next.

// nativeLabel returns what native members call a save. Their labels are the names of folders.
func nativeLabel(label string) string {
	if acm.CheckLabel(label) != nil {
		return disk.FolderName(label)
	}
	return label
}

func (f *federate) holdNatives() {
	switch next := f.saves.next; {
	case f.saving() || f.restoring():
		f.core.HoldNatives(simtime.Untimed)
	case next != nil && next.time != untimed:
		f.core.HoldNatives(f.clock.native(next.time))
	default:
		f.core.HoldNatives(simtime.End)
	}
}

// explainAfter is how long a save may wait for a native member before the log says so.
const explainAfter = 3 * time.Second

func (f *federate) explainLater(op *operation) {
	if len(op.natives) == 0 || op.requester != f.name {
		return
	}
	time.AfterFunc(explainAfter, func() {
		f.later(func() {
			if f.saves.op != op {
				return
			}
			if behind, _ := f.nativesBehind(op); len(behind) > 0 {
				f.federation.server.options.Logger.Warn("a save waits for native members", "federation", f.federation.name, "label", op.label, "members", behind)
			}
		})
	})
}

func (f *federate) cutNatives(op *operation) {
	info := f.saveInfo(op)
	if info.Label = nativeLabel(op.label); op.time == untimed {
		info.At = 0 // each has its own
	}
	op.nativesCut = true
	f.core.SaveNatives(info)
}

var errUnsettled = errors.New("ownership was changing hands as the native members saved: ask again")

// nativesBehind names the native members that keep a save from its next step.
func (f *federate) nativesBehind(op *operation) ([]string, error) {
	switch {
	case !op.nativesCut:
		return those(f.core.NativesAstir(), func(name string) bool { return slices.Contains(op.natives, name) }), nil
	case f.phase() == stored:
		return f.core.NativesShortOf(acm.IsDurable)
	case f.phase() == committed:
		return f.core.NativesShortOf(acm.HasCommitted)
	}
	return f.core.NativesShortOf(acm.HasCut)
}

// abortReason is what native members hear of a failed save.
func abortReason(why failure, cause error) string {
	if cause != nil {
		return cause.Error()
	}
	return map[failure]string{
		rtiUnable: "an HLA server could not save", federateFailed: "a federate could not save its state",
		federateResigned: "a member left", aborted: "a federate called it off",
	}[why]
}

// leaveJointSave spoils the save for the native members exactly when leaving spoils it for the federates.
func (f *federate) leaveJointSave() {
	if f.saving() && f.phase() < stored {
		f.core.EndJointSave(f.name + " resigned")
	} else {
		f.core.EndJointSave("")
	}
}

// sameNatives checks that the native members that have joined are those of a save.
func sameNatives(manifest disk.Manifest, federates []participant, joined []string) error {
	saved := those(manifest.Members, func(name string) bool {
		return !slices.ContainsFunc(federates, func(p participant) bool { return p.name == name })
	})
	if slices.Sort(saved); !slices.Equal(saved, joined) {
		return fmt.Errorf("the save has the native members %q, and the federation %q", saved, joined)
	}
	return nil
}

// awaitChecks makes a federate that has read its part prepared. The requester first hears from the native members.
func (f *federate) awaitChecks(op *operation) {
	switch checked, err := f.core.NativesChecked(op.id); {
	case err != nil:
		f.fail(rtiUnable, err)
	case checked || op.requester != f.name:
		f.reach(prepared)
	}
}
