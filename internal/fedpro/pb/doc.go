// Package pb holds the messages of the HLA 4 Federate Protocol, generated from the .proto files beside it.
//
// The unions CallRequest, CallResponse and CallbackRequest have no Go types. Their 419 wrappers would slow every
// build and cost two allocations a message, so they become the tables Calls and Callbacks, and code handles the
// alternatives themselves.
//
// Reprinted with permission from IEEE 1516.1(TM)-2025.
package pb

import "google.golang.org/protobuf/proto"

//go:generate go run ./generate

// Message is any message of this package.
type Message = proto.Message

// Service describes a call or a callback.
type Service struct {
	// Name is the service's name with its overload, such as updateAttributeValuesWithTime.
	Name string
	// Request returns an empty request or callback.
	Request func() Message
	// Response returns an empty response. It is nil for a callback.
	Response func() Message
}

func fresh[T any, P interface {
	*T
	Message
}]() Message {
	return P(new(T))
}
