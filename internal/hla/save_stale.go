package hla

import (
	"google.golang.org/protobuf/proto"

	"github.com/alsp/alsp/internal/fedpro/pb"
)

// staleCallbacks keeps the news of transfers that were under way when a federate was told to restore. It would
// apply them to its restored state, so it hears them only if the restore fails.
type staleCallbacks struct {
	withholding bool
	withheld    []pb.Message
}

func (s *staleCallbacks) withhold(callback pb.Message) bool {
	switch callback.(type) {
	case *pb.AttributeOwnershipAcquisitionNotification, *pb.AttributeOwnershipUnavailable, *pb.RequestAttributeOwnershipRelease,
		*pb.RequestAttributeOwnershipAssumption, *pb.RequestDivestitureConfirmation, *pb.ConfirmAttributeOwnershipAcquisitionCancellation:
		if s.withholding {
			s.withheld = append(s.withheld, proto.Clone(callback))
			return true
		}
	}
	return false
}
