package fedpro

import (
	"fmt"
	"reflect"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/alsp/alsp/internal/fedpro/pb"
)

// The alternatives of the unions that the tables of package pb leave out.
const (
	responseException = 1
	callbackSucceeded = 1
	callbackFailed    = 2
)

// generated is a message with code of its own, which is faster than reflection.
type generated interface {
	SizeVT() int
	MarshalToSizedBufferVT([]byte) (int, error)
	UnmarshalVT([]byte) error
}

// alternative is one member of a protobuf union. A nil message is an empty one.
type alternative struct {
	number  int
	message pb.Message
}

// size returns the length of the message's encoding, which append needs.
func (a alternative) size() int {
	switch m := a.message.(type) {
	case nil:
		return 0
	case generated:
		return m.SizeVT()
	}
	return proto.Size(a.message)
}

func (a alternative) append(b []byte, size int) ([]byte, error) {
	b = protowire.AppendTag(b, protowire.Number(a.number), protowire.BytesType)
	b = protowire.AppendVarint(b, uint64(size))
	switch m := a.message.(type) {
	case nil:
		return b, nil
	case generated:
		b = slices.Grow(b, size)
		_, err := m.MarshalToSizedBufferVT(b[len(b) : len(b)+size])
		return b[:len(b)+size], err
	}
	return proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(b, a.message)
}

// openUnion returns the number and the encoding of the one alternative that b holds.
func openUnion(b []byte) (int, []byte, error) {
	if number, wireType, n := protowire.ConsumeTag(b); n > 0 && wireType == protowire.BytesType {
		if content, m := protowire.ConsumeBytes(b[n:]); n+m == len(b) {
			return int(number), content, nil
		}
	}
	return 0, nil, fmt.Errorf("%w: its payload is not one alternative of a protobuf union", ErrMalformed)
}

func decode(b []byte, into pb.Message) (err error) {
	if m, ok := into.(generated); ok {
		err = m.UnmarshalVT(b)
	} else {
		err = proto.UnmarshalOptions{Merge: true, DiscardUnknown: true}.Unmarshal(b, into)
	}
	if err != nil {
		return fmt.Errorf("%w: %s: %w", ErrMalformed, proto.MessageName(into).Name(), err)
	}
	return nil
}

// union is the calls or the callbacks.
type union struct {
	services []pb.Service
	numbers  map[reflect.Type]int
}

var calls, callbacks = newUnion(pb.Calls[:]), newUnion(pb.Callbacks[:])

func newUnion(services []pb.Service) union {
	u := union{services, make(map[reflect.Type]int, len(services))}
	for number, service := range services {
		if service.Request != nil {
			u.numbers[reflect.TypeOf(service.Request())] = number
		}
	}
	return u
}

// CallNumber returns the index in pb.Calls of a request, which may be a nil pointer.
func CallNumber(request pb.Message) int { return calls.numbers[reflect.TypeOf(request)] }

func (u union) wrap(m pb.Message) (alternative, error) {
	number, ok := u.numbers[reflect.TypeOf(m)]
	if !ok {
		return alternative{}, fmt.Errorf("a %T cannot be sent here", m)
	}
	return alternative{number, m}, nil
}

// decode leaves the message nil if its number is unknown, as one from a later standard would be.
func (u union) decode(b []byte) (alternative, error) {
	number, content, err := openUnion(b)
	if err != nil || number >= len(u.services) || u.services[number].Request == nil {
		return alternative{number: number}, err
	}
	m := u.services[number].Request()
	return alternative{number, m}, decode(content, m)
}
