package console

import (
	"math"

	"github.com/alsp/alsp"
)

// frame brings a page from one change to the latest. It holds only what the map and the log need;
// values are fetched for the rows that are in view.
type frame struct {
	Change uint64 `json:"change"`
	// Whole says that the page must first forget what it has.
	Whole  bool      `json:"whole"`
	Time   alsp.Time `json:"time"`
	Events uint64    `json:"events"`
	Styles []style   `json:"styles"`
	// Moves has three numbers an object: its key, latitude and longitude, the last two in millionths of a degree.
	Moves   []int64  `json:"moves"`
	Deleted []uint64 `json:"deleted"`
	Log     []line   `json:"log"`
}

// nowhere is the latitude in Moves of an object whose position is not on the Earth.
const nowhere = 1e9

type style struct {
	Key      uint64 `json:"key"`
	ID       string `json:"id"`
	Class    string `json:"class"`
	Label    string `json:"label"`
	Side     string `json:"side"`
	Owner    string `json:"owner"`
	Resigned bool   `json:"resigned"`
}

func (o *object) style() style {
	return style{o.key, o.id.String(), o.class.Name, o.label, o.side, o.owner, o.resigned}
}

func (w *world) frameSince(since uint64) frame {
	f := frame{Whole: since < w.oldest || since > w.change, Time: w.now, Events: w.events, Styles: []style{}, Moves: []int64{}, Deleted: []uint64{}}
	if f.Whole {
		since = 0
	}
	for _, o := range w.objects {
		if o.updated > since && w.holders != nil { // whoever takes an object over soon updates it
			w.holdersOf(o)
		}
		if o.restyled > since {
			f.Styles = append(f.Styles, o.style())
		}
		switch {
		case o.moved <= since:
		case o.placed:
			f.Moves = append(f.Moves, int64(o.key), int64(math.Round(o.lat*1e6)), int64(math.Round(o.lon*1e6)))
		default:
			f.Moves = append(f.Moves, int64(o.key), nowhere, 0)
		}
	}
	for t := range w.deleted.newestFirst {
		if f.Whole || t.change <= since {
			break
		}
		f.Deleted = append(f.Deleted, t.key)
	}
	f.Change, f.Log = w.change, w.linesSince(since)
	return f
}
