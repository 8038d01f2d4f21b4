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
	answered, _, err := in.ask(ctx, acm.Question{}, nil)
	members := slices.Clone(answered)
	if answered = regulators(answered); err != nil || len(answered) == 0 {
		return cmp.Or(err, errNobody)
	}
	asker := []acm.Respondent{slices.MinFunc(answered, func(a, b acm.Respondent) int { return cmp.Compare(a.Answer.Earliest, b.Answer.Earliest) })}
	for q := (acm.Question{Save: label, Outcome: label}); ; q.Save = "" {
		answered, silent, err := in.ask(ctx, q, asker)
		switch {
		case err != nil:
			return err
		case len(silent) > 0:
		case len(answered) == 0:
			return fmt.Errorf("%s left before the outcome of the save %q was known", asker[0].Answer.Status.Name, label)
		case answered[0].Answer.Error != "":
			return errors.New(answered[0].Answer.Error)
		case !answered[0].Answer.Saving:
			return nil
		case q.Save != "":
			if err := in.makeRoomForSave(ctx, members, answered); err != nil {
				return err
			}
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// makeRoomForSave moves a pause on to the time of a save, which could never be taken otherwise.
func (in *Inspector) makeRoomForSave(ctx context.Context, members, asker []acm.Respondent) error {
	if s, at := sumUp(members), asker[0].Answer.SaveAt; s.order.Paused && Time(s.order.At) < at {
		_, err := in.runTo(ctx, s, at)
		return err
	}
	return nil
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
