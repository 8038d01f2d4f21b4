package record

import (
	"bytes"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/journal"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// entry is one parsed entry of a journal. Unless it is a message, op says which field holds it.
type entry struct {
	record.Record
	op    journal.Op
	call  journal.Call
	mark  journal.Mark
	grant journal.Grant
	keep  bool
}

func (e *entry) isMessage() bool { return e.Kind != record.Journal }

func (e *entry) is(op journal.Op) bool { return !e.isMessage() && e.op == op }

// author is the member that wrote a journal, as of the entry last parsed.
type author struct {
	journal.Head
	model *model.Model
}

// parse reads the first entry of data and returns the rest. It takes in a head or a model itself.
func (a *author) parse(e *entry, data []byte, models *models) (rest []byte, err error) {
	if !e.Parse(data) {
		return nil, wire.ErrMalformed
	}
	if rest = data[len(e.Whole):]; e.Kind <= record.Delete && a.model != nil {
		return rest, nil
	}
	body := wire.NewReader(e.Body)
	switch e.op = journal.Op(body.Byte()); {
	case e.isMessage() || a.Name == "" && e.op != journal.OpHead:
		body.Fail()
	case e.op == journal.OpHead:
		a.Head = journal.ReadHead(&body)
	case e.op == journal.OpModel:
		a.model, err = models.add(body.Rest())
	case a.model == nil:
		body.Fail()
	case e.op == journal.OpMark:
		e.mark = journal.ReadMark(&body)
	case e.op == journal.OpGrant:
		e.grant = journal.ReadGrant(&body)
	case e.op == journal.OpResignation:
		e.keep = body.Bool()
	case e.op.IsCall():
		e.call = journal.ReadCall(e.op, &body)
	default:
		body.Fail()
	}
	if err == nil {
		err = body.Err()
	}
	return rest, err
}

// models are those that the journals have brought, and their union.
type models struct {
	merged *model.Model
	known  []knownModel
}

type knownModel struct {
	form []byte
	*model.Model
}

func emptyModel() *model.Model { return model.MustParse("name: recording") }

func (m *models) union() *model.Model {
	if m.merged == nil {
		return emptyModel()
	}
	return m.merged
}

func (m *models) add(form []byte) (*model.Model, error) {
	if i := slices.IndexFunc(m.known, func(k knownModel) bool { return bytes.Equal(k.form, form) }); i >= 0 {
		return m.known[i].Model, nil
	}
	added, err := model.Unmarshal(form)
	if err != nil {
		return nil, err
	}
	merged := added
	if m.merged != nil {
		if merged, err = m.merged.Extend(added); err != nil {
			return nil, err
		}
	}
	m.merged, m.known = merged, append(m.known, knownModel{bytes.Clone(form), added})
	return added, nil
}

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
