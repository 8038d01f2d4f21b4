package record

import (
	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/model"
)

// deleteReasons are indexed by the Aux of a delete.
var deleteReasons = [...]string{"deleted", "filtered", "resigned", "lost"}

var messageTypes = [...]alsp.EventType{record.Update: alsp.Update, record.Interaction: alsp.Interaction, record.Delete: alsp.Delete}

// decode turns a message of a member's, numbered by that model, into an event, and reports whether it is well formed.
func decode(e *alsp.Event, r *record.Record, from string, numbering *model.Model) bool {
	var subject record.Subject
	data, ok := subject.Parse(r.Body)
	classes := numbering.Classes
	if r.Kind == record.Interaction {
		classes = numbering.Kinds
	}
	if !ok || subject.Class >= len(classes) || r.Kind == record.Delete && subject.Aux >= uint64(len(deleteReasons)) {
		return false
	}
	*e = alsp.Event{Type: messageTypes[r.Kind], Time: r.When.Time, From: from, Class: classes[subject.Class], Values: e.Values[:0]}
	if r.Kind != record.Interaction {
		if e.Object = (alsp.ObjectID{Origin: from, Number: subject.Number}); len(subject.Origin) > 0 {
			e.Object.Origin = string(subject.Origin)
		}
	}
	if r.Kind == record.Delete {
		e.Reason = deleteReasons[subject.Aux]
	}
	for value := (record.Entry{}); ok && len(data) > 0; {
		if data, ok = value.Parse(data, len(e.Class.Attributes)); ok && value.Value != nil && (value.Slot > 0 || r.Kind == record.Interaction) {
			e.Values = append(e.Values, alsp.Field{Attribute: e.Class.Attributes[value.Slot], Slot: value.Slot, Data: value.Value})
		}
	}
	return ok
}

// translate moves an event into a model that has all that its own has.
func translate(e *alsp.Event, into *model.Model) bool {
	find := into.Class
	if e.Type == alsp.Interaction {
		find = into.Kind
	}
	class, err := find(e.Class.Name)
	for i := 0; err == nil && i < len(e.Values); i++ {
		f := &e.Values[i]
		if f.Slot, err = class.Slot(f.Attribute.Name); err == nil {
			f.Attribute = class.Attributes[f.Slot]
		}
	}
	e.Class = class
	return err == nil
}
