package theatre

import (
	"fmt"
	"slices"
	"time"
)

// LogisticsStep is the logistics model's time step.
const LogisticsStep = 10 * time.Minute

const ferryKmh = 35.0

// supplyPerHour is the net gain of a unit's stock.
var supplyPerHour = map[Activity]float64{Fighting: -0.35, Moving: -0.02, Holding: 0.1}

// Stock is one unit's supply, from 0 to 1.
type Stock struct {
	Unit  uint64
	Level float64
}

// Voyage is a unit at sea.
type Voyage struct {
	Unit     uint64
	Position Position
	Km       float64
}

// Logistics keeps every ground unit's stock, and ferries units along the sea lane.
type Logistics struct {
	Units   Tracks
	Stocks  []*Stock
	Voyages []*Voyage
	Ferried int
}

// Supply starts a unit's stock.
func (l *Logistics) Supply(unit uint64) *Stock {
	stock := &Stock{unit, 1}
	l.Stocks = append(l.Stocks, stock)
	return stock
}

// Embark takes a unit on board.
func (l *Logistics) Embark(unit uint64) { l.Voyages = append(l.Voyages, &Voyage{Unit: unit}) }

// Forget drops a unit that is no more.
func (l *Logistics) Forget(unit uint64) {
	l.Units.Drop(unit)
	l.Stocks = slices.DeleteFunc(l.Stocks, func(s *Stock) bool { return s.Unit == unit })
	l.Voyages = slices.DeleteFunc(l.Voyages, func(v *Voyage) bool { return v.Unit == unit })
}

// LogisticsChanges are what one step did.
type LogisticsChanges struct {
	Stocks          []*Stock
	Sailed, Arrived []*Voyage
}

// Step runs one step.
func (l *Logistics) Step() (changes LogisticsChanges) {
	for _, s := range l.Stocks {
		before := s.Level
		s.Level = min(1, max(0, s.Level+supplyPerHour[l.Units.Get(s.Unit).Activity]*LogisticsStep.Hours()))
		if s.Level != before {
			changes.Stocks = append(changes.Stocks, s)
		}
	}
	l.Voyages = slices.DeleteFunc(l.Voyages, func(v *Voyage) bool {
		v.Position = seaLane.At(v.Km)
		changes.Sailed = append(changes.Sailed, v)
		if v.Km < seaLane.Length() {
			v.Km += ferryKmh * LogisticsStep.Hours()
			return false
		}
		changes.Arrived = append(changes.Arrived, v)
		l.Ferried++
		return true
	})
	return changes
}

func (l *Logistics) String() string {
	return fmt.Sprintf("%d battalions ferried, %d in supply at the end", l.Ferried, len(l.Stocks))
}
