package theatre

import (
	"fmt"
	"slices"
	"time"
)

// Track is what another model knows of a ground unit.
type Track struct {
	Number   uint64
	Side     Side
	Position Position
	Activity Activity
}

// Tracks are kept in the order in which they appeared.
type Tracks []*Track

// Get finds a track, and starts it if it is new.
func (ts *Tracks) Get(number uint64) *Track {
	i := slices.IndexFunc(*ts, func(t *Track) bool { return t.Number == number })
	if i < 0 {
		i, *ts = len(*ts), append(*ts, &Track{Number: number})
	}
	return (*ts)[i]
}

// Drop forgets a track.
func (ts *Tracks) Drop(number uint64) {
	*ts = slices.DeleteFunc(*ts, func(t *Track) bool { return t.Number == number })
}

// nearestEnemy is the closest track of the other side within reach, or nil.
func (ts Tracks) nearestEnemy(side Side, from Position, reachKm float64) (nearest *Track) {
	for _, t := range ts {
		if km := from.Kilometres(t.Position); t.Side != side && km < reachKm {
			nearest, reachKm = t, km
		}
	}
	return nearest
}

// A Strike is fire aimed at a ground unit, whose owner works out the effect.
type Strike struct {
	Target uint64
	Weight float64
}

// The sensor's area, in the middle of the island, and how often it reports.
const (
	SensorLat         = 40.1
	SensorLon         = 8.95
	SensorRangeMetres = 45_000
	SensorStep        = 15 * time.Minute
)

// Sensor is blue's ground radar. It is shown only the units in its area.
type Sensor struct {
	Seen    Tracks
	Reports int
}

// Sweep returns the red units that a radar can pick out: those that move or fire.
func (s *Sensor) Sweep() (contacts Tracks) {
	for _, t := range s.Seen {
		if t.Side == Red && t.Activity != Holding {
			contacts = append(contacts, t)
		}
	}
	s.Reports += len(contacts)
	return contacts
}

func (s *Sensor) String() string {
	return fmt.Sprintf("%d contact reports, %d units in view at the end", s.Reports, len(s.Seen))
}
