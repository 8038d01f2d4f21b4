package hla

import (
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/fedpro/pb"
)

const (
	boatsXML = `<objectModel><objects><objectClass><name>HLAobjectRoot</name><objectClass><name>Boat</name>
		<attribute><name>draught</name></attribute></objectClass></objectClass></objects></objectModel>`
	conflictXML = `<objectModel><objects><objectClass><name>HLAobjectRoot</name><objectClass><name>Vehicle</name>
		<attribute><name>speed</name><dataType>HLAfloat64Time</dataType></attribute></objectClass></objectClass></objects></objectModel>`
	againstMIMXML = `<objectModel><objects><objectClass><name>HLAobjectRoot</name><objectClass><name>HLAmanager</name>
		<objectClass><name>HLAfederate</name><attribute><name>HLAfederateName</name><dataType>HLAfloat64Time</dataType></attribute>
		</objectClass></objectClass></objectClass></objects></objectModel>`
)

func password(text string) *pb.Credentials {
	return &pb.Credentials{Type: plainTextPassword, Data: []byte(unicodeString(text))}
}

func TestConnect(t *testing.T) {
	u, guarded := emptyWorld(t).dial(), emptyWorld(t, func(o *Options) { o.Password = "sesame" }).dial()
	for call, before := range map[string][]any{"connectWithCredentials": nil, "connectWithConfigurationAndCredentials": {nil}} {
		guarded.refuses("Unauthorized", call)
		guarded.refuses("InvalidCredentials", call, append(before, password("barley"))...)
		guarded.refuses("NotConnected", "listFederationExecutions")
		guarded.must(call, append(before, password("sesame"))...)
		guarded.refuses("AlreadyConnected", call)
		guarded.must("disconnect")
	}
	for _, call := range []string{"connect", "connectWithConfiguration"} {
		guarded.refuses("Unauthorized", call)
		u.must(call)
		u.refuses("AlreadyConnected", call)
		u.must("disconnect")
	}
}

func TestCallsNeedAConnectionAndAFederation(t *testing.T) {
	w := emptyWorld(t)
	stranger, outsider := w.dial(), w.connect()
	for number, call := range pb.Calls {
		if number > 5 {
			stranger.refuses("NotConnected", call.Name)
		}
		if number > 18 {
			outsider.refuses("FederateNotExecutionMember", call.Name)
		}
	}
}

func TestCreateAndDestroy(t *testing.T) {
	u := emptyWorld(t).connect()
	url := &pb.FomModule{FomModule: &pb.FomModule_Url{Url: "testdata/traffic.xml"}}
	for _, call := range pb.Calls[6:12] {
		many, mim, timed := !strings.HasSuffix(call.Name, "Execution") && !strings.HasSuffix(call.Name, "WithTime"),
			strings.Contains(call.Name, "MIM"), strings.HasSuffix(call.Name, "Time")
		args := func(fom, extension *pb.FomModule, clock string) []any {
			args := []any{"Traffic", fom}
			if many {
				args[1] = &pb.FomModuleSet{FomModule: []*pb.FomModule{fom, module(trafficXML)}}
			}
			if mim {
				args = append(args, extension)
			}
			if timed {
				args = append(args, clock)
			}
			return args
		}
		good := module(boatsXML)
		u.refuses("CouldNotOpenFOM", call.Name, args(url, good, "")...)
		u.refuses("ErrorReadingFOM", call.Name, args(module("<objectModel"), good, "")...)
		u.refuses("InvalidFOM", call.Name, "Traffic")
		u.refuses("InvalidFOM", call.Name, args(module("<recipe/>"), good, "")...)
		u.refuses("InconsistentFOM", call.Name, args(module(againstMIMXML), good, "")...)
		if many {
			u.refuses("InconsistentFOM", call.Name, args(module(conflictXML), good, "")...)
		}
		if mim {
			u.refuses("CouldNotOpenMIM", call.Name, args(good, url, "")...)
			u.refuses("ErrorReadingMIM", call.Name, args(good, module("<"), "")...)
			u.refuses("InvalidMIM", call.Name, args(good, module(conflictXML), "")...)
			u.refuses("DesignatorIsHLAstandardMIM", call.Name, args(good, &pb.FomModule{FomModule: &pb.FomModule_Url{Url: "HLAstandardMIM"}}, "")...)
		}
		if timed {
			u.refuses("CouldNotCreateLogicalTimeFactory", call.Name, args(good, good, "Sundial")...)
		}
		u.must(call.Name, args(good, good, integerTime)...)
		u.refuses("FederationExecutionAlreadyExists", call.Name, args(good, good, "")...)
		u.enter("a").class("Boat")
		u.refuses("FederatesCurrentlyJoined", "destroyFederationExecution", "Traffic")
		u.refuses("FederateIsExecutionMember", "disconnect")
		u.resign()
		u.must("destroyFederationExecution", "Traffic")
		u.refuses("FederationExecutionDoesNotExist", "destroyFederationExecution", "Traffic")
	}
}

func TestJoin(t *testing.T) {
	w := newWorld(t)
	first, u := w.join("first"), w.connect()
	for _, call := range pb.Calls[15:19] {
		named, extended := strings.Contains(call.Name, "Name"), strings.Contains(call.Name, "Modules")
		args := func(name, federation string, more *pb.FomModuleSet) (args []any) {
			if named {
				args = append(args, name)
			}
			if args = append(args, "test", federation); extended {
				args = append(args, more)
			}
			return args
		}
		boats := modules(boatsXML)
		u.refuses("FederationExecutionDoesNotExist", call.Name, args("second", "Shipping", boats)...)
		if named {
			u.refuses("FederateNameAlreadyInUse", call.Name, args("first", "Traffic", boats)...)
		}
		if extended {
			u.refuses("InconsistentFOM", call.Name, args("second", "Traffic", modules(conflictXML))...)
			u.refuses("InvalidFOM", call.Name, args("second", "Traffic", modules("<recipe/>"))...)
			u.refuses("ErrorReadingFOM", call.Name, args("second", "Traffic", modules("<"))...)
			u.refuses("CouldNotOpenFOM", call.Name, args("second", "Traffic", &pb.FomModuleSet{FomModule: []*pb.FomModule{{FomModule: &pb.FomModule_Url{}}}})...)
		}
		joined := result[*pb.JoinResult](u, call.Name, args("second", "Traffic", boats)...)
		if joined.GetLogicalTimeImplementationName() != floatTime {
			t.Errorf("%s: %v", call.Name, joined)
		}
		first.returns(joined.GetFederateHandle(), "getFederateHandle", result[string](first, "getFederateName", joined.GetFederateHandle()))
		u.refuses("FederateAlreadyExecutionMember", call.Name, args("third", "Traffic", boats)...)
		u.resign()
		first.refuses("FederateHandleNotKnown", "getFederateName", joined.GetFederateHandle())
	}
	first.returns(w.join("late").class("Boat"), "getObjectClassHandle", "HLAobjectRoot.Boat")
}

func TestResign(t *testing.T) {
	w := newWorld(t)
	a, b := w.join("a"), w.join("b")
	b.follow("Car", "speed")
	car := a.car()
	b.gets("discoverObjectInstance", car)
	a.refuses("InvalidResignAction", "resignFederationExecution", pb.ResignAction(9))
	a.refuses("FederateOwnsAttributes", "resignFederationExecution", pb.ResignAction_NO_ACTION)
	a.must("resignFederationExecution", pb.ResignAction_DELETE_OBJECTS)
	b.gets("removeObjectInstance", car, "", a.handle)

	kept := a.enter("a").car()
	b.gets("discoverObjectInstance", kept)
	a.must("resignFederationExecution", pb.ResignAction_UNCONDITIONALLY_DIVEST_ATTRIBUTES)
	b.quiet()
	car = a.enter("a").car()
	b.gets("discoverObjectInstance", car)
	if err := a.client.Close(); err != nil { // without resigning
		t.Fatal(err)
	}
	b.gets("removeObjectInstance", car)
	b.must("getObjectInstanceName", kept)
}

func TestARejoinThatWaitsForTheOthersLetsThemResign(t *testing.T) {
	a := newWorld(t).join("a")
	c, car, speed := a.join("c"), a.car(), a.attributes("speed")
	c.must("publishObjectClassAttributes", c.class("Car"), speed)
	c.follow("Car", "speed")
	c.gets("discoverObjectInstance")
	a.must("unconditionalAttributeOwnershipDivestiture", car, speed)
	c.gets("requestAttributeOwnershipAssumption")
	c.must("attributeOwnershipAcquisition", car, speed)
	c.gets("attributeOwnershipAcquisitionNotification")
	c.constrain()
	a.regulate(1).resign() // the car goes only when c advances

	a.send(newMessage(pb.Calls[:], "joinFederationExecutionWithName", "a", "test", "Traffic"))
	a.client.Flush()
	for joining := false; !joining; c.quiet() {
		a.inside(func(x *federation) { joining = len(x.federates) == 2 })
	}
	c.resign()
	if err := a.client.Sync(a.ctx); err != nil {
		t.Error(err)
	}
}

func TestServersShareAFederation(t *testing.T) {
	one := emptyWorld(t)
	two, three := one.another(), one.another()
	one.connect().must("createFederationExecutionWithTime", "Traffic", module(trafficXML), integerTime)
	b := two.connect()
	b.must("listFederationExecutions")
	b.gets("reportFederationExecutions", &pb.FederationExecutionInformationSet{
		FederationExecutionInformation: []*pb.FederationExecutionInformation{{FederationExecutionName: "Traffic", LogicalTimeImplementationName: integerTime}}})
	b.refuses("FederationExecutionAlreadyExists", "createFederationExecution", "Traffic", module(boatsXML))
	one.server.Close()

	c := three.join("c")
	c.follow("Car", "speed")
	c.quiet()
	car := b.enter("b").car()
	c.gets("discoverObjectInstance", car, b.class("Car"))
	b.must("updateAttributeValues", car, b.values("speed=1"))
	c.gets("reflectAttributeValues", car, b.values("speed=1"))
	c.must("listFederationExecutionMembers", "Traffic")
	c.gets("reportFederationExecutionMembers", "Traffic", &pb.FederationExecutionMemberInformationSet{
		FederationExecutionMemberInformation: []*pb.FederationExecutionMemberInformation{{FederateName: "b", FederateType: "test"}, {FederateName: "c", FederateType: "test"}}})
	b.resign()
	c.gets("removeObjectInstance")
	c.resign()
	c.must("destroyFederationExecution", "Traffic")
	b.must("listFederationExecutionMembers", "Traffic")
	b.gets("reportFederationExecutionDoesNotExist", "Traffic")
	b.must("listFederationExecutions")
	b.gets("reportFederationExecutions", new(pb.FederationExecutionInformationSet))
}

func federates(users ...*user) *pb.FederateHandleSet {
	set := new(pb.FederateHandleSet)
	for _, u := range users {
		set.FederateHandle = append(set.FederateHandle, u.handle)
	}
	return set
}

func TestSynchronizationPoint(t *testing.T) {
	w := newWorld(t)
	a, b := w.join("a"), w.another().join("b")
	a.refuses("SynchronizationPointLabelNotAnnounced", "synchronizationPointAchieved", "ready", true)
	for range 2 { // a label can be used again
		a.must("registerFederationSynchronizationPoint", "ready", "tag")
		a.gets("synchronizationPointRegistrationSucceeded", "ready")
		a.gets("announceSynchronizationPoint", "ready", "tag")
		b.gets("announceSynchronizationPoint", "ready", "tag")
		b.must("registerFederationSynchronizationPoint", "ready")
		b.gets("synchronizationPointRegistrationFailed", "ready", pb.SynchronizationPointFailureReason_SYNCHRONIZATION_POINT_LABEL_NOT_UNIQUE)
		a.must("synchronizationPointAchieved", "ready", true)
		late := w.join("late")
		late.gets("announceSynchronizationPoint", "ready", "tag")
		b.must("synchronizationPointAchieved", "ready", false)
		a.quiet()
		late.resign()
		a.gets("federationSynchronized", "ready", federates(b))
		b.gets("federationSynchronized", "ready", federates(b))
	}
}

func TestSynchronizationOfASubset(t *testing.T) {
	w := newWorld(t)
	a, b, c, gone := w.join("a"), w.join("b"), w.join("c"), w.join("gone")
	gone.resign()
	a.refuses("InvalidFederateHandle", "registerFederationSynchronizationPointWithSet", "pair", "", &pb.FederateHandleSet{FederateHandle: []*pb.FederateHandle{{}}})
	a.must("registerFederationSynchronizationPointWithSet", "pair", "", federates(b, gone))
	a.gets("synchronizationPointRegistrationFailed", "pair", pb.SynchronizationPointFailureReason_SYNCHRONIZATION_SET_MEMBER_NOT_JOINED)
	a.must("registerFederationSynchronizationPointWithSet", "pair", "", federates(b, c))
	a.gets("synchronizationPointRegistrationSucceeded")
	for _, u := range []*user{b, c} {
		u.gets("announceSynchronizationPoint", "pair")
		u.must("synchronizationPointAchieved", "pair", true)
	}
	b.gets("federationSynchronized", "pair", federates())
	c.gets("federationSynchronized", "pair", federates())
	a.quiet()
}

func TestConnectionLost(t *testing.T) {
	w := newWorld(t)
	a := w.join("a")
	if err := w.server.visit("Traffic", func(x *federation) error { return x.anchor.core.Evict("a", "an operator said so") }); err != nil {
		t.Fatal(err)
	}
	if why := a.gets("connectionLost").(*pb.ConnectionLost).GetFaultDescription(); !strings.Contains(why, "an operator said so") {
		t.Error(why)
	}
}

func TestStatusListsOnlyTheFederates(t *testing.T) {
	a, _ := twoServers(t)
	inspector := a.inspect()
	defer inspector.Close()
	if status, err := inspector.Status(a.ctx); err != nil || len(status.Members) != 2 || status.Members[0].Name != "a" {
		t.Errorf("got %+v, %v", status.Members, err)
	}
}
