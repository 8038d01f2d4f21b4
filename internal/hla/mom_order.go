package hla

import (
	"errors"
	"fmt"
	"slices"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/model"
)

// order is the parameters of an interaction that asks something of the RTI. Reading one that is missing or malformed sets err.
type order struct {
	kind       *class
	parameters map[string][]byte
	err        error
}

func (in *order) read(name string, decode func(*model.Type, []byte) error) {
	slot, err := in.kind.Slot(name)
	if data, given := in.parameters[name]; !given {
		err = errors.New("it is missing")
	} else if err == nil {
		err = decode(in.kind.Attributes[slot].Type, data)
	}
	if err != nil && in.err == nil {
		in.err = fmt.Errorf("the parameter %s: %w", name, err)
	}
}

func parameter[T any](in *order, name string) (value T) {
	in.read(name, func(t *model.Type, data []byte) error { return t.Decode(data, &value) })
	return value
}

// enumerator reads a number within limits.
func (in *order) enumerator(name string, least, most int64) (value int64) {
	in.read(name, func(t *model.Type, data []byte) (err error) {
		if value, err = t.Int(data); err == nil && (value < least || value > most) {
			err = fmt.Errorf("%d is not between %d and %d", value, least, most)
		}
		return err
	})
	return value
}

func (in *order) on(name string) bool { return in.enumerator(name, 0, 1) == 1 }

func (in *order) choose(name string, ifOn, ifOff pb.Message) pb.Message {
	if in.on(name) {
		return ifOn
	}
	return ifOff
}

func (in *order) class() *pb.ObjectClassHandle {
	return &pb.ObjectClassHandle{Data: parameter[[]byte](in, "HLAobjectClass")}
}

func (in *order) interaction() *pb.InteractionClassHandle {
	return &pb.InteractionClassHandle{Data: parameter[[]byte](in, "HLAinteractionClass")}
}

func (in *order) object() *pb.ObjectInstanceHandle {
	return &pb.ObjectInstanceHandle{Data: parameter[[]byte](in, "HLAobjectInstance")}
}

func (in *order) time() *pb.LogicalTime {
	return &pb.LogicalTime{Data: parameter[[]byte](in, "HLAtimeStamp")}
}

func (in *order) lookahead() *pb.LogicalTimeInterval {
	return &pb.LogicalTimeInterval{Data: parameter[[]byte](in, "HLAlookahead")}
}

func (in *order) attributes() *pb.AttributeHandleSet {
	set := new(pb.AttributeHandleSet)
	for _, data := range parameter[[][]byte](in, "HLAattributeList") {
		set.AttributeHandle = append(set.AttributeHandle, &pb.AttributeHandle{Data: data})
	}
	return set
}

func (in *order) interactions() *pb.InteractionClassHandleSet {
	set := new(pb.InteractionClassHandleSet)
	for _, data := range parameter[[][]byte](in, "HLAinteractionClassList") {
		set.InteractionClassHandle = append(set.InteractionClassHandle, &pb.InteractionClassHandle{Data: data})
	}
	return set
}

func (in *order) has(name string) bool {
	_, given := in.parameters[name]
	return given
}

func (in *order) transport() *pb.TransportationTypeHandle {
	if i := slices.Index(transportNames[:], parameter[string](in, "HLAtransportation")); i >= 0 {
		return transportHandles[i]
	}
	return nil
}

func (in *order) resignAction(name string) pb.ResignAction {
	return pb.ResignAction(in.enumerator(name, 1, 6) - 1)
}
