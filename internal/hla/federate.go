package hla

import (
	"fmt"
	"sync/atomic"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
)

// federate is a joined federate. The federation's mutex guards it.
type federate struct {
	*member
	federation *federation
	session    *fedpro.Session
	evolved    bool
	name       string
	self       *peer
	clock      clock
	switches   switches

	// touched says that the federate has something to do although nothing has come for it.
	touched         bool
	starting        bool
	joined          bool
	starved         bool // it waits for credit
	unsettled       int  // bytes of calls since the last settle
	resignedByForce atomic.Bool
	backlog         backlog
	lulled          int // ticks for which it has been left alone, counting from 1

	schema
	roster
	instances
	claims     claims
	syncPoints syncPoints
	time       timekeeping
	advisories advisories
	inbox      inbox
	outbox     outbox

	ownership ownership
	regions   regions
	mom       mom
	saves     saves
}

// push queues a callback, which may be reused at once.
func (f *federate) push(callback pb.Message) {
	if op := f.saves.op; op != nil && !op.restarted && op.stale.withhold(callback) {
		return
	}
	f.backlog.pushed++
	if err := f.session.Push(callback); err != nil && f.session.Err() == nil {
		f.federation.server.options.Logger.Warn("callback dropped", "federate", f.name, "why", err)
	}
}

// drive carries the core as far as it can go, and turns what it delivers into callbacks.
func (f *federate) drive() {
	for f.touched = true; f.touched && !f.closed; {
		f.touched = false
		if !f.joined {
			f.driveJoin()
			continue
		}
		f.meetPeers()
		f.step()
		if f.joined && !f.closed {
			f.followEverything()
			f.partFromPeers()
			f.hearOwnSignals()
			f.reconsiderRegions()
			f.advise()
			f.tellChanges()
			f.advanceSaves()
		}
	}
	if !f.closed {
		f.flush()
	}
}

// driveJoin takes the core through admission and start, or through its resignation.
func (f *federate) driveJoin() {
	switch step := f.core.Step(); {
	case step != acm.Done || f.core.Resigned():
	case !f.starting:
		f.starting, f.touched = true, f.core.Start() == nil
	default:
		f.starting, f.joined, f.touched = false, true, true
		f.learnModel()
		f.onStarted()
	}
}

func (f *federate) step() {
	for f.beginWait(); ; {
		switch f.core.Step() {
		case acm.Delivered:
			f.learnModel()
			f.deliver(f.core.Event(), f.core.Extras())
		case acm.Done:
			f.learnModel()
			f.endWait()
			return
		case acm.Blocked:
			f.learnModel()
			return
		case acm.Restarting:
			f.restart()
			return
		default:
			f.disconnect(f.core.Err())
			return
		}
	}
}

// disconnect ends a federate whose core has failed.
func (f *federate) disconnect(why error) {
	why = fmt.Errorf("%s can no longer take part in %s: %w", f.name, f.federation.name, why)
	f.push(&pb.ConnectionLost{FaultDescription: why.Error()})
	f.session.Expel(why)
	f.close()
}
