package hla

import (
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/stream"
)

//go:embed testdata/traffic.xml
var trafficXML string

const patience = 20 * time.Second

// world is a network of its own with one server, on which the federation Traffic has been created.
type world struct {
	t       *testing.T
	ctx     context.Context
	options Options
	server  *Server
	address fedpro.Address
}

func newWorld(t *testing.T) *world {
	w := emptyWorld(t)
	w.connect().must("createFederationExecution", "Traffic", module(trafficXML))
	return w
}

func emptyWorld(t *testing.T, change ...func(*Options)) *world {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	w := &world{t: t, ctx: ctx, options: Options{
		Network: connect.Options{URLs: []string{fmt.Sprintf("memory:%x", stream.NewID())}},
		Saves:   t.TempDir(),
		Logger:  slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}}
	for _, apply := range change {
		apply(&w.options)
	}
	return w.another()
}

// another starts a second server on the same network.
func (w *world) another() *world {
	other := *w
	other.server = NewServer(w.options)
	w.t.Cleanup(other.server.Close)
	var err error
	if other.address, err = other.server.Listen(fedpro.Address{Scheme: "tcp", Host: "127.0.0.1", Port: "0"}); err != nil {
		w.t.Fatal(err)
	}
	return &other
}

func twoServers(t *testing.T) (a, b *user) {
	w := newWorld(t)
	return w.join("a"), w.another().join("b")
}

// inside runs do with the server's part of the federation locked.
func (w *world) inside(do func(*federation)) {
	w.server.mu.Lock()
	x := w.server.federations["Traffic"]
	w.server.mu.Unlock()
	x.mu.Lock()
	defer x.mu.Unlock()
	do(x)
}

// user is a federate under test.
type user struct {
	*world
	client *fedpro.Client
	name   string
	handle *pb.FederateHandle
}

func (w *world) dial() *user {
	client, err := fedpro.Dial(w.ctx, w.address, fedpro.Options{Logger: w.options.Logger, ResumeWindow: time.Second})
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _ = client.Close() })
	return &user{world: w, client: client}
}

func (w *world) connect() *user {
	u := w.dial()
	u.must("connect")
	return u
}

func (w *world) joinEvolved(name string) *user {
	u := w.dial()
	u.must("connectWithConfiguration", &pb.RtiConfiguration{AdditionalSettings: "API.version=IEEE 1516-2010"})
	return u.enter(name)
}

func (w *world) inspect() *alsp.Inspector {
	inspector, err := alsp.Inspect(w.ctx, alsp.Config{Confederation: "Traffic", Connect: w.options.Network.URLs})
	if err != nil {
		w.t.Fatal(err)
	}
	return inspector
}

func (w *world) join(name string) *user { return w.connect().enter(name) }

func (u *user) enter(name string) *user {
	u.t.Helper()
	u.name, u.handle = name, result[*pb.JoinResult](u, "joinFederationExecutionWithName", name, "test", "Traffic").GetFederateHandle()
	return u
}

// fill sets a message's fields in order. A nil leaves one out, a string may stand for bytes, and a float64 for a time.
func fill(m pb.Message, args ...any) pb.Message {
	r := m.ProtoReflect()
	for i, arg := range args {
		field := r.Descriptor().Fields().Get(i)
		switch arg := arg.(type) {
		case nil:
		case pb.Message:
			r.Set(field, protoreflect.ValueOf(arg.ProtoReflect()))
		case protoreflect.Enum:
			r.Set(field, protoreflect.ValueOf(arg.Number()))
		case []string:
			for _, item := range arg {
				r.Mutable(field).List().Append(protoreflect.ValueOf(item))
			}
		case float64:
			if field.Message() != nil {
				fill(r.Mutable(field).Message().Interface(), fromFloat(arg).append(nil))
			} else {
				r.Set(field, protoreflect.ValueOf(arg))
			}
		default:
			if text, ok := arg.(string); ok && field.Kind() == protoreflect.BytesKind {
				arg = []byte(text)
			}
			r.Set(field, protoreflect.ValueOf(arg))
		}
	}
	return m
}

func newMessage(table []pb.Service, name string, args ...any) pb.Message {
	return fill(table[slices.IndexFunc(table, func(s pb.Service) bool { return s.Name == name })].Request(), args...)
}

// try makes a call, such as try("timeAdvanceRequest", 5.0).
func (u *user) try(call string, args ...any) (pb.Message, error) {
	response, err := u.client.Call(u.ctx, newMessage(pb.Calls[:], call, args...))
	coverage.note(u.t, call, fedpro.ExceptionName(err))
	return response, err
}

func (u *user) must(call string, args ...any) pb.Message {
	u.t.Helper()
	response, err := u.try(call, args...)
	if err != nil {
		u.t.Fatalf("%s: %s: %v", u.name, call, err)
	}
	return response
}

func (u *user) refuses(exception, call string, args ...any) {
	u.t.Helper()
	if _, err := u.try(call, args...); fedpro.ExceptionName(err) != exception {
		u.t.Errorf("%s: %s: got %v, want %s", u.name, call, err, exception)
	}
}

// result makes a call and returns its result.
func result[T any](u *user, call string, args ...any) T {
	u.t.Helper()
	return reflect.ValueOf(u.must(call, args...)).Elem().FieldByName("Result").Interface().(T)
}

// returns checks the result of a call.
func (u *user) returns(want any, call string, args ...any) {
	u.t.Helper()
	got := u.must(call, args...)
	if expected := fill(got.ProtoReflect().New().Interface(), want); !proto.Equal(got, expected) {
		u.t.Errorf("%s: %s: got {%v}, want {%v}", u.name, call, got, expected)
	}
}

func callbackName(m pb.Message) string {
	name := string(proto.MessageName(m).Name())
	return strings.ToLower(name[:1]) + name[1:]
}

func (u *user) next() pb.Message {
	u.t.Helper()
	callback, err := u.client.Callback(u.ctx)
	if err != nil {
		u.t.Fatalf("%s: no callback: %v", u.name, err)
	}
	coverage.note(u.t, callbackName(callback), "")
	return callback
}

// gets checks the next callback, in those of its fields for which there is an argument that is not nil.
func (u *user) gets(callback string, args ...any) pb.Message {
	u.t.Helper()
	got := u.next()
	if callbackName(got) != callback {
		u.t.Fatalf("%s: got %s{%v}, want %s", u.name, callbackName(got), got, callback)
	}
	want := fill(got.ProtoReflect().New().Interface(), args...).ProtoReflect()
	for i, arg := range args {
		field := want.Descriptor().Fields().Get(i)
		if value := got.ProtoReflect().Get(field); arg != nil && !value.Equal(want.Get(field)) {
			u.t.Fatalf("%s: %s differs in %s: got {%v}, want {%v}", u.name, callback, field.Name(), got, want.Interface())
		}
	}
	return got
}

// quiet checks that no callback is due, by asking for one that comes after a round trip to every federate.
func (u *user) quiet() {
	u.t.Helper()
	name := fmt.Sprintf("marker %x", stream.NewID())
	u.must("reserveObjectInstanceName", name)
	u.gets("objectInstanceNameReservationSucceeded", name)
}

func module(xml string) *pb.FomModule {
	return &pb.FomModule{FomModule: &pb.FomModule_File{File: &pb.FileFomModule{Name: "module.xml", Content: []byte(xml)}}}
}

func modules(xml ...string) *pb.FomModuleSet {
	set := new(pb.FomModuleSet)
	for _, text := range xml {
		set.FomModule = append(set.FomModule, module(text))
	}
	return set
}

func (u *user) class(name string) *pb.ObjectClassHandle {
	return result[*pb.ObjectClassHandle](u, "getObjectClassHandle", name)
}

func (u *user) kind(name string) *pb.InteractionClassHandle {
	return result[*pb.InteractionClassHandle](u, "getInteractionClassHandle", name)
}

func (u *user) kinds(name string) *pb.InteractionClassHandleSet {
	return &pb.InteractionClassHandleSet{InteractionClassHandle: []*pb.InteractionClassHandle{u.kind(name)}}
}

// attribute returns an attribute of Car, which has all those of Vehicle.
func (u *user) attribute(name string) *pb.AttributeHandle {
	return result[*pb.AttributeHandle](u, "getAttributeHandle", u.class("Car"), name)
}

func (u *user) attributes(names ...string) *pb.AttributeHandleSet {
	set := new(pb.AttributeHandleSet)
	for _, name := range names {
		set.AttributeHandle = append(set.AttributeHandle, u.attribute(name))
	}
	return set
}

// values takes attributes as NAME=VALUE.
func (u *user) values(pairs ...string) *pb.AttributeHandleValueMap {
	values := new(pb.AttributeHandleValueMap)
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		values.AttributeHandleValue = append(values.AttributeHandleValue, &pb.AttributeHandleValue{AttributeHandle: u.attribute(name), Value: []byte(value)})
	}
	return values
}

// parameters takes parameters of Horn, which has those of Signal, as NAME=VALUE.
func (u *user) parameters(pairs ...string) *pb.ParameterHandleValueMap {
	values := new(pb.ParameterHandleValueMap)
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		h := result[*pb.ParameterHandle](u, "getParameterHandle", u.kind("Horn"), name)
		values.ParameterHandleValue = append(values.ParameterHandleValue, &pb.ParameterHandleValue{ParameterHandle: h, Value: []byte(value)})
	}
	return values
}

// car publishes every attribute of Car and registers one.
func (u *user) car() *pb.ObjectInstanceHandle {
	u.must("publishObjectClassAttributes", u.class("Car"), u.attributes("speed", "place", "noise", "seats"))
	return result[*pb.ObjectInstanceHandle](u, "registerObjectInstance", u.class("Car"))
}

func (u *user) follow(class string, attributes ...string) {
	u.must("subscribeObjectClassAttributes", u.class(class), u.attributes(attributes...))
}

func (u *user) regulate(lookahead float64) *user {
	u.t.Helper()
	u.must("enableTimeRegulation", lookahead)
	u.gets("timeRegulationEnabled")
	return u
}

func (u *user) constrain() *user {
	u.t.Helper()
	u.must("enableTimeConstrained")
	u.gets("timeConstrainedEnabled")
	return u
}

func (u *user) resign() {
	u.t.Helper()
	u.must("resignFederationExecution", pb.ResignAction_CANCEL_THEN_DELETE_THEN_DIVEST)
}
