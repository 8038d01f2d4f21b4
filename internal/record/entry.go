package record

import (
	"github.com/alsp/alsp/internal/acm/journal"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// entry is one parsed entry of a journal. Unless it is a message, op says which field holds it.
type entry struct {
	record.Record
	op     journal.Op
	call   journal.Call
	mark   journal.Mark
	grant  journal.Grant
	tenure journal.Tenure
	keep   bool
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
	case e.op == journal.OpTenure:
		e.tenure = journal.ReadTenure(e.When, &body)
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
