package theatre

import (
	"fmt"
	"math"
	"time"
)

// NavalStep is the naval model's time step.
const NavalStep = 10 * time.Minute

const (
	shipsPerSide = 5
	patrolKmh    = 25.0
	gunRangeKm   = 18.0
	salvoWeight  = 8.0
)

// Ship is a frigate that goes up and down its side's patrol line.
type Ship struct {
	Number   uint64
	Name     string
	Side     Side
	Position Position
}

// Naval is a time-stepped model of ships that shell the coast roads.
type Naval struct {
	Ships   []*Ship
	Ashore  Tracks
	Salvos  int
	Deploys time.Duration // when the ships put to sea, if they have yet to
}

// NewNaval puts both squadrons to sea.
func NewNaval() *Naval {
	n := new(Naval)
	for _, side := range []Side{Blue, Red} {
		for range shipsPerSide {
			number := uint64(len(n.Ships) + 1)
			n.Ships = append(n.Ships, &Ship{Number: number, Name: fmt.Sprintf("%s frigate %d", side, number), Side: side})
		}
	}
	n.Step(0)
	return n
}

// Step moves the ships, and returns what they fire.
func (n *Naval) Step(now time.Duration) (strikes []Strike) {
	for _, ship := range n.Ships {
		patrol := patrols[ship.Side]
		length := patrol.Length()
		sailed := patrolKmh*now.Hours() + 2*length*float64(ship.Number)/shipsPerSide
		ship.Position = patrol.At(math.Abs(math.Mod(sailed, 2*length) - length))
		if target := n.Ashore.nearestEnemy(ship.Side, ship.Position, gunRangeKm); target != nil {
			strikes = append(strikes, Strike{target.Number, salvoWeight})
		}
	}
	n.Salvos += len(strikes)
	return strikes
}

func (n *Naval) String() string {
	return fmt.Sprintf("%d ships fired %d salvos", len(n.Ships), n.Salvos)
}
