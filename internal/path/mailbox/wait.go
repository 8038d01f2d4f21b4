package mailbox

import (
	"time"

	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// Wait implements stream.Path. It runs beside the other methods, so it looks only at the board.
func (p *Path) Wait(limit time.Duration) {
	if !p.look() {
		p.spinner.Wait(limit, p.able, p.sleep)
	}
	if p.woken.Load() {
		p.woken.Store(false)
	}
}

func (p *Path) look() bool {
	if int(p.board.used.Load()) > p.cores {
		return p.able()
	}
	return p.spinner.KeepCore(p.able)
}

// sleep reports whether there is a reason to stay awake afterwards. Mail that seems of no use yet
// does not end a nap, so a wrong hint delays it by that long.
func (p *Path) sleep(limit time.Duration, nap bool) bool {
	state := asleep
	if nap {
		state = dozing
	}
	p.self.sleep.Store(state)
	if !p.able() && (state == dozing || p.self.mail.Load() == noMail) {
		p.host.sleep(p.index, state, limit)
	}
	return p.self.sleep.Swap(awake) == awake || p.self.mail.Load() != noMail || p.woken.Load()
}

// able reports whether we have mail that we could act on, or were woken.
func (p *Path) able() bool {
	mail := p.self.mail.Load()
	if mail == noMail || p.woken.Load() {
		return p.woken.Load()
	}
	threshold := p.self.threshold(mail)
	if threshold == uint64(wire.Urgent) {
		return true
	}
	used := int(p.board.used.Load())
	for range used {
		if s := &p.board.slots[p.blocker]; s != p.self && s.bound.Load() <= threshold && s.id.Load() != 0 {
			return false
		}
		if p.blocker++; p.blocker >= used {
			p.blocker = 0
		}
	}
	return true
}

// Wake implements stream.Path.
func (p *Path) Wake() {
	p.woken.Store(true)
	p.rouse(p.index)
}

func (p *Path) rouse(index int) {
	if s := &p.board.slots[index]; s.sleep.Load() != awake && s.sleep.Swap(awake) != awake {
		p.host.wake(index)
	}
}

func (p *Path) rouseAll() {
	for i := range int(p.board.used.Load()) {
		if s := &p.board.slots[i]; s.id.Load() != 0 {
			s.post(uint64(wire.Urgent))
			p.rouse(i)
		}
	}
}

// rouseAble wakes the members that can now act, this one included: another goroutine may be in Wait.
func (p *Path) rouseAble() {
	var bounds stream.Bounds
	surveyed := false
	slots := p.board.slots[:p.board.used.Load()]
	for i := range slots {
		s := &slots[i]
		state := s.sleep.Load()
		if state == awake {
			continue
		}
		mail := s.mail.Load()
		if mail == noMail {
			continue
		}
		if !surveyed {
			bounds, surveyed = lowestBounds(slots), true
		}
		if state == asleep || bounds.Release(wire.Key(s.bound.Load()), wire.Key(s.threshold(mail))) {
			p.rouse(i)
		}
	}
}

func lowestBounds(slots []slot) stream.Bounds {
	bounds := stream.NoBounds
	for i := range slots {
		if s := &slots[i]; s.id.Load() != 0 {
			bounds.Add(wire.Key(s.bound.Load()))
		}
	}
	return bounds
}
