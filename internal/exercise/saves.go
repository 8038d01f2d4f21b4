package exercise

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/launch"
	"github.com/alsp/alsp/internal/saves"
)

// restore checks the save that the user named, so that a bad one is refused once and not by each member.
func (r *runner) restore(label string) error {
	save, err := saves.ReadManifest(r.Saves, label)
	if err != nil {
		return err
	}
	for _, name := range save.Members {
		if !slices.ContainsFunc(r.Members, func(m Member) bool { return m.Name == name }) {
			return fmt.Errorf("the save %q has the member %q, which this exercise has not", label, name)
		}
	}
	r.from = save
	for _, m := range r.Members {
		if m.Expected && !r.inSave(m) && r.leaver(m) == nil {
			return fmt.Errorf("member %s is not in the save %q: give it expect: false to join late, or take it out of the exercise", m.Name, label)
		}
	}
	return saves.Check(r.Saves, save)
}

// rewind chooses where the next attempt starts: this run's last sound save, or else where the run began.
func (r *runner) rewind(lost *lossError, members []*running) {
	r.earlier = members
	if save, ok := saves.Latest(r.Saves, r.Config.Confederation); ok && save.Written.After(r.began) {
		r.from = save
	}
	if r.from.Label == "" {
		r.screen.note("%v; restarting from the beginning", lost)
	} else {
		r.screen.note("%v; restarting from the save %s", lost, r.from.Label)
	}
}

func (r *runner) inSave(m Member) bool {
	return slices.Contains(r.from.Members, m.Name) || slices.Contains(r.from.Observers, m.Name)
}

// leaver returns what the save says of a member that had gone by then, if anything. A loss counts only where the run goes on after one.
func (r *runner) leaver(m Member) *running {
	i := slices.IndexFunc(r.from.Left, func(l acm.Leaver) bool { return l.Name == m.Name })
	if i < 0 || !r.from.Left[i].Resigned && !r.OnLoss.goesOn() {
		return nil
	}
	gone := &running{Member: m, ended: true}
	if l := r.from.Left[i]; l.Resigned {
		gone.report = &launch.Report{Name: l.Name, Time: l.Time, Sent: l.Sent, Received: l.Received, Digest: fmt.Sprintf("%016x", l.Digest), Resigned: true}
	} else {
		gone.failure = errors.New("it was lost before the save")
	}
	return gone
}

// finished stands for a member that had gone before the save, and so is not
// started again. It is nil for any other.
func (r *runner) finished(index int) *running {
	m := r.Members[index]
	if r.from.Label == "" || r.inSave(m) || m.dispensable() {
		return nil
	}
	if r.earlier != nil && r.earlier[index].resigned() {
		return &running{Member: m, ended: true, report: r.earlier[index].report}
	}
	if m.Expected {
		return cmp.Or(r.leaver(m), &running{Member: m, ended: true})
	}
	return nil // it had yet to join
}

func (r *runner) expected() []string {
	var names []string
	for i, m := range r.Members {
		if m.Expected && r.finished(i) == nil {
			names = append(names, m.Name)
		}
	}
	return names
}

// checkSaved fails a run that save_every did not protect. A save falls due after one period, and has another to be made in.
func (r *runner) checkSaved(members []*running) error {
	all, _ := saves.List(r.Saves)
	if r.SaveEvery == 0 || slices.ContainsFunc(all, func(s saves.Manifest) bool { return s.Written.After(r.began) }) {
		return nil
	}
	reached, cause := r.from.Time, "every member but the observers must take part in saves, and "+r.Saves+" must be writable"
	for _, m := range members {
		switch {
		case m.Observer || !m.resigned() || m.failure != nil:
		case m.report.Time == alsp.End: // which does not tell how long the run was
			r.screen.note("%s ran to the end of time, and no save was made", m.Name)
		default:
			reached = max(reached, m.report.Time)
			if m.unsaved && m.report.Time > r.from.Time.Plus(r.SaveEvery) {
				cause = "member " + m.Name + " takes no part in saves, since its join statement lacks the word saves"
			}
		}
	}
	if reached <= r.from.Time.Plus(r.SaveEvery).Plus(r.SaveEvery) {
		return nil
	}
	return fmt.Errorf("save_every is %v, but the run reached %v without one save: %s", r.SaveEvery, reached, cause)
}
