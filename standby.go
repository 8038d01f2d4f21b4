package alsp

import (
	"fmt"
	"time"
)

// How often standBy looks. It looks soon after the simulation has turned to its own work, and seldom while
// the simulation drives or nothing happens, since each look takes a core from somebody.
const (
	shortestLook = time.Millisecond
	observerLook = 8 * time.Millisecond // if nobody waits for us, what comes can be read in batches
	longestLook  = 16 * time.Millisecond
	quietLook    = 250 * time.Millisecond
	dozingLook   = 2 * time.Second // while a wait sleeps on the path; whatever ends that rouses it
)

// standBy keeps the ACM answering its peers, and its batches going out, while the simulation is busy.
func (s *Simulation) standBy() {
	var pumps, sends uint64
	silence := silence{timeout: s.config.LossTimeout}
	pause := shortestLook
	for timer := time.NewTimer(pause); ; timer.Reset(pause) {
		select {
		case <-timer.C:
		case <-s.kick:
			pause = shortestLook
			continue
		}
		s.mu.Lock()
		if s.core.Err() != nil {
			_ = s.detach() // a member that has failed must not keep the others waiting; Close reports nothing new
		}
		if s.detached {
			s.mu.Unlock()
			return
		}
		switch idle := s.pumps == pumps; {
		case s.asleep && (idle || s.dozing):
			pause, s.dozing = dozingLook, true
		case !idle:
			pause = min(2*pause, longestLook*time.Duration(1+s.node.Peers()/64)) // a crowd's steps take long anyway
		case s.takeOver() || s.sends != sends:
			if pause, s.dozing = shortestLook, false; s.sends == sends && s.core.Optional() {
				pause = observerLook
			}
		default:
			pause = min(2*pause, quietLook)
			s.dozing = pause >= longestLook
		}
		if silence.watch(s); silence.timeout > 0 {
			pause = min(pause, max(silence.timeout/silentPings, shortestLook))
		}
		pumps, sends = s.pumps, s.sends
		s.mu.Unlock()
	}
}

func (s *Simulation) takeOver() (got bool) {
	for i := 0; i < 16 && s.pump() && s.core.Err() == nil; i++ {
		got = true
	}
	s.flush()
	return got
}

// rouse tells a dozing standBy that the simulation is active again.
func (s *Simulation) rouse() {
	if s.dozing {
		s.dozing = false
		select {
		case s.kick <- struct{}{}:
		default:
		}
	}
}

// silentPings in a row make a member lost. Counting pings rather than time keeps a member that was itself
// stopped from evicting everyone as it wakes.
const silentPings = 4

// silence applies Config.LossTimeout.
type silence struct {
	timeout time.Duration
	pinged  time.Time
	heard   map[string]uint64
	missed  map[string]int
}

func (w *silence) watch(s *Simulation) {
	if w.timeout <= 0 || time.Since(w.pinged) < w.timeout/silentPings {
		return
	}
	heard, missed := s.core.Ping(), map[string]int{}
	for name, count := range heard {
		if before, ok := w.heard[name]; ok && before == count {
			missed[name] = w.missed[name] + 1
		}
		if missed[name] >= silentPings {
			_ = s.core.Evict(name, fmt.Sprintf("silent for %v", w.timeout)) // it was a member a moment ago
		}
	}
	w.pinged, w.heard, w.missed = time.Now(), heard, missed
	s.flush()
	s.prod()
}
