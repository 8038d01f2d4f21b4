package hla

import (
	"cmp"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/hla/mim"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// The objects of the management object model belong to no member, so they are not in the core. Every federate makes
// its own: one for the federation, whose values it knows itself, and one for each federate, whose values it asks
// that federate for. A federate sends changes only to those that have discovered its object.

const (
	topicWatch = momTopics + iota
	topicAskValues
	topicValues
	topicManage
)

// managedNumber is that of an HLAfederate object, among those that its federate registers.
const managedNumber = 1 << 62

var federationID = model.ObjectID{Origin: founder, Number: managedNumber}

type mom struct {
	watchers []*peer
	// told is the conditional attributes as the watchers last had them, and toldOfAll those of the federation.
	told      standing
	toldOfAll federationStanding
	following bool // the federate has discovered the federation
	ticker    *time.Timer
	// spent is the time, granted and advancing, since it was last reported. It is kept only while somebody watches.
	spent  [2]time.Duration
	since  time.Time
	serial int // of the next service report
}

// standing is the conditional attributes of a federate.
type standing struct {
	constrained, regulating, asynchronous, advancing bool
	switches                                         switches
	state                                            string
}

type federationStanding struct {
	members     handle // the sum of theirs
	model       *model.Model
	last, next  saveRequest
	autoProvide bool
}

// values are attributes or parameters by name, as the model's codec takes them.
type values map[string]any

func init() {
	onPeerJoined = append(onPeerJoined, (*federate).showManaged)
	onPeerLeft = append(onPeerLeft, func(f *federate, gone *peer) {
		f.mom.watchers = slices.DeleteFunc(f.mom.watchers, func(p *peer) bool { return p == gone })
		if o := f.byHandle.Get(gone.handle + managedNumber); o != nil {
			f.pass(&acm.Event{Type: acm.Delete, Time: simtime.Untimed, From: gone.name, Object: o.id}, &acm.Extras{Stamp: simtime.Untimed})
		}
	})
	onSignal[topicWatch] = func(f *federate, from *peer, _ *wire.Reader) {
		if len(f.mom.watchers) == 0 {
			f.mom.told, f.mom.since = f.standing(), time.Now()
		}
		if !slices.Contains(f.mom.watchers, from) {
			f.mom.watchers = append(f.mom.watchers, from)
		}
	}
	onSignal[topicAskValues] = func(f *federate, from *peer, r *wire.Reader) {
		asked := f.managedClass(f.name).having(readHandles(r))
		f.tellValues(f.name, f.federateValues(asked).only(asked), from)
	}
	onSignal[topicValues] = (*federate).onValues
}

func (o *instance) managed() bool { return o.id.Number == managedNumber }

func (f *federate) managedClass(origin string) *class {
	name := "HLAobjectRoot.HLAmanager.HLAfederate"
	if origin == federationID.Origin {
		name = "HLAobjectRoot.HLAmanager.HLAfederation"
	}
	return f.classByHandle[hash("class", name)]
}

// showManaged makes the object of a federate that has joined, and with our own that of the federation.
func (f *federate) showManaged(p *peer) {
	show := func(id model.ObjectID, name string) {
		if o := f.byHandle.Get(objectHandle(id)); o != nil { // from a save
			f.watchManaged(o)
			return
		}
		o := &instance{id: id, handle: objectHandle(id), name: name, class: f.managedClass(id.Origin)}
		f.addInstance(o)
		f.discover(o)
	}
	if p == f.self {
		show(federationID, "HLAfederation")
	}
	if p.federate {
		show(model.ObjectID{Origin: p.name, Number: managedNumber}, "HLAfederate."+p.name)
	}
}

func (f *federate) watchManaged(o *instance) {
	switch {
	case !o.managed() || o.known == nil:
	case o.id == federationID:
		f.mom.following, f.mom.toldOfAll = true, f.federationStanding()
	default:
		f.signal(f.peerNamed(o.id.Origin), topicWatch.begin())
	}
}

// provideManaged sees every request of ours for an update of an object or a class.
func (f *federate) provideManaged(subject handle, attributes []*attribute) {
	origins := []string{federationID.Origin, f.name}
	for _, p := range f.federates() {
		origins = append(origins, p.name)
	}
	for _, origin := range origins {
		switch o := f.byHandle.Get(federateHandle(origin) + managedNumber); {
		case o == nil || o.known == nil || o.handle != subject && !o.class.is(f.classByHandle[subject]):
		case o.id == federationID:
			f.tellValues(origin, f.federationValues(slices.Contains(namesOf(attributes), "HLAcurrentFDD")).only(attributes), f.self)
		default:
			f.signal(f.peerNamed(origin), appendHandles(topicAskValues.begin(), attributes))
		}
	}
}

func (v values) only(attributes []*attribute) values {
	chosen := values{}
	for _, a := range attributes {
		if value, ok := v[a.name]; ok {
			chosen[a.name] = value
		}
	}
	return chosen
}

// encode gives each value the type that the class has for it.
func (f *federate) encode(c *class, v values) (fields []acm.Field) {
	for slot, a := range c.Attributes {
		if value, ok := v[a.Name]; ok {
			data, err := a.Type.Append(nil, value)
			if f.check(err); err == nil {
				fields = append(fields, acm.Field{Attribute: a, Slot: slot, Data: data})
			}
		}
	}
	return fields
}

func (f *federate) tellValues(origin string, v values, to ...*peer) {
	c, b := f.managedClass(origin), topicValues.begin().Text(origin)
	for _, field := range f.encode(c, v) {
		b = b.Fixed(uint64(c.attributes[field.Slot].handle)).Bytes(field.Data)
	}
	for _, p := range to {
		f.signal(p, b)
	}
}

func (f *federate) onValues(_ *peer, r *wire.Reader) {
	origin := r.Text()
	c := f.managedClass(origin)
	e := acm.Event{Type: acm.Update, Time: simtime.Untimed, From: origin, Object: model.ObjectID{Origin: origin, Number: managedNumber}, Class: c.Class}
	for r.More() {
		if a, data := c.byHandle[handle(r.Fixed())], r.Bytes(); a != nil {
			e.Values = append(e.Values, acm.Field{Slot: a.slot, Data: f.toEdition(c, a, data)})
		}
	}
	f.offer(&e, &acm.Extras{Stamp: simtime.Untimed})
}

func (f *federate) standing() standing {
	t, state := &f.time, "ActiveFederate"
	if f.saving() {
		state = "FederateSaveInProgress"
	} else if f.restoring() {
		state = "FederateRestoreInProgress"
	}
	return standing{t.constrained, t.regulating, t.asynchronous, t.advancing(), f.switches, state}
}

func switchValue(on bool) string { return map[bool]string{true: "Enabled", false: "Disabled"}[on] }

// The switches by their names in the MOM.
var (
	federateSwitches = map[string]option{
		"HLAobjectClassRelevanceAdvisory": objectClassRelevance, "HLAattributeRelevanceAdvisory": attributeRelevance,
		"HLAattributeScopeAdvisory": attributeScope, "HLAinteractionRelevanceAdvisory": interactionRelevance,
		"HLAconveyRegionDesignatorSets": conveyRegions, "HLAserviceReporting": serviceReporting,
		"HLAexceptionReporting": exceptionReporting, "HLAsendServiceReportsToFile": reportsToFile,
	}
	federationSwitches = map[string]option{
		"HLAautoProvide": autoProvide, "HLAadvisoriesUseKnownClass": advisoriesUseKnownClass, "HLAallowRelaxedDDM": relaxedDDM,
		"HLAdelaySubscriptionEvaluation": delaySubscriptions, "HLAnonRegulatedGrant": nonRegulatedGrant,
	}
)

func (v values) with(s switches, names map[string]option) values {
	for name, o := range names {
		v[name] = switchValue(s.on(o))
	}
	return v
}

func (s standing) values() values {
	return values{
		"HLAtimeConstrained": s.constrained, "HLAtimeRegulating": s.regulating, "HLAasynchronousDelivery": s.asynchronous,
		"HLAtimeManagerState":        map[bool]string{false: "TimeGranted", true: "TimeAdvancing"}[s.advancing],
		"HLAconveyProducingFederate": switchValue(true), "HLAfederateState": s.state, "HLAautomaticResignAction": int(s.switches.automaticResign) + 1,
	}.with(s.switches, federateSwitches)
}

func (f *federate) federationStanding() federationStanding {
	var members handle
	for _, p := range f.peers {
		if p.federate {
			members += p.handle
		}
	}
	return federationStanding{members, f.model, f.saves.last, *cmp.Or(f.saves.next, &saveRequest{}), f.switches.on(autoProvide)}
}

// tellChanges updates the conditional attributes.
func (f *federate) tellChanges() {
	m := &f.mom
	if len(m.watchers) > 0 && f.standing() != m.told {
		f.spend()
		before := m.told.values()
		m.told = f.standing()
		changed := m.told.values()
		maps.DeleteFunc(changed, func(name string, value any) bool { return before[name] == value })
		f.tellValues(f.name, changed, m.watchers...)
	}
	if !m.following || f.federationStanding() == m.toldOfAll {
		return
	}
	before, now := m.toldOfAll, f.federationStanding()
	all, changed := f.federationValues(before.model != now.model), values{}
	for names, differs := range map[[2]string]bool{
		{"HLAfederatesInFederation"}: before.members != now.members, {"HLAcurrentFDD"}: before.model != now.model,
		{"HLAlastSaveName", "HLAlastSaveTime"}: before.last != now.last, {"HLAnextSaveName", "HLAnextSaveTime"}: before.next != now.next,
		{"HLAautoProvide"}: before.autoProvide != now.autoProvide,
	} {
		for _, name := range names {
			if differs && name != "" {
				changed[name] = all[name]
			}
		}
	}
	m.toldOfAll = now
	f.tellValues(federationID.Origin, changed, f.self)
}

func (f *federate) spend() {
	m, now, state := &f.mom, time.Now(), 0
	if m.told.advancing {
		state = 1
	}
	if len(m.watchers) > 0 {
		m.spent[state], m.since = m.spent[state]+now.Sub(m.since), now
	}
}

var rtiVersion = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return "alsp " + info.Main.Version
	}
	return "alsp"
})

// timeValue is empty where there is no such time.
func timeValue(t logical, defined bool) []byte {
	if !defined || t == untimed {
		return []byte{}
	}
	return t.append(nil)
}

// periodicValues reports the time spent since it last did.
func (f *federate) periodicValues(withSpent bool) values {
	galt, hasGALT := f.core.GALT()
	lits, hasLITS := f.core.LITS()
	f.spend()
	v := values{
		"HLAlogicalTime": timeValue(f.time.now, true), "HLAlookahead": timeValue(f.actualLookahead(), f.time.regulating),
		"HLAGALT": timeValue(f.clock.logical(galt), hasGALT), "HLALITS": timeValue(f.clock.logical(lits), hasLITS),
		"HLAROlength": len(f.inbox.held), "HLATSOlength": f.core.QueuedMessages(),
		"HLAreflectionsReceived": total(f.classes, received, received+1), "HLAupdatesSent": total(f.classes, sent, sent+1),
		"HLAinteractionsReceived": total(f.kinds, received, received+1), "HLAinteractionsSent": total(f.kinds, sent, sent+1),
		"HLAdirectedInteractionsReceived":    total(f.kinds, directedReceived, directedReceived+1),
		"HLAdirectedInteractionsSent":        total(f.kinds, directedSent, directedSent+1),
		"HLAobjectInstancesThatCanBeDeleted": len(f.deletable()),
		"HLAobjectInstancesUpdated":          total(f.classes, objectsUpdated), "HLAobjectInstancesReflected": total(f.classes, objectsReflected),
		"HLAobjectInstancesDeleted": total(f.classes, objectsDeleted), "HLAobjectInstancesRemoved": total(f.classes, objectsRemoved),
		"HLAobjectInstancesRegistered": total(f.classes, objectsRegistered), "HLAobjectInstancesDiscovered": total(f.classes, objectsDiscovered),
		"HLAtimeGrantedTime": int32(f.mom.spent[0].Milliseconds()), "HLAtimeAdvancingTime": int32(f.mom.spent[1].Milliseconds()),
	}
	if withSpent {
		f.mom.spent = [2]time.Duration{}
	}
	return v
}

func (f *federate) federateValues(asked []*attribute) values {
	host, _ := os.Hostname() // an empty name will do
	v := f.periodicValues(slices.Contains(namesOf(asked), "HLAtimeGrantedTime"))
	maps.Copy(v, f.standing().values())
	maps.Copy(v, values{
		"HLAfederateHandle": f.self.wire.GetData(), "HLAfederateName": f.name, "HLAfederateType": f.self.federateType,
		"HLAfederateHost": host, "HLARTIversion": rtiVersion(), "HLAFOMmoduleDesignatorList": []string{f.model.Name}, "HLAreportServiceFile": "",
	})
	return v
}

func (f *federate) federationValues(withFDD bool) values {
	var handles [][]byte
	for _, p := range append(f.federates(), f.self) {
		handles = append(handles, p.wire.GetData())
	}
	s := f.federationStanding()
	v := values{
		"HLAfederationName": f.federation.name, "HLAfederatesInFederation": handles, "HLARTIversion": rtiVersion(),
		"HLAMIMdesignator": mim.Designator, "HLAFOMmoduleDesignatorList": []string{f.model.Name}, "HLAtimeImplementationName": f.clock.String(),
		"HLAlastSaveName": s.last.label, "HLAlastSaveTime": timeValue(s.last.time, s.last.serial > 0),
		"HLAnextSaveName": s.next.label, "HLAnextSaveTime": timeValue(s.next.time, s.next.serial > 0),
	}.with(f.switches, federationSwitches)
	if withFDD {
		v["HLAcurrentFDD"] = f.fdd()
	}
	return v
}

// fdd returns the merged FOM.
func (f *federate) fdd() string {
	var text strings.Builder
	_, err := f.model.Export(&text)
	f.check(err)
	return text.String()
}

// reportEvery sets the period of the periodic attributes. Zero stops them.
func (f *federate) reportEvery(period time.Duration) {
	var ticker *time.Timer
	if f.mom.ticker = nil; period == 0 {
		return
	}
	ticker = time.AfterFunc(period, func() {
		f.later(func() {
			if f.mom.ticker != ticker {
				return
			}
			if ticker.Reset(period); f.saves.op == nil {
				f.tellValues(f.name, f.periodicValues(true), f.mom.watchers...)
			}
		})
	})
	f.mom.ticker = ticker
}
