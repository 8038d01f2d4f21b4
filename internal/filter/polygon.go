package filter

import (
	"fmt"
	"math"
)

// polygon has edges that are straight in latitude and longitude, as a box's are, and that take the
// short way round. A position is inside if its meridian crosses an odd number of them on the way to
// the pole that is farther from the corners. That one rule also covers rings around the nearer pole.
type polygon struct {
	corners      []corner // the last repeats the first
	sign         float64  // latitudes are multiplied by it, so that the far pole is always the south one
	south, north float64
	slack        float64
}

type corner struct{ lat, lon float64 }

func newPolygon(numbers []float64, slack float64) (region, error) {
	p := &polygon{corners: ring(numbers), sign: 1, south: 90, north: -90, slack: slack}
	turn := 0.0
	for i, b := range p.corners[1:] {
		a := p.corners[i]
		span := wrap(b.lon - a.lon)
		if math.Abs(span) == 180 && !atPole(a.lat) {
			return nil, fmt.Errorf("the polygon's edge from (%v, %v) to (%v, %v) could run east or west: add a corner on the way", a.lat, a.lon, b.lat, b.lon)
		}
		turn += span
		p.south, p.north = min(p.south, b.lat), max(p.north, b.lat)
	}
	if p.south+p.north < 0 {
		p.sign, p.south, p.north = -1, -p.north, -p.south
		for i := range p.corners {
			p.corners[i].lat *= -1
		}
	}
	if math.Abs(turn) > 180 {
		p.north = 90
	}
	return p, nil
}

// ring closes the list of corners. A corner at a pole has no longitude of its own, so it becomes
// two: one on the meridian of each neighbour.
func ring(numbers []float64) []corner {
	var corners []corner
	for i, n := 0, len(numbers); i < n; i += 2 {
		lat, lon := numbers[i], numbers[i+1]
		if !atPole(lat) {
			corners = append(corners, corner{lat, lon})
			continue
		}
		for _, j := range []int{(i + n - 2) % n, (i + 2) % n} {
			if atPole(numbers[j]) {
				j = i
			}
			corners = append(corners, corner{lat, numbers[j+1]})
		}
	}
	return append(corners, corners[0])
}

func (p *polygon) holds(lat, lon float64) bool {
	lat *= p.sign
	if !(p.south-p.slack <= lat && lat <= p.north+p.slack) {
		return false
	}
	if atPole(lat) {
		return true
	}
	// Corners are taken relative to the position, which puts the 180th meridian out of the way.
	inside := false
	x0, y0 := wrap(p.corners[0].lon-lon), p.corners[0].lat-lat
	for _, c := range p.corners[1:] {
		x1, y1 := wrap(c.lon-lon), c.lat-lat
		if dx := x1 - x0; (x0 <= p.slack || x1 <= p.slack) && (x0 >= -p.slack || x1 >= -p.slack) && math.Abs(dx) <= 180 {
			side := x0*y1 - x1*y0
			if math.Abs(side) <= p.slack*(math.Abs(dx)+math.Abs(y1-y0)) && min(y0, y1) <= p.slack && max(y0, y1) >= -p.slack {
				return true
			}
			if (x0 > 0) != (x1 > 0) && (side > 0) == (dx > 0) {
				inside = !inside
			}
		}
		x0, y0 = x1, y1
	}
	return inside
}

func (p *polygon) holdsUp(up vector) bool { return p.holds(up.degrees()) }
