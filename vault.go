package alsp

import (
	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/saves"
)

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

func (v *vault) Check(label string) (acm.SaveInfo, error) {
	manifest, err := saves.ReadManifest(v.s.config.Saves, label)
	if err == nil {
		_, err = saves.ReadPart(v.s.config.Saves, manifest, v.s.config.Name)
	}
	return manifest.Info(), err
}
