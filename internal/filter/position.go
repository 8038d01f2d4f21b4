package filter

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/alsp/alsp/internal/text/syntax"
	"github.com/alsp/alsp/model"
)

// The names that make a record a position, in lower case.
var (
	geodeticAxes   = [][]string{{"lat", "latitude"}, {"lon", "lng", "long", "longitude"}}
	geocentricAxes = [][]string{{"x"}, {"y"}, {"z"}}
)

// search finds the positions in a type, and compiles the test of each against a shape.
type search struct {
	shape   syntax.Op
	numbers []float64
	seen    map[*model.Type]test // a type may hold itself
	err     error
}

func compileWithin(t *model.Type, node *syntax.Filter) (test, error) {
	numbers, err := parseNumbers(node.Literals)
	if err != nil {
		return nil, err
	}
	s := search{shape: node.Op, numbers: numbers, seen: map[*model.Type]test{}}
	within := s.in(t)
	if within == nil {
		return nil, fmt.Errorf("%v holds no position: within needs a record with lat and lon, or with geocentric X, Y and Z", t)
	}
	return within, s.err
}

// in returns nil if t holds no position.
func (s *search) in(t *model.Type) test {
	if _, seen := s.seen[t]; !seen {
		s.seen[t] = nil
		switch t.Kind {
		case model.KindRecord:
			s.seen[t] = s.inRecord(t)
		case model.KindVariant:
			s.seen[t] = s.inVariant(t)
		}
	}
	return s.seen[t]
}

func (s *search) inRecord(t *model.Type) test {
	if axes := findAxes(t, geodeticAxes); axes != nil {
		lat, lon, area := axes[0], axes[1], s.region(axes[0], slackDegrees)
		return func(data []byte) bool {
			lat, lon := lat.read(data), lon.read(data)
			return math.Abs(lat) <= 90 && math.Abs(lon) <= math.MaxFloat64 && area.holds(lat, lon)
		}
	}
	if axes := findAxes(t, geocentricAxes); axes != nil {
		x, y, z, area := axes[0], axes[1], axes[2], s.region(axes[0], slackGeocentric)
		return func(data []byte) bool {
			return area.holdsUp(upThrough(vector{x.read(data), y.read(data), z.read(data)}))
		}
	}
	for _, field := range t.Fields {
		if within := s.inField(t, field); within != nil {
			return within
		}
	}
	return nil
}

func (s *search) inField(t *model.Type, field model.Field) test {
	part, err := t.Select(field.Name)
	if err != nil { // padding, or an alternative that holds nothing
		return nil
	}
	within := s.in(part.Type)
	if within == nil {
		return nil
	}
	return inPart(part, within)
}

// inVariant goes straight from the discriminant to the test of its alternative.
func (s *search) inVariant(t *model.Type) test {
	var (
		discriminants []int64
		tests         []test
		other         test
		found         bool
	)
	for _, alternative := range t.Alternatives {
		within := s.inField(t, alternative.Field)
		found = found || within != nil
		if alternative.Other {
			other = within
		}
		for _, value := range alternative.Values {
			discriminants, tests = append(discriminants, value), append(tests, within)
		}
	}
	if !found {
		return nil
	}
	discriminant := t.Discriminant.Type
	return func(data []byte) bool {
		within := other
		value, err := discriminant.Int(data[:min(len(data), discriminant.Size)])
		if i := slices.Index(discriminants, value); i >= 0 {
			within = tests[i]
		}
		return err == nil && within != nil && within(data)
	}
}

func (s *search) region(a axis, slack float64) region {
	if a.Type.Size < 8 {
		slack = slackFloat32
	}
	area, err := newRegion(s.shape, s.numbers, slack)
	s.err = cmp.Or(s.err, err)
	return area
}

// axis is one coordinate of a position.
type axis struct{ *model.Selector }

// findAxes returns nil unless the record has a numeric field for each of the names.
func findAxes(t *model.Type, names [][]string) (axes []axis) {
	for _, spellings := range names {
		i := slices.IndexFunc(t.Fields, func(f model.Field) bool {
			numeric := f.Type.Kind == model.KindFloat || f.Type.Kind == model.KindInt
			return numeric && slices.Contains(spellings, strings.ToLower(f.Name))
		})
		if i < 0 {
			return nil
		}
		part, _ := t.Select(t.Fields[i].Name) // the field is there
		axes = append(axes, axis{part})
	}
	return axes
}

// read returns NaN, which is in no region, if the record is cut short.
func (a axis) read(record []byte) float64 {
	if data, found := a.Locate(record); found {
		if v, err := a.Type.Float(data); err == nil {
			return v
		}
	}
	return math.NaN()
}
