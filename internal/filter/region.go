package filter

import (
	"fmt"
	"math"

	"github.com/alsp/alsp/internal/text/syntax"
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
		return newBox(numbers[0], numbers[1], numbers[2], numbers[3], slack)
	case syntax.Circle:
		return newCircle(numbers[0], numbers[1], numbers[2], slack)
	}
	return newPolygon(numbers, slack)
}

// box runs eastward from its west edge, so one whose east is less than its west spans the 180th meridian.
type box struct {
	south, north      float64
	middle, halfWidth float64
}

func newBox(south, west, north, east, slack float64) (region, error) {
	if south > north {
		return nil, fmt.Errorf("the box's south, %v, is north of its north, %v: write box(SOUTH, WEST, NORTH, EAST)", south, north)
	}
	width := east - west
	for width < 0 {
		width += 360
	}
	return &box{south - slack, north + slack, wrap(west + width/2), width/2 + slack}, nil
}

func (b *box) holds(lat, lon float64) bool {
	return b.south <= lat && lat <= b.north && (math.Abs(wrap(lon-b.middle)) <= b.halfWidth || atPole(lat))
}

func (b *box) holdsUp(up vector) bool { return b.holds(up.degrees()) }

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
	angle := metres/meanRadius + slack*radiansPerDegree
	chord := math.Inf(1)
	if angle < math.Pi {
		chord = 2 * math.Sin(angle/2)
	}
	reach := angle / radiansPerDegree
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
