package hla

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/hla/mim"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/model"
)

// This file connects clients, and creates, lists and destroys federation executions.

func init() {
	attend(func(c *client, _ *pb.ConnectRequest) (pb.Message, error) {
		return &pb.ConnectResponse{ConfigurationResult: ignored()}, c.connect(nil)
	})
	attend(func(c *client, r *pb.ConnectWithCredentialsRequest) (pb.Message, error) {
		return &pb.ConnectWithCredentialsResponse{ConfigurationResult: ignored()}, c.connect(r.GetCredentials())
	})
	attend(func(c *client, _ *pb.ConnectWithConfigurationRequest) (pb.Message, error) {
		return &pb.ConnectWithConfigurationResponse{ConfigurationResult: ignored()}, c.connect(nil)
	})
	attend(func(c *client, r *pb.ConnectWithConfigurationAndCredentialsRequest) (pb.Message, error) {
		return &pb.ConnectWithConfigurationAndCredentialsResponse{ConfigurationResult: ignored()}, c.connect(r.GetCredentials())
	})
	attend(func(c *client, _ *pb.DisconnectRequest) (pb.Message, error) {
		if f := c.federate; f != nil {
			return nil, throw("FederateIsExecutionMember", "%s is still a member of %s: resign first", f.name, f.federation.name)
		}
		c.connected = false
		return nil, nil
	})
	create[*pb.CreateFederationExecutionRequest]()
	create[*pb.CreateFederationExecutionWithTimeRequest]()
	create[*pb.CreateFederationExecutionWithModulesRequest]()
	create[*pb.CreateFederationExecutionWithModulesAndTimeRequest]()
	create[*pb.CreateFederationExecutionWithMIMRequest]()
	create[*pb.CreateFederationExecutionWithMIMAndTimeRequest]()
	attend((*client).destroy)
	attend((*client).listFederations)
	attend((*client).listMembers)
}

func opensOrCloses(request pb.Message) bool {
	switch request.(type) {
	case *pb.ConnectRequest, *pb.ConnectWithCredentialsRequest, *pb.ConnectWithConfigurationRequest,
		*pb.ConnectWithConfigurationAndCredentialsRequest, *pb.DisconnectRequest:
		return true
	}
	return false
}

// ignored is the result of every connect: the server has no settings that a federate could choose.
func ignored() *pb.ConfigurationResult {
	return &pb.ConfigurationResult{AddressUsed: true, AdditionalSettingsResultCode: pb.AdditionalSettingsResultCode_SETTINGS_IGNORED}
}

const plainTextPassword = "HLAplainTextPassword"

func (c *client) connect(credentials *pb.Credentials) error {
	if c.connected {
		return throw("AlreadyConnected", "the federate is connected already")
	}
	if password := c.server.options.Password; password != "" {
		if credentials.GetType() != plainTextPassword {
			return throw("Unauthorized", "this server needs a password: connect with %s credentials", plainTextPassword)
		}
		// It travels as an HLAunicodeString: a count, then UTF-16.
		data := credentials.GetData()
		given, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder().Bytes(data[min(4, len(data)):])
		if subtle.ConstantTimeCompare(given, []byte(password)) != 1 {
			return throw("InvalidCredentials", "the password is wrong")
		}
	}
	c.connected = true
	return nil
}

type federationRequest interface {
	pb.Message
	GetFederationName() string
}

// optional returns an argument that only some overloads of a service have.
func optional[Has, T any](request pb.Message, get func(Has) T) (value T) {
	if r, ok := request.(Has); ok {
		value = get(r)
	}
	return value
}

type (
	withModule  interface{ GetFomModule() *pb.FomModule }
	withModules interface{ GetFomModules() *pb.FomModuleSet }
	withMIM     interface{ GetMimModule() *pb.FomModule }
	withClock   interface{ GetLogicalTimeImplementationName() string }
)

func create[R federationRequest]() {
	attend(func(c *client, r R) (pb.Message, error) {
		clock, err := clockNamed(optional(r, withClock.GetLogicalTimeImplementationName))
		if err != nil {
			return nil, err
		}
		modules := optional(r, withModules.GetFomModules).GetFomModule()
		if module := optional(r, withModule.GetFomModule); module != nil {
			modules = append(modules, module)
		}
		fom, err := c.server.modules.read(modules)
		if err != nil {
			return nil, err
		}
		merged, err := addMIM(fom, optional(r, withMIM.GetMimModule))
		if err != nil {
			return nil, err
		}
		return nil, c.create(r.GetFederationName(), merged, charter{true, clock, switchesOf(fom.Switches)})
	})
}

// addMIM adds the standard's management classes, and those of a MIM that extends them.
func addMIM(fom *model.Model, module *pb.FomModule) (*model.Model, error) {
	merged, err := fom.Extend(mim.Model())
	if err != nil {
		return nil, throw("InconsistentFOM", "the FOM differs from the standard MIM: %v", err)
	}
	if module == nil {
		return merged, nil
	}
	if path.Base(module.GetUrl()+module.GetFile().GetName()) == "HLAstandardMIM" {
		return nil, throw("DesignatorIsHLAstandardMIM", "the standard MIM is built in: leave the MIM out")
	}
	extension, err := new(moduleReader).read([]*pb.FomModule{module})
	if e, ok := errors.AsType[*fedpro.Exception](err); ok {
		return nil, throw(strings.Replace(e.Name, "FOM", "MIM", 1), "%s", e.Details)
	}
	if merged, err = merged.Extend(extension); err != nil {
		return nil, throw("InvalidMIM", "%v", err)
	}
	return merged, nil
}

func (c *client) create(name string, fom *model.Model, terms charter) error {
	if name == "" || name == Directory {
		return fmt.Errorf("%q cannot name a federation", name)
	}
	return c.server.visit(name, func(x *federation) error {
		exists, err := x.find(c.session)
		if err == nil && !exists {
			err = x.found(c.session, fom, terms)
		}
		if exists || errors.Is(err, refusal.Duplicate) {
			return throw("FederationExecutionAlreadyExists", "the federation %q exists already: join it", name)
		}
		if errors.Is(err, acm.ErrConflict) {
			return throw("InconsistentFOM", "%v", err)
		}
		return err
	})
}

// visitExisting is Server.visit for a federation that must exist.
func (c *client) visitExisting(name string, do func(*federation) error) error {
	missing := throw("FederationExecutionDoesNotExist", "there is no federation %q: create it first", name)
	if name == "" || name == Directory {
		return missing
	}
	return c.server.visit(name, func(x *federation) error {
		switch exists, err := x.find(c.session); {
		case err != nil:
			return err
		case !exists || x.anchor == nil:
			return missing
		}
		return do(x)
	})
}

func (c *client) destroy(r *pb.DestroyFederationExecutionRequest) (pb.Message, error) {
	return nil, c.visitExisting(r.GetFederationName(), func(x *federation) error {
		if joined := x.joined(); len(joined) > 0 {
			return throw("FederatesCurrentlyJoined", "%s still has %d members, such as %s: they must resign first", x.name, len(joined), joined[0].Name)
		}
		if i := slices.IndexFunc(x.federates, func(f *federate) bool { return !f.closed }); i >= 0 {
			return throw("FederatesCurrentlyJoined", "%s is joining %s", x.federates[i].name, x.name)
		}
		return x.destroy(c.session)
	})
}

func (c *client) listFederations(*pb.ListFederationExecutionsRequest) (pb.Message, error) {
	found, err := c.server.list(c.session)
	if err != nil {
		return nil, err
	}
	report := new(pb.FederationExecutionInformationSet)
	for _, name := range slices.Sorted(maps.Keys(found)) {
		report.FederationExecutionInformation = append(report.FederationExecutionInformation,
			&pb.FederationExecutionInformation{FederationExecutionName: name, LogicalTimeImplementationName: found[name].clock.String()})
	}
	return nil, c.session.Push(&pb.ReportFederationExecutions{Report: report})
}

func (c *client) listMembers(r *pb.ListFederationExecutionMembersRequest) (pb.Message, error) {
	name, report := r.GetFederationName(), new(pb.FederationExecutionMemberInformationSet)
	err := c.visitExisting(name, func(x *federation) error {
		for _, m := range slices.SortedFunc(slices.Values(x.joined()), func(a, b acm.MemberInfo) int { return strings.Compare(a.Name, b.Name) }) {
			report.FederationExecutionMemberInformation = append(report.FederationExecutionMemberInformation,
				&pb.FederationExecutionMemberInformation{FederateName: m.Name, FederateType: typeOf(m)})
		}
		return c.session.Push(&pb.ReportFederationExecutionMembers{FederationName: name, Report: report})
	})
	if fedpro.ExceptionName(err) == "FederationExecutionDoesNotExist" {
		err = c.session.Push(&pb.ReportFederationExecutionDoesNotExist{FederationName: name})
	}
	return nil, err
}
