package scale

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/alsp/alsp"
)

// hoard registers many objects, saves them, and updates them once more. Under a restore it begins at the save.
func hoard(ctx context.Context, m *member) error {
	err := m.startWithUnits(ctx)
	own := m.Objects / m.Members
	for number := 0; m.Restore == "" && number < own && err == nil; number++ {
		if _, err = m.Register(uint64(number), "Unit"); err == nil {
			err = m.report(number, alsp.Minute)
		}
	}
	if m.Restore == "" && err == nil {
		if m.index == 0 {
			err = m.Save("all", alsp.Minute)
		}
		err = errors.Join(err, m.advance(ctx, alsp.Minute, m.count))
		m.lap("discover")
	}
	saved := m.Restore != ""
	hear := func(e *alsp.Event) { saved = saved || e.Type == alsp.Committed || e.Type == alsp.Aborted }
	for err = errors.Join(err, m.advance(ctx, 2*alsp.Minute, hear)); !saved && err == nil; {
		err = m.Poll(ctx, time.Second, hear)
	}
	m.lap("save")
	for number := 0; number < own && err == nil; number++ {
		err = m.report(number, 3*alsp.Minute)
	}
	m.Received = 0
	return errors.Join(err, m.advance(ctx, 3*alsp.Minute, m.count))
}

func (m *member) advance(ctx context.Context, t alsp.Time, h alsp.Handler) error {
	_, err := m.Advance(ctx, t, h)
	return err
}

func TestManyObjectsAreSavedAndRestored(t *testing.T) {
	for _, objects := range []int{size(2_000, 100_000), size(20_000, 1_000_000)} {
		j := job{Play: "hoard", Members: 2, Objects: objects, Saves: t.TempDir()}
		first := spread(t, j, 2, "mailbox:")
		j.Restore = "all"
		again := spread(t, j, 2, "mailbox:")
		for i := range first {
			if first[i].Received != objects/2 || again[i].Received != objects/2 || first[i].Digest != again[i].Digest {
				t.Errorf("%d objects: %+v, and after the restore %+v", objects, first[i], again[i])
			}
		}
		t.Logf("%d objects: discovered in %v, saved in %v, restored in %v; peak %d MiB in a member", objects,
			longest(first, "discover"), longest(first, "save"), longest(again, "start"), max(first[0].PeakMiB, again[0].PeakMiB))
	}
}

func (m *member) share() int { return (m.Objects + m.index) / m.Members }

// campaign updates a tenth of the member's objects at each step.
func campaign(ctx context.Context, m *member) error {
	err := m.startWithUnits(ctx)
	for number := 0; number < m.share() && err == nil; number++ {
		_, err = m.Register(uint64(number), "Unit")
	}
	for step := 1; step <= m.Steps && err == nil; step++ {
		t := alsp.Time(step) * alsp.Minute
		for number := step % 10; number < m.share() && err == nil; number += 10 {
			err = m.report(number, t)
		}
		err = errors.Join(err, m.advance(ctx, t, m.count))
	}
	m.lap("steps")
	return err
}

func TestALargeExercise(t *testing.T) {
	j := job{Play: "campaign", Members: 9, Objects: 10_000, Steps: size(50, 14*24*60)}
	began := time.Now()
	results, deliveries := spread(t, j, j.Members, "mailbox:"), 0
	for _, r := range results {
		deliveries += r.Received
	}
	if want := j.Objects / 10 * j.Steps * (j.Members - 1); deliveries != want {
		t.Errorf("%d deliveries, want %d", deliveries, want)
	}
	t.Logf("%d steps and %d deliveries in %v; peak %d MiB in a member", j.Steps, deliveries, time.Since(began).Round(time.Millisecond), results[0].PeakMiB)
}
