package filter

import (
	"fmt"
	"math"

	"github.com/alsp/alsp/internal/syntax"
)

// region is an area of the Earth's surface. It takes a position in either form, so that each shape
// converts only when it has to.
type region interface {
	holds(lat, lon float64) bool
	holdsUp(up vector) bool
}

// How far beyond an edge, in degrees, a position still counts as on it: what rounding can have moved it.
const (
	slackDegrees    = 1e-10 // 0.01 mm
	slackGeocentric = 1e-8  // 1 mm
	slackFloat32    = 1e-5  // 1 m
)

// newRegion takes as many numbers as the grammar allows for the shape.
func newRegion(shape syntax.Op, numbers []float64, slack float64) (region, error) {
	for i := 0; i+1 < len(numbers); i += 2 {
		if lat, lon := numbers[i], numbers[i+1]; math.Abs(lat) > 90 || math.Abs(lon) > 360 {
			return nil, fmt.Errorf("(%v, %v) is not a place: give the latitude first, from -90 to 90, then the longitude, from -180 to 180", lat, lon)
		}
	}
	switch shape {
	case syntax.Box:
		if south, north := numbers[0], numbers[2]; south > north {
			return nil, fmt.Errorf("the box's south, %v, is north of its north, %v: write box(SOUTH, WEST, NORTH, EAST)", south, north)
		}
		return newBox(numbers[0], numbers[1], numbers[2], numbers[3], slack), nil
	case syntax.Circle:
		return newCircle(numbers[0], numbers[1], numbers[2], slack)
	}
	return newPolygon(numbers, slack)
}

// box runs eastward from its west edge, so one whose east is less than its west spans the 180th meridian.
type box struct {
	south, north      angle
	middle, halfWidth angle
}

// angle keeps its sine and cosine, so that a direction can be compared with it by two multiplications.
type angle struct{ degrees, sin, cos float64 }

func newAngle(degrees float64) angle {
	sin, cos := math.Sincos(degrees * radiansPerDegree)
	return angle{degrees, sin, cos}
}

// past is positive if the direction (x, y) is beyond the angle, by less than half a turn.
func (a *angle) past(x, y float64) float64 { return y*a.cos - x*a.sin }

// measure returns the degrees of the direction (x, y). It is quickest for one close to the angle.
func (a *angle) measure(x, y float64) float64 {
	along, aside := x*a.cos+y*a.sin, a.past(x, y)
	if math.Abs(aside) >= along/16 {
		return a.degrees + math.Atan2(aside, along)*(1/radiansPerDegree)
	}
	// The arc tangent's series, whose next term is below 1e-14.
	t := aside / along
	u := t * t
	return a.degrees + t*(1-u*(1.0/3)+u*u*(1.0/5-u*(1.0/7-u*(1.0/9))))*(1/radiansPerDegree)
}

func newBox(south, west, north, east, slack float64) *box {
	width := east - west
	for width < 0 {
		width += 360
	}
	return &box{newAngle(south - slack), newAngle(north + slack), newAngle(wrap(west + width/2)), newAngle(width/2 + slack)}
}

func (b *box) holds(lat, lon float64) bool {
	return b.south.degrees <= lat && lat <= b.north.degrees &&
		(math.Abs(wrap(lon-b.middle.degrees)) <= b.halfWidth.degrees || atPole(lat))
}

func (b *box) holdsUp(up vector) bool {
	across := math.Sqrt(up.x*up.x + up.y*up.y)
	along, aside := up.x*b.middle.cos+up.y*b.middle.sin, math.Abs(b.middle.past(up.x, up.y))
	return across >= 0 && // not NaN
		(b.south.past(across, up.z) >= 0 || b.south.degrees < -90) &&
		(b.north.past(across, up.z) <= 0 || b.north.degrees > 90) &&
		(b.halfWidth.past(along, aside) <= 0 || b.halfWidth.degrees >= 180 ||
			across <= slackDegrees*radiansPerDegree*math.Abs(up.z))
}

// atPole reports whether every longitude names the same place.
func atPole(lat float64) bool { return math.Abs(lat) >= 90-slackDegrees }

// circle compares chords, which stay exact for a radius of millimetres where cosines would not.
type circle struct {
	centre       vector
	chordSquared float64
	south, north float64
}

func newCircle(lat, lon, metres, slack float64) (region, error) {
	if metres < 0 {
		return nil, fmt.Errorf("the circle's radius is %v metres: it must be 0 or more", metres)
	}
	arc := metres/meanRadius + slack*radiansPerDegree
	chord := math.Inf(1)
	if arc < math.Pi {
		chord = 2 * math.Sin(arc/2)
	}
	reach := arc / radiansPerDegree
	return &circle{upAt(lat, lon), chord * chord, lat - reach, lat + reach}, nil
}

func (c *circle) holds(lat, lon float64) bool {
	return c.south <= lat && lat <= c.north && c.reaches(upAt(lat, lon))
}

func (c *circle) holdsUp(up vector) bool { return c.reaches(up.unit()) }

func (c *circle) reaches(unit vector) bool {
	x, y, z := unit.x-c.centre.x, unit.y-c.centre.y, unit.z-c.centre.z
	return x*x+y*y+z*z <= c.chordSquared
}
