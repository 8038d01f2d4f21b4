package hla_test

import (
	"archive/zip"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/federate/hla"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
)

func TestTheJointExampleEndsTheSameFromItsSaves(t *testing.T) {
	const period = alsp.Time(5 * time.Hour)
	folder := t.TempDir()
	var committed atomic.Int32
	run := func(restore string) map[string]string {
		return finalStates(t, "hla://"+serveSaves(t, "tcp", "", folder), func(f *federate.Federate) {
			f.Config().Saves, f.Config().Restore = folder, restore
			f.OnCycle(func() {
				if restore == "" && f.Config().Name == "ground" && f.Now()%period == 0 {
					f.Fail(f.Save(fmt.Sprint("save-", int(f.Now()/period))))
				}
			})
			f.OnNotice(func(d federate.Delivery) {
				if d.Type == alsp.Committed {
					committed.Add(1)
				}
			})
		})
	}
	want := finalStates(t, "hla://"+serve(t, "tcp", ""))
	if compare(t, want, run("")); committed.Load() != 4*5 {
		t.Fatalf("five members heard of %d saves", committed.Load())
	}
	compare(t, want, run("save-1"))

	// Every format stays readable. These are save-3 as each wrote it.
	for _, archive := range []string{"testdata/saves-v1.zip", "testdata/saves-v2.zip"} {
		kept, err := zip.OpenReader(archive)
		must(t, err)
		folder = t.TempDir()
		must(t, errors.Join(os.CopyFS(folder, kept), kept.Close()))
		compare(t, want, run("save-3"))
	}
}

func TestTheJointExampleIsSavedWithSomeMembersOnEachLink(t *testing.T) {
	folder, onRTI := t.TempDir(), []string{"ground", "logistics", "naval"}
	run := func(restore string) map[string]string {
		network := "memory:" + rand.Text()
		return finalStates(t, "hla://"+serveOn(t, network, "tcp", "", folder), func(f *federate.Federate) {
			c := f.Config()
			if c.Saves = filepath.Join(folder, c.Name); !slices.Contains(onRTI, c.Name) {
				c.Connect = []string{network}
				return
			}
			c.Expect, c.Restore = onRTI, restore
			c.Dial = func(ctx context.Context, c alsp.Config) (federate.Link, error) {
				if err := awaitNatives(ctx, network, c.Confederation, 2); err != nil {
					return nil, err
				}
				return hla.Dial(ctx, c)
			}
			f.OnCycle(func() {
				if restore == "" && c.Name == "ground" && f.Now() == 9*alsp.Hour {
					f.Fail(f.Save("nine"))
				}
			})
		})
	}
	compare(t, run(""), run("nine"))
}

// awaitNatives waits until so many members have said start.
func awaitNatives(ctx context.Context, network, confederation string, count int) error {
	inspector, err := alsp.Inspect(ctx, alsp.Config{Confederation: confederation, Connect: []string{network}})
	if err != nil {
		return err
	}
	defer inspector.Close()
	for {
		status, err := inspector.Status(ctx)
		if err != nil || len(slices.DeleteFunc(status.Members, func(m alsp.MemberStatus) bool { return m.Mode != "start" || m.Lookahead == 0 })) >= count {
			return err
		}
	}
}

func TestAMissingSaveIsRefusedBeforeJoining(t *testing.T) {
	_, err := hla.Dial(t.Context(), alsp.Config{Name: "a", Model: signals, State: new(counter), Saves: t.TempDir(), Restore: "noon"})
	if err == nil || !strings.Contains(err.Error(), `there is no save "noon"`) {
		t.Errorf("got %v", err)
	}
}

// counter sends its step's number in every step, and checks that it gets the other's.
type counter struct {
	Sent, Received uint64
	restores       atomic.Int32
}

func (c *counter) Save(string, alsp.Time) ([]byte, error) {
	return binary.Append(nil, binary.BigEndian, []uint64{c.Sent, c.Received})
}

func (c *counter) Restore(_ string, _ alsp.Time, state []byte) error {
	c.Sent, c.Received = binary.BigEndian.Uint64(state), binary.BigEndian.Uint64(state[8:])
	c.restores.Add(1)
	return nil
}

func (c *counter) run(ctx context.Context, link federate.Link, steps *atomic.Int64) (err error) {
	var disorder error
	receive := func(e *alsp.Event) {
		if e.Type != alsp.Interaction {
			return
		}
		if c.Received++; binary.BigEndian.Uint64(e.Values[0].Data) != c.Received {
			disorder = fmt.Errorf("got %x in place of %d", e.Values[0].Data, c.Received)
		}
	}
	for disorder == nil {
		if err == nil { // after a restore only the wait is repeated
			c.Sent++
			err = link.Interact("Signal", alsp.Time(c.Sent)*alsp.Second, []federate.Value{{Name: "code", Data: binary.BigEndian.AppendUint64(nil, c.Sent)}})
		} else {
			err = nil
		}
		if err == nil {
			_, err = link.Advance(ctx, alsp.Time(c.Sent)*alsp.Second, receive)
		}
		switch steps.Add(1); {
		case err == nil && c.Received != c.Sent:
			return fmt.Errorf("%d signals by step %d", c.Received, c.Sent)
		case err != nil && !errors.Is(err, alsp.ErrRestored):
			return err
		}
	}
	return disorder
}

func TestAnotherFederateSavesAndRestoresAtAnyMoment(t *testing.T) {
	address, folder, names := serve(t, "tcp", ""), t.TempDir(), []string{"a", "b"}
	ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	var steps atomic.Int64
	counters := make([]counter, len(names))
	for i, name := range names {
		link, err := hla.Dial(ctx, alsp.Config{
			Name: name, Model: signals, Confederation: "counting", Connect: []string{"hla://" + address},
			Lookahead: alsp.Second, Expect: names, State: &counters[i], Saves: folder,
		})
		must(t, err)
		defer link.Close()
		signal := federate.Declaration{Class: "Signal", Interaction: true}
		must(t, errors.Join(link.Publish(signal), link.Subscribe(signal)))
		group.Go(func() error {
			if _, err := link.Start(ctx); err != nil {
				return err
			}
			return counters[i].run(ctx, link, &steps)
		})
	}
	server, err := fedpro.ParseAddress(address)
	must(t, err)
	manager, err := fedpro.Dial(ctx, server, fedpro.Options{})
	must(t, err)
	defer manager.Close()
	check := func(err error) {
		t.Helper()
		if err != nil {
			stop()
			t.Fatal(err, group.Wait())
		}
	}
	// exchange makes calls, and then waits for a callback.
	exchange := func(awaited string, calls ...pb.Message) {
		t.Helper()
		for _, call := range calls {
			_, err := manager.Call(ctx, call)
			check(err)
		}
		for name := ""; name != awaited; {
			callback, err := manager.Callback(ctx)
			check(err)
			if name = strings.TrimPrefix(fmt.Sprintf("%T", callback), "*pb."); strings.Contains(name, "Not") {
				check(fmt.Errorf("got %s{%v}", name, callback))
			}
		}
	}
	goOn := func() {
		for until := steps.Load() + 20; steps.Load() < until; {
			_, err := manager.Call(ctx, &pb.QueryLogicalTimeRequest{})
			check(err)
		}
	}
	exchange("", &pb.ConnectRequest{}, &pb.JoinFederationExecutionRequest{FederateType: "manager", FederationName: "counting"})
	const rounds = 5
	for range rounds {
		goOn()
		exchange("InitiateFederateSave", &pb.RequestFederationSaveRequest{Label: "any text"})
		exchange("FederationSaved", &pb.FederateSaveBegunRequest{}, &pb.FederateSaveCompleteRequest{})
		goOn()
		exchange("InitiateFederateRestore", &pb.RequestFederationRestoreRequest{Label: "any text"})
		exchange("FederationRestored", &pb.FederateRestoreCompleteRequest{})
	}
	goOn()
	stop()
	if err := group.Wait(); !errors.Is(err, context.Canceled) || counters[0].restores.Load() != rounds {
		t.Errorf("%d restores, and then %v", counters[0].restores.Load(), err)
	}
}
