// Package hla is the HLA link of package federate: a client of the HLA 4 Federate Protocol that uses only
// standard services. Import it for its effect, and give the federate an address such as hla://rti.example:15164.
//
// HLA leaves several things to each federate that an ACM would do, so the link does them: it orders ties by
// sender, holds an object back until its create set is known and its filter passes, answers requests for values,
// and gives transfers of ownership a place in time. It refuses a bad call by itself, which lets it send
// the good ones without waiting for an answer.
package hla

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/refusal"
)

func init() {
	for scheme := range transports {
		federate.RegisterLink(scheme, Dial)
	}
}

// link is a federate's membership of an HLA federation. [federate.Link] describes its methods.
type link struct {
	config alsp.Config
	client *fedpro.Client

	ctx     context.Context // of the wait under way
	handler alsp.Handler
	waiting bool
	stash   []pb.Message // callbacks that came during a call that could not handle them
	early   []pb.Message // messages that came before the start

	joined, started, resigned bool
	subscribed                *interest.Table
	points                    map[string]*point

	handles
	objects
	outbox
	inbox
	timeline
	losses
	watch watch
}

// Dial joins the federation that config.Confederation names, and creates it if need be.
func Dial(ctx context.Context, config alsp.Config) (federate.Link, error) {
	if err := completeSaving(&config); err != nil {
		return nil, err
	}
	config.Logger = cmp.Or(config.Logger, slog.Default())
	client, err := connect(ctx, config)
	if err != nil {
		return nil, err
	}
	l := &link{
		config: config, client: client, ctx: context.Background(), points: map[string]*point{},
		subscribed: interest.Compile(interest.Declarations{}, config.Model, nil, true),
		handles:    newHandles(), objects: newObjects(),
	}
	l.watch.start(config, client)
	if err := l.during(ctx, nil, wait{in: "join"}, l.join); err != nil {
		return nil, errors.Join(fmt.Errorf("federation %q: %w", config.Confederation, err), l.Close())
	}
	return l, nil
}

func (l *link) join() error {
	var fom bytes.Buffer
	if _, err := l.config.Model.Export(&fom); err != nil {
		return err
	}
	file := &pb.FileFomModule{Name: l.config.Model.Name + ".xml", Content: fom.Bytes()}
	modules := &pb.FomModuleSet{FomModule: []*pb.FomModule{{FomModule: &pb.FomModule_File{File: file}}}}
	if _, err := l.call(connectRequest()); err != nil {
		return err
	}
	for {
		_, err := l.call(&pb.CreateFederationExecutionWithModulesAndTimeRequest{
			FederationName: l.config.Confederation, FomModules: modules, LogicalTimeImplementationName: integerTime,
		})
		if except(err, "FederationExecutionAlreadyExists") != nil {
			return err
		}
		joined, err := ask[*pb.JoinFederationExecutionWithNameAndModulesResponse](l, &pb.JoinFederationExecutionWithNameAndModulesRequest{
			FederateName: l.config.Name, FederateType: "alsp", FederationName: l.config.Confederation, AdditionalFomModules: modules,
		})
		switch fedpro.ExceptionName(err) {
		case "FederationExecutionDoesNotExist": // its last member has just destroyed it
			continue
		case "FederateNameAlreadyInUse":
			return refusal.New(refusal.Duplicate, "%w", err)
		case "InconsistentFOM":
			return fmt.Errorf("%w: %w", alsp.ErrConflict, err)
		}
		if err != nil {
			return err
		}
		l.joined = true
		return l.useTime(joined.GetResult().GetLogicalTimeImplementationName())
	}
}

// Resign leaves the federation, and destroys it if nobody else is joined.
func (l *link) Resign(ctx context.Context, h alsp.Handler) error {
	return l.during(ctx, h, wait{in: "resign"}, func() error {
		if err := l.deleteAll(); err != nil {
			return err
		}
		if err := except(l.client.Sync(ctx), objectGone); err != nil {
			return err
		}
		if _, err := l.call(&pb.ResignFederationExecutionRequest{ResignAction: pb.ResignAction_CANCEL_THEN_DELETE_THEN_DIVEST}); err != nil {
			return err
		}
		l.joined, l.resigned = false, true
		_, err := l.call(&pb.DestroyFederationExecutionRequest{FederationName: l.config.Confederation})
		if err = except(err, "FederatesCurrentlyJoined", "FederationExecutionDoesNotExist", "Unauthorized"); err == nil {
			_, err = l.call(&pb.DisconnectRequest{})
		}
		return err
	})
}

// Close ends the session. Without a Resign before it, the RTI sees the federate as lost.
func (l *link) Close() error {
	l.watch.stop()
	if err := l.client.Close(); !l.resigned {
		return err
	}
	return nil
}

// during runs a wait.
func (l *link) during(ctx context.Context, h alsp.Handler, w wait, run func() error) error {
	if l.waiting || l.resigned {
		return refusal.New(refusal.State, "%s cannot wait from within a handler, or after resigning", l.config.Name)
	}
	l.ctx, l.handler, l.waiting = ctx, h, true
	w.now = l.now
	l.watch.note(w)
	defer func() {
		l.ctx, l.handler, l.waiting = context.Background(), nil, false
		l.watch.note(wait{})
	}()
	return run()
}

// send makes a call without waiting for its answer. A refusal ends a later wait.
func (l *link) send(request pb.Message) error {
	if err := l.registerPending(); err != nil {
		return err
	}
	return l.client.Send(l.ctx, request)
}

// call makes a call and waits for its answer. It may run where no state can be saved, so it fails a save in its way.
func (l *link) call(request pb.Message) (pb.Message, error) {
	for {
		response, err := l.client.Call(l.ctx, request)
		if err == nil || !l.joined || except(err, "SaveInProgress", "RestoreInProgress") != nil {
			return response, err
		}
		if err := l.outlast(); err != nil {
			return nil, err
		}
	}
}

func ask[Response pb.Message](l *link, request pb.Message) (Response, error) {
	m, err := l.call(request)
	response, _ := m.(Response) // the client has checked its type
	return response, err
}

// objectGone is the exception for a call that has crossed the removal of its object, which is no fault.
const objectGone = "ObjectInstanceNotKnown"

// except drops the named exceptions.
func except(err error, names ...string) error {
	if err == nil || slices.Contains(names, fedpro.ExceptionName(err)) {
		return nil
	}
	return err
}
