package alsp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/saves"
)

type resumed struct {
	label string
	state []byte
}

// newCore returns a fresh core, or with a label one that resumes from that save. Observers have no part in saves.
func (s *Simulation) newCore(label string) (*acm.Core, error) {
	c := &s.config
	config := acm.Config{
		ID: s.node.ID(), Name: c.Name, Lookahead: c.Lookahead, Observer: c.Observer, Expect: c.Expect, Model: c.Model,
		KeepOnLoss: c.OnLoss == KeepObjects, HaltOnLoss: c.OnLoss == Halt, SaveEvery: c.SaveEvery,
		Pace: c.Pace, Stopwatch: func() time.Duration { return time.Since(s.born) },
	}
	if c.State != nil && !c.Observer {
		config.Vault = &vault{s: s}
	}
	if label == "" {
		return acm.New(config, s.node), nil
	}
	manifest, err := saves.ReadManifest(c.Saves, label)
	if c.Observer && s.core != nil && errors.Is(err, fs.ErrNotExist) {
		manifest.Members, err = s.regulators(), nil // a running confederation returns only to a save of its own members
	}
	if err != nil {
		return nil, err
	}
	if c.Observer {
		config.Expect = acm.ExpectedAfterRestore(config, manifest.Info())
		return acm.New(config, s.node), nil
	}
	part, err := saves.ReadPart(c.Saves, manifest, c.Name)
	if err != nil {
		return nil, err
	}
	core, state, err := acm.Restore(config, s.node, manifest.Info(), part)
	s.resume = &resumed{label, state}
	return core, err
}

func (s *Simulation) regulators() (names []string) {
	for _, m := range s.core.Members() {
		if !m.Observer {
			names = append(names, m.Name)
		}
	}
	return names
}

func (s *Simulation) giveStateBack() (err error) {
	if r, now := s.resume, s.core.Now(); r != nil {
		s.resume = nil
		s.rouse()
		if s.unlocked(func() { err = s.config.State.Restore(r.label, now, r.state) }); err != nil {
			s.core.Fail(fmt.Errorf("restoring %q: %w", r.label, err))
		}
	}
	return s.core.Err()
}

// cut gives the core the simulation's state for the save that is due.
func (s *Simulation) cut() {
	var state []byte
	var err error
	due := s.core.DueSave()
	s.rouse()
	s.unlocked(func() { state, err = s.config.State.Save(due.Label, due.At) })
	s.core.Cut(due.ID, state, err)
	s.flush()
}

// restart returns to a save in a running confederation.
func (s *Simulation) restart(ctx context.Context) error {
	next, err := s.newCore(s.core.RestartLabel())
	if err == nil {
		s.core.Successor(next)
		s.core = next
		if err = s.drive(ctx, nil); err == nil {
			err = s.start(ctx)
		}
	}
	if err != nil {
		s.core.Fail(err) // there is no way back from half a restore
		return err
	}
	return ErrRestored
}

// vault does a core's disk work in the background, one job after the other, so that the run goes on meanwhile.
type vault struct {
	s    *Simulation
	last chan struct{}
}

func (v *vault) later(job func() error, report func(*acm.Core, error)) {
	s, core, before, done := v.s, v.s.core, v.last, make(chan struct{})
	v.last = done
	s.storing.Go(func() {
		defer close(done)
		if before != nil {
			<-before
		}
		err := job()
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.core == core && !s.detached {
			report(core, err)
			s.flush()
			s.prod()
		}
	})
}

func (v *vault) Write(info acm.SaveInfo, part []byte) {
	c := &v.s.config
	v.later(func() error { return saves.WritePart(c.Saves, info, c.Name, part) }, func(core *acm.Core, err error) { core.Stored(info.ID, err) })
}

func (v *vault) Commit(info acm.SaveInfo) {
	c := &v.s.config
	v.later(func() error { return saves.Commit(c.Saves, c.Confederation, info) }, func(core *acm.Core, err error) { core.Committed(info.ID, err) })
}

func (v *vault) Discard(info acm.SaveInfo) {
	v.later(func() error {
		saves.DiscardPart(v.s.config.Saves, info, v.s.config.Name)
		return nil
	}, func(*acm.Core, error) {})
}

func (v *vault) Check(label string) ([]string, error) {
	manifest, err := saves.ReadManifest(v.s.config.Saves, label)
	if err == nil {
		_, err = saves.ReadPart(v.s.config.Saves, manifest, v.s.config.Name)
	}
	return manifest.Members, err
}
