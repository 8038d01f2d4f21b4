package alsp

import (
	"fmt"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/model"
)

// Handler takes the deliveries of a wait, on the goroutine that waits. It may send, but not begin another wait.
// The event and its values are valid until it returns; [Event.Clone] keeps them. A nil Handler drops deliveries.
type Handler func(*Event)

// Event is a delivery: an event or a dispatch.
type Event struct {
	// Type says which of the other fields are set.
	Type EventType
	// Time is the event's stamp, or Untimed for a dispatch.
	Time Time
	// From is the sender, or the member that a Wanted, Joined, Resigned or Lost is about.
	From string
	// Object is the one created, updated or deleted, or whose attributes are granted, denied or wanted.
	Object ObjectID
	// Class is the object's own class, or the interaction's own kind.
	Class *model.Class
	// Values are the attributes or parameters. Those of Granted, Denied and Wanted have no Data.
	Values []Field
	// Reason is "deleted", "filtered", "resigned" or "lost" for a Delete, and the cause for an Aborted.
	Reason string
	// Label is that of the save, for Committed and Aborted.
	Label string
}

// Field is a value in an [Event]: its Attribute in the model, that attribute's Slot among those of the event's
// class, and its Data in the IEEE 1516.2 encoding.
type Field = acm.Field

// EventType says what an [Event] is. It prints as its word in the text protocol.
type EventType = acm.EventType

// The types of events.
const (
	Create      = acm.Create      // a new ghost, with all that is known of it
	Update      = acm.Update      // new values of a known object
	Delete      = acm.Delete      // a ghost goes, for the Reason
	Interaction = acm.Interaction // an interaction
	Granted     = acm.Granted     // attributes that we asked for are ours
	Denied      = acm.Denied      // attributes that we asked for are not
	Wanted      = acm.Wanted      // a member was denied attributes that we hold
	Joined      = acm.Joined      // a member has started after us
	Resigned    = acm.Resigned    // a member has left
	Lost        = acm.Lost        // a member has died or was evicted
	Committed   = acm.Committed   // a save is complete
	Aborted     = acm.Aborted     // a save has failed, for the Reason
)

// Clone returns a copy that stays valid.
func (e *Event) Clone() *Event { return (*Event)((*acm.Event)(e).Clone()) }

func (e *Event) field(name string) *Field {
	for i := range e.Values {
		if f := &e.Values[i]; f.Attribute.Name == name && f.Data != nil {
			return f
		}
	}
	return nil
}

func decode[T any](e *Event, name string, as func(*model.Type, []byte) (T, error)) (v T, ok bool) {
	if f := e.field(name); f != nil {
		v, err := as(f.Attribute.Type, f.Data)
		return v, err == nil
	}
	return v, false
}

// Float returns a value, if the event has it and it is a number.
func (e *Event) Float(name string) (float64, bool) { return decode(e, name, (*model.Type).Float) }

// Int returns a value, if the event has it and it is an integer.
func (e *Event) Int(name string) (int64, bool) { return decode(e, name, (*model.Type).Int) }

// Bool returns a value, if the event has it and it is a boolean.
func (e *Event) Bool(name string) (value, ok bool) { return decode(e, name, (*model.Type).Bool) }

// Text returns a value, if the event has it and it is a string, an enumerator or an object id.
func (e *Event) Text(name string) (string, bool) { return decode(e, name, (*model.Type).Text) }

// Bytes returns a value, if the event has it and it is an array of bytes. It is valid as long as the event.
func (e *Event) Bytes(name string) ([]byte, bool) { return decode(e, name, (*model.Type).Bytes) }

// Encoded returns a value in its IEEE 1516.2 encoding, if the event has it. It is valid as long as the event.
func (e *Event) Encoded(name string) ([]byte, bool) {
	return decode(e, name, func(_ *model.Type, data []byte) ([]byte, error) { return data, nil })
}

// Decode stores a value of any type where into points, as encoding/json would from its JSON form.
// If the event does not have the value, the error matches [ErrUnknown].
func (e *Event) Decode(name string, into any) error {
	f := e.field(name)
	if f == nil {
		return refusal.New(refusal.Unknown, "this %v has no value of %s", e.Type, name)
	}
	if err := f.Attribute.Type.Decode(f.Data, into); err != nil {
		return fmt.Errorf("%s of %s from %s: %w", name, e.Class.Name, e.From, err)
	}
	return nil
}
