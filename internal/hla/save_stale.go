package hla

import (
	"google.golang.org/protobuf/proto"

	"github.com/alsp/alsp/internal/fedpro/pb"
)

// staleCallbacks keeps what happens while a federate saves or restores its state, such as a transfer that was under
// way or a native member's new object. It belongs to neither that state nor the restored one, so the federate hears
// it afterwards, unless it has been restored.
type staleCallbacks struct {
	withholding bool
	withheld    []pb.Message
}

func (s *staleCallbacks) withhold(callback pb.Message) bool {
	switch callback.(type) {
	case *pb.FederationSaveStatusResponse, *pb.FederationRestoreStatusResponse, *pb.ConnectionLost, *pb.FederateResigned:
		return false
	}
	if s.withholding {
		s.withheld = append(s.withheld, proto.Clone(callback))
	}
	return s.withholding
}
