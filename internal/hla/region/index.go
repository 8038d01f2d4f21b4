package region

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// Index finds, among many regions that move, those that overlap a given one. The zero value is empty.
type Index[K comparable] struct {
	trees []*tree[K] // one for each set of dimensions
	homes map[K]*tree[K]
}

// Set adds a region under a key, or moves it.
func (x *Index[K]) Set(key K, r Region) {
	i := slices.IndexFunc(x.trees, func(t *tree[K]) bool {
		return slices.EqualFunc(t.dimensions, r, func(d uint32, x Range) bool { return d == x.Dimension })
	})
	if i < 0 {
		i, x.trees = len(x.trees), append(x.trees, newTree[K](r))
	}
	t := x.trees[i]
	if x.homes == nil {
		x.homes = map[K]*tree[K]{}
	}
	if x.homes[key] != t {
		x.Delete(key)
		x.homes[key] = t
	}
	t.set(key, r)
}

// Delete removes the region of a key, if there is one.
func (x *Index[K]) Delete(key K) {
	t := x.homes[key]
	if t == nil {
		return
	}
	delete(x.homes, key)
	if t.remove(key); len(t.leafOf) == 0 {
		x.trees = slices.DeleteFunc(x.trees, func(o *tree[K]) bool { return o == t })
	}
}

// Search calls found for the regions that overlap r until it returns true, and reports whether it did.
func (x *Index[K]) Search(r Region, found func(K) bool) bool {
	for _, t := range x.trees {
		if t.search(r, found) {
			return true
		}
	}
	return false
}

// tree is a complete binary tree of bounding boxes, laid out like a heap, whose leaves are the regions.
// A change only refits the boxes above its leaf. That makes searches slower over time, so the leaves are sorted
// afresh once the searches since the first change have done as much work as the sorting takes.
type tree[K comparable] struct {
	dimensions []uint32
	boxes      []span // one for each node and dimension; the root is node 1
	keys       []K    // by leaf
	leafOf     map[K]int
	free       []int
	changed    bool
	visits     int
	tests      []test
}

type span struct{ lower, upper uint32 }

var nothing = span{lower: math.MaxUint32}

// test is a range of the region being looked for, and the position of its dimension in a box.
type test struct {
	span
	axis int
}

func newTree[K comparable](like Region) *tree[K] {
	t := &tree[K]{leafOf: map[K]int{}}
	for _, x := range like {
		t.dimensions = append(t.dimensions, x.Dimension)
	}
	return t
}

func (t *tree[K]) box(node int) []span {
	return t.boxes[node*len(t.dimensions):][:len(t.dimensions)]
}

func (t *tree[K]) set(key K, r Region) {
	leaf, ok := t.leafOf[key]
	if !ok {
		if len(t.free) == 0 {
			t.rebuild()
		}
		leaf, t.free = t.free[len(t.free)-1], t.free[:len(t.free)-1]
		t.leafOf[key], t.keys[leaf] = leaf, key
	}
	for axis, x := range r {
		t.box(len(t.keys) + leaf)[axis] = span{x.Lower, x.Upper}
	}
	t.refitAbove(leaf)
}

func (t *tree[K]) remove(key K) {
	leaf := t.leafOf[key]
	delete(t.leafOf, key)
	t.free = append(t.free, leaf)
	for axis := range t.dimensions {
		t.box(len(t.keys) + leaf)[axis] = nothing
	}
	t.refitAbove(leaf)
}

func (t *tree[K]) refitAbove(leaf int) {
	t.changed = true
	for node := (len(t.keys) + leaf) / 2; node > 0; node /= 2 {
		t.refit(node)
	}
}

func (t *tree[K]) refit(node int) {
	box, left, right := t.box(node), t.box(2*node), t.box(2*node+1)
	for axis := range box {
		box[axis] = span{min(left[axis].lower, right[axis].lower), max(left[axis].upper, right[axis].upper)}
	}
}

type item[K any] struct {
	key K
	box []span
}

// rebuild sorts the regions into a tree with at least one free leaf.
func (t *tree[K]) rebuild() {
	items := make([]item[K], 0, len(t.leafOf))
	for key, leaf := range t.leafOf {
		items = append(items, item[K]{key, t.box(len(t.keys) + leaf)})
	}
	leaves := 1 << bits.Len(uint(len(items)))
	t.keys, t.boxes = make([]K, leaves), slices.Repeat([]span{nothing}, 2*leaves*len(t.dimensions))
	t.free, t.changed, t.visits = t.free[:0], false, 0
	t.place(1, items)
}

func (t *tree[K]) place(node int, items []item[K]) {
	switch leaf := node - len(t.keys); {
	case leaf < 0:
		if len(items) > 1 && len(t.dimensions) > 0 {
			axis := mostScattered(items)
			slices.SortFunc(items, func(a, b item[K]) int { return cmp.Compare(a.box[axis].lower, b.box[axis].lower) })
		}
		t.place(2*node, items[:len(items)/2])
		t.place(2*node+1, items[len(items)/2:])
		t.refit(node)
	case len(items) == 0:
		t.free = append(t.free, leaf)
	default:
		t.keys[leaf], t.leafOf[items[0].key] = items[0].key, leaf
		copy(t.box(node), items[0].box)
	}
}

// mostScattered returns the axis that best tells the items apart: dimensions differ in scale, so it is the one on
// which their spread is greatest for their widths.
func mostScattered[K any](items []item[K]) (best int) {
	var most float64
	for axis := range items[0].box {
		all, widths := nothing, 1.0
		for _, it := range items {
			s := it.box[axis]
			all, widths = span{min(all.lower, s.lower), max(all.upper, s.lower)}, widths+float64(s.upper-s.lower)
		}
		if scatter := float64(all.upper-all.lower) / widths; scatter > most {
			best, most = axis, scatter
		}
	}
	return best
}

// sortingCost is about how many visits of a node take as long as sorting takes for each region.
const sortingCost = 400

func (t *tree[K]) search(r Region, found func(K) bool) bool {
	tests := t.tests[:0]
	for _, x := range r {
		if axis := slices.Index(t.dimensions, x.Dimension); axis >= 0 {
			tests = append(tests, test{span{x.Lower, x.Upper}, axis})
		}
	}
	if t.tests = tests; len(tests) == 0 {
		return false
	}
	if !t.changed {
		t.visits = 0
	} else if t.visits > sortingCost*len(t.leafOf) {
		t.rebuild()
	}
	for node := 1; ; {
		t.visits++
		meets, box := true, t.box(node)
		for _, x := range tests {
			meets = meets && x.lower < box[x.axis].upper && box[x.axis].lower < x.upper
		}
		switch {
		case meets && node < len(t.keys):
			node *= 2
			continue
		case meets && found(t.keys[node-len(t.keys)]):
			return true
		}
		node++ // to the right, from as far up as it takes
		if node >>= bits.TrailingZeros(uint(node)); node == 1 {
			return false
		}
	}
}
