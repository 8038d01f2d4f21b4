package console

import (
	"encoding/binary"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/model"
)

// The attributes share one budget of samples, so history costs the same in a long run as in a short one.
const (
	sampleBudget               = 2 << 20
	fewestSamples, mostSamples = 8, 1024
	sampleBytes                = 128
	sampleHeader               = 8 + 1 // the time and the length
)

// history holds values of one attribute from the whole of its life. When it is full, it drops every other
// sample and takes half as many from then on.
type history struct {
	data  []byte // the samples, end to end
	count int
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

func (h *history) add(at alsp.Time, value []byte, room int) {
	h.updates++
	if (h.updates-1)&(1<<h.halvings-1) != 0 {
		return
	}
	if h.count >= min(max(room, fewestSamples), mostSamples) {
		h.halve()
	}
	if size := sampleHeader + len(value); len(h.data)+size > cap(h.data) {
		h.data = append(make([]byte, 0, 4*(len(h.data)+size)), h.data...) // in few steps, since each leaves garbage
	}
	h.keep(at, value)
}

func (h *history) halve() {
	old, kept := *h, false
	h.data, h.count, h.halvings = h.data[:0], 0, h.halvings+1
	for at, value := range old.samples {
		if kept = !kept; kept {
			h.keep(at, value)
		}
	}
}

func (h *history) keep(at alsp.Time, value []byte) {
	h.data = append(append(binary.LittleEndian.AppendUint64(h.data, uint64(at)), byte(len(value))), value...)
	h.count++
}

func (h *history) samples(yield func(alsp.Time, []byte) bool) {
	for rest := h.data; len(rest) > 0; {
		end := sampleHeader + int(rest[sampleHeader-1])
		if !yield(alsp.Time(binary.LittleEndian.Uint64(rest)), rest[sampleHeader:end]) {
			return
		}
		rest = rest[end:]
	}
}
