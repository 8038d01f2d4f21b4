package fedpro

import "errors"

// The reasons for which a session ends.
var (
	// ErrClosed means that one side ended the session in good order.
	ErrClosed = errors.New("the session was closed")
	// ErrLost means that the connection broke and the session could not be resumed.
	ErrLost = errors.New("the session was lost")
	// ErrMalformed means that the other side broke the protocol.
	ErrMalformed = errors.New("malformed Federate Protocol message")
	// ErrTooSlow means that a limit on waiting messages was passed.
	ErrTooSlow = errors.New("the federate does not keep up")
)

// ErrTooLarge refuses a message that is over Options.MaxFrame. The session goes on.
var ErrTooLarge = errors.New("the message is too large")
