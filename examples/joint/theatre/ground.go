package theatre

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// GroundStep is the ground model's time step.
const GroundStep = 5 * time.Minute

// Activity is what a ground unit is doing.
type Activity string

// The activities.
const (
	Waiting  Activity = "waiting"
	Carried  Activity = "carried"
	Moving   Activity = "moving"
	Fighting Activity = "fighting"
	Holding  Activity = "holding"
)

const (
	unitsPerColumn = 36
	reserves       = 12
	fullStrength   = 600.0
	breakingPoint  = 0.35 * fullStrength
	marchingKmh    = 7.0
	spacingKm      = 1.8
	weaponRangeKm  = 10.0
	lossesPerHour  = 0.30 // caused by each soldier who fires
)

// Unit is a battalion.
type Unit struct {
	Number   uint64
	Name     string
	Side     Side
	Position Position
	Strength float64
	Supply   float64 // from 0 to 1, as logistics reports it
	Activity Activity

	Road    int
	Km      float64 // from the road's southern end
	Embarks time.Duration
}

// Ground is a time-stepped model of columns that march until they meet, and
// then wear each other down by Lanchester's square law.
type Ground struct {
	Units   []*Unit
	Deploys time.Duration // when the units take the field, if they have yet to
}

// NewGround deploys both sides.
func NewGround() *Ground {
	g := new(Ground)
	for road := range roads {
		for i := range unitsPerColumn {
			behind := float64(i) * spacingKm
			g.deploy(Blue, road, unitsPerColumn*spacingKm-behind)
			g.deploy(Red, road, roads[road].Length()-unitsPerColumn*spacingKm+behind)
		}
	}
	for i := range reserves {
		u := g.deploy(Blue, coastRoad, 0)
		u.Activity, u.Embarks = Waiting, time.Hour+time.Duration(i)*40*time.Minute
	}
	return g
}

func (g *Ground) deploy(side Side, road int, km float64) *Unit {
	n := uint64(len(g.Units) + 1)
	u := &Unit{
		Number: n, Name: fmt.Sprintf("%s battalion %d", side, n), Side: side,
		Strength: math.Round(fullStrength * (1 + 0.2*spread(n))), Supply: 1, Activity: Moving, Road: road,
	}
	u.moveTo(km)
	g.Units = append(g.Units, u)
	return u
}

// moveTo keeps each unit at its own distance to one side of the road.
func (u *Unit) moveTo(km float64) {
	u.Km, u.Position = km, roads[u.Road].At(km)
	u.Position.Lon += 0.025 * spread(7*u.Number)
}

func (u *Unit) ashore() bool { return u.Activity != Waiting && u.Activity != Carried }

// Unit finds a unit that is still in being, or returns nil.
func (g *Ground) Unit(number uint64) *Unit {
	if i := slices.IndexFunc(g.Units, func(u *Unit) bool { return u.Number == number }); i >= 0 {
		return g.Units[i]
	}
	return nil
}

// Strike applies fire from the air or the sea. A unit in action has dug in.
func (u *Unit) Strike(weight float64) {
	if u.Activity == Fighting {
		weight /= 2
	}
	if u.ashore() {
		u.Strength = max(0, u.Strength-weight)
	}
}

// Land puts a carried unit on the coast road.
func (u *Unit) Land() {
	road := roads[coastRoad]
	u.Activity = Moving
	u.moveTo(road[:slices.Index(road, tortoli)+1].Length())
}

// GroundChanges are the units that a step affected.
type GroundChanges struct{ Active, Embarked, Broken []*Unit }

// Step runs the step that ends at now.
func (g *Ground) Step(now time.Duration) (changes GroundChanges) {
	targets := make([]*Unit, len(g.Units))
	volleys := make([]float64, len(g.Units))
	for i, u := range g.Units {
		// Everyone fires at once, so the order of the list favours nobody.
		targets[i] = g.nearestEnemy(u)
		volleys[i] = u.Strength * (0.4 + 0.6*u.Supply) * lossesPerHour * GroundStep.Hours()
	}
	for i, u := range g.Units {
		switch {
		case targets[i] != nil:
			u.Activity = Fighting
			targets[i].Strength = max(0, targets[i].Strength-volleys[i])
		case u.ashore():
			g.march(u)
		case u.Activity == Waiting && now >= u.Embarks:
			u.Activity = Carried
			changes.Embarked = append(changes.Embarked, u)
		}
	}
	g.Units = slices.DeleteFunc(g.Units, func(u *Unit) bool {
		if u.Strength < breakingPoint {
			changes.Broken = append(changes.Broken, u)
		} else if u.ashore() {
			changes.Active = append(changes.Active, u)
		}
		return u.Strength < breakingPoint
	})
	return changes
}

func (g *Ground) nearestEnemy(u *Unit) (nearest *Unit) {
	reach := weaponRangeKm
	for _, v := range g.Units {
		if v.Side != u.Side && v.Road == u.Road && u.ashore() && v.ashore() && math.Abs(v.Km-u.Km) < reach {
			nearest, reach = v, math.Abs(v.Km-u.Km)
		}
	}
	return nearest
}

// march moves a unit on, unless the road ends or a friend is just ahead.
func (g *Ground) march(u *Unit) {
	direction := 1.0
	if u.Side == Red {
		direction = -1
	}
	km := u.Km + direction*marchingKmh*GroundStep.Hours()
	blocked := slices.ContainsFunc(g.Units, func(v *Unit) bool {
		gap := direction * (v.Km - u.Km)
		return v.Side == u.Side && v.Road == u.Road && v.ashore() && gap > 0 && gap < 0.8*spacingKm
	})
	if u.Activity = Holding; !blocked && km >= 0 && km <= roads[u.Road].Length() {
		u.Activity = Moving
		u.moveTo(km)
	}
}

func (g *Ground) String() string {
	units, troops := map[Side]int{}, map[Side]float64{}
	for _, u := range g.Units {
		units[u.Side]++
		troops[u.Side] += u.Strength
	}
	return fmt.Sprintf("blue has %d battalions (%.0f troops), red %d (%.0f)", units[Blue], troops[Blue], units[Red], troops[Red])
}
