package alsp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/acm/journal"
	"github.com/alsp/alsp/internal/saves"
)

// State is the simulation's own part of a confederation save. Its methods run on the goroutine that waits.
type State interface {
	// Save returns the state. It is called in the wait that would carry the simulation past the save's time,
	// before that wait delivers any event. An error aborts the save, and the run goes on.
	Save(label string, at Time) ([]byte, error)
	// Restore takes the state back, with the time last granted. Declarations, objects, locks and queued events are
	// back in place, and the simulation must repeat the wait that Save interrupted, without sending again.
	Restore(label string, at Time, state []byte) error
}

// Save asks for a confederation save at a time. Every regulating member later gets Committed or Aborted.
func (s *Simulation) Save(label string, at Time) error {
	return s.noted(journal.Call{Op: journal.Save, Name: label, At: at}, func() error { return s.core.Save(label, at) })
}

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
	if len(manifest.Federates) > 0 && s.core == nil {
		return nil, fmt.Errorf("the save %q includes the HLA federates %q: start without a save, and have a federate request the restore", label, manifest.Federates)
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
