package hla

import "github.com/alsp/alsp/internal/fedpro/pb"

type (
	regions           struct{} // of a federate
	instanceRegions   struct{} // of an object
	subscribedRegions struct{} // of a declaration
)

// updateRegions returns the regions that an attribute is sent with, for the annex. Empty means the default region.
func (f *federate) updateRegions(*instance, *attribute) []byte { return nil }

// overlaps reports whether a message sent with those regions meets a regional subscription.
func (f *federate) overlaps(*declaration, []byte) bool { return true }

// conveyed returns sent regions for a callback, or nil.
func (f *federate) conveyed([]byte) *pb.ConveyedRegionSet { return nil }

// inRegions reports whether the owner's regions meet our regional subscription to an attribute of that class.
func (f *federate) inRegions(*instance, *class, *attribute) bool { return true }

// reaches reports whether our regions for an attribute meet a peer's regional subscription at that class.
func (f *federate) reaches(*instance, *attribute, *peer, *class) bool { return true }

// forgetRegions ends the associations of an object that is gone.
func (f *federate) forgetRegions(*instance) {}
