package alsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/suggest"
)

// Evict declares a member lost. If it comes back, it is told that it was dropped.
func (in *Inspector) Evict(ctx context.Context, name string) error {
	answered, _, err := in.ask(ctx, acm.Question{Evict: name}, nil)
	if err != nil || slices.ContainsFunc(answered, func(r acm.Respondent) bool { return r.Answer.Error == "" }) {
		return err
	}
	if len(answered) == 0 {
		return errNobody
	}
	var known []string
	for _, r := range answered {
		known = append(known, r.Answer.Status.Name)
	}
	if slices.Contains(known, name) {
		return refusal.New(refusal.State, "%s is the only member that answers, so there is nobody to evict it", name)
	}
	return refusal.New(refusal.Unknown, "no member is called %q%s", name, suggest.Hint(name, known))
}

func regulators(answered []acm.Respondent) []acm.Respondent {
	return slices.DeleteFunc(answered, func(r acm.Respondent) bool { return r.Answer.Status.Observer })
}

// Save asks for a save at the earliest time that it can have, and waits until it is committed.
// A pause before that time moves on to it.
func (in *Inspector) Save(ctx context.Context, label string) error {
	if err := acm.CheckLabel(label); err != nil {
		return err
	}
	s, asker, err := in.requestSave(ctx, label)
	if err == nil && asker.Answer.Late { // hold the run still, so that the members cannot keep moving on
		s, err = in.steer(ctx, func(*acm.Order, Time) (err error) {
			for err == nil && asker.Answer.Late {
				_, asker, err = in.requestSave(ctx, label)
			}
			return err
		})
	}
	if err != nil {
		return err
	}
	if at := asker.Answer.Earliest; s.order.Paused && Time(s.order.At) < at { // or the save could never be taken
		if _, err := in.runTo(ctx, s, at); err != nil {
			return err
		}
	}
	return in.awaitSave(ctx, label, asker, append(regulators(s.members), asker))
}

// requestSave has the member that can name the earliest time ask for a save. It is Late instead if it has promised
// a later time meanwhile, which may be the end of the run.
func (in *Inspector) requestSave(ctx context.Context, label string) (s standing, asker acm.Respondent, err error) {
	s, err = in.survey(ctx, acm.Question{}, nil)
	members := regulators(slices.Clone(s.members))
	if err != nil || len(members) == 0 {
		return s, asker, cmp.Or(err, errNobody)
	}
	asker = slices.MinFunc(members, func(a, b acm.Respondent) int { return cmp.Compare(a.Answer.Earliest, b.Answer.Earliest) })
	answered, _, err := in.ask(ctx, acm.Question{Save: label, SaveBy: asker.Answer.Earliest}, []acm.Respondent{asker})
	if len(answered) > 0 { // a silent member gets the question when it wakes
		if asker = answered[0]; asker.Answer.Error != "" {
			err = errors.New(asker.Answer.Error)
		}
	}
	return s, asker, err
}

// awaitSave waits for all the members, since one that had yet to hear the outcome would refuse the next save.
func (in *Inspector) awaitSave(ctx context.Context, label string, asker acm.Respondent, members []acm.Respondent) error {
	isAsker := func(r acm.Respondent) bool { return r.ID == asker.ID }
	for slow := newSlowWait(); ; time.Sleep(2 * time.Millisecond) {
		answered, silent, err := in.ask(ctx, acm.Question{Outcome: label}, members)
		switch i := slices.IndexFunc(answered, isAsker); {
		case err != nil:
			in.log.Warn("the save goes on without us", "label", label)
			return err
		case slices.ContainsFunc(silent, isAsker):
		case i < 0:
			return fmt.Errorf("%s left before it could tell the outcome of the save %q: alsp saves lists it if it was committed", asker.Answer.Status.Name, label)
		case answered[i].Answer.Error != "":
			return errors.New(answered[i].Answer.Error)
		case !slices.ContainsFunc(answered, func(r acm.Respondent) bool { return r.Answer.Saving }):
			return nil
		}
		if lasted, due := slow.due(); due {
			status, _ := in.Status(ctx) // the next question gets the same error
			in.log.Warn("still waiting", "for", lasted, "save", label, "at", asker.Answer.Earliest, "status", status.Headline)
		}
	}
}

// Restore makes the running confederation return to a save. It first checks that every member can.
func (in *Inspector) Restore(ctx context.Context, label string) error {
	answered, _, err := in.ask(ctx, acm.Question{Check: label}, nil)
	if answered = regulators(answered); err != nil || len(answered) == 0 {
		return cmp.Or(err, errNobody)
	}
	var running []string
	for _, r := range answered {
		if running = append(running, r.Answer.Status.Name); r.Answer.Error != "" {
			return errors.New(r.Answer.Error)
		}
	}
	if saved := answered[0].Answer.Saved; !slices.Equal(saved, running) {
		return refusal.New(refusal.State, "the save %q has the members %q, but %q are running", label, saved, running)
	}
	if answered, _, err = in.ask(ctx, acm.Question{Restore: label}, answered[:1]); err == nil && len(answered) == 0 {
		return errNobody
	}
	return err
}
