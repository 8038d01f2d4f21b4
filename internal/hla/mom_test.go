package hla

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/hla/mim"
)

// The tests encode by hand, so that they check the server's use of the model's codec.

func int32BE(n int) string { return string(binary.BigEndian.AppendUint32(nil, uint32(n))) }

func opaque(h interface{ GetData() []byte }) string {
	return int32BE(len(h.GetData())) + string(h.GetData())
}

func unicodeString(s string) string {
	b := []byte(int32BE(len(s)))
	for _, unit := range utf16.Encode([]rune(s)) {
		b = binary.BigEndian.AppendUint16(b, unit)
	}
	return string(b)
}

type fields map[string]string

func (u *user) tell(name string, about *user, given fields) {
	u.t.Helper()
	kind, parameters := u.kind("HLAmanager."+name), new(pb.ParameterHandleValueMap)
	if given = made(given); about != nil {
		given["HLAfederate"] = opaque(about.handle)
	}
	for parameter, value := range given {
		parameters.ParameterHandleValue = append(parameters.ParameterHandleValue,
			&pb.ParameterHandleValue{ParameterHandle: result[*pb.ParameterHandle](u, "getParameterHandle", kind, parameter), Value: []byte(value)})
	}
	u.must("publishInteractionClass", kind)
	u.must("sendInteraction", kind, parameters)
}

func (u *user) listen(reports ...string) {
	for _, name := range reports {
		u.must("subscribeInteractionClass", u.kind("HLAmanager."+name))
	}
	u.quiet()
}

func (u *user) compare(got, want fields) {
	u.t.Helper()
	for name, value := range want {
		if got[name] != value {
			u.t.Errorf("%s is %x, want %x", name, got[name], value)
		}
	}
}

func (u *user) hears(report string, want fields) fields {
	u.t.Helper()
	kind, got := u.kind("HLAmanager."+report), fields{}
	for _, v := range u.gets("receiveInteraction", kind).(*pb.ReceiveInteraction).GetParameterValues().GetParameterHandleValue() {
		got[result[string](u, "getParameterName", kind, v.GetParameterHandle())] = string(v.GetValue())
	}
	u.compare(got, want)
	return got
}

func (u *user) sees(o *pb.ObjectInstanceHandle, want fields) fields {
	u.t.Helper()
	class, got := result[*pb.ObjectClassHandle](u, "getKnownObjectClassHandle", o), fields{}
	for _, v := range u.gets("reflectAttributeValues", o).(*pb.ReflectAttributeValues).GetAttributeValues().GetAttributeHandleValue() {
		got[result[string](u, "getAttributeName", class, v.GetAttributeHandle())] = string(v.GetValue())
	}
	u.compare(got, want)
	return got
}

// watch subscribes to all of a MOM class, and returns the object of that name.
func (u *user) watch(className, object string, objects int) (*pb.ObjectInstanceHandle, *pb.AttributeHandleSet) {
	class, all := u.class("HLAmanager."+className), new(pb.AttributeHandleSet)
	declared, _ := mim.Model().Class(className)
	for _, a := range declared.Attributes[1:] {
		all.AttributeHandle = append(all.AttributeHandle, result[*pb.AttributeHandle](u, "getAttributeHandle", class, a.Name))
	}
	u.must("subscribeObjectClassAttributes", class, all)
	for range objects {
		u.gets("discoverObjectInstance", nil, class)
	}
	u.quiet()
	return result[*pb.ObjectInstanceHandle](u, "getObjectInstanceHandle", object), all
}

func TestTheFederateObjectShowsAFederate(t *testing.T) {
	a, b := twoServers(t)
	b.must("updateAttributeValues", b.car(), b.values("speed=1"))
	o, all := a.watch("HLAfederate", "HLAfederate.b", 2)
	a.must("requestInstanceAttributeValueUpdate", o, all)
	got := a.sees(o, fields{"HLAfederateHandle": opaque(b.handle), "HLAfederateName": unicodeString("b"), "HLAfederateState": int32BE(1),
		"HLAtimeRegulating": int32BE(0), "HLAlookahead": int32BE(0), "HLAlogicalTime": opaque(logical(0).wire()), "HLAupdatesSent": int32BE(1),
		"HLAobjectInstancesThatCanBeDeleted": int32BE(1), "HLAconveyRegionDesignatorSets": int32BE(1)})
	if len(got) != len(all.GetAttributeHandle()) {
		t.Errorf("only %d attributes have values", len(got))
	}
	b.regulate(2)
	a.sees(o, fields{"HLAtimeRegulating": int32BE(1)})
	a.must("queryAttributeOwnership", o, all)
	a.gets("attributeIsOwnedByRTI", o, all)
	a.refuses("DeletePrivilegeNotHeld", "deleteObjectInstance", o)
	a.tell("HLAfederate.HLAadjust.HLAsetTiming", b, fields{"HLAreportPeriod": int32BE(1)})
	a.sees(o, fields{"HLAlookahead": opaque(fromFloat(2).wire())})
	a.tell("HLAfederate.HLAadjust.HLAsetTiming", b, fields{"HLAreportPeriod": int32BE(0)})
	b.resign()
	for callback := ""; callback != "removeObjectInstance"; { // a slow machine may fit in another period
		callback = callbackName(a.next())
	}
}

func TestTheFederationObjectShowsTheFederation(t *testing.T) {
	w := newWorld(t)
	a := w.join("a")
	o, all := a.watch("HLAfederation", "HLAfederation", 1)
	a.must("requestClassAttributeValueUpdate", a.class("HLAmanager.HLAfederation"), all)
	got := a.sees(o, fields{"HLAfederationName": unicodeString("Traffic"), "HLAtimeImplementationName": unicodeString(floatTime), "HLAlastSaveTime": int32BE(0)})
	if len(got) != len(all.GetAttributeHandle()) || !strings.Contains(got["HLAcurrentFDD"], unicodeString("Vehicle")[4:]) {
		t.Errorf("%d attributes have values, and the FDD %d bytes", len(got), len(got["HLAcurrentFDD"]))
	}
	b := w.another().join("b")
	a.sees(o, fields{"HLAfederatesInFederation": int32BE(2) + opaque(b.handle) + opaque(a.handle)})
	b.tell("HLAfederation.HLAadjust.HLAsetSwitches", nil, fields{"HLAautoProvide": int32BE(1)})
	a.sees(o, fields{"HLAautoProvide": int32BE(1)})
	a.regulate(1).constrain().must("enableAsynchronousDelivery")
	a.must("requestFederationSaveWithTime", "noon", 5.0)
	a.sees(o, fields{"HLAnextSaveName": unicodeString("noon"), "HLAnextSaveTime": opaque(fromFloat(5).wire())})
}

func TestRequestsAreAnsweredWithReports(t *testing.T) {
	a, b := twoServers(t)
	class, horn, car := a.class("Car"), a.kind("Horn"), a.car()
	a.must("publishInteractionClass", horn)
	b.must("subscribeInteractionClassPassively", horn)
	b.follow("Car", "speed")
	b.gets("discoverObjectInstance")
	a.must("updateAttributeValues", car, a.values("speed=1"))
	a.must("sendInteraction", horn)
	b.gets("reflectAttributeValues")
	b.gets("receiveInteraction")
	oneCar, oneHorn, none := int32BE(1)+opaque(class)+int32BE(1), int32BE(1)+opaque(horn)+int32BE(1), int32BE(0)
	type report struct {
		name string
		fields
	}
	perTransport := func(name, parameter, counts string) []report {
		return []report{{name, fields{"HLAtransportation": opaque(transportHandles[reliable]), parameter: counts}}, {name, fields{parameter: none}}}
	}
	c := a.join("c")
	for _, x := range []struct {
		about   *user
		request string
		given   fields
		reports []report
	}{
		{a, "Publications", nil, []report{{"ObjectClassPublication", fields{"HLAnumberOfClasses": int32BE(1), "HLAobjectClass": opaque(class)}},
			{"InteractionPublication", fields{"HLAinteractionClassList": int32BE(1) + opaque(horn)}}}},
		{b, "Subscriptions", nil, []report{{"ObjectClassSubscription", fields{"HLAactive": int32BE(1), "HLAattributeList": int32BE(1) + opaque(a.attribute("speed"))}},
			{"InteractionSubscription", fields{"HLAinteractionClassList": int32BE(1) + opaque(horn) + int32BE(0)}}}},
		{a, "ObjectInstancesThatCanBeDeleted", nil, []report{{"ObjectInstancesThatCanBeDeleted", fields{"HLAobjectInstanceCounts": oneCar}}}},
		{a, "ObjectInstancesUpdated", nil, []report{{"ObjectInstancesUpdated", fields{"HLAobjectInstanceCounts": oneCar}}}},
		{b, "ObjectInstancesReflected", nil, []report{{"ObjectInstancesReflected", fields{"HLAobjectInstanceCounts": oneCar}}}},
		{a, "UpdatesSent", nil, perTransport("UpdatesSent", "HLAupdateCounts", oneCar)},
		{b, "ReflectionsReceived", nil, perTransport("ReflectionsReceived", "HLAreflectCounts", oneCar)},
		{a, "InteractionsSent", nil, perTransport("InteractionsSent", interactionCounts, oneHorn)},
		{b, "InteractionsReceived", nil, perTransport("InteractionsReceived", interactionCounts, oneHorn)},
		{b, "ObjectInstanceInformation", fields{"HLAobjectInstance": opaque(car)},
			[]report{{"ObjectInstanceInformation", fields{"HLAownedInstanceAttributeList": none, "HLAknownClass": opaque(class)}}}},
		{c, "FOMmoduleData", fields{"HLAFOMmoduleIndicator": none}, []report{{"FOMmoduleData", fields{"HLAFOMmoduleIndicator": none}}}},
	} {
		for _, r := range x.reports {
			c.listen(aboutFederate + "HLAreport" + r.name)
		}
		c.tell("HLAfederate.HLArequest.HLArequest"+x.request, x.about, x.given)
		for _, r := range x.reports {
			r.fields["HLAfederate"] = opaque(x.about.handle)
			c.hears(aboutFederate+"HLAreport"+r.name, r.fields)
		}
	}
}

func TestTheFederationReportsItsPointsAndModules(t *testing.T) {
	a := newWorld(t).join("a")
	a.must("registerFederationSynchronizationPoint", "go")
	a.gets("synchronizationPointRegistrationSucceeded")
	a.gets("announceSynchronizationPoint")
	for name, want := range map[string]fields{
		"SynchronizationPoints":      {"HLAsyncPoints": int32BE(1) + unicodeString("go")},
		"SynchronizationPointStatus": {"HLAsyncPointFederates": int32BE(1) + opaque(a.handle) + int32BE(2)},
		"MIMdata":                    {"HLAMIMdata": unicodeString(mim.Document())},
	} {
		a.listen(aboutFederation + "HLAreport" + name)
		a.tell("HLAfederation.HLArequest.HLArequest"+name, nil, nil)
		a.hears(aboutFederation+"HLAreport"+name, want)
	}
}

func TestCallsAndExceptionsAreReported(t *testing.T) {
	a, b := twoServers(t)
	const exception, lost = aboutFederate + "HLAreportException", aboutFederate + "HLAreportFederateLost"
	invocations, group := a.kind("HLAmanager."+serviceReportOf), uint32(pb.ServiceGroup_TIME_MANAGEMENT)
	a.must("subscribeInteractionClassWithRegions", invocations, true, regionSet(a.strip("HLAserviceGroup", group, group+1)))
	a.refuses("ReportServiceInvocationsAreSubscribed", "setServiceReportingSwitch", true)
	a.listen(exception, lost)
	a.tell("HLAfederate.HLAadjust.HLAsetServiceReporting", b, fields{"HLAreportingState": int32BE(1)})
	a.quiet()
	for _, call := range []string{"subscribeInteractionClass", "subscribeInteractionClassPassively", "subscribeInteractionClassWithRegions"} {
		b.refuses("FederateServiceInvocationsAreBeingReportedViaMOM", call, invocations)
	}
	b.must("queryLogicalTime")
	a.hears(serviceReportOf, fields{"HLAservice": unicodeString("queryLogicalTime"), "HLAsuccessIndicator": int32BE(1), "HLAserialNumber": int32BE(3),
		"HLAserviceType": "\x00\x04", "HLAreturnedArgument": int32BE(53) + unicodeString("result") + unicodeString("0000000000000000")})
	a.tell("HLAfederate.HLAadjust.HLAsetExceptionReporting", b, fields{"HLAreportingState": int32BE(1)})
	a.quiet()
	b.refuses("NameNotFound", "getObjectClassHandle", "Bus")
	a.hears(exception, fields{"HLAservice": unicodeString("getObjectClassHandle")})
	_ = b.client.Close() // without resigning
	a.hears(lost, fields{"HLAfederateName": unicodeString("b")})
}

func TestServicesAreCalledOnAFederatesBehalf(t *testing.T) {
	a, b, car, speed := showroom(t)
	const service, fault = "HLAfederate.HLAservice.HLA", aboutFederate + "HLAreportMOMexception"
	a.listen(fault)
	a.tell(service+"enableTimeRegulation", b, fields{"HLAlookahead": opaque(fromFloat(1).wire())})
	b.gets("timeRegulationEnabled")
	a.tell(service+"timeAdvanceRequest", b, fields{"HLAtimeStamp": opaque(fromFloat(3).wire())})
	b.gets("timeAdvanceGrant", 3.0)
	a.tell(service+"disableTimeConstrained", b, nil)
	a.hears(fault, fields{"HLAparameterError": int32BE(0), "HLAfederate": opaque(b.handle)})
	a.tell(service+"modifyLookahead", b, fields{"HLAlookahead": "x"})
	a.hears(fault, fields{"HLAparameterError": int32BE(1)})
	a.tell(service+"disableTimeRegulation", nil, nil)
	a.hears(fault, fields{"HLAparameterError": int32BE(1), "HLAfederate": opaque(a.handle)})

	a.tell("HLAfederate.HLAadjust.HLAmodifyAttributeState", b,
		fields{"HLAobjectInstance": opaque(car), "HLAattribute": opaque(a.attribute("speed")), "HLAattributeState": int32BE(1)})
	for !result[bool](b, "isAttributeOwnedByFederate", car, a.attribute("speed")) {
		b.quiet()
	}
	a.tell(service+"unconditionalAttributeOwnershipDivestiture", b, fields{"HLAobjectInstance": opaque(car), "HLAattributeList": int32BE(1) + opaque(a.attribute("speed"))})
	a.gets("requestAttributeOwnershipAssumption", car, speed)
	a.tell(service+"resignFederationExecution", b, fields{"HLAresignAction": int32BE(5)})
	b.gets("federateResigned")
}

func TestEveryInteractionForTheRTIIsCarriedOut(t *testing.T) {
	for _, kind := range mim.Model().Kinds {
		name := strings.TrimPrefix(kind.Name, "HLAmanager.")
		if path := strings.Split(name, "."); len(path) == 3 && path[1] != "HLAreport" && commands[name] == nil {
			t.Errorf("nothing carries out %s", name)
		}
		if request := serviceCalls[strings.TrimPrefix(name, "HLAfederate.HLAservice.HLA")]; request != nil {
			in := &order{kind: &class{Class: kind}, parameters: map[string][]byte{}}
			for _, p := range kind.Attributes {
				in.parameters[p.Name] = []byte(int32BE(0))
			}
			if request(in); in.err != nil {
				t.Errorf("%s: %v", name, in.err)
			}
		}
	}
}
