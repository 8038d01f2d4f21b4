package theatre

import (
	"fmt"
	"slices"
	"time"
)

const (
	flightsPerSide    = 4
	aircraftPerFlight = 4
	airspeedKmh       = 420.0
	turnaround        = 45 * time.Minute
	reportInterval    = 2 * time.Minute
	weightPerAircraft = 20.0
)

// Sortie is a flight on its way to a target or back.
type Sortie struct {
	Number   uint64
	Name     string
	Side     Side
	Aircraft int
	Position Position

	Target    Track
	Returning bool
	// The present leg, and when the flight next does anything.
	Departed, Arrives, Due time.Duration
}

// Air is a next-event model: nothing happens between a request, a position
// report, a strike and a landing.
type Air struct {
	Flying []*Sortie
	// Ready holds, for each flight on the ground, when it can leave again.
	Ready map[Side][]time.Duration
	Flown map[Side]int
}

// NewAir has every flight ready.
func NewAir() *Air {
	return &Air{
		Ready: map[Side][]time.Duration{Blue: make([]time.Duration, flightsPerSide), Red: make([]time.Duration, flightsPerSide)},
		Flown: map[Side]int{},
	}
}

// Postpone has no flight leave before t.
func (a *Air) Postpone(t time.Duration) {
	for _, ready := range a.Ready {
		for i := range ready {
			ready[i] = max(ready[i], t)
		}
	}
}

// Request sends a flight against a target, or returns nil if none is ready or one is on its way there.
func (a *Air) Request(now time.Duration, side Side, target Track) *Sortie {
	ready := a.Ready[side]
	if len(ready) == 0 || ready[0] > now || slices.ContainsFunc(a.Flying, func(s *Sortie) bool { return s.Target.Number == target.Number }) {
		return nil
	}
	a.Ready[side] = ready[1:]
	a.Flown[side]++
	s := &Sortie{
		Number: uint64(a.Flown[Blue] + a.Flown[Red]), Name: fmt.Sprintf("%s sortie %d", side, a.Flown[side]),
		Side: side, Aircraft: aircraftPerFlight, Target: target,
	}
	s.depart(now)
	a.Flying = append(a.Flying, s)
	return s
}

func (s *Sortie) leg() Route {
	if s.Returning {
		return Route{s.Target.Position, airfields[s.Side]}
	}
	return Route{airfields[s.Side], s.Target.Position}
}

func (s *Sortie) depart(now time.Duration) {
	flight := time.Duration(s.leg().Length() / airspeedKmh * float64(time.Hour))
	s.Departed, s.Arrives = now, now+flight.Truncate(time.Second)+time.Second
	s.fly(now)
}

func (s *Sortie) fly(now time.Duration) {
	s.Position = s.leg().At(airspeedKmh * (now - s.Departed).Hours())
	s.Due = min(now+reportInterval, s.Arrives)
}

// Next is the time of the next event.
func (a *Air) Next() time.Duration {
	next := Duration
	for _, s := range a.Flying {
		next = min(next, s.Due)
	}
	return next
}

// AirChanges are what the events of one moment did.
type AirChanges struct {
	Moved, Landed []*Sortie
	Strikes       []Strike
}

// Run carries out the events that are due.
func (a *Air) Run(now time.Duration) (changes AirChanges) {
	a.Flying = slices.DeleteFunc(a.Flying, func(s *Sortie) (landed bool) {
		switch {
		case now < s.Due:
			return false
		case now < s.Arrives:
			s.fly(now)
		case !s.Returning:
			changes.Strikes = append(changes.Strikes, Strike{s.Target.Number, weightPerAircraft * float64(s.Aircraft)})
			s.Returning = true
			s.depart(now)
		default:
			a.Ready[s.Side] = append(a.Ready[s.Side], now+turnaround)
			changes.Landed = append(changes.Landed, s)
			return true
		}
		changes.Moved = append(changes.Moved, s)
		return false
	})
	return changes
}

func (a *Air) String() string {
	return fmt.Sprintf("blue flew %d sorties, red %d", a.Flown[Blue], a.Flown[Red])
}
