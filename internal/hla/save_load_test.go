package hla

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
)

// player steps through time, sounds its horn at each step, and fights the others for the speed of one car.
type player struct {
	*user
	playerState
	saved     playerState
	busy      bool // with a save or a restore
	restores  int
	car       *pb.ObjectInstanceHandle
	horn      *pb.InteractionClassHandle
	speed     *pb.AttributeHandleSet
	rng       *rand.Rand
	others    int // who sound their horns
	timed     bool
	transfers *atomic.Int32
}

type playerState struct {
	now                       float64
	heard                     int
	sounded, advancing        bool
	owner, acquiring, pressed bool
	finished                  bool
}

const (
	players   = 3
	lastRound = 30
)

// attempt makes a call that a save or a restore may have overtaken.
func (p *player) attempt(call string, args ...any) bool {
	if p.busy {
		return false
	}
	_, err := p.try(call, args...)
	name := fedpro.ExceptionName(err)
	if p.busy = name == "SaveInProgress" || name == "RestoreInProgress"; err != nil && !p.busy {
		p.t.Errorf("%s: %s: %v", p.name, call, err)
	}
	return err == nil
}

func (p *player) act() {
	if p.pressed && p.attempt("unconditionalAttributeOwnershipDivestiture", p.car, p.speed) {
		p.pressed, p.owner = false, false
	}
	if p.now < lastRound && !p.owner && !p.acquiring && p.rng.IntN(2) == 0 {
		p.acquiring = p.attempt("attributeOwnershipAcquisition", p.car, p.speed)
	}
	switch {
	case p.advancing || p.finished:
	case p.now < lastRound:
		p.sounded = p.sounded || p.attempt("sendInteractionWithTime", p.horn, nil, nil, p.now+1)
		p.advancing = p.sounded && p.attempt([]string{"timeAdvanceRequest", "nextMessageRequest"}[p.rng.IntN(2)], p.now+1)
	case !p.acquiring:
		p.finished = p.attempt("synchronizationPointAchieved", "end", true)
	}
}

// take reports whether the game goes on.
func (p *player) take(callback pb.Message) bool {
	switch callback.(type) {
	case *pb.TimeAdvanceGrant:
		if p.now, p.sounded, p.advancing = p.now+1, false, false; p.heard != int(p.now)*p.others {
			p.t.Errorf("%s has heard %d horns by %v", p.name, p.heard, p.now)
		}
		if saves := p.name == "p0" && p.restores == 0 && p.now == 5; saves && p.timed {
			p.attempt("requestFederationSaveWithTime", "game", 9.5)
		} else if saves {
			p.attempt("requestFederationSave", "game")
		} else if p.name == "p0" && p.restores < 2 && p.now == 25 && p.saved.now > 0 {
			p.attempt("requestFederationRestore", "game")
		}
	case *pb.ReceiveInteractionWithTime:
		p.heard++
	case *pb.RequestAttributeOwnershipRelease:
		p.pressed = p.owner
	case *pb.AttributeOwnershipAcquisitionNotification:
		p.owner, p.acquiring = true, false
		p.transfers.Add(1)
	case *pb.InitiateFederateSave, *pb.InitiateFederateSaveWithTime:
		p.saved, p.busy = p.playerState, true
		p.must("federateSaveBegun")
		p.must("federateSaveComplete")
	case *pb.InitiateFederateRestore:
		p.playerState, p.busy, p.restores = p.saved, true, p.restores+1
		p.must("federateRestoreComplete")
	case *pb.FederationSaved, *pb.FederationRestored:
		p.busy = false
	case *pb.FederationSynchronized:
		return false
	case *pb.FederationNotSaved, *pb.FederationNotRestored, *pb.RequestFederationRestoreFailed:
		p.t.Errorf("%s: %s{%v}", p.name, callbackName(callback), callback)
	}
	return true
}

// nativePlayer is a native member that steps and sounds its horn as the players do.
type nativePlayer struct {
	*native
	heard, others int
	resumed       bool
}

func (p *nativePlayer) Save(string, alsp.Time) ([]byte, error) { return []byte{byte(p.heard)}, nil }

func (p *nativePlayer) Restore(_ string, _ alsp.Time, state []byte) error {
	p.heard, p.resumed = int(state[0]), true
	return nil
}

func (p *nativePlayer) play(wait func(context.Context, alsp.Time, alsp.Handler) (alsp.Time, error)) error {
	for now := p.Now(); now < lastRound*alsp.Second; {
		if !p.resumed {
			if err := p.Interact("Horn", now+alsp.Second); err != nil {
				return err
			}
		}
		var err error
		p.resumed = false
		now, err = wait(p.w.ctx, now+alsp.Second, func(e *alsp.Event) {
			if e.Type == alsp.Interaction {
				p.heard++
			}
		})
		if err != nil && !errors.Is(err, alsp.ErrRestored) {
			return err
		}
		if p.heard != int(now/alsp.Second)*p.others {
			return fmt.Errorf("it has heard %d horns by %v", p.heard, now)
		}
	}
	return p.Resign(p.w.ctx)
}

func TestSavesInMidRunLoseNoMessageAndNoOwner(t *testing.T) {
	t.Run("federates", func(t *testing.T) { playWithSaves(t, 0, false) })
	t.Run("with natives", func(t *testing.T) { playWithSaves(t, 2, false) })
	t.Run("with natives at a time", func(t *testing.T) { playWithSaves(t, 2, true) })
}

func playWithSaves(t *testing.T, natives int, timed bool) {
	w, car, transfers := newWorld(t), new(pb.ObjectInstanceHandle), new(atomic.Int32)
	var all []*player
	var users []*user
	for i := range players {
		p := &player{rng: rand.New(rand.NewPCG(1, uint64(i))), transfers: transfers, others: players + natives - 1, timed: timed}
		if p.owner = i == 0; p.owner {
			p.user = w.join("p0")
			car = p.user.car()
		} else {
			p.user = w.buyer(fmt.Sprint("p", i))
		}
		p.car, p.horn, p.speed = car, p.kind("Horn"), p.attributes("speed")
		p.must("publishInteractionClass", p.horn)
		p.must("subscribeInteractionClass", p.horn)
		p.regulate(1).constrain().quiet()
		all, users = append(all, p), append(users, p.user)
	}
	all[0].must("registerFederationSynchronizationPoint", "end")
	all[0].gets("synchronizationPointRegistrationSucceeded")
	allGet(users, "announceSynchronizationPoint")
	var playing sync.WaitGroup
	var nativePlayers []*nativePlayer
	for i := range natives {
		p := &nativePlayer{others: players + natives - 1}
		p.native = w.joinAs(w.nativeConfig(fmt.Sprint("n", i), p))
		_, err := p.Start(w.ctx)
		p.ok(err)
		nativePlayers = append(nativePlayers, p)
	}
	for i, p := range nativePlayers {
		wait := p.Advance
		if i%2 == 1 {
			wait = p.Next
		}
		playing.Go(func() {
			if err := p.play(wait); err != nil {
				t.Errorf("%s: %v", p.Name(), err)
			}
		})
	}
	for _, p := range all {
		playing.Go(func() {
			for p.act(); p.take(p.next()); {
				p.act()
			}
		})
	}
	playing.Wait()
	owners := those(all, func(p *player) bool {
		return result[bool](p.user, "isAttributeOwnedByFederate", car, p.attribute("speed"))
	})
	if len(owners) != 1 || !owners[0].owner || transfers.Load() == 0 || all[0].restores != 2 {
		t.Errorf("%d federates own the speed after %d transfers and %d restores", len(owners), transfers.Load(), all[0].restores)
	}
}
