package hla

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/hla/mim"
	"github.com/alsp/alsp/internal/hla/region"
	"github.com/alsp/alsp/internal/simtime"
)

// This file sends the MOM's reports.

func (f *federate) deletable() []*instance {
	return those(f.allInstances(), func(o *instance) bool { return f.core.Owns(o.id, 0) })
}

const (
	managerRoot      = "HLAinteractionRoot.HLAmanager."
	aboutFederate    = "HLAfederate.HLAreport."
	aboutFederation  = "HLAfederation.HLAreport."
	serviceReportOf  = aboutFederate + "HLAreportServiceInvocation"
	federateAxisName = "HLAfederate"
)

func (f *federate) managerKind(name string) *class {
	return f.kindByHandle[hash("class", managerRoot+name)]
}

// report sends an interaction in the RTI's name, so our own federate gets it too. One about a federate is sent in
// that federate's region, and in any more ranges.
func (f *federate) report(name string, v values, more ...region.Range) {
	if !f.joined {
		return
	}
	e, extras := f.compose(f.self, name, v, more...)
	var parameters []acm.Value
	for _, field := range e.Values {
		parameters = append(parameters, acm.Opaque(field.Attribute.Name, field.Data))
	}
	f.check(f.core.PublishKind(e.Class.Name, true))
	f.core.Annotate(extras.Annex, 0)
	f.check(f.core.Interact(e.Class.Name, simtime.Untimed, parameters))
	f.offer(e, extras)
}

func (f *federate) compose(about *peer, name string, v values, more ...region.Range) (*acm.Event, *acm.Extras) {
	kind, a := f.managerKind(name), annex{time: untimed}
	if strings.HasPrefix(name, aboutFederate) {
		at := about.handle.normalized()
		r := append(region.Region{{Dimension: axis(federateAxisName), Lower: at, Upper: at + 1}}, more...)
		slices.SortFunc(r, func(a, b region.Range) int { return cmp.Compare(a.Dimension, b.Dimension) })
		v["HLAfederate"], a.regions = about.wire.GetData(), r.Append(nil)
	}
	e := &acm.Event{Type: acm.Interaction, Time: simtime.Untimed, From: about.name, Class: kind.Class, Values: f.encode(kind, v)}
	return e, &acm.Extras{Stamp: simtime.Untimed, Annex: a.append(nil)}
}

func (f *federate) subscribesToServiceReports() bool {
	return f.managerKind(serviceReportOf).subscribed()
}

// maySubscribe throws FederateServiceInvocationsAreBeingReportedViaMOM.
func (f *federate) maySubscribe(kind *class) error {
	if f.switches.on(serviceReporting) && kind == f.managerKind(serviceReportOf) {
		return throw("FederateServiceInvocationsAreBeingReportedViaMOM", "reports of its own calls would make %s loop: turn its service reporting off first", f.name)
	}
	return nil
}

// firstCalls holds the number of the first call of each pb.ServiceGroup.
var firstCalls = []int{1, 35, 56, 78, 89, 109, 124}

func describeException(err error) string {
	if err == nil {
		return ""
	}
	return fedpro.AsException(err).Error()
}

// reportCall follows every call of a joined federate.
func (f *federate) reportCall(call *fedpro.Call, response pb.Message, err error) {
	if err != nil && f.switches.on(exceptionReporting) && !f.closed && !f.core.Resigned() {
		f.report(aboutFederate+"HLAreportException", values{"HLAservice": call.Name(), "HLAexception": describeException(err)})
	}
	if !f.switches.on(serviceReporting) || f.closed || f.core.Resigned() {
		return
	}
	if err != nil {
		response = nil
	}
	after, _ := slices.BinarySearch(firstCalls, call.Number+1)
	f.report(serviceReportOf, values{
		"HLAservice": call.Name(), "HLAsuccessIndicator": err == nil, "HLAexception": describeException(err),
		"HLAsuppliedArguments": arguments(call.Request), "HLAreturnedArguments": arguments(response), "HLAserialNumber": f.mom.serial,
		"HLAserviceType": after - 1, "HLAreturnedArgument": argumentRecord(strings.Join(arguments(response), ", ")),
	}, region.Range{Dimension: axis("HLAserviceGroup"), Lower: uint32(after - 1), Upper: uint32(after)})
	f.mom.serial++
}

// arguments lists the fields of a message as "name: value", with bytes in hexadecimal.
func arguments(m pb.Message) []string {
	all := []string{}
	if m == nil {
		return all
	}
	fields := m.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		all = append(all, fields.Get(i).JSONName()+": "+argument(fields.Get(i), m.ProtoReflect().Get(fields.Get(i))))
	}
	return all
}

func argument(field protoreflect.FieldDescriptor, v protoreflect.Value) string {
	switch v := v.Interface().(type) {
	case []byte:
		return fmt.Sprintf("%.256x", v)
	case protoreflect.List:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = argument(field, v.Get(i))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case protoreflect.Message:
		if fields := v.Descriptor().Fields(); fields.Len() == 1 { // a handle, a time or a set
			return argument(fields.Get(0), v.Get(fields.Get(0)))
		}
		return "{" + strings.Join(arguments(v.Interface()), ", ") + "}"
	}
	return v.String()
}

// reportLoss precedes the resignation of a federate whose session has ended.
func (f *federate) reportLoss(why error) {
	f.report(aboutFederate+"HLAreportFederateLost", values{
		"HLAfederateName": f.name, "HLAtimeStamp": timeValue(f.time.now, f.time.regulating), "HLAfaultDescription": why.Error(),
	})
}

// tellLoss reports to our federate alone a member that could not report its own loss, if p is one.
func (f *federate) tellLoss(p *peer) {
	if p.toldLost == p.id || !f.core.WasLost(p.id) {
		return
	}
	p.toldLost = p.id
	f.offer(f.compose(p, aboutFederate+"HLAreportFederateLost", values{
		"HLAfederateName": p.name, "HLAtimeStamp": timeValue(0, false), "HLAfaultDescription": "it was evicted, or its process is gone",
	}))
}

func handleList(attributes []*attribute) [][]byte {
	handles := [][]byte{}
	for _, a := range attributes {
		handles = append(handles, a.wire.GetData())
	}
	return handles
}

// reportClasses sends one report for each entry, or one that says that there are none.
func (f *federate) reportClasses(name string, classes int, entries []values) {
	if len(entries) == 0 {
		entries = []values{{}}
	}
	for _, v := range entries {
		v["HLAnumberOfClasses"] = classes
		f.report(aboutFederate+name, v)
	}
}

func (f *federate) reportPublications(*order) error {
	var entries []values
	for _, c := range those(f.classes, (*class).anyPublished) {
		entries = append(entries, values{"HLAobjectClass": c.data, "HLAattributeList": handleList(those(c.attributes, func(a *attribute) bool { return a.published }))})
	}
	f.reportClasses("HLAreportObjectClassPublication", len(entries), entries)
	kinds := [][]byte{}
	for _, kind := range those(f.kinds, func(kind *class) bool { return kind.published }) {
		kinds = append(kinds, kind.data)
	}
	f.report(aboutFederate+"HLAreportInteractionPublication", values{"HLAinteractionClassList": kinds})
	f.reportDirected("HLAreportDirectedInteractionPublication", func(d directed) bool { return d.published })
	return nil
}

func (f *federate) reportDirected(name string, declared func(directed) bool) {
	var entries []values
	for _, c := range f.classes {
		var kinds [][]byte
		for _, kind := range those(f.kinds, func(kind *class) bool { return declared(c.directed[kind]) }) {
			kinds = append(kinds, kind.data)
		}
		if kinds != nil {
			entries = append(entries, values{"HLAobjectClass": c.data, "HLAinteractionClassList": kinds})
		}
	}
	if entries == nil {
		f.report(aboutFederate+name, values{"HLAnumberOfClasses": 0, "HLAinteractionClassList": [][]byte{}})
	} else {
		f.reportClasses(name, len(entries), entries)
	}
}

func (d *declaration) summed() subscription {
	return subscription{d.subscribed(), d.plain.active || d.regional.active, cmp.Or(d.plain.rate, d.regional.rate, "HLAdefault")}
}

func (f *federate) reportSubscriptions(*order) error {
	var entries []values
	classes := those(f.classes, func(c *class) bool { return slices.ContainsFunc(c.attributes, (*attribute).subscribed) })
	for _, c := range classes {
		for s, some := range grouped(those(c.attributes, (*attribute).subscribed), (*attribute).summed) {
			entries = append(entries, values{"HLAobjectClass": c.data, "HLAactive": s.active, "HLAmaxUpdateRate": s.rate, "HLAattributeList": handleList(some)})
		}
	}
	f.reportClasses("HLAreportObjectClassSubscription", len(classes), entries)
	kinds := []values{}
	for _, kind := range those(f.kinds, (*class).subscribed) {
		kinds = append(kinds, values{"HLAinteractionClass": kind.data, "HLAactive": kind.summed().active})
	}
	f.report(aboutFederate+"HLAreportInteractionSubscription", values{"HLAinteractionClassList": kinds})
	f.reportDirected("HLAreportDirectedInteractionSubscription", func(d directed) bool { return d.subscribed })
	return nil
}

func objectCounts(classes []*class, count func(*class) int32) []values {
	return counts(classes, "HLAobjectClass", "HLAcount", count)
}

func counts(classes []*class, classField, countField string, count func(*class) int32) []values {
	entries := []values{}
	for _, c := range classes {
		if n := count(c); n != 0 {
			entries = append(entries, values{classField: c.data, countField: n})
		}
	}
	return entries
}

func (f *federate) reportDeletable(*order) error {
	byClass := map[*class]int32{}
	for _, o := range f.deletable() {
		byClass[o.class]++
	}
	f.report(aboutFederate+"HLAreportObjectInstancesThatCanBeDeleted", values{"HLAobjectInstanceCounts": objectCounts(f.classes, func(c *class) int32 { return byClass[c] })})
	return nil
}

func reportObjects(name string, counter int) command {
	return func(f *federate, _ *order) error {
		f.report(aboutFederate+name, values{"HLAobjectInstanceCounts": objectCounts(f.classes, func(c *class) int32 { return c.tally[counter] })})
		return nil
	}
}

const interactionCounts = "HLAinteractionCounts"

func reportMessages(name, parameter string, direction int) command {
	return func(f *federate, _ *order) error {
		for t, transportation := range transportNames {
			count := func(c *class) int32 { return c.tally[direction+t] }
			entries := objectCounts(f.classes, count)
			if parameter == interactionCounts {
				entries = counts(f.kinds, "HLAinteractionClass", "HLAinteractionCount", count)
			}
			f.report(aboutFederate+name, values{"HLAtransportation": transportation, parameter: entries})
		}
		return nil
	}
}

func (f *federate) reportInstance(in *order) error {
	h := in.object()
	v := values{"HLAobjectInstance": h.GetData(), "HLAownedInstanceAttributeList": [][]byte{}}
	if o, err := f.instance(h); err == nil {
		maps.Copy(v, values{"HLAownedInstanceAttributeList": handleList(f.owned(o)), "HLAregisteredClass": o.class.data, "HLAknownClass": o.known.data})
	}
	if in.err == nil {
		f.report(aboutFederate+"HLAreportObjectInstanceInformation", v)
	}
	return in.err
}

// reportModule reports the one module that there is: the server keeps only the merged FOM.
func reportModule(about string) command {
	return func(f *federate, in *order) error {
		if index := parameter[int](in, "HLAFOMmoduleIndicator"); index != 0 || in.err != nil {
			in.err = cmp.Or(in.err, fmt.Errorf("HLAFOMmoduleIndicator is %d, and the only module is 0, the merged FOM", index))
			return in.err
		}
		f.report(about+"HLAreportFOMmoduleData", values{"HLAFOMmoduleIndicator": 0, "HLAFOMmoduleData": f.fdd()})
		return nil
	}
}

func (f *federate) reportMIM(*order) error {
	f.report(aboutFederation+"HLAreportMIMdata", values{"HLAMIMdata": mim.Document()})
	return nil
}

func (f *federate) reportSyncPoints(*order) error {
	labels := []string{}
	for _, p := range f.syncPoints.open {
		labels = append(labels, p.label)
	}
	f.report(aboutFederation+"HLAreportSynchronizationPoints", values{"HLAsyncPoints": labels})
	return nil
}

func (f *federate) reportSyncStatus(in *order) error {
	for _, p := range f.syncPoints.open {
		if in.has("HLAsyncPointName") && parameter[string](in, "HLAsyncPointName") != p.label {
			continue
		}
		var members []values
		for _, m := range append(f.federates(), f.self) {
			status := "NoActivity"
			if _, achieved := p.achieved[m.name]; achieved {
				status = "WaitingForRestOfFederation"
			} else if p.includes(m.name) {
				status = "MovingToSynchPoint"
			}
			members = append(members, values{"HLAfederate": m.wire.GetData(), "HLAfederateSynchStatus": status})
		}
		f.report(aboutFederation+"HLAreportSynchronizationPointStatus", values{"HLAsyncPointName": p.label, "HLAsyncPointFederates": members})
	}
	return in.err
}
