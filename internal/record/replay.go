package record

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/alsp/alsp"
)

// Replay plays a recording's members into a confederation. Each is a real Simulation that makes the recorded calls.
type Replay struct {
	// Config says where, at what Pace, and whom to Expect besides the recorded members.
	Config alsp.Config
	// Except names a member that is not played, but waited for.
	Except string
	// Ready, if set, is called once the played members have joined. Config then names the confederation,
	// and expects all who start together.
	Ready func()

	log      *slog.Logger
	standIns []*standIn
	joiners  []*standIn
	paced    sync.Once
}

// Outcome is how a played member fared.
type Outcome struct {
	Name             string
	Time             alsp.Time
	Digest, Recorded uint64
	// Refused counts the recorded calls that could not be made again.
	Refused int
}

// Run plays the recording to its end.
func (r *Replay) Run(ctx context.Context, c *Contents) ([]Outcome, error) {
	r.log = cmp.Or(r.Config.Logger, slog.Default())
	if err := r.cast(c); err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	var founders sync.WaitGroup
	for _, s := range r.standIns {
		if s.joinsLate() {
			continue
		}
		if err := s.join(ctx); err != nil {
			return nil, err
		}
		defer s.sim.Close()
		founders.Go(func() { <-s.done })
	}
	for _, s := range r.standIns {
		group.Go(func() error { return s.play(ctx) })
	}
	if r.Ready != nil {
		r.Ready()
	}
	founders.Wait()
	for _, s := range r.joiners {
		s.call()
	}
	err := group.Wait()
	var outcomes []Outcome
	for _, s := range r.standIns {
		outcomes = append(outcomes, s.outcome)
	}
	slices.SortStableFunc(outcomes, func(a, b Outcome) int { return cmp.Compare(a.Name, b.Name) })
	return outcomes, err
}

// cast decides who is played, and who starts together.
func (r *Replay) cast(c *Contents) error {
	expect := slices.Clone(r.Config.Expect)
	if r.Except != "" {
		if _, err := c.Member(r.Except); err != nil {
			return err
		}
		expect = append(expect, r.Except)
	}
	for _, j := range c.Journals {
		if j.Name == r.Except || j.Observer && !j.sends {
			continue
		}
		s := newStandIn(r, j)
		for _, earlier := range r.standIns {
			if earlier.Name == j.Name {
				s.namesake = earlier
			}
		}
		if r.standIns = append(r.standIns, s); s.joinsLate() {
			r.joiners = append(r.joiners, s)
		} else {
			expect = append(expect, j.Name)
		}
	}
	if len(r.standIns) == 0 {
		return fmt.Errorf("%s has no member to play", c.Path)
	}
	slices.Sort(expect)
	r.Config.Expect, r.Config.Confederation = slices.Compact(expect), cmp.Or(r.Config.Confederation, c.Model.Name)
	r.warn(c)
	return nil
}

func (r *Replay) warn(c *Contents) {
	if c.Restored {
		r.log.Warn("the recorded run went back to a save, and is played only up to there")
	}
	if slices.ContainsFunc(c.Journals, func(j *Journal) bool { return !j.Whole }) {
		r.log.Warn("the recording begins in mid-run, so digests cannot repeat")
	} else if i := slices.IndexFunc(c.Journals, func(j *Journal) bool { return j.Late && !j.Observer }); i >= 0 {
		r.log.Warn("a member joined a run that was under way, so digests may not repeat", "member", c.Journals[i].Name)
	}
}

// admit holds a stand-in that is about to pass a time until the members that joined before then have started.
func (r *Replay) admit(ctx context.Context, by *standIn, t alsp.Time) {
	for _, s := range r.joiners {
		if s != by && s.Time < t && !s.follows(by) {
			s.call()
			select {
			case <-s.started:
			case <-ctx.Done():
			}
		}
	}
}

// beginPace sets the pace of a recording that begins in mid-run, once time has jumped there.
func (r *Replay) beginPace(ctx context.Context) {
	r.paced.Do(func() {
		in, err := alsp.Inspect(ctx, r.Config)
		if err == nil {
			defer in.Close()
			err = in.Pace(ctx, r.Config.Pace)
		}
		if err != nil {
			r.log.Warn("the pace could not be set", "why", err)
		}
	})
}
