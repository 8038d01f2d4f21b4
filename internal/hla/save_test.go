package hla

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/fedpro/pb"
	disk "github.com/alsp/alsp/internal/saves"
)

func finishSave(users ...*user) {
	for _, u := range users {
		u.must("federateSaveBegun")
		u.must("federateSaveComplete")
	}
	allGet(users, "federationSaved")
}

func allGet(users []*user, callback string, args ...any) {
	for _, u := range users {
		u.t.Helper()
		u.gets(callback, args...)
	}
}

func save(label string, users ...*user) {
	users[0].must("requestFederationSave", label)
	allGet(users, "initiateFederateSave", label)
	finishSave(users...)
}

func beginRestore(label string, users ...*user) {
	users[0].must("requestFederationRestore", label)
	users[0].gets("requestFederationRestoreSucceeded", label)
	for _, u := range users {
		u.gets("federationRestoreBegun")
		told := u.gets("initiateFederateRestore", label).(*pb.InitiateFederateRestore)
		u.name, u.handle = told.GetFederateName(), told.GetPostRestoreFederateHandle()
	}
}

func restore(label string, users ...*user) {
	beginRestore(label, users...)
	for _, u := range users {
		u.must("federateRestoreComplete")
	}
	allGet(users, "federationRestored")
}

// refusesAll makes every call that has that need.
func (u *user) refusesAll(exception string, need needs) {
	for number, call := range pb.Calls {
		if services[number].needs&need != 0 {
			u.refuses(exception, call.Name)
		}
	}
	u.connect().refuses(exception, "joinFederationExecution", "test", "Traffic")
	u.connect().refuses(exception, "joinFederationExecutionWithModules", "test", "Traffic", modules(boatsXML))
	u.connect().refuses(exception, "joinFederationExecutionWithNameAndModules", "later", "test", "Traffic", modules(boatsXML))
	u.another().connect().refuses(exception, "joinFederationExecutionWithName", "late", "test", "Traffic")
}

func TestASaveGoesThroughItsPhases(t *testing.T) {
	a, b := twoServers(t)
	a.refuses("SaveNotInitiated", "federateSaveBegun")
	a.refuses("SaveNotInProgress", "abortFederationSave")
	status := func(ofA, ofB pb.SaveStatus) {
		a.must("queryFederationSaveStatus")
		a.gets("federationSaveStatusResponse", &pb.FederateHandleSaveStatusPairArray{FederateHandleSaveStatusPair: []*pb.FederateHandleSaveStatusPair{
			{FederateHandle: b.handle, SaveStatus: ofB}, {FederateHandle: a.handle, SaveStatus: ofA}}})
	}
	status(pb.SaveStatus_NO_SAVE_IN_PROGRESS, pb.SaveStatus_NO_SAVE_IN_PROGRESS)
	b.must("requestFederationSave", "one")
	allGet([]*user{a, b}, "initiateFederateSave", "one")
	a.refusesAll("SaveInProgress", notSaving)
	a.refuses("FederateHasNotBegunSave", "federateSaveComplete")
	a.refuses("FederateHasNotBegunSave", "federateSaveNotComplete")
	a.must("federateSaveBegun")
	status(pb.SaveStatus_FEDERATE_SAVING, pb.SaveStatus_FEDERATE_INSTRUCTED_TO_SAVE)
	a.must("federateSaveComplete")
	status(pb.SaveStatus_FEDERATE_WAITING_FOR_FEDERATION_TO_SAVE, pb.SaveStatus_FEDERATE_INSTRUCTED_TO_SAVE)
	finishSave(b)
	a.gets("federationSaved")
	restore("one", a, b)
}

func TestAFailedSaveLeavesNothingToRestore(t *testing.T) {
	for reason, spoil := range map[pb.SaveFailureReason]func(*user){
		pb.SaveFailureReason_FEDERATE_REPORTED_FAILURE_DURING_SAVE: func(u *user) { u.must("federateSaveNotComplete") },
		pb.SaveFailureReason_SAVE_ABORTED:                          func(u *user) { u.must("abortFederationSave") },
		pb.SaveFailureReason_FEDERATE_RESIGNED_DURING_SAVE:         (*user).resign,
		pb.SaveFailureReason_RTI_UNABLE_TO_SAVE: func(u *user) {
			if err := os.WriteFile(filepath.Join(u.options.Saves, disk.FolderName("Traffic")), nil, 0o600); err != nil {
				t.Fatal(err)
			}
			u.must("federateSaveComplete")
		},
	} {
		a, b := twoServers(t)
		a.must("requestFederationSave", "doomed")
		allGet([]*user{a, b}, "initiateFederateSave")
		a.must("federateSaveBegun")
		a.must("federateSaveComplete")
		b.must("federateSaveBegun")
		spoil(b)
		a.gets("federationNotSaved", reason)
		a.must("requestFederationRestore", "doomed")
		a.gets("requestFederationRestoreFailed", "doomed")
		a.quiet()
	}
}

func TestATimedSaveComesAfterTheMessagesUpToItsTime(t *testing.T) {
	for _, request := range []string{"timeAdvanceRequest", "timeAdvanceRequestAvailable", "nextMessageRequest"} {
		a, b := twoServers(t)
		horn := a.kind("Horn")
		a.refuses("FederateUnableToUseTime", "requestFederationSaveWithTime", "noon", 5.0)
		a.refuses("InvalidLogicalTime", "requestFederationSaveWithTime", "noon", -1.0)
		a.must("publishInteractionClass", horn)
		b.must("subscribeInteractionClass", horn)
		b.constrain().quiet()
		a.regulate(1).constrain().refuses("LogicalTimeAlreadyPassed", "requestFederationSaveWithTime", "noon", 0.5)
		b.must(request, 8.0)
		a.must("requestFederationSaveWithTime", "replaced", 2.0)
		a.must("requestFederationSaveWithTime", "noon", 5.0)
		a.must("sendInteractionWithTime", horn, a.parameters("text=before"), nil, 5.0)
		a.must("sendInteractionWithTime", horn, a.parameters("text=after"), nil, 6.0)
		a.must("timeAdvanceRequest", 4.0)
		a.gets("timeAdvanceGrant", 4.0)
		a.must("timeAdvanceRequest", 9.0)
		b.gets("receiveInteractionWithTime", horn, a.parameters("text=before"))
		allGet([]*user{a, b}, "initiateFederateSaveWithTime", "noon", 5.0)
		finishSave(a, b)
		afterwards := func() {
			a.gets("timeAdvanceGrant", 9.0)
			if request == "nextMessageRequest" {
				b.gets("timeAdvanceGrant", 5.0)
				b.must("timeAdvanceRequest", 8.0)
			}
			b.gets("receiveInteractionWithTime", horn, a.parameters("text=after"))
			b.gets("timeAdvanceGrant", 8.0)
		}
		afterwards()
		restore("noon", b, a)
		afterwards()
	}
}

func TestAFlushDoesNotPassATimedSave(t *testing.T) {
	a, b := twoServers(t)
	b.constrain()
	a.regulate(1).must("requestFederationSaveWithTime", "noon", 5.0)
	a.must("timeAdvanceRequest", 9.0)
	a.gets("timeAdvanceGrant")
	b.quiet()
	b.must("flushQueueRequest", 7.0)
	b.gets("flushQueueGrant", 5.0)
	b.must("flushQueueRequest", 7.0)
	allGet([]*user{a, b}, "initiateFederateSaveWithTime", "noon", 5.0)
	finishSave(a, b)
	b.gets("flushQueueGrant", 7.0)
}

func TestARestoreGoesThroughItsPhasesAndMayFail(t *testing.T) {
	a, b := twoServers(t)
	a.refuses("RestoreNotRequested", "federateRestoreComplete")
	a.refuses("RestoreNotRequested", "federateRestoreNotComplete")
	a.refuses("RestoreNotInProgress", "abortFederationRestore")
	save("one", a, b)
	car := a.car()
	beginRestore("one", a, b)
	a.refusesAll("RestoreInProgress", notRestoring)
	a.must("federateRestoreComplete")
	a.must("queryFederationRestoreStatus")
	all := a.gets("federationRestoreStatusResponse").(*pb.FederationRestoreStatusResponse).GetResponse().GetFederateRestoreStatus()
	if len(all) != 2 || !slices.ContainsFunc(all, func(s *pb.FederateRestoreStatus) bool {
		return handleOf(s.GetPostRestoreHandle()) == handleOf(a.handle) && s.GetRestoreStatus() == pb.RestoreStatus_FEDERATE_WAITING_FOR_FEDERATION_TO_RESTORE
	}) {
		t.Errorf("the status is %v", all)
	}
	a.must("abortFederationRestore")
	allGet([]*user{a, b}, "federationNotRestored", pb.RestoreFailureReason_RESTORE_ABORTED)
	beginRestore("one", b, a)
	b.must("federateRestoreNotComplete")
	allGet([]*user{a, b}, "federationNotRestored", pb.RestoreFailureReason_FEDERATE_REPORTED_FAILURE_DURING_RESTORE)
	beginRestore("one", b, a)
	b.resign()
	a.gets("federationNotRestored", pb.RestoreFailureReason_FEDERATE_RESIGNED_DURING_RESTORE)
	a.must("requestFederationRestore", "one") // which has a part too many now
	a.gets("requestFederationRestoreFailed", "one")
	a.must("updateAttributeValues", car, a.values("speed=1"))
}

func TestNewsOfOwnershipIsHeardOnlyIfARestoreFails(t *testing.T) {
	for _, succeeds := range []bool{true, false} {
		a, b := twoServers(t)
		car, speed := a.car(), a.attributes("speed")
		save("one", a, b)
		beginRestore("one", a, b)
		// A transfer that crosses the start of a restore cannot be timed from outside, so its callback is planted.
		a.inside(func(x *federation) {
			x.federates[0].push(&pb.RequestAttributeOwnershipRelease{ObjectInstance: car, CandidateAttributes: speed})
		})
		a.must("federateRestoreComplete")
		if succeeds {
			b.must("federateRestoreComplete")
			allGet([]*user{a, b}, "federationRestored")
		} else {
			b.must("federateRestoreNotComplete")
			allGet([]*user{a, b}, "federationNotRestored")
			a.gets("requestAttributeOwnershipRelease", car, speed)
		}
		a.quiet()
	}
}

func TestARestoreBringsEverythingBackInANewFederation(t *testing.T) {
	a, b := twoServers(t)
	where, place := a.strip("X", 0, 10), a.attributes("place")
	car := a.carWithin(where, "speed")
	b.must("publishObjectClassAttributes", b.class("Car"), place)
	b.must("subscribeObjectClassAttributesWithRegions", b.class("Car"), b.within(b.strip("X", 5, 20), "speed"), true)
	b.gets("discoverObjectInstance", car)
	b.must("attributeOwnershipAcquisition", car, place)
	a.gets("requestAttributeOwnershipRelease")
	a.must("registerFederationSynchronizationPoint", "go")
	a.gets("synchronizationPointRegistrationSucceeded")
	allGet([]*user{a, b}, "announceSynchronizationPoint")
	a.must("synchronizationPointAchieved", "go", true)
	b.constrain()
	a.regulate(1).must("updateAttributeValuesWithTime", car, a.values("speed=queued"), nil, 3.0)
	a.must("updateAttributeValues", car, a.values("speed=held"))
	save("all", a, b)
	a.server.Close()
	b.server.Close()
	goOnFrom(t, a.options.Saves)
}

// The fixture is the save of the test above, as the first release wrote it.
func TestASaveOfTheFirstReleaseIsRestored(t *testing.T) { goOnFrom(t, "testdata/saves-v1") }

func goOnFrom(t *testing.T, folder string) {
	w := emptyWorld(t, func(o *Options) { o.Saves = folder })
	w.connect().must("createFederationExecution", "Traffic", module(trafficXML))
	a, b := w.another().join("someone else"), w.join("b")
	if restore("all", b, a); a.name != "a" {
		t.Fatalf("it was restored as %q", a.name)
	}
	car, where := result[*pb.ObjectInstanceHandle](a, "getObjectInstanceHandle", "a:1"), &pb.RegionHandle{Data: (firstRegion("a") + 1).bytes()}
	speed, place := a.attributes("speed"), a.attributes("place")
	b.returns(a.handle, "getFederateHandle", "a")
	a.returns(bounds(0, 10), "getRangeBounds", where, a.axis("X"))
	a.returns(place, "attributeOwnershipDivestitureIfWanted", car, place)
	b.gets("attributeOwnershipAcquisitionNotification", car, place)
	b.must("synchronizationPointAchieved", "go", true)
	allGet([]*user{a, b}, "federationSynchronized", "go")
	a.move(where, 0, 5)
	a.must("updateAttributeValuesWithTime", car, a.values("speed=unseen"), nil, 4.0)
	a.must("timeAdvanceRequest", 5.0)
	a.gets("timeAdvanceGrant")
	b.must("timeAdvanceRequest", 5.0)
	b.gets("reflectAttributeValues", car, a.values("speed=held"))
	b.gets("reflectAttributeValuesWithTime", car, a.values("speed=queued"))
	b.gets("timeAdvanceGrant", 5.0)
	c := w.join("c")
	c.must("subscribeObjectClassAttributes", c.class("Car"), speed)
	c.gets("discoverObjectInstance", car)
}

func TestAnyLabelWorksAndStaysInItsFolder(t *testing.T) {
	a := newWorld(t).join("a")
	labels := []string{"", "..", "../../out", "/tmp/x", `C:\x`, "Day 1", "day 1", "CON", "日本\x00", strings.Repeat("long", 500)}
	for i, label := range labels {
		a.must("timeAdvanceRequest", float64(i))
		a.gets("timeAdvanceGrant")
		save(label, a)
	}
	for i, label := range labels {
		restore(label, a)
		a.returns(float64(i), "queryLogicalTime")
	}
	if found, _ := filepath.Glob(filepath.Join(a.options.Saves, disk.FolderName("Traffic"), "*", "manifest.json")); len(found) != len(labels) {
		t.Errorf("the folder holds %q", found)
	}
}

func TestADamagedSaveFailsTheRequestAndNothingElse(t *testing.T) {
	a, b := twoServers(t)
	save("one", a, b)
	parts, _ := filepath.Glob(filepath.Join(a.options.Saves, "*", "*", "*", "b-*.part"))
	if err := os.Truncate(parts[0], 100); err != nil {
		t.Fatal(err)
	}
	a.must("requestFederationRestore", "one")
	a.gets("requestFederationRestoreFailed", "one")
	b.quiet()
}

func TestANativeMemberWithoutStatePreventsASaveAndAnObserverOnlyARestore(t *testing.T) {
	w := newWorld(t)
	a := w.join("a")
	native := func(config alsp.Config) {
		n := w.joinNative(config)
		_, err := n.Start(w.ctx)
		n.ok(err)
	}
	native(alsp.Config{Name: "watcher", Observer: true})
	save("one", a)
	a.must("requestFederationRestore", "one")
	a.gets("requestFederationRestoreFailed", "one")
	native(alsp.Config{Name: "native"})
	a.must("requestFederationSave", "two")
	a.gets("federationNotSaved", pb.SaveFailureReason_RTI_UNABLE_TO_SAVE)
}
