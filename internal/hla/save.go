package hla

import "errors"

type saves struct{}

func (f *federate) saving() bool    { return false }
func (f *federate) restoring() bool { return false }

// mayJoin throws SaveInProgress or RestoreInProgress.
func (x *federation) mayJoin() error { return nil }

// holdsAdvance reports whether a request for time must not go to the core yet.
func (f *federate) holdsAdvance() bool { return false }

// beforeGrant runs with the new time set, just before the callback.
func (f *federate) beforeGrant() {}

// afterDrive runs whenever the core has nothing more to deliver.
func (f *federate) afterDrive() {}

// restart replaces the core, which has said Restarting.
func (f *federate) restart() { f.disconnect(errors.New("the confederation was restored")) }
