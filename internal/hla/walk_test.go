package hla

import (
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/model"
)

var walks = flag.Uint64("walks", 4, "how many seeds TestRandomCallsAreServed tries")

// walker fills calls with arguments that are mostly valid, so that they get past the checks.
type walker struct {
	*rand.Rand
	handles map[protoreflect.Name][]pb.Message // the latest of each type
	now     float64
}

// learn keeps the handles that a message holds.
func (k *walker) learn(m pb.Message) {
	name := m.ProtoReflect().Descriptor().Name()
	switch name {
	case "ObjectInstanceHandle", "RegionHandle", "MessageRetractionHandle", "FederateHandle":
		known := k.handles[name]
		k.handles[name] = append(known[max(len(known)-3, 0):], m)
	}
	m.ProtoReflect().Range(func(_ protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		if part, ok := v.Interface().(protoreflect.Message); ok {
			k.learn(part.Interface())
		}
		return true
	})
}

func (k *walker) fill(m protoreflect.Message) protoreflect.Message {
	switch name := m.Descriptor().Name(); {
	case len(k.handles[name]) > 0:
		return k.handles[name][k.IntN(len(k.handles[name]))].ProtoReflect()
	case name == "LogicalTime":
		k.now += 0.05
		return fromFloat(k.now + float64(k.IntN(4))).wire().ProtoReflect()
	case name == "LogicalTimeInterval":
		return fill(m.Interface(), fromFloat(float64(k.IntN(2))).append(nil)).ProtoReflect()
	case name == "RangeBounds":
		return bounds(k.Uint32N(3), 3+k.Uint32N(3)).ProtoReflect()
	}
	for i, fields := 0, m.Descriptor().Fields(); i < fields.Len(); i++ {
		if field := fields.Get(i); field.IsList() {
			for list := m.Mutable(field).List(); list.Len() == 0 || k.IntN(3) == 0 && !strings.HasSuffix(string(m.Descriptor().Name()), "Map"); {
				list.Append(k.value(field, list.NewElement()))
			}
		} else {
			m.Set(field, k.value(field, m.NewField(field)))
		}
	}
	return m
}

func (k *walker) value(field protoreflect.FieldDescriptor, zero protoreflect.Value) protoreflect.Value {
	switch field.Kind() {
	case protoreflect.MessageKind:
		return protoreflect.ValueOf(k.fill(zero.Message()))
	case protoreflect.BoolKind:
		return protoreflect.ValueOf(k.IntN(2) == 0)
	case protoreflect.EnumKind:
		return protoreflect.ValueOf(protoreflect.EnumNumber(k.IntN(field.Enum().Values().Len())))
	case protoreflect.StringKind:
		return protoreflect.ValueOf([]string{"Hourly", "HLAdefault", "x"}[k.IntN(3)])
	}
	return zero
}

// take works through the callbacks that have come, and goes along with saves and restores.
func (k *walker) take(u *user) {
	for u.client.Buffered() {
		switch callback := u.next(); callback.(type) {
		case *pb.InitiateFederateSave, *pb.InitiateFederateSaveWithTime:
			_, _ = u.client.Call(u.ctx, &pb.FederateSaveBegunRequest{}) // the save may have been aborted
			_, _ = u.client.Call(u.ctx, &pb.FederateSaveCompleteRequest{})
		case *pb.InitiateFederateRestore:
			_, _ = u.client.Call(u.ctx, &pb.FederateRestoreCompleteRequest{})
		case *pb.DiscoverObjectInstance:
			k.learn(callback)
		}
	}
}

// complaints fails a test when the server logs an internal error.
type complaints struct{ t *testing.T }

func (c complaints) Write(line []byte) (int, error) {
	if !strings.Contains(string(line), "save or restore failed") && !strings.Contains(string(line), "federate lost") {
		c.t.Errorf("%s", line)
	}
	return len(line), nil
}

func TestRandomCallsAreServed(t *testing.T) {
	for seed := range *walks {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := emptyWorld(t, func(o *Options) {
				o.Logger = slog.New(slog.NewTextHandler(complaints{t}, &slog.HandlerOptions{Level: slog.LevelWarn}))
			})
			setting := fmt.Sprintf(`<objectModel><switches><%s isEnabled="true"/></switches></objectModel>`, optionNames[autoProvide:][seed%4])
			w.connect().must("createFederationExecutionWithModules", "Traffic", modules(trafficXML, fmt.Sprintf(onCar, model.Identifier), setting))
			a := w.join("a")
			users := []*user{a, w.join("b"), w.join("c")}
			k := &walker{Rand: rand.New(rand.NewPCG(seed, 0)), handles: map[protoreflect.Name][]pb.Message{
				"ObjectClassHandle":        {a.class("Car"), a.class("Car"), a.class("Vehicle"), a.class("HLAfederate")},
				"AttributeHandle":          {a.attribute("speed"), a.attribute("noise"), a.attribute("id"), a.attribute(model.PrivilegeToDelete)},
				"InteractionClassHandle":   {a.kind("Horn"), a.kind("Signal")},
				"ParameterHandle":          {result[*pb.ParameterHandle](a, "getParameterHandle", a.kind("Horn"), "text")},
				"DimensionHandle":          {a.axis("X")},
				"TransportationTypeHandle": {transportHandles[reliable], transportHandles[bestEffort]},
				"FederateHandle":           {a.handle},
			}}
			for _, u := range users {
				k.learn(u.car())
				k.learn(u.strip("X", 0, 3))
				u.follow("Vehicle", "speed")
			}
			for range 2000 {
				u, call := users[k.IntN(len(users))], pb.Calls[19+k.IntN(len(pb.Calls)-19)]
				if rare := strings.HasPrefix(call.Name, "un") || strings.Contains(call.Name, "Federation"); rare && k.IntN(4) > 0 {
					continue
				}
				k.take(u)
				request := k.fill(call.Request().ProtoReflect()).Interface()
				switch response, err := u.client.Call(u.ctx, request); fedpro.ExceptionName(err) {
				case "FederateNotExecutionMember":
					_, _ = u.try("joinFederationExecution", "test", "Traffic") // unless a save is in the way
				case "", "RTIinternalError":
					if err != nil {
						t.Fatalf("%s: %s{%v}: %v", u.name, call.Name, request, err)
					}
					k.learn(response)
				}
			}
		})
	}
}
