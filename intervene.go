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
	var asker acm.Respondent
	s, err := in.steer(ctx, func(o *acm.Order, _ Time) (err error) {
		if asker, err = in.requestSave(ctx, label); err == nil && o.Paused && Time(o.At) < asker.Answer.Earliest {
			o.At, o.Origin = int64(asker.Answer.Earliest), asker.Answer.Earliest // or the save could never be taken
		}
		return err
	})
	if err != nil {
		return err
	}
	return in.awaitSave(ctx, label, asker, append(regulators(s.members), asker))
}

// awaitSave waits for all the members, since one that had yet to hear the outcome would refuse the next save.
func (in *Inspector) awaitSave(ctx context.Context, label string, asker acm.Respondent, members []acm.Respondent) error {
	isAsker := func(r acm.Respondent) bool { return r.ID == asker.ID }
	for ; ; time.Sleep(2 * time.Millisecond) {
		answered, silent, err := in.ask(ctx, acm.Question{Outcome: label}, members)
		switch i := slices.IndexFunc(answered, isAsker); {
		case err != nil:
			return err
		case slices.ContainsFunc(silent, isAsker):
		case i < 0:
			return fmt.Errorf("%s left before the outcome of the save %q was known", asker.Answer.Status.Name, label)
		case answered[i].Answer.Error != "":
			return errors.New(answered[i].Answer.Error)
		case !slices.ContainsFunc(answered, func(r acm.Respondent) bool { return r.Answer.Saving }):
			return nil
		}
	}
}

// requestSave has the member that can name the earliest time ask for a save. One that was busy may have promised
// a far time since it answered, and then another must ask. The run is frozen, so that cannot go on for long.
func (in *Inspector) requestSave(ctx context.Context, label string) (asker acm.Respondent, err error) {
	for {
		answered, _, err := in.ask(ctx, acm.Question{}, nil)
		if answered = regulators(answered); err != nil || len(answered) == 0 {
			return asker, cmp.Or(err, errNobody)
		}
		asker = slices.MinFunc(answered, func(a, b acm.Respondent) int { return cmp.Compare(a.Answer.Earliest, b.Answer.Earliest) })
		switch answered, _, err = in.ask(ctx, acm.Question{Save: label, SaveBy: asker.Answer.Earliest}, []acm.Respondent{asker}); {
		case err != nil || len(answered) == 0: // a silent member gets the question when it wakes
			return asker, err
		case answered[0].Answer.Error != "":
			return asker, errors.New(answered[0].Answer.Error)
		case !answered[0].Answer.Late:
			return answered[0], nil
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
