package joint

import (
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/joint/theatre"
	"github.com/alsp/alsp/federate"
)

// This file maps the models' own data to the confederation's. A thing has the
// number of its object.

// rollCall is long enough for every other member to finish a step, and so to show a latecomer the units that it holds.
const rollCall = 2 * theatre.LogisticsStep

var (
	sides      = map[theatre.Side]Side{theatre.Blue: SideBlue, theatre.Red: SideRed}
	activities = map[theatre.Activity]Activity{
		theatre.Waiting: ActivityWaiting, theatre.Carried: ActivityCarried, theatre.Moving: ActivityMoving,
		theatre.Fighting: ActivityFighting, theatre.Holding: ActivityHolding,
	}
)

func now(f *federate.Federate) time.Duration { return time.Duration(f.Now()) }

func own(f *federate.Federate, number uint64) alsp.ObjectID {
	return alsp.ObjectID{Origin: f.Config().Name, Number: number}
}

func groundUnit(number uint64) alsp.ObjectID { return alsp.ObjectID{Origin: "ground", Number: number} }

func (v *Unit) introduce(name string, side theatre.Side, at theatre.Position) {
	v.SetName(name)
	v.SetSide(sides[side])
	v.SetPosition(Position(at))
}

func (v *Ground) track() theatre.Track {
	t := theatre.Track{Number: v.ID().Number, Position: theatre.Position(v.Position())}
	if v.Has(UnitSide) {
		t.Side = theatre.Side(v.Side().String())
	}
	if v.Has(GroundActivity) {
		t.Activity = theatre.Activity(v.Activity().String())
	}
	return t
}

// follow keeps a model's picture of the ground units equal to its ghosts.
func follow(units federate.Objects[*Ground], tracks *theatre.Tracks) {
	units.OnUpdate(func(v *Ground) { *tracks.Get(v.ID().Number) = v.track() })
	units.OnRemove(func(v *Ground) { tracks.Drop(v.ID().Number) })
}
