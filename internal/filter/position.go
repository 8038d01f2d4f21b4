package filter

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/alsp/alsp/internal/syntax"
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
	area    region               // in place of the shape, if set
	seen    map[*model.Type]site // a type may hold itself
	err     error
}

// site is a test and the offset at which to apply it. Where a layout is fixed, going into a part only
// adds to the offset, so nesting costs nothing. The zero site holds no position.
type site struct {
	offset int
	within test
}

func (s site) passes(data []byte) bool {
	return s.within != nil && s.offset <= len(data) && s.within(data[s.offset:])
}

func compileWithin(t *model.Type, node *syntax.Filter) (test, error) {
	numbers, err := parseNumbers(node.Literals)
	if err != nil {
		return nil, err
	}
	s := search{shape: node.Op, numbers: numbers, seen: map[*model.Type]site{}}
	switch found := s.in(t); {
	case found.within == nil:
		return nil, fmt.Errorf("%v holds no position: within needs a record with lat and lon, or with geocentric X, Y and Z", t)
	case found.offset == 0:
		return found.within, s.err
	default:
		return found.passes, s.err
	}
}

func (s *search) in(t *model.Type) site {
	if _, seen := s.seen[t]; !seen {
		s.seen[t] = site{}
		switch t.Kind {
		case model.KindRecord:
			s.seen[t] = s.inRecord(t)
		case model.KindVariant:
			s.seen[t] = s.inVariant(t)
		}
	}
	return s.seen[t]
}

func (s *search) inRecord(t *model.Type) site {
	if axes := findAxes(t, geodeticAxes); axes != nil {
		lat, lon, area := &axes[0], &axes[1], s.region(axes[0], slackDegrees)
		return site{within: func(data []byte) bool {
			lat, lon := lat.read(data), lon.read(data)
			return math.Abs(lat) <= 90 && math.Abs(lon) <= math.MaxFloat64 && area.holds(lat, lon)
		}}
	}
	if axes := findAxes(t, geocentricAxes); axes != nil {
		x, y, z, area := &axes[0], &axes[1], &axes[2], s.region(axes[0], slackGeocentric)
		return site{within: func(data []byte) bool {
			return area.holdsUp(upThrough(vector{x.read(data), y.read(data), z.read(data)}))
		}}
	}
	for _, field := range t.Fields {
		if found := s.inPart(t, field.Name); found.within != nil {
			return found
		}
	}
	return site{}
}

// inPart takes for granted that a variant holds the alternative.
func (s *search) inPart(t *model.Type, name string) site {
	part, err := t.Select(name)
	if err != nil { // padding, or an alternative that holds nothing
		return site{}
	}
	found := s.in(part.Type)
	if offset, fixed := fixedOffset(t, name); fixed || found.within == nil {
		return site{offset + found.offset, found.within}
	}
	return site{within: inPart(part, found.passes)}
}

// inVariant goes straight from the discriminant to the test of its alternative.
func (s *search) inVariant(t *model.Type) site {
	var discriminants []int64
	sites := []site{{}} // for any other discriminant, and then for each of those
	for _, alternative := range t.Alternatives {
		found := s.inPart(t, alternative.Name)
		if alternative.Other {
			sites[0] = found
		}
		for _, value := range alternative.Values {
			discriminants, sites = append(discriminants, value), append(sites, found)
		}
	}
	if !slices.ContainsFunc(sites, func(s site) bool { return s.within != nil }) {
		return site{}
	}
	discriminant := t.Discriminant.Type
	return site{within: func(data []byte) bool {
		value, err := discriminant.Int(data[:min(len(data), discriminant.Size)])
		return err == nil && sites[1+slices.Index(discriminants, value)].passes(data)
	}}
}

func (s *search) region(a axis, slack float64) region {
	if s.area != nil {
		return s.area
	}
	if a.part.Type.Size < 8 {
		slack = slackFloat32
	}
	area, err := newRegion(s.shape, s.numbers, slack)
	s.err = cmp.Or(s.err, err)
	return area
}

// axis is one coordinate of a position.
type axis struct {
	part   *model.Selector
	offset int
	usual  bool // a big-endian float64 at that offset
}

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
		offset, fixed := fixedOffset(t, t.Fields[i].Name)
		axes = append(axes, axis{part, offset, fixed && part.Type.Kind == model.KindFloat && part.Type.Size == 8 && !part.Type.LittleEndian})
	}
	return axes
}

// read returns NaN, which is in no region, if the record is cut short.
func (a *axis) read(record []byte) float64 {
	if a.usual && a.offset+8 <= len(record) {
		return math.Float64frombits(binary.BigEndian.Uint64(record[a.offset:]))
	}
	if data, found := a.part.Locate(record); found {
		if v, err := a.part.Type.Float(data); err == nil {
			return v
		}
	}
	return math.NaN()
}

// fixedOffset returns where a field or an alternative begins, if that is the same in every value.
func fixedOffset(t *model.Type, name string) (offset int, fixed bool) {
	align := func(boundary int) int { return (offset + boundary - 1) / boundary * boundary }
	if t.Kind == model.KindVariant {
		offset = t.Discriminant.Type.Size
		return align(max(1, t.AlternativeAlign)), t.Encoding == model.PlainVariant
	}
	for _, f := range t.Fields {
		if offset = align(f.Type.Align); f.Name == name || f.Type.Size == 0 {
			return offset, f.Name == name
		}
		offset += f.Type.Size
	}
	return 0, false
}
