package console

import (
	"github.com/alsp/alsp"
	"github.com/alsp/alsp/model"
)

// The attributes share one budget of samples, so history costs the same in a long run as in a short one.
const (
	sampleBudget               = 2 << 20
	fewestSamples, mostSamples = 8, 1024
	sampleBytes                = 128
)

// history holds values of one attribute from the whole of its life. When it is full, it drops every other
// sample and takes half as many from then on.
type history struct {
	times []alsp.Time
	ends  []uint32
	data  []byte
	// Of the updates, one in 1<<halvings is kept.
	updates  uint64
	halvings uint8
}

func plottable(t *model.Type, data []byte) bool {
	switch t.Kind {
	case model.KindInt, model.KindUint, model.KindFloat, model.KindRecord, model.KindVariant, model.KindArray:
		return len(data) <= sampleBytes
	}
	return false
}

func (h *history) add(at alsp.Time, data []byte, room int) {
	h.updates++
	if (h.updates-1)&(1<<h.halvings-1) != 0 {
		return
	}
	if len(h.times) >= min(max(room, fewestSamples), mostSamples) {
		kept := history{updates: h.updates, halvings: h.halvings + 1}
		for i := 0; i < len(h.times); i += 2 {
			kept.keep(h.times[i], h.sample(i))
		}
		*h = kept
	}
	h.keep(at, data)
}

func (h *history) keep(at alsp.Time, data []byte) {
	h.data = append(h.data, data...)
	h.times, h.ends = append(h.times, at), append(h.ends, uint32(len(h.data)))
}

func (h *history) sample(i int) []byte {
	if i == 0 {
		return h.data[:h.ends[0]]
	}
	return h.data[h.ends[i-1]:h.ends[i]]
}
