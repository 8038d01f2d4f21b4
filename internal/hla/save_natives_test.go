package hla

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/model"
)

// keeper is a native member that takes part in saves. It tells the test what happens to it.
type keeper struct {
	*native
	news chan string
	fail error // what its Save returns
}

func (k *keeper) Save(label string, at alsp.Time) ([]byte, error) {
	k.news <- "save " + label + " at " + at.String()
	return []byte("state"), k.fail
}

func (k *keeper) Restore(label string, at alsp.Time, state []byte) error {
	k.news <- "restore " + label + " at " + at.String() + " " + string(state)
	return nil
}

func (w *world) nativeConfig(name string, state alsp.State) alsp.Config {
	return alsp.Config{Name: name, Confederation: "Traffic", Connect: w.options.Network.URLs, Model: model.MustParse(trafficXML),
		Lookahead: alsp.Second, State: state, Saves: filepath.Join(w.options.Saves, name)}
}

func (w *world) joinAs(config alsp.Config) *native {
	n := w.joinNative(config)
	n.ok(errors.Join(n.Publish("Car"), n.PublishInteraction("Horn"), n.SubscribeInteraction("Horn")))
	return n
}

func (w *world) keeper(name string, expect ...string) *keeper {
	k := &keeper{news: make(chan string, 100)}
	config := w.nativeConfig(name, k)
	config.Expect = expect
	k.native = w.joinAs(config)
	return k
}

func (k *keeper) started() *keeper {
	_, err := k.Start(k.w.ctx)
	k.ok(err)
	return k
}

// begin makes a wait in the background. Its deliveries and its result become news.
func (k *keeper) begin(wait func(context.Context, alsp.Time, alsp.Handler) (alsp.Time, error), until alsp.Time) {
	go func() {
		now, err := wait(k.w.ctx, until*alsp.Second, func(e *alsp.Event) {
			switch e.Type {
			case alsp.Interaction:
				k.news <- "horn at " + e.Time.String()
			case alsp.Committed, alsp.Aborted:
				k.news <- e.Type.String() + " " + e.Label + " " + e.Reason
			}
		})
		if err != nil {
			k.news <- err.Error()
		} else {
			k.news <- "grant " + now.String()
		}
	}()
}

func (k *keeper) hears(beginnings ...string) {
	k.w.t.Helper()
	for _, want := range beginnings {
		select {
		case got := <-k.news:
			if !strings.HasPrefix(got, want) {
				k.w.t.Fatalf("%s: got %q, want %q", k.Name(), got, want)
			}
		case <-k.w.ctx.Done():
			k.w.t.Fatalf("%s: no %q", k.Name(), want)
		}
	}
}

func TestATimedSaveHoldsNativeMembersAndRestoresThemInNewProcesses(t *testing.T) {
	w := newWorld(t)
	a, k := w.join("a"), w.keeper("native")
	horn := a.kind("Horn")
	a.must("publishInteractionClass", horn)
	a.regulate(1).constrain().follow("Car", "place")
	car, err := k.started().Register(7, "Car")
	k.ok(errors.Join(err, k.Update(car, 8*alsp.Second, alsp.Bytes("place", []byte("queued")))))
	a.quiet()
	a.must("requestFederationSaveWithTime", "noon", 5.0)
	a.sendAt(horn, 5)
	a.sendAt(horn, 6)
	a.must("timeAdvanceRequest", 9.0)
	k.begin(k.Next, 9)
	k.hears("horn at 5", "grant 5")
	a.quiet() // the native member has yet to come to the save
	k.begin(k.Next, 9)
	a.gets("initiateFederateSaveWithTime", "noon", 5.0)
	k.hears("save noon at 5")
	finishSave(a)
	k.hears("committed noon")
	afterwards := func() {
		k.hears("horn at 6", "grant 6")
		k.ok(k.Update(car, 9*alsp.Second, alsp.Bytes("place", []byte("owned"))))
		k.begin(k.Advance, 9)
		k.hears("grant 9")
		a.gets("discoverObjectInstance", nil, a.class("Car"), "native:7")
		a.gets("reflectAttributeValuesWithTime", nil, a.values("place=queued"))
		a.gets("reflectAttributeValuesWithTime", nil, a.values("place=owned"))
		a.gets("timeAdvanceGrant", 9.0)
	}
	afterwards()
	digest := k.Digest()
	k.ok(k.Close())
	w.server.Close()

	w = emptyWorld(t, func(o *Options) { o.Saves = w.options.Saves })
	w.connect().must("createFederationExecution", "Traffic", module(trafficXML))
	resuming := w.nativeConfig("native", k)
	resuming.Restore = "noon"
	if _, err := alsp.Join(w.ctx, resuming); err == nil || !strings.Contains(err.Error(), "have a federate request the restore") {
		t.Errorf("a native member resumes alone: %v", err)
	}
	a = w.join("a")
	a.must("requestFederationRestore", "noon") // without the native member
	a.gets("requestFederationRestoreFailed")
	k = w.keeper("native", "native", "a")
	k.begin(func(ctx context.Context, _ alsp.Time, _ alsp.Handler) (alsp.Time, error) { return k.Start(ctx) }, 0)
	w.awaitMissing("a")
	restore("noon", a)
	k.hears("restore noon at 5 state", "grant 5")
	k.begin(k.Next, 9)
	if afterwards(); k.Digest() != digest {
		t.Errorf("the digest is %x, and was %x", k.Digest(), digest)
	}
}

func TestFederatesThatIgnoreTimeSaveAndRestoreWithNativeMembers(t *testing.T) {
	a, b := twoServers(t)
	k, label := a.keeper("native").started(), "Day 1"
	b.must("subscribeInteractionClass", b.kind("Horn"))
	b.follow("Car", "place")
	a.quiet()
	b.quiet()
	k.holdFor(a, label)
	k.begin(k.Advance, 3)
	allGet([]*user{a, b}, "initiateFederateSave", label)
	k.hears("save " + nativeLabel(label) + " at 0")
	k.ok(k.Interact("Horn", alsp.Untimed)) // behind its cut
	late := a.keeper("late").started()
	car, err := late.Register(1, "Car")
	late.ok(errors.Join(err, late.Update(car, alsp.Untimed, alsp.Bytes("place", nil)), late.Resign(a.ctx, alsp.Keep())))
	finishSave(a, b)
	k.hears("committed", "grant 3")
	b.gets("discoverObjectInstance")
	b.gets("reflectAttributeValues")
	b.gets("receiveInteraction")

	beginRestore(label, b, a)
	k.begin(k.Advance, 4)
	a.must("federateRestoreComplete")
	b.must("federateRestoreComplete")
	allGet([]*user{a, b}, "federationRestored")
	k.hears("restore", alsp.ErrRestored.Error())
	b.refuses("ObjectInstanceNotKnown", "getObjectInstanceHandle", "late:1")
	b.quiet()
}

// holdFor has a federate ask for a save, and waits until the member's next wait for time cannot escape it.
func (k *keeper) holdFor(u *user, label string) {
	u.must("requestFederationSave", label)
	for _, err := u.try("queryLogicalTime"); fedpro.ExceptionName(err) != "SaveInProgress"; _, err = u.try("queryLogicalTime") {
		k.ok(err)
	}
	_, err := k.Verify(k.w.ctx, nil) // a round trip
	k.ok(err)
}

func TestASaveThatFailsOnEitherSideFailsOnBoth(t *testing.T) {
	for want, spoil := range map[string]func(*user, *keeper){
		"native: no room": func(a *user, k *keeper) {
			k.fail = errors.New("no room")
			k.begin(k.Advance, 1)
			a.gets("federationNotSaved", pb.SaveFailureReason_RTI_UNABLE_TO_SAVE)
		},
		"native: mkdir": func(a *user, k *keeper) {
			k.ok(os.WriteFile(filepath.Join(a.options.Saves, "native"), nil, 0o600))
			k.begin(k.Advance, 1)
			a.gets("initiateFederateSave")
			a.gets("federationNotSaved", pb.SaveFailureReason_RTI_UNABLE_TO_SAVE)
		},
		"a federate could not save": func(a *user, k *keeper) {
			k.begin(k.Advance, 1)
			a.gets("initiateFederateSave")
			a.must("federateSaveBegun")
			a.must("federateSaveNotComplete")
			a.gets("federationNotSaved")
		},
		"a resigned": func(a *user, k *keeper) {
			k.begin(k.Advance, 1)
			a.gets("initiateFederateSave")
			a.resign()
		},
	} {
		a := newWorld(t).join("a")
		k := a.keeper("native").started()
		k.holdFor(a, "doomed")
		spoil(a, k)
		k.hears("save doomed", "aborted doomed "+want, "grant 1")
	}
}

func TestANativeMemberThatLeavesFailsTheSave(t *testing.T) {
	for _, leave := range []func(*keeper) error{(*keeper).Close, func(k *keeper) error { return k.Resign(k.w.ctx) }} {
		a := newWorld(t).join("a")
		k := a.keeper("native").started()
		k.holdFor(a, "doomed")
		k.ok(leave(k))
		a.gets("federationNotSaved", pb.SaveFailureReason_FEDERATE_RESIGNED_DURING_SAVE)
		save("alone", a)
	}
}

func TestANativeMemberThatCannotComeToAWaitForTimeFailsTheSave(t *testing.T) {
	a := newWorld(t).join("a")
	starting := a.keeper("starting", "starting", "absent")
	go func() { _, _ = starting.Start(a.ctx) }()
	a.awaitMissing("absent")
	a.must("requestFederationSave", "doomed")
	a.gets("federationNotSaved", pb.SaveFailureReason_RTI_UNABLE_TO_SAVE)

	a = newWorld(t).join("a").regulate(1)
	stepping, syncing := a.keeper("stepping").started(), a.keeper("syncing").started()
	stepping.begin(stepping.Advance, 3)
	go func() { _ = syncing.Sync(a.ctx, "never", nil) }()
	a.must("requestFederationSave", "doomed")
	a.gets("federationNotSaved", pb.SaveFailureReason_RTI_UNABLE_TO_SAVE)
	stepping.hears("save doomed", "aborted doomed syncing waited in sync for stepping")
}

func TestADamagedNativePartFailsTheRequestAndNothingElse(t *testing.T) {
	a := newWorld(t).join("a").regulate(1)
	k := a.keeper("native").started()
	k.begin(k.Advance, 3)
	save("one", a)
	k.hears("save one", "committed one")
	parts, _ := filepath.Glob(filepath.Join(a.options.Saves, "native", "one", "*", "*.part"))
	k.ok(os.Truncate(parts[0], 100))
	a.must("requestFederationRestore", "one")
	a.gets("requestFederationRestoreFailed", "one")
	a.must("timeAdvanceRequest", 3.0)
	k.hears("grant 3")
}

func TestANativeMemberIsToldToLeaveSavesToAFederate(t *testing.T) {
	k := newWorld(t).join("a").regulate(1).keeper("native").started()
	k.ok(k.Simulation.Save("noon", alsp.Minute))
	k.begin(k.Advance, 3)
	k.hears("aborted noon a is an HLA federate, so a federate must ask")
}

func TestAnOperatorIsToldToLeaveRestoresToAFederate(t *testing.T) {
	a := newWorld(t).join("a")
	inspector := a.inspect()
	defer inspector.Close()
	if err := inspector.Restore(a.ctx, "noon"); err == nil || !strings.Contains(err.Error(), "a federate must ask") {
		t.Error(err)
	}
}
