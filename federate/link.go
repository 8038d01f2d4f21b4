package federate

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/alsp/alsp"
)

// Link is all that a federate needs of the infrastructure. Package linktest checks one.
//
// One goroutine makes all the calls, some of them from a Handler. Classes and kinds go by their dotted names,
// and the identifying attribute by its name in the model. A link copies the slices that it wants to keep.
// A time is a stamp, or alsp.Untimed. Refusals match the errors of package alsp, such as alsp.ErrNotOwner.
//
// A Handler gets the object's own class or a known ancestor of it, and values with their Attribute, their Slot
// in that class and their Data. Events of one time come in the order of their senders' names, and those of one
// sender in the order sent. An object's first values come as a Create. Nobody gets its own messages.
//
// An object that has gone as "filtered" gets no second Delete. So that a federate which owns part of one can tell
// when it has ended, a link should also have the method OwnsPart(alsp.ObjectID) bool.
type Link interface {
	// Publish declares exactly the named attributes of one class, or one kind. It comes before Start.
	Publish(Declaration) error
	// Subscribe asks for a class or kind and those below it, and replaces an earlier subscription to the same.
	// After Start, it also brings the objects that exist.
	Subscribe(Declaration) error
	// Unsubscribe withdraws a Subscribe. The ghosts go as "filtered".
	Unsubscribe(Declaration) error
	// Start waits for the expected members and returns the time at which this one starts.
	Start(ctx context.Context) (alsp.Time, error)

	// Register makes the object NAME:number, and owns its published attributes except those named.
	Register(number uint64, class string, unowned []string) error
	// Update sends values. With none, it only announces the object.
	Update(id alsp.ObjectID, at alsp.Time, values []Value) error
	// Delete ends an object.
	Delete(id alsp.ObjectID, at alsp.Time) error
	// Interact sends an interaction.
	Interact(kind string, at alsp.Time, values []Value) error
	// Acquire asks for attributes that nobody owns. Each is later Granted, or Denied and Wanted of its owner.
	Acquire(id alsp.ObjectID, at alsp.Time, attributes []string) error
	// Release gives attributes up.
	Release(id alsp.ObjectID, at alsp.Time, attributes []string) error

	// Advance delivers every event up to t and returns t.
	Advance(ctx context.Context, t alsp.Time, h alsp.Handler) (alsp.Time, error)
	// Next delivers the events of the earliest time up to t and returns that time, or t if there are none.
	Next(ctx context.Context, t alsp.Time, h alsp.Handler) (alsp.Time, error)
	// Sync waits until every member has reached the label.
	Sync(ctx context.Context, label string, h alsp.Handler) error
	// Save asks for a save, which calls each member's alsp.State. A link that cannot returns errors.ErrUnsupported.
	Save(label string, at alsp.Time) error

	// Resign leaves in good order, and deletes the objects that the federate owns.
	Resign(ctx context.Context, h alsp.Handler) error
	// Close frees the link's resources. It follows Resign, or takes its place after a failure.
	Close() error
}

type partOwner interface{ OwnsPart(alsp.ObjectID) bool }

// Value is an attribute or parameter in its IEEE 1516.2 encoding.
type Value struct {
	Name string
	Data []byte
}

// Declaration is a publication or a subscription.
type Declaration struct {
	// Class names an object class, or with Interaction a kind.
	Class       string
	Interaction bool
	// Attributes are those published, or those of interest. Nil means all of the class.
	Attributes []string
	// Create names the attributes that must be known before an object is discovered.
	Create []string
	// Where is a filter. An object is discovered when it comes to pass, and removed as "filtered" when it fails.
	Where string
}

// Dial joins a confederation. The configuration has its Name, Model, Confederation, Connect and Expect filled in.
type Dial func(context.Context, alsp.Config) (Link, error)

var links sync.Map // of Dial, by scheme

// RegisterLink has addresses of a scheme, such as "hla", served by dial. A link's package calls it from init,
// so that a program contains only the links that it imports.
func RegisterLink(scheme string, dial Dial) { links.Store(scheme, dial) }

func dialFor(addresses []string) (Dial, error) {
	if len(addresses) == 0 {
		return DialALSP, nil
	}
	scheme, _, _ := strings.Cut(addresses[0], ":")
	if dial, ok := links.Load(scheme); ok {
		return dial.(Dial), nil
	}
	if strings.HasPrefix(scheme, "hla") {
		return nil, fmt.Errorf(`%s needs the HLA link: import _ "github.com/alsp/alsp/federate/hla"`, addresses[0])
	}
	return DialALSP, nil
}
