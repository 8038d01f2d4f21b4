package filter

import (
	"math"

	"github.com/alsp/alsp/internal/syntax"
	"github.com/alsp/alsp/model"
)

// Locator reads the position that a geographic filter would test, so that a display agrees with the filters.
// It is not safe to share.
type Locator struct {
	site site
	last sighting
}

// NewLocator returns nil if values of the type hold no position.
func NewLocator(t *model.Type) *Locator {
	l := new(Locator)
	s := search{area: &l.last, seen: map[*model.Type]site{}}
	if l.site = s.in(t); l.site.within == nil {
		return nil
	}
	return l
}

// Locate returns the position in a value, in degrees, if it has one that is on the Earth.
func (l *Locator) Locate(data []byte) (lat, lon float64, ok bool) {
	if !l.site.passes(data) {
		return 0, 0, false
	}
	return l.last.lat, l.last.lon, true
}

// sighting is a region that covers the Earth and remembers what it was last asked about.
type sighting corner

func (s *sighting) holds(lat, lon float64) bool {
	s.lat, s.lon = lat, wrap(lon)
	return !math.IsNaN(lat + lon)
}

func (s *sighting) holdsUp(up vector) bool {
	return s.holds(math.Atan2(up.z, math.Hypot(up.x, up.y))/radiansPerDegree, math.Atan2(up.y, up.x)/radiansPerDegree)
}

// Area is a shape in a filter, with its numbers in the order in which they are written.
type Area struct {
	Shape   string    `json:"shape"`
	Numbers []float64 `json:"numbers"`
}

var shapeNames = map[syntax.Op]string{syntax.Box: "box", syntax.Circle: "circle", syntax.Polygon: "polygon"}

// Areas returns the shapes that a filter mentions. A filter that cannot be read has none.
func Areas(text string) []Area {
	tree, err := syntax.ParseFilter(text)
	if err != nil {
		return nil
	}
	return appendAreas(nil, tree)
}

func appendAreas(areas []Area, node *syntax.Filter) []Area {
	for _, term := range node.Terms {
		areas = appendAreas(areas, term)
	}
	if shape := shapeNames[node.Op]; shape != "" {
		if numbers, err := parseNumbers(node.Literals); err == nil {
			areas = append(areas, Area{shape, numbers})
		}
	}
	return areas
}
