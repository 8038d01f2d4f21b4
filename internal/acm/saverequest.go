package acm

import (
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
)

// Save asks for a confederation save at a time.
func (c *Core) Save(label string, at simtime.Time) error {
	if at == simtime.Untimed {
		return refusal.New(refusal.Type, "a save needs a time")
	}
	if _, err := c.stamp(at); err != nil {
		return err
	}
	if err := c.maySave(label); err != nil {
		return err
	}
	return c.requestSave(label, at, false)
}

func (c *Core) maySave(label string) error {
	if err := c.ready(); err != nil {
		return err
	}
	if i := slices.IndexFunc(c.saves.list, func(s *save) bool { return !s.Periodic }); i >= 0 {
		return refusal.New(refusal.State, "the save %q is under way: wait for its outcome", c.saves.list[i].Label)
	}
	return CheckLabel(label)
}

func (c *Core) requestSave(label string, at simtime.Time, periodic bool) error {
	if at == simtime.End || !c.regulating() {
		return refusal.New(refusal.State, "%s has no time left at which to ask for a save", c.self.Name)
	}
	c.saves.count++
	b := c.control(record.SaveRequest).Fixed(max(1, mix(uint64(c.self.id)+c.restarted, c.saves.count))).Text(label).Fixed(uint64(at)).Bool(periodic)
	to := c.among((*member).regulates)
	to.self = true
	c.tell(to, record.AppendIDs(b, ids(append(c.filter((*member).regulates), c.self))))
	return nil
}

// scheduleSave sets the next periodic save for the first multiple of the period after t.
func (c *Core) scheduleSave(t simtime.Time) {
	if every := c.config.SaveEvery; every > 0 && c.regulating() && t < simtime.End-every {
		when := tag{Time: (t/every + 1) * every}
		c.enqueue(c.self, when, c.begin(record.SaveDue, when))
	}
}

func (c *Core) onSaveDue() {
	// Not the heir: that may have resigned with effect from a later time, and asks for nothing any more.
	before := c.find(func(m *member) bool { return m.Present && m.active() && m.Name < c.self.Name })
	if before == nil && len(c.saves.list) == 0 {
		_ = c.requestSave("auto-"+c.promise.Time.String(), c.promise.Time, true) // at the end of time there is nothing to save
	}
	// Nothing happens before anyone's next event, so periods that would only repeat this save are skipped.
	c.scheduleSave(max(c.promise.Time, c.horizon.Time, simtime.Min(c.goal(), c.safe()).Time-c.config.SaveEvery))
}

// CheckLabel refuses a label that is not fit to name a folder on every system.
func CheckLabel(label string) error {
	if !labelPattern.MatchString(label) || utf8.RuneCountInString(label) > 100 {
		return refusal.New(refusal.Type, "%q cannot label a save: use up to 100 letters, digits, '-', '_' and '.', with no '.' at either end", label)
	}
	return nil
}

var labelPattern = regexp.MustCompile(`^[\pL\pN_-]([\pL\pN_.-]*[\pL\pN_-])?$`)
