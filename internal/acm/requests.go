package acm

import (
	"cmp"
	"iter"
	"slices"

	"github.com/alsp/alsp/internal/numbered"
	"github.com/alsp/alsp/model"
)

// requests holds our open lock requests, by their own number and by object. A simulation may ask for a million
// locks in one step. The answers come in about the same order, which lists profit from and maps do not.
type requests struct {
	list     []listedRequest // by number, with gaps for those that are closed
	count    int
	byObject numbered.Index[lockRequest] // the latest of each
}

type listedRequest struct {
	number uint64
	open   *lockRequest
}

// add takes a request whose number is the highest so far.
func (r *requests) add(q *lockRequest) {
	q.earlier = r.byObject.Get(q.object)
	r.byObject.Set(q.object, q)
	r.list, r.count = append(r.list, listedRequest{q.number, q}), r.count+1
}

func (r *requests) search(number uint64) (index int, found bool) {
	return slices.BinarySearchFunc(r.list, number, func(l listedRequest, number uint64) int { return cmp.Compare(l.number, number) })
}

// get returns an open request, or nil.
func (r *requests) get(number uint64) *lockRequest {
	if i, found := r.search(number); found {
		return r.list[i].open
	}
	return nil
}

func (r *requests) remove(q *lockRequest) {
	i, _ := r.search(q.number)
	if r.list[i].open, r.count = nil, r.count-1; r.count == 0 {
		r.list = nil
	} else if r.count < len(r.list)/2 {
		r.list = slices.DeleteFunc(r.list, func(l listedRequest) bool { return l.open == nil })
	}
	for later := range r.about(q.object) {
		if later.earlier == q {
			later.earlier = q.earlier
			return
		}
	}
	r.byObject.Set(q.object, q.earlier)
}

// about yields the open requests about an object, the latest first.
func (r *requests) about(id model.ObjectID) iter.Seq[*lockRequest] {
	return func(yield func(*lockRequest) bool) {
		for q := r.byObject.Get(id); q != nil && yield(q); {
			q = q.earlier
		}
	}
}

// inOrder returns the open requests. The caller may close them as it goes.
func (r *requests) inOrder() (open []*lockRequest) {
	for _, l := range r.list {
		if l.open != nil {
			open = append(open, l.open)
		}
	}
	return open
}
