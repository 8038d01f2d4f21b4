package hla

import (
	"maps"
	"testing"

	"github.com/alsp/alsp/internal/fedpro/pb"
)

func TestEachEditionGetsItsOwnEncodings(t *testing.T) {
	w := newWorld(t)
	older, newer, subject := w.joinEvolved("older"), w.another().join("newer"), w.join("subject")
	const updates = aboutFederate + "HLAreportUpdatesSent"
	older.listen(updates, serviceReportOf)
	newer.listen(updates, serviceReportOf)
	older.tell("HLAfederate.HLArequest.HLArequestUpdatesSent", subject, nil)
	for i, name := range transportNames {
		older.hears(updates, fields{"HLAtransportation": unicodeString(name)})
		newer.hears(updates, fields{"HLAtransportation": opaque(transportHandles[i])})
	}

	const setSwitches = "HLAfederate.HLAadjust.HLAsetSwitches"
	for u, deleteObjects := range map[*user]int{older: 2, newer: 1} {
		subject.must("setAutomaticResignDirective", pb.ResignAction_NO_ACTION)
		u.tell(setSwitches, subject, fields{"HLAautomaticResignAction": int32BE(deleteObjects), "HLAattributeScopeAdvisory": int32BE(1)})
		u.quiet()
		subject.returns(pb.ResignAction_DELETE_OBJECTS, "getAutomaticResignDirective")
	}
	subject.returns(true, "getAttributeScopeAdvisorySwitch")

	horn := subject.kind("Horn")
	subject.must("publishInteractionClass", horn)
	newer.tell("HLAfederate.HLAservice.HLArequestInteractionTransportationTypeChange", subject,
		fields{"HLAinteractionClass": opaque(horn), "HLAtransportation": opaque(transportHandles[bestEffort])})
	subject.gets("confirmInteractionTransportationTypeChange", horn, transportHandles[bestEffort])

	newer.tell(setSwitches, subject, fields{"HLAserviceReporting": int32BE(1)})
	newer.quiet()
	subject.refuses("NameNotFound", "getObjectClassHandle", "Bus")
	older.hears(serviceReportOf, fields{"HLAsuppliedArguments": int32BE(1) + unicodeString("objectClassName: Bus")})
	newer.hears(serviceReportOf, fields{
		"HLAsuppliedArguments": int32BE(1) + int32BE(53) + unicodeString("objectClassName") + "\x00\x00" + unicodeString("Bus"),
		"HLAreturnedArgument":  int32BE(34) + int32BE(0) + int32BE(0),
	})
}

func TestTheMOMCoversDirectedInteractions(t *testing.T) {
	a, b, car, _ := showroom(t)
	class, horn := a.class("Car"), a.kind("Horn")
	declared := fields{"HLAobjectClass": opaque(class), "HLAinteractionClassList": int32BE(1) + opaque(horn)}
	const service, request, report = "HLAfederate.HLAservice.HLA", "HLAfederate.HLArequest.HLArequest", aboutFederate + "HLAreportDirectedInteraction"
	c := a.join("c")
	c.listen(report+"Publication", report+"Subscription", report+"sSent", report+"sReceived")
	c.tell(service+"publishObjectClassDirectedInteractions", b, maps.Clone(declared))
	c.tell(service+"subscribeObjectClassDirectedInteractions", a, maps.Clone(declared))
	c.tell(request+"Publications", b, nil)
	c.hears(report+"Publication", declared)
	c.tell(request+"Subscriptions", a, nil)
	c.hears(report+"Subscription", declared)
	a.quiet()
	b.must("sendDirectedInteraction", horn, car)
	a.gets("receiveDirectedInteraction", horn, car)
	for direction, u := range map[string]*user{"Sent": b, "Received": a} {
		c.tell(request+"DirectedInteractions"+direction, u, nil)
		c.hears(report+"s"+direction, fields{interactionCounts: int32BE(1) + opaque(horn) + int32BE(1)})
		c.hears(report+"s"+direction, fields{interactionCounts: int32BE(0)})
	}
	c.tell(service+"unpublishObjectClassDirectedInteractions", b, maps.Clone(declared))
	c.tell(request+"Publications", b, nil)
	c.hears(report+"Publication", fields{"HLAnumberOfClasses": int32BE(0)})
}
