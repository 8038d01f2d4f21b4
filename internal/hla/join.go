package hla

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/hla/mim"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/model"
)

func init() {
	attend(func(c *client, r *pb.JoinFederationExecutionRequest) (pb.Message, error) {
		result, err := c.join(r.GetFederationName(), "", r.GetFederateType(), nil)
		return &pb.JoinFederationExecutionResponse{Result: result}, err
	})
	attend(func(c *client, r *pb.JoinFederationExecutionWithModulesRequest) (pb.Message, error) {
		result, err := c.join(r.GetFederationName(), "", r.GetFederateType(), r.GetAdditionalFomModules())
		return &pb.JoinFederationExecutionWithModulesResponse{Result: result}, err
	})
	attend(func(c *client, r *pb.JoinFederationExecutionWithNameRequest) (pb.Message, error) {
		result, err := c.join(r.GetFederationName(), r.GetFederateName(), r.GetFederateType(), nil)
		return &pb.JoinFederationExecutionWithNameResponse{Result: result}, err
	})
	attend(func(c *client, r *pb.JoinFederationExecutionWithNameAndModulesRequest) (pb.Message, error) {
		result, err := c.join(r.GetFederationName(), r.GetFederateName(), r.GetFederateType(), r.GetAdditionalFomModules())
		return &pb.JoinFederationExecutionWithNameAndModulesResponse{Result: result}, err
	})
	attend((*client).resign)
}

const maxNameBytes = 255

func (c *client) join(federationName, name, federateType string, modules *pb.FomModuleSet) (*pb.JoinResult, error) {
	if f := c.federate; f != nil {
		return nil, throw("FederateAlreadyExecutionMember", "the federate is a member of %s already, as %s: resign first", f.federation.name, f.name)
	}
	if name == "" {
		name = fmt.Sprintf("federate-%08x", uint32(stream.NewID()))
	}
	if len(name) > maxNameBytes || len(federateType) > maxNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
		return nil, fmt.Errorf("a federate's name and type are limited to %d bytes, and its name has no control characters", maxNameBytes)
	}
	more := emptyModel
	if len(modules.GetFomModule()) > 0 {
		var err error
		if more, err = c.server.modules.read(modules.GetFomModule()); err != nil {
			return nil, err
		}
	}
	err := c.visitExisting(federationName, func(x *federation) (err error) {
		c.federate, err = x.join(c, name, federateType, more)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.session.SetLogger(c.server.options.Logger.With("federation", federationName, "federate", name))
	return &pb.JoinResult{FederateHandle: c.federate.self.wire, LogicalTimeImplementationName: c.federate.clock.String()}, nil
}

func (x *federation) join(c *client, name, federateType string, more *model.Model) (*federate, error) {
	fom, err := x.anchor.core.Model().Extend(more)
	if err == nil && !x.charter.created {
		fom, err = fom.Extend(mim.Model())
	}
	if err != nil {
		return nil, throw("InconsistentFOM", "%v", err)
	}
	if err = x.mayJoin(); err != nil {
		return nil, err
	}
	terms := x.charter
	if !terms.created {
		terms.switches = switchesOf(more.Switches)
	}
	f := &federate{federation: x, session: c.session, evolved: c.session.Evolved(), name: name, clock: terms.clock, switches: terms.switches}
	f.member, err = x.attach(x.name, acm.Config{Name: name, Model: fom, Federate: true, Card: card{text: federateType}.encode(), Amend: f.amendStatus})
	if err != nil {
		return nil, err
	}
	f.introduce(federateType)
	f.reset()
	x.federates, f.touched = append(x.federates, f), true
	x.watch(f.member, x.exposed)
	err = f.awaitStart()
	if err = errors.Join(err, f.core.Err()); err == nil {
		if err = f.admit(); err != nil {
			return nil, err
		}
		return f, nil
	}
	switch x.remove(f); {
	case errors.Is(err, refusal.Duplicate):
		return nil, throw("FederateNameAlreadyInUse", "%v. A federate that has crashed keeps its name for the server's --resume-window, unless you run alsp evict NAME", err)
	case errors.Is(err, acm.ErrConflict):
		return nil, throw("InconsistentFOM", "%v", err)
	}
	return nil, err
}

// briefJoin is how long a join may keep other visitors out. One that lasts may be waiting for them to resign.
const briefJoin = time.Second

func (f *federate) awaitStart() error {
	x, began := f.federation, time.Now()
	over := func() bool { return f.joined || f.core.Err() != nil }
	if err := x.await(f.session, func() bool { return over() || time.Since(began) > briefJoin }); err != nil || over() {
		return err
	}
	x.server.options.Logger.Info("a join waits for a member to answer, or to advance past the last federate of that name", "federation", x.name, "federate", f.name)
	x.gate.Unlock()
	err := x.await(f.session, over)
	x.mu.Unlock()
	x.gate.Lock()
	x.mu.Lock()
	return err
}

func (f *federate) introduce(federateType string) {
	f.self = f.peerNamed(f.name)
	f.self.id, f.self.present, f.self.federate, f.self.federateType = f.config.ID, true, true, federateType
}

// admit refuses a federate that has joined during a save or a restore, which the others tell it as they greet it.
func (f *federate) admit() error {
	greeted := false
	f.afterRoundTrip(func() { greeted = true })
	err := f.federation.await(f.session, func() bool { return greeted || f.closed })
	if err = cmp.Or(err, f.core.Err(), f.saves.refusal); err != nil {
		f.leave(pb.ResignAction_NO_ACTION)
	}
	return err
}

// reset gives the federate the state of one that has just joined.
func (f *federate) reset() {
	f.schema, f.claims, f.inbox.held, f.inbox.heldBytes = schema{}, claims{}, nil, 0
	f.instances = instances{byName: map[string]*instance{}, reserved: map[string]bool{}}
	f.syncPoints = syncPoints{finished: map[uint64]bool{}}
	f.time = timekeeping{retractions: retractions{deleted: map[uint64]*instance{}}}
	f.advisories = advisories{wanted: map[*class]bool{}}
	f.ownership = ownership{acquiring: map[property]*acquisition{}, tenures: map[property]*tenure{}}
	f.mom = mom{serial: f.mom.serial, ticker: f.mom.ticker}
	f.regions = regions{areas: map[handle]*area{}, extents: map[handle]map[handle]extent{}}
}

func (x *federation) remove(f *federate) {
	f.close()
	x.federates = slices.DeleteFunc(slices.Clone(x.federates), func(o *federate) bool { return o == f })
	x.parked.Broadcast()
}

func checkResignAction(action pb.ResignAction) error {
	if _, ok := pb.ResignAction_name[int32(action)]; !ok {
		return throw("InvalidResignAction", "%d is no resign action", action)
	}
	return nil
}

func deletes(action pb.ResignAction) bool {
	return action == pb.ResignAction_DELETE_OBJECTS || action == pb.ResignAction_DELETE_OBJECTS_THEN_DIVEST ||
		action == pb.ResignAction_CANCEL_THEN_DELETE_THEN_DIVEST
}

func (c *client) resign(r *pb.ResignFederationExecutionRequest) (pb.Message, error) {
	f := c.federate
	if f == nil {
		return nil, errNotMember
	}
	return nil, c.server.visit(f.federation.name, func(*federation) error {
		err := f.mayResign(r.GetResignAction())
		if err == nil {
			f.leave(r.GetResignAction())
			c.federate = nil
			c.session.SetLogger(c.server.options.Logger)
		}
		return err
	})
}

func (f *federate) mayResign(action pb.ResignAction) error {
	if err := checkResignAction(action); err != nil || action == pb.ResignAction_CANCEL_THEN_DELETE_THEN_DIVEST {
		return err
	}
	if action != pb.ResignAction_CANCEL_PENDING_OWNERSHIP_ACQUISITIONS {
		if err := f.mustNotAcquire(func(*instance, *attribute) bool { return true }); err != nil {
			return err
		}
	}
	if action == pb.ResignAction_UNCONDITIONALLY_DIVEST_ATTRIBUTES || action == pb.ResignAction_DELETE_OBJECTS_THEN_DIVEST {
		return nil
	}
	for _, o := range f.allInstances() {
		if owned := f.owned(o); len(owned) > 0 && (!deletes(action) || owned[0].slot != 0) {
			return throw("FederateOwnsAttributes", "%s still owns %v of %v: resign with an action that divests", f.name, owned[0], o)
		}
	}
	return nil
}

// drainLimit is how long a member that has left may wait for the others to confirm that they have all it sent.
const drainLimit = time.Minute

// leave resigns whatever the federate owns or awaits. It is called in a visit, and lets go of the mutex.
func (f *federate) leave(action pb.ResignAction) {
	x := f.federation
	if !f.closed {
		f.drive()
		f.leaveJointSave()
		f.check(f.core.Resign(!deletes(action)))
		f.joined, f.touched = false, true
		f.node.Hold(false)
		began := time.Now()
		// A server that stops does not wait.
		_ = x.await(nil, func() bool {
			return f.closed || f.core.Err() != nil || f.node.Drained() || time.Since(began) > drainLimit
		})
	}
	x.remove(f)
}

// resignByForce resigns the federate against its will, as soon as the caller has let go of the mutex.
func (f *federate) resignByForce(action pb.ResignAction, reason string) {
	server := f.federation.server
	server.watchers.Go(func() {
		_ = server.visit(f.federation.name, func(*federation) error {
			if !f.closed {
				f.leave(action)
				f.resignedByForce.Store(true)
				if !f.evolved {
					f.push(&pb.FederateResigned{ReasonForResignDescription: reason})
					f.session.Flush()
				}
			}
			return nil
		})
	})
}
