package hla

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf16"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
)

const lossReport = "HLAinteractionRoot.HLAmanager.HLAfederate.HLAreport.HLAreportFederateLost"

// losses follows the management object model's reports of lost federates.
type losses struct {
	lossKind, lossName []byte   // the handles of the report and of its parameter
	lostEarly          []string // expected members that were lost before our start
}

// followLosses subscribes to the reports, unless the RTI refuses.
func (l *link) followLosses() error {
	err := l.subscribeToLosses()
	if fedpro.ExceptionName(err) == "" {
		return err
	}
	l.config.Logger.Info("the RTI will not report lost members", "member", l.config.Name, "why", err)
	return nil
}

func (l *link) subscribeToLosses() error {
	kind, err := ask[*pb.GetInteractionClassHandleResponse](l, &pb.GetInteractionClassHandleRequest{InteractionClassName: lossReport})
	if err != nil {
		return err
	}
	name, err := ask[*pb.GetParameterHandleResponse](l, &pb.GetParameterHandleRequest{InteractionClass: kind.Result, ParameterName: "HLAfederateName"})
	if err != nil {
		return err
	}
	l.lossKind, l.lossName = kind.GetResult().GetData(), name.GetResult().GetData()
	_, err = l.call(&pb.SubscribeInteractionClassRequest{InteractionClass: kind.Result})
	return err
}

// hearLoss passes on the report of a loss, and says whether the interaction is one.
func (l *link) hearLoss(m *pb.ReceiveInteraction) bool {
	if !bytes.Equal(m.GetInteractionClass().GetData(), l.lossKind) {
		return false
	}
	for _, p := range m.GetParameterValues().GetParameterHandleValue() {
		if bytes.Equal(p.GetParameterHandle().GetData(), l.lossName) {
			l.lose(decodeUnicode(p.Value))
		}
	}
	return true
}

func (l *link) lose(name string) {
	l.config.Logger.Warn("a member was lost", "member", l.config.Name, "lost", name)
	if !l.started && slices.Contains(l.config.Expect, name) {
		l.lostEarly = append(l.lostEarly, name)
	} else if l.handler != nil {
		l.handler(&alsp.Event{Type: alsp.Lost, Time: alsp.Untimed, From: name})
	}
}

// decodeUnicode reads an HLAunicodeString that fills its value.
func decodeUnicode(data []byte) string {
	var units []uint16
	for i := 4; i+2 <= len(data); i += 2 {
		units = append(units, binary.BigEndian.Uint16(data[i:]))
	}
	return string(utf16.Decode(units))
}
