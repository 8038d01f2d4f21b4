package record

import (
	"cmp"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/journal"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/model"
)

// piece is a run of one member's messages with the same tag, or without data a notice about the member or a tenure.
type piece struct {
	when      simtime.Tag
	from      *sender
	count     uint64
	data      []byte
	numbering *model.Model
	notice    alsp.EventType
	tenure    *journal.Tenure
}

type pieces []piece

func (p pieces) Len() int { return len(p) }

func (p pieces) Swap(i, j int) { p[i], p[j] = p[j], p[i] }

func (p pieces) Less(i, j int) bool {
	a, b := &p[i], &p[j]
	if a.when != b.when {
		return a.when.Before(b.when)
	}
	if a.when.Time < 0 {
		return a.count < b.count
	}
	return cmp.Or(cmp.Compare(a.from.Name, b.from.Name), cmp.Compare(a.count, b.count)) < 0
}

func (p *pieces) Push(x any) { *p = append(*p, x.(piece)) }

func (p *pieces) Pop() any {
	last := len(*p) - 1
	x := (*p)[last]
	(*p)[last], *p = piece{}, (*p)[:last]
	return x
}
