package hla

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/saves"
)

// The RTI saves its side of a federate, and the link the rest, in a folder of its own. While the RTI saves or
// restores it refuses most calls. The client keeps those that the link did not wait for, and they are sent again.

// completeSaving reads the variables that alsp.Join would.
func completeSaving(c *alsp.Config) error {
	c.Saves, c.Restore = cmp.Or(c.Saves, os.Getenv("ALSP_SAVES"), saves.DefaultDir), cmp.Or(c.Restore, os.Getenv("ALSP_RESTORE"))
	switch {
	case c.SaveEvery > 0 || os.Getenv("ALSP_SAVE_EVERY") != "":
		return fmt.Errorf("%w: the HLA link saves only on request: drop save_every and ALSP_SAVE_EVERY, and call Save", errors.ErrUnsupported)
	case c.Restore == "":
		return nil
	case c.State == nil:
		return refusal.New(refusal.State, "%s is to restore %q, but does not take part in saves", c.Name, c.Restore)
	}
	_, err := readSaved(c, c.Restore) // before the others come to wait for us
	return err
}

func savesFolder(c *alsp.Config) string {
	return filepath.Join(c.Saves, saves.FolderName(c.Confederation+" "+c.Name))
}

// labelFolder keeps the labels that a native save could have as they are.
func labelFolder(label string) string {
	if acm.CheckLabel(label) == nil {
		return label
	}
	return saves.FolderName(label)
}

func readSaved(c *alsp.Config, label string) (*saved, error) {
	manifest, err := saves.ReadManifest(savesFolder(c), labelFolder(label))
	if err != nil {
		return nil, err
	}
	part, err := saves.ReadPart(savesFolder(c), manifest, c.Name)
	if err != nil {
		return nil, err
	}
	s, err := decodeSaved(part)
	if err == nil && s.Lookahead != c.Lookahead {
		err = fmt.Errorf("%w: %s has the lookahead %v, but had %v in the save %q", alsp.ErrConflict, c.Name, c.Lookahead, s.Lookahead, label)
	}
	return s, err
}

// Save asks for a federation save at a time. The handler of a later wait hears Committed or Aborted.
func (l *link) Save(label string, at alsp.Time) error {
	if err := cmp.Or(acm.CheckLabel(label), l.checkStamp(at)); err != nil {
		return err
	}
	_, err := l.call(&pb.RequestFederationSaveWithTimeRequest{Label: label, Time: l.encode(max(at, l.earliest()))})
	return err
}

// report makes a call about a save or a restore, which may have failed meanwhile.
func (l *link) report(request pb.Message) error {
	_, err := l.client.Call(l.ctx, request)
	return except(err, "SaveNotInitiated", "FederateHasNotBegunSave", "RestoreNotRequested")
}

// outcome waits for the end of a save or a restore, and returns why it failed, or "".
func (l *link) outcome() (failure string, _ error) {
	defer l.watch.note(l.watch.note(wait{in: "a save or a restore", now: l.now}))
	for {
		callback, err := l.callback()
		switch m := callback.(type) {
		case nil:
			return "", err
		case *pb.FederationSaved, *pb.FederationRestored:
			return "", nil
		case *pb.FederationNotSaved:
			return m.Reason.String(), nil
		case *pb.FederationNotRestored:
			return m.Reason.String(), nil
		}
		l.stash = append(l.stash, callback)
	}
}

// conclude tells the RTI how our part went, and waits for the outcome.
func (l *link) conclude(cause error, complete, notComplete pb.Message) (failure string, _ error) {
	if cause != nil {
		complete = notComplete
	}
	if err := l.report(complete); err != nil {
		return "", err
	}
	failure, err := l.outcome()
	if cause != nil {
		failure = fmt.Sprintf("%s: %v", l.config.Name, cause)
	}
	return failure, err
}

func (l *link) resend() error {
	if err := except(l.client.Sync(l.ctx), objectGone); err != nil {
		return err
	}
	return l.sendAll(l.client.Postponed())
}

func (l *link) sendAll(requests []pb.Message) (err error) {
	for i := 0; i < len(requests) && err == nil; i++ {
		err = l.client.Send(l.ctx, requests[i])
	}
	return err
}

var errBusy = errors.New("it was not waiting for time")

func (l *link) save(label string) error {
	if err := l.report(&pb.FederateSaveBegunRequest{}); err != nil {
		return err
	}
	folder, name, postponed := savesFolder(&l.config), l.config.Name, l.client.Postponed()
	info := acm.SaveInfo{ID: rand.Uint64() | 1, Label: labelFolder(label), At: l.now, Members: []string{name}}
	part, cause := l.capture(label, postponed)
	if cause == nil {
		cause = saves.WritePart(folder, info, name, part)
	}
	failure, err := l.conclude(cause, &pb.FederateSaveCompleteRequest{}, &pb.FederateSaveNotCompleteRequest{})
	if err != nil {
		return err
	}
	notice := alsp.Event{Type: alsp.Committed, Time: alsp.Untimed, Label: label}
	if failure == "" {
		if err := saves.Commit(folder, l.config.Confederation, info); err != nil {
			failure = fmt.Sprintf("%s: %v", name, err)
		}
	}
	if failure != "" {
		saves.DiscardPart(folder, info, name)
		notice.Type, notice.Reason = alsp.Aborted, failure
	}
	if err = l.sendAll(postponed); err == nil && l.handler != nil {
		l.handler(&notice)
	}
	return err
}

// putAside keeps a callback for later, in a call that cannot handle it. A save or a restore cannot wait until then,
// so it is failed. It reports whether one has ended.
func (l *link) putAside(callback pb.Message) (ended bool, err error) {
	switch callback.(type) {
	case *pb.InitiateFederateSave, *pb.InitiateFederateSaveWithTime:
		l.config.Logger.Warn("the federation's save fails, because it came in the middle of a call", "member", l.config.Name)
		if err = l.report(&pb.FederateSaveBegunRequest{}); err == nil {
			_, err = l.conclude(errBusy, nil, &pb.FederateSaveNotCompleteRequest{})
		}
	case *pb.InitiateFederateRestore:
		l.config.Logger.Warn("the federation's restore fails, because it came in the middle of a call", "member", l.config.Name)
		_, err = l.conclude(errBusy, nil, &pb.FederateRestoreNotCompleteRequest{})
	case *pb.FederationNotSaved, *pb.FederationNotRestored:
	default:
		l.stash = append(l.stash, callback)
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, l.resend()
}

// outlast waits until the save or restore that has refused a call is over.
func (l *link) outlast() error {
	defer l.watch.note(l.watch.note(wait{in: "a save or a restore", now: l.now}))
	for {
		callback, err := l.callback()
		if err != nil {
			return err
		}
		if ended, err := l.putAside(callback); ended || err != nil {
			return err
		}
	}
}

// resume is the start of a federate that comes back from a save. The first of the expected members asks the RTI.
func (l *link) resume() error {
	err := l.gather()
	if expect := l.config.Expect; err == nil && (len(expect) == 0 || slices.Min(expect) == l.config.Name) {
		_, err = l.call(&pb.RequestFederationRestoreRequest{Label: l.config.Restore})
	}
	for err == nil {
		err = l.handleNext()
	}
	if errors.Is(err, alsp.ErrRestored) {
		return nil
	}
	return err
}

// restore returns alsp.ErrRestored if the federation has gone back to a save.
func (l *link) restore(order *pb.InitiateFederateRestore) error {
	s, cause := readSaved(&l.config, order.Label)
	switch {
	case l.config.State == nil || !l.started && l.config.Restore == "":
		cause = errors.New("it was not started to restore, or takes no part in saves")
	case order.FederateName != l.config.Name:
		cause = fmt.Errorf("the RTI would give it the part of %s", order.FederateName)
	}
	switch failure, err := l.conclude(cause, &pb.FederateRestoreCompleteRequest{}, &pb.FederateRestoreNotCompleteRequest{}); {
	case err != nil:
		return err
	case failure != "" && !l.started && l.config.Restore != "":
		return fmt.Errorf("restoring %q has failed: %s", order.Label, failure)
	case failure != "":
		l.config.Logger.Warn("a restore has failed", "member", l.config.Name, "label", order.Label, "reason", failure)
		return l.resend()
	}
	l.client.Postponed() // they belong to the future that has been left
	if err := l.install(order.Label, s); err != nil {
		return fmt.Errorf("restoring %q: %w", order.Label, err)
	}
	return alsp.ErrRestored
}
