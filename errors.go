package alsp

import (
	"errors"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/refusal"
)

// A refused call has no effect, and its error matches one of these under [errors.Is].
var (
	ErrSyntax       error = refusal.Syntax       // a filter or a time cannot be read
	ErrState        error = refusal.State        // the call comes at the wrong moment
	ErrUnknown      error = refusal.Unknown      // no such class, attribute or object
	ErrDuplicate    error = refusal.Duplicate    // the name or number is taken
	ErrType         error = refusal.Type         // a value does not fit its type
	ErrNotPublished error = refusal.NotPublished // the class, attribute or kind is not published
	ErrNotOwner     error = refusal.NotOwner     // the attribute is not locked by this simulation
	ErrTooEarly     error = refusal.TooEarly     // the time is before the current time plus lookahead
	ErrLimit        error = refusal.Limit        // a stated limit is exceeded
)

// These end a simulation's part in the run.
var (
	// ErrConflict means that the simulation's model or save does not agree with the other members'.
	ErrConflict = acm.ErrConflict
	// ErrLost means that another member was lost, under the policy [Halt].
	ErrLost = acm.ErrLost
	// ErrDropped means that the others have declared this member lost.
	ErrDropped = acm.ErrDropped
	// ErrClosed means that the simulation was closed.
	ErrClosed = errors.New("the simulation is closed")
)

// ErrRestored ends a wait during which the confederation returned to a save. [State.Restore] has been called,
// and the simulation goes on from there as it would after [Simulation.Start].
var ErrRestored = errors.New("the confederation has returned to a save")
