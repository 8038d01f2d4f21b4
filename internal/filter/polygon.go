package filter

import (
	"errors"
	"fmt"
	"math"
)

// polygon has edges that are straight in latitude and longitude, as a box's are, and that take the
// short way round. A position is inside if its meridian crosses an odd number of them on the way to
// the pole that is farther from the corners. That one rule also covers rings around the nearer pole.
type polygon struct {
	edges      []edge
	west, east float64 // of all edges, whose longitudes run on past 180 without a break
	sign       float64 // of the nearer pole's latitude
	slack      float64
	bounds     *box
	middle     angle // latitude
}

type corner struct{ lat, lon float64 }

type edge struct {
	west, east corner
	tolerance  float64 // the slack, in the units of side
}

// side is positive north of the edge.
func (e *edge) side(lat, lon float64) float64 {
	return (lat-e.west.lat)*(e.east.lon-e.west.lon) - (lon-e.west.lon)*(e.east.lat-e.west.lat)
}

// snap rounds a longitude by less than a micrometre, so that adding whole turns to it is exact.
func snap(lon float64) float64 { return (lon + 4096) - 4096 }

func newPolygon(numbers []float64, slack float64) (region, error) {
	corners := ring(numbers)
	first := corner{corners[0].lat, snap(wrap(corners[0].lon))}
	p := &polygon{west: first.lon, east: first.lon, slack: slack}
	from, south, north := first, first.lat, first.lat
	for i, c := range corners[1:] {
		span := wrap(snap(c.lon) - from.lon)
		if math.Abs(span) == 180 && !atPole(from.lat) {
			return nil, fmt.Errorf("the polygon's edge from %v to %v could run east or west: add a corner on the way", corners[i], c)
		}
		to := corner{c.lat, from.lon + span}
		e := edge{from, to, slack * math.Hypot(span, to.lat-from.lat)}
		if span < 0 {
			e.west, e.east = to, from
		}
		p.edges = append(p.edges, e)
		p.west, p.east, south, north = min(p.west, to.lon), max(p.east, to.lon), min(south, to.lat), max(north, to.lat)
		from = to
	}
	switch width := p.east - p.west; {
	case width == 0:
		return nil, errors.New("the polygon's corners all lie on one meridian, since edges take the short way: add a corner on the way, or use a box")
	case width > 720:
		return nil, errors.New("the polygon winds more than twice around the globe: join simpler ones with or")
	}
	p.sign = math.Copysign(1, south+north)
	if from.lon != first.lon {
		south, north = min(south, 90*p.sign), max(north, 90*p.sign)
	}
	p.bounds, p.middle = newBox(south, p.west, north, p.east, slack), newAngle((south+north)/2)
	return p, nil
}

func (c corner) String() string { return fmt.Sprintf("(%v, %v)", c.lat, c.lon) }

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
	return p.bounds.holds(lat, lon) && p.encloses(lat, lon)
}

func (p *polygon) holdsUp(up vector) bool {
	if !p.bounds.holdsUp(up) {
		return false
	}
	lat, lon := p.middle.measure(math.Sqrt(up.x*up.x+up.y*up.y), up.z), p.bounds.middle.measure(up.x, up.y)
	return p.encloses(lat, lon)
}

// encloses takes a position that is within the bounds.
func (p *polygon) encloses(lat, lon float64) (inside bool) {
	if atPole(lat) {
		return true
	}
	lon = snap(wrap(lon))
	for lon > p.west {
		lon -= 360
	}
	for ; lon <= p.east+p.slack; lon += 360 {
		if lon < p.west-p.slack {
			continue
		}
		for i := range p.edges {
			e := &p.edges[i]
			if lon < e.west.lon-p.slack || lon > e.east.lon+p.slack {
				continue
			}
			side := e.side(lat, lon)
			if math.Abs(side) <= e.tolerance && min(e.west.lat, e.east.lat)-p.slack <= lat && lat <= max(e.west.lat, e.east.lat)+p.slack {
				return true
			}
			inside = inside != (e.west.lon <= lon && lon < e.east.lon && side*p.sign > 0)
		}
	}
	return inside
}
