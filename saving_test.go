package alsp_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/alsp/alsp"
)

var writeSave = flag.String("write-save", "", "keep a save of the current format in this folder of testdata/saves")

// clerk weighs a crate every second, and swaps its label with the other clerk, so that a save has objects,
// queued events and a lock in flight.
type clerk struct {
	resumed bool
	heard   []string
}

func (c *clerk) Save(string, alsp.Time) ([]byte, error) { return []byte("state"), nil }

func (c *clerk) Restore(_ string, _ alsp.Time, state []byte) error {
	if c.resumed = true; string(state) != "state" {
		return errors.New("the state has changed")
	}
	return nil
}

func (c *clerk) work(s *site, sim *alsp.Simulation, saves map[alsp.Time]string) error {
	now, err := sim.Start(s.ctx)
	for ; err == nil && now < 10*alsp.Second; c.resumed = false {
		if !c.resumed {
			err = c.act(sim, now, saves)
		}
		if err == nil {
			now, err = sim.Advance(s.ctx, now+alsp.Second, into(&c.heard))
		}
	}
	return errors.Join(err, sim.Resign(s.ctx, alsp.Handle(into(&c.heard))))
}

func (c *clerk) act(sim *alsp.Simulation, now alsp.Time, saves map[alsp.Time]string) (err error) {
	own, at := alsp.ObjectID{Origin: sim.Name(), Number: 1}, now+alsp.Second
	switch {
	case now == 0:
		_, err = sim.Register(1, "Crate", "label")
	case now == 2*alsp.Second && sim.Name() == "b":
		err = sim.Lock(alsp.ObjectID{Origin: "a", Number: 1}, at, "label")
	case saves[now] != "" && sim.Name() == "a":
		err = sim.Save(saves[now], 3*alsp.Second)
	}
	return errors.Join(err, sim.Update(own, at+alsp.Second, alsp.Float("weight", now.Seconds())))
}

// clerks runs two clerks to the end, and returns b's digest and what it heard.
func (s *site) clerks(saves map[alsp.Time]string) (uint64, []string) {
	s.t.Helper()
	s.config.Expect = []string{"a", "b"}
	state := map[string]*clerk{"a": {}, "b": {}}
	withState := func(c *alsp.Config) { c.State = state[c.Name] }
	a, b := s.join("a", withState), s.join("b", withState)
	s.together(func(sim *alsp.Simulation) error { return state[sim.Name()].work(s, sim, saves) }, a, b)
	return b.Digest(), state["b"].heard
}

func TestARestoreInNewMembersEndsWithTheSameDigest(t *testing.T) {
	undisturbed, _ := newSite(t).clerks(nil)
	s := newSite(t)
	if *writeSave != "" {
		s.config.Saves = filepath.Join("testdata", "saves", *writeSave)
	}
	saving, heard := s.clerks(map[alsp.Time]string{alsp.Second: "noon"})
	s.config.Restore = "noon"
	restored, _ := s.clerks(nil)
	if saving != undisturbed || restored != undisturbed || !slices.Contains(heard, "committed noon") {
		t.Errorf("digests: %x undisturbed, %x saving, %x restored; heard %q", undisturbed, saving, restored, heard)
	}
}

func TestSavesOfEveryReleasedFormatStillRestore(t *testing.T) {
	want, _ := newSite(t).clerks(nil)
	formats, _ := filepath.Glob("testdata/saves/*")
	for _, dir := range formats {
		s := newSite(t)
		s.config.Saves, s.config.Restore = dir, "noon"
		if got, _ := s.clerks(nil); got != want {
			t.Errorf("%s ends with %x, not %x", dir, got, want)
		}
	}
	if len(formats) == 0 {
		t.Error("no saves in testdata/saves")
	}
}

func TestADamagedSaveIsRefusedByNameAndThePreviousOneRestores(t *testing.T) {
	s := newSite(t)
	want, _ := s.clerks(map[alsp.Time]string{alsp.Second: "first"})
	edit := func(pattern string, change func([]byte) []byte) {
		paths, _ := filepath.Glob(filepath.Join(s.config.Saves, "second", pattern))
		data, err := os.ReadFile(paths[0])
		s.ok(errors.Join(err, os.Remove(paths[0])))
		if data = change(data); data != nil {
			s.ok(os.WriteFile(paths[0], data, 0o600))
		}
	}
	for _, damage := range []struct {
		file, says string
		change     func([]byte) []byte
	}{
		{"*/a-*", "truncated or corrupt", func(d []byte) []byte { return d[:len(d)/2] }},
		{"*/a-*", "truncated or corrupt", func(d []byte) []byte { d[len(d)/2]++; return d }},
		{"*/a-*", "incomplete", func([]byte) []byte { return nil }},
		{"manifest.json", "incomplete", func([]byte) []byte { return nil }},
		{"manifest.json", "corrupt", func(d []byte) []byte { return d[:20] }},
		{"manifest.json", "version 99", func([]byte) []byte { return []byte(`{"version": 99}`) }},
	} {
		s.clerks(map[alsp.Time]string{alsp.Second: "second"})
		edit(damage.file, damage.change)
		config := s.config
		config.Name, config.State, config.Restore = "a", new(clerk), "second"
		if _, err := alsp.Join(s.ctx, config); err == nil || !strings.Contains(err.Error(), `"second"`) || !strings.Contains(err.Error(), damage.says) {
			t.Errorf("got %v, want the label and %q", err, damage.says)
		}
		s.ok(os.RemoveAll(filepath.Join(s.config.Saves, "second")))
	}
	s.config.Restore = "first"
	if got, _ := s.clerks(nil); got != want {
		t.Errorf("the first save ends with %x, not %x", got, want)
	}
}

func TestADiskThatFailsAbortsTheSaveAndNotTheRun(t *testing.T) {
	want, _ := newSite(t).clerks(nil)
	s := newSite(t)
	s.config.Saves = filepath.Join(s.config.Saves, "a file")
	s.ok(os.WriteFile(s.config.Saves, nil, 0o600))
	got, heard := s.clerks(map[alsp.Time]string{alsp.Second: "noon"})
	if got != want || !slices.ContainsFunc(heard, func(line string) bool { return strings.HasPrefix(line, "aborted noon") }) {
		t.Errorf("digest %x, want %x; heard %q", got, want, heard)
	}
}

func TestPeriodicSavesGoOnWhileAResignationIsPending(t *testing.T) {
	s := newSite(t, "a", "b")
	s.config.SaveEvery, s.config.State = 10*alsp.Second, new(clerk)
	a, b := s.join("a"), s.join("b")
	s.start(a, b)
	crate, err := a.Register(1, "Crate")
	s.ok(errors.Join(err, a.Update(crate, 39*alsp.Second, alsp.Float("weight", 1)), a.Resign(s.ctx)))
	var heard []string
	for now := alsp.Second; now <= 15*alsp.Second; now += alsp.Second {
		s.ok(second(b.Advance(s.ctx, now, into(&heard))))
	}
	if s.ok(b.Resign(s.ctx, alsp.Handle(into(&heard)))); !slices.Contains(heard, "committed auto-11") {
		t.Errorf("b heard %q", heard)
	}
}
