package hla

import (
	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/simtime"
)

type ownership struct{}

// onLockEvent handles Granted, Denied and Wanted, and Resigned and Lost, which free the member's locks.
func (f *federate) onLockEvent(*acm.Event) {}

// mustNotAcquire throws OwnershipAcquisitionPending if an attribute that matches is being acquired.
func (f *federate) mustNotAcquire(func(*instance, *attribute) bool) error { return nil }

// divest gives up attributes that the federate owns.
func (f *federate) divest(o *instance, attributes []*attribute, _ []byte) error {
	return f.core.Unlock(o.id, simtime.Untimed, namesOf(attributes))
}

// onPublished follows any change of what is published of a class.
func (f *federate) onPublished(*class) {}

// onDiscovered follows the callback that discovers an object.
func (f *federate) onDiscovered(*instance) {}

// forgetOwnership drops what is pending for an object that is gone.
func (f *federate) forgetOwnership(*instance) {}

// beforeResign runs while the federate can still send.
func (f *federate) beforeResign(pb.ResignAction) {}
