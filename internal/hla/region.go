package hla

import (
	"maps"
	"math"
	"slices"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/hla/region"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// This file makes and changes regions.

// area is a region of the federate's.
type area struct {
	handle handle
	// pending has the bounds last set, or an empty range for none. committed is nil until the first commit.
	pending, committed region.Region
	// objects counts the attributes of each that it is associated with.
	objects       map[*instance]int
	subscriptions int
}

type areaSet map[*area]bool

type regions struct {
	areas   map[handle]*area
	created uint64
	matcher matcher
	// extents holds what the owners have said of their regions, by object and attribute.
	extents map[handle]map[handle]extent
	// stale says that our subscriptions have moved since the objects were last gone through.
	stale bool
}

func init() {
	answer(running, (*federate).createRegion)
	do(running, (*federate).commitRegions)
	do(running, (*federate).deleteRegion)
	do(running, (*federate).setRangeBounds)
	answer(running, func(f *federate, r *pb.GetRangeBoundsRequest) (pb.Message, error) {
		x, d, err := f.rangeOf(r.GetRegion(), r.GetDimension(), "InvalidRegion")
		if err != nil {
			return nil, err
		}
		if x.Upper == 0 {
			return nil, throw("InvalidRegion", "the region has no bounds for %s yet: call setRangeBounds first", d.Name)
		}
		return &pb.GetRangeBoundsResponse{Result: &pb.RangeBounds{Lower: x.Lower, Upper: x.Upper}}, nil
	})
	answer(running, func(f *federate, r *pb.GetDimensionHandleSetRequest) (pb.Message, error) {
		a, err := f.area(r.GetRegion(), "InvalidRegion")
		if err != nil {
			return nil, err
		}
		set := new(pb.DimensionHandleSet)
		for _, x := range a.pending {
			set.DimensionHandle = append(set.DimensionHandle, f.dimensionWire(x.Dimension))
		}
		return &pb.GetDimensionHandleSetResponse{Result: set}, nil
	})
}

// axis is the short number under which a dimension travels.
func axis(dimension string) uint32 { return uint32(dimensionHandle(dimension)) }

func (f *federate) dimensionName(number uint32) string {
	for _, d := range f.model.Dimensions {
		if axis(d.Name) == number {
			return d.Name
		}
	}
	return ""
}

func (f *federate) dimensionWire(number uint32) *pb.DimensionHandle {
	return &pb.DimensionHandle{Data: dimensionHandle(f.dimensionName(number)).bytes()}
}

func firstRegion(federate string) handle { return hash("region", federate) }

const notOurs = "RegionNotCreatedByThisFederate"

// area returns a region of ours. For another federate's it throws the exception that is named.
func (f *federate) area(h *pb.RegionHandle, foreign string) (*area, error) {
	if a := f.regions.areas[handleOf(h)]; a != nil {
		return a, nil
	}
	for _, p := range f.peers {
		if handleOf(h)-firstRegion(p.name) <= math.MaxUint32 {
			return nil, throw(foreign, "the region %v is one of %s: a federate can use only its own", handleOf(h), p.name)
		}
	}
	return nil, throw("InvalidRegion", "%s has no region with the handle %v: use one from createRegion that has not been deleted", f.name, handleOf(h))
}

func (f *federate) areaSet(set *pb.RegionHandleSet) (areaSet, error) {
	areas := areaSet{}
	for _, h := range set.GetRegionHandle() {
		a, err := f.area(h, notOurs)
		if err != nil {
			return nil, err
		}
		areas[a] = true
	}
	return areas, nil
}

// usableAreas is areaSet for regions that are to be used with a class.
func (f *federate) usableAreas(set *pb.RegionHandleSet, c *class) (areaSet, error) {
	areas, err := f.areaSet(set)
	available := c.dimensions()
	for a := range areas {
		if a.committed == nil {
			return nil, throw("InvalidRegion", "the region %v has not been committed: call commitRegionModifications first", a.handle)
		}
		for _, x := range a.committed {
			if !slices.ContainsFunc(available, func(name string) bool { return axis(name) == x.Dimension }) {
				return nil, throw("InvalidRegionContext", "the region %v has the dimension %s, and the FOM gives %s only %q",
					a.handle, f.dimensionName(x.Dimension), c.QualifiedName(), available)
			}
		}
	}
	return areas, err
}

// encode returns the regions as they travel, the same for the same set. It is empty for the default region.
func (s areaSet) encode() (b wire.Buffer) {
	for _, a := range slices.SortedFunc(maps.Keys(s), func(a, b *area) int { return int(a.handle - b.handle) }) {
		b = a.committed.Append(b)
	}
	return b
}

func (f *federate) createRegion(r *pb.CreateRegionRequest) (pb.Message, error) {
	a := &area{pending: region.Region{}}
	for _, h := range r.GetDimensions().GetDimensionHandle() {
		d, err := f.dimension(h)
		if err != nil {
			return nil, err
		}
		if i, found := a.pending.Find(axis(d.Name)); !found {
			a.pending = slices.Insert(a.pending, i, region.Range{Dimension: axis(d.Name)})
		}
	}
	f.regions.created++
	a.handle = firstRegion(f.name) + handle(f.regions.created)
	f.regions.areas[a.handle] = a
	return &pb.CreateRegionResponse{Result: &pb.RegionHandle{Data: a.handle.bytes()}}, nil
}

func (f *federate) rangeOf(h *pb.RegionHandle, dimension *pb.DimensionHandle, foreign string) (*region.Range, model.Dimension, error) {
	a, err := f.area(h, foreign)
	if err != nil {
		return nil, model.Dimension{}, err
	}
	d, err := f.dimension(dimension)
	i, found := a.pending.Find(axis(d.Name))
	if err != nil || !found {
		return nil, d, throw("RegionDoesNotContainSpecifiedDimension", "the region %v was not created with the dimension %v %s", a.handle, handleOf(dimension), d.Name)
	}
	return &a.pending[i], d, nil
}

func (f *federate) setRangeBounds(r *pb.SetRangeBoundsRequest) error {
	x, d, err := f.rangeOf(r.GetRegion(), r.GetDimension(), notOurs)
	if err != nil {
		return err
	}
	lower, upper := r.GetRangeBounds().GetLower(), r.GetRangeBounds().GetUpper()
	if lower >= upper || upper > upperBound(d) {
		return throw("InvalidRangeBound", "[%d, %d) is no range of %s: the lower bound is below the upper, and that at most %d", lower, upper, d.Name, upperBound(d))
	}
	x.Lower, x.Upper = lower, upper
	return nil
}

func (f *federate) commitRegions(r *pb.CommitRegionModificationsRequest) error {
	areas, err := f.areaSet(r.GetRegions())
	for a := range areas {
		if i := slices.IndexFunc(a.pending, func(x region.Range) bool { return x.Upper == 0 }); i >= 0 {
			return throw("InvalidRegion", "the region %v has no bounds for %s: call setRangeBounds first", a.handle, f.dimensionName(a.pending[i].Dimension))
		}
	}
	moved := map[*instance]int{}
	for a := range areas {
		if a.committed = slices.Clone(a.pending); a.subscriptions > 0 {
			f.regions.matcher.set(a)
			f.regions.stale = true
		}
		maps.Copy(moved, a.objects)
	}
	for o := range moved {
		f.reassociate(o)
	}
	return err
}

func (f *federate) deleteRegion(r *pb.DeleteRegionRequest) error {
	a, err := f.area(r.GetRegion(), notOurs)
	if err != nil {
		return err
	}
	if a.subscriptions > 0 || len(a.objects) > 0 {
		return throw("RegionInUseForUpdateOrSubscription", "the region %v serves %d subscriptions and %d objects: unsubscribe and unassociate first",
			a.handle, a.subscriptions, len(a.objects))
	}
	delete(f.regions.areas, a.handle)
	return nil
}

// placement is one attribute and the regions that a call gives it.
type placement struct {
	attribute *attribute
	areas     areaSet
}

// placements checks a call's list of attributes and regions. Regions that are being taken away need not fit the class.
func (f *federate) placements(c *class, list *pb.AttributeSetRegionSetPairList, adding bool) (all []placement, _ error) {
	for _, pair := range list.GetAttributeSetRegionSetPair() {
		attributes, err := c.attributeSet(pair.GetAttributeSet())
		if err != nil {
			return nil, err
		}
		areas, err := f.areaSet(pair.GetRegionSet())
		if adding {
			areas, err = f.usableAreas(pair.GetRegionSet(), c)
		}
		if err != nil {
			return nil, err
		}
		for _, a := range attributes {
			all = append(all, placement{a, areas})
		}
	}
	return all, nil
}

func (f *federate) classPlacements(h *pb.ObjectClassHandle, list *pb.AttributeSetRegionSetPairList, adding bool) (*class, []placement, error) {
	c, err := f.class(h)
	if err != nil {
		return nil, nil, err
	}
	all, err := f.placements(c, list, adding)
	return c, all, err
}
