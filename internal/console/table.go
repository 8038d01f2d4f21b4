package console

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/alsp/alsp"
)

const mostRows = 200

// table is a window on the objects that match a search, in the order of their ids.
type table struct {
	Matches int   `json:"matches"`
	From    int   `json:"from"`
	Rows    []row `json:"rows"`
}

type row struct {
	style
	Values []pair `json:"values"`
}

// summary is the text that a search looks at, as of a change.
type summary struct {
	change uint64
	text   string
}

func (w *world) table(search string, from, count int) table {
	if w.sorted == nil {
		w.sorted = slices.SortedFunc(maps.Values(w.objects), func(a, b *object) int {
			return cmp.Or(cmp.Compare(a.id.Origin, b.id.Origin), cmp.Compare(a.id.Number, b.id.Number))
		})
	}
	t, words := table{From: from, Rows: []row{}}, strings.Fields(strings.ToLower(search))
	for _, o := range w.sorted {
		if slices.ContainsFunc(words, o.lacks) {
			continue
		}
		if t.Matches++; t.Matches > from && len(t.Rows) < min(count, mostRows) {
			w.holdersOf(o)
			t.Rows = append(t.Rows, row{o.style(), o.brief()})
		}
	}
	return t
}

func (o *object) lacks(word string) bool {
	if change := max(o.updated, o.restyled); o.summary.change != change {
		parts := []string{o.id.String(), o.class.Name, "owner=" + o.owner}
		for slot, v := range o.values {
			if a := o.class.Attributes[slot]; v.data != nil {
				parts = append(parts, a.Name+"="+strings.Trim(string(jsonOf(a.Type, v.data)), `"`))
			}
		}
		o.summary = summary{change, strings.ToLower(strings.Join(parts, " "))}
	}
	return !mentions(o.summary.text, word)
}

// mentions finds a word anywhere, but a number only where one begins: the digits of a position hold every number.
func mentions(text, word string) bool {
	for at := 0; ; at++ {
		i := strings.Index(text[at:], word)
		if i < 0 {
			return false
		}
		if at += i; at == 0 || !inNumber(word[0]) || !inNumber(text[at-1]) {
			return true
		}
	}
}

func inNumber(c byte) bool { return c == '.' || '0' <= c && c <= '9' }

// brief returns the values that a row does not show in another way. The position is last, since the map has it.
func (o *object) brief() []pair {
	var first, last []pair
	for slot, v := range o.values {
		if v.data == nil || slot == o.labelSlot || slot == o.sideSlot || len(first) == 12 {
			continue
		}
		a := o.class.Attributes[slot]
		if p := (pair{a.Name, jsonOf(a.Type, v.data)}); slot == o.positionSlot {
			last = append(last, p)
		} else {
			first = append(first, p)
		}
	}
	return append(first, last...)
}

// detail is all that is known of one object.
type detail struct {
	style
	Time       alsp.Time   `json:"time"`
	Attributes []attribute `json:"attributes"`
	// History has the samples of the attribute that was asked for.
	History []sample `json:"history"`
	// Track is where the object has been, as latitude and longitude.
	Track [][2]float64 `json:"track"`
}

type attribute struct {
	pair
	Type      string `json:"type"`
	Holder    string `json:"holder"`
	Plottable bool   `json:"plottable"`
}

type sample struct {
	Time  alsp.Time       `json:"time"`
	Value json.RawMessage `json:"value"`
}

// detail returns nil for an object that is not there.
func (w *world) detail(id alsp.ObjectID, plotted string) *detail {
	o := w.objects[id]
	if o == nil {
		return nil
	}
	holders := w.holdersOf(o)
	d := &detail{style: o.style(), Time: w.now, Attributes: []attribute{}, History: []sample{}, Track: [][2]float64{}}
	for slot := 1; slot < len(o.values); slot++ {
		a, v := o.class.Attributes[slot], &o.values[slot]
		d.Attributes = append(d.Attributes, attribute{pair{a.Name, jsonOf(a.Type, v.data)}, a.Type.String(), holders[slot], v.history.count > 0})
		for at, value := range v.history.samples {
			if a.Name == plotted {
				d.History = append(d.History, sample{at, jsonOf(a.Type, value)})
			}
			if slot == o.positionSlot {
				if lat, lon, ok := o.locator.Locate(value); ok {
					d.Track = append(d.Track, [2]float64{lat, lon})
				}
			}
		}
	}
	return d
}
