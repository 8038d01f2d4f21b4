package hla

import (
	"errors"

	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
)

// needs says in which states a joined federate may not make a call.
type needs uint8

const (
	anyTime      needs = 0
	notSaving    needs = 1
	notRestoring needs = 2
	running            = notSaving | notRestoring
)

// service handles one call. It has either of the two functions.
type service struct {
	needs needs
	// joined runs with the federation locked.
	joined func(*federate, pb.Message) (pb.Message, error)
	// unjoined runs with no lock, whether the federate has joined or not.
	unjoined func(*client, pb.Message) (pb.Message, error)
}

// services is filled by the init function of each group of services.
var services [len(pb.Calls)]service

// answer registers a joined federate's call that has a result.
func answer[R pb.Message](n needs, handle func(*federate, R) (pb.Message, error)) {
	services[fedpro.CallNumber(*new(R))] = service{needs: n, joined: func(f *federate, request pb.Message) (pb.Message, error) {
		return handle(f, request.(R))
	}}
}

// do registers a joined federate's call that has no result.
func do[R pb.Message](n needs, handle func(*federate, R) error) {
	answer(n, func(f *federate, request R) (pb.Message, error) { return nil, handle(f, request) })
}

// attend registers a call that needs no joined federate, or that changes whether there is one.
func attend[R pb.Message](handle func(*client, R) (pb.Message, error)) {
	services[fedpro.CallNumber(*new(R))] = service{unjoined: func(c *client, request pb.Message) (pb.Message, error) {
		return handle(c, request.(R))
	}}
}

// throw returns the HLA exception of that name.
var throw = fedpro.Throw

// client is one session, which may join and resign any number of times.
type client struct {
	server    *Server
	session   *fedpro.Session
	connected bool
	federate  *federate // nil unless it has joined
}

func (s *Server) serve(session *fedpro.Session) {
	c := &client{server: s, session: session}
	session.Shortcut(c.tryAtOnce)
	for {
		call, err := session.Next()
		if err != nil {
			c.abandon(err)
			return
		}
		c.handle(call)
	}
}

// burst is how many bytes of pipelined calls may run before the other federates get their turn. What they cause
// should still be in the processor's cache by then.
const burst = 100 << 10

func (c *client) handle(call fedpro.Call) {
	service := &services[call.Number]
	if f := c.federate; f != nil && f.resignedByForce.Load() {
		c.federate = nil
	}
	switch f := c.federate; {
	case !c.connected && !opensOrCloses(call.Request):
		call.Answer(nil, throw("NotConnected", "%s needs a connection: call connect first", call.Name()))
	case service.unjoined != nil:
		if f != nil {
			f.finishCalls()
		}
		call.Answer(service.unjoined(c, call.Request))
	case f == nil:
		call.Answer(nil, errNotMember)
	default:
		f.federation.mu.Lock()
		defer f.federation.mu.Unlock()
		f.awaitCredit()
		f.call(call)
	}
}

// tryAtOnce handles a call unless that could mean a wait.
func (c *client) tryAtOnce(call fedpro.Call) bool {
	f := c.federate
	if f == nil || !f.federation.mu.TryLock() {
		return false
	}
	defer f.federation.mu.Unlock()
	if f.closed || f.lacksCredit() {
		return false
	}
	f.call(call)
	return true
}

var errNotMember = throw("FederateNotExecutionMember", "the federate has not joined a federation: call joinFederationExecution first")

func (f *federate) call(call fedpro.Call) {
	var response pb.Message
	service := &services[call.Number]
	f.touched = true
	err := f.mayCall(service.needs)
	if err == nil {
		response, err = service.joined(f, call.Request)
	}
	f.reportCall(&call, response, err)
	call.Answer(response, err)
	pb.Recycle(call.Request)
	if f.unsettled += call.Size; f.unsettled >= burst || f.node.Congested() || !call.More {
		f.unsettled = 0
		f.federation.driveAll(false)
	}
}

// finishCalls does what the calls so far have left for later.
func (f *federate) finishCalls() {
	f.federation.mu.Lock()
	defer f.federation.mu.Unlock()
	f.federation.settle()
}

func (f *federate) mayCall(n needs) error {
	switch {
	case f.closed || f.core.Resigned():
		return errNotMember
	case n&notSaving != 0 && f.saving():
		return throw("SaveInProgress", "the federation is being saved: wait for federationSaved or federationNotSaved")
	case n&notRestoring != 0 && f.restoring():
		return throw("RestoreInProgress", "the federation is being restored: wait for federationRestored or federationNotRestored")
	}
	return nil
}

// lacksCredit reports whether the federate is ahead of its receivers even after they have had their turn.
func (f *federate) lacksCredit() bool {
	if f.node.Congested() {
		f.federation.settle()
	}
	return f.node.Congested()
}

// awaitCredit keeps a sender from outrunning its receivers.
func (f *federate) awaitCredit() {
	if f.closed || !f.lacksCredit() {
		return
	}
	f.session.Flush()
	f.starved = true
	_ = f.federation.await(f.session, func() bool { return f.closed || !f.node.Congested() }) // Next reports a session's end
	f.starved = false
}

// abandon resigns for a federate whose session has ended.
func (c *client) abandon(why error) {
	f := c.federate
	if f == nil {
		return
	}
	if !errors.Is(why, fedpro.ErrClosed) {
		c.server.options.Logger.Warn("federate lost", "federation", f.federation.name, "federate", f.name, "why", why)
	}
	_ = c.server.visit(f.federation.name, func(*federation) error {
		if !f.closed {
			f.reportLoss(why)
		}
		f.leave(f.switches.automaticResign)
		return nil
	})
}
