package joint

import (
	"fmt"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/joint/theatre"
	"github.com/alsp/alsp/federate"
)

// air flies for both sides: blue against the sensor's contacts, and red against
// blue units as they come into action. If it rejoins, it waits like ground, and removes the flights that were kept.
func air(f *federate.Federate) fmt.Stringer {
	a, flights := theatre.NewAir(), federate.ObjectsOf[Air](f)
	request := func(side theatre.Side, target theatre.Track) {
		if s := a.Request(now(f), side, target); s != nil {
			v := flights.Create()
			s.Number = v.ID().Number
			v.introduce(s.Name, s.Side, s.Position)
			v.SetAircraft(int32(s.Aircraft))
		}
	}
	federate.ObjectsOf[Ground](f).OnDiscover(func(v *Ground) { request(theatre.Red, v.track()) })
	federate.OnInteraction(f, func(c Contact) {
		request(theatre.Blue, theatre.Track{Number: c.Target.Number, Position: theatre.Position(c.Position)})
	})
	// The model has its own list of events, so it needs only to be woken. The first time is at the start.
	wake := f.NewTask(func() {
		if f.Now() > 0 && len(a.Flown) == 0 {
			a.Postpone(now(f) + rollCall)
		}
	})
	wake.At(0)
	f.OnCycle(func() {
		for v := range flights.All() {
			switch {
			case v.Owns(UnitPosition):
			case v.Owns(federate.Identity):
				v.Delete()
			default:
				v.Acquire(federate.Identity)
			}
		}
		changes := a.Run(now(f))
		for _, s := range changes.Moved {
			flights.Get(own(f, s.Number)).SetPosition(Position(s.Position))
		}
		for _, s := range changes.Strikes {
			federate.Send(f, AirToGround{Target: groundUnit(s.Target), Weight: s.Weight})
		}
		for _, s := range changes.Landed {
			flights.Get(own(f, s.Number)).Delete()
		}
		wake.At(alsp.Time(a.Next()))
	})
	return a
}
