package alsp_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/saves"
)

func TestJoinFailsWhereAnExerciseWouldWaitInVain(t *testing.T) {
	s := newSite(t)
	t.Setenv("ALSP_REPORT", t.TempDir())
	t.Setenv("ALSP_NAME", "ann")
	t.Setenv("ALSP_CONFEDERATION", "run")
	if _, err := alsp.Join(s.ctx, s.config); err == nil || !strings.Contains(err.Error(), "leave Confederation empty") {
		t.Errorf("got %v", err)
	}
}

// The member that saves came after the others had left, so it must have been told.
func TestASaveSaysWhichExpectedMembersHadLeft(t *testing.T) {
	s := newSite(t, "early", "frail", "witness")
	early, frail, witness := s.join("early"), s.join("frail"), s.join("witness")
	s.start(early, frail, witness)
	s.ok(errors.Join(early.Resign(s.ctx), frail.Close()))
	s.ok(second(witness.Advance(s.ctx, 5*alsp.Second, nil)))
	late := s.join("late", func(c *alsp.Config) { c.State = &clerk{} })
	s.start(late)
	s.ok(witness.Resign(s.ctx))
	s.ok(second(late.Advance(s.ctx, 10*alsp.Second, nil)))
	s.ok(late.Save("noon", 12*alsp.Second))
	s.ok(second(late.Advance(s.ctx, 20*alsp.Second, nil)))
	s.ok(late.Resign(s.ctx))

	save, err := saves.ReadManifest(s.config.Saves, "noon")
	want := []acm.Leaver{
		{Name: "early", Resigned: true, Digest: early.Digest()},
		{Name: "frail"},
		{Name: "witness", Resigned: true, Time: 5 * alsp.Second, Digest: witness.Digest()},
	}
	for i := range save.Left {
		save.Left[i].Sent, save.Left[i].Received = 0, 0
	}
	if err != nil || !slices.Equal(save.Left, want) {
		t.Errorf("got %v (%v), want %v", save.Left, err, want)
	}
}
